"""The training loop. Each epoch is seeded on its own, so a resumed run equals an unbroken one."""

import math
import time
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from barkid.errors import DataError
from barkid.progress import Progress
from barkid.training.augment import augment, mix, to_unit_range
from barkid.training.cuda_graphs import Replayed
from barkid.training.hardware import Hardware
from barkid.training.optimisers import Optimisers
from barkid.training.process_group import ONE_PROCESS, ProcessGroup
from barkid.training.recipe import Recipe
from barkid.training.run_folder import RunFolder
from barkid.training.tensors import PhotoTensors


def learning_rate(recipe: Recipe, epochs_done: float) -> float:
    """Linear warm-up, then cosine decay."""
    config = recipe.optimiser
    if epochs_done <= config.warmup_epochs:
        return config.learning_rate * epochs_done / config.warmup_epochs
    progress = (epochs_done - config.warmup_epochs) / (recipe.epochs - config.warmup_epochs)
    span = config.learning_rate - config.final_learning_rate
    return config.final_learning_rate + span * (1 + math.cos(math.pi * progress)) / 2


class Trainer:
    def __init__(
        self,
        network: nn.Module,
        classes: int,
        recipe: Recipe,
        hardware: Hardware,
        group: ProcessGroup = ONE_PROCESS,
    ) -> None:
        self.network = network.to(hardware.device, memory_format=torch.channels_last)  # type: ignore[call-overload]
        self.group = group
        self.classes = classes
        self.recipe = recipe
        self.hardware = hardware
        self.optimisers = Optimisers(self.network, recipe.optimiser, hardware)
        self.history: list[dict[str, Any]] = []
        self.best_epoch = 0
        self.best_weights: dict[str, Tensor] = {}

    def fit(
        self, train: PhotoTensors, val: PhotoTensors, run: RunFolder, progress: Progress
    ) -> None:
        """Train to the end or to a plateau, and leave the best weights in the network."""
        if state := self.group.from_leader(run.load):
            self._restore(state)
            self.group.from_leader(lambda: run.write_history(self.history))
            progress.status(f"Resuming after epoch {len(self.history)}.")
        self._learner = self.group.share(self.network, self.hardware.device)
        if self.hardware.replays and self.group == ONE_PROCESS:
            self._learner = Replayed(self.network)
        train, val = train.to(self.hardware.device), val.to(self.hardware.device)
        while not self._is_finished():
            epoch = len(self.history) + 1
            started = time.perf_counter()
            row: dict[str, Any] = {"epoch": epoch, "val_loss": None, "val_accuracy": None}
            row |= self._train_epoch(epoch, train, progress)
            if epoch % self.recipe.validate_every == 0 or epoch == self.recipe.epochs:
                row |= self.group.from_leader(lambda: self._validate(val))
            self.history.append(row | {"seconds": round(time.perf_counter() - started, 2)})
            self._keep_if_best(row)
            self.group.from_leader(lambda: run.save(self._state()))
            progress.status(self._describe(self.history[-1]))
        self.network.load_state_dict(self.best_weights)
        self.network.eval()

    def _train_epoch(self, epoch: int, train: PhotoTensors, progress: Progress) -> dict[str, float]:
        recipe = self.recipe
        random = np.random.default_rng([recipe.seed, epoch])
        torch.manual_seed(int(random.integers(2**31)) + self.group.rank)
        side = recipe.side_in(epoch)
        order = train.epoch(random).to(self.hardware.device)
        # Whole batches only: batch norm cannot learn from a leftover of one photo.
        batches = torch.split(order, recipe.batch_size)[: max(1, len(order) // recipe.batch_size)]
        batches = tuple(map(self.group.own_part, batches))
        if self.group.rank:  # All agree on the order, but each augments in its own way.
            random = np.random.default_rng([recipe.seed, epoch, self.group.rank])
        totals = torch.zeros(2, device=self.hardware.device)

        self.network.train()
        description = f"Epoch {epoch}/{recipe.epochs}"
        for step, batch in enumerate(progress.track(batches, description, len(batches)), 1):
            rate = learning_rate(recipe, epoch - 1 + step / len(batches))
            images = augment(train.pixels[batch], side, recipe.augmentation, random)
            targets = train.soft_targets(batch, self.classes)
            totals += self._step(*mix(images, targets, recipe.augmentation, random), rate)

        loss, accuracy = self.group.mean(totals / len(batches)).tolist()
        if not math.isfinite(loss):
            raise DataError(f"Training diverged in epoch {epoch}: lower optimiser.learning_rate.")
        return {"train_loss": loss, "train_accuracy": accuracy, "learning_rate": rate}

    def _step(self, images: Tensor, targets: Tensor, rate: float) -> Tensor:
        with self.hardware.autocast():
            outputs = self._learner(images)
        (logits, guesses), (targets, teacher_features) = (
            it.tensor_split([self.classes], 1) for it in (outputs, targets)
        )
        loss = self._loss(logits, targets)
        if teacher_features.shape[1]:
            likeness = functional.cosine_similarity(guesses.float(), teacher_features).mean()
            loss = loss + self.recipe.distillation.weight * (1 - likeness)
        self.optimisers.descend(loss, rate)
        # A mixed photo counts as right by the share that the predicted class has in it.
        accuracy = targets.gather(1, logits.argmax(1, keepdim=True)).mean()
        return torch.stack([loss.detach(), accuracy])

    def _loss(self, logits: Tensor, targets: Tensor) -> Tensor:
        smoothing = self.recipe.optimiser.label_smoothing
        return functional.cross_entropy(logits.float(), targets, label_smoothing=smoothing)

    @torch.no_grad()
    def logits(self, pixels: Tensor) -> Tensor:
        self.network.eval()
        batches = torch.split(pixels.to(self.hardware.device), self.recipe.batch_size)
        with self.hardware.autocast():
            outputs = torch.cat([self.network(to_unit_range(batch)) for batch in batches])
        return outputs[:, : self.classes]

    def _validate(self, val: PhotoTensors) -> dict[str, float]:
        logits = self.logits(val.pixels)
        return {
            "val_loss": self._loss(logits, val.targets).item(),
            "val_accuracy": (logits.argmax(1) == val.targets).float().mean().item(),
        }

    def _keep_if_best(self, row: dict[str, Any]) -> None:
        if row["val_accuracy"] is None:
            return
        if not self.best_epoch or (
            row["val_accuracy"] > self.history[self.best_epoch - 1]["val_accuracy"]
        ):
            self.best_epoch = row["epoch"]
            weights = self.network.state_dict()
            self.best_weights = {
                name: value.to("cpu", copy=True) for name, value in weights.items()
            }

    def _is_finished(self) -> bool:
        done, patience = len(self.history), self.recipe.patience
        stalled = patience > 0 and self.best_epoch > 0 and done - self.best_epoch >= patience
        return done >= self.recipe.epochs or stalled

    def _state(self) -> dict[str, Any]:
        return {
            "network": self.network.state_dict(),
            **self.optimisers.state(),
            "history": self.history,
            "best_epoch": self.best_epoch,
            "best_weights": self.best_weights,
        }

    def _restore(self, state: dict[str, Any]) -> None:
        self.network.load_state_dict(state["network"])
        self.optimisers.restore(state)
        self.history = state["history"]
        self.best_epoch = state["best_epoch"]
        self.best_weights = state["best_weights"]

    def _describe(self, row: dict[str, Any]) -> str:
        text = f"Epoch {row['epoch']}/{self.recipe.epochs}: loss {row['train_loss']:.3f}"
        if row["val_accuracy"] is not None:
            text += f", val accuracy {row['val_accuracy']:.1%} (best at epoch {self.best_epoch})"
        return f"{text}, {row['seconds']:.0f} s"
