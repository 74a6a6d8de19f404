"""ExecuTorch on the x86 backend, judged by the delegates of the exported program and by PyTorch's outputs."""

import json
import tempfile
from pathlib import Path

from lab import attempt
from lab.attempt import LAB, Attempt, Node
from lab.forkserver import run_forked
from lab.scenario import LabError, Level
from lab.setups import ExecuTorchSetup
from lab.stacks import Stack
from lab.worker.places import with_paths

PARTITION = "executorch_call_delegate"
BOUNDARY = "quantized_decomposed."  # quantizes the inputs and dequantizes the outputs, by design on the CPU


def run_attempt(setup: ExecuTorchSetup, level: Level, stacks: dict[str, Stack]) -> Attempt:
    with tempfile.TemporaryDirectory(prefix="qnnlogs-lab-") as name:
        folder = Path(name)
        if setup.exported:
            sound = {"exported": False, "run": False, "env": setup.default_env}
            status, log = _run_app(setup.model_copy(update=sound), level, stacks, folder)
            if status != 0:
                raise LabError(f"the export failed:\n{log[-2000:]}")
        status, log = _run_app(setup, level, stacks, folder)
        result = attempt.read_result(folder)

    ops, error = result.get("ops", []), result.get("error")
    partitions = [[] for op in ops if op == PARTITION]
    cpu_nodes = [Node("", op) for op in ops if not op.startswith((PARTITION, BOUNDARY))]
    ending = attempt.bad_ending(status) or attempt.placed_ending(
        bool(partitions), bool(cpu_nodes), agrees=not setup.run or error <= setup.tolerance
    )
    log = attempt.with_neutral_paths(log, stacks, folder)
    return Attempt(log, ending, partitions, cpu_nodes, error, result.get("reference", []))


def _run_app(
    setup: ExecuTorchSetup, level: Level, stacks: dict[str, Stack], folder: Path
) -> tuple[int | None, str]:
    fields = attempt.worker_fields(setup, level, stacks)
    (folder / "setup.json").write_text(json.dumps(fields))
    # Without QNN_SDK_ROOT, ExecuTorch downloads the SDK. No scenario can remove it.
    env = with_paths(fields["env"], fields) | {"QNN_SDK_ROOT": str(stacks["lab-executorch"].sdk)}
    command = [stacks[setup.stack].python, LAB / "worker" / "executorch_app.py"]
    return run_forked(command, folder, env, setup.timeout)
