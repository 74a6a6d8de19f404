"""What a stack calls its libraries."""

from collections.abc import Mapping

from qnnlogs.kb.words import words


def library_names(facts: Mapping[str, str]) -> dict[str, str]:
    """The `stub` and the `skel` for the facts' `htp_arch`."""
    return {
        kind: name.format(number=facts["htp_arch"].removeprefix("v"))
        for row in words("names")["libraries"]
        if all(facts.get(fact) in wanted for fact, wanted in row.get("facts", {}).items())
        for kind, name in row["names"].items()
    }
