"""What one run depends on, for each lab. docs/lab.md explains each field."""

import re
from typing import Any, ClassVar, Literal

from pydantic import BaseModel, ConfigDict

# A fix adds to these tables key by key, and replaces every other field whole.
TABLES = ("options", "config", "env", "dims")

Ending = Literal["npu", "split", "cpu", "wrong", "dsp-called", "error", "crash", "hang"]
Settings = dict[str, str | Literal[False]]


class CommonSetup(BaseModel):
    model_config = ConfigDict(extra="forbid")

    lab: ClassVar[str]
    goal: ClassVar[Ending] = "npu"  # how a sound run ends
    executes: ClassVar[bool] = True  # whether a sound run computes anything
    default_options: ClassVar[Settings] = {}

    stack: str = "lab"
    steps: list[dict[str, Any]] = []
    options: Settings = {}
    env: Settings = {}
    tolerance: float = 0.02
    timeout: float = 120

    def tables(self) -> dict[str, dict[str, Any]]:
        return {name: getattr(self, name) for name in TABLES if name in type(self).model_fields}

    def stacks_named(self) -> set[str]:
        """`lab` holds the QNN libraries that every lab uses."""
        return {"lab", *re.findall(r'(?<=["{])lab-[a-z-]+(?=["}])', self.model_dump_json())}


class Setup(CommonSetup):
    """ONNX Runtime on the x86 backend."""

    lab = "onnxruntime"
    default_options = {"backend_path": "{htp}", "soc_model": "57"}

    model: str = "dense"
    opset: int = 21
    input_scale: float = 1.0
    plugins: list[str] = ["{plugin}"]
    select: Literal["by-name", "by-npu-type", "providers-list", "both", "nothing"] = "by-name"
    config: Settings = {}
    dims: dict[str, int] = {}
    load: str = "model.onnx"
    from_bytes: bool = False
    run: bool = True
    cpu_ops: list[str] = []


class BoardSetup(Setup):
    """The same app on the emulated Arm board."""

    lab = "board"
    goal = "dsp-called"
    executes = False
    default_options = {"backend_path": "{htp}"}

    stack: str = "lab-board"
    chip: int | Literal[False] = 603
    fastrpc: str | Literal[False] = "libcdsprpc.so"
    device_node: bool = True
    dsp_answers: str | None = None
