"""QNN's profiling CSV, as ONNX Runtime and qnn-profile-viewer write it or a spreadsheet saves it."""

import csv
import re
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import pairwise, product, starmap
from operator import ge, le
from typing import Any

from qnnlogs.kb.words import words
from qnnlogs.report import Profile
from qnnlogs.traces.costs import OpCosts
from qnnlogs.traces.lines import OtherLines, numbered_lines
from qnnlogs.traces.timings import Timing, Timings, op_name
from qnnlogs.traces.trace import Trace

_CSV = words("traces")["csv"]
_COLUMNS = _CSV["columns"]
_HEADING = re.compile(words("traces")["detect"]["text"]["profile_csv"], re.IGNORECASE)
_DESCRIPTION = "QNN profiling CSV"
_DELIMITERS = ",;\t|"
_GROUPED = re.compile(r"([0-9]{1,3}([,.'\u2019\s])(?:[0-9]{2,3}\2){0,8}[0-9]{3})(?:(?!\2)[.,]0+)?")
_DECIMAL = re.compile(r"[0-9]{1,20}(?:[.,][0-9]{1,20})?(?:[eE]\+?[0-9]{1,2})?")
_ZERO_DECIMALS = re.compile(r"[.,]0+$")
_ROUNDED = rb"(?<![\w.])[0-9][.,][0-9]{1,5}E\+[0-9]{2}(?![\w.])"
_RATE = "inf/sec"  # every other unit has whole numbers
FEWEST_TO_BE_SORTED, FEWEST_REPEATED = 6, 3  # kinds of row


@dataclass(frozen=True, slots=True)
class _Layout:
    delimiter: str
    columns: tuple[int, ...]  # where each of _COLUMNS is
    width: int
    is_one_cell: bool  # a spreadsheet that expects another delimiter has put each row in one cell


def read(data: bytes) -> Trace | None:
    timings, others = Timings(), OtherLines()
    decimals = _decimals(data)
    broken: list[int] = []
    by_tool = False
    for number, text, row in _rows(data, decimals):
        if isinstance(row, Timing):
            timings.add(row)
            by_tool |= row.by_tool
        elif not others.are_a_log:
            others.add(number, text)
            broken += [number] if row == "broken" else []
    if others.are_a_log:
        return None
    if not timings.rows:
        return _without_rows(data, others)

    def rows() -> Iterator[Timing]:
        return (row for _, _, row in _rows(data, decimals) if isinstance(row, Timing))

    stages = timings.setup_stages() + timings.run_stages() + timings.minor_stages()
    trace = others.add_to(_of_sorted(rows) or timings.trace(_DESCRIPTION, stages))
    if not by_tool and "runtime" not in trace.facts:
        trace.facts["runtime"] = "onnxruntime"
    if broken:
        count = f"{len(broken):,} lines are no whole rows" if len(broken) > 1 else "1 line is no whole row"
        trace.unread.append(f"{count} of the profile, from line {broken[0]}, and gave no figures.")
    if b"E+" in data and (rounded := re.search(_ROUNDED, data)):
        trace.warnings.append(
            f"A spreadsheet has rounded the profile's figures, as in {rounded[0].decode()}."
        )
    trace.events = (row.event() for row in rows())
    return trace


def _without_rows(data: bytes, others: OtherLines) -> Trace | None:
    """None if no line is a profile's heading."""
    for _, text in numbered_lines(data):
        lacking = [
            name
            for name in _COLUMNS
            if name not in re.split(r"\W*[,;\t|]\W*", text.lower().replace("_", " ").strip('"'))
        ]
        if len(lacking) <= len(_COLUMNS) // 2:
            fault = f"lacks the column {lacking[0].title()!r}" if lacking else "has no rows"
            return others.add_to(Trace(_DESCRIPTION, unread=[f"The profile {fault}, and gives no figures."]))
    return None


