"""Train the bark finder of each backbone, into src/barkid/learning/priors.

    python scripts/make_bark_finders.py [BACKBONE]...

It learns from made-up pictures: the block split's training photos of BarkVN-50, in front of nine
of the twelve park scenes. Every fourth scene is kept back for benchmarks/accuracy.py.
"""

import csv
import sys
from pathlib import Path

import numpy as np
import torch
from finder_pictures import make_picture
from PIL import Image
from torch.nn import functional

from barkid.learning.backbones import PRETRAINED, PRIORS, load_backbone, load_pretrained
from barkid.learning.finder_graph import GRID, Probe, finder_graph, resizing
from barkid.model.graphs import Backbone
from barkid.parallel import map_in_order
from barkid.photos.reader import read_photo
from barkid.progress import QUIET

DATA = Path(__file__).resolve().parents[2] / "shared" / "data"
MAPS = {
    "best": ["map_2"],
    "finest": ["map_2"],
    "dinov2-base": ["map_1"],
    "fast": ["map_3", "map_4", "map_5"],
    "builtin": ["map_2", "map_3", "map_4"],
}
PICTURES, HIDDEN, EPOCHS, BATCH = 1600, 32, 6, 32


def make_pictures():
    with (DATA / "barkvn50-block.csv").open(encoding="utf-8") as file:
        photos = [DATA / row["path"] for row in csv.DictReader(file) if row["split"] == "train"]
    files = sorted(DATA.glob("backgrounds/*.jpg"))
    scenes = [Image.open(it).convert("RGB") for it in files if it not in files[3::4]]
    made = list(map_in_order(lambda seed: make_picture(seed, photos, scenes), range(PICTURES)))
    masks = [np.asarray(mask.resize((GRID, GRID), Image.Resampling.BOX)) for _, mask in made]
    return [picture for picture, _ in made], torch.tensor(np.stack(masks) / 255).float()


def resized(grids, side):
    """As the graph resizes them. Shaped (pictures, rows, columns, channels)."""
    matrix = torch.tensor(resizing(grids.shape[1], side))
    return torch.einsum("ar,prcd,bc->pabd", matrix, grids, matrix)


def train_probe(maps, masks):
    torch.manual_seed(0)
    means = {name: it[::8].float().mean((0, 1, 2)) for name, it in maps.items()}
    scales = {name: it[::8].float().std((0, 1, 2)) + 1e-3 for name, it in maps.items()}
    hidden = torch.nn.ModuleDict(
        {name: torch.nn.Linear(len(it), HIDDEN) for name, it in means.items()}
    )
    output, side = torch.nn.Linear(HIDDEN, 1), max(it.shape[1] for it in maps.values())
    optimiser = torch.optim.AdamW([*hidden.parameters(), *output.parameters()])
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 5e-3, EPOCHS * PICTURES // BATCH)
    for _ in range(EPOCHS):
        for rows in torch.randperm(PICTURES).split(BATCH):
            parts = (
                hidden[name]((it[rows] - means[name]) / scales[name]) for name, it in maps.items()
            )
            logits = output(functional.relu(sum(resized(part, side) for part in parts)))
            loss = functional.binary_cross_entropy_with_logits(
                resized(logits, GRID)[..., 0], masks[rows]
            )
            optimiser.zero_grad()
            loss.backward()
            optimiser.step()
            schedule.step()
    weights = {name: (it.weight / scales[name]).detach().T for name, it in hidden.items()}
    bias = sum(it.bias.detach() - means[name] @ weights[name] for name, it in hidden.items())
    matrices = {name: it.numpy() for name, it in weights.items()}
    return Probe(matrices, bias.numpy(), output.weight.detach().T.numpy(), output.bias.item())


def make_finder(name, pictures, masks):
    if name in PRETRAINED:
        frozen = load_pretrained(PRETRAINED[name], None, QUIET)
    else:
        frozen = load_backbone(name, None, QUIET)
    backbone = Backbone(frozen.graph)

    def normalised_maps(picture):
        embedded = backbone.embed(read_photo(picture, frozen.info.side).pixels, MAPS[name])
        maps = (torch.from_numpy(embedded[it][0]).permute(1, 2, 0) for it in MAPS[name])
        return [functional.layer_norm(it, it.shape[-1:]).half() for it in maps]

    maps = map(torch.stack, zip(*map_in_order(normalised_maps, pictures), strict=True))
    probe = train_probe(dict(zip(MAPS[name], maps, strict=True)), masks)
    shapes = {key: shape[1:] for key, shape in backbone.outputs.items()}
    (path := PRIORS / f"{name}-finder.onnx").write_bytes(finder_graph(probe, shapes))
    print(f"{path.name}: {path.stat().st_size:,} bytes", flush=True)


if __name__ == "__main__":
    made = make_pictures()
    for each in sys.argv[1:] or MAPS:
        make_finder(each, *made)
