"""The format of the files in tests/lab/scenarios. docs/lab.md explains each field."""

import tomllib
from pathlib import Path
from typing import Any, ClassVar, Literal, Self

from pydantic import BaseModel, ValidationError, create_model, model_validator

from lab.setups import SETUPS, TABLES, CommonSetup, Ending, Setup
from qnnlogs.report import Verdict

SCENARIOS = Path(__file__).parent / "scenarios"

Level = Literal["default", "verbose"]


class LabError(Exception):
    """The lab itself could not do its work: a broken scenario file, step or environment."""


class Changes(BaseModel):
    """What the entry's fix changes in the set-up."""

    says: list[str] = []

    def changes(self) -> dict[str, Any]:
        return self.model_dump(exclude_unset=True, exclude={"says"})


class Expectation(BaseModel):
    """What a scenario of any lab says besides its set-up."""

    setup_type: ClassVar[type[CommonSetup]]

    name: str
    topic: str
    ends: Ending
    entry: str | dict[Level, str] = ""
    levels: list[Level] = ["default"]
    also: list[str] = []
    verdict: Verdict | None = None
    sample: Level | None = None
    fix: Changes | None = None

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        if self.fix and not self.fix.changes():
            raise ValueError("`fix` changes nothing")
        if self.fix and not any(self.causes().values()):
            raise ValueError("a scenario with a `fix` needs the `entry` that gives it")
        if self.sample and self.sample not in self.causes():
            raise ValueError("`sample` must be one of the scenario's levels")
        return self

    def causes(self) -> dict[Level, str]:
        """The id of the expected cause at each log level; empty where the log must get none."""
        return self.entry if isinstance(self.entry, dict) else dict.fromkeys(self.levels, self.entry)

    def provoked(self) -> CommonSetup:
        fields = self.model_dump(include=set(self.setup_type.model_fields))
        tables = {"options": self.default_options | self.options, "env": self.default_env | self.env}
        return self.setup_type(**fields | tables)

    def fixed(self) -> CommonSetup:
        fields = self.provoked().model_dump() | {"timeout": self.setup_type().timeout}
        for name, value in self.fix.changes().items():
            fields[name] = fields[name] | value if name in TABLES else value
        return self.setup_type(**fields)

    def setups(self) -> list[CommonSetup]:
        return [self.provoked(), self.fixed()] if self.fix else [self.provoked()]


def scenario_type(setup: type[CommonSetup]) -> type[Expectation]:
    """A lab's scenario: its set-up's fields, what is expected, and a fix that may set any of those fields."""
    fix = create_model("Fix", __base__=(Changes, setup))
    scenario = create_model(
        "Scenario", __base__=(Expectation, setup), ends=(Ending, setup.goal), fix=(fix | None, None)
    )
    scenario.setup_type = setup
    return scenario


# By the folder that holds a lab's scenarios.
SCENARIO_TYPES = {setup.lab: scenario_type(setup) for setup in SETUPS}
Scenario = SCENARIO_TYPES[Setup.lab]


def load_scenarios(folder: Path = SCENARIOS) -> tuple[dict[str, Expectation], list[str]]:
    """The scenarios by name, and a line for each one that is broken."""
    scenarios: dict[str, Expectation] = {}
    problems = []
    for path in sorted(folder.rglob("*.toml")):
        lab = Setup.lab if path.parent == folder else path.parent.name
        if lab not in SCENARIO_TYPES:
            problems.append(f"{path.name}: no lab is named {lab}")
            continue
        try:
            tables = tomllib.loads(path.read_text("utf-8"))
        except tomllib.TOMLDecodeError as error:
            problems.append(f"{path.name}: {error}")
            continue
        for name, fields in tables.items():
            if name in scenarios:
                problems.append(f"{path.name}: [{name}] is also in {scenarios[name].topic}.toml")
                continue
            try:
                scenarios[name] = SCENARIO_TYPES[lab](name=name, topic=path.stem, **fields)
            except ValidationError as error:
                for fault in error.errors():
                    field = ".".join(map(str, fault["loc"]))
                    problems.append(f"{path.name}: [{name}] {field}: {fault['msg']}")
    return scenarios, problems
