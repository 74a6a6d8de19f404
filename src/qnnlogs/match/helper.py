"""A second process that surveys chunks. A thread would not do: it needs Python's lock after every hit."""

import os
import pickle
import subprocess
import sys
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from typing import IO, Any, cast

from qnnlogs.match.survey import Plan, Survey

MOST_UNANSWERED = 4

# It finds the same packages as this process, and nothing in the current folder that this one would not.
_PROGRAM = "import sys; sys.path[:] = sys.argv[1:]; from qnnlogs.match.survey import serve; serve()"


class Helper:
    """Its answer is None when it has died, and the chunk is then the caller's to survey."""

    def __init__(self, plan: Plan) -> None:
        self._process = subprocess.Popen(
            [sys.executable, "-I", "-c", _PROGRAM, *sys.path],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
        )
        self._requests = cast(IO[bytes], self._process.stdin)
        self._answers = cast(IO[bytes], self._process.stdout)
        self._writer, self._reader = ThreadPoolExecutor(1), ThreadPoolExecutor(1)
        self._writer.submit(self._write, plan)
        self._unanswered = [self._submit(b"")] * MOST_UNANSWERED  # so it is busy until it has started

    @property
    def is_free(self) -> bool:
        return self._unanswered[0].done() and self._process.returncode is None

    def ask(self, chunk: bytes) -> "Future[Survey | None]":
        self._unanswered = [*self._unanswered[1:], answer := self._submit(chunk)]
        return answer

    def close(self) -> None:
        self._process.kill()
        self._process.wait()
        self._writer.shutdown()
        self._reader.shutdown()
        self._answers.close()
        with suppress(OSError):
            self._requests.close()

    def _submit(self, chunk: bytes) -> "Future[Survey | None]":
        self._writer.submit(self._write, chunk)
        return self._reader.submit(self._read)

    def _write(self, request: Any) -> None:
        with suppress(OSError):
            pickle.dump(request, self._requests)
            self._requests.flush()

    def _read(self) -> Survey | None:
        try:
            return cast(Survey, pickle.load(self._answers))
        except (OSError, EOFError, pickle.UnpicklingError):
            self._process.kill()
            self._process.wait()
            return None


def start_helper(plan: Plan) -> Helper | None:
    # In a program that embeds Python, `sys.executable` is that program.
    if (os.cpu_count() or 1) > 1 and Path(sys.executable or "").name.lower().startswith("python"):
        with suppress(OSError):
            return Helper(plan)
    return None
