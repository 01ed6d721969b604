"""Writing a SavedModel: objects with their variables and functions, and a graph for servers."""

from __future__ import annotations

import inspect
import itertools
import os
import warnings
import weakref
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import pangrad.dialects.tensorflow as tf
from pangrad.core.errors import UnsupportedError
from pangrad.dialects.tensorflow._framework.annotations import Message, PathLike
from pangrad.dialects.tensorflow._framework.building import is_variable
from pangrad.dialects.tensorflow._framework.op import public
from pangrad.dialects.tensorflow._framework.shapes import Shaped
from pangrad.dialects.tensorflow._framework.tensor import Tensor
from pangrad.dialects.tensorflow._graphdef.builder import Block
from pangrad.dialects.tensorflow._graphdef.savers import add_saver
from pangrad.dialects.tensorflow._graphdef.serializing import Names, Serializer, node_name
from pangrad.dialects.tensorflow._graphdef.structures import components, encoded, function_spec
from pangrad.dialects.tensorflow._graphdef.writing import Writer
from pangrad.dialects.tensorflow._runtime.function import ConcreteFunction, Function
from pangrad.dialects.tensorflow._runtime.variables import resume_restorations
from pangrad.dialects.tensorflow._sessions.saved_models import PREDICT_METHOD_NAME
from pangrad.dialects.tensorflow.saved_model._functions import Signature, StoredFunction
from pangrad.dialects.tensorflow.saved_model._loading import LoadedObject
from pangrad.dialects.tensorflow.saved_model._options import Asset, SaveOptions
from pangrad.dialects.tensorflow.train._checkpoint import Checkpoint
from pangrad.dialects.tensorflow.train._objects import VALUE, ObjectGraph, children_of, slots_of, stored_values
from pangrad.formats.tensorflow import protos
from pangrad.formats.tensorflow.bundles import OBJECT_GRAPH_KEY
from pangrad.formats.tensorflow.graphs import asset_name, write_saved_model
from pangrad.formats.tensorflow.tensors import shape_proto

if TYPE_CHECKING:
    from pangrad.dialects.tensorflow._graphdef.builder import Wire
    from pangrad.dialects.tensorflow._runtime.variables import Variable

SERVING, DEFAULT_SERVING_SIGNATURE_DEF_KEY = "serve", "serving_default"
DISPENSABLE: weakref.WeakSet[object] = (
    weakref.WeakSet()
)  # traces that a model is saved without, if they can't be written
_FUNCTIONS = Function | ConcreteFunction | StoredFunction | Signature


def _traces(function: Function | ConcreteFunction) -> list[ConcreteFunction]:
    if isinstance(function, ConcreteFunction):
        return [function]
    return list(function._traces.values()) if function.input_signature is None else [function.get_concrete_function()]


def _inputs(trace: ConcreteFunction) -> list[Any]:
    """Its placeholders in the order of its arguments, and not of their names."""
    remaining = iter(trace.inputs)

    def placeholders(x: object) -> list[Tensor]:
        return list(itertools.islice(remaining, len(components(x))))

    bound = inspect.BoundArguments(trace._signature, tf.nest.map_structure(placeholders, trace._specs))
    return list(tf.nest.flatten((bound.args, bound.kwargs)))


def functions_of(holder: object) -> dict[str, Any]:
    if isinstance(holder, Mapping | list):
        named = holder.items() if isinstance(holder, Mapping) else enumerate(holder)
        return {str(name): x for name, x in named if isinstance(x, _FUNCTIONS)}
    names = dir(holder) if isinstance(holder, tf.Module | Checkpoint | LoadedObject) else ()
    return {x: getattr(holder, x) for x in names if isinstance(inspect.getattr_static(holder, x, None), _FUNCTIONS)}


