"""What the lines around a line add to it: its header, the rest of its message, and values."""

import re
from dataclasses import dataclass
from itertools import chain, dropwhile, islice, pairwise, takewhile, zip_longest

from qnnlogs.kb.rule import Rule
from qnnlogs.match.exact import ExactMatcher, Found
from qnnlogs.match.hit import LONGEST_TEXT, Hit
from qnnlogs.parse.record import Record, parse_line
from qnnlogs.parse.window import Window

NEARBY_LINES = 10
MOST_JOINED_LINES = 4
LONGEST_BROKEN_VALUE = 70  # a longer one is more likely the rest of one message and the start of another
LONGEST_BLOCK = 40

_PASTE_MARKS = re.compile(r"\*\*(?=\w)|(?<=[\w:.])\*\*|\\n(?=[A-Z \[])|\\(?=[\"'])")
_LINK = "└"


@dataclass(slots=True)
class Neighbours:
    matcher: ExactMatcher
    window: Window
    start: int
    end: int

    def above(self, count: int) -> list[str]:
        return self.window.lines_before(self.start, count)

    def below(self, count: int) -> list[str]:
        return self.window.lines_after(self.end, count)

    def chain_above(self) -> list[str]:
        """The links above a link, nearest first, and then the head of their chain."""
        above = self.above(NEARBY_LINES)
        return above[: 1 + len(list(takewhile(_is_link, above)))]

    def record(self, text: str, *, has_processes: bool) -> Record:
        """A line without a header of its own belongs to the header above it, if it continues that."""
        record = parse_line(text)
        if record.pid is not None or record.time is not None or not has_processes:
            return record
        is_indented = text[:1] in " \t"
        for line in takewhile(str.strip, self.above(LONGEST_BLOCK)):
            if line.startswith("[ ") or (is_indented and line[:8].strip()):
                head = parse_line(line)
                if head.is_heading or (is_indented and (head.pid or head.package)):
                    record.pid, record.tag, record.package = head.pid, head.tag, head.package
                    record.time, record.component = head.time, record.component or head.tag
                    record.level = record.level or (head.level if head.is_heading else None)
                    break
                is_indented = False
        return record

    def find_hidden(self, text: str, record: Record, found: list[Found]) -> list[tuple[Found, int]]:
        """Matches that Markdown marks or a line break hid, each with how many more lines it takes."""
        seen = {rule for rule, _ in found}
        plain = _PASTE_MARKS.sub(lambda mark: " " * (mark[0] == "\\n"), text).rstrip()
        versions = [(0, plain)] if len(plain) != len(text.rstrip()) else []
        joined = [plain]
        is_settled = any(rule.is_settled for rule in seen)
        below = enumerate([] if is_settled else self.below(NEARBY_LINES), 1)
        # A line that was mended after a terminal or PowerShell broke it has its emptied rows below it.
        for count, line in islice(dropwhile(lambda row: not row[1], below), MOST_JOINED_LINES - 1):
            following = parse_line(line)
            if not following.message or following.component != following.tag:
                break
            # A message can go on with "Error: 5000", so a level alone does not end it.
            rest = line.lstrip("> \t").rstrip()
            if following.time or following.pid or following.tag:
                # A CI job or logcat puts the same header before each line of a message.
                if (following.pid, following.tag) != (record.pid, record.tag):
                    break
                rest = following.message
            joined = [start + space + rest for start in joined for space in (" ", "")]
            versions += [(count, version) for version in joined]
        hidden: list[tuple[Found, int]] = []
        for count, version in versions:
            rules = self.matcher.candidates_in_text(version)
            for rule, match in self.matcher.find((rule for rule in rules if rule not in seen), version):
                spans = rule.signature.fixed_spans(match)
                # A match that lies wholly in a later line is that line's own.
                is_broken = spans[0][0] < len(plain) < spans[-1][1]
                holes = (start - end for (_, end), (start, _) in pairwise(spans) if start > len(plain))
                if not count or (is_broken and max(holes, default=0) <= LONGEST_BROKEN_VALUE):
                    seen.add(rule)
                    hidden.append(((rule, match), count))
        return hidden

    def complete(self, hit: Hit) -> None:
        """Adds the values of nearby lines, and the lines that the message runs over."""
        rule, text = hit.rule, hit.text
        if rule.nearby:
            hit.values = self._nearby_values(rule, text) | hit.values
        if rule.set:
            hit.values = rule.set | hit.values
        extra = hit.end_line - hit.line
        if not (extra or (rule.is_trouble and not self.window.is_ascii)):
            return
        below = self.below(NEARBY_LINES)
        extra += len(list(takewhile(_is_link, below[extra:])))
        above = self.chain_above() if _is_link(text) else []
        hit.line, hit.end_line = hit.line - len(above), hit.line + extra
        hit.column += sum(len(line[:LONGEST_TEXT]) + 1 for line in above)
        hit.text = "\n".join(line[:LONGEST_TEXT] for line in (*reversed(above), text, *below[:extra]))

    def _nearby_values(self, rule: Rule, text: str) -> dict[str, str]:
        sides = zip_longest(self.below(NEARBY_LINES), self.above(NEARBY_LINES))
        lines = [text, *filter(None, chain.from_iterable(sides))]
        whole = " ".join(" ".join(lines).lower().split())
        values: dict[str, str] = {}
        for signature in rule.nearby:
            if any(literal in whole for literal in signature.literals):
                matches = (self.matcher.search(signature, line) for line in lines)
                if match := next(filter(None, matches), None):
                    values = signature.values(match) | values
        return values


def _is_link(line: str) -> bool:
    return _LINK in line and parse_line(line).is_link
