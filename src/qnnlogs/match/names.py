"""Masks the words of nodes' and files' names, so that lines that differ only in them share their work."""

import re
from string import ascii_letters, ascii_lowercase

from qnnlogs.kb.load import Knowledge
from qnnlogs.kb.signature.literals import ANY
from qnnlogs.kb.signature.stems import stems_of
from qnnlogs.parse.digits import masked
from qnnlogs.parse.envelopes import envelope_pattern

MOST_REMEMBERED = 20_000
LONGEST_REMEMBERED = 300

_WORD = re.compile(rb"(?<![0-9A-Za-z])[A-Za-z]{3,}")  # after a digit, letters may be those of a number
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
        # A stem of one letter is in too many words, so that letter is left standing instead.
        self._stem = re.compile("|".join(re.escape(masked(stem)) for stem in stems if len(stem) > 1).encode())
        hidden = "".join(letter for letter in ascii_letters if letter.lower() not in stems)
        filler = min(_PAST_HEXADECIMAL, key=lambda letter: sum(stem.count(letter) for stem in stems))
        fillers = "".join(filler.upper() if letter.isupper() else filler for letter in hidden)
        self._table = bytes.maketrans(hidden.encode(), fillers.encode())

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
        with_edges = word.string[word.start() - 1 : word.end() + 1]
        if self._is_noticed(with_edges):
            return word[0]
        result = word[0].translate(self._table)
        return word[0] if self._is_noticed(with_edges[:1] + result + with_edges[-1:]) else result

    def _is_noticed(self, with_edges: bytes) -> bool:
        lowered = with_edges.lower()
        return lowered[1:-1] in self._known or self._stem.search(lowered) is not None
