"""A Linux board with a Snapdragon chip, under qemu: Qualcomm's Arm libraries are real, and there is no DSP.

with emulated_board(chip=603) as board:
    subprocess.run(board.python("-c", "import onnxruntime_qnn"), env=worker_environment())
"""

import os
import shutil
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from lab.stacks import BoardImage, pinned_stacks, run_tool

MOCK_FASTRPC = Path(__file__).parent / "mocks" / "fastrpc.c"
LIBRARIES = "usr/lib/aarch64-linux-gnu"
# Importing onnxruntime crashes unless /proc/cpuinfo describes each core in Arm's format.
CORE = """processor\t: {number}
BogoMIPS\t: 38.40
Features\t: fp asimd
CPU implementer\t: 0x41
CPU architecture: 8
CPU variant\t: 0x1
CPU part\t: 0xd46
CPU revision\t: 1

"""


@dataclass(frozen=True)
class Board:
    """Its files are hard links into the image: remove or replace them, and never write into one."""

    image: BoardImage
    folder: Path

    @property
    def root(self) -> Path:
        """A file here is seen in place of this machine's file of the same path."""
        return self.folder / "root"

    @property
    def qnn_folder(self) -> Path:
        return self.folder / "site" / "onnxruntime_qnn"

    def python(
        self, *arguments: str | Path, env: dict[str, str] | None = None, paths: Sequence[Path] = ()
    ) -> list[str | Path]:
        """The command that runs the board's Python. `paths` hold more packages: see install_arm_wheels."""
        search = [self.qnn_folder.parent, self.image.packages, *paths]
        variables = {"PYTHONPATH": os.pathsep.join(map(str, search))} | (env or {})
        settings = [word for name, value in variables.items() for word in ("-E", f"{name}={value}")]
        return ["qemu-aarch64", "-L", self.root, *settings, self.image.python, *arguments]

    def write(self, path: str, text: str = "") -> None:
        (self.root / path).parent.mkdir(parents=True, exist_ok=True)
        (self.root / path).write_text(text)


@contextmanager
def emulated_board(
    chip: int | Literal[False] = 603,
    fastrpc: str | Literal[False] = "libcdsprpc.so",
    device_node: bool = True,
) -> Iterator[Board]:
    """`chip` is Linux's number for it (603 is QCS8550, v73), and `fastrpc` the file name of our mock."""
    image = pinned_stacks()["lab-board"]
    image.install()
    # Beside the image, because hard links do not cross file systems.
    with tempfile.TemporaryDirectory(prefix="board-", dir=image.folder.parent) as name:
        board = Board(image, Path(name))
        shutil.copytree(image.qnn_folder, board.qnn_folder, copy_function=os.link)
        for libraries in ("lib", LIBRARIES):
            shutil.copytree(image.root / libraries, board.root / libraries, True, copy_function=os.link)
        board.write("proc/cpuinfo", "".join(CORE.format(number=core) for core in range(os.cpu_count())))
        if chip:
            board.write("sys/devices/system/soc/soc0/id", f"{chip}\n")
        if device_node:
            board.write("dev/fastrpc-cdsp")
        if fastrpc:
            library = board.root / LIBRARIES / fastrpc
            run_tool("aarch64-linux-gnu-gcc", "-shared", "-fPIC", MOCK_FASTRPC, "-o", library)
        yield board
