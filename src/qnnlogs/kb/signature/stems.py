"""The pieces of a wording that may stand inside a longer word of a line."""

import re

from qnnlogs.kb.signature.literals import ANY

_BESIDE = "[ -`{-~]?"  # in ASCII, and no letter


def stems_of(wording: str) -> list[str]:
    """Each run of letters that touches an ANY, with the character on its other side, in lower case."""
    text = re.sub(r"[^\S\n]", " ", wording.lower())
    return re.findall(f"({_BESIDE}[a-z]+){ANY}", text) + re.findall(f"(?<={ANY})[a-z]+{_BESIDE}", text)
