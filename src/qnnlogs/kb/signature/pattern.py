"""A compiled signature, and what it finds in a line."""

from dataclasses import dataclass, field

import regex

PATTERN_SECONDS = 1.0
SAFE_STEPS = 10**7  # below this, a search cannot be slow, and reading the clock would double its cost


@dataclass(slots=True, eq=False)
class Signature:
    text: str
    pattern: str
    literals: list[str]  # a line that matches holds one of these, in lower case
    keys: list[str]  # for each literal, a whole word that such a line holds, or ""
    holes: list[str]  # the name of each group of the pattern
    free: list[int]  # the groups that match any text
    loops: int  # how many of its parts can stretch
    fixed: int  # how many characters it pins down
    wording: str  # the fixed text, with a line break for each hole
    required: list[list[str]]  # the name and pattern of each hole that pins down a code or a file name
    _compiled: regex.Pattern[str] | None = field(default=None, repr=False)

    def search(self, line: str) -> regex.Match[str] | None:
        """Raises TimeoutError when the pattern takes too long on this line."""
        if self._compiled is None:
            self._compiled = regex.compile(self.pattern, regex.IGNORECASE)
        may_be_slow = len(line) ** (self.loops + 1) > SAFE_STEPS
        return self._compiled.search(line, timeout=PATTERN_SECONDS if may_be_slow else None)

    def values(self, match: regex.Match[str]) -> dict[str, str]:
        return {
            name: value.strip()
            for name, value in zip(self.holes, match.groups(), strict=True)
            if name != "_" and value and not value.isspace()
        }

    def fixed_spans(self, match: regex.Match[str]) -> list[tuple[int, int]]:
        """The parts of the match that are not free text."""
        edges = [match.start(), *(edge for group in self.free for edge in match.span(group)), match.end()]
        return [(start, end) for start, end in zip(edges[::2], edges[1::2], strict=True) if start < end]
