"""The command line: picks a command, and turns every expected failure into one line and an exit status."""

import argparse
import atexit
import errno
import gc
import io
import os
import sys
from collections.abc import Sequence
from importlib import import_module

from qnnlogs import __version__
from qnnlogs.errors import QnnlogsError

WRONG_CALL = 2
INTERRUPTED = 130
PIPE_CLOSED = 141

COMMANDS = {
    "explain": "say what failed in a log or trace, why, and how to fix it",
    "ask": "answer a complaint in words, when there is no log",
    "check": "look for faults in an app, a model, a Python environment or this machine",
    "try": "run an ONNX model on the QNN backend, and check its placement and its numbers",
    "fix": "rewrite an ONNX model until it runs on the NPU, and check its numbers",
    "compare": "say what differs between two logs, traces or saved reports",
    "events": "print a log's events as JSON Lines, or add them to an SQLite file",
    "code": "look up an error code",
    "soc": "look up a chip",
    "kb": "list, show, search, draft and check knowledge-base entries",
    "tui": "read a diagnosis beside its log, or browse the knowledge base",
    "bot": "answer a GitHub issue, from a workflow",
    "mcp": "serve these commands to a coding agent, as an MCP server",
}
EXAMPLES = """examples:
  qnnlogs explain logcat.txt
  python app.py 2>&1 | qnnlogs explain
  adb logcat | qnnlogs explain --follow
  qnnlogs check app.apk --soc SM8750
  qnnlogs try model.onnx --soc SM8650
  qnnlogs fix model.onnx --output fixed.onnx --soc SM8650 --inputs samples
  qnnlogs compare before.log after.log
  qnnlogs code 14001
  qnnlogs soc "8 gen 3"
  qnnlogs kb search skel

`qnnlogs COMMAND --help` tells more."""


def main(argv: Sequence[str] | None = None) -> int:
    # Looking for pydantic's plugins reads the metadata of every installed package.
    os.environ.setdefault("PYDANTIC_DISABLE_PLUGINS", "__all__")
    gc.set_threshold(400_000)  # a long log makes many objects and few cycles; this saves a tenth of its time
    atexit.register(gc.freeze)  # looking for cycles on the way out would take a tenth of a short run
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            # Windows would write a redirected stream in a code page that lacks most of a log's characters.
            is_chosen = stream.isatty() or "PYTHONIOENCODING" in os.environ
            stream.reconfigure(encoding=None if is_chosen else "utf-8", errors="replace")
    args = argparse.Namespace()
    try:
        if sys.stdout is None:
            raise QnnlogsError("cannot write to standard output: it is closed")
        status = _run(list(sys.argv[1:] if argv is None else argv), args)
        sys.stdout.flush()
    except QnnlogsError as error:
        return _failed(error, args)
    except KeyboardInterrupt:
        return INTERRUPTED
    except OSError as error:  # a closed pipe, which Windows calls an invalid argument, or a full disk
        _drop_output()
        is_closed = isinstance(error, BrokenPipeError) or (
            os.name == "nt" and error.errno == errno.EINVAL and error.filename is None
        )
        return PIPE_CLOSED if is_closed else _failed(error, args)
    return status


def _failed(error: Exception, args: argparse.Namespace) -> int:
    from qnnlogs.frontends.cli.common import tell, wants_redaction

    tell(str(error), redact=wants_redaction(args))
    return WRONG_CALL


def _run(arguments: list[str], args: argparse.Namespace) -> int:
    parser = argparse.ArgumentParser(
        prog="qnnlogs",
        description="Explains Qualcomm NPU (QNN, QAIRT) logs, offline.",
        epilog=EXAMPLES,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("--version", action="version", version=f"qnnlogs {__version__}")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND")
    for name, summary in COMMANDS.items():
        command = commands.add_parser(
            name, help=summary, description=summary, formatter_class=argparse.RawDescriptionHelpFormatter
        )
        if arguments[:1] == [name]:  # only the chosen one is imported, since each has heavy imports
            module = import_module(f"qnnlogs.frontends.cli.{name}")
            module.configure(command)
            # An option may stand between inputs, which argparse cannot allow beside subcommands.
            parse = command.parse_args if name == "kb" else command.parse_intermixed_args
            return int(module.run(parse(arguments[1:], args)))
    parser.parse_args(arguments)
    parser.print_help(sys.stderr)
    return WRONG_CALL


def _drop_output() -> None:
    """Python flushes standard output once more as it exits, and would report the same error again."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
