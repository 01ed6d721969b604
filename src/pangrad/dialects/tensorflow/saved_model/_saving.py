"""Writing a SavedModel. Its objects and variables are TensorFlow's, but its functions are graphs of pangrad's ops."""

from __future__ import annotations

import inspect
import os
import warnings
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

import pangrad.dialects.tensorflow as tf
from pangrad.core.errors import UnsupportedError
from pangrad.dialects.tensorflow._framework import records
from pangrad.dialects.tensorflow._framework.annotations import PathLike
from pangrad.dialects.tensorflow._framework.op import public
from pangrad.dialects.tensorflow._runtime.function import ConcreteFunction, Function
from pangrad.dialects.tensorflow.saved_model._functions import Signature, StoredFunction
from pangrad.dialects.tensorflow.saved_model._loading import LoadedObject
from pangrad.dialects.tensorflow.train._checkpoint import Checkpoint
from pangrad.dialects.tensorflow.train._objects import ObjectGraph, stored_values
from pangrad.formats.tensorflow import protos
from pangrad.formats.tensorflow.abilities import Ability, require_no_loss
from pangrad.formats.tensorflow.graphs import stored_ability, write_saved_model
from pangrad.formats.tensorflow.tensors import shape_proto, type_number


def encoded(value: Any) -> dict[str, Any]:
    """The fields of a `StructuredValue`."""
    if value is None:
        return {"none_value": {}}
    for kind, field in ((bool, "bool_value"), (int, "int64_value"), (float, "float64_value"), (str, "string_value")):
        if isinstance(value, kind):
            return {field: value}
    if isinstance(value, tf.TensorSpec | tf.Tensor):
        spec = {"shape": shape_proto(value.shape.sizes), "dtype": type_number(value.dtype.numpy)}
        return {"tensor_spec_value": spec | {"name": value.name if isinstance(value, tf.TensorSpec) else None}}
    if isinstance(value, Mapping):
        return {"dict_value": {"fields": {key: protos.StructuredValue(**encoded(x)) for key, x in value.items()}}}
    if hasattr(value, "_fields"):
        pairs = [{"key": key, "value": encoded(x)} for key, x in value._asdict().items()]
        return {"named_tuple_value": {"name": type(value).__name__, "values": pairs}}
    if isinstance(value, list | tuple):
        return {"list_value" if isinstance(value, list) else "tuple_value": {"values": list(map(encoded, value))}}
    raise UnsupportedError(f"pangrad can't store a function that takes or gives a {type(value).__name__}.")


def _function_spec(function: Function) -> dict[str, Any]:
    spec = inspect.getfullargspec(function.python_function)._replace(annotations={})
    return {"fullargspec": encoded(spec), "is_method": inspect.ismethod(function.python_function)}


def _traces(function: Function) -> list[ConcreteFunction]:
    return list(function._traces.values()) if function.input_signature is None else [function.get_concrete_function()]


def _functions_of(holder: Any) -> dict[str, Function]:
    names = dir(holder) if isinstance(holder, tf.Module | Checkpoint | LoadedObject) else ()
    return {x: getattr(holder, x) for x in names if isinstance(inspect.getattr_static(holder, x, None), Function)}


def _variables_in(trace: ConcreteFunction) -> list[Any]:
    used = {id(x): x for operation in trace.graph.operations for x in tf.nest.flatten(operation.call)}
    return [x for x in used.values() if isinstance(x, tf.Variable)]


def _is_storable(trace: ConcreteFunction) -> bool:
    captured = {id(x): x.name for x in _variables_in(trace)}
    return not records.lost_types(records.as_graph_def(trace.graph, captured).node)


def _loaded_functions_of(holder: Any, is_root: bool) -> dict[str, Function]:
    """Only pangrad runs the new file, so a part's function that it can't run is no loss."""
    functions = {}
    for name, value in getattr(holder, "__dict__", {}).items():
        if isinstance(value, StoredFunction):
            with suppress(*(() if is_root else (UnsupportedError, ValueError, TypeError))):
                function = value.retraced()
                if is_root or all(map(_is_storable, _traces(function))):
                    functions[name] = function
    return functions


def _signature(function: Any) -> ConcreteFunction:
    """A trace whose inputs all have names, and whose outputs are a dictionary."""
    if isinstance(function, Signature):
        return function.retraced()
    trace = function.get_concrete_function() if isinstance(function, Function) else function
    if not isinstance(trace, ConcreteFunction):
        raise ValueError(f"A signature is a tf.function with an input_signature, or a concrete one, not {function!r}.")
    specs = [(name, x) for name, value in trace._specs.items() for x in tf.nest.flatten(value)]
    named = {x.name or name: tf.TensorSpec(x.shape, x.dtype) for name, x in specs if isinstance(x, tf.TensorSpec)}

    def serve(**tensors: Any) -> Any:
        given = map(tensors.get, named)
        arguments = tf.nest.map_structure(lambda x: next(given) if isinstance(x, tf.TensorSpec) else x, trace._specs)
        result = trace._inline._call_python(arguments)
        if isinstance(result, Mapping):
            return result
        return {f"output_{place}": x for place, x in enumerate(tf.nest.flatten(result))}

    return Function(serve, autograph=False).get_concrete_function(**dict(sorted(named.items())))


