"""Lays out labelled paragraphs for a terminal.

Every `explain` comes through here, so it does without rich, whose import adds an eighth to a short run.
"""

import os
import textwrap
from dataclasses import dataclass
from typing import TextIO

MARGIN = 8
NARROWEST, WIDEST = 60, 120
FEWEST_ROWS = 24
WRAPPING_LOSS = 15  # about what a row loses when it breaks between words

_STYLES = {"red": "1;31", "yellow": "1;33", "green": "1;32", "bold": "1", "dim": "2", "cyan": "36"}


@dataclass(frozen=True, slots=True)
class Screen:
    columns: int = 100
    rows: int = 40
    colour: bool = False
    unicode: bool = True

    @classmethod
    def of(cls, stream: TextIO) -> "Screen":
        unicode = (stream.encoding or "").lower().startswith("utf")
        if not stream.isatty():
            return cls(unicode=unicode)
        try:
            columns, rows = os.get_terminal_size(stream.fileno())
        except OSError:
            columns = rows = 0
        # Windows' old console shows colour codes as text; its successors set one of these variables.
        can_colour = os.name != "nt" or any(
            name in os.environ for name in ("WT_SESSION", "TERM", "TERM_PROGRAM")
        )
        colour = can_colour and not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"
        return cls(max(NARROWEST, min(columns or 100, WIDEST)), max(FEWEST_ROWS, rows or 40), colour, unicode)


class Page:
    def __init__(self, screen: Screen) -> None:
        self.screen = screen
        self._rows: list[str] = []
        self.height = 0
        self.is_abridged = False

    def text(self) -> str:
        return "".join(row.rstrip() + "\n" for row in self._rows)

    def paint(self, text: str, style: str) -> str:
        return (
            f"\x1b[{_STYLES[style]}m{text}\x1b[0m" if self.screen.colour and style and text.strip() else text
        )

    def row(self, text: str = "", style: str = "", *, label: str = "", label_style: str = "bold") -> None:
        """One row, never broken, so that a command or a link can be copied."""
        self._rows.append(self.paint(f"{label:<{MARGIN}}", label_style) + self.paint(text, style))
        self.height += 1 + (MARGIN + len(text) - 1) // self.screen.columns

    def heading(self, word: str, style: str, rest: str) -> None:
        self._rows.append(f"{self.paint(word, style)}  {rest}")
        self.height += 1 + (len(word) + 1 + len(rest)) // self.screen.columns

    def paragraph(
        self,
        text: str,
        style: str = "",
        *,
        label: str = "",
        label_style: str = "bold",
        lead: str = "",
        most_rows: int = 0,
    ) -> None:
        """Wrapped text that hangs from `lead`. Past `most_rows`, its end is left out."""
        rows = textwrap.wrap(
            " ".join(text.split()),
            self.screen.columns - MARGIN,
            initial_indent=lead,
            subsequent_indent=" " * len(lead),
            break_on_hyphens=False,
            break_long_words=bool(most_rows),
            max_lines=most_rows or None,
            placeholder=" ...",
        )
        self.is_abridged |= bool(most_rows and rows and rows[-1].endswith(" ..."))
        for index, row in enumerate(rows):
            self.row(row, style, label="" if index else label, label_style=label_style)

    def quote(self, number: int, text: str, *, most_rows: int, focus: str = "") -> None:
        """A log line. Past `most_rows` it is cut, so as to keep what begins with `focus`."""
        gutter = f"{number:>{MARGIN - 1}}"
        width = self.screen.columns - len(gutter) - 3
        text = " ".join(text.split())
        if most_rows and len(textwrap.wrap(text, width, break_on_hyphens=False)) > most_rows:
            room = (width - WRAPPING_LOSS) * most_rows
            start = min(text.rfind(" ".join(focus.split())) if focus else 0, len(text) - room + 4)
            if start > width // 4:
                text, self.is_abridged = f"... {text[text.rfind(' ', 0, start + 1) + 1 :]}", True
        rows = textwrap.wrap(text, width, break_on_hyphens=False) or [""]
        if most_rows and len(rows) > most_rows:
            rows[most_rows - 1 :] = [" ".join(rows[most_rows - 1 :])[: width - 4] + " ..."]
            self.is_abridged = True
        for index, row in enumerate(rows):
            self._rows.append(self.paint(f"{' ' * len(gutter) if index else gutter} | ", "dim") + row)
            self.height += 1

    def first(self, count: int, total: int) -> int:
        """How many of `total` things to show when there is room for `count`."""
        self.is_abridged |= total > count
        return min(count, total)
