"""SavedModels of 1.x: a session's graph with its variables and signatures."""

from __future__ import annotations

import os
import warnings
from collections.abc import Iterable, Mapping
from typing import Any

from pangrad.dialects.kit import hints
from pangrad.dialects.tensorflow._framework import records
from pangrad.dialects.tensorflow._framework.annotations import Message, PathLike
from pangrad.dialects.tensorflow._framework.op import public
from pangrad.dialects.tensorflow._framework.symbolic import Operation
from pangrad.dialects.tensorflow._framework.tensor import Tensor
from pangrad.dialects.tensorflow._graphdef.nodes import in_order
from pangrad.dialects.tensorflow._sessions.meta_graphs import export_meta_graph
from pangrad.dialects.tensorflow._sessions.saver import import_meta_graph
from pangrad.dialects.tensorflow._sessions.session import Session
from pangrad.formats.tensorflow import protos
from pangrad.formats.tensorflow.graphs import read_saved_model, write_saved_model
from pangrad.formats.tensorflow.tensors import shape_proto, type_number

PREDICT_METHOD_NAME, PREDICT_INPUTS, PREDICT_OUTPUTS = "tensorflow/serving/predict", "inputs", "outputs"
CLASSIFY_METHOD_NAME, REGRESS_METHOD_NAME = "tensorflow/serving/classify", "tensorflow/serving/regress"
_MAIN_OP = "saved_model_main_op"


@public
def build_tensor_info(tensor: Tensor) -> Message:
    """A tensor's name, type and shape, for a signature."""
    shape = shape_proto(tensor.shape.sizes)
    return protos.TensorInfo(name=tensor.name, dtype=type_number(tensor.dtype.numpy), tensor_shape=shape)


@public
def build_signature_def(
    inputs: Mapping[str, Message] | None = None, outputs: Mapping[str, Message] | None = None,
    method_name: str | None = None,
) -> Message:  # fmt: skip
    """A signature, from the descriptions of its inputs and outputs."""
    return protos.SignatureDef(inputs=inputs, outputs=outputs, method_name=method_name)


@public
def predict_signature_def(inputs: Mapping[str, Tensor], outputs: Mapping[str, Tensor]) -> Message:
    """A signature for prediction, from its input and output tensors."""
    inputs, outputs = ({key: build_tensor_info(x) for key, x in each.items()} for each in (inputs, outputs))
    return build_signature_def(inputs, outputs, PREDICT_METHOD_NAME)


class SavedModelBuilder:
    """Collects graphs and the values of their variables, and writes them as a SavedModel."""

    def __init__(self, export_dir: PathLike) -> None:
        self._folder = os.fsdecode(export_dir)
        if os.path.isdir(self._folder) and os.listdir(self._folder):
            raise AssertionError(f"Export directory already exists, and isn't empty: {self._folder}")
        self._meta_graphs: list[Any] = []
        self._values: dict[str, Any] = {}

    @hints("clear_devices", "strip_default_attrs")
    def add_meta_graph_and_variables(
        self, sess: Session, tags: Iterable[str], signature_def_map: Any = None, *, clear_devices: bool = False,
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


@public
def simple_save(
    session: Session, export_dir: PathLike, inputs: Mapping[str, Tensor], outputs: Mapping[str, Tensor],
    legacy_init_op: Operation | None = None,
) -> None:  # fmt: skip
    """Write a session's graph and variables as a SavedModel with one signature, for serving."""
    builder = SavedModelBuilder(export_dir)
    builder.add_meta_graph_and_variables(
        session, ["serve"], {"serving_default": predict_signature_def(inputs, outputs)}, main_op=legacy_init_op
    )
    builder.save()


@public
def load(
    sess: Session, tags: Iterable[str], export_dir: PathLike, import_scope: str | None = None, **saver_kwargs: Any
) -> Message:
    """Add a SavedModel's graph to a session's, restore its variables, and give its meta graph."""
    meta_graph, variables = read_saved_model(os.fsdecode(export_dir), list(tags))
    with sess.graph.as_default():
        saver = import_meta_graph(meta_graph, import_scope=import_scope, **saver_kwargs)
    if saver is not None:
        saver.restore(sess, None if variables is None else variables.prefix)
    if records.is_ours(meta_graph.graph_def) and _MAIN_OP in meta_graph.collection_def:
        sess.run(sess.graph.get_collection(_MAIN_OP)[-1])
    return meta_graph
