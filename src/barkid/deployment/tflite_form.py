"""A model for LiteRT, in each precision."""

import io
import re
import warnings
from collections.abc import Sequence
from contextlib import redirect_stderr

import numpy as np
from litert_quantizer import Quantizer
from litert_quantizer.qtyping import TFLOperationName

from barkid.deployment.joining import join
from barkid.deployment.ranges import IntegerPlan, plan_integers
from barkid.deployment.to_tflite import TRUNK, to_tflite
from barkid.learning.eight_bits import simplified, stem_of
from barkid.photos.reader import Pixels

_EVERY_OPERATOR = TFLOperationName.ALL_SUPPORTED


class TfliteForm:
    def __init__(self, backbone: bytes, precision: str, photos: Sequence[Pixels]) -> None:
        self._precision, model = precision, simplified(backbone)
        self._backbone = model.SerializeToString()
        to_tflite(join([self._backbone], ["features"]), ())  # Refuses before the slow part.
        self._stem = stem_of(model).output[0]
        self._plan = plan_integers(model, photos) if precision == "int8" else IntegerPlan([], {})

    def build(self, after: Sequence[bytes], outputs: Sequence[str]) -> bytes:
        later = [simplified(graph).SerializeToString() for graph in after]
        trunk = {node.output[0] for node in self._plan.nodes}
        content, origins = to_tflite(join([self._backbone, *later], outputs), trunk)
        if self._precision == "fp32":
            return content
        quantiser = Quantizer(bytearray(content))
        # The head's matrices are named part1/. They are stored in int8, but computed in float.
        quantiser.add_weight_only_config(r"^part\d", TFLOperationName.FULLY_CONNECTED, 8)
        network = rf"^(?!part\d|{re.escape(self._stem)}:)"
        for operator in ("CONV_2D", "DEPTHWISE_CONV_2D", "FULLY_CONNECTED"):
            quantiser.add_dynamic_config(network, TFLOperationName(operator), 8)
        if self._precision == "int8":
            quantiser.add_static_config(f"^{TRUNK}", _EVERY_OPERATOR, 8, 8)
        ranges = {
            name: dict(zip(("min", "max"), np.array(pair, np.float32)[:, None], strict=True))
            for name, origin in origins.items()
            if (pair := self._plan.ranges.get(origin))
        }
        # It draws progress bars whatever it is told, and warns of its own settings.
        with redirect_stderr(io.StringIO()), warnings.catch_warnings(action="ignore"):
            result = quantiser.quantize(ranges or None, enable_progress_report=False)
        return bytes(result.quantized_model)
