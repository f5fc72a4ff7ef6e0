"""On a GPU, a small network waits on Python to launch its kernels. A CUDA graph launches all."""

from collections.abc import Callable
from dataclasses import dataclass

import torch
from torch import Tensor, nn

type Passes = Callable[[Tensor, Tensor], Tensor]
"""From images and targets to a step's figures, leaving the gradients in the network."""

# Libraries choose their kernels and take their memory on first use, which a graph can't hold.
REHEARSALS = 3


@dataclass(frozen=True)
class Recording:
    """A graph always reads and writes the same tensors, the network's gradients among them."""

    graph: torch.cuda.CUDAGraph
    images: Tensor
    targets: Tensor
    figures: Tensor


class Replayed:
    """A step's forward and backward passes, recorded anew whenever the batch changes shape."""

    def __init__(self, network: nn.Module, passes: Passes) -> None:
        self._network, self._passes = network, passes
        self._recording: Recording | None = None

    def __call__(self, images: Tensor, targets: Tensor) -> Tensor:
        if self._recording is None or self._recording.images.shape != images.shape:
            self._recording = None  # Frees the old graph's memory for the new one.
            self._recording = self._record(images.clone(), targets.clone())
        self._recording.images.copy_(images)
        self._recording.targets.copy_(targets)
        self._recording.graph.replay()
        return self._recording.figures

    def _record(self, images: Tensor, targets: Tensor) -> Recording:
        # Neither batch norm nor dropout must count the rehearsals.
        statistics = [(buffer, buffer.clone()) for buffer in self._network.buffers()]
        graph, stream = torch.cuda.CUDAGraph(), torch.cuda.Stream()  # type: ignore[no-untyped-call]
        stream.wait_stream(torch.cuda.current_stream())
        with torch.random.fork_rng([images.device]), torch.cuda.stream(stream):
            for _ in range(REHEARSALS):
                self._passes(images, targets)
            self._network.zero_grad()
            with torch.cuda.graph(graph, stream=stream):
                figures = self._passes(images, targets)
        for buffer, before in statistics:
            buffer.copy_(before)
        return Recording(graph, images, targets, figures)