def _as_signature(function: Any) -> ConcreteFunction:
    """A trace whose inputs all have names, and whose outputs are a dictionary."""
    if isinstance(function, Signature):
        return function.retraced()
    if isinstance(function, StoredFunction) and len(function.concrete_functions) == 1:
        (function,) = _traces(function.retraced())
    trace = function.get_concrete_function() if isinstance(function, Function) else function
    if not isinstance(trace, ConcreteFunction):
        raise ValueError(f"A signature is a tf.function with an input_signature, or a concrete one, not {function!r}.")
    specs: dict[str, tf.TensorSpec] = {}
    for parameter, value in trace._specs.items():
        for spec in tf.nest.flatten(value):
            if isinstance(spec, tf.TensorSpec):
                names = (spec.name or parameter, *(f"{spec.name or parameter}_{n + 1}" for n in range(len(specs))))
                name = next(name for name in names if name not in specs)
                specs[name] = tf.TensorSpec(spec.shape, spec.dtype, name)

    def signature(**tensors: Tensor) -> dict[str, Tensor]:
        given = map(tensors.get, specs)
        args, kwargs = tf.nest.map_structure(
            lambda x: next(given) if isinstance(x, tf.TensorSpec) else x, trace.structured_input_signature
        )
        result = trace(*args, **kwargs)
        named = result._asdict() if hasattr(result, "_asdict") else result
        if not isinstance(named, Mapping):
            named = {f"output_{place}": x for place, x in enumerate(tf.nest.flatten(result)) if x is not None}
        if strange := [key for key, x in named.items() if not isinstance(x, tf.Tensor | tf.Variable)]:
            raise ValueError(f"The outputs of a signature must be single tensors, but {strange[0]!r} is not.")
        return dict(named)

    return Function(signature, autograph=False).get_concrete_function(**dict(sorted(specs.items())))


def _default_signatures(root: object) -> Mapping[str, object]:
    """Those that it was loaded with, or else its only function that says what it takes."""
    if isinstance(root, LoadedObject) and "signatures" in vars(root):
        return dict(vars(root)["signatures"])
    known = [
        x for x in functions_of(root).values() if isinstance(x, ConcreteFunction) or getattr(x, "input_signature", None)
    ]
    if len(known) == 1 and all(
        isinstance(x, tf.TensorSpec) for x in tf.nest.flatten(getattr(known[0], "input_signature", ()))
    ):
        outputs = _traces(known[0])[0].structured_outputs
        parts = outputs.values() if isinstance(outputs, Mapping) else tf.nest.flatten(outputs)
        if all(isinstance(x, tf.Tensor) for x in parts):
            return {DEFAULT_SERVING_SIGNATURE_DEF_KEY: known[0]}
    return {}


