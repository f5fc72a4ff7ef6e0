"""Running a model's graphs in ONNX Runtime."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import onnxruntime
from numpy.typing import NDArray

from barkid.errors import ModelError
from barkid.photos.reader import Pixels

type Floats = NDArray[np.floating[Any]]

BATCH_AXIS = "photos"

onnxruntime.disable_telemetry_events()
onnxruntime.set_default_logger_severity(4)


class Graph:
    """One thread to a call: photos run side by side, which beats splitting each one."""

    def __init__(self, graph: bytes, *, one_photo: bool = False, threads: int = 1) -> None:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = threads
        if one_photo:  # Known shapes let the runtime fold and fuse more.
            options.add_free_dimension_override_by_name(BATCH_AXIS, 1)
        try:
            self._session = onnxruntime.InferenceSession(
                graph, options, ["CPUExecutionProvider"], enable_fallback=False
            )
        except Exception as error:  # Its errors share no base class.
            raise ModelError(f"The model's graph is damaged or too new: {error}") from error
        self.inputs = {node.name: node.shape for node in self._session.get_inputs()}
        self.outputs = {node.name: node.shape for node in self._session.get_outputs()}

    def run(
        self, values: Mapping[str, NDArray[Any]], wanted: list[str] | None = None
    ) -> dict[str, Floats]:
        wanted = wanted or list(self.outputs)
        results = self._session.run(wanted, {name: values[name] for name in self.inputs})
        return dict(zip(wanted, results, strict=True))


class Backbone(Graph):
    """From pixels to the features that a head reads."""

    def __init__(self, graph: bytes) -> None:
        super().__init__(graph, one_photo=True)
        self.maps = [name for name in self.outputs if name.startswith("map_")]
        self._for_heads = [name for name in ("features", "logits") if name in self.outputs]

    def embed(self, pixels: Pixels, maps: Sequence[str] = ()) -> dict[str, Floats]:
        """One photo's `features`, a trained network's `logits`, and `maps`: batches of one."""
        return self.run({"pixels": pixels[None]}, [*self._for_heads, *maps])

    def embed_with_maps(self, pixels: Pixels) -> dict[str, Floats]:
        return self.embed(pixels, self.maps)


class Head(Graph):
    def classify(self, embedded: Mapping[str, Floats]) -> tuple[Floats, Floats]:
        results = self.run(embedded, ["probabilities", "familiarity"])
        return results["probabilities"], results["familiarity"]
