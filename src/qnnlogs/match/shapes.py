"""Gives a line the shape of its template. In a verbose log, most lines have one that was seen before."""

from functools import cached_property, lru_cache

from qnnlogs.kb.load import Knowledge
from qnnlogs.match.exact import ExactMatcher
from qnnlogs.match.names import NameMask
from qnnlogs.match.shape import Shape, shape_of

MOST_REMEMBERED = 10_000
LONGEST_REMEMBERED = 1000
WORTH_A_MASK = 1500  # templates


class Shapes(dict[bytes, Shape | None]):
    """By a line with its digits masked. None for a line that can tell nothing."""

    def __init__(self, matcher: ExactMatcher, knowledge: Knowledge) -> None:
        self._matcher, self._knowledge = matcher, knowledge
        self._nameless: dict[bytes, Shape | None] = {}
        self._misses = 0
        self.of_suspect = lru_cache(1 << 9)(self._of_suspect)

    def __missing__(self, template: bytes) -> Shape | None:
        self._misses += 1
        nameless = self._mask.apply(template) if self._misses > WORTH_A_MASK else template
        if nameless in self._nameless:
            shape = self._nameless[nameless]
        else:
            shape = shape_of(nameless, self._matcher, self._knowledge.vocabulary)
        if len(template) <= LONGEST_REMEMBERED:
            if len(self._nameless) >= MOST_REMEMBERED:
                self._nameless.clear()
                self.clear()
            elif len(self) >= 2 * MOST_REMEMBERED:
                self.clear()
            self[template] = self._nameless[nameless] = shape
        return shape

    def _of_suspect(self, template: bytes) -> Shape:
        """For a line that is read closely, whatever it looks like."""
        shape = shape_of(template, self._matcher, self._knowledge.vocabulary, is_suspect=True)
        assert shape is not None
        return shape

    @cached_property
    def _mask(self) -> NameMask:
        return NameMask(self._knowledge)
