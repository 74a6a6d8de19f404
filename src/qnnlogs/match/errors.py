"""Says whether a line is an error."""

import re

from qnnlogs.kb.vocabulary import Vocabulary
from qnnlogs.parse.record import Record


def is_bare_error(record: Record, vocabulary: Vocabulary, *, names_qualcomm: bool) -> bool:
    """An exception, or a pasted message that has lost its header. A person's sentence is neither."""
    if record.pid is not None or record.exception:
        return record.pid is None
    if record.level or record.is_frame or not names_qualcomm:
        return False
    words = re.findall(r"[\w']+|\?", record.message.lower())
    return not vocabulary.failure.isdisjoint(words) and vocabulary.prose.isdisjoint(words)


def may_be_damaged(record: Record, vocabulary: Vocabulary) -> bool:
    """A fault can be logged as a mere notice, but then it says that something failed."""
    if record.level not in ("V", "D", "I"):
        return True
    return not vocabulary.failure.isdisjoint(record.message.lower().replace(":", " ").split())
