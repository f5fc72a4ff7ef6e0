"""Grad-CAM (Selvaraju et al. 2017) and Grad-CAM++ (Chattopadhay et al. 2018)."""

import torch
from torch import Tensor, nn

from barkid.model.graphs import Floats


def class_activation(
    network: nn.Module, layer: nn.Module, image: Tensor, label: int, *, plus: bool = False
) -> Floats:
    """A grid from 0 to 1, for a batch of one image."""
    seen: list[Tensor] = []
    with layer.register_forward_hook(lambda _, __, output: seen.append(output)):
        score = network(image)[0, label]
    (gradient,) = torch.autograd.grad(score, seen[0])
    activation, gradient = seen[0][0].detach(), gradient[0]
    if plus:
        curvature = 2 * gradient**2 + activation.sum((1, 2), keepdim=True) * gradient**3
        weights = (gradient**2 / (curvature + 1e-6) * gradient.relu()).sum((1, 2))
    else:
        weights = gradient.mean((1, 2))
    grid = torch.tensordot(weights, activation, 1).relu()
    grid -= grid.min()
    scaled: Floats = (grid / (grid.max() + 1e-7)).numpy()
    return scaled
