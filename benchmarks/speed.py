"""Times the whole `qnnlogs explain` command beside ripgrep and plain Python. Linux and macOS.

    python benchmarks/speed.py [--ten-times] [--folder DIR] [LOG ...]

It needs `rg` on the PATH, and exits with 1 when a figure misses its goal. Each LOG is timed as well.
Install the package again after a change in kb/, or the first run has to compile it.
"""

import argparse
import os
import random
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from logs import (
    HARD_LOGS,
    MB,
    SHAPELESS_LOGS,
    write_hard_log,
    write_logcat,
    write_profile,
    write_refusals,
    write_short_log,
    write_verbose_log,
)
from qnnlogs.kb.load import load_knowledge

EXPLAIN = [str(Path(sys.executable).with_name("qnnlogs")), "explain"]
MEMORY_LIMIT = 200
PYTHON_LOOP = [
    sys.executable,
    "-c",
    "import re,sys;s=re.compile('error|fail',re.I).search;"
    "sum(1 for l in open(sys.argv[1],errors='replace') if s(l))",
]
HARD_LOG_GOAL = 4  # times that loop's time
LARGE_LOGS = [  # and the goal of each, in times ripgrep's time
    ("400 MB logcat", write_logcat, 400 * MB, 2),
    ("50 MB verbose log", write_verbose_log, 50 * MB, 10),
    ("16 MB of refused nodes", write_refusals, 16 * MB, 60),
]


@dataclass(frozen=True, order=True)
class Cost:
    seconds: float
    megabytes: float


def measure(
    commands: dict[str, list[str]], rounds: int, before_each_round: Callable[[], None] = lambda: None
) -> dict[str, Cost]:
    """The best of several rounds. The commands take turns, so that they meet the same load."""
    costs: dict[str, list[Cost]] = {name: [] for name in commands}
    for _ in range(rounds):
        before_each_round()
        for name, command in commands.items():
            costs[name].append(_run(command))
    return {name: min(found) for name, found in costs.items()}


def _run(command: list[str]) -> Cost:
    # A child inherits its parent's peak memory, so a small process starts it and reports the figures.
    probe = (
        "import os,sys,time;t=time.perf_counter();"
        "quiet=[(os.POSIX_SPAWN_OPEN,n,os.devnull,os.O_WRONLY,0) for n in (1,2)];"
        "_,s,u=os.wait4(os.posix_spawnp(sys.argv[1],sys.argv[1:],os.environ,file_actions=quiet),0);"
        "print(time.perf_counter()-t,u.ru_maxrss,s)"
    )
    output = subprocess.run([sys.executable, "-c", probe, *command], capture_output=True, check=True).stdout
    seconds, peak, status = map(float, output.split())
    found_nothing = command[0] == "rg" and os.waitstatus_to_exitcode(int(status)) == 1
    if status and not found_nothing:
        sys.exit(f"failed: {' '.join(command)}")
    return Cost(seconds, peak / (MB if sys.platform == "darwin" else 1000))


def write_fragments(path: Path) -> None:
    faults = (rule for rule in load_knowledge().rules if rule.purpose == "match")
    literals = sorted({text for rule in faults for text in rule.signature.literals if len(text) > 12})
    path.write_text(
        "\n".join([*random.Random(0).sample(literals, 298), "failed to load skel", "validation failed"])
        + "\n",
        "utf-8",
    )


def show(work: str, costs: dict[str, Cost], yardstick: str, size: int) -> None:
    print(f"\n{work}")
    for name, cost in costs.items():
        ratio = cost.seconds / costs[yardstick].seconds
        speed = f"{size / MB / cost.seconds:7.1f} MB/s" if size > MB else ""
        print(f"  {name:<18}{cost.seconds:8.3f} s {ratio:6.1f}x {cost.megabytes:5.0f} MB {speed}", flush=True)


