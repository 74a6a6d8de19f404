"""Chooses how each chunk's candidates are found: all lines of a short log, a prefilter in a long one."""

from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import closing
from functools import cached_property
from typing import TYPE_CHECKING

from qnnlogs.kb.load import Knowledge
from qnnlogs.logs.input.search import WORTH_NATIVE_CODE, native_for
from qnnlogs.logs.match.plan import plan_scan
from qnnlogs.logs.match.prefilter import Candidates, Prefilter, every_line
from qnnlogs.logs.parse.window import Window

if TYPE_CHECKING:
    from qnnlogs.logs.match.worker import ScanWorker

WORTH_A_PREFILTER = 1 << 20  # bytes; below this, trying each line is quicker than building one
WORTH_A_WORKER = 1 << 23
FEWEST_AHEAD, MOST_AHEAD = 4, 16  # chunks

Scanned = Iterator[tuple[Window, Candidates]]


class Scanner:
    def __init__(self, knowledge: Knowledge, size: int) -> None:
        self._knowledge = knowledge
        self._size = size  # of the log, as far as that is known

    def scan(self, windows: Iterable[Window], *, may_use_worker: bool) -> Scanned:
        rest = iter(windows)
        for window in rest:
            self._size = max(self._size, window.offset + len(window.chunk))
            if may_use_worker and self._size >= WORTH_A_WORKER and native_for(WORTH_NATIVE_CODE):
                from qnnlogs.logs.match.worker import start_worker

                may_use_worker = False
                if worker := start_worker(plan_scan(self._knowledge)):
                    with closing(worker):
                        yield window, self._candidates(window)  # while the worker starts
                        yield from self._with_worker(rest, worker)
                    return
            yield window, self._candidates(window)

    def _candidates(self, window: Window) -> Candidates:
        prefilter = self._prefilter if self._size >= WORTH_A_PREFILTER else None
        return prefilter.candidates(window.chunk) if prefilter else every_line(window.chunk)

    def _with_worker(self, windows: Iterator[Window], worker: "ScanWorker") -> Scanned:
        """This process scans a chunk itself only when the worker is behind."""
        waiting: deque[tuple[Window, Candidates | None]] = deque()

        def first() -> tuple[Window, Candidates]:
            window, found = waiting.popleft()
            return window, found or worker.answer() or self._candidates(window)

        for window in windows:
            waiting.append((window, None if worker.take(window.chunk) else self._candidates(window)))
            while len(waiting) > FEWEST_AHEAD and (
                waiting[0][1] or worker.has_answer or len(waiting) > MOST_AHEAD
            ):
                yield first()
        while waiting:
            yield first()

    @cached_property
    def _prefilter(self) -> Prefilter | None:
        return Prefilter(plan_scan(self._knowledge)) if native_for(WORTH_NATIVE_CODE) else None
