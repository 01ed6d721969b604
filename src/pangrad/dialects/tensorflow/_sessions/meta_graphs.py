"""MetaGraphDefs: a graph with its collections and its Saver."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Mapping
from types import UnionType
from typing import Any

import pangrad.dialects.tensorflow as tf
from pangrad.core.errors import DataError, UnsupportedError
from pangrad.dialects.tensorflow._framework.annotations import Message, PathLike
from pangrad.dialects.tensorflow._framework.context import Behavior
from pangrad.dialects.tensorflow._framework.graph import Graph, get_default_graph
from pangrad.dialects.tensorflow._framework.op import public
from pangrad.dialects.tensorflow._framework.symbolic import SymbolicTensor
from pangrad.dialects.tensorflow._framework.tensor import Tensor
from pangrad.dialects.tensorflow._graphdef.importing import importer_for
from pangrad.dialects.tensorflow._graphdef.ops.state import SOURCES
from pangrad.dialects.tensorflow._graphdef.references import producer
from pangrad.dialects.tensorflow._graphdef.savers import add_saver
from pangrad.dialects.tensorflow._graphdef.serializing import Names, Serializer, node_name
from pangrad.dialects.tensorflow._graphdef.writing import Writer
from pangrad.dialects.tensorflow._runtime.variables import Variable
from pangrad.dialects.tensorflow._sessions.collections import GraphKeys
from pangrad.formats.files import blaming
from pangrad.formats.tensorflow import protos
from pangrad.formats.tensorflow.graphs import read_message, write_message
from pangrad.formats.tensorflow.tensors import array_of

_VARIABLE_KEYS = (
    GraphKeys.GLOBAL_VARIABLES, GraphKeys.LOCAL_VARIABLES, GraphKeys.TRAINABLE_VARIABLES, GraphKeys.MODEL_VARIABLES,
    GraphKeys.MOVING_AVERAGE_VARIABLES, GraphKeys.GLOBAL_STEP, GraphKeys.METRIC_VARIABLES,
)  # fmt: skip
_SAVED_NAMES = "__saved_names"  # in the first release's, pairs of a key in the checkpoint and its variable's name
_NOT_IMPORTED = (_SAVED_NAMES, "cond_context", "while_context", "queue_runners", "savers")  # they describe nodes


def _write(path: Any, message: Message, as_text: bool) -> None:
    os.makedirs(os.path.dirname(path) or ".", exist_ok=True)
    write_message(path, message, text=as_text)


def read_meta_graph(path: str) -> Message:
    if not os.path.isfile(path):
        raise OSError(f"File {path} does not exist.")
    return read_message(path, protos.MetaGraphDef)


@public
def write_graph(graph_or_graph_def: Graph | Message, logdir: PathLike, name: str, as_text: bool = True) -> str:
    """Write a graph into a folder, and give the file's path."""
    is_graph = isinstance(graph_or_graph_def, tf.Graph)
    path = os.path.join(os.fsdecode(logdir), name)
    _write(path, graph_or_graph_def.as_graph_def() if is_graph else graph_or_graph_def, as_text)
    return path


def _variable_def(writer: Writer, variable: Variable) -> bytes:
    """Adds the step that reads the variable."""
    name, handle = node_name(variable._name), writer.handle(variable)
    writer.forget_order()
    snapshot = writer.op("Identity", writer.read(variable))
    snapshot.step.name = f"{name}/snapshot_{snapshot.step.order}"
    names = {"variable_name": f"{name}:0", "snapshot_name": f"{snapshot.step.name}:0"}
    names["initializer_name"] = node_name(variable.initializer.name)
    stored = protos.VariableDef(**names, trainable=variable.trainable, is_resource=handle.held is not None)
    return bytes(stored.SerializeToString())


