"""Builds a .tflite model from an expression such as `TANH(RELU(x(1, 8)))`, without TensorFlow."""

from typing import NamedTuple

import flatbuffers
import numpy as np
from ai_edge_litert import schema_py_generated as schema

OP_NAMES = {code: name for name, code in vars(schema.BuiltinOperator).items() if name.isupper()}
OLD_CODE_LIMIT = 127  # an op's code is kept twice, and the older field holds one signed byte


class Tensor(NamedTuple):
    index: int
    shape: tuple[int, ...]
    dtype: str


class Graph:
    def __init__(self):
        self.graph = schema.SubGraphT(tensors=[], inputs=[], operators=[], name="main")
        self.model = schema.ModelT(
            version=3, operatorCodes=[], subgraphs=[self.graph], buffers=[schema.BufferT()]
        )

    def tensor(self, shape, dtype, buffer=0):
        index = len(self.graph.tensors)
        kind = getattr(schema.TensorType, dtype.upper())
        self.graph.tensors.append(
            schema.TensorT(shape=list(shape), type=kind, buffer=buffer, name=f"t{index}")
        )
        return Tensor(index, tuple(shape), dtype)

    def input(self, *shape, dtype="float32"):
        tensor = self.tensor(shape, dtype)
        self.graph.inputs.append(tensor.index)
        return tensor

    def constant(self, values):
        array = np.asarray(values)
        array = array.astype("int32" if array.dtype.kind == "i" else "float32")
        self.model.buffers.append(schema.BufferT(data=np.frombuffer(array.tobytes(), np.uint8)))
        return self.tensor(array.shape, array.dtype.name, len(self.model.buffers) - 1)

    def op(self, code):
        """The result has the shape and type of the first operand, unless they are given."""

        def add(*operands, shape=None, dtype=None):
            tensors = [item if isinstance(item, Tensor) else self.constant(item) for item in operands]
            result = self.tensor(shape or tensors[0].shape, dtype or tensors[0].dtype)
            self.graph.operators.append(
                schema.OperatorT(
                    opcodeIndex=len(self.model.operatorCodes),
                    inputs=[tensor.index for tensor in tensors],
                    outputs=[result.index],
                )
            )
            self.model.operatorCodes.append(
                schema.OperatorCodeT(builtinCode=code, deprecatedBuiltinCode=min(code, OLD_CODE_LIMIT))
            )
            return result

        return add


def build_model(expression):
    graph = Graph()
    names = {name: graph.op(code) for code, name in OP_NAMES.items()} | {"x": graph.input}
    graph.graph.outputs = [eval(expression, names).index]
    builder = flatbuffers.Builder()
    builder.Finish(graph.model.Pack(builder), file_identifier=b"TFL3")
    return bytes(builder.Output())


def op_types(data):
    """The ops of a model's main graph. A custom op, such as DISPATCH_OP, goes by its own name."""
    model = schema.ModelT.InitFromPackedBuf(data)
    codes = [model.operatorCodes[op.opcodeIndex] for op in model.subgraphs[0].operators]
    return [
        code.customCode.decode()
        if code.customCode
        else OP_NAMES[max(code.builtinCode, code.deprecatedBuiltinCode)]
        for code in codes
    ]
