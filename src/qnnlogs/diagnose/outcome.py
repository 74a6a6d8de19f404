"""Gives each run its findings and its verdict, and picks the run that the report is about."""

from dataclasses import dataclass, replace

from qnnlogs.diagnose.conditions import RunContext
from qnnlogs.diagnose.finding import Finding
from qnnlogs.diagnose.placement.compile_time import compile_times
from qnnlogs.diagnose.placement.sessions import last_placed_line, read_placement
from qnnlogs.diagnose.rank import fell_back, follows, rank
from qnnlogs.diagnose.unknown_errors import unknown_cause
from qnnlogs.evidence import Evidence, Observation, Run
from qnnlogs.facts import MergedFacts, merge
from qnnlogs.hits import Error, Grade, Tally
from qnnlogs.kb.load import Knowledge
from qnnlogs.kb.words import wording
from qnnlogs.report import WORST_FIRST, Placement, Verdict

say = wording("report")


@dataclass(slots=True, eq=False)
class Outcome:
    run: Run
    verdict: Verdict
    facts: MergedFacts
    findings: list[Finding]  # ranked
    aside: list[Finding]  # faults of the package that are not why this run went wrong
    possible: list[Finding]  # lines that are faults only if the run failed, which nothing shows
    unexplained: list[Tally]
    placement: Placement | None
    proof: int | None  # the line up to which the NPU is known to have done its work

    @property
    def cause(self) -> Finding | None:
        return next((finding for finding in self.findings if finding.role == "cause"), None)

    @property
    def is_finished(self) -> bool:
        """Whether a tool, such as a converter, ended well, and the log shows nothing beyond that."""
        later = [self.run.last_line_meaning(meaning) for meaning in ("starts", "ran", "aborted")]
        later += [tally.places[-1].line for tally in self.unexplained]
        line = self.run.last_line_meaning("finished")
        return self.verdict in ("healthy", "unknown") and line >= max([*later, 1])


def judge_run(run: Run, evidence: Evidence, knowledge: Knowledge) -> Outcome:
    # In a thread, what the first person says of their stack does not hold for the others.
    given = [fact for fact in evidence.facts if not run.turn or fact.origin == "shown"]
    facts = merge(run.facts + given, knowledge.tables)
    context = RunContext(run, facts, knowledge, evidence.line_of or int)
    findings = context.matched()
    placement, observations = _placement(run, findings, evidence)
    is_elsewhere = uses_another_backend(facts)
    if is_elsewhere and placement and placement.on_npu == "wholly":
        placement = None
    proof = None if is_elsewhere else _proof(run, placement, evidence)
    observed, aside = _observed(observations, findings, context, evidence, is_proven=proof is not None)
    matched = {finding.entry.id for finding in findings}
    findings += [finding for finding in observed if finding.entry.id not in matched]
    if proof:
        # A mere likeness does not stand against proof that the NPU ran afterwards.
        findings = [it for it in findings if not it.similar or it.is_harmless or it.last_line > proof]
    findings, possible = _settle_doubts(findings, run, facts, proof)
    findings = rank(findings)

    # Whoever runs us on a bare error has told us the subject, unless the log names another vendor.
    is_of_a_system = len(evidence.runs) > 1 or facts.values.get("logger") == "logcat"
    is_bare = not run.has_foreign_errors and not any(
        (it.pid and is_of_a_system) or it.uses_qualcomm or it.uses_other_vendor
        for it in (run, *evidence.runs)
    )
    has_fault = any(finding.is_certain_fault for finding in findings)
    errors = context.unknown_errors(of_any_program=has_fault)
    unexplained = [
        tally
        for error, tally in (context.unknown_errors(of_any_program=True) if is_bare else errors)
        if (error.is_plain or (is_bare and error.grade > Grade.WARNING) or _fails_after(error, tally, proof))
        and tally.places[0].line not in context.vague_lines
    ]
    if cause := unknown_cause(errors, findings, context, proof):
        findings = rank([cause, *findings])
        if all(tally.places[0].line != cause.places[0].line for tally in unexplained):
            unexplained.append(Tally(cause.places, cause.count))
    verdict = _verdict(run, findings, unexplained, placement, proof)
    is_open = possible or (evidence.unread and not evidence.is_blank)
    if is_open and verdict in ("healthy", "unrelated"):
        verdict = "unknown"
    if evidence.complaint:
        # Words prove nothing, and a fault that a file or a quoted error shows comes before them.
        verdict = verdict if verdict in ("failed", "degraded") and evidence.kinds != {"words"} else "unknown"
        if not any(finding.role == "cause" for finding in findings):
            findings.insert(
                0, replace(context.complained(evidence.complaint), reason=say("roles", "complaint"))
            )
    return Outcome(run, verdict, facts, findings, aside, possible, unexplained, placement, proof)


def choose_outcome(outcomes: list[Outcome]) -> Outcome:
    """The last run that failed; in a thread, of the first person whose log shows a fault."""

    def weight(outcome: Outcome) -> tuple[object, ...]:
        cause = outcome.cause
        has_fault = outcome.verdict in ("failed", "degraded")
        speaks_first = -outcome.run.turn if cause else 0
        is_qualcomms = cause is not None and not cause.is_generic
        line = cause.last_line if cause else outcome.run.last_line
        return has_fault, speaks_first, is_qualcomms, -WORST_FIRST.index(outcome.verdict), line

    return max(outcomes, key=weight)


