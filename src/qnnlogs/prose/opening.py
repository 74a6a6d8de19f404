"""Tells a person's sentences from the lines of a log."""

import re
from itertools import takewhile
from typing import NamedTuple

from qnnlogs.evidence import Evidence
from qnnlogs.hits import Hit
from qnnlogs.kb.words import words
from qnnlogs.logs.parse.record import parse_line

MOST_BYTES = 20 * 1024
FEW_LINES = 3  # more lines than this, with no word of a person's, are a program's


class Prose(NamedTuple):
    text: str
    is_all: bool  # nothing else stands beside it
    is_personal: bool  # it has a word such as "my", which programs seldom print


def prose_around(text: str) -> Prose:
    """The sentences above a pasted log and, if the text is short, those below it."""
    lines = [line for line in text[:MOST_BYTES].splitlines() if line.strip()]
    is_whole = len(text.encode(errors="replace")) <= MOST_BYTES
    above = list(takewhile(is_prose, lines))
    below = list(takewhile(is_prose, reversed(lines[len(above) :]))) if is_whole else []
    is_personal = re.compile(words("prose")["grammar"]["personal"]).search
    # A program's last words, such as "Test failed", are no sentences of a person.
    kept = above + [line for line in reversed(below) if is_personal(line)]
    return Prose("\n".join(kept), is_whole and len(above) == len(lines), any(map(is_personal, kept)))


def quoted_faults(log: Evidence) -> list[Hit]:
    """The known messages in a text that only an NPU's stack prints."""
    hits = (hit for run in log.runs for hit, _ in run.hits_for("match"))
    return [hit for hit in hits if hit.rule.is_trouble and hit.scope != "generic" and not hit.similar]


def is_a_complaint(prose: Prose, log: Evidence) -> bool:
    """Whether a text is only someone's words. A bare error is a sentence too, but not a person's."""
    if not (prose.is_all and log.kinds == {"log"}) or log.is_blank or quoted_faults(log):
        return False
    has_messages = any(run.errors or run.events or any(run.hits_for("match")) for run in log.runs)
    return prose.is_personal or (not has_messages and len(prose.text.splitlines()) <= FEW_LINES)


def is_prose(line: str) -> bool:
    record = parse_line(line)
    return not (
        record.level or record.begins_with_header or re.search(words("prose")["grammar"]["printed"], line)
    )
