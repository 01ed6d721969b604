"""The layer calls between some KerasTensors and others: their order, running them, and their config."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

from pangrad.dialects import tensorflow as tf
from pangrad.dialects.tensorflow import nest
from pangrad.dialects.tensorflow._framework.op import public
from pangrad.dialects.tensorflow._framework.tensor import Tensor
from pangrad.dialects.tensorflow.keras._composites import as_tensor, is_composite, on_values
from pangrad.dialects.tensorflow.keras._configs import plain, serialize_keras_object
from pangrad.dialects.tensorflow.keras._in_graphs import current_step, with_given_tensors
from pangrad.dialects.tensorflow.keras._kinds import AnyDType, AnyTensor, Config, Options, Tensors
from pangrad.dialects.tensorflow.keras._samples import mask_of
from pangrad.dialects.tensorflow.keras._state import is_version_1
from pangrad.dialects.tensorflow.keras._symbolic import KerasTensor, Node

if TYPE_CHECKING:
    from pangrad.dialects.tensorflow.keras._layer import Layer

CONSTANT = "_CONSTANT_VALUE"
BY_ARGUMENTS = "calls_by_arguments"  # marks a config whose calls are {"args", "kwargs"}, and count from 0


def _alone(tensors: Tensors) -> Tensors:
    return tensors[0] if isinstance(tensors, list) and len(tensors) == 1 else tensors


def conformed(x: Tensors, wanted: KerasTensor, place: int, model_name: str) -> AnyTensor:
    """A value with the dtype of an input, and with a last axis of size 1 added or dropped to fit it."""
    given = x = as_tensor(x)
    if is_composite(x):
        return on_values(lambda values: with_dtype(values, wanted.dtype), x)
    sizes, wanted_sizes = x.shape.sizes, wanted.outline.shape
    if sizes is not None and wanted_sizes is not None and sizes[1:] != wanted_sizes[1:]:
        if len(sizes) == len(wanted_sizes) + 1 and sizes[-1] == 1:
            x = tf.squeeze(x, -1)
        elif len(sizes) == len(wanted_sizes) - 1 and wanted_sizes[-1] in (1, None):
            x = tf.expand_dims(x, -1)
        found, expected, same_rank = x.shape.sizes, wanted_sizes, x.shape.rank == len(wanted_sizes)
        if not same_rank:  # Keras compares the axes that both have, but for a last one of size 1
            found, expected = (each[:-1] if each[-1:] == (1,) else each for each in (found, expected))
        pairs = zip(found[1:], expected[1:], strict=False)
        if (same_rank or not is_version_1()) and any(None not in pair and pair[0] != pair[1] for pair in pairs):
            raise ValueError(
                f'Input {place} of layer "{model_name}" is incompatible with the layer: '
                f"expected shape={wanted.shape}, found shape={given.shape}"
            )
    return _with_mask_of(given, with_dtype(x, wanted.dtype))


def with_dtype(x: Tensor, dtype: AnyDType) -> AnyTensor:
    return x if x.dtype is dtype or tf.string in (dtype, x.dtype) else _with_mask_of(x, tf.cast(x, dtype))


def _with_mask_of(given: Tensor, x: Tensor) -> Tensor:
    if x is not given and mask_of(given) is not None:
        vars(x)["_keras_mask"] = mask_of(given)
    return x


@public(hints=("layer", "node_index"))
def get_source_inputs(tensor: Tensors, layer: Layer | None = None, node_index: int | None = None) -> Tensors:
    """The list of the `Input`s from which a Keras tensor is computed."""
    if type(tensor) is not KerasTensor:
        return tensor
    met: dict[int, KerasTensor] = {}
    pending = [tensor]
    while pending:
        if id(x := pending.pop()) not in met:
            met[id(x)] = x
            pending += reversed(x.node.keras_inputs)
    return [x for x in met.values() if x.node.is_input]


class Network:
    def __init__(self, inputs: Tensors, outputs: Tensors, extra: Iterable[KerasTensor] = ()) -> None:
        """The calls that give the `extra` tensors run too, for their losses and metrics."""
        self.nested_inputs, self.nested_outputs, self.extra = _alone(inputs), _alone(outputs), list(extra)
        self.inputs, self.outputs = nest.flatten(inputs), nest.flatten(outputs)
        for x in (*self.inputs, *self.outputs):
            if type(x) is not KerasTensor:
                raise ValueError(
                    f"A model's inputs and outputs must come from `keras.Input` and layers, but got {x!r:.200}."
                )
        self.nodes, first_seen = self._walk()
        self.layers = self._by_depth(first_seen)
        repeated = [name for name, count in Counter(layer.name for layer in self.layers).items() if count > 1]
        if repeated:
            raise ValueError(
                f'The name "{repeated[0]}" is used more than once in the model. All layer names should be unique.'
            )
        self._steps = [(node, nest.flatten(node.outputs)) for node in self.nodes if not node.is_input]

    def _walk(self) -> tuple[list[Node], list[Layer]]:
        """The calls, each after those that it needs, and the layers as they are met from the outputs."""
        given = set(map(id, self.inputs))
        nodes: list[Node] = []
        seen: set[Node] = set()
        layers: dict[Layer, None] = {}
        pending: list[Any] = [*self.outputs, *self.extra][::-1]
        while pending:
            item = pending.pop()
            if isinstance(item, Node):
                nodes.append(item)
            elif item.node.is_input and id(item) not in given:
                raise ValueError(f"Graph disconnected: {item!r} is needed, but is not among the model's inputs.")
            elif item.node not in seen and (item.node.is_input or id(item) not in given):
                seen.add(item.node)
                layers[item.node.layer] = None
                pending += [item.node, *reversed(item.node.keras_inputs)]
        return nodes, list(layers)

    def _by_depth(self, first_seen: list[Layer]) -> list[Layer]:
        """Keras' order of layers, which is also the order of weights in files: the farthest from the outputs first."""
        node_depths: dict[Node, int] = defaultdict(int)
        depths: dict[Layer, int] = defaultdict(int)
        for node in reversed(self.nodes):
            depth = depths[node.layer] = max(node_depths[node], depths[node.layer])
            for x in node.keras_inputs:
                node_depths[x.node] = max(node_depths[x.node], depth + 1)
        unused = [x.node.layer for x in self.inputs if x.node.is_input and x.node.layer not in depths]
        return sorted([*unused, *first_seen], key=lambda layer: -depths[layer])

    @property
    def input_names(self) -> list[str]:
        return [x._keras_history.layer.name for x in self.inputs]

    @property
    def output_names(self) -> list[str]:
        counts: Counter[str] = Counter()
        names = []
        for name in (x._keras_history.layer.name for x in self.outputs):
            names.append(f"{name}_{counts[name]}" if counts[name] else name)
            counts[name] += 1
        return names

    def flat_inputs(self, inputs: Tensors, model_name: str) -> list[AnyTensor]:
        if isinstance(inputs, Mapping) and not any(map(nest.is_nested, inputs.values())):
            keys = sorted(self.nested_inputs) if isinstance(self.nested_inputs, Mapping) else self.input_names
            if missing := [key for key in keys if key not in inputs]:
                raise ValueError(f'Missing data for input "{missing[0]}". You passed the keys {list(inputs)}.')
            inputs = [inputs[key] for key in keys]
        flat = nest.flatten(inputs)
        flat = with_given_tensors(self.inputs, flat) if len(flat) < len(self.inputs) else flat
        if len(flat) != len(self.inputs):
            raise ValueError(f'Layer "{model_name}" expects {len(self.inputs)} input(s), but it received {len(flat)}.')
        return [conformed(x, self.inputs[place], place, model_name) for place, x in enumerate(flat)]

    def run(self, inputs: Sequence[AnyTensor], replace: Callable[[Layer], Layer] | None = None) -> Tensors:
        values = {id(wanted): x for wanted, x in zip(self.inputs, inputs, strict=True)}

        def value(x: Tensors) -> Tensors:
            if nest.is_nested(x):
                return nest.map_structure(value, x)
            return values[id(x)] if type(x) is KerasTensor else x

        for node, outputs in self._steps:
            kwargs = {name: value(x) for name, x in node.call_kwargs.items()}
            results = (node.layer if replace is None else replace(node.layer))(*map(value, node.call_args), **kwargs)
            values.update(zip(map(id, outputs), nest.flatten(results), strict=True))
        if (step := current_step.get()) is not None:
            step.note(self.inputs, self.outputs, values)
        return value(self.nested_outputs)

    def get_config(self) -> Options:
        own = set(self.nodes) | {x.node for x in self.inputs if x.node.is_input}
        calls = {layer: [node for node in layer._inbound_nodes if node in own] for layer in self.layers}

        def address(x: object) -> Any:
            if type(x) is not KerasTensor:
                return _stored_constant(x)
            layer, _, place = x._keras_history
            if x.node not in own:
                raise ValueError(f"A model that starts in the middle of another, at {x!r}, can't be saved.")
            return [layer.name, calls[layer].index(x.node) + _first_call_number(layer), place]

        def stored_call(node: Node) -> object:
            named = dict(zip(node.layer._signature.names[1:], node.call_args[1:], strict=False)) | node.call_kwargs
            kwargs = nest.map_structure(address, named)
            first = nest.map_structure(
                lambda x: [*address(x), kwargs] if type(x) is KerasTensor else [CONSTANT, -1, address(x), kwargs],
                node.call_args[0],
            )
            return first if nest.is_nested(node.call_args[0]) or node.layer._is_op else [first]

        def ends(tensors: Tensors) -> Tensors:
            return nest.map_structure(address, tensors if nest.is_nested(tensors) else [tensors])

        layers = [
            serialize_keras_object(layer)
            | {"name": layer.name, "inbound_nodes": [stored_call(x) for x in calls[layer] if not x.is_input]}
            for layer in self.layers
        ]
        return {"layers": layers, "input_layers": ends(self.nested_inputs), "output_layers": ends(self.nested_outputs)}


