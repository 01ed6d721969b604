"""Bringing back the objects of a SavedModel, without their Python classes."""

from __future__ import annotations

import functools
import os
from collections.abc import Collection, Sequence
from typing import Any

import pangrad.dialects.tensorflow as tf
from pangrad.core.errors import DataError, UnsupportedError
from pangrad.core.recording import recorded
from pangrad.dialects.tensorflow._framework import records
from pangrad.dialects.tensorflow._framework.annotations import PathLike
from pangrad.dialects.tensorflow._framework.op import public
from pangrad.dialects.tensorflow._graphdef.nodes import (
    SOURCES,
    Library,
    attribute,
    dtype_from,
    evaluate,
    in_order,
    look_up,
    producer,
)
from pangrad.dialects.tensorflow._runtime.checkpoint_files import CheckpointReader
from pangrad.dialects.tensorflow._sessions import saved_models
from pangrad.dialects.tensorflow._sessions.session import Session
from pangrad.dialects.tensorflow.saved_model._functions import Signature, StoredFunction, StoredTrace
from pangrad.formats.files import blaming
from pangrad.formats.tensorflow import protos
from pangrad.formats.tensorflow.graphs import read_saved_model
from pangrad.formats.tensorflow.tensors import shape_of

_CONTAINERS = {
    "trackable_list_wrapper": list,
    "trackable_tuple_wrapper": list,
    "trackable_dict_wrapper": dict,
    "signature_map": dict,
}


class LoadedObject:
    """Has what the saved object held, as attributes."""

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        if "__call__" not in vars(self):
            raise TypeError("This object was saved without a `__call__` that is a tf.function.")
        return vars(self)["__call__"](*args, **kwargs)

    def _checkpoint_children(self) -> dict[str, Any]:
        return vars(self)


class Asset:
    def __init__(self, path: str) -> None:
        self.asset_path = tf.constant(path)


class _Objects:
    """The objects of a model that 2.x saved, by the numbers of their nodes."""

    def __init__(self, folder: str, meta_graph: Any, reader: Any) -> None:
        self._folder, self._meta_graph, self._reader = folder, meta_graph, reader
        self._graph, self._library = meta_graph.object_graph_def, Library(meta_graph.graph_def)
        self._stored = reader and reader.bundle.object_graph()
        self._constants = {node.name: node for node in meta_graph.graph_def.node}
        self._made: dict[int, Any] = {}
        for number, node in enumerate(self._graph.nodes):
            holder, children = self[number], {link.local_name: self[link.node_id] for link in node.children}
            if isinstance(holder, list):
                holder += [children[key] for key in sorted(filter(str.isdigit, children), key=int)]
            elif isinstance(holder, dict | LoadedObject):
                (holder if isinstance(holder, dict) else vars(holder)).update(children)

    def __getitem__(self, number: int) -> Any:
        if number not in self._made:
            self._made[number] = LoadedObject()  # until it is made, in case a damaged file has it refer to itself
            self._made[number] = self._make(number, self._graph.nodes[number])
        return self._made[number]

    def _captured(self, number: int) -> Any:
        x = self[number]
        return x.asset_path if isinstance(x, Asset) else x

    def _trace(self, name: str) -> StoredTrace:
        return StoredTrace(self._library, name, self._graph.concrete_functions[name], self._captured)

    def _make(self, number: int, node: Any) -> Any:
        match node.WhichOneof("kind"):
            case "variable":
                value = self._reader.get_tensor(self._stored.nodes[number].attributes[0].checkpoint_key)
                saved = node.variable
                shape = tf.TensorShape(shape_of(saved.shape))
                return tf.Variable(value, saved.trainable, name=saved.name, dtype=dtype_from(saved.dtype), shape=shape)
            case "constant":
                return self._library.prepare(self._constants[node.constant.operation])()
            case "asset":
                name = self._meta_graph.asset_file_def[node.asset.asset_file_def_index].filename
                return Asset(os.path.join(self._folder, "assets", os.path.basename(name)))
            case "function":
                traces = [self._trace(name) for name in node.function.concrete_functions]
                return StoredFunction(traces, node.function.function_spec)
            case "bare_concrete_function":
                saved = node.bare_concrete_function
                trace = self._trace(saved.concrete_function_name)
                try:
                    leaves, outputs = tf.nest.flatten(trace.structured_input_signature), trace.structured_outputs
                except UnsupportedError:  # raised again if it is ever called
                    return StoredFunction([trace], saved.function_spec)
                specs = dict(zip(saved.argument_keywords, filter(_is_spec, leaves), strict=False))
                return Signature(specs, trace.run, outputs, trace.variables)
        return _CONTAINERS.get(node.user_object.identifier, LoadedObject)()


def _is_spec(x: Any) -> bool:
    return isinstance(x, tf.TensorSpec)


def _specs(infos: Any) -> dict[str, Any]:
    return {
        key: tf.TensorSpec(shape_of(infos[key].tensor_shape), dtype_from(infos[key].dtype), key)
        for key in sorted(infos)
    }


