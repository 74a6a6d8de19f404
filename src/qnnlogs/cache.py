"""A start-up cache for what is slow to build from files. The product works the same without it."""

import marshal
import os
import sys
import zlib
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from qnnlogs.resources import READY_DIR

_MARSHAL_VERSION = 4  # every supported Python reads it, whichever built the wheel
_MISSING = object()

Files = Sequence[str | Path]


def cached(name: str, stamp: str, build: Callable[[], Any]) -> Any:
    """What `build` returns, which must be plain data, built again whenever the stamp changes."""
    try:
        path = _folder() / f"{zlib.crc32(os.fsencode(name)):08x}.cache"
    except RuntimeError:  # no home folder
        return build()
    if (data := _read(path, stamp)) is _MISSING:
        _write(path, stamp, data := build())
    return data


def ready_made(name: str, inputs: Files, build: Callable[[], Any], stamp: str = "") -> Any:
    """As `cached`, for data out of our own files. A wheel carries it, so even a first run builds nothing."""

    def unpack() -> Any:
        # An installer gives the files new times, so this stamp is of their content.
        content = 0
        for path in inputs:
            with suppress(OSError), open(path, "rb", buffering=0) as file:  # noqa: PTH123 - as in `stamp_of`
                place = os.fspath(path).replace(os.sep, "/").split("/")[-2:]  # an entry's id is its path
                content += zlib.crc32(file.read(), zlib.crc32(os.fsencode("/".join(place))))
        if (data := _read(READY_DIR / name, str(content))) is _MISSING:
            data = build()
        if into := os.environ.get("QNNLOGS_READY_MADE_INTO"):  # set by scripts/build_hook.py
            _write(Path(into, name), str(content), data)
        return data

    return cached(str(READY_DIR / name), stamp or stamp_of(inputs), unpack)


def stamp_of(inputs: Iterable[str | Path]) -> str:
    """A text that changes when one of the files does."""
    parts = [sys.version]
    for path in inputs:
        with suppress(OSError):
            status = os.stat(path)  # noqa: PTH116 - hundreds of Path objects would slow start-up
            parts.append(f"{path} {status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}")
    return "\n".join(parts)


def _read(path: Path, stamp: str) -> Any:
    with suppress(OSError, EOFError, ValueError, TypeError):
        body = memoryview(stored := path.read_bytes())[4:]
        if stored[:4] == _checksum(body, stamp):
            return marshal.loads(body)
    return _MISSING


def _write(path: Path, stamp: str, data: Any) -> None:
    draft = path.with_suffix(f".{os.getpid()}")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        body = marshal.dumps(data, _MARSHAL_VERSION)
        draft.write_bytes(_checksum(body, stamp) + body)
        draft.replace(path)  # in one step, since other runs may be reading it
    except OSError:
        with suppress(OSError):
            draft.unlink()


def _folder() -> Path:
    if chosen := os.environ.get("QNNLOGS_CACHE"):
        return Path(chosen)
    from platformdirs import user_cache_path

    return user_cache_path("qnnlogs", appauthor=False)


def _checksum(body: bytes | memoryview, stamp: str) -> bytes:
    """It fails for a damaged file, and for one that was built from other inputs."""
    return zlib.crc32(body, zlib.crc32(os.fsencode(stamp))).to_bytes(4)
