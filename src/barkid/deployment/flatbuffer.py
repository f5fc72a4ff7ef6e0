"""Writing a TFLite file: tensors, constants and operators, in LiteRT's own schema."""

from collections.abc import Mapping, Sequence
from typing import Any

import flatbuffers
import numpy as np
from ai_edge_litert import schema_py_generated as schema
from numpy.typing import DTypeLike, NDArray

SIGNATURE = "serving_default"
_SCHEMA_VERSION = 3
_LAST_SHORT_CODE = 127


class Flatbuffer:
    def __init__(self) -> None:
        self._graph = schema.SubGraphT(tensors=[], operators=[], name="barkid")
        self._buffers = [schema.BufferT()]
        self._codes: list[int] = []

    def tensor(self, name: str, shape: Sequence[int], kind: DTypeLike = np.float32) -> int:
        stored = getattr(schema.TensorType, np.dtype(kind).name.upper())
        self._buffers.append(schema.BufferT())
        self._graph.tensors.append(
            schema.TensorT(list(shape), stored, len(self._buffers) - 1, name)
        )
        return len(self._graph.tensors) - 1

    def constant(self, values: NDArray[Any]) -> int:
        index = self.tensor(f"constant_{len(self._buffers)}", values.shape, values.dtype)
        self._buffers[-1].data = np.frombuffer(values.tobytes(), np.uint8)
        return index

    def integers(self, values: Any) -> int:
        return self.constant(np.asarray(values, np.int32))

    def operator(
        self, name: str, inputs: Sequence[int], output: int, options: str = "", **settings: Any
    ) -> None:
        if (code := getattr(schema.BuiltinOperator, name)) not in self._codes:
            self._codes.append(code)
        operator = schema.OperatorT(self._codes.index(code), list(inputs), [output])
        if options:
            operator.builtinOptionsType = getattr(schema.BuiltinOptions, f"{options}Options")
            operator.builtinOptions = getattr(schema, f"{options}OptionsT")(**settings)
        self._graph.operators.append(operator)

    def finish(self, inputs: Mapping[str, int], outputs: Mapping[str, int]) -> bytes:
        self._graph.inputs, self._graph.outputs = list(inputs.values()), list(outputs.values())
        ends = ([schema.TensorMapT(*it) for it in named.items()] for named in (inputs, outputs))
        model = schema.ModelT(
            version=_SCHEMA_VERSION,
            operatorCodes=[
                schema.OperatorCodeT(min(code, _LAST_SHORT_CODE), builtinCode=code)
                for code in self._codes
            ],
            subgraphs=[self._graph],
            description="barkid",
            buffers=self._buffers,
            signatureDefs=[schema.SignatureDefT(*ends, SIGNATURE)],
        )
        builder = flatbuffers.Builder()
        builder.Finish(model.Pack(builder), b"TFL3")
        return bytes(builder.Output())
