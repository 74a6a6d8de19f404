"""The order of causes: gives each finding of a run its role. An entry states only its own nature."""

from typing import NamedTuple

from qnnlogs.diagnose.finding import Finding
from qnnlogs.kb.template import fill
from qnnlogs.kb.words import wording

say = wording("report")


class _Precedence(NamedTuple):
    """Of the faults that follow from no other, the least is the cause. Each field decides before the next."""

    is_known: bool  # an unknown error is a finding only where it says more than the known ones
    is_similar: bool
    only_degrades: bool
    is_symptom: bool
    position: tuple[int, int, int, str]


def rank(findings: list[Finding]) -> list[Finding]:
    """The findings with `role` and `reason` set: cause, contributors, consequences, harmless."""
    faults = sorted((finding for finding in findings if not finding.is_harmless), key=_position)
    origins = {
        finding: origin
        for finding in faults
        if (origin := next((other for other in faults if _yields(finding, other)), None))
    }

    def stops(finding: Finding) -> bool:
        return finding.entry.effect == "stops" and not fell_back(finding, faults)

    def precedence(item: Finding) -> _Precedence:
        is_symptom = item.entry.kind == "symptom"
        return _Precedence(not item.is_unknown, item.similar, not stops(item), is_symptom, _position(item))

    # In a ring of followers, each follows another, and the best of them has to stand for the cause.
    roots = sorted((finding for finding in faults if finding not in origins), key=precedence)
    roots = roots or sorted(faults, key=precedence)[:1]
    for finding in roots:
        finding.role = "cause" if finding is roots[0] else "contributing"
        finding.reason = _reason_of_root(finding, roots[0], stops=stops(finding))
    followers = [finding for finding in faults if finding not in roots]
    for finding in followers:
        origin = next((root for root in roots if _yields(finding, root)), origins[finding])
        finding.role, finding.reason = "consequence", say("roles", "follows", where=_where(origin))
    harmless = sorted((finding for finding in findings if finding.is_harmless), key=_position)
    for finding in harmless:
        why = finding.entry.otherwise if finding.ruled_out else None
        finding.role, finding.reason = "harmless", fill(why or finding.entry.explanation, finding.values)
    return roots + followers + harmless


def fell_back(finding: Finding, faults: list[Finding]) -> bool:
    """Whether the runtime answered this fault by going on with the CPU."""
    return any(
        follower.end_line + 1 >= finding.last_line  # its reason may have been broken onto the next line
        for follower in faults
        if follower.entry.effect == "falls-back" and (follower is finding or _yields(follower, finding))
    )


def follows(finding: Finding, other: Finding) -> bool:
    """Whether `other` is known to lead to the finding. A mere likeness leads to nothing that is certain."""
    if other.is_unknown:
        return finding in other.leads_to
    names = finding.entry.follows
    can_lead = other is not finding and (finding.similar or not other.similar)
    if can_lead and finding.entry.match and other.entry.measure and other.places[0].path:
        # What was found in a file is then one of the message's own reasons.
        reasons = {cause.name for cause in other.entry.causes if cause.name}
        if any(cause.name in reasons for cause in finding.entry.causes):
            return True
    return can_lead and (other.entry.category in names or not other.entry.names().isdisjoint(names))


def _yields(finding: Finding, other: Finding) -> bool:
    if not (follows(finding, other) and follows(other, finding)):
        return follows(finding, other)

    def deference(item: Finding, rival: Finding) -> tuple[object, ...]:
        names_it = not rival.entry.names().isdisjoint(item.entry.follows)  # that says more than a category
        return item.entry.kind == "symptom", names_it, _position(item)

    return deference(finding, other) > deference(other, finding)


def _position(finding: Finding) -> tuple[int, int, int, str]:
    # Within a line, the last link of a status chain is the deepest.
    return finding.first_line, finding.places[0].line, -finding.column, finding.entry.id


def _where(finding: Finding) -> str:
    place = finding.places[0]
    return f"in {place.path}" if place.path else f"at line {finding.line_of(place.line)}"


def _reason_of_root(finding: Finding, cause: Finding, *, stops: bool) -> str:
    if finding.similar:
        return say("roles", "unknown" if finding.is_unknown else "similar")
    if finding is not cause:
        return say("roles", "also_stops" if stops else "also_degrades", where=_where(cause))
    return say("roles", "symptom" if finding.entry.kind == "symptom" else "stops" if stops else "degrades")