class _Export:
    def __init__(self, root: Any, signatures: Any) -> None:
        if signatures is None and isinstance(root, LoadedObject):
            signatures = vars(root).get("signatures")
        if signatures is not None and not isinstance(signatures, Mapping):
            signatures = {"serving_default": signatures}
        # Tracing comes first, since it may make variables.
        served = {key: _signature(function) for key, function in (signatures or {}).items()}
        owned = {id(x): _functions_of(x) | _loaded_functions_of(x, x is root) for x in ObjectGraph(root).objects}
        traces = {id(function): _traces(function) for each in owned.values() for function in each.values()}

        self.meta_graph = protos.MetaGraphDef(meta_info_def={"tags": ["serve"], "tensorflow_version": tf.__version__})
        self._nodes, objects = self.meta_graph.object_graph_def.nodes, ObjectGraph(root)
        self._numbers = {id(x): number for number, x in enumerate(objects.objects) if isinstance(x, tf.Variable)}
        for holder, node in zip(objects.objects, objects.proto.nodes, strict=True):
            self._nodes.add(children=node.children, slot_variables=node.slot_variables, **_described(holder))
        for number, holder in enumerate(objects.objects):
            for name, function in owned.get(id(holder), {}).items():
                names = list(map(self._store, traces[id(function)]))
                self._add(
                    number, name, function={"concrete_functions": names, "function_spec": _function_spec(function)}
                )
        signature_map = self._add(0, "signatures", user_object={"identifier": "signature_map"})
        for key, trace in served.items():
            keywords = list(trace.structured_input_signature[1])
            stored = {"concrete_function_name": self._store(trace), "argument_keywords": keywords}
            self._add(signature_map, key, bare_concrete_function=stored)

    def _add(self, parent: int, name: str, **fields: Any) -> int:
        self._nodes[parent].children.add(node_id=len(self._nodes), local_name=name)
        self._nodes.add(**fields)
        return len(self._nodes) - 1

    def _store(self, trace: ConcreteFunction) -> str:
        variables = _variables_in(trace)
        if strays := [x.name for x in variables if id(x) not in self._numbers]:
            raise AssertionError(
                f"{trace.name} uses {strays}, which the saved object doesn't hold. Make them attributes."
            )
        captured = {id(x): f"captured_{place}" for place, x in enumerate(variables)}
        graph_def = records.as_graph_def(trace.graph, captured)
        if lost := records.lost_types(graph_def.node):
            raise UnsupportedError(f"pangrad can't store {trace.name}: its ops {lost} hold Python objects.")
        library = self.meta_graph.graph_def.library.function
        name, results = f"{trace.name}_{len(library)}", {f"result_{n}": x.name for n, x in enumerate(trace.outputs)}
        inputs = [{"name": x.op.name} for x in trace.inputs] + [{"name": each} for each in captured.values()]
        signature = {"name": name, "input_arg": inputs, "output_arg": [{"name": key} for key in results]}
        library.add(signature=signature, node_def=graph_def.node, ret=results)
        self.meta_graph.object_graph_def.concrete_functions[name].CopyFrom(
            protos.SavedConcreteFunction(
                bound_inputs=[self._numbers[id(x)] for x in variables],
                canonicalized_input_signature=encoded(trace.structured_input_signature),
                output_signature=encoded(trace.structured_outputs),
            )
        )
        return name


def _described(holder: Any) -> dict[str, Any]:
    if isinstance(holder, tf.Variable):
        spec = {"dtype": type_number(holder.dtype.numpy), "shape": shape_proto(holder.shape.sizes)}
        return {"variable": {**spec, "trainable": holder.trainable, "name": holder._name}}
    kind = "dict" if isinstance(holder, Mapping) else "list" if isinstance(holder, list | tuple) else None
    return {"user_object": {"identifier": f"trackable_{kind}_wrapper" if kind else "_generic_user_object"}}


@public(hints=("options",))
def save(obj: Any, export_dir: PathLike, signatures: Any = None, options: Any = None) -> None:
    """Write a module or a Keras model, with its variables and traced functions, as a SavedModel."""
    if not tf.executing_eagerly():
        raise UnsupportedError("tf.saved_model.save needs eager execution.")
    if not isinstance(obj, tf.Module) and not hasattr(obj, "_checkpoint_children"):
        raise ValueError(f"Expected a tf.Module or a Keras model for export, but got {type(obj).__name__}.")
    folder = os.fsdecode(export_dir)
    if signatures is None and hasattr(obj, "save_weights") and not _functions_of(obj).keys() - {"call"}:
        obj.save(folder, save_format="tf")  # a Keras model, which knows its own signature
        return
    require_no_loss(folder, stored_ability(folder), Ability.RUNS_IN_PANGRAD)  # before tracing, which may take long
    write_saved_model(folder, [_Export(obj, signatures).meta_graph], stored_values(obj))
    warnings.warn(f"Only pangrad can run the SavedModel {folder}. TensorFlow can read its variables.", stacklevel=2)
