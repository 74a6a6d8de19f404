"""Turns a log's chunks into the lines that can matter, each with its record and its hits."""

import re
from collections.abc import Iterator
from functools import lru_cache

import stringzilla

from qnnlogs.kb.load import Knowledge
from qnnlogs.match.errors import error_of, is_anothers, is_loose, may_be_error, said_in
from qnnlogs.match.exact import ExactMatcher, Found, mark_rivals
from qnnlogs.match.fuzzy_hits import similar_hits
from qnnlogs.match.hit import LONGEST_TEXT, Hit, Line
from qnnlogs.match.multiline import Neighbours
from qnnlogs.match.scan import Scan
from qnnlogs.match.sieve import News, Sieve
from qnnlogs.match.voices import Voice
from qnnlogs.options import Options
from qnnlogs.parse.digits import mask_digits
from qnnlogs.parse.record import Record, parse_line
from qnnlogs.parse.window import Window

_LETTER = re.compile(r"[^\W\d]")


class LineMatcher:
    def __init__(self, knowledge: Knowledge, options: Options) -> None:
        self._knowledge = knowledge
        self._vocabulary = knowledge.vocabulary
        self._exact = _exact_matcher(knowledge).fresh()
        self._sieve = Sieve(self._exact, self._vocabulary, options)
        self._scan = Scan(knowledge, options.scanner)
        self.lines_read = 0
        self._last_line = 0  # the last that was read

    def warnings(self) -> list[str]:
        too_slow = sorted(self._exact.too_slow)
        return [f"The signature {text!r} took too long and was switched off." for text in too_slow]

    def read(self, window: Window) -> Iterator[Line]:
        chunk, news = window.chunk, self._sieve.news
        start, number = 0, self.lines_read
        if (spans := self._scan.spans(chunk)) is None:
            for raw, template in zip(chunk.split(b"\n")[:-1], mask_digits(chunk).split(b"\n"), strict=False):
                number += 1
                if raw and (new := news(raw, template)):
                    yield from self._read_with_start(window, number, start, raw, new)
                start += len(raw) + 1
            self.lines_read = number
            return
        for line_start, end in spans:
            if new := news(raw := chunk[line_start:end], mask_digits(raw)):
                number += stringzilla.count(chunk, b"\n", start, line_start)
                start = line_start
                yield from self._read_with_start(window, number + 1, start, raw, new)
        self.lines_read = number + stringzilla.count(chunk, b"\n", start)

    def read_message(self, number: int, text: str) -> Line | None:
        """A message that stands alone, such as one out of a trace."""
        return self._read_closely(Window(" ".join(text.split()).encode(errors="replace") + b"\n"), number)

    def _read_with_start(
        self, window: Window, number: int, start: int, raw: bytes, news: News
    ) -> Iterator[Line]:
        """An alarming line may be the end of a message whose start, on the line above, looks like nothing."""
        if (
            news.is_alarming
            and self._last_line < number - 1
            and (not news.scope or is_loose(mask_digits(raw)))
        ):
            above = window.line_above(start)
            if (line := self._read_closely(above, number - 1)) and line.hits:
                yield line
        self._last_line = number
        if line := self._read(window, number, start, raw, news):
            yield line

    def _read_closely(self, alone: Window, number: int) -> Line | None:
        if not (raw := alone.chunk[:-1]).strip():
            return None
        return self._read(alone, number, 0, raw, self._sieve.close_look(mask_digits(raw)))

    def _read(self, window: Window, number: int, start: int, raw: bytes, news: News) -> Line | None:
        rules, scope, is_alarming, voice = news
        text = raw.decode(errors="replace")
        found = self._exact.find(rules, text)
        if not (found or scope or is_alarming):
            return None
        around = Neighbours(self._exact, window, start, start + len(raw))
        record = voice.origin if voice else around.record(text, has_processes=self._sieve.has_processes)
        if record.pid is not None or record.package is not None:
            self._sieve.has_processes = True
        line = Line(number, text[:LONGEST_TEXT], record, scope == "qualcomm")
        may_hide_more = is_alarming and not _is_whole_event(found, text)
        matches = [(item, 0) for item in found]
        self._add_hits(
            line, matches + around.find_hidden(text, record, found) if may_hide_more else matches, voice
        )
        if is_alarming:
            said = said_in(record, self._vocabulary)
            speaker = self._scope_of_chain(around, record) if record.is_link else scope
            line.error = error_of(record, said, speaker, self._vocabulary)
            if (
                may_hide_more
                and (speaker or record.pid is None)
                and may_be_error(record, said, self._vocabulary)
                and not is_anothers(said, speaker)
            ):
                line.hits += similar_hits(line, self._exact, self._knowledge)
        for hit in line.hits:
            around.complete(hit)
        return line if line.hits or scope or line.error else None

    def _scope_of_chain(self, around: Neighbours, link: Record) -> str | None:
        """A link is as severe as the head of its chain, and is Qualcomm's if the chain is. Sets its level."""
        if not (chain := around.chain_above()):
            return None
        link.level = link.level or parse_line(chain[-1]).level
        return self._vocabulary.read(" ".join([*chain, link.message]).lower().encode()).scope

    def _add_hits(self, line: Line, matches: list[tuple[Found, int]], voice: Voice | None) -> None:
        """Each match comes with how many further lines it takes."""
        for (rule, match), extra_lines in matches:
            values, end_line = rule.signature.values(match), line.number + extra_lines
            hit = Hit(rule, line.number, end_line, line.text, values, match.start(), rule.scope)
            hit.end_column = 0 if extra_lines else match.end()
            line.hits.append(hit)
            if voice:
                voice.note(rule)
            if "starts" in rule.means or "turn" in rule.means:
                self._sieve.voices.forget()
        if len(matches) > 1:
            mark_rivals(line.hits, [match for (_, match), _ in matches])


def _is_whole_event(found: list[Found], text: str) -> bool:
    """Whether the line ends in the fixed words of an event, so that it is neither broken nor damaged.

    A verbose log has such lines for every node.
    """
    return any(
        rule.event and not _LETTER.search(text, rule.signature.fixed_spans(match)[-1][1])
        for rule, match in found
    )


@lru_cache(maxsize=2)
def _exact_matcher(knowledge: Knowledge) -> ExactMatcher:
    return ExactMatcher(knowledge.rules)
