"""The filter that takes a log out of the strings or cells that hold it."""

import csv
import re
from collections.abc import Iterator

from qnnlogs.logs.input.limits import LINE_BYTES
from qnnlogs.logs.input.repair import clean
from qnnlogs.logs.input.search import count_lines, lines_with
from qnnlogs.logs.unwrap.line_numbers import LineNumbers
from qnnlogs.logs.unwrap.strings import MARKDOWN, unescaped

# A line without one of these holds no string of ours. Vector searches find them at many GB/s.
_SIGNS = (b"\\n", b'{"', b'{ "', b'"\n', b'",\n', b'msg="', b'message="')
_CSV_HEAD = re.compile(
    r'(?i)(?:"?[\w@ .\[\]-]{1,40}"?,)*"?[@_]?(?:message|msg)"?(?:,"?[\w@ .\[\]-]{1,40}"?)*'
)
# As a word processor curls them. The apostrophe of a name stays.
_CURLED = re.compile(r"([\u201c\u201d])|\u2018|\u2019(?!\w)|(?<=n)\u2019(?=t\b)")


class Unescaper:
    """Takes a text's chunks in order. `numbers` learns of each line that held several."""

    def __init__(self, numbers: LineNumbers) -> None:
        self._numbers = numbers
        self._lines = 0  # that were given back so far
        self._signs: tuple[bytes, ...] = _SIGNS
        self._columns: tuple[int, int] | None = None  # of a CSV export: the message's, and how many

    def detect(self, head: list[str]) -> None:
        if head and _CSV_HEAD.fullmatch(head[0][: 1 << 12]) and "," in head[0]:
            names = [name.strip('"@_').lower() for name in head[0].strip().split(",")]
            self._columns = names.index("message" if "message" in names else "msg"), len(names)
            self._signs = (b",",)
        elif any(MARKDOWN.fullmatch(line) for line in head if "\\" in line):
            self._signs = (*_SIGNS, b"\\")
        elif any(map(_CURLED.search, head)):
            self._signs = (*_SIGNS, b"\xe2\x80")

    def apply(self, chunk: bytes) -> bytes:
        spans = {span for sign in self._signs for span in lines_with(sign, chunk)}
        parts: list[bytes] = []
        done = 0
        for start, end in sorted(spans.union(_long_lines(chunk))):
            line = chunk[start:end].decode(errors="replace")
            if (text := _in_pieces(_with_straight_quotes(unescaped(self._cell(line))))) == line:
                continue
            raw = text.encode(errors="replace")
            parts += [chunk[done:start], raw if text.isprintable() and "&" not in text else clean(raw)]
            self._lines += chunk.count(b"\n", done, start)
            if added := raw.count(b"\n"):
                self._numbers.split(self._lines + 1, added + 1)
                self._lines += added
            done = end
        self._lines += count_lines(chunk, done)
        return b"".join([*parts, chunk[done:]]) if parts else chunk

    def _cell(self, line: str) -> str:
        if not self._columns or len(line) > csv.field_size_limit():
            return line
        cells = next(csv.reader([line]))
        # A cell with line breaks ends its first row early, and its other rows are as they were logged.
        is_row = len(cells) == self._columns[1] or (
            line.count('"') % 2 and len(cells) == self._columns[0] + 1
        )
        return cells[self._columns[0]] if is_row else line.replace('""', '"')


def _long_lines(chunk: bytes) -> Iterator[tuple[int, int]]:
    start = 0
    while start < len(chunk):
        if not (after := chunk.rfind(b"\n", start, start + LINE_BYTES + 1) + 1):
            after = chunk.index(b"\n", start) + 1
            yield start, after - 1
        start = after


def _in_pieces(text: str) -> str:
    """Breaks each very long line, at a space if it can. The later pieces are indented, to continue it."""
    if len(text) <= LINE_BYTES:
        return text
    piece = re.compile(rf".{{1,{LINE_BYTES}}}(?= |$)|.{{{LINE_BYTES}}}")
    return "\n".join("\n ".join(piece.findall(line)) for line in text.split("\n"))


def _with_straight_quotes(text: str) -> str:
    return text if text.isascii() else _CURLED.sub(lambda quote: '"' if quote[1] else "'", text)
