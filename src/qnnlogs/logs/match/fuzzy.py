"""Matches a line that was mistyped, reworded or cut.

The finder names the nearest signatures. One counts only if the line has its codes and file names, names no
other vendor, and says the same.
"""

import re
from collections.abc import Callable
from fnmatch import fnmatchcase
from functools import cache, lru_cache
from typing import NamedTuple

from qnnlogs.hits import Hit
from qnnlogs.kb.load import Knowledge
from qnnlogs.kb.rule import Rule
from qnnlogs.kb.terms import Finder, stem
from qnnlogs.logs.match.alignment import LONG_PHRASE, Tone, Wording, align
from qnnlogs.logs.match.exact import ExactMatcher, mark_rivals, rivals_among
from qnnlogs.logs.match.hit import LONGEST_TEXT, Line
from qnnlogs.logs.parse.digits import masked

MOST_WORDS = 120
MOST_TRIED = 60
MOST_RESPELLINGS = 8
SHORTEST_STUMP = 3
# In letters of word stems. A code, a file name or a "failed" counts as a word.
# A match that is not strong could be any program's message.
WORD_WEIGHT, LEAST_WEIGHT, STRONG_WEIGHT = 5, 12, 26

_PLAIN_WORD = re.compile(r"(?<![\w/\\])[A-Za-z_]{4,}\b(?!\.so|\.dll)")
_WHOLE_WORD = re.compile(r"\w+(?:'t|\.so|\.dll)?|\n")
_EXACT_WORD = re.compile(r"^\d|\.|\d$")
_NUMBERED_WORD = re.compile(r"\w*\d\w*")
_CODE = re.compile(r"\b(?:0x[0-9a-f]+|\d{3,})\b", re.IGNORECASE)


class Likeness(NamedTuple):
    rule: Rule
    places: frozenset[int]  # of the message's words that it takes
    weight: int
    is_whole: bool
    is_bland: bool  # it is cut, and no word of it shows that anything is wrong


def similar_hits(line: Line, exact: ExactMatcher, knowledge: Knowledge) -> list[Hit]:
    taken = [hit.rule for hit in line.hits if hit.rule.purpose == "match"]
    if any(rule.is_settled for rule in taken) or any("ran" in hit.rule.means for hit in line.hits):
        return []
    if knowledge.vocabulary.read(line.text.lower().encode()).other_vendor:
        return []
    matcher, owners = _matcher(knowledge), {rule.owner for rule in taken}
    hits = [hit for hit in matcher.respelled(line, exact) if hit.rule.owner not in owners]
    owners |= {hit.rule.owner for hit in hits}
    # A node's name is no wording, and a model may bring thousands.
    node = next((hit.values["node"] for hit in line.hits if "/" in hit.values.get("node", "")), "0")
    for item, values in matcher.find(line.record.full_message.replace(node, "0")):
        rule = item.rule
        if item.is_bland and rule.is_trouble and not line.error:
            continue
        # Beside another match, only the whole of a more telling message adds anything.
        if not owners or (item.is_whole and rule.kind == "fault" and rule.owner not in owners):
            hits.append(_hit(line, rule, values, 0, item.weight))
    return hits


def _hit(line: Line, rule: Rule, values: dict[str, str], start: int, weight: int) -> Hit:
    scope = rule.scope if weight >= STRONG_WEIGHT else "generic"
    return Hit(rule, line.number, line.number, line.text, values, start, scope, True)


