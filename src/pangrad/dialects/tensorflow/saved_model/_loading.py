"""Bringing back the objects of a SavedModel, without their Python classes."""

from __future__ import annotations

import functools
import os
from collections.abc import Callable, Collection, Sequence
from typing import TYPE_CHECKING, Any

import pangrad.dialects.tensorflow as tf
from pangrad.core.errors import DataError, UnsupportedError
from pangrad.core.recording import recorded
from pangrad.dialects.tensorflow._framework.annotations import Message, PathLike
from pangrad.dialects.tensorflow._framework.op import public
from pangrad.dialects.tensorflow._framework.shapes import TensorSpec
from pangrad.dialects.tensorflow._framework.tensor import Tensor
from pangrad.dialects.tensorflow._graphdef.frames import with_functional_loops
from pangrad.dialects.tensorflow._graphdef.nodes import Library, Plan, attribute, dtype_from
from pangrad.dialects.tensorflow._graphdef.references import producer
from pangrad.dialects.tensorflow._graphdef.version_1_graphs import is_version_1
from pangrad.dialects.tensorflow._runtime.checkpoint_files import CheckpointReader
from pangrad.dialects.tensorflow._sessions import saved_models
from pangrad.dialects.tensorflow._sessions.meta_graphs import saved_names
from pangrad.dialects.tensorflow._sessions.session import Session
from pangrad.dialects.tensorflow.saved_model._functions import Signature, StoredFunction, StoredTrace
from pangrad.dialects.tensorflow.saved_model._options import Asset, LoadOptions
from pangrad.formats.files import blaming
from pangrad.formats.tensorflow import protos
from pangrad.formats.tensorflow.graphs import asset_paths, read_saved_model
from pangrad.formats.tensorflow.tensors import shape_of

if TYPE_CHECKING:
    from pangrad.dialects.tensorflow._runtime.variables import Variable
    from pangrad.dialects.tensorflow._sessions.session import Feeds

_VARIABLES = ("VariableV2", "Variable", "VarHandleOp")
_CONTAINERS = {
    "trackable_list_wrapper": list,
    "trackable_tuple_wrapper": list,
    "trackable_dict_wrapper": dict,
    "signature_map": dict,
}


class LoadedObject:
    """Has what the saved object held, as attributes."""

    def __call__(self, *args: object, **kwargs: object) -> Any:
        if "__call__" not in vars(self):
            raise TypeError("This object was saved without a `__call__` that is a tf.function.")
        return vars(self)["__call__"](*args, **kwargs)

    def _checkpoint_children(self) -> dict[str, object]:
        return vars(self)


class _Objects:
    """The objects of a model that 2.x saved, by the numbers of their nodes."""

    def __init__(self, folder: str, meta_graph: Message, reader: Any) -> None:
        self._folder, self._meta_graph, self._reader = folder, meta_graph, reader
        self._graph, self._library = (
            meta_graph.object_graph_def,
            Library(meta_graph.graph_def, f"The SavedModel {folder}"),
        )
        self._stored = reader and reader.bundle.object_graph()
        self._constants = {node.name: node for node in meta_graph.graph_def.node}
        self._made: dict[int, Any] = {}
        self._resources: dict[int, Any] = {}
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

    def _captured(self, number: int) -> Tensor | Variable:
        x = self[number]
        if self._graph.nodes[number].WhichOneof("kind") == "resource":
            return self._resource(number)
        return x.asset_path if isinstance(x, Asset) else x

    def _resource(self, number: int) -> Any:
        """A table, which is made and filled when a function first needs it."""
        if number not in self._resources:
            functions = {link.local_name: link.node_id for link in self._graph.nodes[number].children}
            with tf.init_scope():
                self._resources[number] = self[functions["_create_resource"]].concrete_functions[0].results([])[0]
                if "_initialize" in functions:
                    self[functions["_initialize"]].concrete_functions[0].results([])
        return self._resources[number]

    def _trace(self, name: str) -> StoredTrace:
        return StoredTrace(self._library, name, self._graph.concrete_functions[name], self.__getitem__, self._captured)

    def _make(self, number: int, node: Message) -> Any:
        match node.WhichOneof("kind"):
            case "variable":
                value = self._reader.get_tensor(self._stored.nodes[number].attributes[0].checkpoint_key)
                saved = node.variable
                shape = tf.TensorShape(shape_of(saved.shape))
                return tf.Variable(value, saved.trainable, name=saved.name, dtype=dtype_from(saved.dtype), shape=shape)
            case "constant":
                return self._library.prepare(self._constants[node.constant.operation])()
            case "asset":
                return Asset(asset_paths(self._meta_graph, self._folder)[node.asset.asset_file_def_index][1])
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


def _is_spec(x: object) -> bool:
    return isinstance(x, tf.TensorSpec)


def _specs(infos: Any) -> dict[str, TensorSpec]:
    return {
        key: tf.TensorSpec(shape_of(infos[key].tensor_shape), dtype_from(infos[key].dtype), key)
        for key in sorted(infos)
    }


def _listed(meta_graph: Message, collection: str) -> set[str]:
    stored = meta_graph.collection_def[collection].bytes_list.value
    return {producer(protos.VariableDef.FromString(each).variable_name) for each in stored}


