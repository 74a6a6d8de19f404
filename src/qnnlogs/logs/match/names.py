"""Masks the words of nodes' and files' names, so that lines that differ only in them share their work."""

import re
from collections.abc import Callable, Iterable
from functools import lru_cache
from itertools import groupby
from string import ascii_letters, ascii_lowercase

from qnnlogs.logs.parse.digits import LETTERS_ONLY

MOST_REMEMBERED = 20_000
LONGEST_REMEMBERED = 600

# After a digit, the letters may be those of a hexadecimal number.
_WORD = re.compile(rb"(?i)([a-z](?<![a-z].)(?!(?<=\d[a-fx])[a-f]++(?![a-z]))[a-z]{2,})")
_SLASH, _UNDERSCORE = b"/_"  # as numbers, which `in` finds several times sooner
_AS_SPACES = bytes.maketrans(b"\t\n", b"  ")
_PAST_HEXADECIMAL = ascii_lowercase[6:]


class _Memo(dict[bytes, bytes]):
    def __init__(self, work_out: Callable[[bytes], bytes]) -> None:
        self._work_out = work_out

    def __missing__(self, key: bytes) -> bytes:
        value = self._work_out(key)
        if len(self) >= MOST_REMEMBERED:
            self.clear()
        if len(key) <= LONGEST_REMEMBERED:
            self[key] = value
        return value


class NameMask:
    """Replaces a word letter for letter, unless it is one of `words` or holds one of `stems`.

    So a masked line matches what the line matches, at the same positions.
    """

    def __init__(self, words: Iterable[bytes], stems: list[str]) -> None:
        self._words = frozenset(words)
        self._stem = _any_of(stems)
        filler = min(_PAST_HEXADECIMAL, key="".join(stems).count)
        self._table = bytes.maketrans(ascii_letters.encode(), (filler * 26 + filler.upper() * 26).encode())
        self.apply = _Memo(self._mask_line).__getitem__
        self._tokens = _Memo(self._mask_token)
        self._is_noticed = lru_cache(1 << 10)(self._notices)

    def _mask_line(self, template: bytes) -> bytes:
        return b" ".join(map(self._tokens.__getitem__, template.split(b" ")))

    def _mask_token(self, token: bytes) -> bytes:
        if _SLASH not in token and _UNDERSCORE not in token:
            return token
        parts = _WORD.split(b" " + token + b" ")
        for index in range(1, len(parts), 2):
            before, word, after = parts[index - 1][-1:], parts[index], parts[index + 1][:1]
            if not self._is_noticed(before + word + after):
                masked = word.translate(self._table)
                parts[index] = word if self._is_noticed(before + masked + after) else masked
        return b"".join(parts)[1:-1]

    def _notices(self, with_edges: bytes) -> bool:
        plain = with_edges.lower().translate(_AS_SPACES)
        return plain[1:-1] in self._words or self._stem.search(plain) is not None


def word_finder(words: Iterable[bytes]) -> Callable[[bytes], frozenset[bytes]]:
    """It gives those of the words that a line holds, in any case."""
    known = frozenset(words).intersection
    return lambda line: known(line.translate(LETTERS_ONLY).split())


def _any_of(texts: Iterable[str]) -> re.Pattern[bytes]:
    """Grouped by their first character, which makes the search ten times as fast."""
    groups = groupby(sorted(texts), key=lambda text: text[0])
    ways = (
        f"{re.escape(first)}(?:{'|'.join(re.escape(text[1:]) for text in same)})" for first, same in groups
    )
    return re.compile("|".join(ways).encode())
