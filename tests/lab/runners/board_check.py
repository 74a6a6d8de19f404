"""`qnnlogs check` on the emulated board's real libraries. QNN then shows whether it was right."""

from lab.attempt import Attempt
from lab.runners import board
from lab.scenario import Level
from lab.setups import BoardCheckSetup
from lab.stacks import Stack


def run_attempt(setup: BoardCheckSetup, level: Level, stacks: dict[str, Stack]) -> Attempt:
    return board.run_attempt(setup, level, stacks, checks_for="QCS8550")
