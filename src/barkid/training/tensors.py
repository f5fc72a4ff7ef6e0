"""Photos in memory, with what a network should say of each."""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

NO_LABEL = -1
# A network learns a few synthetic barks by heart, so each epoch meets only one in this many.
SYNTHETIC_POOL_EPOCHS = 8


@dataclass(frozen=True)
class PhotoTensors:
    pixels: Tensor
    """uint8, (photos, side, side, 3)."""
    targets: Tensor
    teacher_features: Tensor | None = None
    """A teacher's features, of unit length."""

    def to(self, device: torch.device) -> PhotoTensors:
        teacher_features = (
            None if self.teacher_features is None else self.teacher_features.to(device)
        )
        return PhotoTensors(self.pixels.to(device), self.targets.to(device), teacher_features)

    def epoch(self, random: np.random.Generator) -> Tensor:
        """Rows, shuffled: every photo, and some of the synthetic barks, which come after them."""
        photos = int((self.targets != NO_LABEL).sum())
        synthetic = len(self.targets) - photos
        met = photos + random.choice(synthetic, synthetic // SYNTHETIC_POOL_EPOCHS, replace=False)
        return torch.from_numpy(random.permutation(np.concatenate([np.arange(photos), met])))

    def soft_targets(self, rows: Tensor, classes: int) -> Tensor:
        """Each class's share, which is even for synthetic bark, and then the teacher's features."""
        targets = self.targets[rows]
        shares = functional.one_hot(targets.clamp(min=0), classes).float()
        shares = torch.where(targets[:, None] == NO_LABEL, 1 / classes, shares)
        return (
            shares
            if self.teacher_features is None
            else torch.cat([shares, self.teacher_features[rows]], 1)
        )
