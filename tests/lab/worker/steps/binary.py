"""Steps that damage or replace the binary of a context model."""

from pathlib import Path

from lab.worker.steps import files
from lab.worker.steps.context import compile_model

BINARY = Path("model_ctx_qnn.bin")


def truncate(setup):
    files.truncate(setup, BINARY)


def overwrite(setup, start):
    """Sets 256 bytes to 0xFF."""
    data = bytearray(BINARY.read_bytes())
    data[start : start + 256] = b"\xff" * 256
    BINARY.write_bytes(data)


def from_stack(setup, stack):
    """Compiles a context model on the scenario's stack, and gives it the binary that `stack` compiles."""
    compile_model(setup, stack=stack)
    data = BINARY.read_bytes()
    BINARY.unlink()
    Path("model_ctx.onnx").unlink()
    compile_model(setup)
    BINARY.write_bytes(data)
