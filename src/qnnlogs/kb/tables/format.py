"""The format of the files in kb/tables/. Each file may hold any of the sections of `TableFile`."""

import re
from typing import Annotated, Literal, Self

from pydantic import Field, StringConstraints, model_validator

from qnnlogs.kb.entry import Link, Strict, Text

Arch = Annotated[str, StringConstraints(pattern=r"^v\d+$")]
Release = Annotated[str, StringConstraints(pattern=r"^\d+\.\d+$")]


class CodeGroup(Strict):
    """The codes of one header."""

    sources: list[Link] = Field(min_length=1)
    codes: dict[str, tuple[int, Text]]  # name -> value, meaning
    offset: int = 0  # the same code is also seen with this added


class CodeFamily(Strict):
    """One numbering of errors, and how a log line shows that it uses it."""

    name: Text
    note: Text | None = None
    stated_as: list[Text] = []  # regular expressions, in which NUMBER stands for the code
    not_in: list[Text] = []  # regular expressions for lines whose numbers are another numbering's
    aliases: dict[str, str] = {}
    groups: list[CodeGroup]

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        names = {name for group in self.groups for name in group.codes}
        if missing := set(self.aliases.values()) - names:
            raise ValueError(f"aliases point at unknown codes: {sorted(missing)}")
        if any(pattern.count("NUMBER") != 1 for pattern in self.stated_as):
            raise ValueError("each of `stated_as` needs NUMBER once")
        for pattern in self.stated_as + self.not_in:
            try:
                re.compile(pattern)
            except re.error as error:
                raise ValueError(f"{pattern!r}: {error}") from None
        return self


class Libraries(Strict):
    stub: Text
    skel: Text
    sources: list[Text] = Field(min_length=1)


class ChipRow(Strict):
    id: int | None = None
    arch: Arch | None = None
    name: Text | None = None
    aliases: list[Text] = []  # other part numbers and product names of the same chip
    note: Text | None = None
    sources: list[Text] = Field(min_length=1)


class ReleaseRow(Strict):
    core: Release | None = None
    system: Release | None = None
    htp: Release | None = None
    sources: list[Text] = Field(min_length=1)


class Fp16Ids(Strict):
    yes: list[int]
    no: list[int]
    sources: list[Text] = Field(min_length=1)


class SupportRow(Strict):
    """The chips that one release of a product has. kb/tables/support.toml explains the fields."""

    chips: list[Text] = []
    architectures: list[Arch] = []
    release: Text | None = None
    is_first: bool = False
    too_old: Text | None = None
    note: Text | None = None
    sources: list[Text] = Field(min_length=1)


class Product(Strict):
    name: Text
    target: Text  # with {id}, {arch}, {name} or {lower_name}
    names: dict[str, Text] = {}  # of the chips that it does not call by their part number
    read_up_to: Text | None = None
    support: list[SupportRow]
    sources: list[Text] = Field(min_length=1)


class CaptureStep(Strict):
    """`runtimes` is ["*"] for all, and empty for those without a step. An empty `platforms` is for any."""

    runtimes: list[Text] = []
    platforms: list[Literal["android", "windows", "linux", "unknown"]] = []
    step: Text
    done_if: dict[str, str] = {}  # facts, any of which shows that the step was taken
    sources: list[Text] = Field(min_length=1)


class TableFile(Strict):
    format: Literal[1]
    links: dict[str, Link] = {}  # short names for the links that many rows cite
    families: list[CodeFamily] = []
    architectures: dict[Arch, Libraries] = {}
    chips: dict[str, ChipRow] = {}
    releases: dict[Release, ReleaseRow] = {}
    capture: list[CaptureStep] = []
    fp16: Fp16Ids | None = None
    products: list[Product] = []

    @model_validator(mode="after")
    def _expand_links(self) -> Self:
        rows: list[Libraries | ChipRow | ReleaseRow | CaptureStep | Fp16Ids | Product | SupportRow] = [
            *self.architectures.values(),
            *self.chips.values(),
            *self.releases.values(),
            *self.capture,
            *filter(None, [self.fp16]),
            *self.products,
            *(row for product in self.products for row in product.support),
        ]
        for row in rows:
            row.sources = [self.links.get(source, source) for source in row.sources]
            if unknown := [source for source in row.sources if not source.startswith("https://")]:
                raise ValueError(f"{unknown[0]!r} is neither a link nor a name in [links]")
        return self
