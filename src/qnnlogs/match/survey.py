"""Finds the lines of a chunk that can matter, and their templates. Any other line could match nothing.

A helper process runs this too, so it imports little.
"""

import pickle
import sys
from collections.abc import Sequence
from itertools import accumulate
from typing import NamedTuple

import re2
import stringzilla

from qnnlogs.match.names import NameMask
from qnnlogs.parse.digits import mask_digits

DENSE_BYTES_PER_LINE = 600  # with lines passing more often than this, the scan saves nothing
DENSE_SAMPLE = 1 << 17
CHUNKS_BETWEEN_PROBES = 32


class Plan(NamedTuple):
    """What a surveyor needs of the knowledge base."""

    pattern: bytes  # it is found in every line that can matter
    words: list[bytes]  # these two say which words no mask may hide
    stems: list[str]


class Survey(NamedTuple):
    templates: list[bytes]  # each is as long as its line
    starts: Sequence[int]
    numbers: Sequence[int]  # from 1 in each chunk
    line_count: int


def every_line(chunk: bytes) -> Survey:
    templates = mask_digits(chunk).split(b"\n")[:-1]
    starts = list(accumulate([len(template) + 1 for template in templates[:-1]], initial=0))
    return Survey(templates, starts[: len(templates)], range(1, len(templates) + 1), len(templates))


class Surveyor:
    def __init__(self, plan: Plan) -> None:
        options = re2.Options()
        options.encoding = re2.Options.Encoding.LATIN1
        options.case_sensitive, options.never_capture, options.log_errors = False, True, False
        options.max_mem = 256 << 20  # with too little for its automaton, it is silently 60 times slower
        # Anchored, so that no second automaton is built and run to find where a match begins.
        self._next_line = re2.compile(rb"(?s:.*?)(?:%b)[^\n]*" % plan.pattern, options).match
        self._mask = NameMask(plan.words, plan.stems)
        self._skip = 0

    def survey(self, chunk: bytes) -> Survey:
        if self._skip:
            self._skip -= 1
            found = every_line(chunk)
        else:
            found = self._scan(chunk)
            if len(found.templates) * DENSE_BYTES_PER_LINE > len(chunk) >= DENSE_SAMPLE:
                self._skip = CHUNKS_BETWEEN_PROBES
        return found._replace(templates=list(map(self._mask.apply, found.templates)))

    def _scan(self, chunk: bytes) -> Survey:
        templates, starts, numbers = [], [], []
        done = number = 0
        while match := self._next_line(chunk, done):
            end = match.end()
            start = chunk.rfind(b"\n", 0, end) + 1
            number += stringzilla.count(chunk, b"\n", done, start) + 1
            templates.append(mask_digits(chunk[start:end]))
            starts.append(start)
            numbers.append(number)
            done = end + 1
        return Survey(templates, starts, numbers, number + stringzilla.count(chunk, b"\n", done))


def serve() -> None:
    """The helper's side: takes a plan, then answers each chunk with its survey until the input ends."""
    requests, answers = sys.stdin.buffer, sys.stdout.buffer
    surveyor = Surveyor(pickle.load(requests))
    while True:
        pickle.dump(surveyor.survey(pickle.load(requests)), answers)
        answers.flush()
