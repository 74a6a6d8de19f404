"""Wording that the text, Markdown and terminal UI share."""

from collections import defaultdict
from collections.abc import Iterable

from qnnlogs.report import Environment, RejectedNode, Verification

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


def by_reason(nodes: Iterable[RejectedNode]) -> list[tuple[str, list[RejectedNode]]]:
    """The largest group first. A reason that quotes its node's name is still the same reason."""
    groups: defaultdict[str, list[RejectedNode]] = defaultdict(list)
    for node in nodes:
        groups[(node.reason or "").replace(f"`{node.node}`", "`...`")].append(node)
    return sorted(groups.items(), key=lambda group: -len(group[1]))
