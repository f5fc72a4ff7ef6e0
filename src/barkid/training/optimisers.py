"""Adam and, where the recipe asks for it, Muon for the convolutions."""

from collections.abc import Callable
from contextlib import nullcontext
from typing import Any

import torch
from torch import Tensor, nn
from torch.overrides import TorchFunctionMode

from barkid.training.hardware import Hardware
from barkid.training.recipe import Optimiser

MUON_DECAY = 0.1
MUON_MOMENTUM = 0.9
# Orthogonalising gains nothing on the stem, on gates or on depthwise kernels.
LEAST_INPUT_CHANNELS = 12


class Optimisers:
    """The network must be in channels-last order already."""

    def __init__(self, network: nn.Module, config: Optimiser, hardware: Hardware) -> None:
        self._network, self._config = network, config
        self._scaler = torch.amp.GradScaler(
            hardware.device.type, enabled=hardware.precision == torch.float16
        )
        self._precision = nullcontext() if hardware.precision == torch.bfloat16 else _WithoutBf16()
        # PyTorch's Muon takes matrices only, so it is given views of the kernels.
        self._matrices = {
            weight: _as_matrix(weight.detach())
            for weight in network.parameters()
            if config.muon_rate and weight.ndim == 4 and weight.shape[1] >= LEAST_INPUT_CHANNELS
        }
        others = [weight for weight in network.parameters() if weight not in self._matrices]
        self._each: dict[str, torch.optim.Optimizer] = {
            "optimiser": torch.optim.Adam(others, weight_decay=config.l2, fused=True)
        }
        if self._matrices:
            self._each["muon"] = torch.optim.Muon(
                self._matrices.values(), weight_decay=MUON_DECAY, momentum=MUON_MOMENTUM
            )

    def descend(self, loss: Tensor, rate: float) -> None:
        """`rate` is Adam's; Muon's follows it in proportion."""
        rates = (rate, rate * self._config.muon_rate / self._config.learning_rate)
        self._network.zero_grad()
        torch.autograd.backward(self._scaler.scale(loss))
        for weight, matrix in self._matrices.items():
            matrix.grad = None if weight.grad is None else _as_matrix(weight.grad)
        for optimiser, own_rate in zip(self._each.values(), rates, strict=False):
            optimiser.param_groups[0]["lr"] = own_rate
            with self._precision:
                self._scaler.step(optimiser)
        self._scaler.update()

    def state(self) -> dict[str, Any]:
        states = {name: optimiser.state_dict() for name, optimiser in self._each.items()}
        return states | {"scaler": self._scaler.state_dict()}

    def restore(self, state: dict[str, Any]) -> None:
        for name, optimiser in self._each.items():
            optimiser.load_state_dict(state[name])
        if state["scaler"]:  # Empty if the run so far needed no loss scaling.
            self._scaler.load_state_dict(state["scaler"])


class _WithoutBf16(TorchFunctionMode):
    """PyTorch's Muon always works in bf16, which is 16 times slower than fp32 where emulated."""

    def __torch_function__(
        self, func: Callable[..., Any], types: Any, args: Any = (), kwargs: Any = None
    ) -> Any:
        if kwargs and kwargs.get("dtype") == torch.bfloat16:
            kwargs = kwargs | {"dtype": torch.float32}
        return func(*args, **(kwargs or {}))


def _as_matrix(kernel: Tensor) -> Tensor:
    return kernel.permute(0, 2, 3, 1).view(len(kernel), -1)
