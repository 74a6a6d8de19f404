"""What all labs share in running one set-up and finding how it really ended, without reading its log."""

import json
import os
import subprocess
import sys
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from lab.scenario import LabError, Level
from lab.setups import CommonSetup, Ending
from lab.stacks import Stack
from qnnlogs.report import Report

LAB = Path(__file__).parent
QNN = "QNNExecutionProvider"
PREPARE_SECONDS = 300


@dataclass(frozen=True)
class Node:
    name: str
    op_type: str


@dataclass(frozen=True)
class Attempt:
    log: str
    ending: Ending
    partitions: list[list[Node]] = field(default_factory=list)  # on QNN, by the runtime's own account
    cpu_nodes: list[Node] = field(default_factory=list)
    error: float | None = None  # the largest difference from the CPU's outputs, as a share of their range
    reference: list[float] = field(default_factory=list)  # CPU outputs: equal if two models compute the same
    report: Report | None = None  # of a command that looks at more than the log


def bad_ending(status: int | None) -> Ending | None:
    if status is None:
        return "hang"
    if status:
        return "crash" if status < 0 else "error"
    return None


def placed_ending(on_qnn: bool, on_cpu: bool, agrees: bool = True) -> Ending:
    if not on_qnn:
        return "cpu"
    if not agrees:
        return "wrong"
    return "split" if on_cpu else "npu"


def worker_fields(setup: CommonSetup, level: Level, stacks: dict[str, Stack]) -> dict[str, Any]:
    """The set-up as a worker reads it."""
    fields = setup.model_dump()
    for name, table in setup.tables().items():
        fields[name] = {key: value for key, value in table.items() if value is not False}
    fields["verbose"] = level == "verbose"
    fields["stacks"] = {
        name: {"python": str(stack.python), "qnn": str(stack.qnn_folder)} for name, stack in stacks.items()
    }
    return fields


def worker_environment() -> dict[str, str]:
    ours = {"ORT_DISABLE_TELEMETRY": "1", "PYTHONPATH": str(LAB.parent), "PYTHONUNBUFFERED": "1"}
    return os.environ | ours | {"PYTHONDONTWRITEBYTECODE": ""}


def prepare(module: str, stack: Stack, fields: dict[str, Any], folder: Path) -> dict[str, Any]:
    """Has a worker fill the folder, and returns the set-up as it left it, with the paths filled in."""
    path = folder / "setup.json"
    path.write_text(json.dumps(fields))
    command = [stack.python, "-m", f"lab.worker.{module}"]
    try:
        done = subprocess.run(
            command, cwd=folder, env=worker_environment(), capture_output=True, timeout=PREPARE_SECONDS
        )
    except subprocess.TimeoutExpired:
        raise LabError(f"the set-up took more than {PREPARE_SECONDS} s") from None
    if done.returncode:
        raise LabError(f"the set-up failed:\n{done.stderr.decode(errors='replace')[-2000:]}")
    return json.loads(path.read_text())


def run_app(
    command: Sequence[str | Path], folder: Path, env: dict[str, str], timeout: float
) -> tuple[int | None, str]:
    """The exit status, None if the app had to be stopped, and all that it printed."""
    log_path = folder / "app.log"
    with log_path.open("wb") as log:
        try:
            status = subprocess.run(
                command,
                cwd=folder,
                env=worker_environment() | env,
                stdout=log,
                stderr=subprocess.STDOUT,
                timeout=timeout,
            ).returncode
        except subprocess.TimeoutExpired:
            status = None
    return status, log_path.read_text("utf-8", errors="replace")


def read_result(folder: Path) -> dict[str, Any]:
    path = folder / "result.json"
    return json.loads(path.read_text()) if path.exists() else {}


def with_neutral_paths(log: str, stacks: dict[str, Stack], folder: Path) -> str:
    """The log as if from /app, so that neither a diagnosis nor a sample depends on this machine."""
    for stack in stacks.values():
        log = log.replace(f"{stack.folder}/", f"/app/{stack.folder.name}/")
    return log.replace(str(folder), "/app").replace(str(LAB / "worker"), "/app")


def run_qnnlogs(arguments: Sequence[str | Path], folder: Path, extra: Stack) -> Report:
    """The command's report, as if the stack's packages were installed beside qnnlogs."""
    command = [sys.executable, "-m", "qnnlogs", *arguments, "--format", "json"]
    env = os.environ | {"PYTHONPATH": str(extra.packages)}
    done = subprocess.run(command, cwd=folder, env=env, capture_output=True, timeout=PREPARE_SECONDS)
    if done.returncode:
        raise LabError(f"qnnlogs {arguments[0]} failed: {done.stderr.decode(errors='replace')[-2000:]}")
    return Report.model_validate_json(done.stdout)