class Export:
    """All of a SavedModel, made before any file is touched.

    With `adopts_strays`, a variable that a function uses is saved even if no object holds it.
    """

    def __init__(self, root: object, signatures: Any = None, *, adopts_strays: bool = False) -> None:
        if signatures is None:
            signatures = _default_signatures(root)
        elif not isinstance(signatures, Mapping):
            signatures = {DEFAULT_SERVING_SIGNATURE_DEF_KEY: signatures}
        self._root, self._added = root, dict[int, dict[str, Any]]()
        self._signatures = {key: _as_signature(function) for key, function in signatures.items()}
        self._names = Names()
        self._strays: list[Variable | Tensor] = []
        self._left_out: list[str] = []
        self._blocks: dict[int, Block] = {}  # by the ids of traces
        assets = [x for x in ObjectGraph(root).objects if isinstance(x, Asset)]
        self._out = Writer([x.asset_path for x in assets], resources=True)
        for _ in range(2):  # tracing may make variables, in objects that have been passed
            self.objects = ObjectGraph(root, self._children)
        held = set(map(id, self.objects.objects)) | {id(x.asset_path) for x in assets}
        self._strays += {
            id(x): x for block in self._blocks.values() for x in self._out.bound[block] if id(x) not in held
        }.values()
        if self._strays and not adopts_strays:
            names = [x.name for x in self._strays]
            raise AssertionError(
                f"The functions use {names}, which the saved object doesn't hold. Make them attributes."
            )
        self.objects = ObjectGraph(root, self._children)
        self.numbers = {id(x): number for number, x in enumerate(self.objects.objects)}
        self.numbers |= {id(x.asset_path): self.numbers[id(x)] for x in assets}
        if self._left_out:
            warnings.warn(
                f"The SavedModel lacks {len(self._left_out)} of its lesser functions. {self._left_out[0]}", stacklevel=3
            )

    def added_children(self, holder: object) -> dict[str, object]:
        """What an object holds in a SavedModel, beyond what a checkpoint follows."""
        lists = (
            {name: x for name, x in vars(holder).items() if isinstance(x, list)}
            if isinstance(holder, LoadedObject)
            else {}
        )
        return lists | functions_of(holder)

    def kind_of(self, holder: object) -> str:
        """What TensorFlow is to revive an object as."""
        if holder is self._signatures or slots_of(holder):
            return "signature_map" if holder is self._signatures else "optimizer"
        kind = "dict" if isinstance(holder, Mapping) else "list" if isinstance(holder, list | tuple) else None
        return f"trackable_{kind}_wrapper" if kind else "_generic_user_object"

    def _children(self, holder: object) -> dict[str, object]:
        if isinstance(holder, _FUNCTIONS):
            return {}
        if id(holder) not in self._added:
            named = self.added_children(holder).items()
            self._added[id(holder)] = {name: y for name, x in named if (y := self._written(holder, x)) is not None}
        children = children_of(holder) | self._added[id(holder)]
        if holder is self._root:
            children |= {"signatures": self._signatures} | ({"_other_variables": self._strays} if self._strays else {})
        return children

    def _written(self, holder: object, child: object) -> Any:
        """Write a function's traces. One that a part of a loaded model has may need ops that pangrad lacks."""
        if not isinstance(child, _FUNCTIONS):
            return child
        is_loaded_part = holder is not self._root and isinstance(child, StoredFunction | Signature)
        try:
            function = child.retraced() if isinstance(child, StoredFunction | Signature) else child
            for trace in _traces(function):
                self._write_trace(trace)
        except (UnsupportedError, ValueError, TypeError) as error:
            if not is_loaded_part:
                raise
            self._left_out.append(str(error))
            return None
        return function

    def _write_trace(self, trace: ConcreteFunction) -> None:
        try:
            encoded([trace.structured_input_signature, trace.structured_outputs])
            if id(trace) not in self._blocks:
                self._blocks[id(trace)] = self._out.add_function(trace, _inputs(trace), trace.name)
        except UnsupportedError as error:
            if trace not in DISPENSABLE:
                raise
            self._left_out.append(str(error))

    def write(self, folder: str, keras_metadata: Message = None) -> None:
        resume_restorations()
        serializer, values, assets = Serializer(), stored_values(self.objects), dict[str, str]()
        info = {"tags": [SERVING], "tensorflow_version": tf.__version__}
        meta_graph, out = protos.MetaGraphDef(meta_info_def=info), self._out
        saved, paths = {OBJECT_GRAPH_KEY: values[OBJECT_GRAPH_KEY]}, {}
        for holder, node in zip(self.objects.objects, self.objects.proto.nodes, strict=True):
            fields = self._described(holder, serializer, meta_graph)
            saved |= {each.checkpoint_key: holder for each in node.attributes if each.name == VALUE}
            if isinstance(holder, Asset):
                fields = {"asset": {"asset_file_def_index": len(meta_graph.asset_file_def)}}
                path = paths[id(holder.asset_path)] = out.tensor(os.fsdecode(holder.asset_path.numpy()))
                path.step.name = f"asset_path_{len(paths)}"
                name = asset_name(assets, os.fsdecode(holder.asset_path.numpy()))
                meta_graph.asset_file_def.add(filename=name, tensor_info={"name": f"{path.step.name}:0"})
            meta_graph.object_graph_def.nodes.add(children=node.children, slot_variables=node.slot_variables, **fields)
        for key, trace in self._signatures.items():
            meta_graph.signature_def[key].CopyFrom(self._served(key, trace, paths))
        meta_graph.saver_def.CopyFrom(add_saver(out, saved, "save"))
        meta_graph.graph_def.CopyFrom(serializer.add_graph(out.graph))
        write_saved_model(folder, [meta_graph], values, keras_metadata=keras_metadata, assets=assets)

    def _served(self, key: str, trace: ConcreteFunction, paths: Mapping[int, Wire]) -> Message:
        """Add the placeholders and the call that a server runs, and give their signature."""
        out, block, specs = self._out, self._blocks[id(trace)], trace.structured_input_signature[1]
        out.forget_order()
        inputs = {
            name: out.op("Placeholder", dtype=specs[name].dtype, shape=specs[name].shape.sizes)
            for name in sorted(specs)
        }
        bound = [out.handle(x) if is_variable(x) else paths[id(x)] for x in out.bound[block]]
        call = out.step(
            "StatefulPartitionedCall", [*inputs.values(), *bound], f=block, Tout=[x.dtype for x in block.results]
        )
        call.name = self._names.unique("StatefulPartitionedCall")
        signature = protos.SignatureDef(method_name=PREDICT_METHOD_NAME)
        for name, x in inputs.items():
            x.step.name = self._names.unique(node_name(f"{key}_{name}"))
            signature.inputs[name].CopyFrom(_tensor_info(f"{x.step.name}:0", specs[name]))
        for place, (name, x) in enumerate(sorted(trace.structured_outputs.items())):
            call.outputs[place].shape = x.shape.sizes
            signature.outputs[name].CopyFrom(_tensor_info(f"{call.name}:{place}", x))
        return signature

    def _stored(self, trace: ConcreteFunction, serializer: Serializer, meta_graph: Message) -> str:
        block = self._blocks[id(trace)]
        name = serializer.function_name(block)
        meta_graph.object_graph_def.concrete_functions[name].CopyFrom(
            protos.SavedConcreteFunction(
                bound_inputs=[self.numbers[id(x)] for x in self._out.bound[block]],
                canonicalized_input_signature=encoded(trace.structured_input_signature),
                output_signature=encoded(trace.structured_outputs),
            )
        )
        return name

    def _described(self, holder: object, serializer: Serializer, meta_graph: Message) -> dict[str, object]:
        if isinstance(holder, tf.Variable):
            spec = {"dtype": holder.dtype.as_datatype_enum, "shape": shape_proto(holder.shape.sizes)}
            return {"variable": {**spec, "trainable": holder.trainable, "name": node_name(holder._name)}}
        if isinstance(holder, Function):
            names = [
                self._stored(trace, serializer, meta_graph) for trace in _traces(holder) if id(trace) in self._blocks
            ]
            spec = function_spec(holder._signature, holder.input_signature)
            return {"function": {"concrete_functions": names, "function_spec": spec}}
        if isinstance(holder, ConcreteFunction):
            positional, named = holder.structured_input_signature
            keywords = [x.op.name for x in _inputs(holder)] if positional else sorted(named)
            stored = {
                "concrete_function_name": self._stored(holder, serializer, meta_graph),
                "argument_keywords": keywords,
            }
            return {"bare_concrete_function": stored | {"allowed_positional_arguments": len(keywords)}}
        return {"user_object": {"identifier": self.kind_of(holder), "version": {"producer": 1, "min_consumer": 1}}}


def _tensor_info(name: str, x: Shaped) -> Message:
    return protos.TensorInfo(name=name, dtype=x.dtype.as_datatype_enum, tensor_shape=shape_proto(x.shape.sizes))


@public(hints=("options",))
def save(obj: Any, export_dir: PathLike, signatures: Any = None, options: SaveOptions | None = None) -> None:
    """Write a module or a Keras model, with its variables and traced functions, as a SavedModel.

    `signatures` is the function that a server is to call, or a dictionary of them by name.
    """
    if not tf.executing_eagerly():
        raise UnsupportedError("tf.saved_model.save needs eager execution.")
    if not isinstance(obj, tf.Module) and not hasattr(obj, "_checkpoint_children"):
        raise ValueError(f"Expected a tf.Module or a Keras model for export, but got {type(obj).__name__}.")
    if hasattr(obj, "save_weights"):  # a Keras model, which knows its own signature
        obj.save(os.fsdecode(export_dir), save_format="tf", signatures=signatures)
    else:
        Export(obj, signatures).write(os.fsdecode(export_dir))
