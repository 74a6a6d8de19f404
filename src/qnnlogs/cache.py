"""A start-up cache for what is slow to build from files. The product works the same without it."""

import marshal
import os
import sys
import zlib
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any


def cached(name: str, stamp: str, build: Callable[[], Any]) -> Any:
    """What `build` returns, which must be plain data, built again whenever the stamp changes."""
    try:
        path = _folder() / f"{zlib.crc32(os.fsencode(name)):08x}.cache"
    except RuntimeError:  # no home folder
        return build()
    with suppress(OSError, EOFError, ValueError, TypeError):
        checksum, body = (stored := path.read_bytes())[:4], stored[4:]
        if checksum == _checksum(body, stamp):
            return marshal.loads(body)
    data = build()
    draft = path.with_suffix(f".{os.getpid()}")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        body = marshal.dumps(data)
        draft.write_bytes(_checksum(body, stamp) + body)
        draft.replace(path)  # in one step, since other runs may be reading it
    except OSError:
        with suppress(OSError):
            draft.unlink()
    return data


def stamp_of(inputs: Iterable[str | Path]) -> str:
    """A text that changes when one of the files does."""
    parts = [sys.version]
    for path in inputs:
        with suppress(OSError):
            status = os.stat(path)  # noqa: PTH116 - hundreds of Path objects would slow start-up
            parts.append(f"{path} {status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}")
    return "\n".join(parts)


def _folder() -> Path:
    if chosen := os.environ.get("QNNLOGS_CACHE"):
        return Path(chosen)
    from platformdirs import user_cache_path

    return user_cache_path("qnnlogs", appauthor=False)


def _checksum(body: bytes, stamp: str) -> bytes:
    """It fails for a damaged file, and for one that was built from other inputs."""
    return zlib.crc32(body, zlib.crc32(os.fsencode(stamp))).to_bytes(4)
