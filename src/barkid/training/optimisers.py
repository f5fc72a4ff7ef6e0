"""Adam and, where the recipe asks for it, Muon for the convolutions."""

from typing import Any

import torch
from torch import Tensor, nn

from barkid.training.recipe import Optimiser

MUON_DECAY = 0.1
MUON_MOMENTUM = 0.9
# Orthogonalising gains nothing on the stem, on gates or on depthwise kernels.
LEAST_INPUT_CHANNELS = 12


class Optimisers:
    """The network must be in channels-last order already."""

    def __init__(self, network: nn.Module, config: Optimiser, scaler: torch.amp.GradScaler) -> None:
        self._network, self._config, self._scaler = network, config, scaler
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

    def find_gradients(self, loss: Tensor) -> None:
        self._network.zero_grad()
        torch.autograd.backward(self._scaler.scale(loss))

    def descend(self, rate: float) -> None:
        """`rate` is Adam's; Muon's follows it in proportion."""
        rates = (rate, rate * self._config.muon_rate / self._config.learning_rate)
        for weight, matrix in self._matrices.items():
            matrix.grad = None if weight.grad is None else _as_matrix(weight.grad)
        for optimiser, own_rate in zip(self._each.values(), rates, strict=False):
            optimiser.param_groups[0]["lr"] = own_rate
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


def _as_matrix(kernel: Tensor) -> Tensor:
    return kernel.permute(0, 2, 3, 1).view(len(kernel), -1)
