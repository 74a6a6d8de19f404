"""Reads a log, or a trace, into evidence."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import starmap
from typing import NamedTuple

from qnnlogs.evidence import Evidence
from qnnlogs.kb.load import Knowledge
from qnnlogs.kb.words import wording
from qnnlogs.logs.input.inputs import Source
from qnnlogs.logs.input.limits import HEAD_BYTES
from qnnlogs.logs.match.hit import Line
from qnnlogs.logs.match.lines import LineMatcher
from qnnlogs.logs.match.scan import Scanner
from qnnlogs.logs.options import Options
from qnnlogs.logs.parse.window import Window, windows
from qnnlogs.logs.runs.attempts import Collector
from qnnlogs.logs.runs.evidence import evidence_of
from qnnlogs.logs.unwrap.filters import unwrap
from qnnlogs.logs.unwrap.line_numbers import LineNumbers
from qnnlogs.report import Event
from qnnlogs.traces.detect import read_source
from qnnlogs.traces.trace import Trace

Progress = Callable[[int], None]

say = wording("report")


class Chunk(NamedTuple):
    """A piece of the log that has been read."""

    window: Window
    starts: Sequence[int]  # of the lines in it that were looked at
    lines: list[Line]  # those that matter


class LogReader:
    """Takes a log chunk by chunk, and can give its evidence at any point."""

    def __init__(self, source: Source, knowledge: Knowledge, options: Options) -> None:
        if options.encoding:
            source.use_encoding(options.encoding)
        self.unread: list[str] = []
        self.numbers = LineNumbers()  # a `Line` has the log's number, and the report the input's
        self.trace: Trace | None = None
        self._source, self._knowledge, self._options = source, knowledge, options
        self._collector = Collector(knowledge.vocabulary, options.pid)
        self._matcher = LineMatcher(knowledge, options, self._collector)
        self._has_text = False
        self._opening = b""

    def read(
        self, progress: Progress | None = None, on_event: Callable[[Event], object] | None = None
    ) -> Iterator[Chunk]:
        """Takes in the whole source. A long trace gives `on_event` its events."""
        if isinstance(content := read_source(self._source, self.unread, on_event), Trace):
            self.trace, self._has_text = content, True
            yield Chunk(Window(b""), (), self._collect(starmap(self._matcher.read_message, content.messages)))
            return
        for chunk in self.read_chunks(content, may_use_worker=not self._source.is_in_memory):
            yield chunk
            if progress:
                progress(chunk.window.offset + len(chunk.window.chunk))

    def read_chunks(self, chunks: Iterable[bytes], *, may_use_worker: bool = False) -> Iterator[Chunk]:
        scanner, text = Scanner(self._knowledge, self._source.size or 0), unwrap(chunks, self.numbers)
        for window, candidates in scanner.scan(windows(text), may_use_worker=may_use_worker):
            self._has_text = self._has_text or bool(window.chunk and not window.chunk.isspace())
            self._opening += window.chunk[: HEAD_BYTES - len(self._opening)]
            yield Chunk(window, candidates.starts, self._collect(self._matcher.read(window, candidates)))

    def _collect(self, found: Iterable[Line | None]) -> list[Line]:
        lines = []
        for line in filter(None, found):
            self._collector.add(line)  # before the next is matched, which asks what is still kept
            lines.append(line)
        return lines

    def evidence(self) -> Evidence:
        """What the log has shown so far."""
        evidence = evidence_of(self._collector, self._knowledge, self._options)
        if self.trace:
            evidence = self.trace.evidence() + evidence
        if not self._has_text:
            empty = say("summaries", "empty")
            evidence = Evidence(is_blank=True, summaries={"unrelated": empty}, unread=[empty])
        return evidence + Evidence(
            source=self._source.name,
            kinds=set() if self.trace else {"log"},
            line_of=self.numbers.of_input,
            opening=self._opening.decode(errors="replace"),
            unread=self.unread + self._matcher.warnings(),
            warnings=self._source.warnings,
        )


def read_log(
    source: Source, knowledge: Knowledge, options: Options | None = None, progress: Progress | None = None
) -> Evidence:
    reader = LogReader(source, knowledge, options or Options())
    for _ in reader.read(progress):
        pass
    return reader.evidence()
