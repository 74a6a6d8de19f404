"""Finds the lines of a chunk that can matter, and their templates. Any other line could match nothing."""

import io
from collections.abc import Sequence
from itertools import accumulate, filterfalse
from typing import NamedTuple

from qnnlogs.logs.match.names import NameMask, word_finder
from qnnlogs.logs.parse.digits import DIGITS_AS_ZERO, mask_digits

MOST_REMEMBERED = 16 << 20  # bytes
BYTES_TO_KEEP_A_LINE = 100  # beside its text
DENSE_SHARE = 1 / 3  # with more lines passing than this, the scan saves nothing
DENSE_SAMPLE = 1 << 17  # bytes
CHUNKS_BETWEEN_PROBES = 32
MOST_DISTINCT_SHARE = 3 / 4  # with more lines that differ even so, masking their names saves nothing


class ScanPlan(NamedTuple):
    """What a prefilter needs of the knowledge base."""

    pattern: bytes  # it is found in every line that can matter
    masked_pattern: bytes  # and this one in such a line with its digits masked
    words: list[bytes]  # these two say which words no mask may hide
    stems: list[str]


class Candidates(NamedTuple):
    templates: list[bytes]  # each is as long as its line, and ends in its line break
    starts: Sequence[int]
    numbers: Sequence[int]  # from 1 in each chunk
    line_count: int
    words: Sequence[frozenset[bytes]] = ()  # the known ones of each, where nearly every template is new


def every_line(chunk: bytes) -> Candidates:
    lines = io.BytesIO(mask_digits(chunk)).readlines()
    return Candidates(
        lines, list(accumulate(map(len, lines), initial=0))[:-1], range(1, len(lines) + 1), len(lines)
    )


class Prefilter:
    """Scans only the lines that are new: with their digits masked, most lines of a log are repeats."""

    def __init__(self, plan: ScanPlan) -> None:
        from qnnlogs.logs import native

        self._through_next_find = native.line_finder(plan.masked_pattern)
        self._find_exactly = native.line_finder(plan.pattern)
        self._mask = NameMask(plan.words, plan.stems)
        self._words_of = word_finder(plan.words)
        self._idle: set[bytes] = set()  # masked lines that cannot matter
        self._templates: dict[bytes, bytes] = {}  # of the others
        self._by_digits: set[bytes] = set()  # those that matter only with certain digits
        self._remembered = 0
        self._unscanned_chunks = 0
        self._masks_help = True

    def candidates(self, chunk: bytes) -> Candidates:
        if self._unscanned_chunks:
            self._unscanned_chunks -= 1
            everything = every_line(chunk)
            if self._masks_help:
                return everything._replace(templates=list(map(self._mask.apply, everything.templates)))
            alike: dict[frozenset[bytes], frozenset[bytes]] = {}  # one object for each, which pickles once
            words = map(self._words_of, everything.templates)
            return everything._replace(words=[alike.setdefault(known, known) for known in words])
        found = self._scan(chunk)
        if len(chunk) >= DENSE_SAMPLE and len(found.starts) > found.line_count * DENSE_SHARE:
            self._unscanned_chunks = CHUNKS_BETWEEN_PROBES
            self._masks_help = len(set(found.templates)) < len(found.templates) * MOST_DISTINCT_SHARE
        return found

    def _scan(self, chunk: bytes) -> Candidates:
        from qnnlogs.logs import native

        if self._remembered > MOST_REMEMBERED:
            self._idle, self._templates, self._by_digits, self._remembered = set(), {}, set(), 0
        masked = bytes(native.translate(chunk, DIGITS_AS_ZERO))
        lines = list(filterfalse(self._idle.__contains__, io.BytesIO(masked)))
        self._learn(set(filterfalse(self._templates.__contains__, lines)))
        templates, starts, numbers = [], [], []
        start = number = 0
        for line in filter(self._templates.__contains__, lines):
            if not masked.startswith(line, start):
                passed, start = start, native.find(masked, b"\n" + line, start) + 1
                number += native.count(masked, b"\n", passed, start)
            end, number = start + len(line), number + 1
            if line not in self._by_digits or self._find_exactly(chunk[start:end]):
                templates.append(self._templates[line])
                starts.append(start)
                numbers.append(number)
            start = end
        return Candidates(templates, starts, numbers, number + native.count(masked, b"\n", start))

    def _learn(self, lines: set[bytes]) -> None:
        text, end = b"".join(lines), 0
        self._remembered += len(text) + BYTES_TO_KEEP_A_LINE * len(lines)
        while match := self._through_next_find(text, end):
            end = match.end()
            line = text[text.rfind(b"\n", 0, end - 1) + 1 : end]
            self._templates[line] = self._mask.apply(line)
            self._remembered += len(line)
            lines.remove(line)
            if not self._find_exactly(line):
                self._by_digits.add(line)
        self._idle |= lines
