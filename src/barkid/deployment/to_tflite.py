"""A simplified ONNX graph, operator by operator, as a float TFLite file.

ONNX puts channels first and TFLite last, so each value remembers the order in which its axes are
stored. A transpose then costs nothing until some operator needs another order.
"""

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import onnx
from onnx import helper, numpy_helper

from barkid.deployment.flatbuffer import Flatbuffer
from barkid.errors import ModelError

TRUNK = "trunk/"
"""Starts the name of each tensor that may become int8."""
CHANNELS_LAST = (0, 2, 3, 1)
SAME, VALID = 0, 1
RELU = 1

_UNARY = {"Sigmoid": "LOGISTIC", "Relu": "RELU", "Sqrt": "SQRT", "Neg": "NEG", "Cast": "CAST"}
_BINARY = {"Add": "ADD", "Sub": "SUB", "Mul": "MUL", "Div": "DIV", "Max": "MAXIMUM"}
_REDUCING = {"ReduceMean": "MEAN", "ReduceMax": "REDUCE_MAX", "ReduceSumSquare": "SUM"}
_POOLS = {"MaxPool": "MAX_POOL_2D", "AveragePool": "AVERAGE_POOL_2D"}
_RESHAPING = ("Reshape", "Unsqueeze", "Squeeze", "Flatten", "Identity")


@dataclass(frozen=True)
class _Value:
    index: int
    order: tuple[int, ...]
    """For each stored axis, ONNX's axis."""


def to_tflite(model: onnx.ModelProto, trunk: Collection[str]) -> tuple[bytes, dict[str, str]]:
    """The file, and for each of its tensors the ONNX value whose range it shares."""
    converter = _Converter(onnx.shape_inference.infer_shapes(model).graph, trunk)
    return converter.convert(), converter.origins


