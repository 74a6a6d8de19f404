"""Turns bytes into text."""

import codecs
import re
from collections.abc import Iterator

from charset_normalizer import from_bytes

# Left to choose among all codecs, the library takes a log's colour codes for ISO-2022's.
_CODECS = ["utf_8", "utf_16", "utf_16_le", "utf_16_be", "utf_32", "cp1252", "latin_1"]
_TERMINAL_CODES_AS_SPACES = bytes.maketrans(b"\a\b\x1b", b"   ")
_CHAOS_OF_WIDE_TEXT = 3  # a log is less tidy than the prose that the library expects, but not so untidy
_NARROW_LINE = rb"\r\n|(?:\n\0[ -~]+|[ -~]{16})\n(?!\0)"


def codec_of(lines: bytes) -> str:
    """The likeliest codec of these whole lines. Latin-1 fits any bytes, so there always is one."""
    sample = lines.translate(_TERMINAL_CODES_AS_SPACES)
    fits = from_bytes(sample, cp_isolation=_CODECS, threshold=1e9, preemptive_behaviour=False)
    return min(fits, key=lambda fit: fit.encoding != "utf_8" or fit.chaos > _CHAOS_OF_WIDE_TEXT).encoding


def text_of(data: bytes) -> str:
    return data.decode(codec_of(data)).removeprefix("\ufeff")


def as_utf8(blocks: Iterator[bytes], codec: str) -> Iterator[bytes]:
    """The blocks in UTF-8, up to the first that has ONNX Runtime's wide lines between narrow ones.

    No codec reads that mix. Its wide lines are ASCII, so from there on it is enough to drop the NULs.
    """
    if codec != "utf_8":
        decoder = codecs.getincrementaldecoder(codec)("replace")
        for block in blocks:
            held = decoder.getstate()[0]
            text = decoder.decode(block)
            if codec.startswith("utf_16") and _has_narrow_lines(block, text):
                yield (held + block).lstrip(codecs.BOM_UTF16)
                break
            yield text.encode()
    yield from blocks


def _has_narrow_lines(block: bytes, text: str) -> bool:
    if text.isascii():
        return False
    has_lost_lines = block.count(b"\n") != text.count("\n")
    is_narrow = has_lost_lines and ("\n" not in text or re.search(_NARROW_LINE, block))
    return bool(is_narrow or re.fullmatch(rb"[ -~]{16}", block[-16:]))
