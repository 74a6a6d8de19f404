"""What we write for PowerShell, read by PowerShell 7 itself."""

import json
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from qnnlogs import shell
from qnnlogs.kb.load import load_knowledge
from qnnlogs.kb.template import PLACEHOLDER, fill_command

pytestmark = pytest.mark.skipif(not shutil.which("pwsh"), reason="needs PowerShell")

WORDS = [
    "my model.onnx",
    "a&b;c",
    "x=1,3",
    "$(echo X)`",
    'n"); print("X',
    "100%PATH%",
    "C:\\a b\\",
    "it\u2019s",
]
WORDS += ["@all", "#1", "{a}", "--shape=x.1:1", "-x.y", "C:\\m.onnx", "\u201cq\u201d", "1e3", "0x10", ""]
PRINT_SYNTAX_ERRORS = """
foreach ($text in Get-Content -Raw texts.json | ConvertFrom-Json) {
    $errors = $null
    $null = [Management.Automation.Language.Parser]::ParseInput($text, [ref]$null, [ref]$errors)
    if ($errors) { $text }
}
"""


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.setenv("POWERSHELL_TELEMETRY_OPTOUT", "1")

    def run(script):
        (tmp_path / "script.ps1").write_text(script, "utf-8")
        return subprocess.check_output(["pwsh", "-NoProfile", "-File", "script.ps1"], cwd=tmp_path, text=True)

    return run


@pytest.fixture
def echo(tmp_path):
    """The start of a command that prints its arguments."""
    (tmp_path / "echo.py").write_text("import json, sys; print(json.dumps(sys.argv[1:]))")
    return f"& '{sys.executable}' echo.py"


def test_it_reads_back_each_word_of_our_own_commands(run, echo, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(sys, "platform", "win32")
        patch.setattr(shell.os, "environ", {})
        arguments = shell.command_line(WORDS)
    # A last backslash is doubled, as cmd and PowerShell 5 need it. It names the same folder.
    assert json.loads(run(f"{echo} {arguments}")) == [re.sub(r"\\$", r"\\\\", word) for word in WORDS]


@pytest.mark.parametrize("place", ["{v}", "'{v}'", '"{v}"'])
def test_it_reads_back_a_value_that_was_filled_into_a_step(run, echo, place):
    words = [word for word in WORDS if "YOUR_V" not in fill_command(place, {"v": word}, "powershell")]
    filled = " ".join(fill_command(place, {"v": word}, "powershell") for word in words)
    assert len(words) > len(WORDS) * 0.7
    assert json.loads(run(f"{echo} {filled}")) == words


def test_every_step_for_it_and_the_readmes_commands_parse(run, tmp_path):
    entries = load_knowledge().entries.values()
    steps = [step for entry in entries for fix in entry.fixes for step in fix.steps]
    steps += [step for entry in entries for cause in entry.causes for step in cause.check]
    steps += [step for entry in entries for step in entry.next_step]
    texts = {PLACEHOLDER.sub("value", step.text) for step in steps if step.syntax == "powershell"}
    readme = (Path(__file__).parent.parent / "README.md").read_text("utf-8")
    texts.update(re.findall(r"(?s)```powershell\n(.*?)```", readme))
    assert len(texts) > 10
    (tmp_path / "texts.json").write_text(json.dumps(["broken (", *texts]))
    assert run(PRINT_SYNTAX_ERRORS) == "broken (\n"
