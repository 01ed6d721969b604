"""What layers and metrics hold: weights, other layers, losses and metrics."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping, MutableMapping, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from functools import partial
from typing import TYPE_CHECKING, Any, TypeGuard

import numpy as np

from pangrad.core.trees import Walker
from pangrad.dialects.kit import hints
from pangrad.dialects.tensorflow import nest
from pangrad.dialects.tensorflow._framework import dtypes
from pangrad.dialects.tensorflow._framework.annotations import ShapeLike
from pangrad.dialects.tensorflow._framework.basics import convert_to_tensor
from pangrad.dialects.tensorflow._framework.shapes import TensorShape
from pangrad.dialects.tensorflow._framework.tensor import Operators, Tensor
from pangrad.dialects.tensorflow._runtime.module import Module
from pangrad.dialects.tensorflow._runtime.variables import Variable, VariableAggregation, VariableSynchronization
from pangrad.dialects.tensorflow.keras import _sessions, constraints, initializers, regularizers
from pangrad.dialects.tensorflow.keras._configs import largest_stored
from pangrad.dialects.tensorflow.keras._kinds import AnyDType, Identifier, Options, T, Tensors
from pangrad.dialects.tensorflow.keras._state import Settings, calls

if TYPE_CHECKING:
    from numpy.typing import ArrayLike

    from pangrad.dialects.tensorflow._framework.graph import Operation
    from pangrad.dialects.tensorflow.keras._layer import Layer
    from pangrad.dialects.tensorflow.keras.metrics._base import Mean, Metric

_ATTRIBUTES = Walker((list, tuple, dict))
_in_keras_order = ContextVar("in_keras_order", default=False)


@contextmanager
def keras_order(chosen: bool = True) -> Iterator[None]:
    """List parts as Keras 2 does, for files that go by position: a dictionary's by key, and variables as they came."""
    token = _in_keras_order.set(chosen)
    try:
        yield
    finally:
        _in_keras_order.reset(token)


def distinct(things: Iterable[T]) -> list[T]:
    return list({id(thing): thing for thing in things}.values())


def _held_in(values: Iterable[object], kind: Any = (Variable, Module)) -> list[Any]:
    """Every step asks this of each layer, so no leaf costs a call."""
    found = []
    for value in values:
        if isinstance(value, kind):
            found.append(value)
        elif isinstance(value, _ATTRIBUTES.containers):
            if isinstance(value, dict) and _in_keras_order.get():
                value = [value[key] for key in sorted(key for key in value if _held_in([value[key]]))]
            found += _held_in(_ATTRIBUTES.children(value), kind)
    return found


def _as_it_is(value: Tensor) -> Tensor:
    return value


def _is_metric(layer: Layer) -> TypeGuard[Metric]:
    return layer._is_metric


def _has_own_state(value: object) -> bool:
    """So has an optimizer, as a GAN keeps two: checkpoints store it, though it adds no weights."""
    return hasattr(type(value), "_checkpoint_slots")