class StoredGraph:
    """A model that 1.x saved, which has only variables and signatures. Unless `trainable`, none of the former is."""

    def __init__(self, folder: str, tags: Collection[str] | None, *, trainable: bool = True) -> None:
        meta_graph, bundle = read_saved_model(folder, tags)
        reader = None if bundle is None else CheckpointReader(bundle.prefix)
        self._meta_graph, self._nodes = meta_graph, with_functional_loops(meta_graph.graph_def)
        self._library, self._initialized = Library(self._nodes, f"The SavedModel {folder}"), False
        learning = _listed(meta_graph, "trainable_variables") if trainable else set()
        local = _listed(meta_graph, "local_variables")  # the main op sets them
        keys = {name: name for name in reader.bundle} if reader else {}
        keys |= {name: key for key, name in saved_names(meta_graph).items() if key in keys}

        def variable(node: Message) -> tf.Variable:
            shape, dtype = attribute(node.attr["shape"]), attribute(node.attr["dtype"])
            value = reader.get_tensor(keys[node.name]) if reader and node.name in keys else tf.zeros(shape, dtype)
            return tf.Variable(value, node.name in learning, name=node.name, dtype=dtype)

        nodes = [node for node in self._nodes.node if node.op in _VARIABLES]
        self.variables = {node.name: variable(node) for node in nodes if node.name in keys or node.name in local}
        self._given = self.variables | {name: tf.constant(path) for name, path in asset_paths(meta_graph, folder)}

    def function(self, fed: Sequence[str], wanted: Sequence[str]) -> Callable[[Sequence[Tensor]], list[Tensor]]:
        plan = functools.cache(lambda: Plan(self._library, self._nodes.node, [*fed, *self._given], wanted))

        def run(tensors: Sequence[Tensor]) -> list[Tensor]:
            if not self._initialized:
                self._initialized, names = True, saved_models.initializers_of(self._meta_graph)
                with tf.init_scope():
                    self.function([], [f"^{name}" for name in names])([])
            return [tf.convert_to_tensor(x) for x in plan().run([*tensors, *self._given.values()])]

        return lambda tensors: recorded(run, tensors) if tf.executing_eagerly() else run(tensors)

    def signatures(self) -> dict[str, Signature]:
        return {key: self._signature(x) for key, x in sorted(self._meta_graph.signature_def.items()) if key[:2] != "__"}

    def _signature(self, signature: Message) -> Signature:
        inputs, outputs = _specs(signature.inputs), _specs(signature.outputs)
        run = self.function(
            [signature.inputs[key].name for key in inputs], [signature.outputs[key].name for key in outputs]
        )
        return Signature(
            inputs, lambda tensors: dict(zip(outputs, run(tensors), strict=True)), outputs, self.variables.values()
        )

    def prune(self, feeds: Feeds, fetches: Any) -> Callable[..., Any]:
        """A function from the tensors with the names in `feeds` to those in `fetches`, which may be nested."""
        run = self.function(tf.nest.flatten(feeds), tf.nest.flatten(fetches))
        return lambda *args: tf.nest.pack_sequence_as(
            fetches, run(list(map(tf.convert_to_tensor, tf.nest.flatten(args))))
        )


def _from_graph(folder: str, tags: Collection[str]) -> LoadedObject:
    graph, root = StoredGraph(folder, tags), LoadedObject()
    vars(root).update(variables=list(graph.variables.values()), signatures=graph.signatures(), prune=graph.prune)
    return root


def _from_own_graph(folder: str, meta_graph: Message) -> LoadedObject:
    """A session's graph that the first release stored runs in a session again."""
    session, root = Session(graph=tf.Graph()), LoadedObject()
    saved_models.load(session, meta_graph.meta_info_def.tags, folder)

    def run(signature: Message, tensors: Sequence[Tensor]) -> dict[str, Any]:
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
    """Calling a Keras model that the first release exported, which has a graph for inference at most."""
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
def load(export_dir: PathLike, tags: str | Collection[str] | None = None, options: LoadOptions | None = None) -> Any:
    """The object that was saved in a SavedModel, with its variables, functions and `signatures` as attributes."""
    folder = os.fsdecode(export_dir)
    if not contains_saved_model(folder):
        raise OSError(f"SavedModel file does not exist at: {folder}/{{saved_model.pbtxt|saved_model.pb}}")
    meta_graph, bundle = read_saved_model(folder, [tags] if isinstance(tags, str) else tags)
    if is_version_1(meta_graph.graph_def.node):
        return _from_own_graph(folder, meta_graph)
    reader = None if bundle is None else CheckpointReader(bundle.prefix)
    if reader is None and any(node.HasField("variable") for node in meta_graph.object_graph_def.nodes):
        raise DataError(f"The SavedModel {folder} lacks its file variables/variables.index.")
    with tf.init_scope(), blaming(folder):
        has_objects = meta_graph.HasField("object_graph_def")
        root: Any = (
            _Objects(folder, meta_graph, reader)[0]
            if has_objects
            else _from_graph(folder, meta_graph.meta_info_def.tags)
        )
    if not has_objects and os.path.isfile(os.path.join(folder, "keras_metadata.pb")):
        vars(root)["__call__"] = functools.partial(_served, root.signatures)
    root.tensorflow_version = meta_graph.meta_info_def.tensorflow_version
    return root