def _stored_constant(x: object) -> object:
    if isinstance(x, slice):
        return {"start": x.start, "stop": x.stop, "step": x.step}
    return {"class_name": "__ellipsis__"} if x is ... else plain(x)


def _first_call_number(layer: Layer) -> int:
    """In a config, a nested model's own wiring counts as its call number 0."""
    return int(getattr(layer, "_network", None) is not None)


def _is_address(value: object) -> bool:
    if not isinstance(value, list | tuple) or len(value) not in (3, 4):
        return False
    return isinstance(value[0], str) and type(value[1]) is int and (value[0] == CONSTANT or type(value[2]) is int)


def wired_from(config: Config, make_layer: Callable[[Config], Layer]) -> tuple[Tensors, Tensors, list[KerasTensor]]:
    """The inputs and outputs that a config describes, and the results of its layers that add losses or metrics."""
    by_arguments = config.get(BY_ARGUMENTS)
    layers = {entry["name"]: make_layer(entry) for entry in config["layers"]}
    waiting = {entry["name"]: list(entry["inbound_nodes"]) for entry in config["layers"]}
    results = {name: [node.outputs for node in layer._inbound_nodes if node.is_input] for name, layer in layers.items()}

    def resolved(value: Any, kwargs: Options) -> Any:
        if _is_address(value):
            kwargs |= value[3] if len(value) > 3 else {}
            if value[0] == CONSTANT:
                return value[2]
            number = value[1] if by_arguments else max(value[1] - _first_call_number(layers[value[0]]), 0)
            return nest.flatten(results[value[0]][number])[value[2]]
        return nest.like(value, [resolved(x, kwargs) for x in nest.children(value)]) if nest.is_nested(value) else value

    while any(waiting.values()):
        before = sum(map(len, waiting.values()))
        for name, calls in waiting.items():
            while calls:
                kwargs: Options = {}
                try:
                    first, kwargs = resolved(calls[0], kwargs), resolved(kwargs, {})
                except IndexError:  # it needs a call that comes later
                    break
                if by_arguments:
                    results[name].append(layers[name](*first["args"], **first["kwargs"]))
                else:
                    results[name].append(layers[name](first if layers[name]._is_op else _alone(first), **kwargs))
                del calls[0]
        if sum(map(len, waiting.values())) == before:
            raise ValueError(
                f"The model's config can't be wired: {[name for name in waiting if waiting[name]]} lack inputs."
            )
    extra = [
        x for name, layer in layers.items() if type(layer).__name__ in ("AddLoss", "AddMetric") for x in results[name]
    ]
    return resolved(config["input_layers"], {}), resolved(config["output_layers"], {}), extra
