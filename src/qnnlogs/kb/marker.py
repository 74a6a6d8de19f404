"""The format of kb/markers/*.toml."""

from typing import Literal

from pydantic import Field

from qnnlogs.kb.entry import Strict, Text

Meaning = Literal["qualcomm", "other-vendor", "starts", "ran", "aborted", "turn", "dumps", "verbose"]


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
    examples: list[Text] = Field(min_length=1)
    not_examples: list[Text] = []


class MarkerFile(Strict):
    format: Literal[1] = 1
    markers: list[Marker]
