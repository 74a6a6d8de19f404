"""An entry that holds for a run, with its values and its lines."""

from collections.abc import Callable
from dataclasses import dataclass, field

from qnnlogs.evidence import Cue
from qnnlogs.facts import Values
from qnnlogs.hits import Hit, Place
from qnnlogs.kb.entry import Entry, EntryFix
from qnnlogs.report import Role


@dataclass(slots=True, eq=False)
class Finding:
    entry: Entry
    values: Values  # of its first hit, over the run's facts
    places: list[Place]  # in line order; of many repeats, the first few and the last
    line_of: Callable[[int], int]  # the number to show for a line
    count: int = 1
    column: int = 0
    similar: bool = False
    is_generic: bool = False
    ruled_out: bool = False  # shown as harmless, for its entry's `otherwise`
    lacks_needs: bool = False  # so it is ruled out only if something shows that all went well
    hits: list[Hit] = field(default_factory=list)  # one for each distinct set of values
    clues: dict[str, Hit] = field(default_factory=dict)  # those of its entry that the run has, by signature
    in_files: frozenset[str] = frozenset()  # the facts that a file beside the log shows
    tried: list[EntryFix] = field(default_factory=list)  # by the user, and so left out
    # Of an error that no entry knows, for which `entry` is the general one of its kind:
    related: list[str] = field(default_factory=list)
    leads_to: list["Finding"] = field(default_factory=list)
    # Of a complaint:
    cues: dict[str, Cue] = field(default_factory=dict)
    role: Role = "harmless"
    reason: str = ""

    @property
    def key(self) -> tuple[str, str]:
        """An entry is one finding, unless its advice is an edit of the `file` that it was found in."""
        path = self.places[0].path or ""
        return self.entry.id, path if path == self.values.get("file") else ""

    @property
    def is_unknown(self) -> bool:
        return bool(self.entry.reads_as)

    @property
    def is_complaint(self) -> bool:
        return bool(self.entry.phrasings)

    @property
    def is_harmless(self) -> bool:
        return self.ruled_out or self.entry.kind == "harmless"

    @property
    def is_certain_fault(self) -> bool:
        return not (self.is_harmless or self.similar)

    @property
    def first_line(self) -> int:
        """In the log. What another file shows was so before the run began, and has 0."""
        return 0 if self.places[0].path else self.places[0].line

    @property
    def last_line(self) -> int:
        return 0 if self.places[-1].path else self.places[-1].line

    @property
    def end_line(self) -> int:
        """Where its last message ends, which may be broken over several lines."""
        return 0 if self.places[-1].path else self.places[-1].end_line
