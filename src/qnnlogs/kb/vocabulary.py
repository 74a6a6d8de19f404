"""The words of kb/vocabulary.toml, by which a line is recognised when no signature knows it."""

import re
from collections import defaultdict
from fnmatch import translate
from functools import cached_property
from typing import Any, NamedTuple

import re2

from qnnlogs.kb.terms import terms_of


class Said(NamedTuple):
    """Which kinds of word a text has."""

    scope: str | None  # who prints them, in the terms of an entry's scope; None without a word of the stack
    kernel_dsp: bool
    other_vendor: bool
    another_user: bool  # another vendor's NPU, or another DSP
    failure: bool
    what_is_wrong: bool
    warning: bool

    @property
    def trouble(self) -> bool:
        return self.failure or self.what_is_wrong


class Vocabulary:
    def __init__(self, data: dict[str, Any]) -> None:
        self._data = data
        self._said: dict[tuple[int, ...], Said] = {}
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
        """One pass over a lower-cased text finds the words of every kind."""
        kinds, searcher = self._searcher
        found = tuple(searcher.Match(lowered) or ())
        if (said := self._said.get(found)) is None:
            said = self._said[found] = _said({kinds[index] for index in found})
        return said

    @cached_property
    def _searcher(self) -> tuple[list[str], Any]:
        data, language = self._data, self._data["language"]
        names = ("qualcomm", "look_alikes", "dsp", "kernel_dsp", "runtime", "other_vendors")
        patterns = {name: _any_word(data[name]) for name in names}
        for name in ("other_users", "other_dsps", "own_dsp"):
            patterns[name] = _any_word(data[name], exact_digits=True)
        plain = {
            "failure": self._failure_words,
            "trouble": language["trouble"],
            "warning": language["warning"],
        }
        # Not as a part of a name such as `LOG_LEVEL_ERROR`, `--no-cache` or a path.
        patterns |= {name: _any_word(words, r"\w/-", r"\w/") for name, words in plain.items()}
        options = re2.Options()
        options.encoding = re2.Options.Encoding.LATIN1
        searcher = re2.Set.SearchSet(options)
        for pattern in patterns.values():
            searcher.Add(pattern.encode())
        searcher.Compile()
        return list(patterns), searcher

    @cached_property
    def empty_terms(self) -> frozenset[str]:
        """Terms that tell no fault from another."""
        return frozenset(terms_of(" ".join([*self.filler, *self.failure, *self.error])))

    @cached_property
    def source_code(self) -> re.Pattern[str]:
        return re.compile(self._data["language"]["source_code"])

    @cached_property
    def listing(self) -> re.Pattern[str]:
        return re.compile(self._data["language"]["listing"])

    @cached_property
    def bystander(self) -> re.Pattern[str]:
        return _any_glob(self._data["processes"]["bystanders"])

    @cached_property
    def daemon(self) -> re.Pattern[str]:
        return _any_glob(self._data["processes"]["daemons"])


def _said(kinds: set[str]) -> Said:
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
    )


def _any_word(
    words: list[str], not_after: str = "a-z0-9.", not_before: str = "a-z", *, exact_digits: bool = False
) -> str:
    """After a dot, a word is part of a package name, which any process may print. A digit stands for any."""
    by_edges: defaultdict[tuple[str, str], list[str]] = defaultdict(list)
    for word in words:
        text = re.escape(word.strip("*"))
        start = f"(?:^|[^{not_after}])" if word[0].isalpha() else ""
        end = f"(?:[^{not_before}]|$)" if word[-1].isalpha() else ""
        if exact_digits and word[-1].isdigit():
            end = "(?:[^0-9x]|$)"
        by_edges[start, end].append(text if exact_digits else re.sub(r"\d", r"\\d", text))
    return "|".join(f"{start}(?:{'|'.join(texts)}){end}" for (start, end), texts in by_edges.items())


def _any_glob(globs: list[str]) -> re.Pattern[str]:
    return re.compile("|".join(map(translate, globs)), re.IGNORECASE)
