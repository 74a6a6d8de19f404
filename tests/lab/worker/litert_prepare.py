"""Fills the current folder for LiteRT's compiler: model.tflite, the CPU's outputs, then the steps' work."""

import json
import subprocess
from pathlib import Path

import numpy as np
from ai_edge_litert.interpreter import Interpreter

from lab.worker.litert_models import build_model
from lab.worker.places import with_paths
from lab.worker.steps import run_steps


def cpu_outputs(model):
    """Float inputs are seeded, and integer inputs are 1."""
    interpreter = Interpreter(model_content=model)
    interpreter.allocate_tensors()
    for tensor in interpreter.get_input_details():
        numbers = np.random.default_rng(0).uniform(-1, 1, tensor["shape"])
        if np.issubdtype(tensor["dtype"], np.integer):
            numbers = np.ones_like(numbers)
        interpreter.set_tensor(tensor["index"], numbers.astype(tensor["dtype"]))
    interpreter.invoke()
    outputs = interpreter.get_tensor(interpreter.get_output_details()[0]["index"])
    return np.nan_to_num(outputs.astype(np.float64)).ravel().tolist()


def main():
    setup_path = Path("setup.json")
    setup = json.loads(setup_path.read_text())
    model = build_model(setup["model"])
    Path("model.tflite").write_bytes(model)
    setup["reference"] = cpu_outputs(model)
    # The plugin links this library of the SDK, which the HTP does not use and no wheel has.
    Path("shim").mkdir()
    subprocess.run(["gcc", "-shared", "-x", "c", "/dev/null", "-o", "shim/libQnnLpai.so"], check=True)
    run_steps(setup)
    setup_path.write_text(json.dumps(with_paths(setup, setup)))


if __name__ == "__main__":
    main()
