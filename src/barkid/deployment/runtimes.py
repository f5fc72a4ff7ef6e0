"""Running an exported file. Each runtime is imported only when used, since `bench` times that."""

from collections.abc import Callable
from importlib.util import find_spec
from typing import Any

from barkid.errors import BarkidError

type Runner = Callable[[Any], dict[str, Any]]
"""One photo's pixels in; each output out, as a batch of one. Not for several threads at once."""

ONNX_RUNTIME, XNNPACK, PLAIN_LITERT = "ONNX Runtime", "LiteRT XNNPACK", "LiteRT plain kernels"
RUNTIMES = {"onnx": [ONNX_RUNTIME], "tflite": [XNNPACK, PLAIN_LITERT]}


def has_litert() -> bool:
    return all(map(find_spec, ("ai_edge_litert", "litert_quantizer")))


def require_litert() -> None:
    if not has_litert():
        raise BarkidError('TFLite needs LiteRT: in barkid\'s folder, pip install ".[litert]"')


def start(runtime: str, content: bytes, threads: int = 1) -> Runner:
    if runtime == ONNX_RUNTIME:
        from barkid.model.graphs import Graph

        graph = Graph(content, one_photo=True, threads=threads)
        return lambda pixels: graph.run({"pixels": pixels[None]})

    from ai_edge_litert.interpreter import Interpreter, OpResolverType

    plain = OpResolverType.BUILTIN_WITHOUT_DEFAULT_DELEGATES
    signature = Interpreter(
        model_content=content,
        num_threads=threads,
        experimental_op_resolver_type=OpResolverType.AUTO if runtime == XNNPACK else plain,
    ).get_signature_runner()
    return lambda pixels: dict(signature(pixels=pixels[None]))
