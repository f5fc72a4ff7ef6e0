"""What barkid is timed against: python benchmarks/peers.py timm|decode PHOTO_OR_FOLDER"""

import os
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from PIL import Image


def timm_loop(paths):
    """The usual way: MobileNetV4, timm's own transform, and a DataLoader with two workers."""
    import timm
    import torch

    network = timm.create_model("mobilenetv4_conv_small.e2400_r224_in1k", num_classes=50).eval()
    transform = timm.data.create_transform(**timm.data.resolve_model_data_config(network))

    class Photos(torch.utils.data.Dataset):
        def __len__(self):
            return len(paths)

        def __getitem__(self, index):
            return transform(Image.open(paths[index]).convert("RGB"))

    workers = 2 if len(paths) > 1 else 0
    with torch.inference_mode():
        for batch in torch.utils.data.DataLoader(Photos(), batch_size=16, num_workers=workers):
            print(network(batch).softmax(1).argmax(1).tolist())


def decode_alone(paths):
    """The machine's limit: libjpeg's cheapest decoding on every core, and nothing else."""

    def decode(path):
        with Image.open(path) as image:
            image.draft("RGB", (224, 224))
            image.load()

    with ThreadPoolExecutor(os.cpu_count()) as pool:
        list(pool.map(decode, paths))


if __name__ == "__main__":
    target = Path(sys.argv[2])
    photos = sorted(target.iterdir()) if target.is_dir() else [target]
    {"timm": timm_loop, "decode": decode_alone}[sys.argv[1]](photos)
