"""Matches signatures against a line, exactly."""

from collections import defaultdict
from collections.abc import Iterable
from copy import copy
from typing import Self

import regex

from qnnlogs.kb.rule import Rule
from qnnlogs.kb.signature.pattern import Signature
from qnnlogs.match.hit import Hit
from qnnlogs.parse.digits import mask_digits, masked

_LETTERS_ONLY = bytes(byte if ord("a") <= byte <= ord("z") else ord(" ") for byte in range(256))

Found = tuple[Rule, regex.Match[str]]


def words_of(lowered: bytes) -> list[bytes]:
    return lowered.translate(_LETTERS_ONLY).split()


class ExactMatcher:
    def __init__(self, rules: list[Rule]) -> None:
        by_key: defaultdict[bytes, list[tuple[str, Rule]]] = defaultdict(list)
        for rule in rules:
            for key, literal in zip(rule.signature.keys, rule.signature.literals, strict=True):
                by_key[key.encode()].append((masked(literal), rule))
        self._keyless = by_key.pop(b"", [])
        self._by_key = dict(by_key)
        self._keys = frozenset(by_key)
        self.too_slow: set[str] = set()

    def fresh(self) -> Self:
        """The same index for another log, with every signature switched on."""
        twin = copy(self)
        twin.too_slow = set()
        return twin

    def candidates(self, template: bytes) -> list[Rule]:
        """The rules with a literal in the line, which is in lower case and has its digits masked."""
        text = template.decode(errors="replace")  # `in` is several times faster on text than on bytes
        rules = [rule for literal, rule in self._keyless if literal in text]
        for key in sorted(self._keys.intersection(words_of(template))):
            for literal, rule in self._by_key[key]:
                if literal in text:
                    rules.append(rule)
        return list(dict.fromkeys(rules)) if len(rules) > 1 else rules

    def candidates_in_text(self, text: str) -> list[Rule]:
        """As `candidates`, for a line as it is written."""
        return self.candidates(b" ".join(mask_digits(text.encode()).lower().split()))

    def find(self, rules: Iterable[Rule], text: str) -> list[Found]:
        matches: dict[Signature, regex.Match[str] | None] = {}  # many entries may need one line
        found: list[Found] = []
        for rule in rules:
            if (signature := rule.signature) not in matches:
                matches[signature] = self.search(signature, text)
            if match := matches[signature]:
                found.append((rule, match))
        return found

    def search(self, signature: Signature, text: str) -> regex.Match[str] | None:
        if signature.text in self.too_slow:
            return None
        try:
            return signature.search(text)
        except TimeoutError:
            self.too_slow.add(signature.text)
            return None


def mark_rivals(hits: list[Hit], matches: list[regex.Match[str]]) -> None:
    """Tells each entry's hit which more specific hits claim the same words."""
    pairs = [(hit, match) for hit, match in zip(hits, matches, strict=True) if hit.rule.purpose == "match"]
    claims = [(hit, hit.rule.signature.fixed_spans(match)) for hit, match in pairs] if len(pairs) > 1 else []
    for hit, spans in claims:
        hit.rivals = tuple(
            other
            for other, other_spans in claims
            if _specificity(other) > _specificity(hit) and _overlap(spans, other_spans)
        )


def _specificity(hit: Hit) -> tuple[int, int]:
    return hit.rule.signature.fixed, hit.rule.conditions


def _overlap(first: list[tuple[int, int]], second: list[tuple[int, int]]) -> bool:
    return any(
        start < other_end and other_start < end for start, end in first for other_start, other_end in second
    )
