"""What is known of the user's stack, where each fact comes from, and the one way to merge them."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Literal, get_args

from qnnlogs.kb.names import library_names
from qnnlogs.kb.tables.load import Chip, Tables

Values = dict[str, str]
Origin = Literal["shown", "stated", "hinted"]  # by a file, by the user, or by a sign that can mislead

FACTS = ("runtime", "platform", "runtime_version", "qnn_version", "qnn_api_version")
CHIP_NAMES = ("soc", "soc_id", "soc_name")
CHIP_FACTS = (*CHIP_NAMES, "device_arch", "htp_arch")
READ_OFF_MARKERS = frozenset((*FACTS, *CHIP_FACTS))  # a hole of one of these names sets the fact
# The chip itself. `soc` and `htp_arch` may instead be what a model was compiled for.
DEVICE_FACTS = ("device_soc", "device_soc_id", "device_arch", "fp16")
_ARCH = re.compile(r"(?:.*?[v_ ])?(\d\d)", re.IGNORECASE)


@dataclass(frozen=True, slots=True)
class Fact:
    name: str
    value: str
    origin: Origin = "shown"
    line: int = 0
    path: str = ""  # of the file that shows it, where that is not the log


@dataclass(frozen=True, slots=True)
class MergedFacts:
    values: Values  # with what the tables make of them, such as a chip's architecture
    kept: dict[str, Fact]
    contradictions: list[tuple[Fact, Fact]]  # one that was kept, and one that says otherwise


def facts_of(values: Mapping[str, str | None], origin: Origin = "shown", path: str = "") -> list[Fact]:
    return [Fact(name, value, origin, path=path) for name, value in values.items() if value]


def merge(facts: Iterable[Fact], tables: Tables) -> MergedFacts:
    """What a file shows comes first, then what the user states, then hints. Of equals, the first holds."""
    kept: dict[str, Fact] = {}
    contradictions: dict[Fact, Fact] = {}
    for fact in sorted(facts, key=lambda fact: get_args(Origin).index(fact.origin)):
        rival = next((other for other in kept.values() if _conflict(other, fact, tables)), None)
        if rival is None:
            kept.setdefault(fact.name, fact)
        elif _is_worth_saying(rival, fact):
            contradictions.setdefault(rival, fact)
    sure = with_chip({name: fact.value for name, fact in kept.items() if fact.origin != "hinted"}, tables)
    hinted = with_chip({name: fact.value for name, fact in kept.items() if fact.origin == "hinted"}, tables)
    # A chip that is only hinted at may be a compile target, so it says nothing sure about the device.
    values = {name: value for name, value in hinted.items() if name not in DEVICE_FACTS} | sure
    if "qnn_version" not in values and (sdk := tables.sdk_for_api("core", values.get("qnn_api_version", ""))):
        values["qnn_version"] = sdk
    return MergedFacts(values, kept, list(contradictions.items()))


def _is_worth_saying(kept: Fact, other: Fact) -> bool:
    if other.origin == "hinted":  # it yields in silence, unless it is the user whom it contradicts
        return kept.origin == "stated"
    # One log may well name several chips or releases, such as a default and a target.
    return (other.origin, other.path) != (kept.origin, kept.path)


def _conflict(kept: Fact, other: Fact, tables: Tables) -> bool:
    if kept.name in CHIP_NAMES and other.name in CHIP_NAMES:
        chips = [tables.chip(fact.value) for fact in (kept, other)]
        if all(chips):
            return chips[0] != chips[1]
        if kept.name != other.name:  # an unknown chip goes only with what its own source says
            return (kept.origin, kept.path) != (other.origin, other.path)
    if kept.name == "device_arch" and other.name in CHIP_NAMES and other.origin == "stated":
        return bool((chip := tables.chip(other.value)) and chip.arch != kept.value)
    if kept.name != other.name:
        return False
    # 2.41 and 2.41.0 are one release.
    return any(a != b for a, b in zip(kept.value.split("."), other.value.split("."), strict=False))


def with_chip(values: Values, tables: Tables) -> Values:
    """The values, with what the chip table knows of the chip that they name."""
    if chip := _chip(values, tables):
        offered = {"soc": chip.part, "soc_id": chip.id, "soc_name": chip.name, "device_arch": chip.arch}
        offered |= {"device_soc": chip.part, "device_soc_id": chip.id, "fp16": tables.fp16(chip)}
        values = {name: str(value) for name, value in offered.items() if value} | values
    return values | {"htp_arch": values["device_arch"]} if "device_arch" in values else values


def values_of_hit(own: Values, facts: Values, tables: Tables) -> Values:
    """A hit's own values over the run's facts, with the architectures and libraries that they imply."""
    values = dict(own)
    for name, value in own.items():
        if name.endswith("_arch"):
            values[name] = arch_of(value) or value
        elif name.endswith("_soc") and (chip := tables.chip(value)) and chip.arch:
            values.setdefault(name.removesuffix("_soc") + "_arch", chip.arch)
    if "soc" in own or "soc_id" in own:
        values = with_chip(values, tables)
    values = facts | values
    return library_names(values) | values if values.get("htp_arch") else values


def _chip(values: Values, tables: Tables) -> Chip | None:
    return next(filter(None, (tables.chip(values[name]) for name in CHIP_NAMES if name in values)), None)


def arch_of(text: str) -> str | None:
    """An architecture in any spelling, as `v73`."""
    if text.lower().startswith("0x"):
        text = text[-2:]  # FastRPC reports v73 as 0x8c73
    return f"v{match[1]}" if (match := _ARCH.fullmatch(text)) else None
