"""Takes off what another program has put round the lines: a prefix, a box, padding, PowerShell's remarks."""

import re
from itertools import pairwise
from os.path import commonprefix

from qnnlogs.logs.input.search import lines_with
from qnnlogs.logs.parse.prefixes import prefixes
from qnnlogs.logs.parse.record import Record, parse_line

SAMPLE_LINES = 200
LONGEST_PREFIX = 200
MOST_LAYERS = 3

# A title of several words stays, since it may be the message.
_BORDER = r"^ *[╭╰┌└┏┗╔╚┡├+][─━═┬┴┳╇┼-]+(?: \w+ [─━═-]+)?[╮╯┐┘┓┛╗╝┩┤+]$"
_BOX = rf"{_BORDER}|^ *[│┃║] | *[│┃║]$"
_PLAIN_BOX = rf"{_BORDER}|^ *\| | *\|$"
_CODE_SPAN = r"^`|`$"
_PADDING = r"(?<! ) +$"
# PowerShell 5 shows the first line of standard error as an error of its own. "At line" is translated.
_POWERSHELL_SIGN = b"NativeCommandError"
_POWERSHELL = re.compile(
    r"(?m)^(?:[^\s:]{1,80}(?::\\\S+)? : (?P<message>(?:.+\n){1,30}?))?"
    r"(?:(?!\+ ).+:\d+ \S+ ?: ?\d+\n(?:\+.*\n){1,3})? +\+ CategoryInfo.*\n(?:.*\n){0,3}?"
    r" +\+ FullyQualifiedErrorId : NativeCommandError.*\n"
)


class Margins:
    def __init__(self) -> None:
        self._margins: list[re.Pattern[str]] = []

    def detect(self, head: list[str]) -> None:
        self._margins, lines = [], [line for line in head[:SAMPLE_LINES] if line.strip()]
        while lines and len(self._margins) < MOST_LAYERS and (found := _margin_of(lines)):
            self._margins.append(margin := re.compile(found, re.MULTILINE))
            lines = [rest for line in lines if (rest := margin.sub("", line)).strip()]

    def apply(self, chunk: bytes) -> bytes:
        has_remarks = any(lines_with(_POWERSHELL_SIGN, chunk))
        if not (self._margins or has_remarks):
            return chunk
        text = chunk.decode(errors="replace")
        for margin in self._margins:
            text = margin.sub("", text)
        return (_POWERSHELL.sub(_only_the_message, text) if has_remarks else text).encode()


def _only_the_message(record: re.Match[str]) -> str:
    """The remarks become empty lines, so that line numbers hold."""
    message = record["message"] or ""
    return message + "\n" * (record[0].count("\n") - message.count("\n"))


def _margin_of(lines: list[str]) -> str | None:
    if any(line.lstrip()[0] in "│┃║" and line[-1] in "│┃║" for line in lines):
        return _BOX
    # Without a border, bars are those of a table, whose rows a signature may need whole.
    if any(re.match(_BORDER, a) and b.lstrip()[0] == b[-1] == "|" for a, b in pairwise(lines)):
        return _PLAIN_BOX
    if 2 * sum(line[0] == line[-1] == "`" and bool(line.strip("`")) for line in lines) > len(lines):
        return _CODE_SPAN
    if 2 * sum(len(line) == len(lines[0]) and line.endswith("   ") for line in lines) > max(
        len(lines) // 2, 2
    ):
        return _PADDING
    relay = re.compile(prefixes()["relays"])
    # A line that has lost the space after its prefix is an empty one.
    if 2 * sum(bool(relay.match(line + " " * 8)) for line in lines) > len(lines):
        return f"^(?:{relay.pattern})"
    return _shared_prefix(lines) if len(lines) > 1 else None


def _shared_prefix(lines: list[str]) -> str | None:
    """What most lines begin with, but for its numbers, if it hides a header that we know."""
    starts = sorted((re.sub(r" *\d+", "0", line[:LONGEST_PREFIX]), line) for line in lines)
    most = starts[len(starts) // 10 : len(starts) - len(starts) // 10]
    shared = commonprefix([most[0][0], most[-1][0]])  # noqa: RUF071 - these are no paths
    if '"' in shared or _is_logger(parse_line(most[0][1])):  # with a quote, it is a record's start
        return None
    for end in reversed([found.end() for found in re.finditer(r"[\s:>|\]]", shared)]):
        pattern = "^" + r" *\d+".join(map(re.escape, shared[:end].split("0")))
        if any(_has_header(re.sub(pattern, "", line)) for _, line in most):
            return pattern
    return None


def _is_logger(record: Record) -> bool:
    """Whether a line's start is a logger's own header, which has to stay."""
    return record.begins_with_header and (record.pid is not None or bool(record.level))


def _has_header(line: str) -> bool:
    """Whether a line begins with a header that no message could pass for."""
    record = parse_line(line)
    return _is_logger(record) and bool(record.pid is not None or record.time or line.startswith("["))
