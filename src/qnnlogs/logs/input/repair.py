"""Undoes what terminals, browsers and pasting do to a log. No repair adds or removes a line."""

import re
from collections.abc import Callable

from qnnlogs.logs.input.search import native_for

_CONTROLS = bytes(code for code in (*range(32), 127) if code not in b"\t\n")
_SPACED_WORD = rb" [A-Za-z] [A-Za-z] [A-Za-z] [A-Za-z] [A-Za-z] "
_ENTITY = rb"&(?:amp;)?(lt|gt|amp|quot|apos|nbsp|#[0-9]{1,6}|#[xX][0-9a-fA-F]{1,5});"
_COLOUR = rb"\[(?:[0-9]{1,3}(?:;[0-9]{1,3}){0,5}m|m[^A-Za-z])"
_LONE_NO_BREAK_SPACE = rb"\xa0(?<![\x80-\xff].)\xa0*"  # as a page's text has it when saved in a code page
_REDRAW = rb"\r[^\r\n]"
# Each starts with one literal byte, which `re` finds ten times sooner than it tries a choice.
_UNICODE_REPAIRS = (
    (rb"\xc2\xa0", b" "),
    (rb"\xe2\x80[\x80-\x8a\xa8\xa9\xaf]", b" "),  # other spaces, and line separators
    (rb"\xc2[\x80-\x9f]", b""),  # C1 controls
    (rb"\xe2(?:\x80[\x8b\x8e\x8f\xaa-\xae]|\x81[\xa0\xa6-\xa9])", b""),  # zero-width and direction marks
    (rb"\xef\xbb\xbf", b""),  # a BOM, which joined files also have in the middle
    ("└".encode().decode("cp1252").encode(), "└".encode()),  # a status chain's link, in the wrong code page
)

_PLAIN = bytes(code for code in range(127) if code not in _CONTROLS + b"&")
_WIDE_HEADER = b"o n n x r"
_NEAR = 1 << 10

_ESCAPE = rb"\x1b(?:\\?\[[0-?]*+[ -/]*+[@-~]|[\]_][^\x07\x1b\n]*+(?:\x07|\x1b\\)|[()][0-9A-B]|[=>78cM])"
_COLOUR_WITHOUT_ESC = (
    # What pasting, `cat -v`, logcat's `printable` and syslog make of the ESC.
    rb"(?:\xef\xbf\xbd|\xe2\x90\x9b|\xe2\x86\x90|\^\[|\\x1[bB]|\\033|\\u001[bB]|#033)"
    rb"\[(?:[0-9]{1,3}(?:;[0-9]{1,3}){0,5}m|m(?![A-Za-z]))"
    # With nothing left of it, a short code could be the start of `[main]` or `[30ms]`.
    rb"|\[[0-9]{1,2}(?:;[0-9]{1,3}){1,5}m|\[0?0m(?![s\]])|\[[39][0-7]m(?![a-z\]])|\[m(?=\r*$)"
)


def clean(text: bytes) -> bytes:
    """Lines of UTF-8, possibly invalid, as valid UTF-8 that is safe to print."""
    native = native_for(len(text))
    if not native or native.find(text, _WIDE_HEADER) >= 0:
        return _repair(text)
    if b"\r" in text and not native.compiled(_REDRAW).search(text):
        text = text.replace(b"\r", b"")
    # Two vector searches find the few lines that need repair.
    parts: list[bytes | memoryview] = []
    kept = done = reach = 0
    colours = native.compiled(_COLOUR).search
    colour = -1
    while done < len(text):
        if colour < done:
            colour = found.start() if (found := colours(text, done)) else len(text)
        sign = min(colour, native.find_first_not_of(text, _PLAIN, done) % (len(text) + 1))
        if sign == len(text):
            break
        reach = reach * 2 + 1 if sign - done < _NEAR else 0  # dense damage is repaired in growing pieces
        start, done = text.rfind(b"\n", 0, sign) + 1, text.find(b"\n", sign + reach * 100) + 1 or len(text)
        if (repaired := _repair(text[start:done])) != text[start:done]:
            parts += [memoryview(text)[kept:start], repaired]
            kept = done
    return b"".join([*parts, memoryview(text)[kept:]]) if parts else text


def _repair(text: bytes) -> bytes:
    text = text.replace(b"\0", b"")  # of ONNX Runtime's wide lines
    if b"\xa0" in text:
        text = re.sub(_LONE_NO_BREAK_SPACE, lambda spaces: b" " * len(spaces[0]), text)
    text = _mend_lines_with(_SPACED_WORD, _close_up, text.decode(errors="replace").encode())
    # Each `in` is a memchr, which spares clean text the pattern after it.
    if b"&" in text:
        text = re.sub(_ENTITY, _unescape, text)
    if b"\x1b" in text:
        text = re.sub(_ESCAPE, b"", text)
    if re.search(_COLOUR, text):
        text = re.sub(_COLOUR_WITHOUT_ESC, b"", text, flags=re.MULTILINE)
    if b"\r" in text:
        text = _mend_lines_with(_REDRAW, _join_redraws, text)
    text = text.translate(None, _CONTROLS)
    if not text.isascii():
        for pattern, replacement in _UNICODE_REPAIRS:
            text = re.sub(pattern, replacement, text)
    return text


def _mend_lines_with(sign: bytes, mend: Callable[[bytes], bytes], text: bytes) -> bytes:
    search = re.compile(sign).search
    parts = []
    done = 0
    while found := search(text, done):
        start = text.rfind(b"\n", 0, found.start()) + 1
        end = text.find(b"\n", found.start()) % (len(text) + 1)  # with no newline, the text's end
        parts += [text[done:start], mend(text[start:end])]
        done = end
    return b"".join([*parts, text[done:]]) if parts else text


def _close_up(line: bytes) -> bytes:
    """Wide text whose NULs were pasted as spaces: `[ E : o n n x r u n t i m e :`."""

    def close(run: re.Match[str]) -> str:
        if not re.search(_SPACED_WORD.decode(), run[0]):
            return run[0]  # a row of digits
        # A real space has become three.
        return re.sub(r" +", lambda gap: " " * (len(gap[0]) // 2), run[0])

    return re.sub(r"(?<![^ ])[^ ](?: ++[^ ](?![^ ])){11,}+ ?", close, line.decode()).encode()


def _unescape(entity: re.Match[bytes]) -> bytes:
    import html

    character = html.unescape(f"&{entity[1].decode()};")
    return character.encode() if character.isprintable() else b" "


def _join_redraws(line: bytes) -> bytes:
    """A line that was drawn over keeps all that it said, less the steps of a progress bar."""
    first, *later = [part for part in line.split(b"\r") if part]
    return b" ".join([first, *(part for part in later[:-1] if b"%" not in part), *later[-1:]])
