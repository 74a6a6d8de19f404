"""Finds the lines of a chunk that can matter. Any line that it passes over could match nothing."""

import os
import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from typing import Any

from qnnlogs.errors import QnnlogsError
from qnnlogs.kb.load import Knowledge
from qnnlogs.match.exact import words_of
from qnnlogs.options import Scanner

WORTH_A_SCAN = 1 << 21  # bytes; below this, trying each line is quicker than building a scanner
DENSE_BYTES_PER_LINE = 600  # with lines passing more often than this, the scan saves nothing
DENSE_SAMPLE = 1 << 17
CHUNKS_BETWEEN_PROBES = 32

Sought = set[tuple[bytes, bytes]]  # each literal, with a whole word that its lines hold, or b""
Finder = Callable[[bytes], list[int]]  # a position inside each line that holds a literal


class Scan:
    def __init__(self, knowledge: Knowledge, scanner: Scanner) -> None:
        self._knowledge = knowledge
        self._scanner = os.environ.get("QNNLOGS_SCANNER", "auto") if scanner == "auto" else scanner
        if self._scanner not in ("auto", "native", "portable", "off"):
            raise QnnlogsError("QNNLOGS_SCANNER must be auto, native, portable or off")
        self._finder: Finder | None = None
        self._bytes_seen = 0
        self._skip = 0

    def spans(self, chunk: bytes, start: int) -> Iterator[tuple[int, int]] | None:
        """Where each line after `start` that can matter begins and ends, or None for "try them all"."""
        self._bytes_seen += len(chunk)
        is_short = self._scanner == "auto" and self._bytes_seen < WORTH_A_SCAN
        if self._scanner == "off" or is_short:
            return None
        if self._skip:
            self._skip -= 1
            return None
        self._finder = self._finder or self._build()
        return self._lines_at(chunk, start, sorted(self._finder(chunk)))

    def _lines_at(self, chunk: bytes, end: int, positions: list[int]) -> Iterator[tuple[int, int]]:
        passed = 0
        for position in positions:
            if position >= end:
                start = chunk.rfind(b"\n", 0, position) + 1
                end = chunk.find(b"\n", position)
                passed += 1
                yield start, end
        if passed * DENSE_BYTES_PER_LINE > len(chunk) >= DENSE_SAMPLE:
            self._skip = CHUNKS_BETWEEN_PROBES

    def _build(self) -> Finder:
        sought = {(anchor.encode(), b"") for anchor in self._knowledge.vocabulary.anchors}
        for rule in self._knowledge.rules:
            pairs = zip(rule.signature.literals, rule.signature.keys, strict=True)
            sought |= {(literal.encode(), key.encode()) for literal, key in pairs}
        if self._scanner != "portable":
            try:
                return _native_finder(sought)
            except Exception as error:  # not installed, or this CPU lacks the instructions that it needs
                if self._scanner == "native":
                    raise QnnlogsError(f"the native scanner cannot be used: {error}") from None
        return _portable_finder(sought)


def _native_finder(sought: Sought) -> Finder:
    import hyperscan

    database = hyperscan.Database()
    literals = sorted({literal for literal, _ in sought})
    database.compile(expressions=literals, flags=hyperscan.HS_FLAG_CASELESS, literal=True)

    def note(_id: int, _start: int, end: int, _flags: int, positions: Any) -> None:
        positions.append(end - 1)

    def find(chunk: bytes) -> list[int]:
        positions: list[int] = []
        database.scan(chunk, match_event_handler=note, context=positions)
        return positions

    return find


def _portable_finder(sought: Sought) -> Finder:
    """A chunk has few distinct words, and few literals have all of theirs among them."""
    by_key: defaultdict[bytes, list[tuple[bytes, set[bytes], list[bytes]]]] = defaultdict(list)
    for literal, key in sought:
        inner = set(re.findall(rb"(?<=[^a-z])[a-z]+(?=[^a-z])", literal))
        # The words at a literal's edges may be parts of longer ones.
        by_key[key].append(
            (literal, inner, [word for word in words_of(literal) if word not in {key, *inner}])
        )

    def find(chunk: bytes) -> list[int]:
        lowered = chunk.lower()
        words = {b"", *words_of(lowered)}
        joined = b" ".join(words)
        possible = {
            literal
            for key in by_key.keys() & words
            for literal, inner, edges in by_key[key]
            if inner <= words and all(edge in joined for edge in edges)
        }
        return [position for literal in possible for position in _lines_with(literal, lowered)]

    return find


def _lines_with(literal: bytes, text: bytes) -> Iterator[int]:
    position = text.find(literal)
    while position >= 0:
        yield position
        position = text.find(literal, text.index(b"\n", position))
