"""Genie's library on the x86 backend, judged by its status codes and by whether it answers at all."""

import tempfile
from pathlib import Path

from lab import attempt
from lab.attempt import LAB, Attempt
from lab.runners.onnxruntime import model_text
from lab.scenario import Level
from lab.setups import GenieSetup
from lab.stacks import Stack


def run_attempt(setup: GenieSetup, level: Level, stacks: dict[str, Stack]) -> Attempt:
    with tempfile.TemporaryDirectory(prefix="qnnlogs-lab-") as name:
        folder = Path(name)
        fields = attempt.worker_fields(setup, level, stacks) | {"model": model_text(setup.model)}
        prepared = attempt.prepare("genie_prepare", stacks["lab"], fields, folder)
        command = [stacks["lab"].python, LAB / "worker" / "genie_app.py"]
        status, log = attempt.run_app(command, folder, prepared["env"], setup.timeout)
        result = attempt.read_result(folder)
    ending = attempt.bad_ending(status) or ("npu" if all(result["answers"]) else "wrong")
    return Attempt(attempt.with_neutral_paths(log, stacks, folder), ending)
