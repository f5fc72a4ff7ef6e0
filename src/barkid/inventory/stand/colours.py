"""The colour of each species, which is the same on the map, in the histogram and in KML."""

import colorsys
from collections import Counter
from collections.abc import Iterable

# The first seven are Okabe and Ito's, which colour-blind readers can tell apart.
PALETTE = (
    *("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#f0e442"),
    *("#5b2a86", "#7a4a21", "#9acd32", "#a50f3c", "#1b2a49"),
)
NO_NAME_COLOUR = "#9a9a9a"
_GOLDEN_TURN = 0.381966


def species_colours(species_of_trees: Iterable[str | None]) -> dict[str | None, str]:
    """As `#rrggbb`. The commonest species come first, and take the clearest colours."""
    counts = Counter(filter(None, species_of_trees))
    ranked = sorted(counts, key=lambda it: (-counts[it], it))
    colours: dict[str | None, str] = {name: _colour(rank) for rank, name in enumerate(ranked)}
    return colours | {None: NO_NAME_COLOUR}


def _colour(rank: int) -> str:
    if rank < len(PALETTE):
        return PALETTE[rank]
    lightness = (0.75, 0.3, 0.6)[rank % 3]
    parts = colorsys.hls_to_rgb(rank * _GOLDEN_TURN % 1, lightness, 0.6)
    return "#" + "".join(f"{round(255 * part):02x}" for part in parts)
