"""Runs the lab: provokes each fault on the real QNN backend, diagnoses it, and proves its fix."""

import argparse
import os
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from fnmatch import fnmatch
from functools import partial
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))  # as a script, find the package `lab`

from lab.attempt import Attempt
from lab.judge import Lab
from lab.placement import check_random_models
from lab.scenario import Expectation, LabError, load_scenarios
from lab.stacks import PROJECT, Stack, pinned_stacks, why_unsupported
from qnnlogs.kb.load import load_knowledge

SAMPLES = PROJECT / "samples" / "lab"
PLACEMENT = "placement"  # the topic of the random models


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "patterns", nargs="*", metavar="GLOB", help="scenarios, topics or labs (default: all)"
    )
    parser.add_argument("--jobs", type=int, default=os.cpu_count(), help="scenarios at a time")
    parser.add_argument("--logs", type=Path, metavar="DIR", help="keep every log in this folder")
    parser.add_argument("--samples", action="store_true", help="make samples/lab again")
    parser.add_argument("--models", type=int, default=25, help="random models to check the placement of")
    return parser.parse_args()


def choose(scenarios: dict[str, Expectation], args: argparse.Namespace) -> list[Expectation]:
    chosen = {} if args.patterns else scenarios
    for pattern in args.patterns:
        matching = {
            name: s for name, s in scenarios.items() if fnmatch(name, pattern) or pattern in (s.topic, s.lab)
        }
        if not matching and pattern != PLACEMENT:
            raise LabError(f"no scenario or topic matches {pattern}")
        chosen |= matching
    return [scenario for scenario in chosen.values() if scenario.sample or not args.samples]


def needed_stacks(chosen: list[Expectation], stacks: dict[str, Stack]) -> list[Stack]:
    names = {"lab"}.union(*(setup.stacks_named() for scenario in chosen for setup in scenario.setups()))
    if unknown := names - set(stacks):
        raise LabError(f"no dependency group is named {', '.join(sorted(unknown))}")
    return [stacks[name] for name in sorted(names)]


def keep_log(args: argparse.Namespace, scenario: Expectation, label: str, attempt: Attempt) -> None:
    paths = [args.logs / f"{scenario.name}.{label}.txt"] if args.logs else []
    if args.samples and label == scenario.sample:
        paths.append(SAMPLES / f"{scenario.name}{'-verbose' if label == 'verbose' else ''}.txt")
    for path in paths:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(attempt.log, "utf-8")


def passes(lab: Lab, scenario: Expectation) -> bool:
    started = time.monotonic()
    try:
        problems = list(lab.problems(scenario))
    except LabError as error:
        problems = [str(error)]
    heading = f"{'FAIL' if problems else 'ok  '} {scenario.name} ({time.monotonic() - started:.1f} s)"
    print("\n       ".join([heading, *problems]) + "\n", end="", flush=True)
    return not problems


def placement_agrees(lab: Lab, count: int) -> bool:
    problems, endings = check_random_models(lab.stacks["lab"], lab.knowledge, count)
    extents = ", ".join(f"{number} {extent}" for extent, number in endings.most_common())
    heading = f"{'FAIL' if problems else 'ok  '} {PLACEMENT} of {count} random models (on QNN: {extents})"
    print("\n       ".join([heading, *problems]), flush=True)
    return not problems


def run_lab(args: argparse.Namespace) -> int:
    started = time.monotonic()
    scenarios, broken = load_scenarios()
    for problem in broken:
        print(f"FAIL {problem}")
    chosen = choose(scenarios, args)
    stacks = pinned_stacks()
    lab = Lab(stacks, load_knowledge(), partial(keep_log, args))
    with ThreadPoolExecutor(args.jobs) as pool:
        list(pool.map(Stack.install, needed_stacks(chosen, stacks)))
        passed = sum(pool.map(partial(passes, lab), chosen))
    checks_placement = PLACEMENT in args.patterns or not (args.patterns or args.samples)
    agrees = placement_agrees(lab, args.models) if checks_placement else True
    if chosen:
        print(f"{passed} of {len(chosen)} scenarios passed in {time.monotonic() - started:.0f} s")
    ran_something = bool(chosen) or (checks_placement and args.models > 0)
    return 0 if ran_something and agrees and passed == len(chosen) and not broken else 1


def main() -> int:
    args = parse_arguments()
    # The platform is the only reason to skip: on x86-64 Linux, whatever stops the lab is a failure.
    if reason := why_unsupported():
        print(f"lab skipped: {reason}")
        return 0
    try:
        return run_lab(args)
    except LabError as error:
        print(f"lab: {error}", file=sys.stderr)
        return 2


if __name__ == "__main__":
    sys.exit(main())
