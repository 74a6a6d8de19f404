"""`explain`: the report on a log or a trace."""

import os
import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field

from qnnlogs.api.common import PathName, Paths, knowledge_of, names_of, outgoing
from qnnlogs.api.told import Told
from qnnlogs.diagnose.build_report import diagnose
from qnnlogs.errors import InputError, NotTextError
from qnnlogs.evidence import Evidence
from qnnlogs.facts import facts_of
from qnnlogs.kb.load import Knowledge
from qnnlogs.kb.words import wording
from qnnlogs.logs.input.encoding import text_of
from qnnlogs.logs.input.inputs import Source, hidden_folders, open_sources, source_from_bytes
from qnnlogs.logs.options import Options
from qnnlogs.logs.reader import Progress, read_log
from qnnlogs.logs.saved_report import is_saved_report
from qnnlogs.prose.complaint import read_complaint
from qnnlogs.prose.opening import MOST_BYTES, is_a_complaint, prose_around, quoted_faults
from qnnlogs.prose.statements import read_statements
from qnnlogs.report import WORST_FIRST, Report

WORDS_NAME = "your words"

say = wording("report")


def explain(
    path: PathName,
    *,
    kb: Paths = (),
    pid: int | None = None,
    package: str | None = None,
    beside: Paths = (),
    platform: str | None = None,
    runtime: str | None = None,
    soc: str | None = None,
    tried: str | Iterable[str] = (),
    facts: Mapping[str, str] | None = None,
    encoding: str | None = None,
    redact: bool = False,
) -> Report:
    """Diagnose a log or trace: a file, a .gz, a .zip or a folder.

    Of several logs in an archive or folder, the report is that of the one with the worst verdict. `kb` adds
    folders of private entries, and `beside` the apps, models and traces that `--with` does. `platform`,
    `runtime`, `soc` and `tried` say what you know, and `facts` answers a report's other questions. `encoding`
    names the code page of a log that is not in Unicode.

    Raises `QnnlogsError` for a wrong call, and `InputError` for input that cannot be read.
    """
    name = os.fspath(path)
    told = Told(platform, runtime, soc, tried, facts or {})
    return Explainer(kb, pid, package, beside, redact, told, encoding=encoding).worst(
        open_sources(name), hidden_folders(name)
    )


def explain_text(
    text: str,
    *,
    source: str = "<text>",
    kb: Paths = (),
    pid: int | None = None,
    package: str | None = None,
    beside: Paths = (),
    platform: str | None = None,
    runtime: str | None = None,
    soc: str | None = None,
    tried: str | Iterable[str] = (),
    facts: Mapping[str, str] | None = None,
    redact: bool = False,
) -> Report:
    """As `explain`, for a log or trace held in a string. `source` is the name that the report shows."""
    log = Source.in_memory(source, text.encode(errors="replace"))
    told = Told(platform, runtime, soc, tried, facts or {})
    return Explainer(kb, pid, package, beside, redact, told).worst([log])


