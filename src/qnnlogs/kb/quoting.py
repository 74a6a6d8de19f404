"""Writes a log's value into a command or a snippet so that it stays a value."""

import html
import json
import re
from typing import Literal

Syntax = Literal["shell", "powershell", "python", "json", "xml"]

# No language gives these a meaning, in or out of quotes, and they cannot pass for an option.
_PLAIN = re.compile(r"[A-Za-z0-9_./][A-Za-z0-9_./:+=-]*|-\d+")
# PowerShell takes typographic quotes for plain ones.
_SINGLE_QUOTE = re.compile("['\u2018-\u201b]")
_SPECIAL_IN_POWERSHELL = re.compile('[`$"\u201c-\u201e]')
# These hand their arguments to another interpreter, which one layer of quotes does not protect.
_INTERPRETER = re.compile(
    r"\badb\b.* (?:shell|exec-out) |\b(?:ssh|eval|sed|awk|cmd|xargs|watch) | -[ce] |<<|`"
)
_TOKEN = re.compile(r"""\\.|\$\(|["')\n]|(?<!\S)#""", re.DOTALL)


def quoted(value: str, syntax: Syntax | None, before: str) -> str | None:
    """The value as it must be written after the text `before`, or None if it has no safe form there."""
    if _PLAIN.fullmatch(value):
        return value
    if syntax is None or not value.isprintable():
        return None
    if syntax == "xml":
        return html.escape(value)
    inside = _open_quote(before.replace("\\", "/") if syntax == "powershell" else before)
    if inside == "#":
        return None
    if syntax in ("python", "json"):
        return _in_string(value, inside, before)
    if _INTERPRETER.search(before) or _SINGLE_QUOTE.search(value) or value.startswith("-"):
        return None
    if inside == "'":
        return value
    if inside != '"':
        return f"'{value}'"
    return _SPECIAL_IN_POWERSHELL.sub(r"`\g<0>", value) if syntax == "powershell" else f"\"'{value}'\""


def _in_string(value: str, quote: str, before: str) -> str | None:
    is_raw_or_formatted = re.search(r"\b[rRfF]{1,2}[\"']", before)
    if quote not in ("'", '"') or is_raw_or_formatted:
        return None
    escaped = json.dumps(value, ensure_ascii=False)[1:-1]
    return escaped.replace("'", r"\'") if quote == "'" else escaped


def _open_quote(text: str) -> str:
    """What is still open at the end of the text: a quote, `$(`, `#` for a comment, or nothing."""
    opened = [""]
    for token in _TOKEN.findall(text):
        inside = opened[-1]
        if token == {"$(": ")", "#": "\n"}.get(inside, inside):
            opened.pop()
        elif inside not in ("'", "#") and token in (("$(",) if inside == '"' else ("$(", "'", '"', "#")):
            opened.append(token)
    return opened[-1]
