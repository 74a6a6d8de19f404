"""Makes the report out of the evidence. It reads no input, and changes nothing that it is given."""

from collections import Counter
from collections.abc import Callable
from dataclasses import replace
from typing import get_args

from qnnlogs.diagnose.advice import decode_codes, diagnosis_of
from qnnlogs.diagnose.finding import Finding
from qnnlogs.diagnose.next_steps import finished_step, next_steps, numbers_unchecked
from qnnlogs.diagnose.outcome import Outcome, choose_outcome, judge_run, uses_another_backend
from qnnlogs.diagnose.placement.advice import advise_rows, node_counts
from qnnlogs.diagnose.question import choose_question
from qnnlogs.diagnose.tried import match_tried
from qnnlogs.evidence import Evidence, Run
from qnnlogs.facts import Fact, MergedFacts
from qnnlogs.hits import Tally
from qnnlogs.kb.load import Knowledge
from qnnlogs.kb.template import fill
from qnnlogs.kb.words import wording
from qnnlogs.report import Environment, Report, Role, Unexplained

say = wording("report")


def diagnose(evidence: Evidence, knowledge: Knowledge) -> Report:
    outcomes = [judge_run(run, evidence, knowledge) for run in _runs(evidence)]
    main, line_of = choose_outcome(outcomes), evidence.line_of or int
    tried: list[str] = []
    if main.cause and (evidence.tried or evidence.mentioned):
        main.cause.tried, tried = match_tried(evidence.tried, evidence.mentioned, main.cause, knowledge)
    findings = _findings(main, outcomes)
    if "trial" in evidence.kinds:  # nobody has seen its log, so no line of it needs explaining away
        findings = [finding for finding in findings if not finding.is_harmless or finding.entry.fixes]
    diagnoses = [diagnosis_of(finding, knowledge) for finding in findings]
    finished = finished_step(main, knowledge)
    summary, steps = finished or (
        _summary(main, evidence, knowledge),
        next_steps(main, diagnoses, evidence, knowledge),
    )
    has_run = main.verdict == "healthy" and not finished and evidence.kinds & {"log", "trace"}
    if main.placement:
        advise_rows(main.placement.rejected, main.findings, knowledge.stacks)
        for node in main.placement.rejected:
            node.line = line_of(node.line)
    contradictions = [_contradiction(*pair, knowledge) for pair in main.facts.contradictions]
    return Report(
        source=evidence.source,
        verdict=main.verdict,
        summary=summary,
        complaint=evidence.complaint and evidence.complaint.entry.rpartition("/")[2],
        environment=Environment(**{name: main.facts.values.get(name) for name in Environment.model_fields}),
        stack=_stack(main.facts, knowledge),
        diagnoses=diagnoses,
        possible=[diagnosis_of(finding, knowledge) for finding in main.possible],
        question=choose_question(main, evidence, knowledge),
        tried=tried,
        unexplained=_unexplained(outcomes, line_of, knowledge),
        action=evidence.action or None,
        next_steps=[*filter(None, [evidence.action]), *evidence.steps, *steps],
        placement=main.placement,
        profile=evidence.profile,
        numbers=evidence.numbers,
        rewrites=evidence.rewrites,
        mending=evidence.mending,
        chips=evidence.chips,
        passed=evidence.passed,
        unchecked=[
            *([numbers_unchecked(main.facts.values)] if has_run and "trial" not in evidence.kinds else []),
            *evidence.unchecked,
        ],
        notes=[
            *contradictions,
            *_notes_on_runs(main, outcomes, evidence),
            *evidence.notes,
            *(say("notes", "aside", title=_title(finding).rstrip(".")) for finding in main.aside),
        ],
        contradictions=contradictions,
        warnings=[
            *evidence.warnings,
            *evidence.unread,
            *(say("notes", "left_out", problem=text) for text in knowledge.problems),
        ],
        unread=evidence.unread,
        is_blank=evidence.is_blank,
    )


def _runs(evidence: Evidence) -> list[Run]:
    """The log's runs, with what the other evidence says of them. Without a log, one run has no lines."""
    runs = list(evidence.runs) or [Run()]
    if evidence.is_qualcomm and not any(run.uses_qualcomm for run in runs):
        # In a log of many processes, that says nothing of which one runs the model.
        runs = [run for run in runs if run.pid is None or len(runs) == 1] or [Run()]
        is_only_said = evidence.kinds <= {"log", "words"}
        runs = [
            run if is_only_said and run.uses_other_vendor else replace(run, uses_qualcomm=True, is_told=True)
            for run in runs
        ]
    last = max(range(len(runs)), key=lambda index: (runs[index].uses_qualcomm, index))
    # A message out of another file counts only where the log does not say the same.
    said = {hit.rule for hit, _ in runs[last].hits}
    added = [(hit, Tally([hit.place])) for hit in evidence.hits if hit.rule not in said]
    runs[last] = replace(runs[last], hits=runs[last].hits + added)
    return runs


