"""What the matcher needs to know of an entry or a marker, without the cost of loading it whole."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal

from qnnlogs.kb.signature.pattern import Signature

Purpose = Literal["match", "needs", "unless", "marker", "clue"]


@dataclass(eq=False)
class Rule:
    """One signature, and what its match stands for."""

    owner: str  # an entry's id, a marker's file and position, or a clue's own text
    purpose: Purpose
    signature: Signature
    nearby: list[Signature] = field(default_factory=list)
    conditions: int = 0  # how many its owner sets
    # Of an entry:
    scope: str = "generic"
    kind: str = ""
    stops: bool = False
    when: dict[str, list[str]] = field(default_factory=dict)
    # Of a marker:
    set: dict[str, str] = field(default_factory=dict)
    means: list[str] = field(default_factory=list)
    event: str | None = None
    weak: bool = False
    overrides: bool = False

    @cached_property
    def is_trouble(self) -> bool:
        """Whether a match shows a fault or a symptom."""
        return self.purpose == "match" and self.kind != "harmless"

    @cached_property
    def is_settled(self) -> bool:
        """Whether a match says what its line is about, whatever else the log shows."""
        return self.purpose == "match" and self.kind != "symptom" and not self.conditions

    @cached_property
    def begins_anew(self) -> bool:
        """Whether a new attempt may begin with its line."""
        return "starts" in self.means or "turn" in self.means

    @cached_property
    def may_repeat(self) -> bool:
        """Whether its repeats need only be counted. A refusal needs only the backend's last error."""
        return not (self.nearby or self.begins_anew) and self.event in (None, "backend-error")

    @cached_property
    def is_hint(self) -> bool:
        """Whether a second match in one attempt tells nothing that the first did not."""
        has_values = self.nearby or any(hole != "_" for hole in self.signature.holes)
        if self.purpose != "marker":
            return self.purpose == "needs" or (self.purpose == "clue" and not has_values)
        is_plain = not (has_values or self.event or self.overrides)
        return is_plain and {"qualcomm", "other-vendor", "verbose"}.issuperset(self.means)


def make_rules(owners: Iterable[dict[str, Any]], clues: dict[str, list[Any]]) -> list[Rule]:
    """From the plain data that `compile_folder` made. Rules with one text share one signature."""
    made: dict[str, Signature] = {}

    def signature(fields: list[Any]) -> Signature:
        return made.get(fields[0]) or made.setdefault(fields[0], Signature(*fields))

    return [
        Rule(
            owner["id"],
            purpose,
            signature(fields),
            list(map(signature, owner["nearby"])) if purpose in ("match", "marker") else [],
            scope=scope,
            **owner["traits"],
        )
        for owner in owners
        for purpose, scope, fields in owner["rules"]
    ] + [Rule(text, "clue", signature(fields)) for text, fields in clues.items()]
