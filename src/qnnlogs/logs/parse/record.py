"""Peels the headers off a line. A line that has none is still a record."""

from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

from qnnlogs.logs.parse.digits import masked
from qnnlogs.logs.parse.prefixes import header_pattern

MOST_HEADERS = 12
LONGEST_REMEMBERED = 500
_LEVEL_OF_INITIAL = {"A": "F", "C": "F", "T": "V"}


class Header(NamedTuple):
    fields: list[tuple[str, int, int]]  # the name of each, and where it is in the line
    end: int  # where the message begins
    names: tuple[str, ...]  # of the headers in kb/prefixes.toml, outermost first


@dataclass(slots=True)
class Record:
    message: str = ""
    headers: tuple[str, ...] = ()
    level: str | None = None  # V, D, I, W, E or F
    time: str | None = None
    pid: int | None = None
    tag: str | None = None
    package: str | None = None
    component: str | None = None
    exception: str | None = None
    is_qualcomm: bool = False  # by the form of its logger
    is_kernel: bool = False
    is_console: bool = False  # its header only passes on what a program printed, as the journal's does
    is_link: bool = False  # a `└` link of a status chain
    is_aside: bool = False  # a stack frame, a separator or a CI runner's remark: no error
    is_listed: bool = False  # indented as a tool's help is, so only a level makes it an error
    is_heading: bool = False  # the header of the lines below it, as in `logcat -v long`

    @property
    def is_error(self) -> bool:
        return self.level in ("E", "F") and not self.is_aside

    @property
    def is_any_apps(self) -> bool:
        """Whether it stands in a system's log, where only a word of the stack makes a line ours."""
        return self.pid is not None and not self.is_console

    @property
    def begins_with_header(self) -> bool:
        return bool(self.headers) and not self.headers[0].startswith("before_")

    @property
    def full_message(self) -> str:
        return ": ".join(filter(None, (self.exception, self.message))) if self.exception else self.message


def parse_line(text: str) -> Record:
    """The outermost header says which process wrote the line, and the innermost how severe it is."""
    # No header tells one digit from another, so lines that differ only in them are peeled once.
    return record_of(text, _peel_template(masked(text)) if len(text) <= LONGEST_REMEMBERED else peel(text))


def record_of(text: str, header: Header) -> Record:
    record = Record(text[header.end :].rstrip(), header.names)
    for name, start, end in header.fields:
        if name == "pid":
            record.pid = int(text[start:end]) if record.pid is None else record.pid
            record.is_console = False  # the journal may pass on a logcat
        else:
            _set_field(record, name, text[start:end])
    record.component = record.component or record.tag
    return record


def peel(text: str) -> Header:
    pattern, fields = header_pattern()
    spans: list[tuple[str, int, int]] = []
    position, names = 0, []
    for _ in range(MOST_HEADERS):
        match = pattern.match(text, position)
        if not match or not match.lastgroup:
            break
        position = match.end()
        names.append(match.lastgroup)
        for name, group in fields[match.lastgroup]:
            start, end = match.span(group)
            if start >= 0:
                spans.append((name, start, end))
    return Header(spans, position, tuple(names))


_peel_template = lru_cache(1 << 13)(peel)


def _set_field(record: Record, name: str, value: str) -> None:
    if name == "level":
        initial = value[0].upper()
        record.level = _LEVEL_OF_INITIAL.get(initial, initial)
    elif name == "component":
        record.component = value
    elif name == "exception":
        record.exception, record.level = value, "F" if record.level == "F" else "E"
    elif name in ("qualcomm", "kernel", "console", "link", "aside", "listed", "heading"):
        setattr(record, f"is_{name}", True)
    elif getattr(record, name) is None:
        setattr(record, name, value.strip() or None)
