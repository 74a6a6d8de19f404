"""The format of an entry's TOML file. docs/entry-format.md explains each field."""

from typing import Annotated, Any, Literal, Self

from pydantic import ConfigDict, Field, StringConstraints, model_validator

from qnnlogs.report import Category, Model, Verification

Text = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]
Link = Annotated[str, StringConstraints(pattern=r"^https?://\S+$")]
Scope = Literal["qualcomm", "dsp", "npu", "generic"]
Conditions = dict[str, list[str]]


class Strict(Model):
    model_config = ConfigDict(extra="forbid")


class ScopedSignature(Strict):
    """A signature whose scope is not its entry's."""

    text: Text
    scope: Scope


class Threshold(Strict):
    """Raises an entry from a measured figure instead of from a message."""

    name: Text
    above: float


class EntryCause(Strict):
    summary: Text
    check: Text
    when: Conditions = {}


class EntryFix(Strict):
    summary: Text
    steps: list[Text] = []
    verification: Verification
    sources: list[Link] = Field(min_length=1)
    when: Conditions = {}
    caveat: Text | None = None
    scenarios: list[Text] = []
    reproduced_with: Text | None = None
    changes_results: bool = False

    @model_validator(mode="after")
    def _reproduced_names_its_scenario(self) -> Self:
        if self.verification == "reproduced" and not (self.scenarios and self.reproduced_with):
            raise ValueError("a reproduced fix needs `scenarios` and `reproduced_with`")
        if self.verification != "reproduced" and (self.scenarios or self.reproduced_with):
            raise ValueError("only a reproduced fix has `scenarios` or `reproduced_with`")
        return self


class Entry(Strict):
    """One fault, symptom or harmless notice."""

    format: Literal[1] = 1
    id: str
    title: Text
    category: Category
    kind: Literal["fault", "symptom", "harmless"] = "fault"
    effect: Literal["stops", "degrades", "falls-back"] = "stops"
    scope: Scope = "qualcomm"
    runtimes: list[str] = []
    explanation: Text
    versions: Text | None = None
    architectures: list[Text] = []

    match: list[Text | ScopedSignature] = []
    measure: Threshold | None = None
    nearby: list[Text] = []
    needs: list[Text] = []
    unless: list[Text] = []
    otherwise: Text | None = None
    when: Conditions = {}
    same: tuple[str, str] | None = None
    differ: tuple[str, str] | None = None
    follows: list[str] = []

    causes: list[EntryCause] = []
    fixes: list[EntryFix] = []
    next_step: Text | None = None
    capture: bool = False
    sources: list[Link] = []
    examples: list[Text] = Field(min_length=1)
    not_examples: list[Text] = []

    @model_validator(mode="after")
    def _is_complete(self) -> Self:
        if not self.match and not self.measure:
            raise ValueError("an entry needs `match` or `measure`")
        if self.kind == "harmless" and not self.sources:
            raise ValueError("a harmless entry needs `sources`")
        if self.kind != "harmless" and not (self.causes and self.fixes):
            raise ValueError("a fault or symptom needs at least one of `causes` and one of `fixes`")
        if self.kind == "symptom" and not self.follows:
            raise ValueError("a symptom needs `follows`")
        return self

    @classmethod
    def from_checked(cls, data: dict[str, Any]) -> Self:
        """The entry for its own dump. It is not validated again, for the reason that `trusted` gives."""
        nested: dict[str, Any] = {
            "match": [
                item if isinstance(item, str) else ScopedSignature.model_construct(**item)
                for item in data.get("match", ())
            ],
            "causes": [EntryCause.model_construct(**item) for item in data.get("causes", ())],
            "fixes": [EntryFix.model_construct(**item) for item in data.get("fixes", ())],
            "measure": Threshold.model_construct(**data["measure"]) if data.get("measure") else None,
        }
        pairs: dict[str, Any] = {name: tuple(data[name]) for name in ("same", "differ") if data.get(name)}
        return cls.model_construct(**data | nested | pairs)

    def signatures(self) -> list[tuple[str, Scope]]:
        """Each `match` signature with the scope that holds for it."""
        return [
            (item, self.scope) if isinstance(item, str) else (item.text, item.scope) for item in self.match
        ]
