"""A training run on disk. It holds no path or device, so it resumes on any machine."""

import csv
import io
import pickle
from pathlib import Path
from typing import Any

import msgspec
import torch

from barkid.errors import DataError, OutputError
from barkid.files import write_bytes, write_whole
from barkid.reporting.document import PAGE, remove_report
from barkid.training.recipe import Recipe, load_recipe

RUN_FORMAT = 1


class Manifest(msgspec.Struct):
    format_version: int
    data_fingerprint: str


class RunFolder:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.manifest = path / "run.json"
        self.recipe = path / "recipe.toml"
        self.checkpoint = path / "checkpoint.pt"
        self.history = path / "history.csv"
        self.model = path / "model.barkid"
        self.scores = path / "scores.json"

    def claim(self, recipe: Recipe, data_fingerprint: str, *, force: bool = False) -> None:
        """Go on with this same run, or start one where nothing would be lost."""
        results = (
            self.recipe,
            self.checkpoint,
            self.history,
            self.model,
            self.scores,
            self.path / PAGE,
        )
        if force:
            remove_report(self.path)
            for file in (self.manifest, *results):
                file.unlink(missing_ok=True)
        if self.manifest.exists():
            self._check_same_run(recipe, data_fingerprint)
        elif present := [file.name for file in results if file.exists()]:
            raise self._occupied(f"{', '.join(present)} from something else")
        for partial in self.path.glob(f".{self.checkpoint.name}.*.partial"):  # Left by a kill.
            partial.unlink()
        write_bytes(self.manifest, msgspec.json.encode(Manifest(RUN_FORMAT, data_fingerprint)))
        write_bytes(self.recipe, msgspec.toml.encode(recipe))

    def save(self, state: dict[str, Any]) -> None:
        # Through memory, so that a full disk is an OSError and not one of PyTorch's own.
        checkpoint = io.BytesIO()
        torch.save(state, checkpoint)
        with write_whole(self.checkpoint) as file:
            file.write(checkpoint.getbuffer())
        self.write_history(state["history"])

    def write_history(self, history: list[dict[str, Any]]) -> None:
        table = io.StringIO()
        writer = csv.DictWriter(table, list(history[0]))
        writer.writeheader()
        writer.writerows(history)
        write_bytes(self.history, table.getvalue().encode())

    def load(self) -> dict[str, Any] | None:
        if not self.checkpoint.exists():
            return None
        try:
            state: dict[str, Any] = torch.load(self.checkpoint, "cpu", weights_only=True)
        except (RuntimeError, EOFError, OSError, pickle.UnpicklingError) as error:
            raise DataError(
                f"{self.checkpoint} is damaged: copy it again, or start afresh with --force."
            ) from error
        return state

    def _check_same_run(self, recipe: Recipe, data_fingerprint: str) -> None:
        try:
            manifest = msgspec.json.decode(self.manifest.read_bytes(), type=Manifest)
        except msgspec.DecodeError as error:
            raise self._occupied("a run.json that is damaged or not barkid's") from error
        if manifest.format_version > RUN_FORMAT:
            raise DataError(f"{self.path} was written by a newer barkid: upgrade to resume it.")
        if manifest.data_fingerprint != data_fingerprint:
            raise self._occupied("a run on other photos, labels or splits")
        if self.recipe.exists() and load_recipe(self.recipe) != recipe:
            raise self._occupied("a run with other settings (see its recipe.toml)")

    def _occupied(self, content: str) -> OutputError:
        return OutputError(
            f"{self.path} holds {content}: name another folder, or replace it with --force."
        )