def _title(finding: Finding) -> str:
    return fill(finding.entry.title, finding.values)


def _stack(facts: MergedFacts, knowledge: Knowledge) -> str:
    """Such as "ONNX Runtime 1.22.0, Android (you said), SM8850 (v81)"."""
    values = facts.values

    def label(name: str) -> str | None:
        return knowledge.stacks.in_words({name: [values[name]]}) if name in values else None

    chip, arch = values.get("soc"), values.get("htp_arch")
    named = {
        "runtime": " ".join(filter(None, [label("runtime"), values.get("runtime_version")])),
        "qnn_version": "qnn_version" in values and f"QNN {values['qnn_version']}",
        "platform": label("platform"),
        "soc": f"{chip} ({arch})" if chip and arch else chip or arch,
    }
    stated = {name for name, fact in facts.kept.items() if fact.origin == "stated"}
    shown = ", ".join(text for name, text in named.items() if text and name not in stated)
    said = ", ".join(text for name, text in named.items() if text and name in stated)
    return "; ".join(filter(None, [shown, said and say("notes", "you_said", stack=said)]))


def _summary(main: Outcome, evidence: Evidence, knowledge: Knowledge) -> str:
    if main.cause:
        return _title(main.cause)
    if evidence.unread and main.verdict == "unknown" and not (evidence.is_blank or main.unexplained):
        return say("summaries", "unread")
    if main.verdict == "unknown" and main.unexplained and not main.run.uses_qualcomm:
        return say("summaries", "bare")
    if main.verdict == "unknown" and not main.unexplained:
        if uses_another_backend(main.facts):
            backend = knowledge.stacks.in_words({"qnn_backend": [main.facts.values["qnn_backend"]]})
            return say("summaries", "elsewhere", backend=backend)
        if main.proof is not None and (line := main.run.last_line_meaning("aborted")) > main.proof:
            return say("summaries", "stopped", line=(evidence.line_of or int)(line))
    has_errors = main.verdict == "unknown" and main.unexplained
    return evidence.summaries.get(main.verdict) or say("summaries", "errors" if has_errors else main.verdict)


def _findings(main: Outcome, outcomes: list[Outcome]) -> list[Finding]:
    """The main run's findings, and what other runs add: their own causes, and harmless lines."""
    totals: Counter[object] = Counter()
    shown = {finding.key: finding for finding in main.findings}
    for outcome in reversed(outcomes):
        for finding in outcome.findings:
            totals[finding.key, finding.is_harmless] += finding.count
            if finding.key in shown:
                continue
            if finding.role == "cause" and not finding.similar and not finding.is_generic:
                whose = "other_attempt" if outcome.run.turn == main.run.turn else "other_post"
                shown[finding.key] = replace(finding, role="contributing", reason=say("roles", whose))
            elif finding.role == "harmless" and outcome.verdict != "unrelated":
                shown[finding.key] = finding
    nodes = node_counts(main.placement.rejected, main.findings) if main.placement else {}
    return [
        replace(finding, count=nodes.get(finding.entry.id) or totals[finding.key, finding.is_harmless])
        for finding in sorted(shown.values(), key=lambda finding: get_args(Role).index(finding.role))
    ]


def _unexplained(
    outcomes: list[Outcome], line_of: Callable[[int], int], knowledge: Knowledge
) -> list[Unexplained]:
    errors = sorted((tally.places[0], tally.count) for item in outcomes for tally in item.unexplained)
    return [
        Unexplained(
            line=line_of(at.line), text=at.text, count=count, codes=decode_codes(at.text, knowledge.tables)
        )
        for at, count in errors
    ]


def _contradiction(kept: Fact, other: Fact, knowledge: Knowledge) -> str:
    def claim(fact: Fact) -> str:
        where = "file" if fact.path else "line" if fact.line else "log"
        teller = where if fact.origin == "shown" else fact.origin
        value = knowledge.stacks.in_words({fact.name: [fact.value]})
        return say("claims", teller, value=value, line=fact.line, path=fact.path)

    return say("notes", "contradiction", kept=claim(kept), other=claim(other))


def _notes_on_runs(main: Outcome, outcomes: list[Outcome], evidence: Evidence) -> list[str]:
    def where(run: Run) -> str:
        return f"from line {(evidence.line_of or int)(run.first_line)}" + (
            f" (pid {run.pid})" if run.pid is not None else ""
        )

    same_log = [outcome for outcome in outcomes if outcome.run.turn == main.run.turn]
    faulty = evidence.failed_before + sum(outcome.cause is not None for outcome in same_log)
    notes = [say("notes", "attempts", count=faulty, where=where(main.run))] if faulty > 1 else []
    later = [it.run for it in same_log if it.run.first_line > main.run.first_line and it.verdict == "healthy"]
    if later and main.verdict != "healthy":
        notes.append(say("notes", "later", where=where(later[-1])))
    return notes
