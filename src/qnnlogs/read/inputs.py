"""Turns what a user names (a file, a folder, `-`) into sources of text."""

import os
import stat
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

from qnnlogs.errors import InputError
from qnnlogs.read.archives import unpack
from qnnlogs.read.repair import clean_name
from qnnlogs.read.source import Source, unreadable

__all__ = ["STDIN_NAME", "Source", "expand", "open_sources", "source_from_bytes"]

STDIN_NAME = "<stdin>"


def expand(path: str | Path) -> list[Path]:
    """A folder's files at any depth, sorted and without hidden ones. Anything else stands for itself."""
    if path == "":  # Path would take it for the current folder
        raise InputError("an input's name is empty")
    top = Path(path)
    if str(path) == "-" or not os.path.isdir(top):  # noqa: PTH112 (Path.is_dir can raise)
        return [top]
    found: list[Path] = []
    # A folder that cannot be listed stays in the list, so that opening it reports why.
    for folder, folders, names in os.walk(top, onerror=lambda error: found.append(Path(error.filename))):
        folders[:] = [name for name in folders if not name.startswith(".")]
        paths = (Path(folder, name) for name in names if not name.startswith("."))
        found.extend(file for file in paths if not _is_special(file))
    if not found:
        raise InputError(f"{clean_name(str(path))} is a folder with no files in it")
    return sorted(found)


def open_sources(path: str | Path) -> Iterator[Source]:
    """Each text in a file, archive, folder or `-`. A source is closed when the next is asked for."""
    if str(path) == "-":
        if sys.stdin is None:
            raise InputError("cannot read standard input: it is closed")
        yield from unpack(Source(STDIN_NAME, _file_size(sys.stdin.buffer), sys.stdin.buffer))
        return
    for file in expand(path):
        name = clean_name(str(file))
        try:
            stream = file.open("rb")
        except OSError as error:
            raise unreadable(name, error) from error
        except ValueError as error:
            raise InputError(f"cannot read {name}: {error}") from error
        with stream:
            size = _file_size(stream)
            yield from unpack(Source(name, size, stream, None if size is None else file))


def source_from_bytes(name: str, data: bytes) -> Iterator[Source]:
    """As `open_sources`, for bytes in memory."""
    return unpack(Source.in_memory(name, data))


def _file_size(stream: BinaryIO) -> int | None:
    try:
        status = os.fstat(stream.fileno())
    except OSError:
        return None
    return status.st_size if stat.S_ISREG(status.st_mode) else None


def _is_special(file: Path) -> bool:
    """Opening a named pipe or a device that happens to lie in a folder could wait for ever."""
    try:
        return not stat.S_ISREG(file.stat().st_mode)
    except OSError:
        return False