class SimilarMatcher:
    def __init__(self, knowledge: Knowledge) -> None:
        self._vocabulary = words = knowledge.vocabulary
        self._tones = {"\n": Tone.HOLE} | dict.fromkeys(words.filler, Tone.NONE)
        self._tones |= dict.fromkeys(words.negative, Tone.NEGATIVE) | dict.fromkeys(words.error, Tone.ERROR)
        self._tones |= dict.fromkeys(words.positive, Tone.POSITIVE)
        self._essential = set(map(stem, words.essential))
        self._pointed = self._essential.union(map(stem, words.pointed))
        rules = (rule for rule in knowledge.rules if rule.purpose == "match")
        self._rules = {str(number): rule for number, rule in enumerate(rules)}
        self._words = {name: _words(rule.signature.wording) for name, rule in self._rules.items()}
        choices = " ".join(text for rule in self._rules.values() for _, text in rule.signature.required)
        self._finder = Finder(self._words, also_known=[*self._tones, *_PLAIN_WORD.findall(choices.lower())])
        self._signature = cache(lambda name: self._wording(self._words[name]))
        # These take a line with its digits masked, so that its repeats cost nothing.
        self._typos = lru_cache(1 << 12)(self._find_typos)
        self._likenesses = lru_cache(1 << 12)(self._find_likenesses)

    def respelled(self, line: Line, exact: ExactMatcher) -> list[Hit]:
        """With one typo mended, a line may match exactly, and so give its values."""
        as_written = {hit.rule for hit in line.hits}
        for start, end, spelling in self._typos(masked(line.text)):
            text = line.text[:start] + spelling + line.text[end:]
            rules = (rule for rule in exact.candidates_in_text(text) if rule.purpose == "match")
            if found := exact.find((rule for rule in rules if rule not in as_written), text):
                hits = [
                    _hit(line, it.rule, it.values(text), it.start, it.rule.signature.fixed) for it in found
                ]
                mark_rivals(hits, rivals_among(found))
                return hits
        return []

    def _find_typos(self, template: str) -> list[tuple[int, int, str]]:
        words = _PLAIN_WORD.finditer(template[:LONGEST_TEXT])
        typos = [(*word.span(), right) for word in words for right in self._finder.spellings(word[0].lower())]
        return typos[:MOST_RESPELLINGS]

    def find(self, message: str) -> list[tuple[Likeness, dict[str, str]]]:
        """The rules that the message is a damaged form of, each with the values that it asks for."""
        message = message[:LONGEST_TEXT]
        valued = [(item, _values(item.rule, message)) for item in self._likenesses(masked(message))]
        # An entry that names the codes of these words does not take another through a looser signature.
        other_code = [it for it, values in valued if values is None and it.is_whole and _CODE.search(message)]
        found = [
            (item, values)
            for item, values in valued
            if values is not None
            and item.weight >= LEAST_WEIGHT
            and (item.rule.signature.required or not any(_covers(other, item) for other in other_code))
        ]
        found = [item for item in found if not any(_outdoes(*other, *item) for other in found)]
        # What is left of a cut line may fit two messages, and then it shows neither.
        return [
            (item, values)
            for item, values in found
            if item.is_whole
            or all(it.rule.owner == item.rule.owner for it, _ in found if it.places & item.places)
        ]

    def _find_likenesses(self, template: str) -> list[Likeness]:
        words = _words(template)[:MOST_WORDS]
        # A word at either end may have been cut through.
        cut = [
            [*words[:at], *whole.split(), *words[at + 1 :]]
            for at, fits in {0: str.endswith, len(words) - 1: str.startswith}.items()
            for whole in (self._wholes(words[at], fits) if words else ())
        ]
        readings = [self._wording(reading) for reading in (words, *cut[:MOST_RESPELLINGS])]
        found = []
        for name, _ in self._finder.nearest(term for said in readings for term in said.stems)[:MOST_TRIED]:
            rule, own = self._rules[name], self._signature(name)
            pairs = max((align(own, said) or [] for said in readings), key=len)
            is_whole = len(pairs) == len(own.stems)
            marks = len(rule.signature.required) + any(Tone.NEGATIVE in gap for gap in own.gaps)
            # A few words of a cut message could as well be those of a success.
            is_bland = not (is_whole or marks or own.exact)
            if pairs and (not is_bland or len(pairs) >= LONG_PHRASE):
                weight = sum(len(own.stems[index]) for index, _ in pairs) + WORD_WEIGHT * marks
                found.append(Likeness(rule, frozenset(at for _, at in pairs), weight, is_whole, is_bland))
        return found

    def _wholes(self, stump: str, fits: Callable[[str, str], bool]) -> list[str]:
        # "supported" is no stump of "unsupported": that is why a known word is never one.
        if stump in self._finder.words or _EXACT_WORD.search(stump):
            return []
        if len(stump) < SHORTEST_STUMP:
            return [""]
        return [word for word in self._finder.words if fits(word, stump) and len(word) <= 2 * len(stump)]

    def _wording(self, words: list[str]) -> Wording:
        stems, gaps = [], [Tone.NONE]
        for word in words:
            if word in self._tones:
                gaps[-1] |= self._tones[word]
            else:
                stems.append(stem(word))
                gaps.append(Tone.NONE)
        exact = {word for word in stems if word in self._essential or _EXACT_WORD.search(word)}
        return Wording(stems, gaps, exact, {w for w in stems if w in self._pointed or not w.isalpha()})


_matcher = lru_cache(maxsize=2)(SimilarMatcher)


def _words(text: str) -> list[str]:
    return _WHOLE_WORD.findall(masked(text.lower()))


def _covers(other: Likeness, item: Likeness) -> bool:
    return other.rule.owner == item.rule.owner and item.places <= other.places


def _outdoes(other: Likeness, its_values: dict[str, str], item: Likeness, values: dict[str, str]) -> bool:
    """A rule with conditions may yet be ruled out, so it leaves a whole match of a plainer one standing."""
    its_met, met = len(its_values.keys() & other.rule.when), len(values.keys() & item.rule.when)
    is_better = (other.weight, other.is_whole, its_met) > (item.weight, item.is_whole, met)
    may_fall = other.rule.conditions > its_met
    return bool(other.places & item.places) and is_better and not (may_fall and item.is_whole)


def _values(rule: Rule, message: str) -> dict[str, str] | None:
    """The codes and names that the rule asks for, or None if the message lacks one."""
    numbered = _NUMBERED_WORD.findall(rule.signature.wording.lower())
    if numbered and not set(numbered) <= set(_NUMBERED_WORD.findall(message.lower())):
        return None
    values: dict[str, str] = {}
    for name, pattern in rule.signature.required:
        if not (match := re.search(rf"(?<![a-z0-9])(?:{pattern})(?![a-z0-9])", message, re.IGNORECASE)):
            return None
        values[name] = match[0]
    for name in rule.when.keys() & set(rule.signature.holes) - values.keys():
        # The hole's place is lost, so any word may be its value.
        words = re.findall(r"[\w.+-]+", message)
        globs = [glob.lstrip("!").lower() for glob in rule.when[name]]
        value = next((word for word in words if any(fnmatchcase(word.lower(), glob) for glob in globs)), None)
        if value:
            values[name] = value
        elif not all(glob.startswith("!") for glob in rule.when[name]):
            return None
    values.pop("_", None)
    return values
