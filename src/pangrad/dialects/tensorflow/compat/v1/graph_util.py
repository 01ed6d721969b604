"""`tf.graph_util`: cutting a GraphDef down to what some outputs need, and freezing its variables."""

from __future__ import annotations

from collections.abc import Collection, Sequence

from pangrad.core.errors import UnsupportedError
from pangrad.dialects.tensorflow._framework import records
from pangrad.dialects.tensorflow._framework.annotations import Message
from pangrad.dialects.tensorflow._framework.op import public
from pangrad.dialects.tensorflow._graphdef.importing import import_graph_def
from pangrad.dialects.tensorflow._graphdef.nodes import in_order
from pangrad.dialects.tensorflow._sessions.session import Session
from pangrad.formats.tensorflow import protos

__all__ = ["convert_variables_to_constants", "extract_sub_graph", "import_graph_def"]


@public
def extract_sub_graph(graph_def: Message, dest_nodes: Sequence[str]) -> Message:
    """A GraphDef with only the nodes that the named ones need."""
    needed = {node.name for node in in_order(graph_def.node, wanted=dest_nodes)}
    return protos.GraphDef(node=[node for node in graph_def.node if node.name in needed], library=graph_def.library)


@public
def convert_variables_to_constants(
    sess: Session, input_graph_def: Message, output_node_names: Sequence[str],
    variable_names_whitelist: Collection[str] | None = None, variable_names_blacklist: Collection[str] | None = None,
) -> Message:  # fmt: skip
    """A GraphDef that computes the named outputs, with the session's values in place of variables."""
    if not records.is_ours(input_graph_def):
        raise UnsupportedError("pangrad freezes the GraphDef of a session's own graph. Pass `sess.graph_def`.")
    graph_def = extract_sub_graph(input_graph_def, output_node_names)
    for node in graph_def.node:
        allowed = variable_names_whitelist is None or node.name in variable_names_whitelist
        if node.op == "VariableV2" and allowed and node.name not in (variable_names_blacklist or ()):
            node.CopyFrom(records.frozen_node(node, sess.run(f"{node.name}:0")))
    return graph_def
