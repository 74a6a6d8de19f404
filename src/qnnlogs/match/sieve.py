"""Decides cheaply whether a line needs a closer look. In a verbose log, most lines end here."""

from dataclasses import dataclass
from typing import NamedTuple

from qnnlogs.kb.rule import Rule
from qnnlogs.kb.vocabulary import Vocabulary
from qnnlogs.match.errors import is_loose, may_be_error, said_in
from qnnlogs.match.exact import ExactMatcher
from qnnlogs.match.voices import Voice, Voices
from qnnlogs.options import Options
from qnnlogs.parse.record import Record, parse_line

MOST_REMEMBERED = 20_000
LONGEST_REMEMBERED = 1000


class News(NamedTuple):
    """What a line may tell."""

    rules: list[Rule]  # those that may match
    scope: str | None  # of its words of the stack
    is_alarming: bool  # then it is worth a close reading, for damage and for errors that no entry knows
    voice: Voice | None = None  # without one, the line has to be parsed to tell whose it is


@dataclass(slots=True)
class _Shape:
    """What holds for all lines that differ only in their digits."""

    news: News
    pid_at: slice
    name: str | None  # the package, or else the tag
    tells: set[object]  # the rules and the scope
    sightings: int = 0


_NOTHING = _Shape(News([], None, is_alarming=False), slice(0), None, set())


class Sieve:
    def __init__(self, matcher: ExactMatcher, vocabulary: Vocabulary, options: Options) -> None:
        self._matcher = matcher
        self._vocabulary = vocabulary
        self._shapes: dict[bytes, _Shape] = {}
        self.voices = Voices(vocabulary, options)
        self.has_processes = False  # whether the log names them, so that a bare line may continue one's

    def news(self, raw: bytes, template: bytes) -> News | None:
        """What the line may tell, without the hints that its process already gave."""
        shape = self._shapes.get(template) or self._remember(template)
        if shape is _NOTHING:
            return None
        voice = self.voices.of(raw, shape.pid_at, shape.name)
        rules, scope, is_alarming, _ = shape.news
        is_aside = voice.is_bystander and scope != "qualcomm"
        needs_parsing = is_alarming or (self.has_processes and voice.origin.pid is None)
        if shape.tells <= voice.told and (is_aside or not needs_parsing):
            return None
        if shape.sightings < 2:
            rules = self._on_sighting(shape, template)
        if needs_parsing and not is_aside:
            return shape.news
        voice.told.add(scope)
        return News([rule for rule in rules if rule not in voice.told], scope, False, voice)

    def close_look(self, template: bytes) -> News:
        news = (self._shapes.get(template) or self._remember(template)).news
        return News(news.rules, news.scope, is_alarming=True)

    def _remember(self, template: bytes) -> _Shape:
        shape = self._shape(template)
        if len(self._shapes) >= MOST_REMEMBERED:
            self._shapes.clear()
        if len(template) <= LONGEST_REMEMBERED:
            self._shapes[template] = shape
        return shape

    def _shape(self, template: bytes) -> _Shape:
        vocabulary, lowered = self._vocabulary, template.lower()
        said, loose = vocabulary.read(lowered), is_loose(template)
        scope = said.scope
        rules = self._matcher.candidates(b" ".join(lowered.split()) if scope or loose else lowered)
        if not (rules or scope or said.kernel_dsp or (loose and said.trouble)):
            return _NOTHING
        record = parse_line(text := template.decode(errors="replace"))
        is_open = loose or any(rule.is_trouble for rule in rules)  # it may be a damaged form of that message
        if scope in (None, "generic") and record.is_qualcomm and (scope or is_open or said.kernel_dsp):
            scope = "npu"
        elif scope is None and said.kernel_dsp and (record.is_kernel or record.tag == "kernel"):
            scope = "dsp"
        # The message says no failure unless the line does.
        of_message = said_in(record, vocabulary) if said.trouble else said
        is_alarming = bool(scope or is_open) and may_be_error(record, of_message, vocabulary)
        if not (rules or scope or is_alarming):
            return _NOTHING
        tells: set[object] = {*rules, scope} if scope else {*rules}
        return _Shape(
            News(rules, scope, is_alarming), _pid_at(record, text), record.package or record.tag, tells
        )

    def _on_sighting(self, shape: _Shape, template: bytes) -> list[Rule]:
        """A template that comes again is worth ridding of the rules that none of its lines can match."""
        shape.sightings += 1
        if shape.sightings == 2:
            text, search = template.decode(errors="replace"), self._matcher.search
            rules = shape.news.rules
            kept = [rule for rule in rules if rule.signature.has_digits or search(rule.signature, text)]
            shape.news = shape.news._replace(rules=kept)
            shape.tells -= set(rules).difference(kept)
        return shape.news.rules


def _pid_at(record: Record, text: str) -> slice:
    """In the line's bytes."""
    start, end = record.pid_span
    shift = len(text[:start].encode()) - start
    return slice(start + shift, end + shift)
