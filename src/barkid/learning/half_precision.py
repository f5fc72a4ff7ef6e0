"""Weights are stored as fp16, which halves a file, and computed in fp32."""

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper

_LARGEST = float(np.finfo(np.float16).max)
# Vectors are a negligible part of a file, and batch norm's variances can underflow in fp16.
_LEAST_DIMENSIONS = 2


def store_as_half(model: onnx.ModelProto) -> bytes:
    """Each weight keeps its name; a cast, which the runtime folds on loading, follows it."""
    graph = model.graph
    widened = {}
    for weight in graph.initializer:
        if weight.data_type != TensorProto.FLOAT or len(weight.dims) < _LEAST_DIMENSIONS:
            continue
        values = numpy_helper.to_array(weight)
        if np.abs(values).max(initial=0) <= _LARGEST:
            weight.CopyFrom(numpy_helper.from_array(values.astype(np.float16), weight.name))
            widened[weight.name] = f"{weight.name}:fp32"
    del graph.value_info[:]  # It would state the old type.
    for node in graph.node:
        node.input[:] = [widened.get(name, name) for name in node.input]
    for half, single in widened.items():
        graph.node.insert(0, helper.make_node("Cast", [half], [single], to=TensorProto.FLOAT))
    serialised: bytes = model.SerializeToString()
    return serialised
