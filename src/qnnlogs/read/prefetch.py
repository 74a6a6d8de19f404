"""Reads a long file a little ahead, on another core. Reading releases Python's lock."""

from collections.abc import Iterator
from itertools import islice

WORTH_A_THREAD = 32 << 20  # bytes
CHUNKS_AT_ONCE = 8


def prefetched(chunks: Iterator[bytes]) -> Iterator[bytes]:
    from concurrent.futures import ThreadPoolExecutor

    def batch() -> list[bytes]:
        return list(islice(chunks, CHUNKS_AT_ONCE))

    with ThreadPoolExecutor(1) as pool:
        coming = pool.submit(batch)
        while ready := coming.result():
            coming = pool.submit(batch)
            yield from ready
