"""Counts the lines that a long log repeats, so that only the first few and the last have to be read.

Lines are of one kind if they have one template, or the same known words. Once a kind has had 200 different
messages, its lines are told apart only by their process and by the signatures that they match.
"""

import math
import re
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property, lru_cache

from qnnlogs.kb.load import Knowledge
from qnnlogs.kb.rule import Rule
from qnnlogs.logs.match.exact import ExactMatcher
from qnnlogs.logs.match.hit import Line
from qnnlogs.logs.match.names import word_finder
from qnnlogs.logs.match.plan import plan_scan, quick_pattern
from qnnlogs.logs.match.templates import MOST_REMEMBERED, Template
from qnnlogs.logs.options import Options
from qnnlogs.logs.parse.record import peel

MOST_DISTINCT = 200  # messages of one kind, and processes in which it is an unknown error
READS_OF_THE_SAME, READS_OF_THE_LIKE = 10, 1  # in each attempt, before the rest are only counted
TEMPLATES_OF_A_SHORT_LOG = 1000
FEWEST_KNOWN_WORDS = 4  # with fewer, the other words say what a line is
MOST_HEADERS = 8
MOST_REPEATS = 25_000

_OTHER_PROCESSES = b"*"


class _Possible:
    """The rules that lines with certain words may match."""

    def __init__(self, matcher: ExactMatcher, words: frozenset[bytes]) -> None:
        self._matcher, self._words = matcher, words

    @cached_property
    def literals(self) -> list[tuple[str, Rule]]:
        """Any of QNN's errors is an event, which tells none from another, so that rule is left out."""
        literals = self._matcher.literals_for(self._words)
        return [(text, rule) for text, rule in literals if not (rule.event and rule.may_repeat)]

    @cached_property
    def search(self) -> Callable[[bytes], object]:
        """For a text that one of them needs."""
        patterns = {quick_pattern(text) for text, _ in self.literals}
        return re.compile("|".join(sorted(patterns)).encode() or b"(?!)").search

    def matching(self, lowered: bytes, raw: bytes) -> tuple[Rule, ...] | None:
        """None if one of the rules needs each of its lines."""
        text, template = raw.decode(errors="replace"), " ".join(lowered.decode(errors="replace").split())
        likely = {rule: None for literal, rule in self.literals if literal in template}
        found = [rule for rule in likely if self._matcher.search(rule.signature, text)]
        return tuple(found) if all(rule.may_repeat for rule in found) else None


@dataclass(slots=True, eq=False)
class _Kind:
    has_enough_words: bool = False
    matters: bool = False  # even in a line that no signature matches
    messages: int = 0  # how many different ones it has had
    pid_after: dict[bytes, slice] = field(default_factory=dict)  # by a template's start, to its level
    failing: set[bytes] = field(default_factory=set)  # the processes in which it is an unknown error


@dataclass(slots=True, eq=False)
class Repeat:
    """The lines of one process that say the same."""

    process: bytes
    reads_left: int
    counted: int = 0  # since one was read
    number: int = 0  # of the last that was counted
    text: bytes = b""
    is_patient: bool = False  # its place among the other lines without a process does not matter


