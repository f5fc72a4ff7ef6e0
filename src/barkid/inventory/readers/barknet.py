"""BarkNet 1.0, whose file names give each photo's tree and species."""

import os
import re
from dataclasses import replace

from barkid.inventory.trees import Inventory, Tree

# TREE_SPECIES_CIRCUMFERENCE_PHONE_DATE_TIME_N.jpg
_NAME = re.compile(r"(?P<tree>\d+)_(?P<species>[A-Z]{3})_\d+_.+_\d{8}_\d{6}_\d+")


def with_barknet_names(inventory: Inventory, *, keep_trees: bool) -> Inventory:
    """Move photos that are named as BarkNet's are to the trees that their names give.

    With `keep_trees`, a tree that the inventory names in another way stays as it is.
    """
    if inventory.is_review:
        return inventory
    others, numbered = [], dict[str, Tree]()
    for tree in inventory.trees:
        staying = []
        for photo in tree.photos:
            named = _NAME.match(os.path.basename(photo.path))  # noqa: PTH119
            if not named or (keep_trees and not tree.grouping and tree.tag != named["tree"]):
                staying.append(photo)
                continue
            tag, species = named["tree"], tree.recorded_species or named["species"]
            if (name := f"{species}/{tag}") not in numbered:
                numbered[name] = Tree(
                    name, [], tag, recorded_species=species, numbered_across_species=True
                )
            numbered[name].photos.append(photo)
        if staying or not tree.photos:
            others.append(replace(tree, photos=staying) if staying != tree.photos else tree)
    return replace(inventory, trees=[*others, *numbered.values()])
