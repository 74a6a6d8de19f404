"""Turns bytes into text."""

import codecs
import re
from collections.abc import Iterator
from typing import cast

from charset_normalizer import CharsetMatch, from_bytes

from qnnlogs.errors import QnnlogsError

# Left to choose among all codecs, the library takes a log's colour codes for ISO-2022's.
_CODECS = ["utf_8", "utf_16", "utf_16_le", "utf_16_be", "utf_32", "cp1252", "latin_1"]
_NARROW_LINE = rb"\r\n|\n\0[ -~]+\n(?!\0)|[ -~]{24}"


def codec_of(lines: bytes) -> str:
    """A log is less tidy than prose, so no codec is ruled out for that, and Latin-1 fits any bytes."""
    fits = from_bytes(lines, steps=1, cp_isolation=_CODECS, threshold=1e9, preemptive_behaviour=False)
    return cast(CharsetMatch, fits.best()).encoding


def codec_named(name: str) -> str:
    try:
        b"a".decode(name, "replace")
    except (LookupError, ValueError):
        raise QnnlogsError(f"{name[:40]!r} is no encoding; try cp1252, cp932 or gbk") from None
    codec = codecs.lookup(name).name.replace("-", "_")
    return f"{codec}_le" if codec in ("utf_16", "utf_32") else codec  # Windows' order, where no mark says


def text_of(data: bytes) -> str:
    return b"".join(as_utf8(iter([data]), codec_of(data))).decode("utf-8-sig", "replace")


def as_utf8(blocks: Iterator[bytes], codec: str) -> Iterator[bytes]:
    """The blocks in UTF-8, up to the first that has ONNX Runtime's wide lines between narrow ones.

    No codec reads that mix. Its wide lines are ASCII, so from there on it is enough to drop the NULs.
    """
    decoder = codecs.getincrementaldecoder(codec)("replace")
    for block in blocks if codec != "utf_8" else ():
        held = decoder.getstate()[0]
        text = decoder.decode(block)
        is_odd = codec.startswith("utf_16") and not text.isascii()
        if is_odd and (re.search(_NARROW_LINE, block) or not re.search(r"[ \n]", text)):
            yield (held + block).lstrip(codecs.BOM_UTF16)
            break
        yield text.encode(errors="replace")
    yield from blocks
