"""The names and sentences of kb/tables/words/packages.toml."""

import re
from typing import Any

from qnnlogs.kb.words import words

MOST_LISTED = 4


def table(section: str) -> Any:
    return words("packages")[section]


def say(section: str, key: str, /, **values: object) -> str:
    """A file's name can hold anything, so only line breaks stay of what is not printable."""
    text: str = table(section)[key].format(**values)
    return "".join(char if char.isprintable() or char == "\n" else "?" for char in text)


def is_named(kind: str, name: str) -> re.Match[str] | None:
    return re.fullmatch(table("names")[kind], name, re.IGNORECASE)


def listed(names: list[str]) -> str:
    more = f" and {len(names) - MOST_LISTED} more" if len(names) > MOST_LISTED else ""
    return ", ".join(names[:MOST_LISTED]) + more or say("notes", "none")
