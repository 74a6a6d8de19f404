"""What the two text forms of a QNN profile share: their lines, and the header that names the tools."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from qnnlogs.kb.words import words
from qnnlogs.traces.trace import Trace

MOST_OTHER_LINES = 2_000
LONGEST_LINE = 4_000

_HEADER = words("traces")["header"]


def numbered_lines(data: bytes) -> Iterator[tuple[int, str]]:
    """The lines that are not blank."""
    number, end = 1, 0
    for line in re.finditer(rb"[^\n]+", data):
        number, end = number + line.start() - end, line.end()
        if text := line[0][:LONGEST_LINE].decode(errors="replace").rstrip():
            yield number, text


@dataclass(slots=True)
class OtherLines:
    """The lines that are no rows. They may be a log that was pasted with the profile."""

    facts: dict[str, str] = field(default_factory=dict)
    kept: list[tuple[int, str]] = field(default_factory=list)

    @property
    def are_a_log(self) -> bool:
        return len(self.kept) >= MOST_OTHER_LINES

    def add(self, number: int, text: str) -> None:
        if version := re.match(_HEADER["backend_version"], text):
            self.facts["qnn_version"] = version[1]
        elif re.match(_HEADER["tool_version"], text):
            self.facts["runtime"] = "qnn-sdk"
        elif not self.are_a_log:
            self.kept.append((number, text))

    def add_to(self, trace: Trace) -> Trace:
        trace.facts |= self.facts
        trace.messages += self.kept
        return trace
