"""How much of the published protocol an experiment spends."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from barkid.datasets.dataset import Sample
from barkid.training.recipe import BARKNET


@dataclass(frozen=True)
class Budget:
    name: str
    from_scratch: tuple[str, ...] = ()
    pretrained: tuple[str, ...] = ()
    """Changes to the recipe, for BarkNet-Lite and for timm's networks."""
    barknet_recipe: str = BARKNET
    """The recipe that BarkNet-Lite is trained by, where a study asks for the paper's."""
    explained_photos: int = 200
    timed_runs: int = 100
    threads: tuple[int, ...] = ()
    """For `deploy`; by default, as `bench` chooses."""
    warning: str = ""


_SMOKE = ("epochs=1", "network.size=96", "batch_size=8", "optimiser.warmup_epochs=0")
_SMOKE_LABELS, _SMOKE_PHOTOS = 3, 20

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
        ("epochs=20",),
        ("epochs=6", "network.size=96", "optimiser.warmup_epochs=1"),
        barknet_recipe="barknet-lite-fast",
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
