"""The format of an entry's TOML file. docs/entry-format.md explains each field."""

from typing import Annotated, Any, Literal, NamedTuple, Self, get_args

from pydantic import ConfigDict, Field, StringConstraints, model_validator

from qnnlogs.kb.quoting import Syntax
from qnnlogs.report import Category, Model, Verification

Text = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]
Link = Annotated[str, StringConstraints(pattern=r"^https?://\S+$")]
Scope = Literal["qualcomm", "dsp", "npu", "generic"]
Conditions = dict[str, list[str]]
Clue = Text | Conditions  # a signature anywhere in the run, or values that must all be known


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


class Step(NamedTuple):
    text: str
    syntax: Syntax | None
    when: Conditions


def _read_step(written: Any) -> Step:
    """A step or a check is a text, or a table such as `{ shell = "ls {path}", when = { ... } }`."""
    if not isinstance(written, dict):
        return Step(written, None, {})
    keys = sorted(written.keys() - {"when"})
    if len(keys) != 1 or keys[0] not in ("text", *get_args(Syntax)):
        raise ValueError(f"a table has one of text, {', '.join(get_args(Syntax))}, and may have `when`")
    return Step(written[keys[0]], None if keys == ["text"] else keys[0], written.get("when", {}))


class EntryCause(Strict):
    name: Text | None = None
    summary: Text
    check: Text
    check_syntax: Syntax | None = None
    when: Conditions = {}
    shown_by: list[Clue] = []
    ruled_out_by: list[Clue] = []
    reports: list[Link] = []

    @model_validator(mode="before")
    @classmethod
    def _split_check(cls, data: Any) -> Any:
        if not (isinstance(data, dict) and isinstance(data.get("check"), dict)):
            return data
        step = _read_step(data["check"])
        if step.when:
            raise ValueError("`when` belongs to the cause, not to its check")
        return data | {"check": step.text, "check_syntax": step.syntax}


class EntryFix(Strict):
    summary: Text
    answers: list[Text] = []
    steps: list[Text] = []
    # Beside `steps`, which programs read as plain texts. Empty if no step is a table.
    step_syntax: list[Syntax | None] = []
    step_when: list[Conditions] = []
    verification: Verification
    sources: list[Link] = Field(min_length=1)
    when: Conditions = {}
    done_if: list[Clue] = []
    caveat: Text | None = None
    scenarios: list[Text] = []
    reproduced_with: Text | None = None
    changes_results: bool = False

    def detailed_steps(self) -> list[Step]:
        details = zip(self.step_syntax, self.step_when, strict=False)
        return [Step(text, *next(details, (None, {}))) for text in self.steps]

    @model_validator(mode="before")
    @classmethod
    def _split_steps(cls, data: Any) -> Any:
        written = data.get("steps") if isinstance(data, dict) else None
        if not (isinstance(written, list) and any(isinstance(step, dict) for step in written)):
            return data
        texts, syntaxes, conditions = zip(*map(_read_step, written), strict=True)
        return data | {"steps": texts, "step_syntax": syntaxes, "step_when": conditions}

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
    reads_as: list[Text] = []
    nearby: list[Text] = []
    elsewhere: list[Text] = []
    needs: list[Text] = []
    unless: list[Text] = []
    otherwise: Text | None = None
    when: Conditions = {}
    same: tuple[str, str] | None = None
    differ: tuple[str, str] | None = None
    follows: list[str] = []
    tags: list[Text] = []
    formerly: list[Text] = []
    event: Text | None = None

    causes: list[EntryCause] = []
    fixes: list[EntryFix] = []
    next_step: Text | None = None
    capture: bool = False
    sources: list[Link] = []
    examples: list[Text] = []
    not_examples: list[Text] = []

    @model_validator(mode="after")
    def _is_complete(self) -> Self:
        if self.reads_as and (self.match or self.measure or self.kind != "fault"):
            raise ValueError("an entry with `reads_as` is a fault without `match` or `measure`")
        if not (self.match or self.measure or self.reads_as):
            raise ValueError("an entry needs `match` or `measure`")
        if self.match and not self.examples:
            raise ValueError("an entry needs `examples`")
        if self.kind == "harmless" and not self.sources:
            raise ValueError("a harmless entry needs `sources`")
        if self.kind != "harmless" and not (self.causes and self.fixes):
            raise ValueError("a fault or symptom needs at least one of `causes` and one of `fixes`")
        if self.kind == "symptom" and not self.follows:
            raise ValueError("a symptom needs `follows`")
        names = {cause.name for cause in self.causes}
        if unknown := sorted({name for fix in self.fixes for name in fix.answers} - names):
            raise ValueError(f"a fix answers {unknown[0]!r}, but no cause has that name")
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

    def names(self) -> set[str]:
        """What another entry's `follows` may call it, beside its category."""
        return {self.id, *self.tags, *self.formerly}

    def implied(self) -> dict[str, str]:
        """The facts that the message itself shows."""
        single = {"runtime": self.runtimes, "platform": self.when.get("platform", [])}
        return {name: only[0] for name, only in single.items() if len(only) == 1 and only[0][:1] != "!"}

    def clues(self) -> list[Clue]:
        of_causes = [clue for cause in self.causes for clue in (*cause.shown_by, *cause.ruled_out_by)]
        return [*self.elsewhere, *of_causes, *(clue for fix in self.fixes for clue in fix.done_if)]

    def signatures(self) -> list[tuple[str, Scope]]:
        """Each `match` signature with the scope that holds for it."""
        return [
            (item, self.scope) if isinstance(item, str) else (item.text, item.scope) for item in self.match
        ]