def _of_sorted(rows: Callable[[], Iterator[Timing]]) -> Trace | None:
    """Only the rows' order says which run each is of. Without it, just the ops' sums hold."""
    keys: list[Callable[[Timing], Any]] = [lambda row: row.value, lambda row: row.name.lower()]
    if not any(all(starmap(order, pairwise(map(key, rows())))) for key in keys for order in (le, ge)):
        return None
    kinds, costs = Counter[tuple[str, str]](), OpCosts()
    for row in rows():
        kinds[row.name, row.unit] += 1
        if row.is_op:
            costs.add(row.name, round(row.value), row.unit, row.line)
    # A few rows may be in order by chance, unless runs that took turns have come together.
    if len(kinds) < FEWEST_TO_BE_SORTED and sum(count > 1 for count in kinds.values()) < FEWEST_REPEATED:
        return None
    sentence = "The profile's rows are out of order, as after a sort, so its runs cannot be told apart."
    profile = Profile(ops=costs.slowest_first(op_name))
    return Trace(_DESCRIPTION, profile=profile, unread=[f"{sentence} Give it as it was written."])


def _decimals(data: bytes) -> str:
    """What a spreadsheet has put after every whole number, such as ",000". Else 22,000 is in thousands."""
    found = set()
    for _, _, cells in _lines(data):
        if isinstance(cells, list) and cells[2].lower() != _RATE and cells[1][:1].isdigit():
            found.add(ending[0] if (ending := _ZERO_DECIMALS.search(cells[1])) else "")
            if "" in found or len(found) > 1:
                return ""
    return found.pop() if found else ""


def _rows(data: bytes, decimals: str) -> Iterator[tuple[int, str, Timing | str]]:
    """Each line with its row, or with "preamble" or "broken". Rows without a figure are left out."""
    for number, text, cells in _lines(data):
        try:
            if row := cells if isinstance(cells, str) else _row(number, text, cells, decimals):
                yield number, text, row
        except ValueError:
            yield number, text, "broken"


def _lines(data: bytes) -> Iterator[tuple[int, str, list[str] | str]]:
    """Each line with its cells in the order of _COLUMNS. Headers and empty rows are left out."""
    layout = None
    for number, text in numbered_lines(data):
        if header := _header(text):
            layout = header
        elif layout is None:
            yield number, text, "preamble"
        elif any(cells := _cells(_only_cell(text) if layout.is_one_cell else text, layout.delimiter)):
            if layout.columns[-1] == (last := layout.width - 1) < len(cells):  # a name may hold the delimiter
                cells[last:] = [layout.delimiter.join(filter(None, cells[last:]))]
            is_whole = len(cells) > max(layout.columns)
            yield number, text, [cells[column] for column in layout.columns] if is_whole else "broken"


def _only_cell(text: str) -> str:
    text = text.rstrip(_DELIMITERS)
    return text[1:-1].replace('""', '"') if text[:1] == text[-1:] == '"' else text


def _cells(text: str, delimiter: str) -> list[str]:
    # One line at a time: the writers quote nothing, so a stray quote must not swallow the rows after it.
    cells = next(csv.reader([text], delimiter=delimiter, skipinitialspace=True)) if '"' in text else None
    return [cell.strip() for cell in cells or text.split(delimiter)]


def _header(text: str) -> _Layout | None:
    if not _HEADING.search(text):
        return None
    for line, delimiter in product((text, _only_cell(text)), _DELIMITERS):
        names = [cell.lower().replace("_", " ") for cell in _cells(line, delimiter)]
        if set(_COLUMNS) <= set(names):
            return _Layout(delimiter, tuple(map(names.index, _COLUMNS)), len(names), line != text)
    return None


def _row(number: int, text: str, cells: list[str], decimals: str) -> Timing | None:
    """None for a row without a figure. Raises ValueError for one that is cut or garbled."""
    phase, time, unit, source, level, name = cells
    if (unit := unit.lower()) in _CSV["units_without_figure"]:
        return None
    time = time if unit == _RATE else time.removesuffix(decimals)
    name = "" if name.lower() == "null" else name
    is_nested, by_tool = level.upper() == _CSV["nested"], source.upper() == _CSV["by_tool"]
    row = Timing(number, text, phase.upper(), _number(time, unit), unit, name, is_nested, by_tool)
    if not phase or (row.is_op and unit == "cycles" and not name.endswith(")")):
        raise ValueError("a cell is empty, or the op's name is cut")
    return row


def _number(text: str, unit: str) -> float:
    # Only a rate has a fraction, so elsewhere 22,570 and 22.570 are both thousands.
    if unit != _RATE and (grouped := _GROUPED.fullmatch(text)):
        return float(grouped[1].replace(grouped[2], ""))
    if not _DECIMAL.fullmatch(text):
        raise ValueError("not a number")
    return float(text.replace(",", "."))