def _graph_signature(graph_def: Any, library: Library, signature: Any, variables: dict[str, Any]) -> Signature:
    inputs, outputs = _specs(signature.inputs), _specs(signature.outputs)
    fed = [producer(signature.inputs[key].name) for key in inputs]
    wanted = {key: signature.outputs[key].name for key in outputs}

    @functools.cache
    def plan() -> Any:
        return library.plan(in_order(graph_def.node, [*fed, *variables], wanted.values()), "This signature")

    def run(tensors: Sequence[Any]) -> dict[str, Any]:
        results = recorded(evaluate, plan(), variables | dict(zip(fed, tensors, strict=True)))
        return {key: tf.convert_to_tensor(look_up(results, name)) for key, name in wanted.items()}

    return Signature(inputs, run, outputs, variables.values())


def _from_graph(meta_graph: Any, reader: Any) -> LoadedObject:
    """A model that 1.x saved has only variables and signatures."""
    graph_def, root = meta_graph.graph_def, LoadedObject()
    listed = meta_graph.collection_def["trainable_variables"].bytes_list.value
    trainable = {producer(protos.VariableDef.FromString(each).variable_name) for each in listed}
    variables = {
        node.name: tf.Variable(
            reader.get_tensor(node.name), node.name in trainable, name=node.name, dtype=attribute(node.attr["dtype"])
        )
        for node in graph_def.node
        if node.op in SOURCES[1:] and reader is not None and reader.has_tensor(node.name)
    }
    library = Library(graph_def)
    signatures = {
        key: _graph_signature(graph_def, library, signature, variables)
        for key, signature in sorted(meta_graph.signature_def.items())
        if not key.startswith("__")
    }
    vars(root).update(variables=list(variables.values()), signatures=signatures)
    return root


def _from_own_graph(folder: str, meta_graph: Any) -> LoadedObject:
    """A session's graph that pangrad stored runs in a session again."""
    session, root = Session(graph=tf.Graph()), LoadedObject()
    saved_models.load(session, meta_graph.meta_info_def.tags, folder)

    def run(signature: Any, tensors: Sequence[Any]) -> dict[str, Any]:
        if not tf.executing_eagerly():
            raise UnsupportedError(f"The signatures of {folder} run in a session: they can't be traced or saved again.")
        feeds = {signature.inputs[key].name: x for key, x in zip(sorted(signature.inputs), tensors, strict=True)}
        results = session.run({key: info.name for key, info in signature.outputs.items()}, feeds)
        return {key: tf.constant(results[key]) for key in sorted(results)}

    vars(root)["signatures"] = {
        key: Signature(_specs(each.inputs), functools.partial(run, each), _specs(each.outputs), ())
        for key, each in sorted(meta_graph.signature_def.items())
    }
    return root


def _served(signatures: Any, inputs: Any, training: bool = False) -> Any:
    """Calling a Keras model that pangrad exported, which has a graph for inference at most."""
    if training or "serving_default" not in signatures:
        raise UnsupportedError("This SavedModel has no graph for this call. Load it with keras.models.load_model.")
    serve = signatures["serving_default"]
    results = serve(**inputs) if isinstance(inputs, dict) else serve(*tf.nest.flatten(inputs))
    return next(iter(results.values())) if len(results) == 1 else results


@public
def contains_saved_model(export_dir: PathLike) -> bool:
    """Whether the folder holds a SavedModel."""
    return any(os.path.isfile(os.path.join(os.fsdecode(export_dir), f"saved_model.{form}")) for form in ("pb", "pbtxt"))


@public(hints=("options",))
def load(export_dir: PathLike, tags: str | Collection[str] | None = None, options: Any = None) -> Any:
    """The object that was saved in a SavedModel, with its variables, functions and `signatures` as attributes."""
    folder = os.fsdecode(export_dir)
    if not contains_saved_model(folder):
        raise OSError(f"SavedModel file does not exist at: {folder}/{{saved_model.pbtxt|saved_model.pb}}")
    meta_graph, bundle = read_saved_model(folder, [tags] if isinstance(tags, str) else tags)
    if records.is_ours(meta_graph.graph_def):
        return _from_own_graph(folder, meta_graph)
    reader = None if bundle is None else CheckpointReader(bundle.prefix)
    if reader is None and any(node.HasField("variable") for node in meta_graph.object_graph_def.nodes):
        raise DataError(f"The SavedModel {folder} lacks its file variables/variables.index.")
    with tf.init_scope(), blaming(folder):
        has_objects = meta_graph.HasField("object_graph_def")
        root: Any = _Objects(folder, meta_graph, reader)[0] if has_objects else _from_graph(meta_graph, reader)
    if not has_objects and os.path.isfile(os.path.join(folder, "keras_metadata.pb")):
        vars(root)["__call__"] = functools.partial(_served, root.signatures)
    root.tensorflow_version = meta_graph.meta_info_def.tensorflow_version
    return root
