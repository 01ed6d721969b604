"""A Keras model as a SavedModel, with the notes by which Keras brings back its layers."""

from __future__ import annotations

import inspect
import json
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any, TypeGuard

from pangrad.dialects import tensorflow as tf
from pangrad.dialects.tensorflow import nest
from pangrad.dialects.tensorflow._framework.annotations import Message, PathLike
from pangrad.dialects.tensorflow._framework.tensor import Tensor
from pangrad.dialects.tensorflow._runtime.function import Function
from pangrad.dialects.tensorflow.keras import _configs
from pangrad.dialects.tensorflow.keras._kinds import Options, Tensors
from pangrad.dialects.tensorflow.keras._layer import Layer, map_shapes
from pangrad.dialects.tensorflow.keras._sessions import eagerly
from pangrad.dialects.tensorflow.keras._state import Settings, calls
from pangrad.dialects.tensorflow.keras._symbolic import keras_tensors_in
from pangrad.dialects.tensorflow.keras.export import ExportArchive
from pangrad.dialects.tensorflow.saved_model._loading import LoadedObject
from pangrad.dialects.tensorflow.saved_model._saving import DISPENSABLE, Export, functions_of
from pangrad.formats.tensorflow import protos

if TYPE_CHECKING:
    from pangrad.dialects.tensorflow.keras._models import Model

_Call = tuple[tuple[Any, ...], dict[str, Any]]  # arguments, with specs for tensors


def _spec(x: Any, name: str | None = None) -> object:
    return tf.TensorSpec(x.shape, x.dtype, name) if keras_tensors_in(x) or isinstance(x, tf.TensorSpec) else x


def _any_batch(x: object) -> object:
    return tf.TensorSpec([None, *x.shape[1:]], x.dtype) if isinstance(x, tf.TensorSpec) and x.shape.rank else x


def _is_layer(holder: object) -> TypeGuard[Layer]:
    return isinstance(holder, Layer) and not holder._is_metric


def _is_wired(layer: Layer) -> TypeGuard[Model]:
    return getattr(layer, "_network", None) is not None


def _calls(layer: Layer) -> list[_Call]:
    """The ways in which a layer is known to be called."""
    if _is_wired(layer):
        specs = [_spec(x, name) for x, name in zip(layer.inputs, layer.input_names, strict=True)]
        return [((nest.pack_sequence_as(layer.input, specs),), {})]
    if declared := getattr(layer.call, "input_signature", None):
        return [(tuple(declared), {})]
    found = []
    for node in layer._inbound_nodes:
        masks = nest.map_structure(lambda x: getattr(x, "_keras_mask", None), node.input_tensors)
        masked = {"mask": masks} if layer._signature.takes_mask and keras_tensors_in(masks) else {}
        found += [nest.map_structure(_spec, (node.call_args, node.call_kwargs | given)) for given in ({}, masked)]
    if not found and layer._first_call is not None:
        found = [nest.map_structure(_any_batch, layer._first_call)]
    if not found and layer._build_input_shape is not None:
        found = [((map_shapes(lambda x: _any_batch(tf.TensorSpec(x, Settings.floatx)), layer._build_input_shape),), {})]
    return found


