"""Set-up steps. `do = "files.remove"` in a scenario calls `remove(setup, **arguments)` in files.py.

A step runs in the scenario's folder after model.onnx, inputs.npz and expected.npz are written, and before
the app starts. It may change those files and `setup`. What it prints is not part of the log.
"""

import importlib


def run_steps(setup):
    for step in setup["steps"]:
        arguments = dict(step)
        module, _, function = arguments.pop("do").rpartition(".")
        getattr(importlib.import_module(f"{__name__}.{module}"), function)(setup, **arguments)
