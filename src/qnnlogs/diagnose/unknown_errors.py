"""Decides whether an error that no entry knows is the cause of a run, by the rules in `RULES`."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

from qnnlogs.diagnose.classify import Classification, Classifier, origins
from qnnlogs.diagnose.conditions import RunContext
from qnnlogs.diagnose.finding import Finding
from qnnlogs.evidence import Run
from qnnlogs.hits import Error, Grade, Tally
from qnnlogs.kb.vocabulary import Said
from qnnlogs.logs.parse.record import parse_line

MOST_WEIGHED = 40  # errors of each grade, from the first
NEAR_LINES = 5


@dataclass(frozen=True, slots=True)
class Candidate:
    """An unknown error, beside the first known fault of its run if there is one."""

    error: Error
    tally: Tally
    said: Said
    kind: Classification
    is_link: bool  # a status chain gives it as the reason of the failure above it
    ends_the_run: bool  # the program gave up, or Qualcomm's stack said nothing more after it
    is_told: bool  # the user gave it to us as an error of the NPU
    known: Finding | None

    @property
    def line(self) -> int:
        return self.tally.places[0].line

    @property
    def is_before(self) -> bool:
        return self.known is not None and (self.is_link or self.line < self.known.first_line)

    @property
    def fits(self) -> bool:
        """Whether a fault of its kind can lead to the known one."""
        entry = self.known.entry if self.known else None
        return entry is not None and bool(entry.follows) and self.kind.entry.category in origins(entry)

    @property
    def is_telling(self) -> bool:
        return self.kind.is_familiar or self.kind.has_telling_words


def stands_alone(it: Candidate) -> bool:
    """Nothing known went wrong. The stack's error is then the cause; another only if the run ends there."""
    if it.known:
        return False
    if it.is_told:
        return it.error.grade > Grade.WARNING
    if it.error.is_qualcomms:
        is_mere_warning = it.error.grade is Grade.WARNING and not it.said.failure
        return it.error.is_plain or (it.kind.is_familiar and not is_mere_warning)
    return it.ends_the_run and it.error.grade >= Grade.FAILURE and (it.error.is_plain or it.is_telling)


def explains_a_symptom(it: Candidate) -> bool:
    """The known line says only that something failed, and this one says what."""
    if not (it.known and it.known.entry.kind == "symptom"):
        return False
    if not it.is_before:  # a wrapper may stand above its reason, but most later errors come from cleaning up
        return it.known.entry.effect == "stops" and it.error.is_plain and it.fits and it.kind.is_near_a_fault
    if it.error.is_plain and it.error.scope is not None:
        return True
    if it.error.grade is Grade.COMPLAINT and it.known.first_line - it.line > NEAR_LINES:
        return False  # without a level, such words may be anyone's, as in the title of an issue
    if it.error.grade is Grade.WARNING:
        return it.error.is_qualcomms and it.fits and it.kind.is_near_a_fault
    return it.fits and it.kind.says_why and (it.error.is_plain or it.error.is_qualcomms or it.is_telling)


def precedes_a_fault(it: Candidate) -> bool:
    """The known fault can have a deeper one, and the stack reported this error first."""
    is_sure = it.error.grade is Grade.ERROR and it.error.scope in ("qualcomm", "npu")
    stops = it.known is not None and (it.known.entry.kind, it.known.entry.effect) == ("fault", "stops")
    return stops and is_sure and it.is_before and it.fits and (it.kind.says_why or it.kind.is_familiar)


def stops_a_degraded_run(it: Candidate) -> bool:
    """What only degrades a run does not explain why it ended."""
    degrades = it.known is not None and it.known.entry.effect != "stops" and not it.is_before
    return degrades and it.error.is_plain and it.ends_the_run and it.said.failure


RULES: list[Callable[[Candidate], bool]] = [
    stands_alone,
    explains_a_symptom,
    precedes_a_fault,
    stops_a_degraded_run,
]


