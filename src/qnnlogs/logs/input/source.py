"""One readable text, wherever it came from."""

import codecs
import io
import re
from collections.abc import Callable
from functools import cached_property
from pathlib import Path
from typing import IO, TYPE_CHECKING, BinaryIO, Self, cast

from qnnlogs.errors import InputError, NotTextError
from qnnlogs.logs.input import limits
from qnnlogs.logs.input.encoding import as_utf8, codec_named, codec_of

if TYPE_CHECKING:
    from _typeshed import WriteableBuffer

_PACKAGES = (".apk", ".apks", ".aab", ".aar", ".whl", ".onnx", ".pte", ".tflite", ".so", ".dll")
_OTHER_ARCHIVES = {
    b"\xfd7zXZ\0": "an xz",
    b"7z\xbc\xaf\x27\x1c": "a 7z",
    b"\x28\xb5\x2f\xfd": "a zstd",
    b"BZh": "a bzip2",
    b"Rar!\x1a\x07": "a RAR",
}
_LINE_OF_TEXT = (
    rb"(?:\xef\xbb\xbf|\xff\xfe)?(?!%PDF|!<arch>)[\t\n\r\x1b -~]{20}[^\0-\x08\x0e-\x1a\x1c-\x1f]*\n"
)
# A workbook is a zip with these parts first, or Excel's older container.
_SPREADSHEET = (
    rb"(?s)PK\x03\x04.{26}(?:(?=\[Content_Types]|docProps/|_rels/|xl/).*?xl/|mimetype.{0,60}spreadsheet)"
    rb"|\xd0\xcf\x11\xe0.*W\0o\0r\0k\0b\0o\0o\0k"
)
_RARE_CONTROLS = bytes([*range(1, 7), *range(14, 27), *range(28, 32)])


class Source:
    def __init__(self, name: str, size: int | None, stream: IO[bytes], path: Path | None = None) -> None:
        self.name = name
        self.size = size  # of what `stream` holds, where that is known beforehand
        self.stream = io.BufferedReader(cast(io.RawIOBase, stream), limits.HEAD_BYTES)
        self.path = path  # set when `stream` is this file as it lies on disk
        self.is_in_memory = False
        self.finish: Callable[[], list[str]] = list  # after the reading: what its archive left unread
        self.warnings: list[str] = []  # about the reading, where no part of a log was lost

    @classmethod
    def in_memory(cls, name: str, data: bytes) -> Self:
        source = cls(name, len(data), io.BytesIO(data))
        source.is_in_memory = True
        return source

    @cached_property
    def head(self) -> bytes:
        """The first raw bytes, left in the stream. An unbuffered stream gives those that have arrived."""
        try:
            return self.stream.peek()
        except OSError as error:
            raise unreadable(self.name, error) from error

    @cached_property
    def codec(self) -> str:
        # The head may end inside a character. In any codec, one ends at an even offset beside a newline.
        end = self.head.rfind(b"\n")
        codec = codec_of(self.head[: end + end % 2] if end > 0 else self.head)
        # A log in a code page cannot be told from one in UTF-8 with a cut character, so the user names it.
        return codec if codec.startswith("utf") else "utf_8"

    def use_encoding(self, name: str) -> None:
        """As in ripgrep, a byte order mark outranks it."""
        if not self.head.startswith((codecs.BOM_UTF8, codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
            self.codec = codec_named(name)
            vars(self).pop("utf8_head", None)

    @cached_property
    def utf8_head(self) -> bytes:
        return b"".join(as_utf8(iter([self.head]), self.codec))

    @property
    def other_archive(self) -> str | None:
        """Its kind, such as "an xz", if it is an archive that we do not open."""
        return next((kind for magic, kind in _OTHER_ARCHIVES.items() if self.head.startswith(magic)), None)

    @property
    def is_spreadsheet(self) -> bool:
        return re.match(_SPREADSHEET, self.head) is not None

    @property
    def is_text(self) -> bool:
        """Random or compressed bytes are 9% rare control codes, and programs and models more.

        A log may have such bytes after it, so a first line of text is enough.
        """
        is_marked = self.codec in ("utf_16", "utf_32")
        sample = (self.utf8_head if is_marked else self.head).replace(b"\0", b"")
        rare = len(sample) - len(sample.translate(None, _RARE_CONTROLS))
        return rare <= 2 or rare * 25 < len(sample) or bool(re.match(_LINE_OF_TEXT, sample))


def refuse_package(name: str) -> None:
    """For a file that is no text, and that another command takes."""
    if name.lower().endswith(_PACKAGES):
        also = ", and `qnnlogs try` runs it" if name.lower().endswith(".onnx") else ""
        raise NotTextError(f"{name} is no log; `qnnlogs check` looks at it{also}")


def unreadable(name: str, error: OSError) -> InputError:
    return InputError(f"cannot read {name}: {error.strerror or error}")


class _Reader(io.RawIOBase):
    def __init__(self, read: Callable[[int], bytes]) -> None:
        self._read = read

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: "WriteableBuffer") -> int:
        view = memoryview(buffer)
        data = self._read(len(view))
        view[: len(data)] = data
        return len(data)


def stream_from(read: Callable[[int], bytes]) -> BinaryIO:
    """An unbuffered stream over a function that returns up to so many bytes, and none at the end."""
    return cast(BinaryIO, _Reader(read))
