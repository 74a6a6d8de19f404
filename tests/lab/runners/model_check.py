"""`qnnlogs check` on a compiled model whose fate the ONNX Runtime lab finds out by itself."""

import tempfile
from dataclasses import replace
from pathlib import Path

from lab import attempt
from lab.attempt import Attempt
from lab.runners import onnxruntime
from lab.scenario import Level
from lab.setups import ModelCheckSetup
from lab.stacks import Stack


def run_attempt(setup: ModelCheckSetup, level: Level, stacks: dict[str, Stack]) -> Attempt:
    with tempfile.TemporaryDirectory(prefix="qnnlogs-lab-") as name:
        folder = Path(name)
        prepared = attempt.prepare(
            "prepare", stacks["lab"], onnxruntime.app_fields(setup, level, stacks), folder
        )
        arguments = ["check", prepared["load"], stacks[setup.stack].qnn_folder, "--soc", "SM8650"]
        report = attempt.run_qnnlogs(arguments, folder, stacks["lab"])
    return replace(onnxruntime.run_attempt(setup, level, stacks), report=report)
