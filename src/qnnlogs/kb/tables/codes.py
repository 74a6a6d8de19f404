"""Error codes: looking one up in any spelling, and finding those that a log line states."""

import re
from dataclasses import dataclass
from functools import cached_property
from typing import Any

# No code is longer than 64 bits, and the bounds keep `int` away from huge input.
_NUMBER = r"(?:0x[0-9a-f]{1,16}|-?[0-9]{1,10})"
_STANDALONE_NUMBER = rf"(?<![\w.-])(?P<code>{_NUMBER})(?!\w|[.:/-][0-9])"
_NAME = r"\b[A-Z][A-Z0-9]*(?:_[A-Z0-9]+)+\b"
_SHORTEST_PARTIAL_NAME = 4


@dataclass(frozen=True, slots=True)
class Code:
    name: str
    value: int
    meaning: str
    sources: tuple[str, ...]
    family: str
    values: tuple[int, ...]  # every value that it has: FastRPC's differ between the host and the DSP
    aliases: tuple[str, ...] = ()
    note: str | None = None

    @property
    def hex(self) -> str:
        return f"0x{self.value & 0xFFFFFFFF:x}"


def parse_number(text: str) -> int | None:
    """A decimal or hexadecimal code as a signed 32-bit value, so that all its spellings are equal."""
    if not re.fullmatch(_NUMBER, text, re.IGNORECASE):
        return None
    value = int(text, 16 if "x" in text.lower() else 10)
    if value >> 31 == 0x1FFFFFFFF:  # sign-extended to 64 bits
        return value - (1 << 64)
    return value - (1 << 32) if value >> 31 == 1 else value


class CodeFamily:
    """One numbering of errors, from the data that `read_tables` returns."""

    def __init__(self, data: dict[str, Any]) -> None:
        self._data = data
        self.name: str = data["name"]

    @cached_property
    def codes(self) -> list[Code]:
        """Each code once for each of its values."""
        aliases: dict[str, list[str]] = {}
        for alias, name in self._data["aliases"].items():
            aliases.setdefault(name, []).append(alias)
        found = []
        for group in self._data["groups"]:
            for name, (base, meaning) in group["codes"].items():
                values = (base, parse_number(hex(base + group["offset"]))) if group["offset"] else (base,)
                signed = tuple(value for value in values if value is not None)
                sources, others = tuple(group["sources"]), tuple(aliases.get(name, ()))
                found += [
                    Code(name, value, meaning, sources, self.name, signed, others, self._data["note"])
                    for value in signed
                ]
        return found

    @cached_property
    def by_value(self) -> dict[int, list[Code]]:
        index: dict[int, list[Code]] = {}
        for code in self.codes:
            index.setdefault(code.value, []).append(code)
        return index

    @cached_property
    def by_name(self) -> dict[str, Code]:
        return {name: code for code in self.codes for name in (code.name, *code.aliases)}

    @cached_property
    def _statements(self) -> list[re.Pattern[str]]:
        patterns = (pattern.replace("NUMBER", _STANDALONE_NUMBER) for pattern in self._data["stated_as"])
        return [re.compile(pattern, re.IGNORECASE) for pattern in patterns]

    def stated_in(self, text: str) -> list[tuple[int, str, Code]]:
        """The column, the spelling and the code of each number that the text states as one of ours."""
        found = []
        for statement in self._statements:
            for match in statement.finditer(text):
                value = parse_number(match["code"])
                if value and value in self.by_value:
                    found.append((match.start("code"), match["code"], self.by_value[value][0]))
        if found and any(re.search(pattern, text, re.IGNORECASE) for pattern in self._data["not_in"]):
            return []
        return found


def look_up(families: list[CodeFamily], query: str) -> list[Code]:
    """The codes with this value or name or, failing that, with these words in their name."""
    query = query.strip()
    if (value := parse_number(query)) is not None:
        return [code for family in families for code in family.by_value.get(value, [])]
    wanted = re.sub(r"[\s-]+", "_", query.upper())
    named = [(name, code) for family in families for name, code in family.by_name.items()]
    found = [code for name, code in named if name == wanted]
    if not found and len(wanted) >= _SHORTEST_PARTIAL_NAME:
        found = [code for name, code in named if wanted in name]
    return list(dict.fromkeys(found))


def stated_in(families: list[CodeFamily], text: str) -> list[tuple[str, Code]]:
    """Each code that the text states, once, as first printed. A number wins over the code's name."""
    numbers = sorted((found for family in families for found in family.stated_in(text)), key=lambda f: f[0])
    stated: dict[str, tuple[str, Code]] = {}
    for _, printed, code in numbers:
        stated.setdefault(code.name, (printed, code))
    for name in re.findall(_NAME, text):
        for family in families:
            named = family.by_name.get(name)
            if named and 0 not in named.values:  # assertions quote the name of success
                stated.setdefault(named.name, (name, named))
    return list(stated.values())
