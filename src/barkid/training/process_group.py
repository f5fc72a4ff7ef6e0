"""Several processes under `torchrun`, or one alone, behind the same few calls."""

import atexit
import os
from collections.abc import Callable
from dataclasses import dataclass
from datetime import timedelta
from typing import Any

import torch
from torch import Tensor, distributed, nn

from barkid.errors import BarkidError, DataError

# The others wait while the leader writes the model, which is slow for a large data set.
PATIENCE = timedelta(hours=6)


@dataclass(frozen=True)
class ProcessGroup:
    rank: int
    size: int

    def from_leader[T](self, job: Callable[[], T]) -> T:
        """Only the leader does it, so only it needs the run's folder. All get the result."""
        if self.size == 1:
            return job()
        outcome: list[Any] = [None]
        if self.rank == 0:
            try:
                outcome = [job()]
            except BarkidError as error:
                outcome = [error]
        distributed.broadcast_object_list(outcome)
        if isinstance(outcome[0], BarkidError):
            raise outcome[0]
        result: T = outcome[0]
        return result

    def agrees_on(self, value: str) -> bool:
        values = [value] * self.size
        if self.size > 1:
            distributed.all_gather_object(values, value)
        return len(set(values)) == 1

    def share(self, network: nn.Module, device: torch.device) -> nn.Module:
        """The module to learn through, which averages gradients over the group."""
        if self.size == 1:
            return network
        ids = [torch.cuda.current_device()] if device.type == "cuda" else None
        return nn.parallel.DistributedDataParallel(network, device_ids=ids)

    def own_part(self, batch: Tensor) -> Tensor:
        """`batch_size` is the whole group's, so a recipe means the same on any number of GPUs."""
        return batch[self.rank :: self.size]

    def mean(self, values: Tensor) -> Tensor:
        if self.size > 1:
            distributed.all_reduce(values)
        return values / self.size


ONE_PROCESS = ProcessGroup(rank=0, size=1)


def join_process_group(device: torch.device, batch_size: int) -> ProcessGroup:
    size = int(os.environ.get("WORLD_SIZE", 1))
    if size == 1 or not distributed.is_torchelastic_launched():
        return ONE_PROCESS
    if batch_size % size or batch_size < 2 * size:
        raise DataError(
            f"With {size} processes, batch_size must be {2 * size}, {3 * size} or so on."
        )
    if device.type == "mps":
        raise DataError("Several processes need --device cuda or --device cpu.")
    if not distributed.is_initialized():
        if device.type == "cuda":
            torch.cuda.set_device(int(os.environ["LOCAL_RANK"]))
        distributed.init_process_group(
            "nccl" if device.type == "cuda" else "gloo", timeout=PATIENCE
        )
        atexit.register(distributed.destroy_process_group)
    return ProcessGroup(distributed.get_rank(), size)
