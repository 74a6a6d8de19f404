"""Works out of the knowledge base what a long log is scanned for, and which of its words may be masked."""

import re
from collections import defaultdict
from collections.abc import Iterable
from functools import lru_cache

from qnnlogs.kb.load import Knowledge
from qnnlogs.kb.signature.literals import ANY, stems_of
from qnnlogs.kb.vocabulary import Vocabulary
from qnnlogs.logs.match.errors import LEVELS, LOGCAT_STARTS
from qnnlogs.logs.match.prefilter import ScanPlan
from qnnlogs.logs.parse.digits import masked
from qnnlogs.logs.parse.prefixes import prefixes

SHORTEST_PIECE, LONGEST_PIECE = 12, 24
RAREST_FIRST = "zqjxkwybvf_ghu"


@lru_cache(maxsize=2)
def plan_scan(knowledge: Knowledge) -> ScanPlan:
    return ScanPlan(*knowledge.derived(__file__, lambda: tuple(_plan(knowledge))))


def _plan(knowledge: Knowledge) -> ScanPlan:
    signatures = {rule.signature for rule in knowledge.rules}
    wordings = knowledge.vocabulary.wordings()
    everything = " ".join([*(signature.text for signature in signatures), *wordings])
    stems = {stem for signature in signatures for stem in signature.stems}
    for wording in wordings:
        stems.update(stems_of(wording.replace("*", ANY)) if wording.strip("*") != wording else ())
    stems.update(re.findall(r"[a-z]{3,}", prefixes()["headers"].lower()))
    words = set(re.findall(rb"[a-z]+", everything.lower().encode()))
    literals = {*knowledge.vocabulary.anchors}.union(*(signature.literals for signature in signatures))
    pieces = set(map(_from_a_rare_letter, literals))
    loose = _loose_trouble(knowledge.vocabulary)
    return ScanPlan(
        pattern=_any_of(pieces) + b"|" + loose,
        masked_pattern=_any_of(set(map(masked, pieces))) + b"|" + loose,
        words=list(words),
        stems=sorted(map(masked, stems)),
    )


def _loose_trouble(vocabulary: Vocabulary) -> bytes:
    """A word of trouble in a line that is not logcat's."""
    trouble = _any_of(word.strip("*") for word in vocabulary.trouble_words)
    # The second way lets in a word that begins just where the line parts from logcat's.
    return rf"(?m:^)(?:{_unlike(LOGCAT_STARTS)}[^\n]*|[0-9 :.-]*[^\n]?)".encode() + b"(?:%b)" % trouble


def _from_a_rare_letter(literal: str) -> str:
    """Then ordinary text leads the scanner through few states, which stay in the processor's cache."""
    room = max(len(literal) - SHORTEST_PIECE + 1, 0)
    for letter in RAREST_FIRST:
        if (start := literal.find(letter, 0, room)) >= 0:
            return literal[start : start + LONGEST_PIECE]
    return literal


def quick_pattern(literal: str) -> str:
    """A pattern that begins at a rare letter, since `re` stops at each letter with which a choice begins."""
    first, *rest = literal.split()
    at = next((first.index(letter) for letter in RAREST_FIRST if letter in first), 0)
    start = f"{re.escape(first[at])}(?<={re.escape(first[: at + 1])}){re.escape(first[at + 1 :])}"
    return r"\s+".join([start, *map(re.escape, rest)])


def _any_of(texts: Iterable[str]) -> bytes:
    return b"|".join(re.escape(text).encode() for text in sorted(texts))


def _unlike(starts: Iterable[str]) -> str:
    """A pattern for a line's start, up to where it differs from all of these: no engine looks ahead."""
    rests: defaultdict[str, list[str]] = defaultdict(list)
    for start in starts:
        rests[{"0": "0-9", "L": LEVELS}.get(start[0]) or re.escape(start[0])].append(start[1:])
    ways = [f"(?-i:[{first}]){_unlike(rest)}" for first, rest in rests.items() if all(rest)]
    return "(?:" + "|".join([rf"(?-i:[^{''.join(rests)}\n])", *ways]) + ")"
