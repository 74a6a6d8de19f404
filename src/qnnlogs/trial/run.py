"""One trial, from the request to its report."""

import os
import shutil
from dataclasses import replace
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory

from qnnlogs.errors import InputError, QnnlogsError
from qnnlogs.kb.load import Knowledge
from qnnlogs.report import Report
from qnnlogs.trial.child import ShowProgress, run_child
from qnnlogs.trial.request import Request
from qnnlogs.trial.result import LOG, SAVED
from qnnlogs.trial.verdict import report_on

NEEDED = ("numpy", "onnx", "onnxruntime", "onnxruntime_qnn")


def try_model(request: Request, knowledge: Knowledge, show: ShowProgress) -> Report:
    if not all(map(find_spec, NEEDED)):
        raise QnnlogsError('try needs ONNX Runtime and its QNN provider: pip install "qnnlogs[try]"')
    request = with_chip(request, knowledge)
    check_targets(request)
    with TemporaryDirectory(prefix="qnnlogs-", ignore_cleanup_errors=True) as name:
        folder = Path(name)
        (folder / LOG).touch()
        ending = run_child(request, folder, show)
        report = report_on(request, ending, folder, knowledge)
        if request.log:
            shutil.copyfile(folder / LOG, request.log)
        if request.save and ending.result.is_saved:
            for path in (folder / SAVED).iterdir():
                shutil.move(path, Path(request.save).with_name(path.name))
    return report


def with_chip(request: Request, knowledge: Knowledge) -> Request:
    """The provider takes a name that it does not know for no chip at all, so it gets the number."""
    if request.soc is None:
        return request
    chips = knowledge.tables.chips(request.soc)
    chip = knowledge.tables.chip(request.soc) or (chips[0] if len({item.id for item in chips}) == 1 else None)
    if not chip:
        raise InputError(f"--soc: {request.soc[:80]!r} is not one known chip; `qnnlogs soc v75` lists some")
    if chip.id is None or not chip.arch:
        raise InputError(f"--soc: QNN has no id or no NPU architecture for {chip.part}")
    if request.options.get("soc_model", str(chip.id)) != str(chip.id):
        raise InputError(f"--soc {chip.part} and --option soc_model name two chips: give one of them")
    return replace(request, soc=chip.part, soc_id=chip.id)


def check_targets(request: Request) -> None:
    """Before the work, which can take minutes."""
    read = [name for name in (request.model, request.inputs, request.reference) if name]
    for flag, name in (("--save", request.save), ("--log", request.log)):
        if name is None:
            continue
        path = Path(name)
        for other in read:
            is_same = path.exists() and Path(other).exists() and path.samefile(other)
            if is_same or path.resolve() == Path(other).resolve():
                raise InputError(f"{flag} would overwrite {other}: give another name")
        if path.is_dir() or not (path.parent.is_dir() and os.access(path.parent, os.W_OK)):
            raise InputError(f"{flag}: cannot write {name}: it needs a file's name, in a writable folder")
        read.append(name)
