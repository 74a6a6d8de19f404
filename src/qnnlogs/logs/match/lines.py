"""Turns a log's chunks into the lines that can matter, each with its record and its hits."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from functools import lru_cache
from itertools import repeat
from operator import attrgetter
from typing import Literal, Protocol

from qnnlogs.hits import Error, Hit
from qnnlogs.kb.load import Knowledge
from qnnlogs.kb.rule import Rule
from qnnlogs.logs.match.exact import ExactMatcher, Found, mark_rivals, rivals_among
from qnnlogs.logs.match.fuzzy import similar_hits
from qnnlogs.logs.match.hit import LONGEST_TEXT, Line
from qnnlogs.logs.match.judge import judge
from qnnlogs.logs.match.multiline import Neighbours
from qnnlogs.logs.match.prefilter import Candidates
from qnnlogs.logs.match.processes import ProcessMemories, ProcessMemory
from qnnlogs.logs.match.repeats import Repeat, Repeats
from qnnlogs.logs.match.templates import Template, Templates
from qnnlogs.logs.options import Options
from qnnlogs.logs.parse.digits import mask_digits
from qnnlogs.logs.parse.record import Record, record_of
from qnnlogs.logs.parse.window import Window

MOST_NEAR_SEARCHES = 400
MOST_JOINS = 200  # for lines of one template that match by themselves, and never went on below
MOST_VAIN_JOINS = 2000  # in a row, for the lines of one grade of error

_begins_anew = attrgetter("rule.begins_anew")
_NEW: Literal[False] = False  # in place of a template that has not been parsed


class Receiver(Protocol):
    """What takes each line before the next is matched, and so can say which work it has no use for."""

    def keeps_values(self, record: Record, rule: Rule) -> bool: ...

    def begins_attempt(self, line: Line) -> bool: ...


class LineMatcher:
    def __init__(self, knowledge: Knowledge, options: Options, receiver: Receiver) -> None:
        self._knowledge = knowledge
        self._vocabulary = knowledge.vocabulary
        self._exact = _exact_matcher(knowledge).fresh()
        self._templates = Templates(self._exact, self._vocabulary)
        self._memories = ProcessMemories(self._vocabulary, options)
        self._repeats = Repeats(knowledge, self._exact, options)
        self._keeps_values = (lambda *_: True) if options.exhaustive else receiver.keeps_values
        self._begins_attempt = receiver.begins_attempt
        self._tried: defaultdict[Error | None, set[str]] = defaultdict(set)
        self._vain_joins: Counter[Error | None] = Counter()
        self.lines_read = 0
        self._last_line = 0  # the last that was read
        self._has_processes = False  # whether the log names them, so that a bare line may continue one's

    def warnings(self) -> list[str]:
        too_slow = sorted(self._exact.too_slow)
        return [f"The signature {text!r} took too long and was switched off." for text in too_slow]

    def read(self, window: Window, candidates: Candidates) -> Iterator[Line]:
        """The lines come in order for each process. An empty window brings out the repeats that wait."""
        chunk, repeats, seen = window.chunk, self._repeats, self._memories.nameless.seen
        words = candidates.words
        for index, template in enumerate(map(self._templates.get, candidates.templates, repeat(_NEW))):
            # Most lines of a verbose log end here.
            if template is None or (
                template and template.is_bare_notice and template.signs <= seen and not self._has_processes
            ):
                continue
            start, number = candidates.starts[index], self.lines_read + candidates.numbers[index]
            raw = chunk[start : start + len(masked := candidates.templates[index]) - 1]
            if not template:
                if repeats.counts_new(masked, words[index] if words else None, number, raw):
                    self._last_line = number
                    continue
                if not (template := self._templates[masked]):
                    repeats.note(masked, b"", None)
                    continue
            elif (
                template.has_origin
                and (memory := self._memories.of(raw, template)).is_bystander
                and template.signs <= memory.seen
            ):
                if template.scope != "qualcomm":
                    continue
            elif template.may_repeat and repeats.counts_known(template, number, raw):
                self._last_line = number
                continue
            if repeats.waiting or (repeats.patient and template.has_origin):
                yield from self._read_counted(repeats.take(raw[template.pid_at], template.has_origin))
            if template.is_alarming and (above := self._read_above(window, number, start, raw, template)):
                yield above
            line = self._read_line(window, number, start, raw, template)
            repeats.note(masked, raw[template.pid_at], line)
            self._last_line = number
            if line:
                if any(map(_begins_anew, line.hits)) and self._begins_attempt(line):
                    yield from self._read_counted(repeats.take())
                    self._memories.forget()
                    repeats.forget()
                yield line
        self.lines_read += candidates.line_count
        if not chunk:
            yield from self._read_counted(repeats.take())

    def _read_counted(self, repeats: list[Repeat]) -> Iterator[Line]:
        """The last line of each repeat stands for all that were counted."""
        for item in repeats:
            count, item.counted, alone = item.counted, 0, Window(item.text + b"\n")
            template = self._templates[mask_digits(alone.chunk)]
            if template and (line := self._read_line(alone, item.number, 0, item.text, template)):
                line.count = count
                yield line

    def _read_line(
        self, window: Window, number: int, start: int, raw: bytes, template: Template
    ) -> Line | None:
        memory = self._memories.of(raw, template)
        is_aside = memory.is_bystander and template.scope != "qualcomm"
        if not is_aside and (template.is_alarming or (self._has_processes and memory.origin.pid is None)):
            return self._read_whole(window, number, start, raw, template)
        if template.signs <= memory.seen:
            return None
        return self._read_notice(window, number, start, raw, template, memory)

    def read_message(self, number: int, text: str) -> Line | None:
        """A message that stands alone, such as one out of a trace."""
        return self._read_alone(Window(" ".join(text.split()).encode(errors="replace") + b"\n"), number)

    def _read_above(
        self, window: Window, number: int, start: int, raw: bytes, template: Template
    ) -> Line | None:
        """An alarming line may be the end of a message whose start, on the line above, looks like nothing."""
        if self._last_line == number - 1 or (template.scope and not template.is_loose):
            return None
        if self._memories.of(raw, template).is_bystander and template.scope != "qualcomm":
            return None
        if self._vain_joins[template.error] >= MOST_VAIN_JOINS:
            return None
        line = self._read_alone(window.line_above(start), number - 1)
        return line if line and line.hits else None

    def _read_notice(
        self, window: Window, number: int, start: int, raw: bytes, template: Template, memory: ProcessMemory
    ) -> Line | None:
        """Without the hints that its process already gave."""
        text, seen = raw.decode(errors="replace"), memory.seen
        found, rivals, _ = template.matches(text, self._exact, seen)
        found = [item for item in found if item.rule not in seen]
        is_new = template.scope is not None and template.scope not in seen
        if not (found or is_new):
            return None
        seen.add(template.scope)
        origin = memory.origin
        if origin.pid is not None or origin.package is not None:
            self._has_processes = True
        line = Line(number, text[:LONGEST_TEXT], origin, template.scope == "qualcomm")
        for item in found:
            memory.note(item.rule)
        self._add_hits(line, found, text)
        if rivals and not memory.is_bystander:
            mark_rivals(line.hits, rivals)
        self._complete(line, Neighbours(self._exact, window, start, start + len(raw)))
        return line

    def _read_alone(self, alone: Window | None, number: int) -> Line | None:
        if alone is None or not (raw := alone.chunk[:-1]).strip():
            return None
        return self._read_whole(alone, number, 0, raw, self._templates.of_suspect(mask_digits(raw)))

    def _read_whole(
        self, window: Window, number: int, start: int, raw: bytes, template: Template
    ) -> Line | None:
        text, closely = raw.decode(errors="replace"), template.is_alarming
        found, rivals, is_whole_event = template.matches(text, self._exact)
        if not (found or template.scope or closely):
            return None
        around = Neighbours(self._exact, window, start, start + len(raw))
        record = record_of(text, template.header)
        if inherits := self._has_processes and record.pid is None and record.time is None:
            around.inherit_header(record, text)
        if record.pid is not None or record.package is not None:
            self._has_processes = True
        line = Line(number, text[:LONGEST_TEXT], record, template.scope == "qualcomm")
        self._add_hits(line, found, text)
        may_hide_more = closely and not is_whole_event and not (found and template.unbroken >= MOST_JOINS)
        template.unbroken += 1
        may_run_on = may_hide_more and self._vain_joins[template.error] < MOST_VAIN_JOINS
        self._vain_joins[template.error] += may_run_on
        if may_run_on and (hidden := around.find_hidden(text, record, found)):
            template.unbroken = self._vain_joins[template.error] = 0
            for item in hidden:
                self._add_hits(line, [item.found], item.text, item.more_lines)
            rivals = rivals_among(found + [item.found for item in hidden])
        if rivals:
            mark_rivals(line.hits, rivals)
        may_be_damaged = closely and judge(line, template, around, self._vocabulary, inherits=inherits)
        if may_be_damaged and may_hide_more and self._has_tries(line, template):
            line.hits += similar_hits(line, self._exact, self._knowledge)
        self._complete(line, around)
        return line if line.hits or template.scope or line.error or line.is_foreign_error else None

    def _has_tries(self, line: Line, template: Template) -> bool:
        """A search for near matches is slow, so each grade of error gets only so many."""
        tried = self._tried[line.error]
        if len(tried) < MOST_NEAR_SEARCHES:
            tried.add(template.text[template.header.end :])
        return template.text[template.header.end :] in tried

    def _complete(self, line: Line, around: Neighbours) -> None:
        for hit in line.hits:
            rule = hit.rule
            if rule.nearby and self._keeps_values(line.record, rule):
                hit.values = around.with_nearby_values(hit)
            if rule.set:
                hit.values = rule.set | hit.values
            if hit.end_line != hit.line or (rule.is_trouble and not around.window.is_ascii):
                around.extend(hit)

    def _add_hits(self, line: Line, found: list[Found], text: str, more_lines: int = 0) -> None:
        number, last, shown = line.number, line.number + more_lines, line.text
        for rule, start, end, holes, _ in found:
            values = {}
            for name, place in holes:
                values[name] = text[place]
            line.hits.append(
                Hit(rule, number, last, shown, values, start, rule.scope, False, 0 if more_lines else end)
            )


@lru_cache(maxsize=2)
def _exact_matcher(knowledge: Knowledge) -> ExactMatcher:
    return ExactMatcher(knowledge.rules)
