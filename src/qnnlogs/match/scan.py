"""Finds the lines of a chunk that can matter. Any line that it passes over could match nothing."""

import os
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator

from qnnlogs.errors import QnnlogsError
from qnnlogs.kb.load import Knowledge
from qnnlogs.match.errors import LEVELS, LOGCAT_STARTS
from qnnlogs.options import Scanner

WORTH_A_SCAN = 1 << 21  # bytes; below this, trying each line is quicker than building a scanner
DENSE_BYTES_PER_LINE = 600  # with lines passing more often than this, the scan saves nothing
DENSE_SAMPLE = 1 << 17
CHUNKS_BETWEEN_PROBES = 32

Finder = Callable[[bytes], list[int]]  # a position inside each line that is sought


class Scan:
    def __init__(self, knowledge: Knowledge, scanner: Scanner) -> None:
        self._knowledge = knowledge
        self._scanner = os.environ.get("QNNLOGS_SCANNER", "auto") if scanner == "auto" else scanner
        if self._scanner not in ("auto", "native", "portable", "off"):
            raise QnnlogsError("QNNLOGS_SCANNER must be auto, native, portable or off")
        self._finder: Finder | None = None
        self._bytes_seen = 0
        self._skip = 0

    def spans(self, chunk: bytes) -> Iterator[tuple[int, int]] | None:
        """Where each line that can matter begins and ends, or None for "try them all"."""
        self._bytes_seen += len(chunk)
        is_short = self._scanner == "auto" and self._bytes_seen < WORTH_A_SCAN
        if self._scanner == "off" or is_short:
            return None
        if self._skip:
            self._skip -= 1
            return None
        self._finder = self._finder or self._build()
        return self._lines_at(chunk, sorted(self._finder(chunk)))

    def _lines_at(self, chunk: bytes, positions: list[int]) -> Iterator[tuple[int, int]]:
        passed = end = 0
        for position in positions:
            if position >= end:
                start = chunk.rfind(b"\n", 0, position) + 1
                end = chunk.find(b"\n", position)
                passed += 1
                yield start, end
        if passed * DENSE_BYTES_PER_LINE > len(chunk) >= DENSE_SAMPLE:
            self._skip = CHUNKS_BETWEEN_PROBES

    def _build(self) -> Finder:
        vocabulary = self._knowledge.vocabulary
        literals = {*vocabulary.anchors}.union(*(rule.signature.literals for rule in self._knowledge.rules))
        patterns = [_escaped(literal) for literal in sorted(literals)]
        trouble = "|".join(_escaped(word.strip("*")) for word in vocabulary.trouble_words)
        # The second way lets in a word that begins just where the line parts from logcat's.
        patterns.append(rf"(?m:^)(?:{_unlike(LOGCAT_STARTS)}[^\n]*|[0-9 :.-]*[^\n]?)(?:{trouble})")
        return _finder(patterns)


def _escaped(literal: str) -> str:
    return "".join(
        chr(byte) if chr(byte).isalnum() and byte < 128 else rf"\x{byte:02x}" for byte in literal.encode()
    )


def _unlike(starts: Iterable[str]) -> str:
    """A pattern for a line's start, up to where it differs from all of these: no engine looks ahead."""
    rests: defaultdict[str, list[str]] = defaultdict(list)
    for start in starts:
        rests[{"0": "0-9", "L": LEVELS}.get(start[0]) or _escaped(start[0])].append(start[1:])
    ways = [f"(?-i:[{first}]){_unlike(rest)}" for first, rest in rests.items() if all(rest)]
    return "(?:" + "|".join([rf"(?-i:[^{''.join(rests)}\n])", *ways]) + ")"


def _finder(patterns: list[str]) -> Finder:
    import re2

    options = re2.Options()
    options.encoding = re2.Options.Encoding.LATIN1
    options.case_sensitive, options.never_capture, options.log_errors = False, True, False
    options.max_mem = 256 << 20  # with too little for its automaton, it is silently 60 times slower
    search = re2.compile("|".join(patterns).encode(), options).search

    def find(chunk: bytes) -> list[int]:
        positions: list[int] = []
        start = 0
        while match := search(chunk, start):
            positions.append(match.end() - 1)
            start = chunk.index(b"\n", positions[-1]) + 1
        return positions

    return find
