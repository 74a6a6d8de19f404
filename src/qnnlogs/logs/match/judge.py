"""Settles a line's error where its template cannot: by its digits, and by the lines around it."""

from qnnlogs.kb.vocabulary import Vocabulary
from qnnlogs.logs.match.errors import (
    error_of,
    is_anothers,
    is_no_message,
    may_be_error,
    said_in,
    said_in_earnest,
)
from qnnlogs.logs.match.hit import Line
from qnnlogs.logs.match.multiline import Neighbours
from qnnlogs.logs.match.templates import Template
from qnnlogs.logs.parse.record import Record, parse_line


def judge(
    line: Line, template: Template, around: Neighbours, vocabulary: Vocabulary, *, inherits: bool
) -> bool:
    """Sets the line's error, and says whether it may be a damaged form of a known message."""
    record = line.record
    said, scope, line.error = template.said, template.scope, template.error
    announces = scope != "qualcomm" and record.message.endswith(":")
    # Which DSP a message is about depends on its digits, and a link on its chain.
    if inherits or announces or record.is_link or said.another_user:
        said = said_in(record, vocabulary)
        if announces and vocabulary.read(" ".join(around.below(1)).lower().encode()).other_vendor:
            said = said._replace(other_vendor=True, another_user=True)  # the next line says whose it is
        scope = _scope_of_chain(around, record, vocabulary) if record.is_link else scope
        line.error = error_of(record, said, scope, vocabulary)
        line.is_foreign_error = said.other_vendor and not line.error and (said.failure or record.is_error)
    if line.error and said.failure and not record.is_error and (rest := said_in_earnest(record, vocabulary)):
        line.error = error_of(record, rest, scope, vocabulary)
        if not line.error:
            return False
    is_ours = bool(scope or not record.is_any_apps) and not is_anothers(said, scope)
    return is_ours and may_be_error(record, said, vocabulary) and not is_no_message(record, vocabulary)


def _scope_of_chain(around: Neighbours, link: Record, vocabulary: Vocabulary) -> str | None:
    """A link is as severe as the head of its chain, and is Qualcomm's if the chain is. Sets its level."""
    if not (chain := around.chain_above()):
        return None
    link.level = link.level or parse_line(chain[-1]).level
    return vocabulary.read(" ".join([*chain, link.message]).lower().encode()).scope
