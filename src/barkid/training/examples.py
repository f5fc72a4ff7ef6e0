"""Photos in memory, with what a network should say of each."""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

NO_LABEL = -1
# A network learns a fixed few strangers by heart, so each epoch meets only one in this many.
STRANGER_TURNS = 8


@dataclass(frozen=True)
class Examples:
    pixels: Tensor
    """uint8, (photos, side, side, 3)."""
    targets: Tensor
    lessons: Tensor | None = None
    """A teacher's features, of unit length."""

    def to(self, device: torch.device) -> "Examples":
        lessons = None if self.lessons is None else self.lessons.to(device)
        return Examples(self.pixels.to(device), self.targets.to(device), lessons)

    def epoch(self, random: np.random.Generator) -> Tensor:
        """Rows, shuffled: every photo, and some of the strangers, which come after them."""
        photos = int((self.targets != NO_LABEL).sum())
        strangers = len(self.targets) - photos
        met = photos + random.choice(strangers, strangers // STRANGER_TURNS, replace=False)
        return torch.from_numpy(random.permutation(np.concatenate([np.arange(photos), met])))

    def wanted(self, rows: Tensor, classes: int) -> Tensor:
        """Each class's share, which is even for a stranger, and then the lesson."""
        targets = self.targets[rows]
        shares = functional.one_hot(targets.clamp(min=0), classes).float()
        shares = torch.where(targets[:, None] == NO_LABEL, 1 / classes, shares)
        return shares if self.lessons is None else torch.cat([shares, self.lessons[rows]], 1)
