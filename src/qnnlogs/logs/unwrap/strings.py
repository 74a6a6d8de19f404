"""Finds the log in one line's strings: JSON, logfmt, a notebook, a `repr`, Markdown."""

import json
import re
from collections.abc import Iterator
from itertools import groupby

from qnnlogs.logs.input.encoding import text_of
from qnnlogs.logs.parse.record import parse_line

_MESSAGE_KEY = re.compile(
    r"(?i)@m|_?msg|(?:short_?|rendered|formatted)?message|log|text(?:payload)?|event|body|line"
)
_ERROR_KEY = re.compile(r"(?i)err(?:or)?(?:_?(?:message|msg))?|exception")
_SENTENCE = re.compile(r"[A-Za-z]{2}\S* +\S*[A-Za-z]{2}\S* +\S*[A-Za-z]{2}|\S\n")
_QUOTED = r'"(?:[^"\\]|\\.)*+"'
_OBJECT_START = re.compile(r'\{ ?"')
_MEMBER = re.compile(rf"\s*(?:({_QUOTED}) ?: )?({_QUOTED}),?")  # of pretty-printed JSON, such as a notebook
_PAIR = rf'([\w.@-]++)=({_QUOTED}|[^\s"]*+)'
_PAIRS = re.compile(rf"(?<!\S)(?:{_PAIR} ){{1,50}}+(?:{_PAIR})?$")
# Only with escapes that JSON or Python writes, which a Windows path such as 'C:\new\model' is not.
_ESCAPE = r"""\\(?:[\\nrt'"/]|x[0-9a-f]{2}|u[0-9A-Fa-f]{4})"""
_LITERAL = re.compile(rf"""(?<![\w\\])(b?)(['"])((?:(?!\2)[^\\]|{_ESCAPE})*+)(?:\2|$)""")
_HOLDS_LINES = re.compile(r"(?<!\\)(?:\\\\)*+\\n")
_WINDOWS_PATH = re.compile(r"(?:\b[A-Za-z]:|(?<![\w.)\]])\.\.?)\\(?!r\\n)[^\\]")
# Every backslash escapes a mark of Markdown's, which a path's or a string's do not.
MARKDOWN = re.compile(r"(?:[^\\]++|\\\\)*+(?:\\[][_*<>`#|~()!.+={}\\-][^\\]*+)++")
_MOST_LAYERS = 3  # a JSON logger under Docker's own JSON is two
_LONGEST_PREFIX = 300


def unescaped(line: str, layers: int = _MOST_LAYERS) -> str:
    """The lines that a line holds, or else itself."""
    if not layers or not ('"' in line or "\\" in line):
        return line
    if "\\" in line and MARKDOWN.fullmatch(line):
        return re.sub(r"\\(.)", r"\1", line)
    prefix, texts = _record(line)
    if texts:
        lines = [prefix + row for text in texts for row in text.removesuffix("\n").split("\n")]
    elif (lines := _literals(line)) == [line]:
        return line
    return "\n".join(unescaped(row.removesuffix("\r"), layers - 1) for row in lines)


def _record(line: str) -> tuple[str, list[str]]:
    """What stands before a logger's record, and the record's messages."""
    try:
        if member := _MEMBER.fullmatch(line):
            key, text = member[1] or '""', member[2]
            # A setting keeps its key, which a signature may need.
            is_output = "\\n" in text or (" " in text and (key == '""' or _MESSAGE_KEY.fullmatch(key[1:-1])))
            return "", [json.loads(text, strict=False)] if is_output else []
        if line.rstrip(", ").endswith("}") and (start := _OBJECT_START.search(line, 0, _LONGEST_PREFIX)):
            record, prefix = (
                json.loads(line[start.start() :].rstrip(", "), strict=False),
                line[: start.start()],
            )
        elif (
            ("msg=" in line or "message=" in line)
            and (pairs := _PAIRS.search(line[: 1 << 15]))
            and pairs.end() == len(line)
        ):
            found = re.findall(_PAIR, pairs[0])
            record = {key: json.loads(value) if value[:1] == '"' else value for key, value in found}
            prefix = line[: pairs.start()]
            if not record.keys() & {"msg", "message"}:
                return "", []
        else:
            return "", []
        strings = list(_strings(record, ""))
    except (ValueError, RecursionError):
        return "", []
    prefix = "" if prefix.strip() in ("[", ",") else prefix  # a list of records, one to a line
    if not re.fullmatch(r"(?:.*[]|:] *| *)", message := parse_line(prefix).message) or message.count(" ") > 2:
        return "", []  # a sentence that quotes JSON
    texts = [text for key, text in strings if _MESSAGE_KEY.fullmatch(key) and (" " in text or "\n" in text)]
    texts = texts or [text for key, text in strings if _MESSAGE_KEY.fullmatch(key)][:1]
    # An exception beside the message, or a message under a key that we do not know.
    for key, text in strings:
        if _SENTENCE.search(text, 0, 1 << 10) and not any(text in known for known in texts[:20]):
            is_error = _ERROR_KEY.fullmatch(key) and "\n" not in text and not parse_line(text).headers
            texts.append(f"Error: {text}" if is_error else text)
    return prefix, [text for text, _ in groupby(texts)]


def _strings(value: object, key: str) -> Iterator[tuple[str, str]]:
    if isinstance(value, str):
        yield key, value
    elif isinstance(value, dict):
        for inner, item in value.items():
            if inner != "source" or "cell_type" not in value:  # a notebook's code is no output
                yield from _strings(item, inner)
    elif isinstance(value, list) and value and key == "MESSAGE" and all(type(item) is int for item in value):
        yield key, bytes(value).decode(errors="replace")  # so the journal writes a coloured message
    elif isinstance(value, list):
        for item in value:
            yield from _strings(item, key)


def _literals(line: str) -> list[str]:
    """The line, broken wherever a quoted string in it has `\\n`."""
    if "\\n" not in line:
        return [line]
    rows, done = [""], 0
    for literal in _LITERAL.finditer(line):
        body = literal[3]
        if " " not in body or not _HOLDS_LINES.search(body) or _WINDOWS_PATH.search(body):
            continue
        first, *rest = _decoded(body, is_bytes=bool(literal[1])).removesuffix("\n").split("\n")
        rows[-1] += line[done : literal.start()]
        head = parse_line(first)
        # `OSError('...` is one message, but `stderr='...` is followed by a log.
        if head.level or head.time or re.search(r"\w=$", rows[-1][-2:]):
            rows.append("")
        rows[-1] += first
        rows += [*rest, ""]
        done = literal.end()
    if not done:
        return [line]
    rows[-1] += line[done:]
    outer = parse_line(line)
    prefix = (
        line[: len(line.rstrip()) - len(outer.full_message)] if outer.pid and outer.begins_with_header else ""
    )
    if not re.search(r"\w", rows[-1]):
        rows.pop()
    first, *rest = rows[1:] if len(rows) > 1 and not rows[0] else rows or [""]
    return [first, *(prefix + row for row in rest)]


def _decoded(body: str, *, is_bytes: bool) -> str:
    body = re.sub(r"\\(.)", lambda escape: "/" if escape[1] == "/" else escape[0], body)
    text = body.encode("latin-1", "backslashreplace").decode("unicode_escape", "replace")
    if is_bytes:
        return text_of(text.encode("latin-1", "replace")).replace("\0", "")
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
