"""Matches signatures against a line, exactly."""

from collections import defaultdict
from collections.abc import Iterable
from copy import copy
from functools import cache, lru_cache
from itertools import chain, permutations
from typing import NamedTuple, Self

import regex

from qnnlogs.hits import Hit
from qnnlogs.kb.rule import Rule
from qnnlogs.kb.signature.pattern import Signature
from qnnlogs.logs.parse.digits import LETTERS_ONLY, mask_digits, masked

LONGEST_REMEMBERED = 2000


Rivals = dict[Rule, list[Rule]]


class Found(NamedTuple):
    """Where a rule matches a text."""

    rule: Rule
    start: int
    end: int
    holes: list[tuple[str, slice]]
    fixed: list[tuple[int, int]]  # the parts that are not free text

    def values(self, text: str) -> dict[str, str]:
        return {name: text[place] for name, place in self.holes}


class ExactMatcher:
    def __init__(self, rules: list[Rule]) -> None:
        self._by_key: defaultdict[bytes, list[tuple[bytes, str, Rule]]] = defaultdict(list)
        self._filed_under = cache(self._ready_for_use)
        self._of_template = lru_cache(1 << 11)(self._likely_in)
        all_keys = []
        for rule in rules:
            all_keys += rule.signature.keys
            for keys, literal in zip(rule.signature.keys, rule.signature.literals, strict=False):
                self._by_key[keys.partition(b" ")[0]].append((keys, literal, rule))
        self._keys = frozenset(b" ".join(all_keys).split())
        self._having = lru_cache(1 << 12)(self._with_all_keys_in)
        self.too_slow: set[str] = set()

    def fresh(self) -> Self:
        """The same index for another log, with every signature switched on."""
        twin = copy(self)
        twin.too_slow = set()
        return twin

    def candidates(self, template: bytes) -> list[Rule]:
        """The rules with a literal in the line, which is in lower case and has its digits masked."""
        text = template.decode(errors="replace")  # `in` is several times faster on text than on bytes
        keys = frozenset(self._keys.intersection(template.translate(LETTERS_ONLY).split()))
        rules = [rule for literal, rule in self._having(keys) if literal in text]
        return list(dict.fromkeys(rules)) if len(rules) > 1 else rules

    def literals_for(self, words: frozenset[bytes]) -> list[tuple[str, Rule]]:
        """The rules that a line with these words may match, each with a text that it must then hold."""
        return self._having(self._keys & words)

    def _with_all_keys_in(self, keys: frozenset[bytes]) -> list[tuple[str, Rule]]:
        listed = chain.from_iterable(map(self._filed_under, (b"", *sorted(keys))))
        return [item for needed, item in listed if needed <= keys]

    def _ready_for_use(self, key: bytes) -> list[tuple[set[bytes], tuple[str, Rule]]]:
        listed = self._by_key.get(key, ())
        return [(set(needed.split()), (masked(literal), rule)) for needed, literal, rule in listed]

    def candidates_in_text(self, text: str) -> list[Rule]:
        """The rules that may match a line as it is written."""
        look_up = self._of_template if len(text) <= LONGEST_REMEMBERED else self._likely_in
        return look_up(mask_digits(text.encode()))

    def _likely_in(self, template: bytes) -> list[Rule]:
        rules, lowered = self.candidates(b" ".join(template.lower().split())), template.decode().lower()
        return [rule for rule in rules if rule.signature.may_match(lowered)]

    def find(self, rules: Iterable[Rule], text: str) -> list[Found]:
        found: list[Found] = []
        tried, match = None, None  # many entries may need one line, and they come one after another
        for rule in rules:
            if (signature := rule.signature) is not tried:
                match = self.search(tried := signature, text)
            if match:
                found.append(
                    Found(rule, *match.span(), signature.places(match), signature.fixed_spans(match))
                )
        return found

    def search(self, signature: Signature, text: str) -> regex.Match[str] | None:
        if self.too_slow and signature.text in self.too_slow:
            return None
        try:
            return signature.search(text)
        except TimeoutError:
            self.too_slow.add(signature.text)
            return None


def rivals_among(found: list[Found]) -> Rivals:
    """For each entry's rule, the more specific ones that claim the same words."""
    claims = [item for item in found if item.rule.purpose == "match"]
    rivals: Rivals = {}
    for item, other in permutations(claims, 2):
        if _specificity(other.rule) > _specificity(item.rule) and _overlap(item.fixed, other.fixed):
            rivals.setdefault(item.rule, []).append(other.rule)
    return rivals


def mark_rivals(hits: list[Hit], rivals: Rivals) -> None:
    by_rule = {hit.rule: hit for hit in hits}
    for rule, others in rivals.items():
        by_rule[rule].rivals = tuple(map(by_rule.__getitem__, others))


def _specificity(rule: Rule) -> tuple[int, int]:
    return rule.signature.fixed, rule.conditions


def _overlap(first: list[tuple[int, int]], second: list[tuple[int, int]]) -> bool:
    return any(
        start < other_end and other_start < end for start, end in first for other_start, other_end in second
    )
