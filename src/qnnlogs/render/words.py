"""Wording that the text, Markdown and terminal UI share."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from qnnlogs.report import Cause, Diagnosis, Environment, Fix, OutputCheck, RejectedNode, Report, Verification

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


def is_lead(diagnosis: Diagnosis) -> bool:
    """Whether it only points the way: the line resembles a known one, or no entry knows it."""
    return diagnosis.match == "similar"


def new_entry_command(report: Report, diagnosis: Diagnosis) -> str:
    """The command that drafts an entry for a lead's line."""
    name = report.source if re.fullmatch(r"[\w./][\w./+-]*", report.source) else "LOG"
    return f"qnnlogs kb new {name}:{diagnosis.evidence[0].line}"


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


REDONE = "Failed on the NPU, and redone wholly on the CPU"


class NodeGroup(NamedTuple):
    reason: str
    nodes: list[RejectedNode]
    followers: list[RejectedNode]  # refused only because of what is wrong with `nodes`


def by_reason(nodes: Sequence[RejectedNode]) -> list[NodeGroup]:
    """The largest group first. A reason that quotes its node's name is still the same reason."""
    with_rows = {node.diagnosis for node in nodes if node.diagnosis and not node.follows}
    groups: defaultdict[tuple[str, str | None], list[RejectedNode]] = defaultdict(list)
    followers: defaultdict[str | None, list[RejectedNode]] = defaultdict(list)
    for node in nodes:
        if node.follows in with_rows:
            followers[node.follows].append(node)
        else:
            groups[(node.reason or "").replace(f"`{node.node}`", "`...`"), node.fix].append(node)
    return [
        NodeGroup(reason, group, followers.pop(group[0].diagnosis, []))
        for (reason, _), group in sorted(groups.items(), key=lambda item: -len(item[1]))
    ]


def followers_in_words(followers: Sequence[RejectedNode]) -> str:
    kinds = Counter(node.op_type or node.node for node in followers)
    listed = ", ".join(f"{count:,} x {kind}" for kind, count in kinds.most_common())
    return f"{len(followers):,} more only follow{'s' if len(followers) == 1 else ''} from that: {listed}"


def output_in_words(check: OutputCheck) -> str:
    figures = {"cosine": check.cosine, "largest error": check.max_error}
    shown = ", ".join(f"{name} {value:,.6g}" for name, value in figures.items() if value is not None)
    verdict = "agrees" if check.agrees else f"is wrong: {check.problem}"
    return f"{check.output} {verdict}" + (f" ({shown})" if shown else "")


def is_tip(diagnosis: Diagnosis) -> bool:
    """Whether it is no fault, but has a fix all the same."""
    return diagnosis.role == "harmless" and bool(diagnosis.fixes)
