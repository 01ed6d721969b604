"""SavedModels of 1.x: a session's graph with its variables and signatures."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from pangrad.core.errors import DataError, UnsupportedError
from pangrad.dialects.kit import hints
from pangrad.dialects.tensorflow._framework.annotations import Message, PathLike
from pangrad.dialects.tensorflow._framework.basics import constant
from pangrad.dialects.tensorflow._framework.context import Behavior
from pangrad.dialects.tensorflow._framework.op import public
from pangrad.dialects.tensorflow._framework.symbolic import Operation, get_static_value
from pangrad.dialects.tensorflow._framework.tensor import Tensor
from pangrad.dialects.tensorflow._graphdef.references import in_order, producer
from pangrad.dialects.tensorflow._graphdef.serializing import node_name
from pangrad.dialects.tensorflow._graphdef.writing import unwritten_among
from pangrad.dialects.tensorflow._sessions.meta_graphs import imported_variables
from pangrad.dialects.tensorflow._sessions.saver import Saver
from pangrad.dialects.tensorflow._sessions.session import Session
from pangrad.formats.tensorflow import protos
from pangrad.formats.tensorflow.graphs import asset_name, asset_paths, read_saved_model, write_saved_model
from pangrad.formats.tensorflow.tensors import shape_proto, type_number

PREDICT_METHOD_NAME, PREDICT_INPUTS, PREDICT_OUTPUTS = "tensorflow/serving/predict", "inputs", "outputs"
CLASSIFY_METHOD_NAME, REGRESS_METHOD_NAME = "tensorflow/serving/classify", "tensorflow/serving/regress"
CLASSIFY_INPUTS, CLASSIFY_OUTPUT_CLASSES, CLASSIFY_OUTPUT_SCORES = "inputs", "classes", "scores"
REGRESS_INPUTS, REGRESS_OUTPUTS = "inputs", "outputs"
MAIN_OP_KEY, LEGACY_INIT_OP_KEY, ASSETS_KEY = "saved_model_main_op", "legacy_init_op", "saved_model_assets"
INIT_SIGNATURE = "__saved_model_init_op"


@public
def build_tensor_info(tensor: Tensor) -> Message:
    """A tensor's name, type and shape, for a signature."""
    shape, name = shape_proto(tensor.shape.sizes), ":".join(map(node_name, tensor.name.split(":")))
    return protos.TensorInfo(name=name, dtype=type_number(tensor.dtype.numpy), tensor_shape=shape)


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


@public
def classification_signature_def(examples: Tensor, classes: Tensor | None, scores: Tensor | None) -> Message:
    """A signature that takes serialized examples, and gives the names of classes or their scores."""
    if classes is None and scores is None:
        raise ValueError("A signature for classification needs `classes` or `scores`.")
    given = {CLASSIFY_OUTPUT_CLASSES: classes, CLASSIFY_OUTPUT_SCORES: scores}
    outputs = {key: build_tensor_info(x) for key, x in given.items() if x is not None}
    return build_signature_def({CLASSIFY_INPUTS: build_tensor_info(examples)}, outputs, CLASSIFY_METHOD_NAME)


@public
def regression_signature_def(examples: Tensor, predictions: Tensor) -> Message:
    """A signature that takes serialized examples, and gives a number for each."""
    inputs, outputs = {REGRESS_INPUTS: build_tensor_info(examples)}, {REGRESS_OUTPUTS: build_tensor_info(predictions)}
    return build_signature_def(inputs, outputs, REGRESS_METHOD_NAME)


def _require_written(meta_graph: Message, fed: Iterable[str], wanted: Iterable[str], what: str) -> None:
    if reasons := unwritten_among(in_order(meta_graph.graph_def.node, map(producer, fed), wanted)):
        raise UnsupportedError(f"{what} can't be written. {reasons[0]}")


