"""Write the weightless graphs that `fit` fills with pretrained weights.

    python scripts/make_backbone_graphs.py

The networks are built untrained, and even those weights are cut out: only shapes remain.
"""

import timm
import torch
from torch.nn import functional

from barkid.learning.backbones import PRETRAINED
from barkid.training.to_onnx import export_backbone

DINO_DEPTHS = (3, 6, 9)
MOBILENET_DEPTHS = (2, 4, 7, 10, 13)


def normalise(network, images):
    # A whole row of each: with channels last, broadcasting three numbers is ten times slower.
    mean, deviation = (
        torch.tensor([[[value] * images.shape[-1]] for value in network.pretrained_cfg[key]])
        for key in ("mean", "std")
    )
    return (images - mean) / deviation


def dino_maps(network, side):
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
        for depth, block in enumerate(network.blocks[: max(DINO_DEPTHS)], 1):
            tokens = block(tokens)
            if depth in DINO_DEPTHS:
                found.append(tokens[:, 1:].transpose(1, 2).unflatten(2, (grid, grid)))
        return found, None

    return maps


def mobilenet_maps(network, side):
    blocks = [block for stage in network.blocks for block in stage]

    def maps(images):
        x = network.bn1(network.conv_stem(normalise(network, images)))
        found = [x]
        for depth, block in enumerate(blocks[: max(MOBILENET_DEPTHS)], 1):
            x = block(x)
            if depth in MOBILENET_DEPTHS:
                found.append(x)
        return found, None

    return maps


def main():
    for name, backbone in PRETRAINED.items():
        maps_of = mobilenet_maps if name == "fast" else dino_maps
        network = timm.create_model(backbone.timm_name)
        model = export_backbone(network, backbone.side, maps_of(network, backbone.side))
        for weight in model.graph.initializer:
            if weight.name in network.state_dict():
                weight.ClearField("raw_data")
        backbone.graph.write_bytes(model.SerializeToString())
        print(f"{backbone.graph.name}: {backbone.graph.stat().st_size:,} bytes")


if __name__ == "__main__":
    main()