@dataclass(frozen=True)
class Explainer:
    """The options of `explain`, for a front end that shows each of many logs or follows a live one."""

    kb: Paths = ()
    pid: int | None = None
    package: str | None = None
    beside: Paths = ()
    redact: bool = False
    told: Told = field(default_factory=Told)
    hints: Mapping[str, str] = field(default_factory=dict)  # facts that yield to all that a log shows
    encoding: str | None = None
    said: str = ""  # the user's sentences, where they came apart from the log

    def report(self, source: Source, progress: Progress | None = None) -> Report:
        """`progress` is told the bytes that are done, and may raise to cancel."""
        knowledge = knowledge_of(self.kb)
        return self._diagnose(self._read(source, knowledge, progress), knowledge)

    def each(
        self, name: str, data: bytes | None = None, progress: Progress | None = None
    ) -> Iterator[Report | InputError]:
        """A result for each log in a file or, with `data`, in those bytes."""
        try:
            for source in open_sources(name) if data is None else source_from_bytes(name, data):
                try:
                    yield self.report(source, progress)
                except InputError as error:
                    yield error
        except InputError as error:
            yield error

    def worst(self, sources: Iterable[Source], warnings: Iterable[str] = ()) -> Report:
        """The report on the log with the worst verdict. It names what was left unread of the others."""
        knowledge = knowledge_of(self.kb)
        worst: Evidence | None = None
        least: int | None = None  # its place in WORST_FIRST
        errors: list[InputError] = []
        unread: list[tuple[str, list[str]]] = []
        for source in sources:
            try:
                evidence = self._read(source, knowledge)
            except InputError as error:
                errors.append(error)
                continue
            unread.append((source.name, [] if evidence.is_blank else evidence.unread))
            if worst:  # a single log is diagnosed only once
                order = WORST_FIRST.index(diagnose(evidence, knowledge).verdict)
                least = WORST_FIRST.index(diagnose(worst, knowledge).verdict) if least is None else least
                worst, least = (evidence, order) if order < least else (worst, least)
            else:
                worst = evidence
        if not worst:
            raise errors[0]
        others = Evidence(
            notes=[say("notes", "worst", count=len(unread))] if len(unread) > 1 else [],
            warnings=[*warnings, *(str(error) for error in errors if isinstance(error, NotTextError))],
            unread=[f"{name}: {text}" for name, texts in unread if name != worst.source for text in texts],
        )
        others.unread += [str(error) for error in errors if not isinstance(error, NotTextError)]
        return self._diagnose(worst + others, knowledge)

    def follow(self, path: str) -> Iterator[Report]:
        """A report whenever a fault appears or a rerun goes well, and a last one if anything is new."""
        from qnnlogs.logs.follow import follow_log

        knowledge = knowledge_of(self.kb)
        last: Report | None = None
        known: set[tuple[str, int]] = set()
        for evidence, is_end in follow_log(path, knowledge, Options(self.pid, self.package, self.encoding)):
            report = self._diagnose(self._with_context(evidence, knowledge), knowledge)
            causes = (item for item in report.diagnoses if item.role in ("cause", "contributing"))
            faults = {(item.id, item.evidence[0].line) for item in causes}
            is_mended = report.verdict == "healthy" and last is not None and last.verdict != "healthy"
            if faults - known or is_mended or (is_end and report != last):
                yield (last := report)
            known = faults

    def ask(self, given: str | bytes) -> Report:
        """The report on a complaint in words."""
        text = given if isinstance(given, str) else text_of(given)
        if len(data := text.encode(errors="replace")) > MOST_BYTES:
            raise InputError(say("asking", "too_long", size=MOST_BYTES >> 10))
        if not text.strip():
            raise InputError(say("asking", "empty"))
        knowledge = knowledge_of(self.kb)
        log = read_log(Source.in_memory(WORDS_NAME, re.sub(rb"[\0-\10\16-\37]", b" ", data)), knowledge)
        return self._diagnose(self._as_words(data.decode(), log, knowledge), knowledge)

    def _read(self, source: Source, knowledge: Knowledge, progress: Progress | None = None) -> Evidence:
        if is_saved_report(source):  # its quotes and advice would be taken for a run's lines
            raise NotTextError(say("notes", "saved_report", name=source.name))
        log = read_log(source, knowledge, Options(self.pid, self.package, self.encoding), progress)
        prose = prose_around(log.opening)
        if is_a_complaint(prose, log):
            words = self._as_words(prose.text, log, knowledge)
            is_named = words.complaint and words.complaint.text
            if is_named or (prose.is_personal and not any(run.errors for run in log.runs)):
                return words
        if self.said:
            prose = prose._replace(text=self.said, is_personal=True)
        is_a_log = prose.text and "log" in log.kinds
        return self._with_context(log, knowledge, read_statements(prose, knowledge) if is_a_log else None)

    def _as_words(self, text: str, log: Evidence, knowledge: Knowledge) -> Evidence:
        told = self.told.evidence(knowledge)
        quoted = Evidence(source=log.source, hits=quoted_faults(log), line_of=log.line_of, unread=log.unread)
        words = read_complaint(text, knowledge, told + Evidence(is_qualcomm=bool(quoted.hits or self.beside)))
        words += Evidence(facts=facts_of(self.hints, "hinted"))
        return self._with_files(quoted + words, knowledge) if words.complaint else quoted + words

    def _with_context(
        self, evidence: Evidence, knowledge: Knowledge, said: Evidence | None = None
    ) -> Evidence:
        evidence += self.told.evidence(knowledge) + (said or Evidence())
        return self._with_files(evidence + Evidence(facts=facts_of(self.hints, "hinted")), knowledge)

    def _with_files(self, evidence: Evidence, knowledge: Knowledge) -> Evidence:
        if paths := names_of(self.beside):
            from qnnlogs.api.check import read_beside  # its readers are slow to import

            evidence += read_beside(paths, evidence, knowledge)
        return evidence

    def _diagnose(self, evidence: Evidence, knowledge: Knowledge) -> Report:
        return outgoing(diagnose(evidence, knowledge), redact=self.redact)
