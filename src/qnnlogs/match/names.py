"""Masks the words of nodes' and files' names, so that lines that differ only in them share their work."""

import re
from collections.abc import Iterable
from functools import lru_cache
from itertools import groupby
from string import ascii_letters, ascii_lowercase

from qnnlogs.kb.load import Knowledge
from qnnlogs.kb.signature.literals import ANY
from qnnlogs.kb.signature.stems import stems_of
from qnnlogs.parse.digits import masked
from qnnlogs.parse.envelopes import envelope_pattern

MOST_REMEMBERED = 20_000
LONGEST_REMEMBERED = 300

# After a digit, the letters may be those of a hexadecimal number.
_WORD = re.compile(rb"(?i)[a-z](?<![a-z].)(?!(?<=\d[a-fx])[a-f]++(?![a-z]))[a-z]{2,}")
_PAST_HEXADECIMAL = ascii_lowercase[6:]


class NameMask(dict[bytes, bytes]):
    """Replaces a word letter for letter, unless a signature, the vocabulary or an envelope could notice.

    So a masked line matches just where the line does, at the same positions.
    """

    def __init__(self, knowledge: Knowledge) -> None:
        signatures = {rule.signature for rule in knowledge.rules}
        wordings = knowledge.vocabulary.wordings()
        texts = [signature.text for signature in signatures] + wordings
        self._known = frozenset(re.findall(rb"[a-z]+", " ".join(texts).lower().encode()))
        stems = {stem for signature in signatures for stem in signature.stems}
        stems.update(
            stem for text in wordings if text.strip("*") != text for stem in stems_of(text.replace("*", ANY))
        )
        stems.update(re.findall(r"[a-z]{3,}", envelope_pattern()[0].pattern.lower()))
        self._stem = _any_of(map(masked, stems))
        filler = min(_PAST_HEXADECIMAL, key="".join(stems).count)
        self._table = bytes.maketrans(ascii_letters.encode(), (filler * 26 + filler.upper() * 26).encode())
        self._is_noticed = lru_cache(1 << 12)(self._notices)

    def apply(self, template: bytes) -> bytes:
        return b" ".join(map(self.__getitem__, template.split(b" ")))

    def __missing__(self, token: bytes) -> bytes:
        is_name = b"/" in token or b"_" in token
        result = _WORD.sub(self._masked, b" " + token + b" ")[1:-1] if is_name else token
        if len(self) >= MOST_REMEMBERED:
            self.clear()
        if len(token) <= LONGEST_REMEMBERED:
            self[token] = result
        return result

    def _masked(self, word: re.Match[bytes]) -> bytes:
        text, (start, end) = word.string, word.span()
        before, after = text[start - 1 : start], text[end : end + 1]
        result = word[0].translate(self._table)
        is_noticed = self._is_noticed(before + word[0] + after) or self._is_noticed(before + result + after)
        return word[0] if is_noticed else result

    def _notices(self, with_edges: bytes) -> bool:
        lowered = with_edges.lower()
        return lowered[1:-1] in self._known or self._stem.search(lowered) is not None


def _any_of(texts: Iterable[str]) -> re.Pattern[bytes]:
    """Grouped by their first character, which makes the search ten times as fast."""
    groups = groupby(sorted(texts), key=lambda text: text[0])
    ways = (
        f"{re.escape(first)}(?:{'|'.join(re.escape(text[1:]) for text in same)})" for first, same in groups
    )
    return re.compile("|".join(ways).encode())