class _Converter:
    def __init__(self, graph: onnx.GraphProto, trunk: Collection[str]) -> None:
        self.origins: dict[str, str] = {}
        self._graph, self._trunk, self._file = graph, trunk, Flatbuffer()
        self._weights = {it.name: numpy_helper.to_array(it) for it in graph.initializer}
        self._shapes = {
            it.name: [axis.dim_value for axis in it.type.tensor_type.shape.dim]
            for it in (*graph.input, *graph.value_info, *graph.output)
        }
        self._values: dict[str, _Value] = {}
        self._in_trunk = False
        readers = Counter(name for node in graph.node for name in node.input)
        readers.update(it.name for it in graph.output)
        # A convolution applies the ReLU that follows it, if nothing else reads its output.
        self._rectified = {it.input[0] for it in graph.node if it.op_type == "Relu"}.intersection(
            it.output[0] for it in graph.node if it.op_type == "Conv"
        ) - {name for name in readers if readers[name] > 1}

    def convert(self) -> bytes:
        pixels = self._file.tensor("pixels", self._shapes["pixels"], np.uint8)
        self._values["pixels"] = _Value(pixels, (0, 1, 2, 3))
        handlers = {
            **dict.fromkeys(_UNARY, self._unary),
            **dict.fromkeys(_BINARY, self._binary),
            **dict.fromkeys(_REDUCING, self._reduce),
            **dict.fromkeys(_POOLS, self._pool),
            **dict.fromkeys(_RESHAPING, self._reshape),
            **dict.fromkeys(("Gemm", "MatMul"), self._dense),
            "BatchNormalization": self._normalise,
            "Concat": self._concatenate,
            "Conv": self._convolve,
            "Gather": self._gather,
            "Slice": self._slice,
            "Softmax": self._softmax,
            "Transpose": self._transpose,
        }
        if unknown := sorted({node.op_type for node in self._graph.node} - set(handlers)):
            raise _unconvertible(f"its network uses {', '.join(unknown)}")
        for node in self._graph.node:
            self._in_trunk = node.output[0] in self._trunk
            settings = {it.name: helper.get_attribute_value(it) for it in node.attribute}
            self._values[node.output[0]] = handlers[node.op_type](node, settings)
        outputs = {it.name: self._plain(it.name) for it in self._graph.output}
        return self._file.finish({"pixels": pixels}, outputs)

    def _emit(
        self,
        operator: str,
        inputs: Sequence[int],
        like: str,
        order: Sequence[int],
        options: str = "",
        shape: Sequence[int] = (),
        **settings: Any,
    ) -> _Value:
        """Its result has the range of the value `like` and, unless told, its shape."""
        name = f"{TRUNK * self._in_trunk}{like}:{len(self.origins)}"
        self.origins[name] = like
        index = self._file.tensor(name, shape or [self._shapes[like][axis] for axis in order])
        self._file.operator(operator, inputs, index, options, **settings)
        return _Value(index, tuple(order))

    def _stored(self, name: str, order: Sequence[int]) -> int:
        if (weight := self._weights.get(name)) is not None:
            widened = weight.reshape((1,) * (len(order) - weight.ndim) + weight.shape)
            return self._file.constant(widened.transpose(order))
        value, shape = self._values[name], self._shapes[name]
        if value.order == tuple(order):
            return value.index
        if [it for it in value.order if shape[it] > 1] == [it for it in order if shape[it] > 1]:
            operator, numbers = "RESHAPE", [shape[axis] for axis in order]
        else:
            operator, numbers = "TRANSPOSE", [value.order.index(axis) for axis in order]
        return self._emit(operator, [value.index, self._file.integers(numbers)], name, order).index

    def _plain(self, name: str) -> int:
        return self._stored(name, range(len(self._shapes[name])))

    def _leading_order(self, node: Any) -> tuple[int, ...]:
        computed = [name for name in node.input if name in self._values]
        return self._values[max(computed, key=lambda name: np.prod(self._shapes[name]))].order

    def _unary(self, node: Any, _: Any) -> _Value:
        value = self._values[node.input[0]]
        if node.input[0] in self._rectified:
            return value
        return self._emit(_UNARY[node.op_type], [value.index], node.output[0], value.order)

    def _binary(self, node: Any, _: Any) -> _Value:
        order = self._leading_order(node)
        inputs = [self._stored(name, order) for name in node.input]
        options = "MaximumMinimum" if node.op_type == "Max" else node.op_type
        return self._emit(_BINARY[node.op_type], inputs, node.output[0], order, options)

    def _transpose(self, node: Any, settings: Any) -> _Value:
        value = self._values[node.input[0]]
        return _Value(value.index, tuple(settings["perm"].index(axis) for axis in value.order))

    def _reshape(self, node: Any, _: Any) -> _Value:
        shape = self._shapes[node.output[0]]
        inputs = [self._plain(node.input[0]), self._file.integers(shape)]
        return self._emit("RESHAPE", inputs, node.output[0], range(len(shape)))

    def _concatenate(self, node: Any, settings: Any) -> _Value:
        order = self._leading_order(node)
        inputs = [self._stored(name, order) for name in node.input]
        axis = order.index(settings["axis"] % len(order))
        return self._emit(
            "CONCATENATION", inputs, node.output[0], order, "Concatenation", axis=axis
        )

    def _reduce(self, node: Any, settings: Any) -> _Value:
        value, keeps = self._values[node.input[0]], bool(settings.get("keepdims", 1))
        axes = self._weights[node.input[1]] % len(value.order)
        if node.op_type == "ReduceSumSquare":
            value = self._emit("MUL", [value.index] * 2, node.input[0], value.order, "Mul")
        left = [axis for axis in value.order if keeps or axis not in axes]
        inputs = [value.index, self._file.integers([value.order.index(axis) for axis in axes])]
        order = [sorted(left).index(axis) for axis in left]
        return self._emit(
            _REDUCING[node.op_type], inputs, node.output[0], order, "Reducer", keepDims=keeps
        )

    def _gather(self, node: Any, settings: Any) -> _Value:
        value, indices = self._values.get(node.input[0]), self._weights.get(node.input[1])
        if value is None or indices is None or indices.ndim != 1:
            raise _unconvertible("its network uses Gather")
        axis = value.order.index(settings.get("axis", 0) % len(value.order))
        inputs = [value.index, self._file.integers(indices)]
        return self._emit("GATHER", inputs, node.output[0], value.order, "Gather", axis=axis)

    def _slice(self, node: Any, _: Any) -> _Value:
        if node.input[4:] and np.any(self._weights[node.input[4]] != 1):
            raise _unconvertible("its network takes slices with steps")
        shape = self._shapes[node.output[0]]
        begin = np.zeros(len(shape))
        begin[self._weights[node.input[3]]] = self._weights[node.input[1]]
        inputs = [self._plain(node.input[0]), *map(self._file.integers, (begin, shape))]
        return self._emit("SLICE", inputs, node.output[0], range(len(shape)))

    def _softmax(self, node: Any, _: Any) -> _Value:
        inputs = [self._plain(node.input[0])]
        return self._emit("SOFTMAX", inputs, node.output[0], (0, 1), "Softmax", beta=1)

    def _dense(self, node: Any, settings: Any) -> _Value:
        if node.input[1] not in self._weights or len(self._shapes[node.output[0]]) != 2:
            raise _unconvertible("its network has attention")
        matrix = self._weights[node.input[1]]
        matrix = matrix if settings.get("transB") else matrix.T
        inputs = [self._plain(node.input[0]), self._file.constant(matrix), self._bias(node)]
        return self._emit("FULLY_CONNECTED", inputs, node.output[0], (0, 1), "FullyConnected")

    def _bias(self, node: Any) -> int:
        zeros = np.zeros(self._shapes[node.output[0]][1], np.float32)
        return self._file.constant(self._weights[node.input[2]] if node.input[2:] else zeros)

    def _normalise(self, node: Any, settings: Any) -> _Value:
        gain, shift, mean, variance = (self._weights[name] for name in node.input[1:])
        gain = gain / np.sqrt(variance + np.float32(settings.get("epsilon", 1e-5)))
        name, rank = node.output[0], len(self._shapes[node.output[0]])
        order = (0, *range(2, rank), 1)
        inputs = [self._stored(node.input[0], order), self._file.constant(gain)]
        scaled = self._emit("MUL", inputs, name, order, "Mul")
        inputs = [scaled.index, self._file.constant(shift - mean * gain)]
        return self._emit("ADD", inputs, name, order, "Add")

    def _convolve(self, node: Any, settings: Any) -> _Value:
        kernel, groups = self._weights[node.input[1]], settings.get("group", 1)
        if groups not in (1, len(kernel)):
            raise _unconvertible("its network has grouped convolutions")
        down, across = settings.get("dilations", (1, 1))
        source, window = self._window(node, settings, kernel.shape[2:])
        window |= {"dilationHFactor": down, "dilationWFactor": across}
        window["fusedActivationFunction"] = RELU * (node.output[0] in self._rectified)
        if groups == 1:
            operator, options, axes = "CONV_2D", "Conv2D", CHANNELS_LAST
        else:
            operator, options, axes = "DEPTHWISE_CONV_2D", "DepthwiseConv2D", (1, 2, 3, 0)
            window["depthMultiplier"] = 1
        inputs = [source, self._file.constant(kernel.transpose(axes)), self._bias(node)]
        return self._emit(operator, inputs, node.output[0], CHANNELS_LAST, options, **window)

    def _pool(self, node: Any, settings: Any) -> _Value:
        height, width = settings["kernel_shape"]
        source, window = self._window(node, settings, (height, width))
        window |= {"filterHeight": height, "filterWidth": width}
        return self._emit(
            _POOLS[node.op_type], [source], node.output[0], CHANNELS_LAST, "Pool2D", **window
        )

    def _window(self, node: Any, settings: Any, kernel: Any) -> tuple[int, dict[str, Any]]:
        """TFLite pads a strided window unevenly, so that padding is spelt out."""
        source = self._stored(node.input[0], CHANNELS_LAST)
        strides, pads = settings.get("strides", [1, 1]), settings.get("pads", [0] * 4)
        halves = (np.array(kernel) - 1) // 2 * settings.get("dilations", 1)
        is_same = strides == [1, 1] and pads == [*halves, *halves]
        if any(pads) and not is_same:
            margins = np.array([[0, 0], pads[::2], pads[1::2], [0, 0]])
            shape = np.take(self._shapes[node.input[0]], CHANNELS_LAST) + margins.sum(1)
            # A zero could be a window's maximum; a mirrored value is in the window already.
            kind = ("MIRROR_PAD", "MirrorPad") if node.op_type == "MaxPool" else ("PAD", "Pad")
            inputs = [source, self._file.integers(margins)]
            source = self._emit(
                kind[0], inputs, node.input[0], CHANNELS_LAST, kind[1], shape.tolist()
            ).index
        padding = SAME if is_same else VALID
        return source, {"padding": padding, "strideH": strides[0], "strideW": strides[1]}


def _unconvertible(cause: str) -> ModelError:
    return ModelError(
        f"This model can't be converted to TFLite: {cause}. BarkNet-Lite and `fast` models can; "
        "export this one with --to onnx or --to web."
    )
