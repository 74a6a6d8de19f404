"""`qnnlogs explain`."""

import argparse
import os
import sys
from collections.abc import Iterator

from qnnlogs.analyze.batch import explain_all
from qnnlogs.errors import NotTextError, QnnlogsError
from qnnlogs.options import Options
from qnnlogs.render.layout import Screen
from qnnlogs.render.progress import ProgressLine
from qnnlogs.report import Report

EXAMPLES = """examples:
  qnnlogs explain logcat.txt
  qnnlogs explain bugreport.zip --package com.example.app
  qnnlogs explain run.log --format markdown --redact     to paste into an issue
  qnnlogs explain logs/ --fail-on degraded               in CI
  adb logcat | qnnlogs explain --follow

exit status: 0 analysed, 1 --fail-on was met, 2 a wrong call or unreadable input"""

_FAILS_ON = {None: (), "failed": ("failed",), "degraded": ("failed", "degraded")}


def configure(parser: argparse.ArgumentParser) -> None:
    parser.epilog = EXAMPLES
    add = parser.add_argument
    add(
        "inputs",
        nargs="*",
        metavar="INPUT",
        help="a log, trace, folder, .gz or .zip; - or nothing for a pipe",
    )
    add("--format", choices=["text", "json", "markdown"], default="text")
    add("--all", action="store_true", help="show every finding, cause and fix, not one screen of them")
    add("--fail-on", choices=["failed", "degraded"], help="exit with 1 on this verdict or a worse one")
    add("--kb", action="append", default=[], metavar="DIR", help="add a folder of private entries")
    add("--pid", type=int, help="look only at this process")
    add("--package", help="look only at this Android app")
    add("--redact", action="store_true", help="remove user names, addresses, serials and tokens")
    add("--follow", action="store_true", help="report each fault as it comes, from a pipe or a growing file")


def run(args: argparse.Namespace) -> int:
    if not args.inputs and (sys.stdin is None or sys.stdin.isatty()):
        raise QnnlogsError("name a log, or pipe one in: qnnlogs explain logcat.txt")
    progress = ProgressLine(sys.stderr)
    screen = Screen.of(sys.stdout)
    summaries: list[tuple[str, str, str]] = []
    warned: set[str] = set()
    unreadable = False
    has_only_folders = bool(args.inputs) and all(map(os.path.isdir, args.inputs))
    for result in _results(args, progress):
        progress.clear()
        if isinstance(result, QnnlogsError):
            print(f"qnnlogs: {result}", file=sys.stderr)
            # A run's folder holds models and binary profiles beside its logs.
            unreadable |= not (isinstance(result, NotTextError) and has_only_folders)
            continue
        report = _redacted(result) if args.redact else result
        for warning in report.warnings:
            if warning not in warned:
                print(f"qnnlogs: {report.source}: {warning}", file=sys.stderr)
        warned = set(report.warnings)
        separator = "\n" if summaries and args.format != "json" else ""
        print(separator + _rendered(report, args, screen), end="", flush=True)
        cause = next((item.id for item in report.diagnoses if item.role == "cause"), "")
        summaries[0 if args.follow else len(summaries) :] = [(report.verdict, cause, report.source)]
    if len(summaries) > 1 and args.format != "json":
        from qnnlogs.render.tally import render_tally

        print("\n" + render_tally(summaries, as_markdown=args.format == "markdown"), end="")
    if unreadable or not summaries:
        return 2
    return int(any(verdict in _FAILS_ON[args.fail_on] for verdict, _, _ in summaries))


def _results(args: argparse.Namespace, progress: ProgressLine) -> Iterator[Report | QnnlogsError]:
    inputs, options = args.inputs or ["-"], Options(args.pid, args.package)
    if not args.follow:
        return explain_all(inputs, args.kb, options, progress.show)
    if len(inputs) > 1:
        raise QnnlogsError("--follow takes one input")
    from qnnlogs.analyze.follow import follow

    return follow(inputs[0], args.kb, options)


def _redacted(report: Report) -> Report:
    from qnnlogs.redact import redact_report

    return redact_report(report)


def _rendered(report: Report, args: argparse.Namespace, screen: Screen) -> str:
    if args.format == "json":
        from qnnlogs.render.json_line import json_line

        return json_line(report)
    if args.format == "markdown":
        from qnnlogs.render import markdown

        return markdown.render(report, everything=args.all)
    from qnnlogs.render import text

    return text.render(report, screen, everything=args.all)
