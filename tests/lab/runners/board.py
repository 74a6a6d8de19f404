"""ONNX Runtime on the emulated board, judged by whether QNN's stub asks FastRPC to open the skel."""

from lab import attempt
from lab.attempt import Attempt
from lab.board import emulated_board
from lab.runners.onnxruntime import APP, app_fields
from lab.scenario import Level
from lab.setups import BoardSetup
from lab.stacks import Stack


def run_attempt(setup: BoardSetup, level: Level, stacks: dict[str, Stack], checks_for: str = "") -> Attempt:
    with emulated_board(setup.chip, setup.fastrpc, setup.device_node) as board:
        fields = app_fields(setup, level, stacks)
        fields["stacks"][setup.stack]["qnn"] = str(board.qnn_folder)
        prepared = attempt.prepare("prepare", stacks["lab"], fields, board.folder)
        arguments = ["check", board.qnn_folder, "--soc", checks_for]
        report = attempt.run_qnnlogs(arguments, board.folder, stacks["lab"]) if checks_for else None
        opened = board.folder / "opened.txt"
        mock = {"MOCK_FASTRPC_OPENED": str(opened)}
        if setup.dsp_answers:
            mock["MOCK_FASTRPC_ANSWER"] = setup.dsp_answers
        command = board.python(*APP, env=prepared["env"] | mock)
        status, log = attempt.run_app(command, board.folder, {}, setup.timeout)
        called = opened.exists() and not setup.dsp_answers
    ending = attempt.bad_ending(status) or ("dsp-called" if called else "cpu")
    log = attempt.with_neutral_paths(log, stacks, board.folder)
    return Attempt(log, ending, reference=prepared["reference"], report=report)
