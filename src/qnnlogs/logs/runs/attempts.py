"""Sorts lines by process and attempt, and counts repeats, so that memory does not grow with the log."""

import re
from dataclasses import dataclass, field

from qnnlogs.facts import READ_OFF_MARKERS
from qnnlogs.hits import Error, Hit, Place, Tally
from qnnlogs.kb.rule import Rule
from qnnlogs.kb.vocabulary import Vocabulary
from qnnlogs.kb.words import words
from qnnlogs.logs.match.hit import Line
from qnnlogs.logs.parse.record import Record

MOST_VARIANTS = 200  # of one rule's values in one attempt; the rest are counted together
MOST_TALLIES = 20_000
MOST_EVENTS = 40_000
MOST_TOTALS = 10_000
MOST_ATTEMPTS = 2_000
FEWEST_TO_THIN = 8
MOST_NAMES = 32

_TOTALS = ("provider-total", "provider-offer", "subgraph-total", "session-ready", "redone-on-cpu")
_NUMBER = re.compile(r"\d(?:(?<=0)x[0-9a-f]{9,}|\d{5,}|(?<=[a-z_]\d)\d*)")


@dataclass(slots=True, eq=False)
class Process:
    key: int | str | None  # its pid, or else its package; None for lines that show neither
    turn: int  # how many people spoke before, in a pasted thread
    names: set[str] = field(default_factory=set)
    names_qualcomm: bool = False
    has_its_logger: bool = False  # lines in a form that only Qualcomm's stack is known to print
    uses_other_vendor: bool = False
    speaks_for: int | None = None  # the crashed process, if this one writes its tombstone

    @property
    def uses_qualcomm(self) -> bool:
        return self.names_qualcomm or (self.has_its_logger and not self.uses_other_vendor)


@dataclass(slots=True, eq=False)
class Attempt:
    """The lines of one process, from its start or from a new start after a failure."""

    process: Process
    first_line: int
    last_line: int
    hits: dict[Rule, dict[object, tuple[Hit, Tally]]] = field(default_factory=dict)
    errors: dict[Error, dict[str, Tally]] = field(default_factory=dict)  # by kind, then by message
    events: list[Hit] = field(default_factory=list)
    headers: dict[str, int] = field(default_factory=dict)  # the first line of each kind that has a pid
    has_foreign_errors: bool = False
    has_stopped: bool = False
    has_refusals: bool = False
    skips_group: bool = False


