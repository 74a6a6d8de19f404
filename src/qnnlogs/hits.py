"""What a log's lines were found to say: the signatures that they match, and the errors among them."""

from bisect import insort
from dataclasses import dataclass
from enum import IntEnum
from typing import NamedTuple

from qnnlogs.kb.rule import Rule

FIRST_PLACES = 8


class Place(NamedTuple):
    line: int
    end_line: int
    text: str
    column: int = 0  # where the match begins in the text
    path: str = ""  # of the file, where that is not the log


@dataclass(slots=True, eq=False)
class Hit:
    """A rule that matched a line."""

    rule: Rule
    line: int
    end_line: int
    text: str
    values: dict[str, str]  # the holes, with those of `nearby` and a marker's `set`
    column: int = 0
    scope: str = "generic"
    similar: bool = False
    end_column: int = 0  # of an exact match within one line
    rivals: tuple["Hit", ...] = ()  # more specific matches of the same words, which win if they hold
    path: str = ""  # of the file, where that is not the log

    @property
    def place(self) -> Place:
        return Place(self.line, self.end_line, self.text, self.column, self.path)

    @property
    def event(self) -> str | None:
        return self.rule.event


class Grade(IntEnum):
    """How plainly a line says that it is an error."""

    WARNING = 0  # by its level it is no error, but it says that something failed or is wrong
    COMPLAINT = 1  # it has no level, but says that something is wrong
    FAILURE = 2  # it has no level, but says that something failed
    ERROR = 3  # by its level, or as an exception


class Error(NamedTuple):
    scope: str | None  # who printed it, in the terms of an entry's scope; None without a word of the stack
    grade: Grade

    @property
    def is_plain(self) -> bool:
        """Whether it is an error in any company, and so worth listing."""
        return self.grade >= (Grade.ERROR if self.scope in (None, "generic") else Grade.FAILURE)

    @property
    def is_qualcomms(self) -> bool:
        return self.scope not in (None, "generic")


@dataclass(slots=True)
class Tally:
    """The repeats of one hit or one error: how many, the first few, and the last."""

    first: list[Place]
    count: int = 1
    last: Hit | Place | None = None  # as it came, since the next repeat mostly replaces it

    @property
    def places(self) -> list[Place]:
        return self.first if self.last is None else [*self.first, _place_of(self.last)]

    def add(self, repeat: Hit | Place) -> None:
        """A line that was only counted at first may come late."""
        self.count += 1
        if len(self.first) < FIRST_PLACES:
            insort(self.first, _place_of(repeat))
        elif (self.last or self.first[-1]).line <= repeat.line:
            self.last = repeat


def _place_of(item: Hit | Place) -> Place:
    return item.place if isinstance(item, Hit) else item
