"""int8 weights that need no calibration photos."""

import logging
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import onnx
import onnxruntime
from onnx import TensorProto, helper, numpy_helper

from barkid.model.graphs import BATCH_AXIS

# A transformer's first block gives a third of the rounding error, for a tenth of the time saved.
EXACT_PRODUCTS = 4


def simplified(graph: bytes) -> onnx.ModelProto:
    """For one photo at a time, in fp32, with batch norm and constants folded."""
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_ENABLE_BASIC
    options.add_free_dimension_override_by_name(BATCH_AXIS, 1)
    with scratch_file() as path:
        options.optimized_model_filepath = str(path)
        onnxruntime.InferenceSession(graph, options, ["CPUExecutionProvider"])
        model = onnx.load(path)
    used = {node.domain for node in model.graph.node}
    opsets = [opset for opset in model.opset_import if opset.domain in used]
    del model.opset_import[:]
    model.opset_import.extend(opsets)
    return model


@contextmanager
def scratch_file() -> Iterator[Path]:
    """The runtime's tools write only to files, and remark on things that were done on purpose."""
    logging.disable(logging.WARNING)
    try:
        with TemporaryDirectory(prefix="barkid-") as folder:
            yield Path(folder, "graph.onnx")
    finally:
        logging.disable(logging.NOTSET)


def is_transformer(model: onnx.ModelProto) -> bool:
    return any(node.op_type == "LayerNormalization" for node in model.graph.node)


def is_quantised(model: onnx.ModelProto) -> bool:
    return any(weight.data_type == TensorProto.INT8 for weight in model.graph.initializer)


def stem_of(model: onnx.ModelProto) -> onnx.NodeProto:
    """The first convolution stays exact: rounding it does more harm than all the others."""
    stem: onnx.NodeProto = next(node for node in model.graph.node if node.op_type == "Conv")
    return stem


def with_integer_products(model: onnx.ModelProto, exact: Sequence[int] = ()) -> onnx.ModelProto:
    """Matrix products in int8, with activations scaled as they come.

    Those of the first block stay in fp32, and so do those whose positions are in `exact`.
    """
    from onnxruntime.quantization import quantize_dynamic

    products = [f"{node.name}_MatMul" for node in model.graph.node if node.op_type == "Gemm"]
    with scratch_file() as path:
        quantize_dynamic(
            model,
            path,
            ["MatMul"],
            per_channel=True,
            reduce_range=True,  # With all 8 bits, sums overflow on x86 CPUs that lack VNNI.
            nodes_to_exclude=[*products[:EXACT_PRODUCTS], *(products[at] for at in exact)],
        )
        return onnx.load(path)


def with_integer_kernels(model: onnx.ModelProto) -> onnx.ModelProto:
    """Convolutions stored in int8 by channel. They run in fp32: ConvInteger is slower."""
    kernels = {node.input[1] for node in model.graph.node if node.op_type == "Conv"}
    kernels.remove(stem_of(model).input[1])
    _store_as_integers(model.graph, kernels, (1, 2, 3))
    return model


def with_integer_matrices(model: onnx.ModelProto) -> onnx.ModelProto:
    """A head's matrices stored in int8 by column. It still computes in fp32."""
    products = (node for node in model.graph.node if node.op_type in ("MatMul", "Gemm"))
    _store_as_integers(model.graph, {node.input[1] for node in products}, (0,))
    return model


def _store_as_integers(graph: onnx.GraphProto, names: set[str], axes: tuple[int, ...]) -> None:
    """Values along `axes` share a scale. The runtime multiplies them out on loading."""
    for weight in [weight for weight in graph.initializer if weight.name in names]:
        name, values = weight.name, numpy_helper.to_array(weight)
        scale = np.abs(values).max(axes, keepdims=True) / 127 + 1e-30
        whole = np.round(values / scale).astype(np.int8)
        weight.CopyFrom(numpy_helper.from_array(whole, f"{name}:int8"))
        graph.initializer.append(numpy_helper.from_array(scale, f"{name}:scale"))
        graph.node.insert(0, helper.make_node("Mul", [f"{name}:whole", f"{name}:scale"], [name]))
        graph.node.insert(
            0, helper.make_node("Cast", [weight.name], [f"{name}:whole"], to=TensorProto.FLOAT)
        )
