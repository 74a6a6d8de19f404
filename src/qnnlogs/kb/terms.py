"""The words that entries are made of, and which entries are nearest to a line that none of them matches."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from functools import cached_property
from typing import NamedTuple

from qnnlogs.kb.entry import Entry

# BM25's usual constants.
SATURATION, LENGTH_EFFECT = 1.2, 0.75

_VALUE = re.compile(r"\{\w+(?::(?:word|int|version|end))?\}|\{\w+[:=|]|0x[0-9a-f]{9,}|https?://\S+")
# Folders, a source file and a function's parameters say where a message comes from and not what it means.
_PLACE = re.compile(r"[\w.+:-]*(?:[/\\][\w.+-]+)+[/\\]|[\w.-]+\.(?:cc|cpp|c|h|py):\d+|\([^()]*::[^()]*\)")
_TERM = re.compile(r"0x[0-9a-f]+|(?<![\d.])\d{4,5}(?![\d.])|[A-Z]{2,}(?![a-z])|[A-Z]?[a-z]+")
_ENDING = re.compile(r"(?<=...)(?:ations?|ating|ated|ates?|ing|ions?|ed|es|s|e)$")


class Document(NamedTuple):
    """An entry's terms, each list joined by spaces."""

    category: str
    kind: str
    printed: str  # what programs print
    written: str  # what the entry says about it


def stem(word: str) -> str:
    return _ENDING.sub("", word)


def without_places(text: str) -> str:
    return _PLACE.sub(" ", text)


def terms_of(text: str) -> list[str]:
    """Stems and error codes. Names such as `graphFinalize` and `graph_prepare.cc` fall into their words."""
    words = _TERM.findall(_VALUE.sub(" ", text))
    return [word if word[0].isdigit() else stem(word.lower()) for word in words if len(word) > 1]


def document_of(entry: Entry) -> Document:
    printed = " ".join([*(text for text, _ in entry.signatures()), *entry.examples])
    written = f"{entry.title} {entry.explanation}"
    return Document(entry.category, entry.kind, " ".join(terms_of(printed)), " ".join(terms_of(written)))


class TermIndex:
    def __init__(self, documents: dict[str, Iterable[str]]) -> None:
        self._stored = documents

    @cached_property
    def documents(self) -> dict[str, Document]:
        return {name: Document(*fields) for name, fields in self._stored.items()}

    @cached_property
    def of_symptoms(self) -> frozenset[str]:
        """The terms that programs use to say that something failed, without saying why."""
        symptoms = (item for item in self.documents.values() if item.kind == "symptom")
        counts = Counter(term for item in symptoms for term in set(item.printed.split()))
        return frozenset(term for term, count in counts.items() if count > 2)

    @cached_property
    def _weights(self) -> dict[str, dict[str, float]]:
        """For each term, how well it stands for each entry that has it."""
        texts = {name: f"{item.printed} {item.written}".split() for name, item in self.documents.items()}
        usual_length = sum(map(len, texts.values())) / max(len(texts), 1)
        weights: defaultdict[str, dict[str, float]] = defaultdict(dict)
        for name, terms in texts.items():
            damping = SATURATION * (1 - LENGTH_EFFECT + LENGTH_EFFECT * len(terms) / usual_length)
            for term, count in Counter(terms).items():
                weights[term][name] = count * (SATURATION + 1) / (count + damping)
        return dict(weights)

    def rarity(self, term: str) -> float:
        having = len(self._weights.get(term, ()))
        return math.log(1 + (len(self.documents) - having + 0.5) / (having + 0.5))

    def nearest(self, terms: Iterable[str]) -> list[tuple[str, float]]:
        """Every entry that shares a term, with its score, the best first."""
        scores: defaultdict[str, float] = defaultdict(float)
        for term in sorted(set(terms)):
            rarity = self.rarity(term)
            for name, weight in self._weights.get(term, {}).items():
                scores[name] += rarity * weight
        return sorted(scores.items(), key=lambda item: (-item[1], item[0]))
