"""The words of kb/vocabulary.toml, by which a line is recognised when no signature knows it."""

import re
from collections.abc import Callable
from fnmatch import translate
from functools import cached_property
from typing import Any

from qnnlogs.kb.terms import terms_of

Search = Callable[[bytes], re.Match[bytes] | None]  # in lower-cased text


class Vocabulary:
    def __init__(self, data: dict[str, Any]) -> None:
        self._data = data
        self._qualcomm = _any_word(data["qualcomm"])
        self._look_alike = _any_word(data["look_alikes"])
        self._dsp = _any_word(data["dsp"])
        self._kernel_dsp = _any_word(data["kernel_dsp"])
        self._runtime = _any_word(data["runtime"])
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

    def names_qualcomm(self, lowered: bytes) -> bool:
        return self._qualcomm.search(lowered) is not None and not self._look_alike.search(lowered)

    def scope_of(self, lowered: bytes) -> str | None:
        """Who prints the line's words, in the terms of an entry's scope. None without a word of the stack."""
        if self.names_qualcomm(lowered):
            return "qualcomm"
        if self._dsp.search(lowered):
            return "dsp"
        return "generic" if self._runtime.search(lowered) else None

    def names_kernel_dsp(self, lowered: bytes) -> bool:
        return self._kernel_dsp.search(lowered) is not None

    @cached_property
    def says_failure(self) -> Search:
        return _any_plain_word(self._failure_words).search

    @cached_property
    def says_trouble(self) -> Search:
        return _any_plain_word(self.trouble_words).search

    @cached_property
    def says_what_is_wrong(self) -> Search:
        return _any_plain_word(self._data["language"]["trouble"]).search

    @cached_property
    def says_warning(self) -> Search:
        return _any_plain_word(self._data["language"]["warning"]).search

    @cached_property
    def empty_terms(self) -> frozenset[str]:
        """Terms that tell no fault from another."""
        return frozenset(terms_of(" ".join([*self.filler, *self.failure, *self.error])))

    def names_another_user(self, lowered: bytes) -> bool:
        other_user, other_dsp, own_dsp = self._users
        return bool(other_user(lowered) or (other_dsp(lowered) and not own_dsp(lowered)))

    @cached_property
    def _users(self) -> list[Search]:
        data = self._data
        groups = (data["other_vendors"] + data["other_users"], data["other_dsps"], data["own_dsp"])
        return [_any_word(words, digit=r"\g<0>(?![0-9x])").search for words in groups]

    @cached_property
    def source_code(self) -> re.Pattern[str]:
        return re.compile(self._data["language"]["source_code"])

    @cached_property
    def other_vendor(self) -> re.Pattern[bytes]:
        return _any_word(self._data["other_vendors"])

    @cached_property
    def bystander(self) -> re.Pattern[str]:
        return _any_glob(self._data["processes"]["bystanders"])

    @cached_property
    def daemon(self) -> re.Pattern[str]:
        return _any_glob(self._data["processes"]["daemons"])


def _any_word(words: list[str], digit: str = r"\\d") -> re.Pattern[bytes]:
    """A pattern for lower-cased bytes. A digit stands for any, unless `digit` says otherwise."""
    return re.compile("|".join(_word_pattern(word, digit) for word in words).encode())


def _any_plain_word(words: list[str]) -> re.Pattern[bytes]:
    """As `_any_word`, but not as a part of a name such as `LOG_LEVEL_ERROR`, `--no-cache` or a path."""
    return re.compile(
        _any_word(words).pattern.replace(b"[a-z0-9.]", rb"[\w/-]").replace(b"[a-z])", rb"[\w/])")
    )


def _word_pattern(word: str, digit: str) -> str:
    text = word.strip("*")
    # Looking back from the word's end lets the search skip ahead by its first letter. After a dot, the
    # word is part of a package name, which any process may print.
    start = rf"(?<![a-z0-9.].{{{len(text)}}})" if word[0].isalpha() else ""
    end = "(?![a-z])" if word[-1].isalpha() else ""
    return re.sub(r"\d", digit, re.escape(text)) + start + end


def _any_glob(globs: list[str]) -> re.Pattern[str]:
    return re.compile("|".join(map(translate, globs)), re.IGNORECASE)
