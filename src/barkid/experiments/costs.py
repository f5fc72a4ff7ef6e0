"""What a network costs to keep, to run and to train."""

import math
import time
from functools import cache

import msgspec
import numpy as np
import onnx
import torch
from onnx import shape_inference
from torch.utils.flop_counter import FlopCounterMode

from barkid.model.graphs import Backbone
from barkid.training.hardware import choose_hardware
from barkid.training.networks import Classifier, build_network
from barkid.training.recipe import Network
from barkid.training.to_onnx import export_backbone

WARM_UPS, TIMED_RUNS = 3, 20
BYTES_PER_WEIGHT = 4


class Cost(msgspec.Struct, frozen=True):
    parameters: int | None = None
    """With batch norm's statistics, as the first paper counts."""
    macs: int | None = None
    latency_ms: float | None = None
    """One photo in ONNX Runtime, on one thread."""

    @property
    def megabytes(self) -> float | None:
        return self.parameters and round(self.parameters * BYTES_PER_WEIGHT / 1e6, 2)


def cost_of_network(network: Classifier, side: int, *, timed: bool) -> Cost:
    network = network.cpu().eval()
    with FlopCounterMode(display=False) as counter:
        network(torch.zeros(1, 3, side, side))
    statistics = (buffer for name, buffer in network.named_buffers() if "running_" in name)
    parameters = sum(tensor.numel() for tensor in (*network.parameters(), *statistics))
    latency = None
    if timed:
        latency = _latency(
            export_backbone(network, side, network.maps_and_logits).SerializeToString(), side
        )
    return Cost(parameters, counter.get_total_flops() // 2, latency)


def cost_of_graph(graph: bytes, side: int) -> Cost:
    """For a fitted backbone, which exists only as a graph."""
    model = onnx.load_model_from_string(graph)
    model.graph.input[0].type.tensor_type.shape.dim[0].dim_value = 1
    known = shape_inference.infer_shapes(model, data_prop=True).graph
    shapes = {
        it.name: [axis.dim_value for axis in it.type.tensor_type.shape.dim]
        for it in known.value_info
    }
    macs = 0
    for node in known.node:
        if node.op_type in ("Conv", "MatMul", "MatMulInteger"):
            summed = (
                shapes[node.input[1]][1:]
                if node.op_type == "Conv"
                else shapes.get(node.input[0], [0])[-1:]
            )
            macs += math.prod(shapes.get(node.output[0], [0])) * math.prod(summed)
    parameters = sum(math.prod(weight.dims) for weight in known.initializer)
    return Cost(parameters, macs, _latency(graph, side))


def _latency(graph: bytes, side: int) -> float:
    backbone, pixels, seconds = Backbone(graph), np.zeros((side, side, 3), np.uint8), []
    for _ in range(WARM_UPS + TIMED_RUNS):
        started = time.perf_counter()
        backbone.embed(pixels)
        seconds.append(time.perf_counter() - started)
    return round(1000 * float(np.median(seconds[WARM_UPS:])), 2)


@cache
def seconds_per_photo(config: Network, batch_size: int, device: str) -> float:
    """Of training, from the second of two trial steps."""
    hardware = choose_hardware(device)
    network = build_network(2, config, download=False).to(hardware.device).train()
    images = torch.rand(batch_size, config.size, config.size, 3, device=hardware.device).permute(
        0, 3, 1, 2
    )
    for _ in range(2):
        started = time.perf_counter()
        with hardware.autocast():
            loss = network(images).float().square().mean()
        torch.autograd.backward(loss)
        next(network.parameters()).sum().item()  # Waits for a GPU.
    return (time.perf_counter() - started) / batch_size
