"""What a caller can ask of the analysis."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

from qnnlogs.errors import QnnlogsError

Scanner = Literal["auto", "native", "portable", "off"]


@dataclass(frozen=True, slots=True)
class Options:
    pid: int | None = None
    package: str | None = None
    facts: Mapping[str, str] = field(default_factory=dict)  # known from outside the log, which outranks them
    beside: tuple[str, ...] = ()  # packages, models and traces that belong to the log
    scanner: Scanner = "auto"  # only speed depends on it; "native" and "portable" both mean "always"
    assume_qualcomm: bool = False  # read a fragment as if its process had printed Qualcomm lines
    exhaustive: bool = (
        False  # also read what only `events` shows: bystanders' repeats, and every hit's values
    )

    def __post_init__(self) -> None:
        if not isinstance(self.pid, int | None):
            raise QnnlogsError(f"pid must be a number, not {self.pid!r}")
