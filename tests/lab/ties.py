"""Ties a scenario's fix to an entry's, so that the lab proves the advice that users are given."""

import re
from collections.abc import Iterator, Mapping

from lab.scenario import Changes, Expectation
from lab.setups import TABLES
from lab.stacks import Stack
from qnnlogs.kb.entry import Entry, EntryFix

# These say how the lab judges a run. They are no part of a fix.
JUDGING = ("run", "cpu_ops", "tolerance", "timeout")


def claims(scenario: Expectation, entries: Mapping[str, Entry]) -> list[tuple[Entry, EntryFix]]:
    """The fixes that say that this scenario reproduces them."""
    return [(e, fix) for e in entries.values() for fix in e.fixes if scenario.name in fix.scenarios]


def broken_ties(
    scenario: Expectation, entries: Mapping[str, Entry], stacks: dict[str, Stack]
) -> Iterator[str]:
    """What can be seen to be wrong without running anything."""
    expected = {*scenario.causes().values(), *scenario.also} - {""}
    for entry_id in sorted(expected - set(entries)):
        yield f"there is no entry {entry_id}"
    claimed = claims(scenario, entries)
    if scenario.fix is None:
        yield from (f"{entry.id} names this scenario, which has no fix" for entry, _ in claimed)
        return
    if not claimed:
        yield "no entry's fix names this scenario"
    untied = set(scenario.fix.changes()) - {*TABLES, *JUDGING}
    if untied and not scenario.fix.says:
        yield f"a fix that changes {', '.join(sorted(untied))} needs `says`: the entry's words for it"
    stack = stacks.get(scenario.fixed().stack)
    for entry, fix in claimed:
        if entry.id not in expected:
            yield f"{entry.id} names this scenario, which expects it neither as `entry` nor in `also`"
        for version in stack.runtime_versions() if stack else []:
            if version not in fix.reproduced_with:
                yield f"`reproduced_with` of {entry.id} lacks {version}, which the fix runs on"


def unsaid(fix: Changes, advice: str) -> Iterator[str]:
    """The parts of a scenario's fix that the advice does not give."""
    for table, settings in fix.tables().items():
        for name, value in settings.items():
            if not re.search(_setting_pattern(table, name, value), advice):
                yield name if value is False else f"{name} = {value}"
    yield from (words for words in fix.says if words.lower() not in advice.lower())


def _setting_pattern(table: str, name: str, value: str | int | bool) -> str:
    if table == "dims":  # the names and sizes are the model's own
        return "free_dimension_override"
    name = rf"\b{re.escape(name)}\b"
    if value == "{htp}":
        return rf"{name}.{{1,30}}get_qnn_htp_path"
    if value is False or "{" in value:  # removed, or a path of this machine
        return name
    return rf"{name}(\W{{1,8}}| to \W?){re.escape(value)}(?!\w)"
