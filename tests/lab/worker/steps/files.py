"""Steps that arrange files."""

import shutil
from pathlib import Path

from lab.worker.places import with_paths


def write(setup, path, text=""):
    _cleared(path).write_text(text)


def remove(setup, path):
    Path(path).unlink()


def truncate(setup, path):
    """Keeps the first half, as an interrupted copy would."""
    data = Path(path).read_bytes()
    _cleared(path).write_bytes(data[: len(data) // 2])


def link(setup, source, to):
    _cleared(to).symlink_to(with_paths(source, setup))


def make_folder(setup, path):
    Path(path).mkdir(parents=True)


def copy(setup, source, to):
    """Copies a file. A link would not do for a library, which finds its companions by its real place."""
    shutil.copyfile(with_paths(source, setup), _cleared(to))


def _cleared(name):
    """A file that is there may be a link into a stack, which must not be written through."""
    path = Path(name)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.unlink(missing_ok=True)
    return path
