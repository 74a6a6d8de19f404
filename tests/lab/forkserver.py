"""Runs an app many times for the price of one start: it does its imports once, and forks for each run."""

import math
import signal
import subprocess
import tempfile
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from lab.attempt import worker_environment
from lab.scenario import LabError


class _Server:
    """It ends when the lab does, since its standard input is then closed."""

    def __init__(self, command: Sequence[str | Path], env: dict[str, str]) -> None:
        self.start_log = tempfile.TemporaryFile("w+")  # noqa: SIM115 (it lives as long as the server)
        self.process = subprocess.Popen(
            command,
            env=worker_environment() | env,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self.start_log,
            text=True,
        )

    def run(self, folder: Path, timeout: float) -> tuple[int | None, str]:
        print(math.ceil(timeout), folder, file=self.process.stdin, flush=True)
        reply = self.process.stdout.readline()
        self.start_log.seek(0)
        start = self.start_log.read()
        if not reply:
            raise LabError(f"the app did not start:\n{start[-2000:]}")
        status = None if int(reply) == -signal.SIGALRM else int(reply)
        return status, start + (folder / "app.log").read_text("utf-8", errors="replace")


# The linker reads its search path when a process starts, so each environment has servers of its own.
_idle: dict[str, list[_Server]] = defaultdict(list)


def run_forked(
    command: Sequence[str | Path], folder: Path, env: dict[str, str], timeout: float
) -> tuple[int | None, str]:
    """As attempt.run_app, for an app that calls worker.forks.serve after its imports."""
    idle = _idle[repr((command, env))]
    try:
        server = idle.pop()
    except IndexError:
        server = _Server(command, env)
    result = server.run(folder, timeout)
    idle.append(server)
    return result
