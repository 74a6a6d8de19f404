"""A bar that shows how far long work has come, on a terminal only."""

import time
from typing import TYPE_CHECKING, TextIO

if TYPE_CHECKING:
    from rich.progress import Progress

QUIET_SECONDS = 0.5
SECONDS_BETWEEN = 0.1


class ProgressLine:
    def __init__(self, stream: TextIO, doing: str = "reading") -> None:
        self._stream = stream
        self._doing = doing
        self._is_terminal = stream.isatty()
        self._due = time.monotonic() + QUIET_SECONDS
        self._bar: Progress | None = None

    def show(self, done: int, total: int | None, unit: str, doing: str = "") -> None:
        if not self._is_terminal or time.monotonic() < self._due:
            return
        self._due = time.monotonic() + SECONDS_BETWEEN
        total = total if total and total >= done else None
        text = f"{doing or self._doing}: {done:,}" + (f" of {total:,}" if total else "") + f" {unit}"
        self._bar = self._bar or self._started()
        self._bar.update(self._bar.task_ids[0], description=text, completed=done, total=total, refresh=True)

    def clear(self) -> None:
        if self._bar:
            self._bar.stop()
            self._bar = None

    def _started(self) -> "Progress":
        """rich is imported only now, so quick work never waits for it."""
        from rich.console import Console
        from rich.progress import BarColumn, Progress, TextColumn

        bar = Progress(
            TextColumn("{task.description}", markup=False),
            BarColumn(),
            console=Console(file=self._stream),
            transient=True,
            auto_refresh=False,  # its thread would not survive the forks that read a folder
            redirect_stdout=False,
            redirect_stderr=False,
        )
        bar.add_task(self._doing, total=None)
        bar.start()
        bar.console.show_cursor()  # the work may be interrupted, and never clear the bar
        return bar
