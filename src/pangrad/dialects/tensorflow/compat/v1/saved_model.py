"""`tf.saved_model` of 1.x: a session's graph with its variables and signatures."""

from __future__ import annotations

import os
import warnings
from collections.abc import Iterable, Mapping
from typing import Any

import pangrad.dialects.tensorflow as tf
from pangrad.dialects.declare import paths
from pangrad.dialects.tensorflow._framework import records
from pangrad.dialects.tensorflow._graphdef.nodes import in_order
from pangrad.dialects.tensorflow.compat.v1.train._meta_graphs import export_meta_graph, import_meta_graph
from pangrad.formats.tensorflow import protos
from pangrad.formats.tensorflow.graphs import read_saved_model, write_saved_model
from pangrad.formats.tensorflow.tensors import shape_proto, type_number

PREDICT_METHOD_NAME, PREDICT_INPUTS, PREDICT_OUTPUTS = "tensorflow/serving/predict", "inputs", "outputs"
CLASSIFY_METHOD_NAME, REGRESS_METHOD_NAME = "tensorflow/serving/classify", "tensorflow/serving/regress"
_MAIN_OP = "saved_model_main_op"
load_v2 = tf.saved_model.load


def build_tensor_info(tensor: Any) -> Any:
    shape = shape_proto(tensor.shape.sizes)
    return protos.TensorInfo(name=tensor.name, dtype=type_number(tensor.dtype.numpy), tensor_shape=shape)


def build_signature_def(inputs: Any = None, outputs: Any = None, method_name: str | None = None) -> Any:
    return protos.SignatureDef(inputs=inputs, outputs=outputs, method_name=method_name)


def predict_signature_def(inputs: Mapping[str, Any], outputs: Mapping[str, Any]) -> Any:
    inputs, outputs = ({key: build_tensor_info(x) for key, x in each.items()} for each in (inputs, outputs))
    return build_signature_def(inputs, outputs, PREDICT_METHOD_NAME)


class SavedModelBuilder:
    def __init__(self, export_dir: Any) -> None:
        self._folder = os.fsdecode(export_dir)
        if os.path.isdir(self._folder) and os.listdir(self._folder):
            raise AssertionError(f"Export directory already exists, and isn't empty: {self._folder}")
        self._meta_graphs: list[Any] = []
        self._values: dict[str, Any] = {}

    def add_meta_graph_and_variables(
        self, sess: Any, tags: Iterable[str], signature_def_map: Any = None, *, clear_devices: bool = False,
        main_op: Any = None, legacy_init_op: Any = None, strip_default_attrs: bool = False,
    ) -> None:  # fmt: skip
        self._values = sess.run({x._name: x for x in sess.graph.get_collection("variables")})
        with sess.graph.as_default():
            self.add_meta_graph(tags, signature_def_map, main_op=legacy_init_op if main_op is None else main_op)

    def add_meta_graph(self, tags: Iterable[str], signature_def_map: Any = None, *, main_op: Any = None) -> None:
        meta_graph = export_meta_graph()
        if main_op is not None:
            meta_graph.collection_def[_MAIN_OP].node_list.value[:] = [main_op.name]
        meta_graph.meta_info_def.tags.extend(tags)
        for key, signature in (signature_def_map or {}).items():
            meta_graph.signature_def[key].CopyFrom(signature)
            fed = [info.name.partition(":")[0] for info in signature.inputs.values()]
            needed = in_order(meta_graph.graph_def.node, fed, [info.name for info in signature.outputs.values()])
            if lost := records.lost_types(needed):
                warnings.warn(f"The stored signature {key} can't be run: its ops {lost} hold Python.", stacklevel=2)
        self._meta_graphs.append(meta_graph)

    def _write(self, as_text: bool, shown: str) -> None:
        write_saved_model(self._folder, self._meta_graphs, self._values, text=as_text)
        warnings.warn(f"Only pangrad can run the SavedModel {shown}, not TensorFlow.", stacklevel=3)

    def save(self, as_text: bool = False) -> bytes:
        self._write(as_text, self._folder)
        return os.fsencode(os.path.join(self._folder, "saved_model.pbtxt" if as_text else "saved_model.pb"))


Builder = SavedModelBuilder


def simple_save(session: Any, export_dir: Any, inputs: Any, outputs: Any, legacy_init_op: Any = None) -> None:
    builder = SavedModelBuilder(export_dir)
    builder.add_meta_graph_and_variables(
        session, ["serve"], {"serving_default": predict_signature_def(inputs, outputs)}, main_op=legacy_init_op
    )
    builder.save()


def load(sess: Any, tags: Iterable[str], export_dir: Any, import_scope: str | None = None, **options: Any) -> Any:
    meta_graph, variables = read_saved_model(os.fsdecode(export_dir), list(tags))
    with sess.graph.as_default():
        saver = import_meta_graph(meta_graph, import_scope=import_scope, **options)
    if saver is not None:
        saver.restore(sess, None if variables is None else variables.prefix)
    if records.is_ours(meta_graph.graph_def) and _MAIN_OP in meta_graph.collection_def:
        sess.run(sess.graph.get_collection(_MAIN_OP)[-1])
    return meta_graph


_OLD_MODULES = "builder loader signature_constants signature_def_utils tag_constants utils"
paths(__name__, dict.fromkeys(_OLD_MODULES.split(), __name__))