def _function(layer: Layer, body: Callable[..., Tensors], known: list[_Call]) -> Function:
    """`body` with the parameters of the layer's `call`, traced for inference and for training."""
    parameter = inspect.Parameter
    given = [x.replace(annotation=x.empty) for x in inspect.signature(layer.call).parameters.values()]
    given = [x for x in given if x.kind in (x.POSITIONAL_OR_KEYWORD, x.KEYWORD_ONLY)] or [
        parameter("inputs", parameter.POSITIONAL_OR_KEYWORD)
    ]
    passed = {name for _, kwargs in known for name in kwargs} | {"training"}
    given += [
        parameter(name, parameter.KEYWORD_ONLY, default=None) for name in sorted(passed - {x.name for x in given})
    ]
    if given[-1].name == "training" and all(x.kind is not x.KEYWORD_ONLY for x in given[:-1]):
        given[-1] = given[-1].replace(kind=parameter.POSITIONAL_OR_KEYWORD)
    at = [x.name for x in given].index("training")
    defaults = {x.name: None for x in given[at:] if x.default is x.empty} | {"training": False}
    signature = inspect.Signature([x.replace(default=defaults.get(x.name, x.default)) for x in given])

    def call(*args: object, **kwargs: object) -> Tensors:
        first, *rest = signature.bind(*args, **kwargs).arguments.items()
        options = {name: x for name, x in rest if name == "training" or x is not signature.parameters[name].default}
        try:
            return body(first[1], **options)
        finally:
            layer._forget_call_losses()

    call.__name__, vars(call)["__signature__"] = layer.name, signature
    function = Function(call, autograph=False)
    for args, kwargs in known:
        for training in (False, True):
            bound = signature.bind_partial(*args, **kwargs)
            bound.arguments["training"] = training
            trace = function.get_concrete_function(*bound.args, **bound.kwargs)
            if training:
                DISPENSABLE.add(trace)
    return function


def default_signature(model: Model) -> tuple[dict[str, tf.TensorSpec], Callable[..., Tensors]]:
    """The inputs by name, and the function of those that gives the outputs by name, as Keras calls them."""
    if not (known := _calls(model)):
        raise ValueError(f"The model {model.name!r} can't be exported before it has been called on some data.")
    args, kwargs = known[0]
    keys = list(map(str, sorted(args[0]))) if isinstance(args[0], Mapping) else []
    specs = [x for x in nest.flatten((args, kwargs)) if isinstance(x, tf.TensorSpec)]
    keys = keys if len(keys) == len(specs) else [x.name or f"input_{place + 1}" for place, x in enumerate(specs)]

    def serve(**tensors: object) -> Tensors:
        given = map(tensors.get, keys)
        filled = nest.map_structure(lambda x: next(given) if isinstance(x, tf.TensorSpec) else x, (args, kwargs))
        outputs = model(*filled[0], **filled[1] | {"training": False} if len(args) == 1 else filled[1])
        model._forget_call_losses()
        if isinstance(outputs, Mapping) and not any(map(nest.is_nested, outputs.values())):
            return outputs
        flat = [x for x in nest.flatten(outputs) if x is not None]
        names = model.output_names or [f"output_{place + 1}" for place in range(len(flat))]
        return dict(zip(names, flat, strict=True))

    return {key: tf.TensorSpec(x.shape, x.dtype, key) for key, x in zip(keys, specs, strict=True)}, serve


def _is_built_in(layer: Layer) -> bool:
    """Whether Keras can make it again from its config alone."""
    return _configs.is_ours(type(layer)) and type(layer).__name__ not in ("Lambda", "ExportedModel")


def _traced_losses(losses: list[Callable[[], Tensor]]) -> list[Function]:
    def traced(loss: Callable[[], Tensor]) -> Function:
        def penalty() -> Tensor:
            return loss()

        return Function(penalty, (), autograph=False)

    return [traced(loss) for loss in losses if callable(loss)]


