"""Fills the current folder with a Genie bundle: a context binary, a tokenizer of letters and the config."""

import json
from pathlib import Path
from string import ascii_lowercase

import onnx

from lab.worker.models import build_model
from lab.worker.places import with_paths
from lab.worker.steps import run_steps
from lab.worker.steps.context import compile_model

CONFIG = Path(__file__).parents[1] / "models" / "genie_config.json"
LETTERS = {letter: number for number, letter in enumerate(ascii_lowercase)}
TOKENIZER = {
    "version": "1.0",
    "added_tokens": [],
    "pre_tokenizer": {"type": "Whitespace"},
    "model": {"type": "WordLevel", "vocab": LETTERS, "unk_token": "a"},
}


def edited_config(edits):
    config = CONFIG.read_text()
    for old, new in edits.items():
        if old not in config:
            raise ValueError(f"the config has no {old}")
        config = config.replace(old, new)
    return config


def main():
    setup_path = Path("setup.json")
    setup = json.loads(setup_path.read_text())
    onnx.save(build_model(setup["model"], opset=21), "model.onnx")
    compile_model(setup | {"dims": {}}, options=setup["options"])
    Path("tokenizer.json").write_text(json.dumps(TOKENIZER))
    Path(CONFIG.name).write_text(edited_config(setup["edits"]))
    run_steps(setup)
    setup_path.write_text(json.dumps(with_paths(setup, setup)))


if __name__ == "__main__":
    main()
