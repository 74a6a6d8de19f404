"""A compiled signature, and what it finds in a line."""

from dataclasses import dataclass
from functools import cached_property

import regex

PATTERN_SECONDS = 1.0


@dataclass(eq=False)
class Signature:
    text: str
    pattern: str
    literals: list[str]  # a line that matches holds one of these, in lower case
    keys: list[bytes]  # for each literal, a few whole words that such a line holds, the rarest first
    holes: list[str]  # the name of each group of the pattern
    free: list[int]  # the groups that match any text
    safe_length: int  # no search of a line up to this long can be slow
    sees_masks: bool  # otherwise it matches a template just as it matches the lines behind it
    stems: list[str]  # its fixed letters that may be part of a longer word
    musts: list[list[str]]  # a template that matches holds one of each list, in lower case
    fixed: int  # how many characters it pins down
    wording: str  # the fixed text, with a line break for each hole
    required: list[list[str]]  # the name and pattern of each hole that pins down a code or a file name

    @cached_property
    def names(self) -> set[str]:
        """Of the holes that give a value."""
        return set(self.holes) - {"_"}

    @cached_property
    def _compiled(self) -> regex.Pattern[str]:
        return regex.compile(self.pattern, regex.IGNORECASE)

    def may_match(self, lowered_template: str) -> bool:
        """A quick look, which often spares compiling the pattern."""
        for choices in self.musts:  # generators would take three times as long
            for text in choices:
                if text in lowered_template:
                    break
            else:
                return False
        return True

    def search(self, line: str) -> regex.Match[str] | None:
        """Raises TimeoutError when the pattern takes too long on this line."""
        if len(line) <= self.safe_length:
            return self._compiled.search(line, concurrent=False)
        return self._compiled.search(line, concurrent=False, timeout=PATTERN_SECONDS)

    def values(self, match: regex.Match[str]) -> dict[str, str]:
        return {name: match.string[place] for name, place in self.places(match)}

    def places(self, match: regex.Match[str]) -> list[tuple[str, slice]]:
        """Where the value of each named hole is, without the spaces around it."""
        places = []
        for group, name in enumerate(self.holes, 1):
            if name != "_" and (value := (text := match[group]).strip()):
                start = match.start(group) + text.index(value[0])
                places.append((name, slice(start, start + len(value))))
        return places

    def fixed_spans(self, match: regex.Match[str]) -> list[tuple[int, int]]:
        """The parts of the match that are not free text."""
        spans = []
        start, end = match.span()
        for group in self.free:
            hole_start, hole_end = match.span(group)
            if start < hole_start:
                spans.append((start, hole_start))
            start = hole_end
        return [*spans, (start, end)] if start < end else spans
