"""Turns a source's bytes into chunks of clean, whole lines."""

import re
from collections.abc import Iterator

from qnnlogs.errors import InputError, NotTextError
from qnnlogs.read import limits
from qnnlogs.read.encoding import as_utf8
from qnnlogs.read.repair import clean
from qnnlogs.read.source import Source, refuse_package, unreadable

_OTHER_ARCHIVES = {
    b"\xfd7zXZ\0": "an xz",
    b"7z\xbc\xaf\x27\x1c": "a 7z",
    b"\x28\xb5\x2f\xfd": "a zstd",
    b"BZh91AY": "a bzip2",
    b"Rar!\x1a\x07": "a RAR",
}
_STUDIO_JSON = rb'(?s)(?:\xef\xbb\xbf)?\s*\{\s*(?:"metadata"\s*:.*?)?"logcatMessages"\s*:\s*\['


def text_chunks(
    source: Source, warnings: list[str], *, live: bool = False, line_limit: int = limits.LINE_BYTES
) -> Iterator[bytes]:
    """Clean UTF-8 in chunks of whole lines, each ending in a newline, numbered as `grep -n` numbers them.

    `live` yields lines as soon as they arrive. A line is cut at `line_limit` bytes. `warnings` says
    what was left unread, once the chunks have run out or the iterator is closed.
    """
    cutter = _LineCutter(line_limit)
    try:
        blocks = _utf8_blocks(source, live, warnings)
        for chunk in _whole_lines(blocks, line_limit + limits.CHUNK_BYTES, cutter):
            yield cutter.cut(clean(chunk))
    finally:
        warnings += source.finish() + cutter.warnings()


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


def _utf8_blocks(source: Source, live: bool, warnings: list[str]) -> Iterator[bytes]:
    """The source's text, with a newline between its lines."""
    for magic, kind in _OTHER_ARCHIVES.items():
        if source.head.startswith(magic):
            raise InputError(f"{source.name} is {kind} archive; unpack it first")
    if source.head.startswith((b"\x89PNG", b"\xff\xd8\xff", b"GIF89a")):
        raise NotTextError(f"{source.name} is a picture; give the log as text")
    if not source.is_text:
        refuse_package(source.name)
        raise NotTextError(f"{source.name} is binary data, not a text log")
    blocks = as_utf8(_raw_blocks(source, live), source.codec)
    if b'"logcatMessages"' in source.utf8_head and re.match(_STUDIO_JSON, source.utf8_head):
        from qnnlogs.read.studio import logcat_lines

        return logcat_lines(blocks, warnings)
    if not live and _ends_lines_with_cr(source.utf8_head):
        return (block.replace(b"\r\n", b"\n").replace(b"\r", b"\n") for block in blocks)
    return blocks


def _ends_lines_with_cr(head: bytes) -> bool:
    """Elsewhere a lone CR only redraws its line, as a progress bar does, and starts no new one."""
    body = head.rstrip()
    if b"\n" in body or b"\r" not in body:
        return False
    return len(head) < limits.HEAD_BYTES or body.count(b"%") < body.count(b"\r") // 2


def _whole_lines(blocks: Iterator[bytes], hold_limit: int, cutter: "_LineCutter") -> Iterator[bytes]:
    """Regroups blocks at line ends, holding about `hold_limit` bytes of an unfinished line at most."""
    held = bytearray()
    for block in blocks:
        end = block.rfind(b"\n") + 1
        if end:
            yield b"".join((held, memoryview(block)[:end]))
            held = bytearray(block[end:])
        elif len(held) < hold_limit:
            held += block
        else:
            cutter.unread_bytes += len(block)
    if bytes(held).strip(b"\0") not in (b"", b"\xef\xbb\xbf"):
        yield bytes(held) + b"\n"


class _LineCutter:
    def __init__(self, limit: int) -> None:
        self._limit = limit
        self._lines_cut = 0
        self._first_cut = b""
        self.unread_bytes = 0

    def cut(self, chunk: bytes) -> bytes:
        kept: list[bytes] = []
        kept_to = position = 0
        while position < len(chunk):
            # Jumping from line end to line end, a limit apart, looks at few bytes.
            if after := chunk.rfind(b"\n", position, position + self._limit + 1) + 1:
                position = after
                continue
            start = chunk[position : position + self._limit].decode(errors="ignore").encode()
            kept += [chunk[kept_to:position], start]
            kept_to = chunk.index(b"\n", position)
            self.unread_bytes += kept_to - position - len(start)
            self._lines_cut += 1
            self._first_cut = self._first_cut or start[:40]
            position = kept_to + 1
        return b"".join([*kept, chunk[kept_to:]]) if kept else chunk

    def warnings(self) -> list[str]:
        if not self.unread_bytes:
            return []
        lines = f"{self._lines_cut:,} lines were" if self._lines_cut > 1 else "1 line was"
        start = self._first_cut.decode(errors="ignore")
        which = f' (the first starts "{start}")' if start else ""
        limit = limits.size_in_words(self._limit)
        return [f"{lines} cut at {limit}, which left {self.unread_bytes:,} bytes unread{which}."]
