"""Says whether a line is an error, and whose. No other module decides that."""

import re

from qnnlogs.hits import Error, Grade
from qnnlogs.kb.vocabulary import Said, Vocabulary
from qnnlogs.logs.parse.record import Record

# How a line of logcat begins, with its digits masked and L for its level. Any app's errors stand there,
# so they count only with a word of the stack. Every other line is loose: a console's, or pasted.
LOGCAT_STARTS = ("00-00 00:00:00.", "0000-00-00 00:00:00.000 ", "L/")
LEVELS = "VDIWEFA"
_LOGCAT_START = re.compile("|".join(map(re.escape, LOGCAT_STARTS)).replace("L", f"[{LEVELS}]").encode())
_WORD = re.compile(r"[\w']+|\?(?!\w)")


def is_loose(template: bytes) -> bool:
    return not _LOGCAT_START.match(template)


def said_in(record: Record, vocabulary: Vocabulary) -> Said:
    return vocabulary.read(record.full_message.lower().encode())


def may_be_error(record: Record, said: Said, vocabulary: Vocabulary) -> bool:
    """Whether a line of the stack is worth a close reading. A fault can be logged as a mere notice."""
    if record.level in ("V", "D", "I"):
        return said.failure
    if record.level is None and not said.trouble and vocabulary.listing.match(record.message):
        return False
    return not record.is_aside


def is_anothers(said: Said, scope: str | None) -> bool:
    """Whether the line is about another vendor's NPU or another DSP, whose name may be a typo away."""
    return scope != "qualcomm" and said.another_user


def said_in_earnest(record: Record, vocabulary: Vocabulary) -> Said | None:
    """Without phrases such as "0 failed", which a template's masked digits hide. None if it has none."""
    rest, count = vocabulary.no_trouble.subn(" ", record.full_message)
    return vocabulary.read(rest.lower().encode()) if count else None


def is_no_message(record: Record, vocabulary: Vocabulary) -> bool:
    """Whether it is a line of a program, a command or a tool's help."""
    return record.level is None and (record.is_listed or bool(vocabulary.source_code.search(record.message)))


def error_of(record: Record, said: Said, scope: str | None, vocabulary: Vocabulary) -> Error | None:
    """`said` is of the message, and `scope` that of the whole line's words of the stack."""
    if record.is_aside or not record.full_message or (record.is_any_apps and scope is None):
        return None
    if is_anothers(said, scope):
        return None
    if record.is_error:
        return Error(scope, Grade.ERROR)
    if record.level == "I" and scope == "qualcomm" and said.failure:
        return Error(scope, Grade.WARNING)
    if record.level not in (None, "W") or not said.trouble:
        return None
    if record.level or said.warning:
        return Error(scope, Grade.WARNING)
    is_prose = not vocabulary.prose.isdisjoint(_WORD.findall(record.message.lower()))
    if is_prose or is_no_message(record, vocabulary):
        return None
    return Error(scope, Grade.FAILURE if said.failure else Grade.COMPLAINT)
