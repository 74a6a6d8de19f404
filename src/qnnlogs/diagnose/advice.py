"""Turns a finding into a diagnosis: the causes and fixes for this stack, with the log's values filled in."""

from typing import TypeVar

from qnnlogs.diagnose.conditions import conditions_hold
from qnnlogs.kb.entry import EntryCause, EntryFix
from qnnlogs.kb.tables.load import Tables
from qnnlogs.kb.template import fill
from qnnlogs.report import Cause, DecodedCode, Diagnosis, Evidence, Fix, trusted
from qnnlogs.runs.facts import Values
from qnnlogs.runs.finding import Finding

MOST_EVIDENCE = 20

Conditional = TypeVar("Conditional", EntryCause, EntryFix)


def diagnosis_of(finding: Finding, tables: Tables) -> Diagnosis:
    entry, values = finding.entry, finding.values
    places = finding.places[: MOST_EVIDENCE - 1] + finding.places[MOST_EVIDENCE - 1 :][-1:]
    advises = not finding.ruled_out
    return trusted(Diagnosis)(
        id=entry.id,
        title=fill(entry.title, values),
        category=entry.category,
        role=finding.role,
        match="similar" if finding.similar else "exact",
        reason=finding.reason,
        explanation=fill(entry.explanation, values) if advises else finding.reason,
        count=finding.count,
        evidence=[
            trusted(Evidence)(
                line=place.line,
                end_line=place.end_line,
                text=place.text,
                offset=place.column,
                path=place.path or None,
            )
            for place in places
        ],
        codes=decode_codes(places[0].text, tables),
        causes=[
            trusted(Cause)(summary=fill(cause.summary, values), check=fill(cause.check, values))
            for cause in _for_this_stack(entry.causes, values)
            if advises
        ],
        fixes=[_fix(fix, values) for fix in _for_this_stack(entry.fixes, values) if advises],
        versions=entry.versions,
        sources=entry.sources,
    )


def decode_codes(text: str, tables: Tables) -> list[DecodedCode]:
    """A code that the log gives by name gets its number."""
    found = {
        code.name: (str(code.value) if printed.upper() == code.name.upper() else printed, code)
        for printed, code in tables.codes_in(text)
    }
    return [
        trusted(DecodedCode)(code=printed, name=code.name, meaning=code.meaning)
        for printed, code in found.values()
    ]


def _for_this_stack(items: list[Conditional], values: Values) -> list[Conditional]:
    return [item for item in items if conditions_hold(item.when, values)]


def _fix(fix: EntryFix, values: Values) -> Fix:
    return trusted(Fix)(
        summary=fill(fix.summary, values),
        steps=[fill(step, values) for step in fix.steps],
        verification=fix.verification,
        sources=fix.sources,
        caveat=fill(fix.caveat, values) if fix.caveat else None,
        reproduced_with=fix.reproduced_with,
        changes_results=fix.changes_results,
    )
