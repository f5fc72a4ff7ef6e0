"""Several graphs as one, which holds only what its outputs need."""

from collections.abc import Sequence

import onnx
from onnx import helper


def join(graphs: Sequence[bytes], outputs: Sequence[str]) -> onnx.ModelProto:
    """Each graph's inputs are outputs of those before it."""
    models = [onnx.load_model_from_string(graph) for graph in graphs]
    shared = {it.name for model in models for it in (*model.graph.input, *model.graph.output)}
    for number, model in enumerate(models[1:], 1):
        _set_apart(model.graph, shared, f"part{number}/")
    parts = [model.graph for model in models]
    nodes, needed = upstream([node for part in parts for node in part.node], outputs)
    produced = {it.name: it for part in parts for it in part.output}
    graph = helper.make_graph(
        nodes,
        "barkid",
        parts[0].input,
        [produced[name] for name in outputs],
        [weight for part in parts for weight in part.initializer if weight.name in needed],
    )
    first = models[0]
    return helper.make_model(graph, opset_imports=first.opset_import, ir_version=first.ir_version)


def upstream(
    nodes: Sequence[onnx.NodeProto], values: Sequence[str]
) -> tuple[list[onnx.NodeProto], set[str]]:
    """The nodes that `values` depend on, in order, and every name that those use."""
    kept, needed = [], set(values)
    for node in reversed(nodes):
        if needed.intersection(node.output):
            kept.append(node)
            needed.update(node.input)
    return kept[::-1], needed


def _set_apart(graph: onnx.GraphProto, shared: set[str], prefix: str) -> None:
    def own(name: str) -> str:
        return name if name in shared else prefix + name

    for weight in graph.initializer:
        weight.name = own(weight.name)
    for node in graph.node:
        node.input[:] = map(own, node.input)
        node.output[:] = map(own, node.output)
