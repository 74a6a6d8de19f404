"""Joins the rows into which a terminal, a mail program, a box or PowerShell has broken the lines."""

import re
from itertools import pairwise
from typing import NamedTuple

from qnnlogs.logs.parse.digits import masked
from qnnlogs.logs.parse.record import parse_line

WIDTHS = range(40, 260)
FEWEST_BREAKS = 2  # different ones, since the longest line of any log fills its width
USUAL_WIDTHS = (60, 80, 100, 120, 132, 160)  # of a terminal
MANY, MOST = 0.4, 0.75
LONG = 0.8  # of the width
SHARED_START = 16  # characters of a first word, with each number as one
MOST_ROWS = 300  # of one line

_SENTENCE_START = re.compile(r"[A-Z][a-z]+ ")
_NUMBER = re.compile(r"\d+")


class Wrapping(NamedTuple):
    width: int
    at_words: bool
    keeps_spaces: bool = False  # then only a row that ends in one was broken at a word

    def is_full(self, row: str, following: str) -> bool:
        """Whether the start of the following row would not have fitted."""
        if not (row.strip() and following.strip()):
            return False
        if not self.at_words:
            return self.width - 1 <= len(row) <= self.width  # a space at the end may be lost
        if self.keeps_spaces and not row.endswith(" "):
            return len(row) >= self.width and " " not in row
        word = following.partition(" ")[0]
        return not following[0].isspace() and len(row.rstrip()) + 1 + len(word) > self.width

    def joined(self, rows: list[str]) -> str:
        if self.keeps_spaces:
            return "".join(rows)
        return (
            " ".join(rows)
            if self.at_words
            else "".join(row.ljust(self.width) for row in rows[:-1]) + rows[-1]
        )


class WrappedRows:
    """A joined line stands on its first row and its other rows become empty, so line numbers hold."""

    def __init__(self) -> None:
        self._wrapping: Wrapping | None = None
        self._first_headers: set[str] = set()  # those with which this log's lines begin
        self._listed: set[str] = set()  # the starts that row after row has
        self._rows: list[str] = []

    def detect(self, head: list[str]) -> None:
        ways = _possible(head)
        starts = list(map(_start_of, head)) if ways else []
        self._listed = {a for a, b, c in zip(starts, starts[1:], starts[2:], strict=False) if a == b == c}
        self._wrapping = next((way for way in ways if self._explains(way, head)), None)

    def apply(self, chunk: bytes) -> bytes:
        if not (self._wrapping and chunk):
            return self._take_line().encode() + chunk
        lines = []
        for row in chunk.decode(errors="replace").split("\n")[:-1]:
            rows = self._rows
            goes_on = 0 < len(rows) < MOST_ROWS and self._wrapping.is_full(rows[-1], row)
            if not goes_on or self._starts_a_line(row, rows):
                lines.append(self._take_line())
            self._rows.append(row)
        return "".join(lines).encode()

    def _take_line(self) -> str:
        rows, self._rows = self._rows, []
        return (self._wrapping.joined(rows) if self._wrapping and rows else " ".join(rows)) + "\n" * len(rows)

    def _starts_a_line(self, row: str, above: list[str]) -> bool:
        """Whether it begins as this log's lines do. `above` holds the rows of the line before it."""
        if (start := _start_of(row)) in self._listed or start == _start_of(above[0]):
            return True
        if parse_line(above[0]).is_heading:  # its message belongs below it
            return True
        record = parse_line(row)
        if record.is_aside or (record.exception and above[0].startswith(" ")):  # the end of a traceback
            return True
        if record.pid is not None or (record.headers and record.headers[0] in self._first_headers):
            return True
        # A logger's time can follow the header of the logger round it.
        return record.time is not None and bool(parse_line(" ".join(above)).message)

    def _explains(self, way: Wrapping, head: list[str]) -> bool:
        """Whether rows end at that width far more often than the lines of a log do by chance."""
        pairs = {(masked(row), masked(following)) for row, following in pairwise(head)}
        full = {pair for pair in pairs if way.is_full(*pair)}
        if len(full) < FEWEST_BREAKS:
            return False
        firsts = {head[0], *(following for _, following in pairs - full)}
        self._first_headers = {name for row in firsts for name in parse_line(row).headers[:1]} - {"indent"}
        long_rows = {row for row, _ in pairs if len(row) > way.width * LONG}
        going_on = {
            (row, below)
            for row, below in pairs
            if (row and below[:1].strip()) or (row, below) in full
            if not self._starts_a_line(below, [row])
            and (self._first_headers or not _SENTENCE_START.match(below))
        }
        broken = {row for row, _ in going_on & full}
        if way.at_words:
            is_the_rule = self._first_headers and len(going_on & full) >= max(
                len(going_on) * MOST, FEWEST_BREAKS
            )
            return bool(is_the_rule) or len(broken & long_rows) >= max(len(long_rows) * MANY, FEWEST_BREAKS)
        exact = sum(len(row) == way.width for row in broken)
        # Rows that were broken between words can be of one length too, if few.
        fewest = FEWEST_BREAKS if way.width in USUAL_WIDTHS else 2 * FEWEST_BREAKS
        before_more = {row for row, below in pairs if below and not self._starts_a_line(below, [row])}
        at_words = way._replace(at_words=True)
        early = {row for row, below in going_on - full if at_words.is_full(row, below)}
        return exact >= max(len(long_rows & before_more) * MANY, fewest, len(early))


def _start_of(row: str) -> str:
    words = _NUMBER.sub("0", row[: 2 * SHARED_START]).split()
    return words[0][:SHARED_START] if words else ""


def _possible(head: list[str]) -> list[Wrapping]:
    """A word that is longer than a row may stick out, and PowerShell breaks only standard error."""
    ways = [
        Wrapping(max(map(len, head), default=0), at_words=False),
        Wrapping(
            max((len(row) for row in head if row.endswith(" ")), default=0) - 1, True, keeps_spaces=True
        ),
        Wrapping(max((len(row) for row in head if " " in row.strip()), default=0), at_words=True),
    ]
    return [way for way in ways if way.width in WIDTHS]
