"""One loader for the built-in knowledge base and a team's own folders."""

import os
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cache, cached_property, lru_cache
from pathlib import Path
from typing import Any

from qnnlogs.cache import cached, ready_made, stamp_of
from qnnlogs.errors import QnnlogsError
from qnnlogs.kb.entry import Entry
from qnnlogs.kb.rule import Rule, make_rules
from qnnlogs.kb.stacks import Stacks
from qnnlogs.kb.tables.load import Tables
from qnnlogs.kb.terms import EntryFinder
from qnnlogs.kb.vocabulary import Vocabulary
from qnnlogs.resources import GRAMMAR_DIR, KB_DIR

MOST_FILES = 20_000

Listing = tuple[Path, tuple[str, ...], str]  # a folder, its files, and their stamp


class Entries(Mapping[str, Entry]):
    """Entries by id. Each is built when first asked for, since a log needs only a few."""

    def __init__(self, stored: dict[str, str]) -> None:
        self._stored = stored
        self._built: dict[str, Entry] = {}
        self.raised_by = cache(self._raised_by)

    def __getitem__(self, name: str) -> Entry:
        if name not in self._built:
            self._built[name] = Entry.model_validate_json(self._stored[name])
        return self._built[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._stored)

    def __len__(self) -> int:
        return len(self._stored)

    def _raised_by(self, figure: str) -> list[Entry]:
        return [it for it in self.having("measure", figure) if it.measure and it.measure.name == figure]

    def asking(self, fact: str) -> list[Entry]:
        """Those that have a question for this fact."""
        return [entry for entry in self.having("questions", f'"{fact}": {{') if fact in entry.questions]

    @cached_property
    def general(self) -> list[Entry]:
        """Those that stand for any unknown error of one kind."""
        return self.having("reads_as")

    def having(self, field: str, text: str = "") -> list[Entry]:
        """Those that set a field and mention a text."""
        return [
            self[name]
            for name, it in self._stored.items()
            if f'"{field}":' in it and text in it and getattr(self[name], field)
        ]


@dataclass(eq=False)
class Knowledge:
    entries: Entries
    rules: list[Rule]
    tables: Tables
    vocabulary: Vocabulary
    stacks: Stacks
    index: EntryFinder
    questions: dict[str, Any] = field(default_factory=dict)  # the shared ones, as they are written
    markers: dict[str, str] = field(default_factory=dict)  # each marker's JSON
    folders: dict[str, Path] = field(default_factory=dict)  # where each entry and marker came from
    problems: list[str] = field(default_factory=list)  # files that were left out, and why
    stamp: str = ""  # it changes when any of the files does

    def derived(self, module: str, build: Callable[[], Any]) -> Any:
        """Plain data that the module with this file works out of all of it, kept from run to run."""
        name = " ".join([module, *map(str, dict.fromkeys(self.folders.values()))])
        code = sorted([*Path(module).parent.glob("*.py"), *GRAMMAR_DIR.iterdir()])
        return cached(name, self.stamp + stamp_of(code), build)


def entry_folders(folders: Iterable[str | os.PathLike[str]]) -> list[Path]:
    """The built-in entries, then those of QNNLOGS_KB, then `folders`. A later id replaces an earlier."""
    if "" in (folders := list(folders)):  # Path would take it for the current folder
        raise QnnlogsError("a knowledge-base folder's name is empty")
    from_environment = filter(None, os.environ.get("QNNLOGS_KB", "").split(os.pathsep))
    return [KB_DIR, *(Path(folder).resolve() for folder in (*from_environment, *folders))]


def load_knowledge(folders: Iterable[str | os.PathLike[str]] = ()) -> Knowledge:
    paths = dict.fromkeys(entry_folders(folders))
    return _load(tuple(_built_in_listing() if path == KB_DIR else _listing(path) for path in paths))


def _listing(folder: Path) -> Listing:
    files = _toml_files(folder)
    return folder, files, stamp_of([*files, *_compiler_files()])


@cache
def _built_in_listing() -> Listing:
    """Like the code, it does not change under a running program. A team's own folders may."""
    return _listing(KB_DIR)


@lru_cache(maxsize=2)
def _load(folders: tuple[Listing, ...]) -> Knowledge:
    loaded = {path: _load_folder(path, files, stamp) for path, files, stamp in folders}
    owners = {owner["id"]: (owner, path) for path, data in loaded.items() for owner in data["owners"]}
    clues = {text: clue for data in loaded.values() for text, clue in data["clues"].items()}
    terms = {name: document for data in loaded.values() for name, document in data["terms"].items()}
    return Knowledge(
        entries=Entries({name: text for data in loaded.values() for name, text in data["entries"].items()}),
        rules=make_rules((owner for owner, _ in owners.values()), clues),
        tables=Tables(loaded[KB_DIR]["tables"]),
        vocabulary=Vocabulary(loaded[KB_DIR]["vocabulary"]),
        stacks=Stacks(loaded[KB_DIR]["facts"]),
        index=EntryFinder({name: document for name, document in terms.items() if document}),
        questions=loaded[KB_DIR]["questions"],
        markers={name: text for data in loaded.values() for name, text in data["markers"].items()},
        folders={name: path for name, (_, path) in owners.items()},
        problems=[problem for data in loaded.values() for problem in data["problems"]],
        stamp="".join(stamp for _, _, stamp in folders),
    )


def _load_folder(folder: Path, files: tuple[str, ...], stamp: str) -> Any:
    def build() -> dict[str, Any]:
        from qnnlogs.kb.compile import compile_folder

        return compile_folder(folder, files, built_in=folder == KB_DIR)

    if folder == KB_DIR:
        return ready_made("knowledge", [*files, *_compiler_files()], build, stamp)
    return cached(str(folder), stamp, build)


@cache
def _compiler_files() -> list[Path]:
    """What else the result of compiling a folder depends on."""
    shared = [GRAMMAR_DIR / "signature.lark", KB_DIR / "vocabulary.toml", *KB_DIR.glob("shared/*.toml")]
    return sorted([*Path(__file__).parent.rglob("*.py"), *shared])


def _toml_files(folder: Path) -> tuple[str, ...]:
    if not folder.is_dir():
        raise QnnlogsError(f"{folder}: no such knowledge-base folder")
    files: list[str] = []
    for parent, subfolders, names in os.walk(folder):
        subfolders[:] = [name for name in subfolders if not name.startswith(".")]
        files += [parent + os.sep + name for name in names if name.endswith(".toml") and name[0] != "."]
        if len(files) > MOST_FILES:
            raise QnnlogsError(f"{folder}: more than {MOST_FILES:,} entries")
    return tuple(sorted(files))
