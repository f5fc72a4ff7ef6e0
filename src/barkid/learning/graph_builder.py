"""Writing small ONNX graphs by hand."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from onnx import ModelProto, TensorProto, ValueInfoProto, helper, numpy_helper

OPSET = 20
IR_VERSION = 10

type Shapes = Mapping[str, Sequence[int | str]]


class GraphBuilder:
    def __init__(self, name: str) -> None:
        self._name = name
        self._nodes: list[Any] = []
        self._weights: list[TensorProto] = []

    def weight(self, name: str, values: Any) -> str:
        self._weights.append(numpy_helper.from_array(np.asarray(values, np.float32), name))
        return name

    def byte_weight(self, name: str, values: Any) -> str:
        """Whole numbers, stored as int8. The runtime casts them to floats on loading."""
        self._weights.append(numpy_helper.from_array(np.asarray(values, np.int8), name))
        return self.node("Cast", name, to=TensorProto.FLOAT)

    def node(self, operator: str, *inputs: Any, output: str = "", **attributes: Any) -> str:
        names = [each if isinstance(each, str) else self._constant(each) for each in inputs]
        output = output or f"{self._name}_{operator.lower()}_{len(self._nodes)}"
        self._nodes.append(helper.make_node(operator, names, [output], **attributes))
        return output

    def columns(self, matrix: str, start: int, stop: int) -> str:
        return self.node("Slice", matrix, [start], [stop], [1])

    def model(self, inputs: Shapes, outputs: Shapes) -> ModelProto:
        graph = helper.make_graph(
            self._nodes, self._name, _floats(inputs), _floats(outputs), self._weights
        )
        opsets = [helper.make_opsetid("", OPSET)]
        return helper.make_model(graph, opset_imports=opsets, ir_version=IR_VERSION)

    def _constant(self, value: Any) -> str:
        name = f"{self._name}_constant_{len(self._weights)}"
        array = np.asarray(value)
        kind = np.int64 if array.dtype.kind == "i" else np.float32
        self._weights.append(numpy_helper.from_array(array.astype(kind), name))
        return name


def _floats(shapes: Shapes) -> list[ValueInfoProto]:
    return [
        helper.make_tensor_value_info(name, TensorProto.FLOAT, shape)
        for name, shape in shapes.items()
    ]