def _store_collection(stored: Message, key: str, items: list[Any], variable_def: Callable[[Variable], bytes]) -> None:
    """One that holds other Python objects is left out."""

    def all_are(kinds: type | UnionType) -> bool:
        return all(isinstance(item, kinds) for item in items)

    if key in _VARIABLE_KEYS and all_are(tf.Variable):
        stored[key].bytes_list.value[:] = map(variable_def, items)
    elif all_are(SymbolicTensor | tf.Operation | tf.Variable):
        operations = [item if isinstance(item, tf.Operation) else item.op for item in items]
        outermost = (x for x, each in zip(items, operations, strict=True) if each.collector is each.graph.collectors[0])
        stored[key].node_list.value[:] = [":".join(map(node_name, x.name.split(":"))) for x in outermost]
    elif all_are(str | bytes):
        stored[key].bytes_list.value[:] = map(tf.compat.as_bytes, items)
    elif all_are(int):
        stored[key].int64_list.value[:] = items
    elif all_are(int | float):
        stored[key].float_list.value[:] = items


@public(hints=("clear_devices", "clear_extraneous_savers", "strip_default_attrs", "save_debug_info"))
def export_meta_graph(
    filename: PathLike | None = None, meta_info_def: Message = None, graph_def: Message = None,
    saver_def: Message = None, collection_list: Iterable[str] | None = None, as_text: bool = False,
    graph: Graph | None = None, export_scope: str | None = None, clear_devices: bool = False,
    clear_extraneous_savers: bool = False, strip_default_attrs: bool = False, save_debug_info: bool = False, *,
    saved: Mapping[str, Variable] | None = None, resources: bool = False,
) -> Message:  # fmt: skip
    """A graph with its collections, which is also written if there is a file name. Devices are never stored.

    `saved` has a Saver's variables, by their keys in its checkpoints. With `resources`, all variables are such.
    """
    if export_scope:
        raise UnsupportedError("pangrad exports whole graphs. Leave out `export_scope`.")
    graph = graph or get_default_graph()
    meta_graph, writer = (
        protos.MetaGraphDef(meta_info_def=meta_info_def, saver_def=saver_def),
        Writer(resources=resources),
    )
    meta_graph.meta_info_def.tensorflow_version = "1.15.5" if Behavior.release_1 else tf.__version__
    writer.add_graph(graph)
    described: dict[int, bytes] = {}

    def variable_def(x: Variable) -> bytes:
        return described.get(id(x)) or described.setdefault(id(x), _variable_def(writer, x))

    for key in collection_list or graph.collections:
        if isinstance(key, str) and (items := graph.get_collection(key)):
            _store_collection(meta_graph.collection_def, key, items, variable_def)
    if saved:
        scope = Names(name.partition("/")[0] for name in graph._operations).unique("save")
        meta_graph.saver_def.MergeFrom(add_saver(writer, saved, scope))
    meta_graph.graph_def.CopyFrom(Serializer().add_graph(writer.graph) if graph_def is None else graph_def)
    if filename is not None:
        _write(filename, meta_graph, as_text)
    return meta_graph


def _restore_collections(meta_graph: Message, importer: Any) -> None:
    def variable(content: bytes) -> Variable:
        stored = protos.VariableDef.FromString(content)
        found = importer.variables[stored.variable_name.removesuffix(":0")]
        found.initializer, found._trainable = importer.element(stored.initializer_name), stored.trainable
        return found

    def element(name: str) -> Any:
        return importer.variables.get(name.removesuffix(":0")) or importer.element(name)

    for key, stored in meta_graph.collection_def.items():
        kind = stored.WhichOneof("kind")
        if kind not in (None, "any_list") and key not in _NOT_IMPORTED:
            read: Any = element if kind == "node_list" else variable if key in _VARIABLE_KEYS else lambda x: x
            get_default_graph().get_collection_ref(key).extend(map(read, getattr(stored, kind).value))


