"""How much of the published protocol an experiment spends."""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from barkid.datasets.dataset import Sample
from barkid.training.recipe import BARKNET

LEAST_EPOCHS, MOST_EPOCHS = 12, 300


@dataclass(frozen=True)
class Budget:
    name: str
    from_scratch: tuple[str, ...] = ()
    pretrained: tuple[str, ...] = ()
    """Changes to the recipe, for BarkNet-Lite and for timm's networks."""
    barknet_recipe: str = BARKNET
    """The recipe that BarkNet-Lite is trained by, where a study asks for the paper's."""
    augmentation: tuple[str, ...] = ()
    """In place of the first paper's, for every network, so that they are compared alike."""
    photos_shown: int = 0
    """Over all of BarkNet-Lite's epochs. Converging takes steps, so few photos need many epochs."""
    explained_photos: int = 200
    timed_runs: int = 100
    threads: tuple[int, ...] = ()
    """For `deploy`; by default, as `bench` chooses."""
    warning: str = ""

    def cuts(self, architecture: str, training_photos: int) -> tuple[str, ...]:
        """The changes to the recipe of one run."""
        if architecture != BARKNET:
            return self.pretrained
        if not self.photos_shown:
            return self.from_scratch
        needed = math.ceil(self.photos_shown / max(1, training_photos))
        epochs = min(max(needed, LEAST_EPOCHS), MOST_EPOCHS)
        return (
            *self.from_scratch,
            f"epochs={epochs}",
            f"optimiser.warmup_epochs={epochs // LEAST_EPOCHS}",
            f"validate_every={epochs // 3}",
        )


_SMOKE = ("epochs=1", "network.size=96", "batch_size=8", "optimiser.warmup_epochs=0")
_SMOKE_LABELS, _SMOKE_PHOTOS = 3, 20
# A few epochs can't overfit, so whatever guards against that only slows them down.
_QUICK = ("network.size=160", "network.dropout=0.1")
_LIGHT_AUGMENTATION = (
    "augmentation.mix_probability=0.2",
    "augmentation.vertical_flip=false",
    "augmentation.rotation_degrees=0",
    "augmentation.zoom=[0.9,1.1]",
    "augmentation.contrast=0.05",
    "augmentation.brightness=0.05",
)
_QUICK_FROM_SCRATCH = (*_QUICK, "optimiser.learning_rate=4e-3", "optimiser.muon_rate=0.015")
_QUICK_PRETRAINED = (
    *_QUICK,
    "epochs=3",
    "optimiser.warmup_epochs=0",
    "optimiser.final_learning_rate=1e-6",
)

BUDGETS = {
    "smoke": Budget(
        "smoke",
        _SMOKE,
        _SMOKE,
        explained_photos=4,
        timed_runs=2,
        threads=(1,),
        warning="Smoke budget: these figures are meaningless. They only show that it runs.",
    ),
    "quick": Budget(
        "quick",
        _QUICK_FROM_SCRATCH,
        _QUICK_PRETRAINED,
        barknet_recipe="barknet-lite-fast",
        augmentation=_LIGHT_AUGMENTATION,
        photos_shown=50_000,
    ),
    "paper": Budget("paper"),
}


def within_budget(samples: Sequence[Sample], budget: Budget) -> list[Sample]:
    """For `smoke`, a few photos of a few labels, spread over their trees and splits."""
    if budget.name != "smoke":
        return list(samples)
    by_label = defaultdict(list)
    for sample in samples:
        by_label[sample.label].append(sample)
    largest = sorted(by_label.values(), key=len, reverse=True)[:_SMOKE_LABELS]
    return [sample for photos in largest for sample in photos[:: -(-len(photos) // _SMOKE_PHOTOS)]]
