"""The labs' environments: one for each `lab*` dependency group of pyproject.toml."""

import os
import platform
import shutil
import subprocess
import sys
import tomllib
from dataclasses import dataclass
from pathlib import Path

from lab.scenario import LabError

PROJECT = Path(__file__).parents[2]
RUNTIMES = ("onnxruntime", "ai-edge-litert", "executorch")
BOARD_PYTHON = "3.11"
BOARD_DEBIAN_PACKAGES = (f"python{BOARD_PYTHON}", "libstdc++6", "libatomic1")
BOARD_TOOLS = {"qemu-aarch64": "qemu-user", "aarch64-linux-gnu-gcc": "gcc-aarch64-linux-gnu"}


def run_tool(*command: str | Path) -> None:
    try:
        done = subprocess.run(command, capture_output=True, text=True)
    except FileNotFoundError:
        raise LabError(f"{command[0]} is not installed") from None
    if done.returncode:
        raise LabError(f"{' '.join(map(str, command))} failed:\n{done.stderr}")


def uv_install(*arguments: str | Path) -> None:
    uv = shutil.which("uv") or shutil.which("uv", path=Path(sys.executable).parent) or "uv"
    # Most of these packages' modules are never imported, so the workers write the bytecode that they need.
    run_tool(uv, "pip", "install", "--no-compile-bytecode", *arguments)


def install_arm_wheels(target: Path, *arguments: str | Path) -> None:
    """Installs packages for the board's Python in the folder `target`."""
    board = ["--python-version", BOARD_PYTHON, "--python-platform", "aarch64-manylinux_2_34"]
    uv_install("--python", sys.executable, "--target", target, *board, *arguments)


@dataclass(frozen=True)
class Stack:
    """A virtual environment."""

    folder: Path
    requirements: tuple[str, ...]

    @property
    def python(self) -> Path:
        return self.folder / "bin" / "python"

    @property
    def packages(self) -> Path:
        return self.folder / "lib" / f"python3.{sys.version_info.minor}" / "site-packages"

    @property
    def qnn_folder(self) -> Path:
        """Where the provider and Qualcomm's libraries are."""
        return self.packages / "onnxruntime_qnn"

    def runtime_versions(self) -> list[str]:
        """The pinned releases of the runtime and of its provider."""
        return [pin.partition("==")[2] for pin in self.requirements if pin.startswith(RUNTIMES)]

    def install(self) -> None:
        """Makes the environment, unless it is there with the same pins."""
        import fcntl  # not on Windows, where this module is still imported

        stamp = self.folder / "installed.txt"
        wanted = "\n".join([sys.version, *self.requirements])
        self.folder.parent.mkdir(parents=True, exist_ok=True)
        with self.folder.with_name(f"{self.folder.name}.lock").open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            if stamp.exists() and stamp.read_text() == wanted:
                return
            print(f"installing {self.folder.name}: {' '.join(self.requirements)}", file=sys.stderr)
            shutil.rmtree(self.folder, ignore_errors=True)
            self._fill()
            stamp.write_text(wanted)

    def _make_empty(self) -> None:
        run_tool(sys.executable, "-m", "venv", "--without-pip", self.folder)

    def _fill(self) -> None:
        self._make_empty()
        uv_install("--python", self.python, *self.requirements)


class TorchStack(Stack):
    """PyTorch, and the other pins without what they depend on."""

    @property
    def sdk(self) -> Path:
        """The `lab` stack's QNN libraries, laid out as QNN_SDK_ROOT."""
        return self.folder / "sdk"

    def _fill(self) -> None:
        torch = [pin for pin in self.requirements if pin.startswith("torch==")]
        run_tool(sys.executable, "-m", "venv", self.folder)
        uv_install("--python", self.python, "--no-deps", *(set(self.requirements) - set(torch)))
        # pip takes the CPU build wherever its configuration offers one. uv does not read that configuration.
        run_tool(self.python, "-m", "pip", "install", "--no-compile", *torch)
        (self.sdk / "lib").mkdir(parents=True)
        (self.sdk / "lib" / "x86_64-linux-clang").symlink_to(pinned_stacks()["lab"].qnn_folder)


class TorchOverlay(Stack):
    """Other releases of some packages, in front of those of `lab-executorch`."""

    def _fill(self) -> None:
        self._make_empty()
        uv_install("--python", self.python, "--no-deps", *self.requirements)
        (self.packages / "base.pth").write_text(str(pinned_stacks()["lab-executorch"].packages))


class ArmWheels(Stack):
    """Wheels for the board, without what they depend on."""

    @property
    def packages(self) -> Path:
        return self.folder / "site"

    def _fill(self) -> None:
        install_arm_wheels(self.packages, "--no-deps", *self.requirements)


class BoardImage(ArmWheels):
    """Those wheels, and Debian's Python and C++ runtime for Arm."""

    @property
    def root(self) -> Path:
        return self.folder / "root"

    @property
    def python(self) -> Path:
        return self.root / "usr" / "bin" / f"python{BOARD_PYTHON}"

    def _fill(self) -> None:
        if missing := [package for tool, package in BOARD_TOOLS.items() if not shutil.which(tool)]:
            raise LabError(f"the board needs: apt-get install {' '.join(missing)}")
        super()._fill()
        apt = self.folder / "apt"
        for package in _download_debian_packages(apt):
            run_tool("dpkg", "--extract", package, self.root)
        shutil.rmtree(apt)


def _download_debian_packages(apt: Path) -> list[Path]:
    """With lists and a status of its own, apt needs no root and changes nothing on this machine."""
    for name in ("lists/partial", "archives/partial"):
        (apt / name).mkdir(parents=True)
    (apt / "status").touch()
    settings = {
        "APT::Architecture": "arm64",
        "APT::Architectures": "arm64",
        "Dir::State::Lists": apt / "lists",
        "Dir::State::status": apt / "status",
        "Dir::Cache": apt,
        "Debug::NoLocking": "1",
    }
    apt_get = ["apt-get", "--yes", *(f"--option={name}={value}" for name, value in settings.items())]
    run_tool(*apt_get, "update")
    run_tool(*apt_get, "install", "--download-only", "--no-install-recommends", *BOARD_DEBIAN_PACKAGES)
    return sorted((apt / "archives").glob("*.deb"))


KINDS = {
    "lab-board": BoardImage,
    "lab-board-old": ArmWheels,
    "lab-executorch": TorchStack,
    "lab-executorch-old": TorchOverlay,
}


def pinned_stacks() -> dict[str, Stack]:
    groups = tomllib.loads((PROJECT / "pyproject.toml").read_text("utf-8"))["dependency-groups"]
    home = Path(os.environ.get("QNNLOGS_LAB_ENVS") or PROJECT / ".venv-lab").resolve()
    return {
        name: KINDS.get(name, Stack)(home / name, tuple(pins))
        for name, pins in groups.items()
        if name.startswith("lab")
    }


def why_unsupported() -> str | None:
    if sys.platform == "linux" and platform.machine() == "x86_64":
        return None
    return f"the HTP emulator needs x86-64 Linux, and this is {platform.machine()} {platform.system()}"
