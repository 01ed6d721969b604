"""A Keras model as a SavedModel."""

from __future__ import annotations

import json
import warnings
from typing import Any

from pangrad.core.errors import UnsupportedError
from pangrad.dialects import tensorflow as tf
from pangrad.dialects.tensorflow import nest
from pangrad.dialects.tensorflow._runtime.function import Trace
from pangrad.dialects.tensorflow._runtime.variables import resume_restorations
from pangrad.dialects.tensorflow.keras._graph_writing import write_graph
from pangrad.dialects.tensorflow.keras._sessions import eagerly
from pangrad.dialects.tensorflow.train._objects import stored_values
from pangrad.formats.tensorflow import protos
from pangrad.formats.tensorflow.abilities import Ability, require_no_loss
from pangrad.formats.tensorflow.graphs import stored_ability, write_saved_model
from pangrad.formats.tensorflow.tensors import shape_proto

SERVING = "serving_default"


def _serving_graph(model: Any) -> Any:
    """A MetaGraphDef for inference, in which the weights are constants."""
    if model._network is not None:
        specs = [tf.TensorSpec(x.shape, x.dtype, name) for x, name in zip(model.inputs, model.input_names, strict=True)]
        arguments = nest.pack_sequence_as(model.input, specs)
    elif isinstance(shape := model._build_input_shape, tf.TensorShape):
        arguments = tf.TensorSpec([None, *shape[1:]], name="input_1")
    else:
        raise UnsupportedError("pangrad traces a subclassed model for a SavedModel only if it has one input.")
    trace, meta_graph = Trace(lambda inputs: model(inputs, training=False), arguments), protos.MetaGraphDef()
    names, signature = write_graph(trace, meta_graph.graph_def), meta_graph.signature_def[SERVING]
    signature.method_name = "tensorflow/serving/predict"
    keys = model.output_names or [f"output_{place + 1}" for place in range(len(trace.outputs))]
    inputs = zip([spec.name for spec in nest.flatten(arguments)], trace.inputs, strict=True)
    for infos, pairs in ((signature.inputs, inputs), (signature.outputs, zip(keys, trace.outputs, strict=True))):
        for key, x in pairs:
            infos[key].name, infos[key].dtype = f"{names[x.key]}:0", x.dtype.as_datatype_enum
            infos[key].tensor_shape.CopyFrom(shape_proto(x.shape.sizes))
    return meta_graph


def export(model: Any, folder: str, metadata: dict[str, Any]) -> None:
    """The weights and the config are written even if the graph can't be, but never in place of a graph."""
    with eagerly():
        if model._loaded is not None:
            tf.saved_model.save(model._loaded, folder)
            return
        try:
            meta_graph = _serving_graph(model)
        except UnsupportedError as error:
            require_no_loss(folder, stored_ability(folder), Ability.NO_GRAPH, str(error))
            warnings.warn(
                f"{error} So {folder} has no graph, and only pangrad's `load_model` can use it.", stacklevel=4
            )
            meta_graph = protos.MetaGraphDef()
        meta_graph.meta_info_def.tags.append("serve")
        resume_restorations()
        values = stored_values(tf.train.Checkpoint(model))
    root = {"node_path": "root", "metadata": json.dumps(metadata)}
    write_saved_model(folder, [meta_graph], values, keras_metadata=protos.SavedMetadata(nodes=[root]))
