"""What every reader returns, and all that the diagnosis is given. Evidence adds up with `+`."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, fields
from typing import Any, Literal, NamedTuple

from qnnlogs.facts import Fact, Values
from qnnlogs.hits import Error, Hit, Tally
from qnnlogs.report import ChipVerdict, Mending, OutputCheck, Placement, Profile, RewriteOutcome, Verdict

Kind = Literal["log", "trace", "package", "trial", "words"]


class Cue(NamedTuple):
    """How much a user's words point to one reason of a complaint."""

    weight: float
    words: str  # a phrase that fits this reason alone, if there is one


class Complaint(NamedTuple):
    """What a user's words complain of."""

    entry: str  # its id
    text: str  # the clause that says so
    values: Values  # for the entry's {placeholders}
    cues: dict[str, Cue]  # by the name of each reason


@dataclass(frozen=True, slots=True)
class Observation:
    """Something that a reader saw or measured. It raises the entries whose `measure` names it."""

    name: str
    value: float
    line: int  # 0 where the file has no lines
    text: str
    values: Values = field(default_factory=dict)  # for the entry's {placeholders}
    path: str = ""  # of the file, where that is not the input
    is_static: bool = False  # it holds for a package, whatever happened in this run


@dataclass(slots=True, eq=False)
class Run:
    """One attempt of one process in a log, with the lines of the daemons and the tombstone beside it."""

    hits: list[tuple[Hit, Tally]] = field(default_factory=list)
    errors: list[tuple[Error, Tally]] = field(default_factory=list)
    events: list[Hit] = field(default_factory=list)  # the hits of markers with an `event`, in line order
    facts: list[Fact] = field(default_factory=list)  # its own, then those of the rest of the log
    uses_qualcomm: bool = False
    uses_other_vendor: bool = False
    has_foreign_errors: bool = False  # error lines that name another vendor's accelerator
    is_told: bool = False  # no line shows that it uses Qualcomm's stack, but the user or a file does
    pid: int | None = None
    turn: int = 0  # how many people spoke before, in a pasted thread
    first_line: int = 0
    last_line: int = 0

    def hits_for(self, purpose: str) -> Iterator[tuple[Hit, Tally]]:
        return (item for item in self.hits if item[0].rule.purpose == purpose)

    def last_marker(self, meaning: str) -> tuple[int, Hit] | None:
        """The last line with a marker that means this, and the marker's hit."""
        needs_met = {hit.rule.owner for hit, _ in self.hits_for("needs")}
        found = (
            (tally.places[-1].line, hit)
            for hit, tally in self.hits_for("marker")
            if meaning in hit.rule.means and (not hit.rule.conditions or hit.rule.owner in needs_met)
        )
        return max(found, key=lambda item: item[0], default=None)

    def last_line_meaning(self, meaning: str) -> int:
        """0 if no marker means this."""
        return found[0] if (found := self.last_marker(meaning)) else 0

    def counts(self, scope: str) -> bool:
        """Whether a message of that scope says something about a Qualcomm NPU here."""
        return self.uses_qualcomm or (scope != "generic" and (scope != "npu" or not self.uses_other_vendor))


@dataclass(slots=True)
class Evidence:
    """In a sum, lists and sets are joined; of any other field, the first value that is given holds."""

    source: str = ""  # the input's name
    kinds: set[Kind] = field(default_factory=set)
    is_qualcomm: bool = False  # something other than a log's own lines shows Qualcomm's stack
    has_proof: bool = False  # of all that `healthy` claims for this kind of evidence
    has_gaps: bool = False  # a part that a package must have was not seen
    is_blank: bool = False  # the input was read to its end, and held nothing of what was asked for
    line_of: Callable[[int], int] | None = None  # the input's own number, where one line of it held several
    opening: str = ""  # the start of a log, out of whatever it was wrapped in
    facts: list[Fact] = field(default_factory=list)
    tried: list[str] = field(default_factory=list)  # in the user's own words
    runs: list[Run] = field(default_factory=list)
    complaint: Complaint | None = None
    mentioned: list[str] = field(default_factory=list)  # clauses of prose that may name a fix that was tried
    failed_before: int = 0  # attempts of a long log that live on only in the counts of later ones
    hits: list[Hit] = field(default_factory=list)  # in the messages of a file that is no log
    observations: list[Observation] = field(default_factory=list)
    placement: Placement | None = None  # it replaces the log's
    profile: Profile | None = None
    numbers: list[OutputCheck] = field(default_factory=list)
    summaries: dict[Verdict, str] = field(default_factory=dict)  # for a report that has no cause
    action: str = ""  # the one thing to do, as a step. It is shown before any entry's fix.
    steps: list[str] = field(default_factory=list)  # the next ones; a command stands on a line of its own
    # These go into the report as they are.
    chips: list[ChipVerdict] = field(default_factory=list)
    rewrites: list[RewriteOutcome] = field(default_factory=list)
    mending: Mending | None = None
    passed: list[str] = field(default_factory=list)
    unchecked: list[str] = field(default_factory=list)
    unread: list[str] = field(default_factory=list)  # with any, the verdict is not `healthy`
    notes: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)

    def __add__(self, other: "Evidence") -> "Evidence":
        def added(first: Any, second: Any) -> Any:
            if isinstance(first, list):
                return first + second
            return first | second if isinstance(first, set) else first or second

        names = [item.name for item in fields(self)]
        return Evidence(**{name: added(getattr(self, name), getattr(other, name)) for name in names})

    def all_facts(self) -> list[Fact]:
        """With those of the last run of a model, for a reader that must know the chip."""
        last = next((run for run in reversed(self.runs) if run.uses_qualcomm), Run())
        return last.facts + self.facts
