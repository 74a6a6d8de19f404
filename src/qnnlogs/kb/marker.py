"""The format of kb/markers/*.toml."""

from typing import Literal, Self

from pydantic import Field, model_validator

from qnnlogs.kb.entry import Strict, Text

Meaning = Literal[
    "qualcomm",
    "other-vendor",
    "starts",
    "ran",
    "finished",
    "step-done",
    "aborted",
    "turn",
    "dumps",
    "verbose",
]


class Marker(Strict):
    """A line that is no finding but tells something about the run."""

    match: list[Text] = Field(min_length=1)
    nearby: list[Text] = []
    needs: list[Text] = []
    set: dict[str, str] = {}
    weak: bool = False
    overrides: bool = False
    event: Text | None = None
    means: list[Meaning] = []
    summary: Text | None = None
    next_steps: list[Text] = []
    examples: list[Text] = Field(min_length=1)
    not_examples: list[Text] = []

    @model_validator(mode="after")
    def _says_what_finished(self) -> Self:
        if not ("finished" in self.means) == bool(self.summary) == bool(self.next_steps):
            raise ValueError("`summary` and `next_steps` go with the meaning `finished`, which needs both")
        return self


class MarkerFile(Strict):
    format: Literal[1] = 1
    markers: list[Marker]
