"""Turns a log's chunks into the lines that can matter, each with its record and its hits."""

from collections.abc import Iterator
from functools import lru_cache

from qnnlogs.kb.load import Knowledge
from qnnlogs.match.errors import is_bare_error, may_be_damaged
from qnnlogs.match.exact import ExactMatcher, Found, mark_rivals
from qnnlogs.match.fuzzy_hits import similar_hits
from qnnlogs.match.hit import LONGEST_TEXT, Hit, Line
from qnnlogs.match.multiline import Neighbours
from qnnlogs.match.scan import Scan
from qnnlogs.match.sieve import Shape, Sieve, Voice
from qnnlogs.options import Options
from qnnlogs.parse.digits import mask_digits
from qnnlogs.parse.record import Record
from qnnlogs.parse.window import Window

# What people paste by hand is short, and only that is worth trying line by line for damage.
CLOSE_READING = 1 << 16


class LineMatcher:
    def __init__(self, knowledge: Knowledge, options: Options) -> None:
        self._knowledge = knowledge
        self._vocabulary = knowledge.vocabulary
        self._exact = _exact_matcher(knowledge).fresh()
        self._sieve = Sieve(self._exact, self._vocabulary)
        self._scan = Scan(knowledge, options.scanner)
        self.lines_read = 0
        self._pids_of_the_stack: set[int | None] = {None}
        self._has_processes = False  # whether the log names them, so that a bare line may continue one's

    def warnings(self) -> list[str]:
        too_slow = sorted(self._exact.too_slow)
        return [f"The signature {text!r} took too long and was switched off." for text in too_slow]

    def read(self, window: Window) -> Iterator[Line]:
        chunk, news = window.chunk, self._sieve.news
        start, number = 0, self.lines_read
        while start < len(chunk) and window.offset + start < CLOSE_READING:
            end = chunk.index(b"\n", start)
            number += 1
            if line := self._read_closely(window, number, start, chunk[start:end]):
                yield line
            start = end + 1
        if (spans := self._scan.spans(chunk, start)) is None:
            for raw in chunk[start:].split(b"\n")[:-1]:
                number += 1
                if raw and (new := news(raw)) and (line := self._read(window, number, start, raw, *new)):
                    yield line
                start += len(raw) + 1
            self.lines_read = number
            return
        for line_start, end in spans:
            if new := news(raw := chunk[line_start:end]):
                number += _line_breaks(chunk[start:line_start])
                start = line_start
                if line := self._read(window, number + 1, start, raw, *new):
                    yield line
        self.lines_read = number + _line_breaks(chunk[start:])

    def read_message(self, number: int, text: str) -> Line | None:
        """A message that stands alone, such as one out of a trace."""
        raw = " ".join(text.split()).encode(errors="replace")
        return self._read_closely(Window(raw + b"\n"), number, 0, raw)

    def _read_closely(self, window: Window, number: int, start: int, raw: bytes) -> Line | None:
        if not raw.strip():
            return None
        return self._read(window, number, start, raw, self._sieve.shape(mask_digits(raw), closely=True), None)

    def _read(
        self, window: Window, number: int, start: int, raw: bytes, shape: Shape, voice: Voice | None
    ) -> Line | None:
        """Close reading has no `voice`, since there every line counts."""
        closely = voice is None
        text = raw.decode(errors="replace")
        found = self._exact.find(shape.rules, text)
        if not (found or closely or shape.of_the_stack):
            return None
        around = Neighbours(self._exact, window, start, start + len(raw))
        if voice and not shape.may_be_error and (voice.origin.pid or not self._has_processes):
            record = voice.origin
        else:
            record = around.record(text, has_processes=self._has_processes)
        self._has_processes |= record.pid is not None or record.package is not None
        is_error = shape.of_the_stack and record.is_error
        is_error |= closely and is_bare_error(record, self._vocabulary, names_qualcomm=shape.names_qualcomm)
        line = Line(number, text[:LONGEST_TEXT], record, shape.names_qualcomm, is_error)
        matches = [(item, 0) for item in found] + (around.find_hidden(text, record, found) if closely else [])
        self._add_hits(line, matches, voice)
        if is_error or (closely and self._is_worth_a_guess(record, shape)):
            line.hits += similar_hits(line, self._exact, self._knowledge)
        if closely and shape.of_the_stack:
            self._pids_of_the_stack.add(record.pid)
        for hit in line.hits:
            around.complete(hit)
        return line if line.hits or shape.of_the_stack or is_error else None

    def _add_hits(self, line: Line, matches: list[tuple[Found, int]], voice: Voice | None) -> None:
        """Each match comes with how many further lines it takes."""
        for (rule, match), extra_lines in matches:
            values, end_line = rule.signature.values(match), line.number + extra_lines
            line.hits.append(Hit(rule, line.number, end_line, line.text, values, match.start(), rule.scope))
            if voice and rule.is_hint:
                voice.told.add(rule)
            if "starts" in rule.means or "turn" in rule.means:
                self._sieve.forget()
        if len(matches) > 1:
            mark_rivals(line.hits, [match for (_, match), _ in matches])

    def _is_worth_a_guess(self, record: Record, shape: Shape) -> bool:
        """Other processes' errors are not."""
        is_ours = shape.of_the_stack or record.pid in self._pids_of_the_stack
        return is_ours and may_be_damaged(record, self._vocabulary)


def _line_breaks(text: bytes) -> int:
    return len(text) - len(text.replace(b"\n", b""))  # nearly three times as fast as `count`


@lru_cache(maxsize=2)
def _exact_matcher(knowledge: Knowledge) -> ExactMatcher:
    return ExactMatcher(knowledge.rules)
