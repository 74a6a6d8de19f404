"""`qnnlogs explain`."""

import argparse
import sys
from collections.abc import Iterator

from qnnlogs.api.batch import Result, explain_all
from qnnlogs.api.explain import Explainer
from qnnlogs.errors import QnnlogsError
from qnnlogs.frontends.cli.common import (
    NOT_READ,
    add_report_options,
    add_told_options,
    exit_status,
    rendered,
    tell,
    told,
    wants_redaction,
)
from qnnlogs.render.progress import ProgressLine
from qnnlogs.render.tally import render_tally
from qnnlogs.report import Report

EXAMPLES = """examples:
  qnnlogs explain logcat.txt
  qnnlogs explain run.log --platform android --soc SM8750 --tried "the manifest line"
  qnnlogs explain logcat.txt --with app.apk
  qnnlogs explain bugreport.zip --package com.example.app
  qnnlogs explain run.log --format markdown              to paste into an issue
  qnnlogs explain logs/ --fail-on degraded               in CI
  adb logcat | qnnlogs explain --follow

exit status: 0 analysed, 1 --fail-on was met, 2 a wrong call or unreadable input,
or under --fail-on an input that was empty or read only in part"""


def configure(parser: argparse.ArgumentParser) -> None:
    parser.epilog = EXAMPLES
    add = parser.add_argument
    add(
        "inputs",
        nargs="*",
        metavar="INPUT",
        help="a log, trace, folder, .gz or .zip; - or nothing for a pipe",
    )
    add_report_options(parser)
    add_told_options(parser)
    add("--pid", type=int, help="look only at this process")
    add("--package", help="look only at this Android app")
    add("--encoding", metavar="NAME", help="the code page of a log that is not in Unicode, such as cp932")
    add("--follow", action="store_true", help="report each fault as it comes, from a pipe or a growing file")


def run(args: argparse.Namespace) -> int:
    if not args.inputs and (sys.stdin is None or sys.stdin.isatty()):
        raise QnnlogsError("name a log, or pipe one in: qnnlogs explain logcat.txt")
    progress = ProgressLine(sys.stderr)
    reports: dict[str, list[Report]] = {}  # by the input that was named; of a followed log, the last
    warned: list[str] = []
    printed, is_unreadable = 0, False
    for name, result in _results(args, progress):
        progress.clear()
        if not isinstance(result, Report):
            tell(str(result), redact=wants_redaction(args))
            is_unreadable |= isinstance(result, QnnlogsError)
            continue
        for warning in (warning for warning in result.warnings if warning not in warned):
            tell(f"{result.source}: {warning}")
        warned = result.warnings
        if args.follow:
            reports.clear()
        reports.setdefault(name, []).append(result)
        # Of many logs, the unrelated ones get one line of the table.
        if result.verdict != "unrelated" or args.format == "json" or args.all or args.follow:
            print("\n" * (printed and args.format != "json") + rendered(args, result), end="", flush=True)
            printed += 1
    every = [report for own in reports.values() for report in own]
    if len(every) == 1 and not printed:
        print(rendered(args, every[0]), end="")
    elif len(every) > 1 and args.format != "json":
        print("\n" * bool(printed) + render_tally(every, as_markdown=args.format == "markdown"), end="")
    if is_unreadable or not every:
        return NOT_READ
    return exit_status(args, [report for own in reports.values() for report in _gated(own)])


def _gated(reports: list[Report]) -> list[Report]:
    """The reports that --fail-on judges. Beside a log, a folder or archive may hold notes and empty files."""
    return [report for report in reports if report.verdict != "unrelated" and not report.is_blank] or reports


def _results(args: argparse.Namespace, progress: ProgressLine) -> Iterator[tuple[str, Result]]:
    inputs = args.inputs or ["-"]
    explainer = Explainer(
        args.kb,
        args.pid,
        args.package,
        args.beside,
        wants_redaction(args),
        told(args),
        encoding=args.encoding,
    )
    if not args.follow:
        return explain_all(inputs, explainer, progress.show)
    if len(inputs) > 1 or args.beside:
        raise QnnlogsError("--follow takes one input, and no --with")
    return ((inputs[0], report) for report in explainer.follow(inputs[0]))