class Repeats:
    def __init__(self, knowledge: Knowledge, matcher: ExactMatcher, options: Options) -> None:
        self._knowledge, self._matcher, self._options = knowledge, matcher, options
        self._kind = lru_cache(MOST_REMEMBERED)(lambda _template_or_words: _Kind())
        self._by_words = lru_cache(MOST_REMEMBERED)(self._kind_and_rules)
        self._repeats: dict[tuple[_Kind, bytes, object], Repeat] = {}
        self.waiting: dict[bytes, list[Repeat]] = {}  # by process
        self.patient: list[Repeat] = []
        self._asked_for = str(options.pid).encode()
        self._said: dict[tuple[_Kind, int], object] = {}  # what tells a message from others of its kind
        self._templates_to_go = math.inf if options.exhaustive else TEMPLATES_OF_A_SHORT_LOG
        self._errors = 0
        self._last: tuple[_Kind, Repeat | None] | None = None  # of the line being read

    def counts_known(self, template: Template, number: int, raw: bytes) -> bool:
        """Whether this line, whose template has been read, was only counted."""
        if self._options.exhaustive:
            return False
        kind = self._kind(template)
        message = hash(raw[template.message_at :]) if template.rules or template.error else 0
        if (said := self._said.get((kind, message))) is None:
            found = template.matches(raw.decode(errors="replace"), self._matcher).found
            alike = self._by_words(self._words_of(raw))[0] if self._templates_to_go <= 0 else kind
            is_full = max(kind.messages, alike.messages if alike.failing else 0) >= MOST_DISTINCT
            is_kept = (found or template.error) and not is_full
            kind.messages += bool(is_kept)
            if len(self._said) >= MOST_REPEATS:
                self._said.clear()
            said = self._said[kind, message] = message if is_kept else tuple(item.rule for item in found)
        reads = READS_OF_THE_LIKE if said and said != message else READS_OF_THE_SAME
        return self._counts(kind, raw[template.pid_at], said, reads, number, raw)

    def counts_new(self, masked: bytes, words: frozenset[bytes] | None, number: int, raw: bytes) -> bool:
        """Whether this line, whose template is new, was only counted. The scan may have found its words."""
        if self._templates_to_go > 0:
            self._templates_to_go -= 1
            return False
        lowered = masked.lower()
        kind, possible = self._by_words(words or self._words_of(masked))
        if kind.messages < MOST_DISTINCT:
            kind.messages += 1
        elif kind.has_enough_words or kind.failing:
            rules = possible.matching(lowered, raw) if possible.search(lowered) else ()
            if rules == () and not kind.matters:
                return True
            for start, pid_at in kind.pid_after.items() if rules is not None else ():
                if masked.startswith(start):
                    return self._counts(kind, raw[pid_at], (start, rules), READS_OF_THE_LIKE, number, raw)
        self._last = kind, None
        return False

    def note(self, masked: bytes, pid: bytes, line: Line | None) -> None:
        """Learns from the reading of a line that was not counted."""
        self._errors += bool(line and line.error)
        if self._errors == MOST_DISTINCT and not self._options.exhaustive:
            self._templates_to_go = 0
        if not self._last:
            return
        (kind, repeat), self._last = self._last, None
        has_room = kind.messages >= MOST_DISTINCT and len(kind.pid_after) < MOST_HEADERS
        if not repeat and has_room and not masked.startswith((*kind.pid_after,)):
            fields = {name: slice(*span) for name, *span in reversed(peel(masked.decode("latin-1")).fields)}
            pid_at, level_at = fields.get("pid", slice(0)), fields.get("level", slice(0))
            kind.pid_after[masked[: max(pid_at.stop, level_at.stop)]] = pid_at
        hits = line.hits if line else []
        kind.matters |= bool(line and (line.error or not hits))
        inherits = line and not pid and line.record.pid is not None
        if repeat and (inherits or any(hit.end_line != hit.line or not hit.rule.may_repeat for hit in hits)):
            repeat.reads_left = READS_OF_THE_SAME  # the lines around it add to it
        elif line and line.error and len(kind.failing) < MOST_DISTINCT and all(hit.event for hit in hits):
            kind.failing.add(pid)
        if repeat:
            repeat.is_patient = not (pid or any(hit.event for hit in hits))

    def take(self, process: bytes = b"", with_patient: bool = True) -> list[Repeat]:
        """What has been counted before a line of that process, in order. Without one, all of it."""
        if not process:
            taken = [repeat for repeats in self.waiting.values() for repeat in repeats]
            self.waiting.clear()
        else:
            taken = self.waiting.pop(process, []) + self.waiting.pop(b"", [])
        if with_patient:
            taken, self.patient = taken + self.patient, []
        return sorted(taken, key=lambda repeat: repeat.number)

    def forget(self) -> None:
        """A new attempt has its own first lines."""
        self._repeats.clear()

    def _counts(self, kind: _Kind, pid: bytes, said: object, reads: int, number: int, raw: bytes) -> bool:
        is_one_more = len(kind.failing) >= MOST_DISTINCT and pid not in kind.failing
        if is_one_more and not (pid == self._asked_for or self._options.package):
            pid = _OTHER_PROCESSES
        if not (repeat := self._repeats.get((kind, pid, said))):
            if len(self._repeats) >= MOST_REPEATS:
                self.forget()
            repeat = self._repeats[kind, pid, said] = Repeat(pid, reads)
        if repeat.reads_left:
            repeat.reads_left -= 1
            self._last = kind, repeat
            return False
        if not repeat.counted:
            (self.patient if repeat.is_patient else self.waiting.setdefault(pid, [])).append(repeat)
        repeat.counted += 1
        repeat.number, repeat.text = number, raw
        return True

    def _kind_and_rules(self, words: frozenset[bytes]) -> tuple[_Kind, _Possible]:
        telling = frozenset(word for word in words if word.strip(b"abcdefx"))  # any address has the others
        kind = self._kind(telling)
        kind.has_enough_words = len(telling) >= FEWEST_KNOWN_WORDS
        return kind, _Possible(self._matcher, words)

    @cached_property
    def _words_of(self) -> Callable[[bytes], frozenset[bytes]]:
        return word_finder(plan_scan(self._knowledge).words)
