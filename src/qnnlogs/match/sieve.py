"""Decides cheaply whether a line needs a closer look. In a verbose log, most lines end here."""

from dataclasses import dataclass, field
from typing import NamedTuple

from qnnlogs.kb.rule import Rule
from qnnlogs.kb.vocabulary import Vocabulary
from qnnlogs.match.errors import is_loose, may_be_error
from qnnlogs.match.exact import ExactMatcher
from qnnlogs.parse.digits import mask_digits
from qnnlogs.parse.record import Record, parse_line

HEADER_BYTES = 80
MOST_REMEMBERED = 20_000
MOST_VOICES = 500
LONGEST_REMEMBERED = 500


class Shape(NamedTuple):
    """What holds for all lines that differ only in their digits."""

    rules: list[Rule]  # those that may match
    scope: str | None  # of its words of the stack
    is_alarming: bool  # then it is worth a close reading, for damage and for errors that no entry knows


@dataclass(slots=True)
class Voice:
    """The lines of one process and tag."""

    origin: Record  # only the fields that all of them share
    told: set[object] = field(default_factory=set)  # hints that it need not give again


class Sieve:
    def __init__(self, matcher: ExactMatcher, vocabulary: Vocabulary) -> None:
        self._matcher = matcher
        self._vocabulary = vocabulary
        self.has_processes = False  # whether the log names them, so that a bare line may continue one's
        self._shapes: dict[bytes, Shape] = {}
        self._headers: dict[bytes, tuple[slice, str | None]] = {}
        self._voices: dict[tuple[bytes, str | None], Voice] = {}

    def shape(self, template: bytes) -> Shape:
        vocabulary, lowered = self._vocabulary, template.lower()
        scope, loose = vocabulary.scope_of(lowered), is_loose(template)
        rules = self._matcher.candidates(b" ".join(lowered.split()) if scope or loose else lowered)
        may_be_kernel = scope is None and vocabulary.names_kernel_dsp(lowered)
        is_open = loose or any(rule.is_trouble for rule in rules)  # it may be a damaged form of that message
        if not (scope or may_be_kernel or (is_open and (rules or vocabulary.says_trouble(lowered)))):
            return Shape(rules, None, is_alarming=False)
        record = parse_line(template.decode(errors="replace"))
        if scope in (None, "generic") and record.is_qualcomm:
            scope = "npu"
        elif may_be_kernel and (record.is_kernel or record.tag == "kernel"):
            scope = "dsp"
        return Shape(rules, scope, bool(scope or is_open) and may_be_error(record, vocabulary))

    def news(self, raw: bytes) -> tuple[Shape, Voice | None] | None:
        """The line's shape without the hints that its process already gave, or None if nothing is left.

        A line without a voice has to be parsed to tell whose it is.
        """
        template = mask_digits(raw)
        if (shape := self._shapes.get(template)) is None:
            shape = self.shape(template)
            if len(self._shapes) >= MOST_REMEMBERED:
                self._shapes.clear()
            if len(template) <= LONGEST_REMEMBERED:
                self._shapes[template] = shape
        rules, scope, is_alarming = shape
        if is_alarming:
            return shape, None
        if not (rules or scope):
            return None
        head = template[:HEADER_BYTES]
        digits, name = self._headers.get(head) or self._read_header(head)
        voice = self._voices.get((raw[digits], name)) or self._add_voice((raw[digits], name), raw)
        if voice.origin.pid is None and self.has_processes:
            return shape, None
        told = voice.told
        if told.issuperset(rules) and (scope is None or scope in told):
            return None
        told.add(scope)
        return Shape([rule for rule in rules if rule not in told], scope, is_alarming), voice

    def forget(self) -> None:
        """A new attempt has to give its hints anew."""
        for voice in self._voices.values():
            voice.told.clear()

    def _add_voice(self, key: tuple[bytes, str | None], raw: bytes) -> Voice:
        if len(self._voices) >= MOST_VOICES:
            self._voices.clear()
        record = parse_line(raw[:HEADER_BYTES].decode("latin-1"))
        voice = self._voices[key] = Voice(Record(pid=record.pid, tag=record.tag, package=record.package))
        return voice

    def _read_header(self, head: bytes) -> tuple[slice, str | None]:
        """Where lines with this beginning have their pid, and their package or tag."""
        record = parse_line(head.decode("latin-1"))
        if len(self._headers) >= MOST_REMEMBERED:
            self._headers.clear()
        found = self._headers[head] = slice(*record.pid_span), record.package or record.tag
        return found
