"""How alike different species look to each kind of network. docs/suggest.md has the figures."""

from dataclasses import dataclass


@dataclass(frozen=True)
class SimilarityLimits:
    """For one kind of backbone."""

    caution: float
    """Two trees' similarity is divided by this, to give their score."""
    identified: float
    identified_alone: float
    """The similarity that a tree needs to take a name, with several photos and with only one.

    Different species seldom reach it, so it holds however few of them have names yet.
    """
    change: float
    """Two runs of photos show different trees if the mean similarity between them is under this."""


DINOV2 = SimilarityLimits(caution=1.0, identified=0.45, identified_alone=0.6, change=0.08)
OTHER_PRETRAINED = SimilarityLimits(
    caution=1.75, identified=0.7, identified_alone=0.9, change=0.105
)
TRAINED_ON_BARK = SimilarityLimits(
    caution=2.1, identified=0.83, identified_alone=0.95, change=0.175
)
"""Such a network sees one of its own species in every bark."""

OF_OWN_BACKBONES = {
    "best": DINOV2,
    "finest": DINOV2,
    "dinov2-base": DINOV2,
    "fast": OTHER_PRETRAINED,
    "builtin": TRAINED_ON_BARK,
}
"""They hold only with each one's bank of barks, which a like network from timm lacks."""
