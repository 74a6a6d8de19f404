"""What the lines around a line add to it: its header, the rest of its message, and values."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain, dropwhile, islice, pairwise, takewhile, zip_longest
from os.path import commonprefix
from typing import NamedTuple

from qnnlogs.hits import Hit
from qnnlogs.logs.match.exact import ExactMatcher, Found
from qnnlogs.logs.match.hit import LONGEST_TEXT
from qnnlogs.logs.parse.digits import masked
from qnnlogs.logs.parse.record import Record, parse_line
from qnnlogs.logs.parse.window import Window

NEARBY_LINES = 10
MOST_JOINED_LINES = 4
# A value of more words is more likely the rest of one message and the start of another.
MOST_WORDS_OF_A_BROKEN_VALUE = 10
LONGEST_BLOCK = 40

_PASTE_MARKS = re.compile(r"\*\*(?=\w)|(?<=[\w:.])\*\*|\\n(?=[A-Z \[])|\\(?=[\"'])")
_QUOTE_MARKS = re.compile(r"^(?:\s|>(?!=))+")
_PREFIX = re.compile(r".*[]>|:] ")
_LINK = "└"


class Hidden(NamedTuple):
    found: Found
    text: str  # that it was found in
    more_lines: int


@dataclass(slots=True)
class Neighbours:
    matcher: ExactMatcher
    window: Window
    start: int
    end: int
    _nearby: list[str] | None = None

    def above(self, count: int) -> list[str]:
        return self.window.lines_before(self.start, count)

    def below(self, count: int) -> list[str]:
        return self.window.lines_after(self.end, count)

    def chain_above(self) -> list[str]:
        """The links above a link, nearest first, and then the head of their chain."""
        above = self.above(NEARBY_LINES)
        return above[: 1 + len(list(takewhile(_is_in_chain, above)))]

    def inherit_header(self, record: Record, text: str) -> None:
        """A line without a header of its own belongs to the header above it, if it continues that."""
        is_indented = text[:1] in " \t"
        for line in takewhile(str.strip, self.above(LONGEST_BLOCK)):
            if line.startswith("[ ") or line[0].isdigit() or (is_indented and line[:8].strip()):
                head = parse_line(line)
                is_heading = head.is_heading or bool(head.pid and not head.message)
                if is_heading or (is_indented and (head.pid or head.package)):
                    record.pid, record.tag, record.package = head.pid, head.tag, head.package
                    record.time, record.component = head.time, record.component or head.tag
                    record.level = record.level or (head.level if is_heading else None)
                    break
                if head.pid:  # a heading does not reach past the next line that has its own header
                    break
                is_indented = False

    def find_hidden(self, text: str, record: Record, found: list[Found]) -> list[Hidden]:
        """Matches that Markdown marks or a line break hid."""
        has_marks = "*" in text or "\\" in text
        plain = (
            _PASTE_MARKS.sub(lambda mark: " " * (mark[0] == "\\n"), text) if has_marks else text
        ).rstrip()
        versions = [(0, plain)] if len(plain) != len(text.rstrip()) else []
        joined = [plain]
        for count, rest in self._continuations(text, record):
            joined = [start + space + rest for start in joined for space in (" ", "")]
            versions += [(count, version) for version in joined]
        if not versions:
            return []
        # One look at the lines with and without spaces between them finds the rules for every mix.
        seen = {item.rule for item in found}
        rules = [it for it in self.matcher.candidates_in_text(f"{joined[0]} {joined[-1]}") if it not in seen]
        hidden: list[Hidden] = []
        for count, version in versions if rules else ():
            for item in self.matcher.find(rules, version):
                if not count or _runs_on(item, version, len(plain)):
                    rules.remove(item.rule)
                    hidden.append(Hidden(item, version, count))
        return hidden

    def _continuations(self, text: str, record: Record) -> Iterator[tuple[int, str]]:
        """The text of each line below with which the message may go on, and how far below it is."""
        below = enumerate(self.below(NEARBY_LINES), 1)
        # A line that was mended after a terminal or PowerShell broke it has its emptied rows below it.
        for count, line in islice(dropwhile(lambda row: not row[1], below), MOST_JOINED_LINES - 1):
            following = parse_line(line)
            if not following.message or following.component != following.tag:
                return
            # A message can go on with "Error: 5000", so a level alone does not end it.
            if not (following.time or following.pid or following.tag):
                rest = _QUOTE_MARKS.sub("", line) if following.headers else _without_prefix_of(text, line)
                yield count, rest.rstrip()
            elif (following.pid, following.tag) == (record.pid, record.tag):
                yield count, following.message  # a CI job or logcat repeats the header
            else:
                return

    def extend(self, hit: Hit) -> None:
        """Adds the lines that the message runs over."""
        text, extra = hit.text, hit.end_line - hit.line
        below = self.below(NEARBY_LINES)
        extra += max(
            (n for n, line in enumerate(takewhile(_is_in_chain, below[extra:]), 1) if line), default=0
        )
        above = self.chain_above() if _is_link(text) else []
        hit.line, hit.end_line = hit.line - len(above), hit.line + extra
        hit.column += sum(len(line[:LONGEST_TEXT]) + 1 for line in above)
        hit.text = "\n".join(line[:LONGEST_TEXT] for line in (*reversed(above), text, *below[:extra]))

    def with_nearby_values(self, hit: Hit) -> dict[str, str]:
        values = hit.values
        for signature in hit.rule.nearby:
            if values.keys() >= signature.names:
                continue
            for lines in self._outwards(hit.text):
                if signature.may_match(masked("\n".join(lines)).lower()):
                    matches = (self.matcher.search(signature, line) for line in lines if line)
                    if match := next(filter(None, matches), None):
                        values = signature.values(match) | values
                        break
        return values

    def _outwards(self, text: str) -> Iterator[list[str]]:
        """The line itself, which mostly has the values, and then those around it, nearest first."""
        yield [text]
        yield self.below(1) + self.above(1)
        if self._nearby is None:
            sides = zip_longest(self.below(NEARBY_LINES)[1:], self.above(NEARBY_LINES)[1:], fillvalue="")
            self._nearby = list(chain.from_iterable(sides))
        yield self._nearby


def _without_prefix_of(above: str, line: str) -> str:
    """A prefix that we do not know shows by standing before both lines."""
    prefix = _PREFIX.match(commonprefix([masked(above), masked(line)]))  # noqa: RUF071 - these are no paths
    return line[prefix.end() :] if prefix else line


def _runs_on(item: Found, text: str, line_end: int) -> bool:
    """Whether a match crosses the end of the first line. One that lies wholly in a later line is its own."""
    spans = item.fixed
    holes = (text[end:start] for (_, end), (start, _) in pairwise(spans) if start > line_end)
    is_broken = spans[0][0] < line_end < spans[-1][1]
    return is_broken and all(len(hole.split()) <= MOST_WORDS_OF_A_BROKEN_VALUE for hole in holes)


def _is_link(line: str) -> bool:
    return _LINK in line and parse_line(line).is_link


def _is_in_chain(line: str) -> bool:
    """The rows of a wrapped line are left empty below it."""
    return not line or _is_link(line)