def main(folder: Path, ten_times: bool, own_logs: list[Path]) -> int:
    fragments, log = folder / "fragments.txt", folder / "log.txt"
    write_fragments(fragments)
    ours = [*EXPLAIN, str(log)]
    met: dict[str, bool] = {}
    peaks: list[float] = []

    def times_ripgrep(work: str, path: Path, others: dict[str, list[str]] | None = None) -> float:
        ripgrep = ["rg", "-c", "-i", "-F", "-f", str(fragments), str(path)]
        costs = measure({"ripgrep": ripgrep, **(others or {}), "qnnlogs": [*EXPLAIN, str(path)]}, 3)
        show(work, costs, "ripgrep", path.stat().st_size)
        peaks.append(costs["qnnlogs"].megabytes)
        return costs["qnnlogs"].seconds / costs["ripgrep"].seconds

    write_short_log(log)
    first_run = ["env", f"QNNLOGS_CACHE={folder / 'cache'}", *ours]
    commands = {"python -c pass": [sys.executable, "-c", "pass"], "qnnlogs": ours, "first run": first_run}
    costs = measure(
        commands, 10, before_each_round=lambda: shutil.rmtree(folder / "cache", ignore_errors=True)
    )
    show("100 lines", {name: costs[name] for name in ("python -c pass", "qnnlogs")}, "python -c pass", 0)
    met["start-up"] = costs["qnnlogs"].seconds <= 32 * costs["python -c pass"].seconds
    show("With an empty cache", {name: costs[name] for name in ("qnnlogs", "first run")}, "qnnlogs", 0)
    met["first run"] = costs["first run"].seconds <= 1.5 * costs["qnnlogs"].seconds

    def note_memory(work: str, write: Callable[[Path, int], None], size: int) -> None:
        write(log, size)
        costs = measure({"qnnlogs": ours}, 1)
        show(work, costs, "qnnlogs", size)
        peaks.append(costs["qnnlogs"].megabytes)

    note_memory("60 MB JSON profile", write_profile, 60 * MB)
    if ten_times:
        note_memory("The same at ten times the size", write_profile, 600 * MB)
    for work, write, size, goal in LARGE_LOGS:
        write(log, size)
        met[work] = times_ripgrep(work, log) <= goal
        if ten_times:
            note_memory("The same at ten times the size", write, 10 * size)
    for kind in HARD_LOGS:
        write_hard_log(log, 50 * MB, kind)
        write_hard_log(tenth := folder / "tenth.txt", 5 * MB, kind)
        loop = [*PYTHON_LOOP, str(log)]
        costs = measure({"Python loop": loop, "qnnlogs": ours, "a tenth of it": [*EXPLAIN, str(tenth)]}, 2)
        show(f"50 MB: {kind}", costs, "Python loop", 0)
        limit = min(HARD_LOG_GOAL * costs["Python loop"].seconds, 10 * costs["a tenth of it"].seconds)
        met[kind] = costs["qnnlogs"].seconds <= limit
        peaks.append(costs["qnnlogs"].megabytes)
    for kind in SHAPELESS_LOGS:
        note_memory(f"10 MB: {kind}", partial(write_hard_log, kind=kind), 10 * MB)
    met["memory"] = max(peaks) <= MEMORY_LIMIT
    for path in own_logs:
        times_ripgrep(path.name, path, {"Python loop": [*PYTHON_LOOP, str(path)]})

    missed = [name for name, is_met in met.items() if not is_met]
    print(f"\nload {os.getloadavg()[0]:.1f}, {time.process_time():.0f} s to write the logs")
    print(f"missed: {', '.join(missed)}" if missed else "every goal is met")
    return 1 if missed else 0


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--ten-times", action="store_true", help="also measure memory at ten times the sizes")
    parser.add_argument("--folder", help="where to write the logs, 4 GB with --ten-times")
    parser.add_argument("logs", nargs="*", type=Path, metavar="LOG")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory(dir=args.folder) as scratch:
        sys.exit(main(Path(scratch), args.ten_times, args.logs))
