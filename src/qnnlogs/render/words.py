"""Wording that the text, Markdown and terminal UI share."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

from qnnlogs.report import Cause, Environment, Fix, RejectedNode, Verification

HOW_KNOWN: dict[Verification, str] = {
    "reproduced": "the qnnlogs lab provokes the fault, and this clears it",
    "confirmed": "someone who had the fault said that it worked",
    "upstream": "a merged change or a release",
    "suggested": "by docs or a maintainer, unconfirmed",
    "inferred": "from the source; nobody is known to have tried it",
}


def environment_in_words(facts: Environment) -> str:
    chip = ", ".join(filter(None, [facts.soc_name, facts.htp_arch]))
    parts = [
        " ".join(filter(None, [facts.runtime, facts.runtime_version])),
        facts.qnn_version and f"QNN {facts.qnn_version}",
        f"{facts.soc} ({chip})" if facts.soc and chip else facts.soc or chip,
        facts.platform and facts.platform.capitalize(),
    ]
    return ", ".join(filter(None, parts))


UNDECIDED = "The log does not decide between these reasons."


def is_undecided(causes: Sequence[Cause]) -> bool:
    return len(causes) > 1 and not causes[0].ground


def cause_in_words(cause: Cause, *, leads: bool) -> str:
    """Only a cause with a ground is called likely."""
    likely = "Most likely: " if leads and cause.ground else ""
    return likely + _for(cause.applies_to) + " ".join(filter(None, [cause.summary, cause.ground]))


def fix_in_words(fix: Fix, causes: Sequence[Cause]) -> str:
    is_selective = 0 < len(fix.answers) < len(causes)
    answers = f" (Reason {' or '.join(map(str, fix.answers))}.)" if is_selective else ""
    return _for(fix.applies_to) + fix.summary + answers


def _for(stack: str | None) -> str:
    return f"(For {stack}) " if stack else ""


def by_reason(nodes: Iterable[RejectedNode]) -> list[tuple[str, list[RejectedNode]]]:
    """The largest group first. A reason that quotes its node's name is still the same reason."""
    groups: defaultdict[str, list[RejectedNode]] = defaultdict(list)
    for node in nodes:
        groups[(node.reason or "").replace(f"`{node.node}`", "`...`")].append(node)
    return sorted(groups.items(), key=lambda group: -len(group[1]))
