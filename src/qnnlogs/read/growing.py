"""Opens a log that is still being written."""

import io
import os
import time
from pathlib import Path
from typing import TYPE_CHECKING, BinaryIO, cast

from qnnlogs.read.inputs import STDIN_NAME
from qnnlogs.read.repair import clean_name
from qnnlogs.read.source import Source, unreadable

if TYPE_CHECKING:
    from _typeshed import WriteableBuffer

POLL_SECONDS = 0.1


def open_live(path: str) -> Source:
    name = STDIN_NAME if path == "-" else clean_name(path)
    try:
        # Unbuffered: Python cannot exit while a thread waits on the buffered standard input.
        stream = io.FileIO(0, closefd=False) if path == "-" else io.FileIO(path)
    except OSError as error:
        raise unreadable(name, error) from error
    return Source(name, None, cast(BinaryIO, _GrowingFile(stream) if Path(path).is_file() else stream))


class _GrowingFile(io.RawIOBase):
    """A file whose end is only where its writer has got to."""

    def __init__(self, file: io.FileIO) -> None:
        self._file = file

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: "WriteableBuffer") -> int:
        while not (count := self._file.readinto(buffer)):
            if os.fstat(self._file.fileno()).st_size < self._file.tell():
                self._file.seek(0)  # a rerun with `> log` has started it anew
            time.sleep(POLL_SECONDS)
        return count
