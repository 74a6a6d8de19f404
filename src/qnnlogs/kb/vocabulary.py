"""The words of kb/vocabulary.toml, by which a line is recognised when no signature knows it."""

import re
from fnmatch import translate
from functools import cache, cached_property, lru_cache
from itertools import chain
from typing import Any, NamedTuple

from qnnlogs.kb.terms import terms_of
from qnnlogs.logs.parse.digits import LETTERS_ONLY

_Word = tuple[str, str]  # its kind and its pattern


class Said(NamedTuple):
    """Which kinds of word a text has."""

    scope: str | None  # who prints them, in the terms of an entry's scope; None without a word of the stack
    kernel_dsp: bool
    other_vendor: bool
    another_user: bool  # another vendor's NPU, or another DSP
    failure: bool
    what_is_wrong: bool
    warning: bool
    fallback: bool

    @property
    def trouble(self) -> bool:
        return self.failure or self.what_is_wrong


class Vocabulary:
    def __init__(self, data: dict[str, Any]) -> None:
        self._data = data
        self._words_for = lru_cache(1 << 14)(self._words_with)
        # The scan lets every line with one of these through.
        self.anchors: list[str] = [
            word.rstrip("*") for name in ("qualcomm", "dsp", "kernel_dsp", "runtime") for word in data[name]
        ]
        language = data["language"]
        self._failure_words: list[str] = language["failure"] + language["error"] + language["fatal"]
        # The same for a loose line.
        self.trouble_words: list[str] = self._failure_words + language["trouble"]
        self.failure = frozenset[str](language["failure"])
        self.negative = self.failure.union(language["negation"])
        self.error = frozenset[str](language["error"])
        self.essential = frozenset[str](language["essential"])
        self.pointed = frozenset[str](language["pointed"])
        self.prose = frozenset[str](language["prose"])
        self.positive = frozenset[str](language["positive"])
        self.filler = frozenset[str](language["filler"])

    def wordings(self) -> list[str]:
        """Every word and pattern, with `*` where it may go on."""
        lists = [*self._data.values(), *self._data["language"].values()]
        return [word for words in lists if isinstance(words, list) for word in words] + [
            self.source_code.pattern
        ]

    def read(self, lowered: bytes) -> Said:
        """Which kinds of word a lower-cased text has."""
        tokens = {b"", *lowered.translate(LETTERS_ONLY).split()}
        likely = chain.from_iterable(map(self._words_for, tokens))
        return _said(frozenset(kind for kind, pattern in likely if pattern.search(lowered)))

    def _words_with(self, token: bytes) -> list[tuple[str, re.Pattern[bytes]]]:
        """The kind and pattern of each word that a text with this run of letters may have."""
        (whole, partial), text = self._by_letters, token.decode()
        found = whole.get(text, []) + [word for letters, word in partial if letters in text]
        return [(kind, re.compile(pattern.encode())) for kind, pattern in found]

    @cached_property
    def _by_letters(self) -> tuple[dict[str, list[_Word]], list[tuple[str, _Word]]]:
        """Each word under its longest run of letters, which stands alone in a text or is part of a run."""
        data, language = self._data, self._data["language"]
        names = ("qualcomm", "look_alikes", "dsp", "kernel_dsp", "runtime", "other_vendors")
        words = [(name, word, _pattern(word)) for name in names for word in data[name]]
        for name in ("other_users", "other_dsps", "own_dsp"):
            words += [(name, word, _pattern(word, exact_digits=True)) for word in data[name]]
        plain = {
            "failure": self._failure_words,
            "trouble": language["trouble"],
            "warning": language["warning"],
            "fallback": language["fallback"],
        }
        # Not as a part of a name such as `LOG_LEVEL_ERROR`, `--no-cache` or a path.
        words += [(name, word, _pattern(word, r"\w/-", r"\w/")) for name in plain for word in plain[name]]
        whole: dict[str, list[_Word]] = {}
        partial = []
        for kind, word, pattern in words:
            letters = max(re.findall(r"[a-z*]+", word), key=len, default="")
            if "*" in letters:
                partial.append((letters.strip("*"), (kind, pattern)))
            else:
                whole.setdefault(letters, []).append((kind, pattern))
        return whole, partial

    @cached_property
    def empty_terms(self) -> frozenset[str]:
        """Terms that tell no fault from another."""
        return frozenset(terms_of(" ".join([*self.filler, *self.failure, *self.error])))

    @cached_property
    def source_code(self) -> re.Pattern[str]:
        return re.compile(self._data["language"]["source_code"])

    @cached_property
    def no_trouble(self) -> re.Pattern[str]:
        return re.compile(self._data["language"]["no_trouble"], re.IGNORECASE)

    @cached_property
    def listing(self) -> re.Pattern[str]:
        return re.compile(self._data["language"]["listing"])

    @cached_property
    def bystander(self) -> re.Pattern[str]:
        return _any_glob(self._data["processes"]["bystanders"])

    @cached_property
    def daemon(self) -> re.Pattern[str]:
        return _any_glob(self._data["processes"]["daemons"])


@cache
def _said(kinds: frozenset[str]) -> Said:
    scope = "dsp" if "dsp" in kinds else "generic" if "runtime" in kinds else None
    has_other_dsp = "other_dsps" in kinds and "own_dsp" not in kinds
    return Said(
        scope="qualcomm" if "qualcomm" in kinds and "look_alikes" not in kinds else scope,
        kernel_dsp="kernel_dsp" in kinds,
        other_vendor="other_vendors" in kinds,
        another_user="other_vendors" in kinds or "other_users" in kinds or has_other_dsp,
        failure="failure" in kinds,
        what_is_wrong="trouble" in kinds,
        warning="warning" in kinds,
        fallback="fallback" in kinds,
    )


def _pattern(
    word: str, not_after: str = "a-z0-9.", not_before: str = "a-z", *, exact_digits: bool = False
) -> str:
    """After a dot, a word is part of a package name, which any process may print. A digit stands for any."""
    text = re.escape(word.strip("*"))
    text = text if exact_digits else re.sub(r"\d", r"\\d", text)
    # Looking back only after the word lets `re` skip to its first letters.
    start = f"(?<![{not_after}]{text})" if word[0].isalpha() else ""
    end = f"(?![{not_before}])" if word[-1].isalpha() else ""
    return text + start + ("(?![0-9x])" if exact_digits and word[-1].isdigit() else end)


def _any_glob(globs: list[str]) -> re.Pattern[str]:
    return re.compile("|".join(map(translate, globs)), re.IGNORECASE)