class Collector:
    def __init__(self, vocabulary: Vocabulary, pid: int | None) -> None:
        self._is_bystander = vocabulary.bystander.match
        self.attempts: list[Attempt] = []
        self.process_names: dict[int, str] = {}
        self._current: dict[int | str | None, Attempt] = {}
        self._turn = 0
        self._last_named_line = 0  # the last of Qualcomm's that says which process wrote it
        self._tallies = 0
        self._events = 0
        self.events_end_at: int | None = None  # the line from which they were no longer kept
        self.attempts_cut_from: int | None = None  # the line from which some were dropped
        self.folded_failures = 0  # failed attempts that live on only in the counts of later ones
        self._new_since_thinning = 0
        self._pid = pid
        self._passed: str = words("names")["nodes"]["passed"]

    def add(self, line: Line) -> None:
        attempt = self._attempt_of(line)
        process, record = attempt.process, line.record
        if line.number > attempt.last_line:
            attempt.last_line = line.number
        if line.names_qualcomm:
            process.names_qualcomm = True
        if (record.tag or record.package) and len(process.names) < MOST_NAMES:
            process.names.update(filter(None, (record.tag, record.package)))
        if record.pid is not None:
            for header in record.headers:
                attempt.headers.setdefault(header, line.number)
        if line.is_foreign_error:
            attempt.has_foreign_errors = True
        for hit in line.hits:
            rule = hit.rule
            if rule.event:
                self._add_event(attempt, hit, rule.event)
                if not rule.means and READ_OFF_MARKERS.isdisjoint(hit.values):
                    continue
            elif rule.purpose == "needs" and rule in attempt.hits:
                continue
            self._add_hit(attempt, hit).count += line.count - 1
        if line.error:
            process.has_its_logger |= line.error.scope == "npu"
            errors = attempt.errors.setdefault(line.error, {})
            self._add_error(errors, line).count += line.count - 1

    def keeps_values(self, record: Record, rule: Rule) -> bool:
        """Past the limit on variants, one more hit of that process is only counted."""
        if rule.purpose == "marker":
            return True
        attempt = self._current.get(self._key_of(record))
        return not attempt or len(attempt.hits.get(rule, ())) < MOST_VARIANTS

    def begins_attempt(self, line: Line) -> bool:
        """A start is a new attempt only after a failure."""
        attempt = self._current.get(self._key_of(line.record))
        return not attempt or attempt.has_stopped or any("turn" in hit.rule.means for hit in line.hits)

    def _key_of(self, record: Record) -> int | str | None:
        key = record.package if record.pid is None else record.pid
        return record.tag if key is None and record.tag and self._is_bystander(record.tag) else key

    def _attempt_of(self, line: Line) -> Attempt:
        key, starts = self._key_of(line.record), False
        for hit in line.hits:
            if hit.rule.begins_anew and "turn" in hit.rule.means:
                self._turn += 1
                self._current = {}
                break
            starts |= hit.rule.begins_anew
        attempt = self._current.get(key)
        # Each stretch of headerless lines joins the run beside it.
        is_new_stretch = key is None and attempt is not None and attempt.last_line < self._last_named_line
        if key is not None and line.names_qualcomm:
            self._last_named_line = max(self._last_named_line, line.number)
        if attempt is None or is_new_stretch or (starts and attempt.has_stopped):
            self._new_since_thinning += 1
            is_full = len(self.attempts) >= MOST_ATTEMPTS or self._tallies >= MOST_TALLIES // 2
            if is_full and self._new_since_thinning > max(len(self.attempts) // 4, FEWEST_TO_THIN):
                self._thin_out()
            process = attempt.process if attempt else Process(key, self._turn)
            attempt = self._current[key] = Attempt(process, line.number, line.number)
            self.attempts.append(attempt)
        return attempt

    def _add_hit(self, attempt: Attempt, hit: Hit) -> Tally:
        rule, process = hit.rule, attempt.process
        if rule.purpose == "marker":
            self._note_marker(attempt, hit)
        elif rule.purpose == "match" and not hit.similar:
            attempt.has_stopped |= rule.stops and hit.scope != "generic"
            process.names_qualcomm |= hit.scope == "qualcomm"
        if (variants := attempt.hits.get(rule)) is None:
            variants = attempt.hits[rule] = {}
        # Whether a hit stands depends on its rivals, so only hits with the same ones are counted together.
        kind = (hit.similar, *[rival.rule for rival in hit.rivals])
        key: object = kind, *hit.values.values()
        is_full = variants and (len(variants) >= MOST_VARIANTS or self._tallies >= MOST_TALLIES)
        if is_full and key not in variants:
            key = kind
        if variant := variants.get(key):
            variant[1].add(hit)
        else:
            variant = variants[key] = hit, Tally([hit.place])
            self._tallies += 1
        return variant[1]

    def _note_marker(self, attempt: Attempt, hit: Hit) -> None:
        process, rule = attempt.process, hit.rule
        if rule.means:
            process.names_qualcomm |= "qualcomm" in rule.means
            process.uses_other_vendor |= "other-vendor" in rule.means
        if (pid := hit.values.get("process_id")) and pid.isdecimal() and len(pid) < 8:
            if "dumps" in rule.means:
                process.speaks_for = int(pid)
            if name := hit.values.get("process_name"):
                self.process_names[int(pid)] = name

    def _add_event(self, attempt: Attempt, hit: Hit, event: str) -> None:
        """A node that passes matters only after one was refused. Totals matter however late they come."""
        if event == "node-group":
            attempt.has_refusals |= hit.values.get("result", "").lower() != self._passed
            attempt.skips_group = bool(attempt.events) and not attempt.has_refusals
        elif event == "node-rejection":
            attempt.has_refusals = True
        if attempt.skips_group and event in ("node-group", "group-member"):
            return
        if self._events < MOST_EVENTS or (event in _TOTALS and self._events < MOST_EVENTS + MOST_TOTALS):
            self._events += 1
            attempt.events.append(hit)
        else:
            self.events_end_at = self.events_end_at or hit.line

    def _add_error(self, errors: dict[str, Tally], line: Line) -> Tally:
        key, place = _NUMBER.sub("#", line.record.message[:300]), Place(line.number, line.number, line.text)
        if key not in errors and errors and (len(errors) >= MOST_VARIANTS or self._tallies >= MOST_TALLIES):
            key = next(reversed(errors))
        if key in errors:
            errors[key].add(place)
        else:
            errors[key] = Tally([place])
            self._tallies += 1
        return errors[key]

    def _thin_out(self) -> None:
        """Folds each old attempt that says nothing of its own into later ones, which take over its counts."""
        half = len(self.attempts) // 2
        kept = self.attempts[half:]
        latest = {fault: attempt for attempt in kept for fault in _faults(attempt)}
        for attempt in reversed(self.attempts[:half]):
            faults = _faults(attempt)
            is_asked_for = self._pid is not None and attempt.process.key == self._pid
            if is_asked_for or not faults <= latest.keys():
                kept.insert(0, attempt)
                latest.update((fault, attempt) for fault in faults if fault not in latest)
                continue
            self.folded_failures += attempt.has_stopped and attempt.process.uses_qualcomm
            for fault in faults:
                if isinstance(rule := fault[0], Rule):
                    _, tally = next(iter(latest[fault].hits[rule].values()))
                    tally.count += sum(earlier.count for _, earlier in attempt.hits[rule].values())
        if (excess := len(kept) - 2 * MOST_ATTEMPTS) > 0:
            self.attempts_cut_from = self.attempts_cut_from or kept[MOST_ATTEMPTS].first_line
            del kept[MOST_ATTEMPTS : MOST_ATTEMPTS + excess]
        self.attempts = kept
        alive = set(kept)
        self._current = {key: attempt for key, attempt in self._current.items() if attempt in alive}
        self._tallies = sum(
            sum(map(len, item.errors.values())) + sum(map(len, item.hits.values())) for item in kept
        )
        self._events = sum(len(item.events) for item in kept)
        self._new_since_thinning = 0


def _faults(attempt: Attempt) -> set[tuple[object, int, bool]]:
    """What would be lost with it: its faults and errors, its proof of a run, and that it is there."""
    process = attempt.process
    said: list[object] = [rule for rule in attempt.hits if rule.is_trouble or "ran" in rule.means]
    said += [None] * process.uses_qualcomm
    for error, messages in attempt.errors.items():
        said += messages if error.is_qualcomms or process.uses_qualcomm else ()
    return {(item, process.turn, process.uses_qualcomm) for item in said}