def uses_another_backend(facts: MergedFacts) -> bool:
    return facts.values.get("qnn_backend", "npu") != "npu"


def _settle_doubts(
    findings: list[Finding], run: Run, facts: MergedFacts, proof: int | None
) -> tuple[list[Finding], list[Finding]]:
    """A line whose entry misses its `needs` is harmless only by evidence. Also gives those that stay open."""
    said = facts.values.get("failed")
    if proof is not None or run.last_line_meaning("finished") or run.uses_other_vendor or said == "no":
        return findings, []
    doubts = [finding for finding in findings if finding.lacks_needs]
    rest = [finding for finding in findings if not finding.lacks_needs]
    if any(finding.is_certain_fault for finding in rest):
        return rest, []
    doubts = [replace(finding, ruled_out=False) for finding in doubts]
    if said == "yes" or (run.uses_qualcomm and run.last_line_meaning("aborted")):
        return rest + [replace(finding, similar=said != "yes") for finding in doubts], []
    return rest, [replace(it, role="contributing", reason=say("roles", "possible")) for it in doubts]


def _placement(
    run: Run, findings: list[Finding], evidence: Evidence
) -> tuple[Placement | None, list[Observation]]:
    """A trace or a trial says best where the nodes went, but often only the log says why."""
    logged, observations = read_placement(run.events, findings) if run.uses_qualcomm else (None, [])
    observations += [*evidence.observations, *compile_times(run.events)]
    if not evidence.placement:
        return logged, observations
    placement = evidence.placement.model_copy(deep=True)
    faults_last = sorted(findings, key=lambda finding: finding.entry.kind == "fault")
    entry_at = {hit.line: it.entry.id for it in faults_last for hit in it.hits}
    for node in placement.rejected if "log" not in evidence.kinds else ():
        node.diagnosis = entry_at.get(node.line)
    if logged and not placement.rejected and placement.on_npu != "wholly":
        placement.rejected = logged.rejected
    return placement, observations


def _proof(run: Run, placement: Placement | None, evidence: Evidence) -> int | None:
    """The line up to which the NPU is known to have done its work; 0 for proof without a log."""
    if not run.uses_qualcomm:
        return None
    if "trial" in evidence.kinds:  # it claims right numbers too, which no log or placement shows
        return run.last_line if evidence.has_proof else None
    # That a package is sound does not show that a run of it went well.
    is_proven = evidence.has_proof and not (evidence.runs and "package" in evidence.kinds)
    is_placed = placement is not None and placement.on_npu == "wholly"
    ran = run.last_line_meaning("ran")
    if not ran and (is_proven or (is_placed and evidence.placement)):
        return run.last_line  # another file does not say when
    # A model that was placed may yet fail to run.
    return max(ran, last_placed_line(run.events) if is_placed else 0) or None


def _observed(
    observations: list[Observation],
    logged: list[Finding],
    context: RunContext,
    evidence: Evidence,
    *,
    is_proven: bool,
) -> tuple[list[Finding], list[Finding]]:
    """The findings that bear on this run, and those that are set aside."""
    if not evidence.runs:
        return context.observed(observations), []
    static = context.observed(item for item in observations if item.is_static)
    # What only degrades a run, or any fault of a package that ran well, is not why this log went wrong.
    aside = [finding for finding in static if is_proven or finding.entry.effect != "stops"]
    # Nor is one of another kind than the fault that the log names, unless that is known to follow from it.
    first = next(iter(rank(logged)), None)
    if first and first.is_certain_fault and first.entry.kind == "fault" and first.entry.effect != "degrades":
        others = (it for it in static if it not in aside and it.entry.category != first.entry.category)
        aside += [finding for finding in others if not follows(first, finding)]
    own = context.observed(item for item in observations if not item.is_static)
    return own + [finding for finding in static if finding not in aside], aside


def _fails_after(error: Error, tally: Tally, proof: int | None) -> bool:
    """Whoever says that something failed after the NPU's work, the run is not known to have ended well."""
    return proof is not None and error.grade >= Grade.FAILURE and tally.places[-1].line > proof


def _verdict(
    run: Run,
    findings: list[Finding],
    unexplained: list[Tally],
    placement: Placement | None,
    proof: int | None,
) -> Verdict:
    faults = [finding for finding in findings if not finding.is_harmless]
    aborted = run.last_line_meaning("aborted")
    if faults:
        certain = [finding for finding in faults if not finding.similar] or faults
        fallback = max((it.end_line for it in certain if it.entry.effect == "falls-back"), default=-1)
        stopped = any(
            item.entry.effect == "stops" and item.last_line > fallback and not fell_back(item, certain)
            for item in certain
        )
        first = min(finding.first_line for finding in certain)
        return "failed" if stopped or aborted >= max(first, fallback + 1, 1) else "degraded"
    if run.uses_qualcomm and unexplained and aborted > (proof or 0):
        return "failed"
    if run.uses_qualcomm and placement and placement.on_npu in ("partly", "none"):
        return "degraded"
    if proof is not None and max([aborted, *(tally.places[-1].line for tally in unexplained)]) <= proof:
        return "healthy"
    return "unknown" if run.uses_qualcomm or unexplained else "unrelated"