class Holder(Module):
    """Finds its variables and layers among its attributes, in the order in which they were set."""

    _is_metric = built = stateful = False
    _dtype: Any
    _arrivals: Sequence[Variable] = ()  # whether by `add_weight` or as attributes

    def __init__(self, trainable: bool) -> None:
        vars(self).setdefault("_attributes", {})
        self._keep(_trainable=trainable, _own_weights=[], _added_weights={}, _updates=[])
        self._keep(_lasting_losses=[], _added_metrics={})

    def _keep(self, **values: object) -> None:
        """Set attributes in which no weights or layers are looked for."""
        vars(self).update(values)

    @property
    def dtype(self) -> Any:
        return self._dtype

    def __setattr__(self, name: str, value: object) -> None:
        attributes = vars(self).setdefault("_attributes", {})
        replaces = name in attributes
        if isinstance(value, Variable | Module | list | dict) or _held_in([value]) or _has_own_state(value):
            if not isinstance(getattr(type(self), name, None), property):
                attributes[name] = value
                self._note_arrival(_held_in([value], Variable))
        else:
            attributes.pop(name, None)
        if replaces:
            self._forget_departed()
        super().__setattr__(name, value)

    def _note_arrival(self, variables: Sequence[Variable]) -> None:
        if variables:
            self._keep(_arrivals=distinct([*self._arrivals, *variables]))

    def _forget_departed(self) -> None:
        if self._arrivals:
            held = set(map(id, [*vars(self).get("_own_weights", ()), *_held_in(self._attributes.values(), Variable)]))
            self._keep(_arrivals=[x for x in self._arrivals if id(x) in held])

    def __delattr__(self, name: str) -> None:
        self._attributes.pop(name, None)
        self._forget_departed()
        super().__delattr__(name)

    _attributes: dict[str, object]
    _own_weights: list[Variable]
    _added_weights: dict[str, Variable]
    _added_metrics: dict[str, Mean]
    _lasting_losses: list[Callable[[], Tensor]]
    _updates: list[Operators | Operation]
    _trainable: bool

    def _parts(self) -> tuple[list[Variable], list[Module]]:
        """Its own variables, and the modules that it holds directly."""
        variables = [*self._own_weights, *_held_in(self._attributes.values(), Variable)]
        if _in_keras_order.get():
            places = {id(x): place for place, x in enumerate(self._arrivals)}
            variables.sort(key=lambda x: places.get(id(x), len(places)))
        return distinct(variables), _held_in(self._attributes.values(), Module)

    def _flatten_layers(self, include_self: bool = True, recursive: bool = True) -> list[Layer]:
        found: dict[int, Any] = {}
        pending: list[Any] = [self]
        while pending:
            layer = pending.pop()
            if id(layer) not in found:
                found[id(layer)] = layer
                if recursive or layer is self:
                    pending += reversed(_held_in(layer._attributes.values(), Holder))
        return list(found.values())[0 if include_self else 1 :]

    def _checkpoint_children(self) -> dict[str, object]:
        """What an object checkpoint follows from here, by the names that it gives them."""
        held = {
            name: value
            for name, value in self._attributes.items()
            if _held_in([value]) or any(map(_has_own_state, _ATTRIBUTES.leaves(value)))
        }
        return self._added_weights | held

    @property
    def submodules(self) -> tuple[Layer, ...]:
        return tuple(self._flatten_layers(include_self=False))

    @hints("use_resource", "synchronization", "experimental_autocast")
    def add_weight(
        self, name: str | None = None, shape: ShapeLike = None, dtype: AnyDType = None, initializer: Identifier = None,
        regularizer: Identifier = None, trainable: bool | None = None, constraint: Identifier = None,
        use_resource: bool | None = None, synchronization: VariableSynchronization | None = None,
        aggregation: VariableAggregation | None = None, *, getter: Callable[..., Variable] | None = None,
        collections: Sequence[str] | None = None, experimental_autocast: bool = True,
    ) -> Variable:  # fmt: skip
        """Make a variable that the layer tracks, trains and saves. Floats start as `glorot_uniform` by default.

        `getter` makes the variable in place of tf.Variable, from the arguments of 1.x's `get_variable`.
        """
        sizes = TensorShape(() if shape is None else shape)
        if not sizes.is_fully_defined():
            raise ValueError(f"The weight {name!r} of layer {self.name!r} needs a known shape, not {sizes}.")
        if (largest := largest_stored.get()) is not None and (sizes.num_elements() or 0) > max(16 * largest, 1 << 22):
            raise ValueError(f"Layer {self.name!r} wants a weight of the shape {sizes}, far more than the file holds.")
        dtype = dtypes.as_dtype(dtype or self._dtype or Settings.floatx)
        initializer = initializers.get(initializer or ("glorot_uniform" if dtype.is_floating else "zeros"))
        options: Options = {"name": name, "dtype": dtype, "trainable": trainable is None or bool(trainable)}
        options |= {"constraint": constraints.get(constraint), "collections": collections}
        options |= {} if aggregation is None else {"aggregation": aggregation}
        if getter is None:
            variable = Variable(lambda: initializer(sizes.sizes, dtype=dtype), **options)
        else:
            variable = getter(shape=sizes, initializer=initializer, **options)
        if (penalty := regularizers.get(regularizer)) is not None:
            self._lasting_losses.append(partial(penalty, variable))
        self._own_weights.append(_sessions.track(variable))
        self._note_arrival([variable])
        if name is not None:
            self._added_weights[name] = variable
        return variable

    def add_variable(self, *args: Any, **kwargs: Any) -> Variable:
        return self.add_weight(*args, **kwargs)

    @property
    def trainable(self) -> bool:
        return self._trainable

    @trainable.setter
    def trainable(self, value: bool) -> None:
        for layer in self._flatten_layers():
            layer._trainable = value

    def _joined(self, own: list[Variable], inner: list[Variable]) -> list[Variable]:
        return distinct(own + inner)

    @property
    def trainable_weights(self) -> list[Variable]:
        if not self._trainable:
            return []
        variables, modules = self._parts()
        inner = [x for module in modules for x in module.trainable_variables]
        return self._joined([x for x in variables if x._trainable], inner)

    @trainable_weights.setter
    def trainable_weights(self, variables: Iterable[Variable]) -> None:
        """Layers written for standalone Keras list their weights so."""
        self._own_weights += [x for x in variables if not any(x is known for known in self.weights)]

    @property
    def non_trainable_weights(self) -> list[Variable]:
        variables, modules = self._parts()
        inner = [x for module in modules for x in module.non_trainable_variables]
        fixed = self._joined([x for x in variables if not x._trainable], inner)
        if self._trainable:
            return fixed
        inner = [x for module in modules for x in module.trainable_variables]
        return distinct(self._joined([x for x in variables if x._trainable], inner) + fixed)

    @non_trainable_weights.setter
    def non_trainable_weights(self, variables: Iterable[Variable]) -> None:
        for variable in [x for x in variables if not any(x is known for known in self.non_trainable_weights)]:
            variable._trainable = False
            self._own_weights.append(variable)

    @property
    def weights(self) -> list[Variable]:
        return distinct(self.trainable_weights + self.non_trainable_weights)

    @property
    def variables(self) -> list[Variable]:
        return self.weights

    @property
    def trainable_variables(self) -> list[Variable]:
        return self.trainable_weights

    @property
    def non_trainable_variables(self) -> list[Variable]:
        return self.non_trainable_weights

    def get_weights(self) -> list[np.ndarray]:
        return _sessions.batch_get_value(self.weights)

    def set_weights(self, weights: Sequence[ArrayLike]) -> None:
        own = self.weights
        if len(own) != len(weights):
            raise ValueError(f"Layer {self.name!r} has {len(own)} weights, but `set_weights` got {len(weights)}.")
        for variable, value in zip(own, weights, strict=True):
            if not variable.shape.is_compatible_with(np.shape(value)):
                raise ValueError(
                    f"Layer {self.name} weight shape {variable.shape} is not compatible with provided weight shape "
                    f"{np.shape(value)}."
                )
        _sessions.batch_set_value(zip(own, weights, strict=True))

    def _own_variables(self) -> list[Variable]:
        return sorted(self._parts()[0], key=lambda variable: not variable.trainable)

    def save_own_variables(self, store: MutableMapping[str, np.ndarray]) -> None:
        for place, value in enumerate(_sessions.batch_get_value(self._own_variables())):
            store[str(place)] = value

    def load_own_variables(self, store: Mapping[str, np.ndarray]) -> None:
        _sessions.batch_set_value([(x, store[str(place)]) for place, x in enumerate(self._own_variables())])

    @hints("inputs")
    def add_loss(self, losses: Tensors, inputs: Tensors = None) -> None:
        """A tensor added during a call counts until the next call. A function, or a tensor added outside, lasts."""
        for loss in nest.flatten(losses):
            if callable(loss):
                self._lasting_losses.append(loss)
            elif loss is not None:
                value = convert_to_tensor(loss, dtype_hint=Settings.floatx)
                if calls.depth:
                    calls.losses.setdefault(self, []).append(value)
                else:
                    self._lasting_losses.append(partial(_as_it_is, value))

    @property
    def _call_losses(self) -> list[Operators]:
        return calls.losses.get(self, [])

    @property
    def losses(self) -> list[Operators]:
        layers = self._flatten_layers()
        return [x for layer in layers for x in (*layer._call_losses, *(loss() for loss in layer._lasting_losses))]

    @hints("inputs")
    def add_update(self, updates: Tensors, inputs: Tensors = None) -> None:
        """Only in a 1.x graph is there anything left to run: those ops are kept in `updates`."""
        for update in nest.flatten(updates):
            if callable(update) and not calls.frozen:
                update = update()
            graph = getattr(update, "graph", None) if not isinstance(update, Variable) else None
            if graph is not None and not graph.building_function:
                self._updates.append(update)

    @property
    def updates(self) -> list[Operators | Operation]:
        return [x for layer in self._flatten_layers() if layer._trainable for x in layer._updates]

    @property
    def metrics(self) -> list[Metric]:
        layers = self._flatten_layers()
        added = [metric for layer in layers for metric in layer._added_metrics.values()]
        return [*filter(_is_metric, layers[1:]), *added]
