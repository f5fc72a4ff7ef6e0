"""On a GPU, a small network waits on Python to launch its kernels. A CUDA graph launches all."""

import gc

import torch
from torch import Tensor, nn


class Replayed(nn.Module):
    """For training: the network's forward and backward passes, recorded for each batch shape."""

    def __init__(self, network: nn.Module) -> None:
        super().__init__()
        self.network = network
        self._recordings: dict[torch.Size, nn.Module] = {}

    def forward(self, images: Tensor) -> Tensor:
        if images.shape not in self._recordings:
            # Crops never come back. Their graph holds memory, in a cycle of references.
            self._recordings.clear()
            gc.collect()
            self._recordings[images.shape] = self._record(images)
        outputs: Tensor = self._recordings[images.shape](images)
        return outputs

    def _record(self, images: Tensor) -> nn.Module:
        # Recording rehearses the batch, which neither batch norm nor dropout must count.
        statistics = [(buffer, buffer.clone()) for buffer in self.network.buffers()]
        # It replaces a module's `forward`, so it is given a wrapper.
        with torch.random.fork_rng([images.device] if images.is_cuda else []):
            recording = torch.cuda.make_graphed_callables(
                nn.Sequential(self.network), (images.clone(),), allow_unused_input=True
            )
        for buffer, before in statistics:
            buffer.copy_(before)
        assert isinstance(recording, nn.Module)
        return recording