def _restored_by(graph_def: Message, call: Message) -> dict[str, str]:
    """In a SavedModel of 2.x, a function restores the variables, and takes their handles."""
    function = next(x for x in graph_def.library.function if x.signature.name == call.attr["f"].func.name)
    given = dict(zip((x.name for x in function.signature.input_arg), call.input, strict=False))
    nodes, names = {node.name: node for node in function.node_def}, {}
    for node in function.node_def:
        if node.op == "AssignVariableOp":
            value = node.input[1]
            while (source := nodes[producer(value)]).op == "Identity":
                value = source.input[0]
            keys = array_of(nodes[producer(source.input[1])].attr["value"].tensor)
            names[keys[int(value.rpartition(":")[2])].decode()] = given[node.input[0]]
    return names


def saved_names(meta_graph: Message) -> dict[str, str]:
    """Each key of the checkpoint with its variable's node. TensorFlow has them as the inputs of its saving ops."""
    if _SAVED_NAMES in meta_graph.collection_def:
        texts = [text.decode() for text in meta_graph.collection_def[_SAVED_NAMES].bytes_list.value]
        return dict(zip(texts[::2], texts[1::2], strict=True))
    nodes, names = {node.name: node for node in meta_graph.graph_def.node}, {}
    restore = nodes.get(meta_graph.saver_def.restore_op_name)
    if restore is not None and "f" in restore.attr:
        return _restored_by(meta_graph.graph_def, restore)
    scope = meta_graph.saver_def.save_tensor_name.rpartition("/")[0] + "/"
    for node in nodes.values():
        if node.op in ("SaveV2", "SaveSlices") and node.name.startswith(scope):
            keys = array_of(nodes[node.input[1]].attr["value"].tensor)
            for key, source in zip(keys, map(producer, node.input[3:]), strict=False):
                while nodes[source].op in ("Identity", "ReadVariableOp"):
                    source = producer(nodes[source].input[0])
                names[key.decode()] = source
    return names


def _without_saver(meta_graph: Message) -> Message:
    """The graph less its Saver's nodes, for which a Saver of pangrad's stands."""
    scope = meta_graph.saver_def.filename_tensor_name.rpartition("/")[0] + "/"
    nodes = meta_graph.graph_def.node
    own = {node.name for node in nodes if node.name.startswith(scope)}
    others = [node for node in nodes if node.name not in own]
    is_used = any(producer(each) in own for node in others for each in node.input)
    if is_used or any(node.op in SOURCES for node in nodes if node.name in own):
        return meta_graph.graph_def
    return protos.GraphDef(node=others, library=meta_graph.graph_def.library, versions=meta_graph.graph_def.versions)


def imported_variables(
    meta_graph: Message, import_scope: str | None, input_map: Mapping[str, Tensor] | None, source: str
) -> dict[str, Variable]:
    """Add a meta graph to the default graph, and give the variables that its checkpoints have, by their keys."""
    graph, graph_def = get_default_graph(), _without_saver(meta_graph)
    if not graph_def.node:
        raise DataError(f"{source} holds no graph: it is damaged, or no meta graph.")
    present = {x._name: x for x in graph.get_collection(GraphKeys.GLOBAL_VARIABLES)}
    # Imported on top of itself, a graph keeps its names, and the Saver restores the variables that were there first.
    again = import_scope is None and not graph.scope and any(node.name in present for node in graph_def.node)
    with graph.name_scope("import" if again else import_scope or (graph.scope and graph.scope + "/")) as prefix:
        importer = importer_for(graph_def, prefix, input_map or {}, lenient=True, source=source)
    with blaming(source):
        _restore_collections(meta_graph, importer)
        saved = saved_names(meta_graph)
    local = set(map(id, graph.get_collection(GraphKeys.LOCAL_VARIABLES)))
    local -= set(map(id, graph.get_collection(GraphKeys.GLOBAL_VARIABLES)))
    names = saved or {name: name for name, x in importer.variables.items() if id(x) not in local}
    variables = importer.variables | present if again else importer.variables
    return {key: variables[name] for key, name in names.items() if name in variables}
