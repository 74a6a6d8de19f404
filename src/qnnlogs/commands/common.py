"""What `code`, `soc` and `kb` share: their options, their output and how they say that nothing was found."""

import argparse
import json
import sys
from typing import Any

from qnnlogs.kb.load import Knowledge, load_knowledge

NOTHING_FOUND = 1


def add_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--format", choices=["text", "json"], default="text")
    parser.add_argument(
        "--kb", action="append", default=[], metavar="DIR", help="add a folder of private entries"
    )


def load(args: argparse.Namespace) -> Knowledge:
    knowledge = load_knowledge(args.kb)
    for problem in knowledge.problems:
        tell(f"Left out of the knowledge base: {problem}")
    return knowledge


def tell(message: str) -> None:
    print(f"qnnlogs: {message}", file=sys.stderr)


def show(args: argparse.Namespace, data: Any, text: str) -> None:
    if args.format == "json":
        print(json.dumps(data))  # ASCII only, so that it survives any console
    elif text:
        print(text)


def nothing_found(args: argparse.Namespace, message: str) -> int:
    show(args, [], "")
    tell(message)
    return NOTHING_FOUND
