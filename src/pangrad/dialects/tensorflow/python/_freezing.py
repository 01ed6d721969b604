"""`tensorflow.python.tools.freeze_graph`."""

from __future__ import annotations

import os
from pathlib import Path

from google.protobuf import text_format

import pangrad.dialects.tensorflow as tf
from pangrad.dialects.tensorflow._framework.annotations import Message, PathLike
from pangrad.dialects.tensorflow._framework.op import public
from pangrad.dialects.tensorflow.compat import v1
from pangrad.dialects.tensorflow.compat.v1 import graph_util
from pangrad.formats import atomic

__all__ = ["freeze_graph"]


def _names(listed: str) -> list[str] | None:
    return listed.replace(" ", "").split(",") if listed else None


def _read(path: PathLike, message: Message, is_binary: bool) -> Message:
    data = Path(os.fsdecode(path)).read_bytes()
    return message.FromString(data) if is_binary else text_format.Parse(data, message())


@public(hints=("input_saver", "restore_op_name", "filename_tensor_name", "checkpoint_version"))
def freeze_graph(
    input_graph: PathLike | None, input_saver: str | None, input_binary: bool, input_checkpoint: str | None,
    output_node_names: str, restore_op_name: str | None, filename_tensor_name: str | None, output_graph: PathLike,
    clear_devices: bool, initializer_nodes: str, variable_names_whitelist: str = "", variable_names_blacklist: str = "",
    input_meta_graph: PathLike | None = None, input_saved_model_dir: PathLike | None = None,
    saved_model_tags: str = "serve", checkpoint_version: int = 2,
) -> Message:  # fmt: skip
    """Write the part of a stored graph that the named nodes need, with a checkpoint's values for its variables."""
    with tf.Graph().as_default() as graph, v1.Session() as session:
        if input_saved_model_dir:
            v1.saved_model.load(session, saved_model_tags.split(","), input_saved_model_dir)
        else:
            if input_meta_graph:
                meta_graph = _read(input_meta_graph, v1.MetaGraphDef, input_binary)
            else:
                meta_graph = v1.MetaGraphDef(graph_def=_read(input_graph or "", v1.GraphDef, input_binary))
            if saver := v1.train.import_meta_graph(meta_graph, clear_devices):
                saver.restore(session, input_checkpoint)
            elif v1.global_variables():
                raise ValueError("The graph has variables, but no Saver. Give `input_meta_graph`.")
        session.run(_names(initializer_nodes) or [])
        frozen = graph_util.convert_variables_to_constants(
            session, graph.as_graph_def(), _names(output_node_names) or [], _names(variable_names_whitelist),
            _names(variable_names_blacklist),
        )  # fmt: skip
    if output_graph:
        with atomic.atomic_write(os.fsdecode(output_graph)) as file:
            file.write(frozen.SerializeToString())
    return frozen
