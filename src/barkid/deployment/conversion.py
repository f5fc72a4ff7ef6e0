"""From a model to one file for another runtime: built, retuned, run and compared."""

import time
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Protocol

import numpy as np
import onnx

from barkid.deployment.comparison import Answers, Comparison, compare
from barkid.deployment.onnx_form import OnnxForm
from barkid.deployment.retuning import retune
from barkid.deployment.runtimes import RUNTIMES, require_litert, start
from barkid.deployment.trial_photos import TrialPhotos
from barkid.explaining.evidence import evidence_graph
from barkid.learning.eight_bits import is_quantised
from barkid.model.bark import BarkReader
from barkid.model.card import Thresholds
from barkid.model.graphs import Floats
from barkid.model.runtime import Model
from barkid.parallel import map_in_order
from barkid.photos.reader import Pixels
from barkid.progress import Progress

PRECISIONS = ("fp32", "dynamic", "int8")
OUTPUTS = ("probabilities", "familiarity")


class Form(Protocol):
    def build(self, after: Sequence[bytes], outputs: Sequence[str]) -> bytes:
        """The backbone, and then the graphs that read it."""


@dataclass(frozen=True)
class Converted:
    content: bytes
    head: bytes
    """The one in `content`, before any rounding. It is retuned if the backbone was rounded."""
    precision: str
    is_rounded: bool
    """This export quantised the backbone, so its features are not the source's."""
    thresholds: Thresholds
    network_bytes: int
    """Without the texture head."""
    latency_ms: float
    comparison: Comparison


class Converter:
    def __init__(self, model: Model, photos: TrialPhotos, progress: Progress) -> None:
        self._model, self._photos, self._progress = model, photos, progress
        self.is_quantised = is_quantised(onnx.load_model_from_string(model.file.backbone))

    def convert(self, to: str, precision: str, *, for_app: bool = False) -> Converted:
        model, photos, runtime = self._model, self._photos, RUNTIMES[to][0]
        needs_rounding = precision != "fp32" and not self.is_quantised
        form = self._form(to, precision if needs_rounding else "fp32")
        head, thresholds = model.file.head, model.card.thresholds
        network = form.build([], list(model.head.inputs))
        if needs_rounding:
            rounded = self._collect(map(start(runtime, network), photos.tuning), photos.tuning)
            head, thresholds = retune(model, self._tuning_described, rounded)
        if for_app:  # The app finds the bark, and runs the head on a tree's mean features.
            kept = [*OUTPUTS, "evidence", *model.head.inputs, *maps_for_finder(model.reader)]
            content = form.build([head, evidence_graph(model)], kept)
        else:
            content = form.build([head], OUTPUTS)

        run, seconds = start(runtime, content), []

        def timed(pixels: Pixels) -> dict[str, Floats]:
            started = time.perf_counter()
            outputs = run(pixels)
            seconds.append(time.perf_counter() - started)
            return {name: outputs[name] for name in OUTPUTS}

        outputs = self._collect(map(timed, photos.checking), photos.checking)
        return Converted(
            content,
            head,
            "dynamic" if self.is_quantised else precision,
            needs_rounding,
            thresholds,
            len(network),
            round(1000 * float(np.median(seconds)), 2),
            compare(self._source, Answers.of(outputs, thresholds, model.species), photos),
        )

    def _form(self, to: str, precision: str) -> Form:
        if to == "onnx":
            return OnnxForm(self._model.file.backbone, precision, self._photos.tuning)
        require_litert()
        from barkid.deployment.tflite_form import TfliteForm

        return TfliteForm(self._model.file.backbone, precision, self._photos.tuning)

    @cached_property
    def _source(self) -> Answers:
        outputs = self._model.head.run(self._describe(self._photos.checking))
        return Answers.of(outputs, self._model.card.thresholds, self._model.species)

    @cached_property
    def _tuning_described(self) -> dict[str, Floats]:
        return self._describe(self._photos.tuning)

    def _describe(self, photos: Sequence[Pixels]) -> dict[str, Floats]:
        return self._collect(map_in_order(self._model.backbone.embed, photos), photos)

    def _collect(
        self, outputs: Iterable[Mapping[str, Floats]], photos: Sequence[Pixels]
    ) -> dict[str, Floats]:
        rows = list(self._progress.track(outputs, "Comparing", len(photos)))
        return {name: np.concatenate([row[name] for row in rows]) for name in rows[0]}


def maps_for_finder(reader: BarkReader) -> list[str]:
    """The backbone's outputs that its bark finder reads."""
    finder = reader.finder
    return [name for name in reader.backbone.maps if finder and name in finder.inputs]
