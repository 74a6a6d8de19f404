"""The way through: read, scan, parse, match, rank, report."""

from collections.abc import Callable, Iterator
from itertools import chain

from qnnlogs.diagnose.summary import conclude
from qnnlogs.kb.load import Knowledge
from qnnlogs.match.hit import Line
from qnnlogs.match.lines import LineMatcher
from qnnlogs.options import Options
from qnnlogs.parse.line_numbers import LineNumbers
from qnnlogs.parse.record import Record
from qnnlogs.parse.unwrap import unwrap
from qnnlogs.parse.window import Window, windows
from qnnlogs.read import limits
from qnnlogs.read.decode import head_text, text_chunks, whole_lines
from qnnlogs.read.inputs import Source
from qnnlogs.report import Report
from qnnlogs.runs.attempts import Collector
from qnnlogs.runs.outside import Outside
from qnnlogs.traces.detect import (
    MAX_TRACE_BYTES,
    looks_like_trace,
    read_trace,
    refuse_binary,
    up_to_the_limit,
)
from qnnlogs.traces.trace import Trace

Progress = Callable[[int], None]


class Analysis:
    """Takes a log piece by piece, and can give its report at any point."""

    def __init__(self, name: str, knowledge: Knowledge, options: Options) -> None:
        self.warnings: list[str] = []
        self.numbers = LineNumbers()  # a `Line` has the log's number, and the report the input's
        self._name, self._knowledge, self._options = name, knowledge, options
        self._collector = Collector(knowledge.vocabulary, options.pid)
        self._matcher = LineMatcher(knowledge, options, self._collector.keeps_values)
        self._has_text = False
        self.trace: Trace | None = None
        self._outside = Outside()

    def read(self, source: Source, progress: Progress | None = None) -> Iterator[Line]:
        """Takes in the whole source, and yields each line that can matter on the way."""
        refuse_binary(source.head, source.name)
        if looks_like_trace(head_text(source)):
            chunks = self._try_as_trace(source)
            if self.trace:
                yield from self._add_trace(self.trace)
                return
        else:
            chunks = text_chunks(source, self.warnings, line_limit=limits.RECORD_BYTES)
        lines = whole_lines(unwrap(chunks, self.numbers), limits.LINE_BYTES, self.warnings)
        for window in self._matcher.scan.ahead(windows(lines), source.size or 0):
            yield from self.add(window)
            if progress:
                progress(window.offset + len(window.chunk))

    def add(self, window: Window) -> Iterator[Line]:
        self._has_text = self._has_text or not window.chunk.isspace()
        for line in self._matcher.read(window):
            self._collector.add(line)
            yield line
        self._collector.lines_read = self._matcher.lines_read

    def add_outside(self, outside: Outside) -> None:
        """Adds evidence from beyond the log, after it is read. It is enough for a report by itself."""
        self._outside, self._has_text = outside, True
        if not any(attempt.process.uses_qualcomm for attempt in self._collector.attempts):
            self._collector.add(Line(1, "", Record(), names_qualcomm=True))
        for path, text in outside.messages:
            if line := self._matcher.read_message(0, text):
                self._collector.add_to_last_run(line, path)

    def report(self) -> Report:
        report = conclude(
            self._name, self._collector, self._knowledge, self._options, self.trace, self._outside
        )
        report = self.numbers.restore(report)
        if not self._has_text:
            report.summary = "The input is empty."
        problems = [f"Left out of the knowledge base: {problem}" for problem in self._knowledge.problems]
        report.warnings += self.warnings + self._matcher.warnings() + problems
        return report

    def _try_as_trace(self, source: Source) -> Iterator[bytes]:
        """Sets `trace`, or else returns the chunks, to be read as a log."""
        chunks = text_chunks(source, self.warnings, line_limit=MAX_TRACE_BYTES + 1)
        data, rest = up_to_the_limit(chunks)
        self.trace = read_trace(data, is_cut=bool(rest))
        return (
            iter(())
            if self.trace
            else whole_lines(chain([data, rest], chunks), MAX_TRACE_BYTES + 1, self.warnings)
        )

    def _add_trace(self, trace: Trace) -> Iterator[Line]:
        self._has_text = True
        self.warnings += trace.warnings
        self._collector.add(Line(1, "", Record(), names_qualcomm=trace.qualcomm))
        for number, text in trace.messages:
            if line := self._matcher.read_message(number, text):
                self._collector.add(line)
                yield line


def analyze(
    source: Source, knowledge: Knowledge, options: Options | None = None, progress: Progress | None = None
) -> Report:
    analysis = Analysis(source.name, knowledge, options or Options())
    for _ in analysis.read(source, progress):
        pass
    if options and options.beside:
        from qnnlogs.analyze.checking import report_with  # its readers are slow to import

        return report_with(analysis, options.beside, knowledge)
    return analysis.report()
