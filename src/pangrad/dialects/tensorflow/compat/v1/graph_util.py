"""`tf.graph_util`: cutting a GraphDef down to what some outputs need, and freezing its variables."""

from __future__ import annotations

from collections.abc import Collection, Sequence

from pangrad.core.errors import UnsupportedError
from pangrad.dialects.tensorflow._framework.annotations import Message
from pangrad.dialects.tensorflow._framework.op import public
from pangrad.dialects.tensorflow._graphdef.importing import import_graph_def
from pangrad.dialects.tensorflow._graphdef.references import in_order, producer
from pangrad.dialects.tensorflow._graphdef.serializing import node_name
from pangrad.dialects.tensorflow._graphdef.writing import unwritten_among
from pangrad.dialects.tensorflow._sessions.session import Session
from pangrad.formats.tensorflow import protos
from pangrad.formats.tensorflow.tensors import tensor_proto

__all__ = ["convert_variables_to_constants", "extract_sub_graph", "import_graph_def", "remove_training_nodes"]

_VARIABLES = ("Variable", "VariableV2", "VarHandleOp")


def _with_nodes(graph_def: Message, nodes: Sequence[Message]) -> Message:
    return protos.GraphDef(node=nodes, library=graph_def.library, versions=graph_def.versions)


@public
def extract_sub_graph(graph_def: Message, dest_nodes: Sequence[str]) -> Message:
    """A GraphDef with only the nodes that the named ones need."""
    if isinstance(dest_nodes, str):
        raise TypeError(f"`dest_nodes` must be a list of names, not the string {dest_nodes!r}.")
    if missing := sorted(set(dest_nodes) - {node.name for node in graph_def.node}):
        raise AssertionError(f"{missing[0]} is not in graph")
    needed = {node.name for node in in_order(graph_def.node, wanted=dest_nodes)}
    return _with_nodes(graph_def, [node for node in graph_def.node if node.name in needed])


@public
def convert_variables_to_constants(
    sess: Session, input_graph_def: Message, output_node_names: Sequence[str],
    variable_names_whitelist: Collection[str] | None = None, variable_names_blacklist: Collection[str] | None = None,
) -> Message:  # fmt: skip
    """A GraphDef that computes the named outputs, with the session's values in place of variables."""
    graph_def, handles = extract_sub_graph(input_graph_def, output_node_names), set()
    if reasons := unwritten_among(graph_def.node):
        raise UnsupportedError(f"The graph can't be frozen. {reasons[0]}")
    operations = {node_name(name): x for name, x in sess.graph._operations.items()}
    for node in graph_def.node:
        allowed = variable_names_whitelist is None or node.name in variable_names_whitelist
        if node.op in _VARIABLES and allowed and node.name not in (variable_names_blacklist or ()):
            handles |= {node.name} if node.op == "VarHandleOp" else set()
            value = tensor_proto(sess.run(operations[node.name].outputs[0]))
            attributes = {"dtype": protos.AttrValue(type=value.dtype), "value": protos.AttrValue(tensor=value)}
            node.CopyFrom(protos.NodeDef(name=node.name, op="Const", attr=attributes))
    for node in graph_def.node:
        if used := handles.intersection(node.input):
            if node.op != "ReadVariableOp":
                raise UnsupportedError(
                    f"The variable {min(used)} can't be frozen: the outputs need {node.name}, which may change it. "
                    "Name it in `variable_names_blacklist`, or freeze a graph that was built for inference."
                )
            node.CopyFrom(
                protos.NodeDef(name=node.name, op="Identity", input=node.input, attr={"T": node.attr["dtype"]})
            )
    return graph_def


@public
def remove_training_nodes(input_graph: Message, protected_nodes: Collection[str] | None = None) -> Message:
    """A GraphDef without the checks of numbers and the identities that other nodes only pass through."""
    references = [each for node in input_graph.node for each in node.input]
    used = {producer(each) for each in references} - {each[1:] for each in references if each[0] == "^"}
    skipped = {
        node.name: node.input[0]
        for node in input_graph.node
        if node.op in ("Identity", "CheckNumerics") and len(node.input) == 1
        if node.name in used and node.name not in (protected_nodes or ())
    }
    graph_def = _with_nodes(input_graph, [node for node in input_graph.node if node.name not in skipped])
    for node in graph_def.node:
        for place in range(len(node.input)):
            while producer(node.input[place]) in skipped:
                node.input[place] = skipped[producer(node.input[place])]
    return graph_def
