"""What barkid is timed against: python benchmarks/peers.py NAME ARGUMENT...

A network's weights don't change its speed, so only fine-tuning downloads any.
"""

import csv
import math
import multiprocessing
import os
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from PIL import Image

MOBILENET = "mobilenetv4_conv_small.e2400_r224_in1k"


class Photos:
    def __init__(self, paths, transform, labels=None):
        self.paths, self.transform, self.labels = paths, transform, labels or [0] * len(paths)

    def __len__(self):
        return len(self.paths)

    def __getitem__(self, index):
        return self.transform(Image.open(self.paths[index]).convert("RGB")), self.labels[index]


def photos_in(target):
    path = Path(target)
    return sorted(it for it in path.rglob("*") if it.is_file()) if path.is_dir() else [path]


def predict(network, photos):
    import torch

    loader = torch.utils.data.DataLoader(photos, 16, num_workers=2 if len(photos) > 1 else 0)
    with torch.inference_mode():
        return torch.cat([network.eval()(batch).softmax(1).argmax(1) for batch, _ in loader])


def transform_of(network, **options):
    import timm

    return timm.data.create_transform(**timm.data.resolve_model_data_config(network), **options)


def timm_loop(target):
    """The usual way: MobileNetV4, timm's own transform, and a DataLoader with two workers."""
    import timm

    network = timm.create_model(MOBILENET, num_classes=50)
    print(predict(network, Photos(photos_in(target), transform_of(network))).tolist())


def pytorch_loop(target):
    """The built-in model's own network, run in the same way."""
    from torchvision import transforms

    from barkid.training.barknet import BarkNetLite

    transform = transforms.Compose([transforms.Resize((224, 224)), transforms.ToTensor()])
    print(predict(BarkNetLite(50), Photos(photos_in(target), transform)).tolist())


def ultralytics(target):
    os.environ["YOLO_OFFLINE"] = "true"
    from ultralytics import YOLO
    from ultralytics.data.augment import classify_transforms

    model = YOLO("yolo11n-cls.yaml")
    model.model.transforms = classify_transforms(224)
    print([it.probs.top1 for it in model.predict(target, imgsz=224, stream=True, verbose=False)])


def decode_alone(target):
    """The machine's limit: libjpeg's cheapest decoding on every core, and nothing else."""

    def decode(path):
        with Image.open(path) as image:
            image.draft("RGB", (224, 224))
            image.load()

    with ThreadPoolExecutor(os.cpu_count()) as pool:
        list(pool.map(decode, photos_in(target)))


def decode_heic(target):
    """The same for HEIC, which can only be decoded at its full size."""
    import pillow_heif

    with ThreadPoolExecutor(os.cpu_count()) as pool:
        list(pool.map(lambda path: len(pillow_heif.open_heif(path).data), photos_in(target)))


def fine_tune(table, seconds):
    """AdamW with a cosine that ends when the time does. Prints the accuracy on the test rows."""
    started = time.perf_counter()
    import timm
    import torch

    with Path(table).open(encoding="utf-8") as file:
        rows = list(csv.DictReader(file))
    names = sorted({row["label"] for row in rows})
    network = timm.create_model(MOBILENET, pretrained=True, num_classes=len(names))

    def photos(split, **options):
        chosen = [row for row in rows if row["split"] == split]
        paths = [Path(table).parent / row["path"] for row in chosen]
        labels = [names.index(row["label"]) for row in chosen]
        return Photos(paths, transform_of(network, **options), labels)

    training = photos("train", is_training=True, scale=(0.35, 1), color_jitter=0.2)
    loader = torch.utils.data.DataLoader(training, 32, True, num_workers=1, drop_last=True)
    optimiser, done = torch.optim.AdamW(network.parameters()), 0
    while done < 1:
        for batch, labels in loader:
            if (done := (time.perf_counter() - started) / float(seconds)) >= 1:
                break
            optimiser.param_groups[0]["lr"] = 5e-4 * (1 + math.cos(math.pi * done))
            optimiser.zero_grad()
            torch.nn.functional.cross_entropy(network(batch), labels).backward()
            optimiser.step()
    tests = photos("test")
    print((predict(network, tests) == torch.tensor(tests.labels)).float().mean().item())


def plain_training(target, device):
    """BarkNet-Lite in eager fp32, with torchvision's augmentation. Prints photos a second."""
    import torch
    from torchvision import transforms

    from barkid.training.barknet import BarkNetLite

    steps = [
        transforms.Resize((224, 224)),
        transforms.RandomHorizontalFlip(),
        transforms.RandomVerticalFlip(),
        transforms.RandomAffine(36, scale=(0.8, 1.2)),
        transforms.ColorJitter(0.2, 0.2),
        transforms.ToTensor(),
    ]
    photos = Photos(photos_in(target), transforms.Compose(steps))
    network, ends = BarkNetLite(50).to(device), []
    optimiser = torch.optim.Adam(network.parameters())
    for batch, labels in torch.utils.data.DataLoader(photos, 32, num_workers=2, drop_last=True):
        optimiser.zero_grad()
        loss = torch.nn.functional.cross_entropy(network(batch.to(device)), labels.to(device))
        loss.backward()
        optimiser.step()
        loss.item()
        ends.append(time.perf_counter())
    print(32 * len(ends[2:]) / (ends[-1] - ends[1]))


if __name__ == "__main__":
    multiprocessing.set_start_method("fork")  # Or each of a loader's workers imports PyTorch anew.
    globals()[sys.argv[1]](*sys.argv[2:])