def unknown_cause(
    errors: list[tuple[Error, Tally]], findings: list[Finding], context: RunContext, proof: int | None
) -> Finding | None:
    """The earliest of the weightiest errors that a rule lets lead. `findings` are ranked."""
    faults = [finding for finding in findings if not finding.is_harmless]
    if faults and faults[0].entry.effect == "stops" and not faults[0].entry.follows:
        return None  # a known root needs no other
    able = [it for it in _candidates(errors, faults, context, proof) if any(rule(it) for rule in RULES)]
    if not able:
        return None
    enough = max(map(_weight, able)) - 1
    first = min((it for it in able if _weight(it) >= enough), key=lambda it: it.line)
    entry = first.kind.entry
    if first.error.grade is Grade.WARNING or first.said.fallback:
        entry = entry.model_copy(update={"effect": "degrades"})
    return replace(
        context.raised(entry, {}, list(first.tally.places)),
        count=first.tally.count,
        column=first.tally.places[0].column,
        similar=True,
        is_generic=not first.error.is_qualcomms,
        related=first.kind.related,
        leads_to=[fault for fault in faults if _follows(fault, first)],
    )


def _candidates(
    errors: list[tuple[Error, Tally]], faults: list[Finding], context: RunContext, proof: int | None
) -> Iterator[Candidate]:
    run, classifier = context.run, Classifier(context.facts, context.knowledge)
    gave_up = run.last_line_meaning("aborted") > (proof or 0)
    # Proof that the NPU ran answers every error before it, and those of other programs after it.
    if proof is not None:
        errors = [item for item in errors if item[1].places[-1].line > proof and item[0].is_qualcomms]
    # So does a tool that ended well, unless the stack itself logged an error.
    ended = max(map(run.last_line_meaning, ("finished", "step-done")))
    errors = [
        (error, tally)
        for error, tally in errors
        if tally.places[-1].line > ended or (error.is_qualcomms and error.grade is Grade.ERROR)
    ]
    for grade in Grade:
        for error, tally in [item for item in errors if item[0].grade is grade][:MOST_WEIGHED]:
            line, record = tally.places[0].line, parse_line(tally.places[0].text)
            said = context.knowledge.vocabulary.read(record.full_message.lower().encode())
            if not (error.is_qualcomms or said.trouble or record.is_link or run.is_told):
                continue
            # The known failures that may follow from it: those below, the nearest first, then those above.
            followers = sorted(faults, key=lambda it: (it.first_line < line, it.first_line))
            kind = classifier.classify(
                record.full_message, [it.entry for it in followers if it.entry.follows]
            )
            if not kind or (kind.is_harmless and not (faults and error.is_qualcomms and error.is_plain)):
                continue
            is_rethrow = record.exception and not error.is_qualcomms and not kind.is_familiar
            if is_rethrow and any(it.is_certain_fault and not it.is_generic for it in faults):
                continue  # an application's own words for what the stack has said
            is_last = not faults and tally.places[-1].line >= _last_known_line(run)
            ends = gave_up or (
                (error.is_qualcomms or is_last) and (kind.is_familiar or kind.has_telling_words)
            )
            yield Candidate(
                error, tally, said, kind, record.is_link, ends, run.is_told, faults[0] if faults else None
            )


def _last_known_line(run: Run) -> int:
    own = (tally for hit, tally in run.hits_for("match") if hit.scope == "qualcomm")
    return max([run.last_line_meaning("qualcomm"), *(tally.places[-1].line for tally in own)])


def _follows(fault: Finding, cause: Candidate) -> bool:
    beside = replace(cause, known=fault)
    is_later_symptom = fault.entry.kind == "symptom" and fault.first_line > cause.line
    return is_later_symptom or explains_a_symptom(beside) or precedes_a_fault(beside)


def _weight(it: Candidate) -> int:
    return sum((it.error.is_plain, it.error.is_qualcomms, it.kind.says_why, it.kind.is_familiar, it.fits))