class _KerasExport(Export):
    def __init__(self, model: Model, signatures: object, save_traces: bool) -> None:
        self._model, self._save_traces = model, save_traces
        if signatures is None and not (signatures := vars(model).get("signatures")):
            specs, serve = default_signature(model)
            signatures = Function(serve, autograph=False).get_concrete_function(**specs)
        super().__init__(model, signatures, adopts_strays=True)

    def added_children(self, holder: object) -> dict[str, object]:
        if not _is_layer(holder):
            return super().added_children(holder)
        layer, api = holder, LoadedObject()
        children = {name: x for name, x in functions_of(layer).items() if name != "call"} | {"keras_api": api}
        for function in children.values():
            DISPENSABLE.update(getattr(function, "_traces", {}).values())
        revived = self._save_traces and not _is_built_in(layer) and not _is_wired(layer)
        vars(api)["layer_regularization_losses"] = _traced_losses(layer._lasting_losses if revived else [])
        if revived and (layer is self._model or layer._inbound_nodes):

            def with_losses(inputs: object, **options: object) -> Tensors:
                outputs = layer(inputs, **options)
                return outputs, [x for each in layer._flatten_layers() for x in calls.losses.get(each, ())]

            vars(api)["call_and_return_conditional_losses"] = _function(layer, with_losses, _calls(layer))
        if layer is self._model:
            losses = [x for each in layer._flatten_layers() for x in each._lasting_losses]
            children |= {"variables": layer.weights, "trainable_variables": layer.trainable_weights}
            children |= {"regularization_losses": _traced_losses(losses)}
            children |= {"__call__": _function(layer, layer, _calls(layer))} if self._save_traces else {}
        return children

    def kind_of(self, holder: object) -> str:
        if not _is_layer(holder):
            return super().kind_of(holder)
        names = {cls.__name__ for cls in type(holder).__mro__ if _configs.is_ours(cls)}
        kind = "input_layer" if "InputLayer" in names else "sequential" if "Sequential" in names else None
        return f"_tf_keras_{kind or ('network' if _is_wired(holder) else 'model' if 'Model' in names else 'layer')}"

    def metadata(self, training: Options | None) -> Message:
        stored, paths = protos.SavedMetadata(), {0: "root"}
        for number, (holder, node) in enumerate(zip(self.objects.objects, self.objects.proto.nodes, strict=True)):
            for link in node.children:
                paths.setdefault(link.node_id, f"{paths.get(number)}.{link.local_name}")
            if _is_layer(holder):
                notes = _notes(holder) | ({"training_config": training} if holder is self._model else {})
                fields = {"node_id": number, "node_path": paths[number], "identifier": self.kind_of(holder)}
                stored.nodes.add(**fields, metadata=json.dumps(notes), version={"producer": 2, "min_consumer": 1})
        return stored


def _stored_shape(shape: tf.TensorShape) -> dict[str, object]:
    return {"class_name": "TensorShape", "items": shape.sizes}


def _notes(layer: Layer) -> Options:
    notes = {
        "name": layer.name, "class_name": type(layer).__name__, "trainable": layer.trainable, "dtype": layer.dtype,
        "expects_training_arg": True, "stateful": None, "batch_input_shape": layer._batch_input_shape,
        "autocast": layer._casts_inputs, "is_graph_network": _is_wired(layer) and _is_built_in(layer),
        "sparse": False, "ragged": False,
    }  # fmt: skip
    try:
        stored = _configs.serialize_keras_object(layer)
        json.dumps(stored)
        notes |= stored | {"class_name": stored.get("registered_name") or stored["class_name"]}
    except (NotImplementedError, TypeError):  # it comes back as its traced functions
        pass
    shapes = layer._build_input_shape
    if shapes is None and (known := _calls(layer)) and known[0][0]:
        shapes = nest.map_structure(lambda x: x.shape, known[0][0][0])
    return notes | {"build_input_shape": None if shapes is None else map_shapes(_stored_shape, shapes)}


def export(model: Model, folder: str, training: Options | None, signatures: object, save_traces: bool) -> None:
    """`training` is what the model was compiled with."""
    with eagerly():
        made = _KerasExport(model, signatures, save_traces)
        made.write(folder, made.metadata(training))


def export_for_serving(model: Model, folder: PathLike) -> None:
    if not (known := _calls(model)):
        raise ValueError(f"The model {model.name!r} can't be exported before it has been called on some data.")
    archive = ExportArchive()
    archive.track(model)
    archive.add_endpoint("serve", lambda inputs: model(inputs, training=False), known[0][0][:1])
    with eagerly():
        archive.write_out(folder)
