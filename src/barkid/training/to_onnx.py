"""Between a PyTorch network and a backbone graph."""

import logging
import warnings
from collections.abc import Callable, Sequence
from typing import Any

import onnx
import torch
from onnx import numpy_helper
from onnxscript import optimizer
from torch import Tensor, nn

from barkid.learning.graph_builder import OPSET
from barkid.model.graphs import BATCH_AXIS
from barkid.training.augment import to_unit_range

Describe = Callable[[Tensor], tuple[list[Tensor], Tensor | None]]
"""Images in; a network's maps and, if it has a head, its logits out."""

WEIGHT_PREFIX = "network."


def texture_statistics(maps: Sequence[Tensor], floor: float = 0) -> Tensor:
    """Each channel's mean and standard deviation over positions, map after map."""
    parts = []
    for feature_map in maps:
        mean = feature_map.mean((2, 3), keepdim=True)
        centred = feature_map - mean
        variance = (centred * centred).mean((2, 3))
        parts += [mean.flatten(1), (variance + floor if floor else variance).sqrt()]
    return torch.cat(parts, 1)


class _AsBackbone(nn.Module):
    def __init__(self, network: nn.Module, describe: Describe) -> None:
        super().__init__()
        self.network = network
        self.describe = describe

    def forward(self, pixels: Tensor) -> dict[str, Tensor]:
        maps, logits = self.describe(to_unit_range(pixels))
        outputs = {"features": texture_statistics(maps)}
        if logits is not None:
            outputs["logits"] = logits
        return outputs | {f"map_{depth}": each for depth, each in enumerate(maps)}


def export_backbone(network: nn.Module, side: int, describe: Describe) -> onnx.ModelProto:
    """An unfused fp32 graph whose weights are named as in `network.state_dict()`."""
    module = _AsBackbone(network.to("cpu", memory_format=torch.contiguous_format), describe)  # type: ignore[call-overload]
    example = torch.zeros(2, side, side, 3, dtype=torch.uint8)
    with torch.no_grad():
        outputs = list(module.eval()(example))
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)
    with warnings.catch_warnings(action="ignore"):
        program = torch.onnx.export(
            module,
            (example,),
            input_names=["pixels"],
            output_names=outputs,
            dynamic_shapes=({0: BATCH_AXIS},),
            opset_version=OPSET,
            external_data=False,
            optimize=False,  # It would fold batch norm into the weights.
            verbose=False,
        )
    assert program is not None
    for name, weight in list(program.model.graph.initializers.items()):
        weight.name = name.removeprefix(WEIGHT_PREFIX)
    _fold_all_but_weights(program.model, set(network.state_dict()))
    return _without_debug_notes(program.model_proto)


def weights_of(backbone: bytes) -> dict[str, Tensor]:
    initializers = onnx.load_model_from_string(backbone).graph.initializer
    return {each.name: torch.tensor(numpy_helper.to_array(each)) for each in initializers}


def _fold_all_but_weights(model: Any, weights: set[str]) -> None:
    """Leftover shape arithmetic would keep the runtime from fusing batch norm as it loads."""

    def should_fold(node: Any) -> bool | None:
        return False if any(value and value.name in weights for value in node.inputs) else None

    optimizer.fold_constants(model, onnx_shape_inference=True, should_fold=should_fold)
    optimizer.remove_unused_nodes(model)


def _without_debug_notes(model: onnx.ModelProto) -> onnx.ModelProto:
    """The exporter's notes hold stack traces, with the paths of the machine that ran it."""
    graph = model.graph
    del graph.value_info[:]
    parts: list[Any] = [model, graph, *graph.node, *graph.input, *graph.output, *graph.initializer]
    for part in parts:
        part.ClearField("metadata_props")
        part.ClearField("doc_string")
    return model
