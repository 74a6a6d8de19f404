"""Decides cheaply whether a line needs a closer look. In a verbose log, most lines end here."""

import re
from dataclasses import dataclass, field
from typing import NamedTuple

from qnnlogs.kb.rule import Rule
from qnnlogs.kb.vocabulary import Vocabulary
from qnnlogs.match.exact import ExactMatcher
from qnnlogs.parse.digits import mask_digits
from qnnlogs.parse.record import Record, parse_line

HEADER_BYTES = 80
MOST_REMEMBERED = 20_000
MOST_VOICES = 500
LONGEST_REMEMBERED = 500

# Every envelope that says "error" has one of these.
_ERROR_SIGN = re.compile(rb"[EFA](?![a-z])(?<![A-Za-z0-9_].)|rror|xception|CRITICAL|what\(\)|_state\.")
_NAMES_QUALCOMM, _OF_THE_STACK = object(), object()


class Shape(NamedTuple):
    """What holds for all lines that differ only in their digits."""

    rules: list[Rule]  # those that may match
    names_qualcomm: bool
    of_the_stack: bool
    may_be_error: bool


@dataclass(slots=True)
class Voice:
    """The lines of one process and tag."""

    origin: Record  # only the fields that all of them share
    told: set[object] = field(default_factory=set)  # hints that it need not give again


class Sieve:
    def __init__(self, matcher: ExactMatcher, vocabulary: Vocabulary) -> None:
        self._matcher = matcher
        self._names_qualcomm = vocabulary.names_qualcomm
        self._of_the_stack = vocabulary.stack.search
        self._shapes: dict[bytes, Shape] = {}
        self._headers: dict[bytes, tuple[slice, str | None]] = {}
        self._voices: dict[tuple[bytes, str | None], Voice] = {}

    def shape(self, template: bytes, *, closely: bool) -> Shape:
        lowered = template.lower()
        names_qualcomm = self._names_qualcomm(lowered)
        of_the_stack = names_qualcomm or self._of_the_stack(lowered) is not None
        if closely or of_the_stack:
            lowered = b" ".join(lowered.split())
        may_be_error = of_the_stack and _ERROR_SIGN.search(template) is not None
        return Shape(self._matcher.candidates(lowered), names_qualcomm, of_the_stack, may_be_error)

    def news(self, raw: bytes) -> tuple[Shape, Voice] | None:
        """The line's shape without the hints that its process already gave, or None if nothing is left."""
        template = mask_digits(raw)
        if (shape := self._shapes.get(template)) is None:
            shape = self.shape(template, closely=False)
            if len(self._shapes) >= MOST_REMEMBERED:
                self._shapes.clear()
            if len(template) <= LONGEST_REMEMBERED:
                self._shapes[template] = shape
        rules, names_qualcomm, of_the_stack, may_be_error = shape
        if not (rules or of_the_stack):
            return None
        head = template[:HEADER_BYTES]
        digits, name = self._headers.get(head) or self._read_header(head)
        voice = self._voices.get((raw[digits], name)) or self._add_voice((raw[digits], name), raw)
        told = voice.told
        role = _NAMES_QUALCOMM if names_qualcomm else _OF_THE_STACK
        if told.issuperset(rules) and not may_be_error and (role in told or not of_the_stack):
            return None
        if of_the_stack:
            told.add(role)
        rules = [rule for rule in rules if rule not in told]
        return Shape(rules, names_qualcomm, of_the_stack, may_be_error), voice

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
