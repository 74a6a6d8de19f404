"""LiteRT's compiler with Qualcomm's plugin, judged by its exit status and the ops that it writes."""

import tempfile
from pathlib import Path

from lab import attempt
from lab.attempt import Attempt, Node
from lab.scenario import Level
from lab.setups import LiteRtSetup
from lab.stacks import Stack

PARTITION = "DISPATCH_OP"


def run_attempt(setup: LiteRtSetup, level: Level, stacks: dict[str, Stack]) -> Attempt:
    stack = stacks[setup.stack]
    plugins = stacks[setup.plugin or setup.stack].packages / "ai_edge_litert/vendors/qualcomm/compiler"
    with tempfile.TemporaryDirectory(prefix="qnnlogs-lab-") as name:
        folder = Path(name)
        fields = attempt.worker_fields(setup, level, stacks)
        prepared = attempt.prepare("litert_prepare", stack, fields, folder)
        flags = {"cmd": "apply", "model": setup.load, "o": "compiled.tflite", "libs": plugins, "err": "--"}
        if level == "verbose":
            flags["qualcomm_log_level"] = "verbose"
        command = [stack.packages / "ai_edge_litert/tools/apply_plugin_main"]
        command += [f"--{flag}={value}" for flag, value in (flags | prepared["options"]).items()]
        status, log = attempt.run_app(command, folder, prepared["env"], setup.timeout)
        if status == 0:
            attempt.prepare("litert_result", stack, fields, folder)
        ops = attempt.read_result(folder).get("ops", [])

    partitions = [[] for op in ops if op == PARTITION]
    cpu_nodes = [Node("", op) for op in ops if op != PARTITION]
    ending = attempt.bad_ending(status) or attempt.placed_ending(bool(partitions), bool(cpu_nodes))
    log = attempt.with_neutral_paths(log, stacks, folder)
    return Attempt(log, ending, partitions, cpu_nodes, reference=prepared["reference"])
