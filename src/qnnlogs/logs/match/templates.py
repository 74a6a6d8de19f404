"""What holds for all lines with one template, so that it is worked out once."""

import re
from collections.abc import Container
from dataclasses import dataclass, field
from functools import lru_cache
from typing import NamedTuple, cast

from qnnlogs.hits import Error
from qnnlogs.kb.rule import Rule
from qnnlogs.kb.vocabulary import Said, Vocabulary
from qnnlogs.logs.match.errors import error_of, is_loose, may_be_error, said_in
from qnnlogs.logs.match.exact import LONGEST_REMEMBERED, ExactMatcher, Found, Rivals, rivals_among
from qnnlogs.logs.parse.record import Header, peel, record_of

MOST_REMEMBERED = 12_000

_LETTER = re.compile(r"[^\W\d]")


class Matches(NamedTuple):
    """The exact matches of one line by itself."""

    found: list[Found]
    rivals: Rivals
    # It ends in the fixed words of an event, so it is neither broken nor damaged. A verbose log has such
    # lines for every node.
    is_whole_event: bool


@dataclass(slots=True, eq=False)
class Template:
    text: str
    header: Header
    rules: list[Rule]  # those that may match
    scope: str | None  # of its words of the stack
    is_loose: bool
    is_alarming: bool  # then it is worth a close reading, for damage and for errors that no entry knows
    said: Said  # in the message, if it is alarming
    error: Error | None  # likewise
    has_origin: bool  # a pid, a tag or a package
    is_bare_notice: bool  # neither that nor alarming
    pid_at: slice  # in the line's bytes
    name_at: slice  # of the package, or else of the tag
    message_at: int
    signs: set[object]  # its rules and its scope
    may_repeat: bool = False  # it has been read, and no rule needs each of its lines
    unbroken: int = 0  # how many of its lines in a row had no message that ran on
    _shared: Matches | None = None
    _by_line: list[Rule] = field(default_factory=list)  # rules that have to be tried on each line

    def matches(self, text: str, matcher: ExactMatcher, seen: Container[object] = ()) -> Matches:
        """Those of a line with this template. Rules that are `seen` may be left out."""
        shared = self._shared = self._shared or self._match_template(matcher)
        if self._by_line and (
            own := matcher.find((rule for rule in self._by_line if rule not in seen), text)
        ):
            return _matches(sorted(shared.found + own, key=lambda item: self.rules.index(item.rule)), text)
        return shared

    def _match_template(self, matcher: ExactMatcher) -> Matches:
        template, lowered = self.text, self.text.lower()
        likely = [rule for rule in self.rules if rule.signature.may_match(lowered)]
        found = matcher.find([rule for rule in likely if not rule.signature.sees_masks], template)
        # In a template, any digit before an x looks like the start of a hexadecimal number.
        shared = [item for item in found if "0x" not in lowered[item.start : item.end]]
        matching, sure = {item.rule for item in found}, {item.rule for item in shared}
        possible = [rule for rule in likely if rule in matching or rule.signature.sees_masks]
        self.signs -= set(self.rules).difference(possible)
        self.rules, self._by_line = possible, [rule for rule in possible if rule not in sure]
        self.may_repeat = all(rule.may_repeat for rule in matching)
        matches = _matches(shared, template)
        if matches.is_whole_event and not (self.error or self.said.trouble or self.said.another_user):
            self.is_alarming, self.is_bare_notice = False, not self.has_origin
        return matches


class Templates(dict[bytes, Template | None]):
    """By template, with its line break. None for a line that can tell nothing."""

    def __init__(self, matcher: ExactMatcher, vocabulary: Vocabulary) -> None:
        self._matcher, self._vocabulary = matcher, vocabulary
        self.of_suspect = lru_cache(1 << 9)(self._of_suspect)

    def __missing__(self, template: bytes) -> Template | None:
        parsed = _parsed(template[:-1], self._matcher, self._vocabulary, is_suspect=False)
        if len(self) >= MOST_REMEMBERED:
            self.clear()
        if len(template) <= LONGEST_REMEMBERED:
            self[template] = parsed
        return parsed

    def _of_suspect(self, template: bytes) -> Template:
        """For a line that is read closely, whatever it looks like."""
        return cast(Template, _parsed(template, self._matcher, self._vocabulary, is_suspect=True))


def _parsed(
    template: bytes, matcher: ExactMatcher, vocabulary: Vocabulary, *, is_suspect: bool
) -> Template | None:
    lowered = template.lower()
    said, loose = vocabulary.read(lowered), is_loose(template)
    scope = said.scope
    rules = matcher.candidates(b" ".join(lowered.split()) if scope or loose else lowered)
    if not (is_suspect or rules or scope or said.kernel_dsp or (loose and said.trouble)):
        return None
    text = template.decode(errors="replace")
    record = record_of(text, header := peel(text))
    is_open = loose or any(rule.is_trouble for rule in rules)  # it may be a damaged form of that message
    if scope in (None, "generic") and record.is_qualcomm and (scope or is_open or said.kernel_dsp):
        scope = "npu"
    elif scope is None and said.kernel_dsp and (record.is_kernel or record.tag == "kernel"):
        scope = "dsp"
    if said.trouble or said.another_user or said.warning:  # otherwise the message says none of them either
        said = said_in(record, vocabulary)
    is_alarming = is_suspect or (bool(scope or is_open) and may_be_error(record, said, vocabulary))
    if not (rules or scope or is_alarming):
        return None
    error = error_of(record, said, scope, vocabulary) if is_alarming else None
    has_origin = bool(record.pid is not None or record.tag or record.package)
    return Template(
        text=text,
        header=header,
        rules=rules,
        scope=scope,
        is_loose=loose,
        is_alarming=is_alarming,
        said=said,
        error=error,
        has_origin=has_origin,
        is_bare_notice=not (has_origin or is_alarming),
        pid_at=_place(text, header, "pid"),
        name_at=_place(text, header, "package" if record.package else "tag"),
        message_at=len(text[: header.end].encode()),
        signs={*rules, scope} if scope else {*rules},
    )


def _matches(found: list[Found], text: str) -> Matches:
    is_whole_event = any(item.rule.event and not _LETTER.search(text, item.fixed[-1][1]) for item in found)
    return Matches(found, rivals_among(found), is_whole_event)


def _place(text: str, header: Header, field: str) -> slice:
    for name, start, end in header.fields:
        if name == field:
            return slice(len(text[:start].encode()), len(text[:end].encode()))
    return slice(0)
