"""Reads the facts of a run off its markers."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence

from qnnlogs.facts import CHIP_FACTS, READ_OFF_MARKERS, Fact, Origin, arch_of
from qnnlogs.kb.tables.load import Tables
from qnnlogs.logs.parse.prefixes import prefixes
from qnnlogs.logs.runs.attempts import Attempt

_VERSION = re.compile(r"\d+(?:\.\d+){1,2}")


def read_facts(attempts: Sequence[Attempt], tables: Tables) -> list[Fact]:
    """The markers that override, last first; then the plain ones in line order; then weak ones that agree."""
    plain: list[Fact] = []
    overriding: list[Fact] = []
    weak: defaultdict[str, Counter[str]] = defaultdict(Counter)
    hits = (item for attempt in attempts for variants in attempt.hits.values() for item in variants.values())
    for hit, tally in hits:
        rule = hit.rule
        for name, text in hit.values.items() if rule.purpose == "marker" else ():
            is_fact = name in READ_OFF_MARKERS or (name in rule.set and not rule.event)
            if not (is_fact and (value := _normal(name, text, tables))):
                continue
            if rule.weak:
                weak[name][value] += tally.count
            elif rule.overrides:
                overriding.append(Fact(name, value, line=tally.places[-1].line))
            else:
                plain.append(Fact(name, value, line=hit.line))
    return [
        *sorted(overriding, key=lambda fact: -fact.line),
        *sorted(plain, key=lambda fact: (fact.name != "soc", fact.line)),  # an id may be a fallback's
        *_of_headers(attempts, "shown"),
        *_of_headers(attempts, "hinted"),
        *(Fact(name, value, "hinted") for name in sorted(weak) if (value := _agreed(name, weak[name]))),
    ]


def _of_headers(attempts: Sequence[Attempt], origin: Origin) -> list[Fact]:
    known = prefixes()["facts"][origin]
    first = min(
        ((line, name) for it in attempts for name, line in it.headers.items() if name in known), default=None
    )
    return [Fact(name, value, origin, first[0]) for name, value in known[first[1]].items()] if first else []


def _agreed(name: str, counts: Counter[str]) -> str | None:
    if not name.endswith("_version") and name not in CHIP_FACTS:
        return max(sorted(counts), key=counts.__getitem__)
    longest = max(counts, key=len)
    return longest if all(longest.startswith(value) for value in counts) else None


def _normal(name: str, value: str, tables: Tables) -> str | None:
    if name.endswith("_version"):
        return version[0] if (version := _VERSION.search(value)) else None
    if name.endswith("_arch"):
        return arch_of(value)
    if name == "soc_id":
        return value if value.isdecimal() and int(value[:9]) else None
    if name == "soc":
        if re.fullmatch(r"[A-Za-z]{1,4}\d[\w-]{3,10}", value):
            return value.upper()
        return chip.part if (chip := tables.chip(value)) else None
    return value
