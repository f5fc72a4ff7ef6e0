"""A backbone for ONNX Runtime, in each precision."""

from collections.abc import Sequence

import numpy as np
import onnx

from barkid.deployment.joining import join
from barkid.deployment.ranges import IntegerPlan, plan_integers
from barkid.learning import eight_bits
from barkid.learning.half_precision import store_as_half
from barkid.photos.reader import Pixels


class OnnxForm:
    def __init__(self, backbone: bytes, precision: str, photos: Sequence[Pixels]) -> None:
        self._backbone, self._is_exact = backbone, precision == "fp32"
        if self._is_exact:
            return
        model = eight_bits.simplified(backbone)
        if eight_bits.is_transformer(model):  # Their activations have no steady range.
            model = eight_bits.with_integer_products(model)
        elif precision == "dynamic":
            model = eight_bits.with_integer_kernels(model)
        else:
            model = _in_integers(model, photos)
        self._backbone = store_as_half(model)

    def build(self, after: Sequence[bytes], outputs: Sequence[str]) -> bytes:
        if not self._is_exact:
            later = map(eight_bits.with_integer_matrices, map(eight_bits.simplified, after))
            after = [graph.SerializeToString() for graph in later]
        return bytes(join([self._backbone, *after], outputs).SerializeToString())


class _OnePhoto:
    """The quantiser insists on calibrating, although it is given every range."""

    def __init__(self, pixels: Pixels) -> None:
        self._feeds = iter([{"pixels": pixels[None]}])

    def get_next(self) -> dict[str, Pixels] | None:
        return next(self._feeds, None)


def _keep_pools_in_float(graph: onnx.GraphProto, plan: IntegerPlan) -> None:
    """The runtime would quantise before the stem's pool, which then takes 20 times as long.

    It does not move quantising across a Max, and this one changes nothing.
    """
    for at, node in reversed(list(enumerate(graph.node))):
        if node.op_type == "MaxPool" and node not in plan.nodes:
            name = node.output[0]
            node.output[0] = f"{name}:pooled"
            graph.node.insert(at + 1, onnx.helper.make_node("Max", [node.output[0]] * 2, [name]))


def _in_integers(model: onnx.ModelProto, photos: Sequence[Pixels]) -> onnx.ModelProto:
    from onnxruntime.quantization import QuantType, quantize_static

    plan = plan_integers(model, photos)
    _keep_pools_in_float(model.graph, plan)
    ranges = {
        name: [{"rmin": np.float32(low), "rmax": np.float32(high)}]
        for name, (low, high) in plan.ranges.items()
    }
    with eight_bits.scratch_file() as path:
        quantize_static(
            model,
            path,
            _OnePhoto(photos[0]),
            op_types_to_quantize=sorted({node.op_type for node in plan.nodes}),
            nodes_to_quantize=[node.name for node in plan.nodes],
            per_channel=True,
            reduce_range=True,  # With all 8 bits, sums overflow on x86 CPUs that lack VNNI.
            activation_type=QuantType.QUInt8,
            extra_options={"TensorQuantOverrides": ranges},
        )
        return onnx.load(path)
