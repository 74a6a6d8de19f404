"""The app under test: exports a model for QNN as a user would, and runs it. It prints nothing of its own."""

import json
import operator
from pathlib import Path

import torch
from executorch.backends.qualcomm.quantizer.quantizer import QnnQuantizer, QuantDtype
from executorch.backends.qualcomm.serialization.qc_schema import QcomChipset
from executorch.backends.qualcomm.utils import utils
from torchao.quantization.pt2e.quantize_pt2e import convert_pt2e, prepare_pt2e

from lab.worker.forks import serve
from lab.worker.steps import run_steps

PROGRAM = Path("model.pte")
RESULT = Path("result.json")


class Model(torch.nn.Module):
    """An expression of `x`, which may use `torch`, its functional module `F`, and one `linear` layer."""

    def __init__(self, expression, width):
        super().__init__()
        self.linear = torch.nn.Linear(width, width)
        self.function = eval(f"lambda x, linear: {expression}", {"torch": torch, "F": torch.nn.functional})

    def forward(self, x):
        return self.function(x, self.linear)


def quantized(model, x, scheme, chip):
    quantizer = QnnQuantizer(soc_model=chip)
    quantizer.set_default_quant_config(QuantDtype[f"use_{scheme}"])
    observed = prepare_pt2e(torch.export.export(model, (x,), strict=True).module(), quantizer)
    observed(x)
    return convert_pt2e(observed)


def export(setup, model, x):
    """Writes the program, and returns where its ops went."""
    options = dict(setup["options"])
    chip = getattr(QcomChipset, options.pop("soc_model"))
    if setup["quantize"]:
        model = quantized(model, x, setup["quantize"], chip)
    spec = utils.generate_qnn_executorch_compiler_spec(
        soc_model=chip,
        backend_options=utils.generate_htp_compiler_spec(use_fp16=not setup["quantize"]),
        debug=setup["verbose"],
        **{name: value == "True" for name, value in options.items()},
    )
    edge = utils.to_edge_transform_and_lower_to_qnn(
        model,
        (x,),
        spec,
        dynamic_shapes=({0: torch.export.Dim("batch", max=8)},) if setup["dynamic_batch"] else None,
        skip_node_op_set=set(setup["skip_ops"]),
    )
    calls = [node.target for node in edge.exported_program().graph.nodes if node.op == "call_function"]
    PROGRAM.write_bytes(edge.to_executorch().buffer)
    return [call.__name__ for call in calls if call is not operator.getitem]


def output_error(x, expected):
    """The largest difference from PyTorch's output, as a share of the largest of that."""
    from executorch.runtime import Runtime  # it starts threads, which a fork would lose

    [output] = Runtime.get().load_program(PROGRAM).load_method("forward").execute([x])
    if output.shape != expected.shape:
        return float("inf")
    return float((output - expected).abs().max() / expected.abs().max())


def main():
    setup = json.loads(Path("setup.json").read_text())
    torch.manual_seed(0)
    model = Model(setup["model"], setup["shape"][-1]).eval().requires_grad_(False)
    x = torch.rand(setup["shape"]) * 2 - 1
    expected = model(x)
    result = json.loads(RESULT.read_text()) if RESULT.exists() else {}
    result["reference"] = expected.flatten().tolist()
    RESULT.write_text(json.dumps(result))
    if not setup["exported"]:
        result["ops"] = export(setup, model, x)
        run_steps(setup)
    if setup["run"]:
        result["error"] = output_error(eval(setup["feed"], {"x": x}), expected)
    RESULT.write_text(json.dumps(result))


if __name__ == "__main__":
    torch.set_num_threads(1)
    torch.export.export(Model("x + 1", 1), (torch.ones(1),), strict=True)  # its first use imports much more
    serve()
    main()
