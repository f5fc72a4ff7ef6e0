"""Trees made up from a camera roll that nobody has sorted."""

import math
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from barkid.errors import PhotoError
from barkid.inventory.trees import Grouping, Inventory, Tree
from barkid.parallel import map_in_order
from barkid.photos.finder import common_folder, name_within
from barkid.photos.metadata import Metadata
from barkid.photos.photo import Photo
from barkid.photos.reader import read_header
from barkid.progress import Progress

DEFAULT_GAP_SECONDS = 30.0


@dataclass(slots=True)
class Burst(Tree):
    """A tree that is guessed from capture times. It comes straight after its camera's last one."""

    pause: float = math.inf
    """In seconds, since that one."""

    def part(self, start: int, end: int) -> Burst:
        """Some of its photos, as a burst that is named after the first of them."""
        old, new = (Path(self.photos[index].path).name for index in (0, start))
        name, tag = (new.join(it.rsplit(old, 1)) for it in (self.name, self.tag))
        photos, warnings = self.photos[start:end], list(self.warnings)
        return replace(self, name=name, tag=tag, photos=photos, warnings=warnings)


def each_alone(photos: Sequence[Photo], roots: Sequence[Path]) -> Inventory:
    """A tree for each photo."""
    top = common_folder(roots)
    return Inventory(
        [Tree(name_within(it.path, top), [it], grouping=Grouping.PHOTO) for it in photos]
    )


def read_bursts(
    photos: Sequence[Photo], roots: Sequence[Path], gap: float, progress: Progress
) -> Inventory:
    """A pause of over `gap` seconds in one camera's photos starts a new tree."""
    top = common_folder(roots)
    headers = progress.track(
        map_in_order(metadata_of, photos), "Reading capture times", len(photos)
    )
    rolls: dict[tuple[object, ...], list[tuple[float, Photo]]] = defaultdict(list)
    untimed = []
    for photo, metadata in zip(photos, headers, strict=True):
        if metadata.seconds is None:
            untimed.append(photo)
        else:  # A crew may carry phones of one model, so a folder tells cameras apart too.
            rolls[metadata.camera, Path(photo.path).parent].append((metadata.seconds, photo))

    trees: list[Tree] = []
    for roll in rolls.values():
        previous = -math.inf
        for seconds, photo in sorted(roll, key=lambda shot: shot[0]):
            if seconds - previous > gap:
                name = f"burst {name_within(photo.path, top)}"
                trees.append(Burst(name, [], grouping=Grouping.GUESS, pause=seconds - previous))
            trees[-1].photos.append(photo)
            previous = seconds
    alone = each_alone(untimed, roots).trees
    for tree in alone:
        tree.warnings.append("no capture time, so this photo stands alone")
    progress.notice(
        f"Trees are a guess: a pause of over {gap:g} seconds, or a change of bark, "
        "starts a new one."
    )
    return Inventory(trees + alone)


def metadata_of(photo: Photo) -> Metadata:
    """A photo's EXIF, without decoding it; empty if it cannot be read."""
    with suppress(PhotoError):
        return read_header(Path(photo.path))
    return Metadata()
