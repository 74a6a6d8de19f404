"""The files in kb/tables/words/: what other programs print, for readers that parse rather than match."""

from functools import cache
from typing import Any

from qnnlogs.cache import ready_made
from qnnlogs.resources import KB_DIR


@cache
def words(name: str) -> dict[str, Any]:
    path = KB_DIR / "tables" / "words" / f"{name}.toml"

    def parse() -> dict[str, Any]:
        import tomllib

        return tomllib.loads(path.read_text("utf-8"))

    return dict(ready_made(f"words-{name}", [path], parse))
