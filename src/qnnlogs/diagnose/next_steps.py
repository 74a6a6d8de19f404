"""What to do next where the evidence does not decide, or where a tool has done its part."""

from qnnlogs.diagnose.advice import filled
from qnnlogs.diagnose.finding import Finding
from qnnlogs.diagnose.outcome import Outcome, uses_another_backend
from qnnlogs.diagnose.reasons import own_steps
from qnnlogs.evidence import Evidence
from qnnlogs.facts import Values
from qnnlogs.kb.entry import Step
from qnnlogs.kb.load import Knowledge
from qnnlogs.kb.marker import Marker
from qnnlogs.kb.template import fill, fill_command
from qnnlogs.kb.words import words
from qnnlogs.logs.parse.record import parse_line
from qnnlogs.report import Diagnosis


def next_steps(
    main: Outcome, diagnoses: list[Diagnosis], evidence: Evidence, knowledge: Knowledge
) -> list[str]:
    """The most useful first."""
    cause, reading = main.cause, words("report")["reading"]
    facts = cause.values if cause else main.facts.values
    own, _ = own_steps(cause.entry.next_step if cause else [], {}, facts, knowledge.stacks)
    steps = _with_commands_below(own, facts)
    capture = knowledge.tables.capture_steps(facts.get("runtime"), facts.get("platform"), facts)
    if evidence.unread and not (cause or evidence.is_blank):
        return [reading["give_all"].format(unread=evidence.unread[0])]
    if cause and cause.is_complaint:
        return steps[:1] + capture
    is_of_a_run = evidence.kinds & {"log", "trace"} and "trial" not in evidence.kinds
    if main.verdict == "healthy" or (cause and cause.places[0].path) or evidence.is_blank or not is_of_a_run:
        return steps
    if not (cause or main.run.uses_qualcomm):
        step = reading["say_more" if main.verdict == "unrelated" else "give_more"]
        return [] if main.run.uses_other_vendor else [step]
    if {"log", "trace"} <= evidence.kinds or (cause and main.run.last_line_meaning("verbose")):
        capture = []
    if not cause and uses_another_backend(main.facts) and not main.unexplained:
        return [reading["choose_npu"]]
    if not cause:
        return capture + _trial_step(None, facts)
    if cause.is_unknown:
        return _for_an_unknown_error(cause, steps, capture)
    return _for_a_known_cause(cause, diagnoses[0], steps, capture, has_package="package" in evidence.kinds)


def program_error(cause: Finding) -> str | None:
    """What to do about an exception of a class that tells of a slip in a program, and not of the NPU."""
    name = (parse_line(cause.places[0].text).exception or "").rpartition(".")[2]
    return next((it["step"] for it in words("report")["exceptions"] if name in it["classes"]), None)


def _for_an_unknown_error(cause: Finding, own: list[str], capture: list[str]) -> list[str]:
    table = words("report")["after_a_change"]
    after_change = table.get(cause.values.get("changed"))
    if of_its_class := program_error(cause):  # QNN's own log would say nothing more
        return [*([after_change] if after_change != table["never"] and after_change else []), of_its_class]
    steps = [*filter(None, [after_change]), *own, *capture[:1], *_trial_step(cause, cause.values)]
    return [*steps, table["otherwise"], *capture[1:]]


def _for_a_known_cause(
    cause: Finding, shown: Diagnosis, own: list[str], capture: list[str], *, has_package: bool
) -> list[str]:
    check, trial = words("report")["check"], _trial_step(cause, cause.values)
    steps = trial + own if any(fix.rewrite for fix in cause.entry.fixes) else own + trial
    is_undecided = len(shown.causes) > 1 and not shown.causes[0].ground
    if is_undecided and cause.entry.category in check["categories"] and not has_package:
        steps.insert(0, check["step"])
    says_little = not own and (cause.entry.kind == "symptom" or cause.similar)
    steps += capture if cause.entry.capture or says_little or not shown.fixes else []
    return steps if steps or shown.fixes else [words("report")["after_a_change"]["otherwise"]]


def _trial_step(cause: Finding | None, facts: Values) -> list[str]:
    trial = words("report")["try"]
    if facts.get("runtime") != trial["runtime"] or (
        cause and cause.entry.category not in trial["categories"]
    ):
        return []
    has_rewrite = cause is not None and any(fix.rewrite for fix in cause.entry.fixes)
    return [fill_command(trial["fix" if has_rewrite else "step"], facts)]


def _with_commands_below(steps: list[Step], facts: Values) -> list[str]:
    """A step in a language is a command, and goes with the sentence before it."""
    joined: list[str] = []
    for step, text in zip(steps, filled(steps, facts), strict=True):
        if step.syntax:
            text = f"{joined.pop() if joined else words('report')['reading']['run']}\n{text}"
        joined.append(text)
    return joined


def finished_step(main: Outcome, knowledge: Knowledge) -> tuple[str, list[str]] | None:
    """The summary and next steps of a tool that ended well, if the log shows nothing beyond that."""
    if not (main.is_finished and (finished := main.run.last_marker("finished"))):
        return None
    _, hit = finished
    marker = Marker.model_validate_json(knowledge.markers[hit.rule.owner])
    values = main.facts.values | hit.values
    return fill(marker.summary or "", values), [fill_command(step, values) for step in marker.next_steps]


def numbers_unchecked(facts: Values) -> str:
    trial = words("report")["try"]
    return str(trial["unchecked_with_try" if facts.get("runtime") == trial["runtime"] else "unchecked"])
