"""The pieces of a wording that may stand inside a longer word of a line."""

import re

from qnnlogs.kb.signature.literals import ANY


def stems_of(wording: str) -> list[str]:
    """Each run of letters that touches an ANY, with the character on its other side, in lower case."""
    text = re.sub(r"[^\S\n]", " ", wording.lower())
    starts = re.findall(rf"([^a-z{ANY}]?[a-z]+){ANY}", text)
    ends = re.findall(rf"(?<={ANY})[a-z]++[^a-z{ANY}]?", text)
    return starts + ends