class SavedModelBuilder:
    """Collects graphs and the values of their variables, and writes them as a SavedModel."""

    def __init__(self, export_dir: PathLike) -> None:
        self._folder = os.fsdecode(export_dir)
        if os.path.isdir(self._folder) and os.listdir(self._folder):
            raise AssertionError(f"Export directory already exists, and isn't empty: {self._folder}")
        self._meta_graphs: list[Message] = []
        self._values: dict[str, np.ndarray] = {}
        self._assets: dict[str, str] = {}

    @hints("clear_devices", "strip_default_attrs")
    def add_meta_graph_and_variables(
        self, sess: Session, tags: Iterable[str], signature_def_map: Mapping[str, Message] | None = None,
        assets_collection: Iterable[Tensor] | None = None, legacy_init_op: Operation | None = None,
        clear_devices: bool = False, main_op: Operation | None = None, strip_default_attrs: bool = False,
        saver: Saver | None = None,
    ) -> None:  # fmt: skip
        """Add the session's graph, and take the values of its variables."""
        with sess.graph.as_default():
            saver = saver or Saver(allow_empty=True)
            self.add_meta_graph(
                tags, signature_def_map, assets_collection, legacy_init_op, main_op=main_op, saver=saver
            )
        self._values = sess.run(saver._var_list)

    @hints("clear_devices", "strip_default_attrs")
    def add_meta_graph(
        self, tags: Iterable[str], signature_def_map: Mapping[str, Message] | None = None,
        assets_collection: Iterable[Tensor] | None = None, legacy_init_op: Operation | None = None,
        clear_devices: bool = False, main_op: Operation | None = None, strip_default_attrs: bool = False,
        saver: Saver | None = None,
    ) -> None:  # fmt: skip
        """Add the default graph, whose variables have the same values as the first one's."""
        saver, main_op = saver or Saver(allow_empty=True), legacy_init_op if main_op is None else main_op
        meta_graph = saver.export_meta_graph(resources=not Behavior.release_1)
        meta_graph.meta_info_def.tags.extend(tags)
        if main_op is not None:
            meta_graph.collection_def[MAIN_OP_KEY].node_list.value[:] = [node_name(main_op.name)]
            _require_written(meta_graph, (), [node_name(main_op.name)], "The main op")
        for key, signature in (signature_def_map or {}).items():
            meta_graph.signature_def[key].CopyFrom(signature)
            fed, wanted = ([info.name for info in infos.values()] for infos in (signature.inputs, signature.outputs))
            _require_written(meta_graph, fed, wanted, f"The signature {key}")
        for path in assets_collection or ():
            name = asset_name(self._assets, os.fsdecode(get_static_value(path)))
            meta_graph.asset_file_def.add(tensor_info=build_tensor_info(path), filename=name)
        self._meta_graphs.append(meta_graph)

    def save(self, as_text: bool = False) -> bytes:
        """Write the folder, and give the path of its graph."""
        write_saved_model(self._folder, self._meta_graphs, self._values, text=as_text, assets=self._assets)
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
    folder = os.fsdecode(export_dir)
    if unknown := saver_kwargs.keys() - {"input_map", "clear_devices"}:
        raise TypeError(f"load() got the unexpected arguments {sorted(unknown)}.")
    meta_graph, variables = read_saved_model(folder, list(tags))
    with sess.graph.as_default():
        assets = {name: constant(path) for name, path in asset_paths(meta_graph, folder)}
        input_map = assets | (saver_kwargs.pop("input_map", None) or {})
        saved = imported_variables(meta_graph, import_scope, input_map, f"The SavedModel {folder}")
        if saved and variables is None:
            raise DataError(f"The SavedModel {folder} lacks its file variables/variables.index.")
        if saved and variables is not None:
            Saver(saved).restore(sess, variables.prefix)
    for name in initializers_of(meta_graph):
        sess.run(f"{import_scope}/{name}" if import_scope else name)
    return meta_graph


def initializers_of(meta_graph: Message) -> list[str]:
    """The names of the ops that are to run once the variables are restored, as to fill tables."""
    keys = [key for key in (MAIN_OP_KEY, LEGACY_INIT_OP_KEY) if key in meta_graph.collection_def]
    names = [name for key in keys for name in meta_graph.collection_def[key].node_list.value]
    if INIT_SIGNATURE in meta_graph.signature_def:
        names += [info.name for info in meta_graph.signature_def[INIT_SIGNATURE].outputs.values()]
    return list(dict.fromkeys(map(producer, names)))
