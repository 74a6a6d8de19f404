"""Rows of plain text with their cells lined up."""

from collections.abc import Collection, Sequence
from io import StringIO

UNLIMITED = 100_000
NARROWEST_LAST = 30  # with less room than this, the last column is left for the terminal to break


def columns(
    rows: Sequence[Sequence[str]], *, width: int = UNLIMITED, right: Collection[int] = ()
) -> list[str]:
    """The table's lines. Past `width`, the last column wraps. `right` numbers the columns of figures."""
    if not rows:
        return []
    from rich.console import Console
    from rich.table import Column, Table
    from rich.text import Text

    cells = [[Text(cell) for cell in row] for row in rows]  # never markup
    *leading, last = (max(cell.cell_len for cell in column) for column in zip(*cells, strict=True))
    room = width - sum(leading) - 2 * len(leading)
    sizes = [*leading, min(last, room) if room >= NARROWEST_LAST else last]
    headers = [
        Column(width=size, justify="right" if number in right else "left", overflow="fold")
        for number, size in enumerate(sizes)
    ]
    table = Table.grid(*headers, padding=(0, 2, 0, 0))
    for row in cells:
        table.add_row(*row)
    text = StringIO()
    Console(file=text, width=UNLIMITED, height=len(rows), color_system=None, force_jupyter=False).print(table)
    return [line.rstrip() for line in text.getvalue().splitlines()]
