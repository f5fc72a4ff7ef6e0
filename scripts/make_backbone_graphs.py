"""Write the weightless graphs that `fit` fills with pretrained weights.

    python scripts/make_backbone_graphs.py [BACKBONE]...

The networks are built untrained, and even those weights are cut out: only shapes remain.
"""

import sys

import timm
import torch
from torch.nn import functional

from barkid.learning.backbones import PRETRAINED
from barkid.training.timm_conversion import normalise
from barkid.training.to_onnx import export_backbone


def dino_maps(network, side, depths):
    grid, trained_grid = side // 14, network.patch_embed.grid_size[0]
    network.patch_embed.strict_img_size = False
    # Resizing is linear, so the graph can resize the hub's position embedding with a matrix.
    identity = torch.eye(trained_grid)[None, None]
    resize = functional.interpolate(identity, (grid, trained_grid), mode="bicubic", antialias=True)

    def maps(images):
        positions = network.pos_embed[0, 1:].T.reshape(-1, trained_grid, trained_grid)
        positions = (resize[0, 0] @ positions @ resize[0, 0].T).flatten(1).T
        patches = network.patch_embed(normalise(network, images)) + positions
        summary = network.cls_token + network.pos_embed[:, :1]
        tokens = torch.cat([summary.expand(images.shape[0], -1, -1), patches], 1)
        found = []
        for depth, block in enumerate(network.blocks[: max(depths)], 1):
            tokens = block(tokens)
            if depth in depths:
                found.append(tokens[:, 1:].transpose(1, 2).unflatten(2, (grid, grid)))
        return found, None

    return maps


def mobilenet_maps(network, side, depths):
    blocks = [block for stage in network.blocks for block in stage]

    def maps(images):
        x = network.bn1(network.conv_stem(normalise(network, images)))
        found = [x]
        for depth, block in enumerate(blocks[: max(depths)], 1):
            x = block(x)
            if depth in depths:
                found.append(x)
        return found, None

    return maps


MAPS = {
    "best": (dino_maps, (3, 6, 9)),
    "finest": (dino_maps, (3, 6, 9)),
    "dinov2-base": (dino_maps, (6, 9, 12)),
    "fast": (mobilenet_maps, (2, 4, 7, 10, 13)),
}
"""How each backbone's maps are read, and after which blocks."""


def write_graph(name):
    backbone, (maps_of, depths) = PRETRAINED[name], MAPS[name]
    network = timm.create_model(backbone.timm_name)
    model = export_backbone(network, backbone.side, maps_of(network, backbone.side, depths))
    for weight in model.graph.initializer:
        if weight.name in network.state_dict():
            weight.ClearField("raw_data")
    backbone.graph.write_bytes(model.SerializeToString())
    print(f"{backbone.graph.name}: {backbone.graph.stat().st_size:,} bytes")


if __name__ == "__main__":
    for each in sys.argv[1:] or PRETRAINED:
        write_graph(each)
