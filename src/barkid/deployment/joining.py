"""Several ONNX graphs as one, which holds only what its outputs need."""

from collections.abc import Sequence

import onnx
from onnx import compose, helper


def join(graphs: Sequence[bytes], outputs: Sequence[str]) -> onnx.ModelProto:
    """Chain `graphs`, each of whose inputs is an output of one before it, by name."""
    first, *later = map(onnx.load_model_from_string, graphs)
    joined = first.graph
    for number, model in enumerate(later, 1):
        prefix = f"part{number}/"
        part = compose.add_prefix_graph(model.graph, prefix, rename_outputs=False)
        links = [(it.name.removeprefix(prefix), it.name) for it in part.input]
        every_output = [it.name for it in (*joined.output, *part.output)]
        joined = compose.merge_graphs(joined, part, links, outputs=every_output)
    nodes, needed = upstream(joined.node, outputs)
    produced = {it.name: it for it in joined.output}
    graph = helper.make_graph(
        nodes,
        "barkid",
        joined.input,
        [produced[name] for name in outputs],
        [weight for weight in joined.initializer if weight.name in needed],
    )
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
