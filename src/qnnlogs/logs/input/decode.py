"""Turns a source's bytes into chunks of clean, whole lines."""

import codecs
import re
from collections.abc import Iterator
from itertools import chain

from qnnlogs.errors import InputError, NotTextError
from qnnlogs.logs.input import limits
from qnnlogs.logs.input.encoding import as_utf8
from qnnlogs.logs.input.repair import clean
from qnnlogs.logs.input.source import Source, refuse_package, unreadable
from qnnlogs.printable import printable

_GARBLED_NAME = r"[/\\][\w.-]{0,40}[\udc80-\udcff]"
_STUDIO_JSON = rb'(?s)(?:\xef\xbb\xbf)?\s*\{\s*(?:"metadata"\s*:.*?)?"logcatMessages"\s*:\s*\['


def text_chunks(
    source: Source, unread: list[str], *, live: bool = False, line_limit: int = limits.RECORD_BYTES
) -> Iterator[bytes]:
    """Clean UTF-8 in chunks of whole lines, each ending in a newline, numbered as `grep -n` numbers them.

    `live` yields lines as soon as they arrive. A line is cut at `line_limit` bytes. `unread` says
    what was left unread, once the chunks have run out.
    """
    try:
        yield from map(clean, _whole_lines(_utf8_blocks(source, live, unread), line_limit, unread))
    finally:
        unread += source.finish()


def json_pieces(source: Source, unread: list[str]) -> Iterator[bytes]:
    """Clean UTF-8 in pieces that end with an object, since a JSON file may be one endless line."""
    held = b""
    for block in _utf8_blocks(source, False, unread):
        held += block
        if end := held.rfind(b"}") + 1 or len(held) * (len(held) > limits.RECORD_BYTES):
            yield clean(held[:end])
            held = held[end:]
    yield clean(held)


def head_text(source: Source) -> bytes:
    """The start of a source as clean UTF-8, to tell its format by. The stream keeps all its bytes."""
    return clean(source.utf8_head)


def keeps_its_lines(source: Source) -> bool:
    """Whether the raw lines are the text's lines, so that any run of them can be cleaned by itself."""
    head = source.head
    return source.codec == "utf_8" and not (re.match(_STUDIO_JSON, head) or _ends_lines_with_cr(head))


def _raw_blocks(source: Source, live: bool) -> Iterator[bytes]:
    read = source.stream.read1 if live else source.stream.read
    try:
        while block := read(limits.CHUNK_BYTES):
            yield block
    except OSError as error:
        raise unreadable(source.name, error) from error


def _utf8_blocks(source: Source, live: bool, unread: list[str]) -> Iterator[bytes]:
    """The source's text, with a newline between its lines."""
    if source.other_archive:
        raise InputError(f"{source.name} is {source.other_archive} archive; unpack it first")
    if source.head.startswith((b"\x89PNG", b"\xff\xd8\xff", b"GIF89a")):
        raise NotTextError(f"{source.name} is a picture; give the log as text")
    if source.is_spreadsheet:
        raise NotTextError(f"{source.name} is a spreadsheet; save it as CSV, and give that")
    if not source.is_text:
        refuse_package(source.name)
        raise NotTextError(f"{source.name} is binary data, not a text log")
    if source.codec == "utf_8" and re.search(_GARBLED_NAME, source.head.decode(errors="surrogateescape")):
        source.warnings.append(
            "Some text is not UTF-8, and is shown as \ufffd. `explain --encoding` names its code page."
        )
    blocks = as_utf8(_raw_blocks(source, live), source.codec)
    if b'"logcatMessages"' in source.utf8_head and re.match(_STUDIO_JSON, source.utf8_head):
        from qnnlogs.logs.input.studio import logcat_lines

        source.warnings.append(
            "Line numbers count the messages' lines as Android Studio shows them, not the JSON's."
        )
        return logcat_lines(blocks, unread)
    if not live and _ends_lines_with_cr(source.utf8_head):
        return (block.replace(b"\r\n", b"\n").replace(b"\r", b"\n") for block in blocks)
    return blocks


def _ends_lines_with_cr(head: bytes) -> bool:
    """Elsewhere a lone CR only redraws its line, as a progress bar does, and starts no new one."""
    body = head.rstrip()
    if b"\n" in body or b"\r" not in body:
        return False
    return len(head) < limits.HEAD_BYTES or body.count(b"%") < body.count(b"\r") // 2


def _whole_lines(blocks: Iterator[bytes], limit: int, unread: list[str]) -> Iterator[bytes]:
    """Regroups blocks at line ends, and cuts each line at `limit` bytes. `unread` is told at the end."""
    held = bytearray()
    lines_cut, lost, first = 0, 0, ""
    for block in chain(blocks, [None]):
        if block is None:
            block = b"\n" if bytes(held).strip(b"\0") not in (b"", codecs.BOM_UTF8) else b""
        if not (end := block.rfind(b"\n") + 1):
            if len(held) <= limit:
                held += block
            else:
                lost += len(block)
            continue
        chunk = b"".join((held, memoryview(block)[:end])) if held else block[:end]
        held = bytearray(block[end:])
        start = 0
        while start < len(chunk):
            # Jumping from line end to line end, a limit apart, looks at few bytes.
            if after := chunk.rfind(b"\n", start, start + limit + 1) + 1:
                start = after
                continue
            kept, stop = (
                chunk[start : start + limit].decode(errors="ignore").encode(),
                chunk.index(b"\n", start),
            )
            lines_cut, lost = lines_cut + 1, lost + stop - start - len(kept)
            first = first or printable(kept[:40].decode(errors="ignore"))
            yield chunk[:start] + kept + b"\n"
            chunk, start = chunk[stop + 1 :], 0
        if chunk:
            yield chunk
    if lost:
        lines = f"{lines_cut:,} lines were" if lines_cut > 1 else "1 line was"
        left = f'which left {lost:,} bytes unread (the first starts "{first}")'
        unread.append(f"{lines} cut at {limits.size_in_words(limit)}, {left}.")
