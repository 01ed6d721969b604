"""What all optimizers do: keep a rate, a count and slots, clip gradients, and hand rows to a rule of the engine."""

from __future__ import annotations

import re
import warnings
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any, ClassVar, NotRequired, Self, TypeAlias, TypedDict, Unpack

import numpy as np

from pangrad.core.errors import UnsupportedError
from pangrad.dialects import tensorflow as tf
from pangrad.dialects.kit import hints
from pangrad.dialects.tensorflow._framework.annotations import Float, Int, ShapeLike, TensorLike
from pangrad.dialects.tensorflow._framework.context import BUILDING
from pangrad.dialects.tensorflow._framework.op import Input, InputList, Opaque, op
from pangrad.dialects.tensorflow._framework.placement import HOST, beside, by_device, only_on
from pangrad.dialects.tensorflow._framework.tensor import EagerTensor, Operators, Tensor
from pangrad.dialects.tensorflow._runtime.replicas import combined
from pangrad.dialects.tensorflow._runtime.variables import Variable, before_write
from pangrad.dialects.tensorflow.keras import _sessions, initializers
from pangrad.dialects.tensorflow.keras._configs import Configurable, plain
from pangrad.dialects.tensorflow.keras._kinds import (
    AnyDType,
    AnyTensor,
    Config,
    CustomObjects,
    Effect,
    Identifier,
    Options,
    Rate,
)
from pangrad.dialects.tensorflow.keras._state import Settings, is_release_1, is_version_1
from pangrad.dialects.tensorflow.keras.optimizers import schedules
from pangrad.optim import rules

if TYPE_CHECKING:
    from numpy.typing import ArrayLike

    from pangrad.core.tensor import BaseTensor
    from pangrad.dialects.tensorflow._runtime.gradients import Gradient
    from pangrad.optim.rules import Rows

Trained: TypeAlias = Variable | Iterable[Variable] | Callable[[], Iterable[Variable]]


@op("ApplyGradients", result=lambda *_: None, stateful=True, gradient=False)
def _update(
    optimizer: Opaque, variables: Opaque, grads: InputList, indices: Opaque, steps_done: Int, rate: Float
) -> None:
    """Where `indices` has rows for a variable, its gradient was sparse, and only those rows move."""
    before_write(variables)
    step, lr = steps_done + 1, rate / (1 + optimizer.decay * steps_done)
    dense: dict[float, list[tuple[EagerTensor, ...]]] = {}
    for variable, grad, chosen in zip(variables, grads, indices, strict=True):
        row = _row(optimizer, variable, grad)
        if chosen is None:
            dense.setdefault(rate * optimizer.weight_decay if optimizer._decays(variable) else 0, []).append(row)
        else:
            optimizer._rule_on_rows(row, chosen, step=step, lr=lr)
    for shrink, rows in dense.items():
        for group in by_device(rows):
            optimizer._rule(group, step, lr=lr, shrink=shrink)
    _average(optimizer, variables, step)


@op("ApplyGradients", key="ApplyOneGradient", result=lambda *_: None, stateful=True, gradient=False)
def _update_one(optimizer: Opaque, variable: Opaque, grad: Input, steps_done: Int, rate: Float) -> None:
    """The rule alone, without weight decay or averaging."""
    before_write((variable,))
    optimizer._rule([_row(optimizer, variable, grad)], steps_done + 1, lr=rate, shrink=0)


def _row(optimizer: Optimizer, variable: Variable, grad: EagerTensor) -> tuple[EagerTensor, ...]:
    return variable._tensor, grad, *[slot._tensor for slot in optimizer._slots[id(variable)].values()]


@op("AssignMovingAvg", key="AverageVariables", result=lambda *_: None, stateful=True, gradient=False)
def _average_after(optimizer: Opaque, variables: Opaque, steps_done: Int) -> None:
    _average(optimizer, variables, steps_done + 1)


def _average(optimizer: Optimizer, variables: Sequence[Variable], step: int) -> None:
    if optimizer.use_ema:
        pairs = [(optimizer._averages[id(variable)]._tensor, variable._tensor) for variable in variables]
        for group in by_device(pairs):
            rules.moving_average(group, decay=optimizer.ema_momentum)
        if optimizer.ema_overwrite_frequency and step % optimizer.ema_overwrite_frequency == 0:
            optimizer.finalize_variable_values(variables)


def _whole(grad: tf.Tensor | tf.IndexedSlices, variable: Variable) -> Tensor:
    if isinstance(grad, tf.IndexedSlices) and grad.dense_shape is None:
        grad = tf.IndexedSlices(grad.values, grad.indices, tf.shape(variable))
    return tf.convert_to_tensor(grad)


def aggregated(grads_and_vars: Iterable[tuple[AnyTensor, Variable]], skip: bool) -> list[tuple[AnyTensor, Variable]]:
    return list(grads_and_vars) if skip else combined(grads_and_vars)


class _DenseTape(tf.GradientTape):
    def _note_lookup(self, memory: Tensor, indices: Tensor, rows: Tensor) -> None:
        pass


class OlderOptions(TypedDict, total=False):
    """The keywords of older programs and of stored configs."""

    lr: Rate | None
    decay: float | None
    is_legacy_optimizer: bool


class Rates(TypedDict):
    """What a rule is told for one step."""

    lr: float
    shrink: NotRequired[float]


class LegacyOptions(OlderOptions, total=False):
    """The keywords that all legacy optimizers take."""

    clipnorm: float | None
    clipvalue: float | None
    global_clipnorm: float | None


def tape_for(optimizer: object) -> tf.GradientTape:
    """Most optimizers treat IndexedSlices as the whole table that they stand for, so those would only be a detour."""
    optimizer = getattr(optimizer, "inner_optimizer", optimizer)
    if not isinstance(optimizer, Optimizer) or optimizer._skips_rows:
        return tf.GradientTape()
    clips = optimizer.clipnorm or optimizer.clipvalue or optimizer.global_clipnorm
    return tf.GradientTape() if clips else _DenseTape()


def on_values(function: Callable[[Tensor], Tensor], grad: tf.Tensor | tf.IndexedSlices) -> tf.Tensor | tf.IndexedSlices:
    """IndexedSlices stay so, with an entry for each time that a row was looked up."""
    return grad.with_values(function(grad.values)) if isinstance(grad, tf.IndexedSlices) else function(grad)


class Hyperparameter:
    """A number that each step reads anew. A legacy optimizer gives it as a variable, which the program may assign."""

    def __set_name__(self, owner: type, name: str) -> None:
        self._name = name

    def __get__(self, optimizer: Optimizer | None, owner: type | None = None) -> Any:
        if optimizer is None:
            return self
        value = vars(optimizer)[self._name]
        if optimizer._legacy and isinstance(value, int | float) and not is_version_1():
            with only_on(HOST):
                value = vars(optimizer)[self._name] = optimizer._new_variable(value, self._name, Settings.floatx)
        return value

    def __set__(self, optimizer: Optimizer, value: Rate | Variable) -> None:
        held = vars(optimizer).get(self._name)
        if optimizer._legacy and isinstance(held, tf.Variable) and isinstance(value, int | float):
            _sessions.batch_set_value([(held, value)])
        else:
            vars(optimizer)[self._name] = value


class Optimizer(Configurable):
    """Moves variables against their gradients: give `apply_gradients` the pairs, or the optimizer to `compile`.

    `learning_rate` is a number or a schedule. `weight_decay` shrinks the weights at each step, by itself times the
    rate. `clipnorm` limits each gradient's norm, `global_clipnorm` that of all together, and `clipvalue` each value.
    With `use_ema`, `fit` ends with a moving average of the weights.

    A subclass of the user's implements `build` and `update_step`; a built-in one `_slot_groups` and `_rule`.
    """

    _legacy = False
    _skips_rows = False  # those that a sparse gradient leaves out
    _stepping = False
    ema_overwrite_frequency: int | None = None  # for older pickles
    _unstored: ClassVar[tuple[str, ...]] = (
        "weight_decay", "clipnorm", "clipvalue", "global_clipnorm", "use_ema", "ema_momentum",
        "ema_overwrite_frequency", "jit_compile",
    )  # fmt: skip

    @hints("jit_compile", "is_legacy_optimizer")
    def __init__(
        self, name: str | None = None, weight_decay: float | None = None, clipnorm: float | None = None,
        clipvalue: float | None = None, global_clipnorm: float | None = None, use_ema: bool = False,
        ema_momentum: float = 0.99, ema_overwrite_frequency: int | None = None, jit_compile: bool = True, *,
        lr: Rate | None = None, decay: float | None = None, is_legacy_optimizer: bool = False,
    ) -> None:  # fmt: skip
        if clipnorm is not None and global_clipnorm is not None:
            raise ValueError("At most one of `clipnorm` and `global_clipnorm` can be set.")
        if decay is not None and not self._legacy:
            raise ValueError(
                "`decay` is deprecated in the new Keras optimizer. Use a schedule, or `optimizers.legacy`."
            )
        if lr is not None and not self._legacy:
            warnings.warn("`lr` is ignored by the new Keras optimizers: use `learning_rate`.", stacklevel=3)
        self.name = self._name = name or type(self).__name__
        self.weight_decay, self.decay, self.use_ema, self.ema_momentum = (
            weight_decay,
            decay or 0.0,
            use_ema,
            ema_momentum,
        )
        self.ema_overwrite_frequency = ema_overwrite_frequency
        self.clipnorm, self.clipvalue, self.global_clipnorm = clipnorm, clipvalue, global_clipnorm
        self._old_spelling = lr if self._legacy else None
        self._learning_rate: Any = None
        self._iterations: Variable | None = None
        self._variables: list[Variable] = []
        self._slots: dict[int, dict[str, Variable]] = {}
        self._averages: dict[int, Variable] = {}
        self._known: list[Variable] = []  # keeps the variables alive, since their ids are keys
        self._undecayed: set[int] = set()
        self._undecayed_names: Sequence[str] = ()
        self._index_dict: dict[int, int] = {}
        self._built = False

    def __setstate__(self, state: Options) -> None:
        """The tables are keyed by the ids of the variables, which are others in a copy."""
        vars(self).update(state)
        if "_known" in state:
            new_ids = dict(zip(self._slots, map(id, self._known), strict=True))
            self._slots = {new_ids[old]: slots for old, slots in self._slots.items()}
            self._averages = {new_ids[old]: average for old, average in self._averages.items()}
            self._index_dict = {new_ids[old]: place for old, place in self._index_dict.items() if old in new_ids}
            self._undecayed = {new_ids[old] for old in self._undecayed if old in new_ids}

    def _new_variable(self, value: TensorLike | Callable[[], Tensor], name: str, dtype: AnyDType) -> Variable:
        with tf.init_scope(), tf.name_scope(""):
            return _sessions.track(tf.Variable(value, False, name=name, dtype=dtype))

    def _build_learning_rate(self, rate: Rate) -> Any:
        rate = rate if self._old_spelling is None else self._old_spelling
        if callable(rate) or tf.is_tensor(rate):
            return rate
        with only_on(HOST):  # each step reads it as a number
            return self._new_variable(float(rate), "learning_rate", Settings.floatx)

    @property
    def iterations(self) -> Variable:
        if (count := self._iterations) is None:
            self.iterations = count = self._new_variable(0, "iter" if self._legacy else "iteration", "int64")
        return count

    @iterations.setter
    def iterations(self, variable: Variable) -> None:
        self._variables[: self._iterations is not None] = [variable]
        self._iterations = variable

    def _current_rate(self, *, of_last_step: bool = False) -> Any:
        rate = self._learning_rate
        if isinstance(rate, schedules.LearningRateSchedule):
            with only_on(HOST):
                return tf.autograph.inner(rate)(tf.maximum(self.iterations - 1, 0) if of_last_step else self.iterations)
        return rate() if callable(rate) else rate

    def _decayed_lr(self, dtype: AnyDType = "float32") -> Tensor:
        return tf.cast(self._current_rate(), dtype) / (1 + self.decay * tf.cast(self.iterations, dtype))

    @property
    def learning_rate(self) -> Any:
        if self._legacy and isinstance(self._learning_rate, schedules.LearningRateSchedule):
            return self._learning_rate
        return self._current_rate(of_last_step=not self._stepping)

    @learning_rate.setter
    def learning_rate(self, rate: Rate) -> None:
        if not isinstance(self._learning_rate, tf.Variable) or callable(rate):
            self._old_spelling = None
            self._learning_rate = self._build_learning_rate(rate)
        elif tf.is_tensor(rate):
            self._learning_rate.assign(tf.cast(rate, self._learning_rate.dtype))
        else:
            _sessions.batch_set_value([(self._learning_rate, rate)])

    lr = learning_rate

    def _slot_groups(self) -> list[dict[str, float]]:
        """The names of the slots with their first values. Those of one group alternate in the list of variables."""
        return []

    def _rule(self, rows: Rows, step: int, **common: Unpack[Rates]) -> None:
        raise NotImplementedError(f"{type(self).__name__} must implement `update_step`.")

    def _rule_on_rows(self, row: Sequence[BaseTensor], indices: EagerTensor, step: int, lr: float) -> None:
        rules.on_rows(self._rule, row, indices, step=step, lr=lr)

    def _var_key(self, variable: Variable) -> int:
        return id(variable)

    def add_variable(
        self, shape: ShapeLike, dtype: AnyDType = None, initializer: Identifier = "zeros", name: str | None = None
    ) -> Variable:
        """Make a variable that the optimizer keeps and saves."""
        dtype = tf.as_dtype(dtype or Settings.floatx)
        value = partial(initializers.get(initializer), tf.TensorShape(() if shape is None else shape), dtype=dtype)
        self.iterations  # noqa: B018 (it comes first among the variables)
        self._variables.append(self._new_variable(value, name or "Variable", dtype))
        return self._variables[-1]

    def add_variable_from_reference(
        self, model_variable: Variable, variable_name: str, shape: ShapeLike = None, initial_value: Any = None
    ) -> Variable:
        owner, dtype = model_variable.name.removesuffix(":0"), model_variable.dtype
        name = f"{self.name}/{owner}/{variable_name}" if self._legacy else f"{self.name}/{variable_name}/{owner}"
        if initial_value is None or isinstance(initial_value, float):
            number, sizes = initial_value or 0.0, model_variable.shape if shape is None else shape

            def initial_value() -> Tensor:
                return tf.fill(sizes, tf.constant(number, dtype))

        with beside(model_variable):
            self._variables.append(self._new_variable(initial_value, name, dtype))
        return self._variables[-1]

    def build(self, var_list: Sequence[Variable]) -> None:
        self.iterations  # noqa: B018 (it comes first among the variables)
        fresh = [variable for variable in var_list if id(variable) not in self._slots]
        self._index_dict |= {id(variable): len(self._known) + place for place, variable in enumerate(fresh)}
        self._known += fresh
        self._slots |= {id(variable): {} for variable in fresh}
        groups = self._slot_groups()
        if self._legacy:
            groups = [{name: x} for group in groups for name, x in group.items()]
        for group in groups:
            for variable in fresh:
                for name, value in group.items():
                    self._slots[id(variable)][name] = self.add_variable_from_reference(
                        variable, name, None, float(value)
                    )
        for variable in fresh if self.use_ema else ():
            self._averages[id(variable)] = self.add_variable_from_reference(variable, "average", None, variable)

    def get_slot(self, var: Variable, slot_name: str) -> Variable:
        return self._slots[id(var)][slot_name]

    def get_slot_names(self) -> list[str]:
        return [name for group in self._slot_groups() for name in group]

    def exclude_from_weight_decay(
        self, var_list: Iterable[Variable] | None = None, var_names: Sequence[str] | None = None
    ) -> None:
        self._undecayed, self._undecayed_names = set(map(id, var_list or ())), var_names or ()

    def _decays(self, variable: Variable) -> bool:
        if not self.weight_decay or id(variable) in self._undecayed:
            return False
        return not any(re.search(pattern, variable.name) for pattern in self._undecayed_names)

    def _clipped(self, grads: list[tf.Tensor | tf.IndexedSlices]) -> list[tf.Tensor | tf.IndexedSlices]:
        def by_value(grads: list[tf.Tensor | tf.IndexedSlices]) -> list[tf.Tensor | tf.IndexedSlices]:
            limit = self.clipvalue or 0.0
            return [on_values(lambda x: tf.clip_by_value(x, -limit, limit), x) for x in grads]

        def by_norm(grads: list[tf.Tensor | tf.IndexedSlices]) -> list[tf.Tensor | tf.IndexedSlices]:
            if self.clipnorm:
                return [on_values(lambda x: tf.clip_by_norm(x, self.clipnorm), x) for x in grads]
            return tf.clip_by_global_norm(grads, self.global_clipnorm or 0.0)[0]

        steps = [by_norm] * bool(self.clipnorm or self.global_clipnorm) + [by_value] * bool(self.clipvalue)
        for clip in steps if is_release_1() else reversed(steps) if self._legacy else steps[:1]:
            grads = clip(grads)
        return grads

    def _require_slots(self, pairs: Sequence[tuple[AnyTensor, Variable]]) -> None:
        variables = [variable for grad, variable in pairs if grad is not None]
        if not all(id(variable) in self._slots for variable in variables):
            with BUILDING:
                self.build(variables if self._legacy else [variable for _, variable in pairs])

    def apply_gradients(
        self, grads_and_vars: Iterable[tuple[AnyTensor, Variable]], name: str | None = None,
        skip_gradients_aggregation: bool = False, *, experimental_aggregate_gradients: bool = True,
    ) -> Effect:  # fmt: skip
        """Take one step, given pairs of a gradient and its variable."""
        given = aggregated(grads_and_vars, skip_gradients_aggregation or not experimental_aggregate_gradients)
        pairs = [pair for pair in given if pair[0] is not None]
        if given and not pairs:
            raise ValueError(f"No gradients provided for any variable: {[variable.name for _, variable in given]}.")
        if len(pairs) < len(given):
            missing = [variable.name for grad, variable in given if grad is None]
            warnings.warn(f"Gradients do not exist for variables {missing} when minimizing the loss.", stacklevel=2)
        variables = [variable for _, variable in pairs]
        self._require_slots(given)
        grads = self._clipped([on_values(partial(tf.convert_to_tensor, dtype=x.dtype), grad) for grad, x in pairs])
        if type(self).update_step is Optimizer.update_step:
            indices = [x.indices if self._skips_rows and isinstance(x, tf.IndexedSlices) else None for x in grads]
            whole = list(map(_whole, grads, variables))
            done: list[Effect] = [
                _update(self, tuple(variables), whole, indices, self.iterations, self._current_rate())
            ]
        else:
            done = self._update_one_by_one(grads, variables)
        with tf.control_dependencies(done):
            limited = [x.assign(x.constraint(x)) for x in variables if x.constraint is not None]
            with tf.control_dependencies(limited):
                return self.iterations.assign_add(1)

    def _update_one_by_one(self, grads: list[tf.Tensor | tf.IndexedSlices], variables: list[Variable]) -> list[Effect]:
        """By the user's `update_step`, to which weight decay and averaging are added."""
        self._stepping = True
        try:
            for variable in filter(self._decays, variables):
                variable.assign_sub(variable * (self.weight_decay or 0.0) * tf.cast(self.learning_rate, variable.dtype))
            done = [self.update_step(_whole(grad, x), x) for grad, x in zip(grads, variables, strict=True)]
            return [*done, _average_after(self, tuple(variables), self.iterations)] if self.use_ema else done
        finally:
            self._stepping = False

    def update_step(self, gradient: tf.Tensor | tf.IndexedSlices, variable: Variable) -> Effect:
        """Move one variable. A subclass of a built-in optimizer may call this from its own."""
        return _update_one(self, variable, _whole(gradient, variable), self.iterations, self._current_rate())

    def compute_gradients(
        self, loss: Tensor | Callable[[], Tensor], var_list: Trained, tape: tf.GradientTape | None = None
    ) -> list[tuple[Gradient | None, Variable]]:
        if callable(loss):
            with (tape := tape or tape_for(self)):
                tape.watch([] if callable(var_list) else var_list)
                loss = loss()
        elif tape is None:
            raise ValueError("`tape` is required when `loss` is a tensor and not a function.")
        variables = tf.nest.flatten(var_list() if callable(var_list) else var_list)
        return list(zip(tape.gradient(loss, variables), variables, strict=True))

    def minimize(
        self,
        loss: Tensor | Callable[[], Tensor],
        var_list: Trained,
        tape: tf.GradientTape | None = None,
        name: str | None = None,
    ) -> Effect:
        """Take one step. `loss` is a function, or a tensor that was computed under the `tape`."""
        return self.apply_gradients(self.compute_gradients(loss, var_list, tape))

    def get_gradients(self, loss: Operators, params: Sequence[Variable]) -> list[Gradient | None]:
        return list(tf.gradients(loss, params))

    def get_updates(self, loss: Any, params: Any, *older: Operators) -> list[Effect]:
        """The ops of one step in a 1.x graph. Before Keras 2.0.7 its arguments were (params, constraints, loss)."""
        if older:
            if params:
                raise UnsupportedError("pangrad's `get_updates` takes no `constraints`: give those to the layers.")
            params, (loss,) = loss, older
        return [self.apply_gradients(zip(self.get_gradients(loss, params), params, strict=True))]

    def finalize_variable_values(self, var_list: Iterable[Variable]) -> None:
        for variable in var_list:
            if id(variable) in self._averages:
                variable.assign(self._averages[id(variable)])

    @property
    def variables(self) -> _CallableList:
        if not self._legacy:
            self.iterations  # noqa: B018 (made on first use)
        return _CallableList(self._in_keras_order())

    def _in_keras_order(self) -> list[Variable]:
        """`_variables` has the order of pangrad's older files. Keras has the averages straight after the count."""
        averages = set(map(id, self._averages.values()))
        return self._variables[:1] + sorted(self._variables[1:], key=lambda x: id(x) not in averages)

    weights = variables

    def get_weights(self) -> list[np.ndarray]:
        return _sessions.batch_get_value(self.variables)

    def _completed(self, weights: list[np.ndarray]) -> list[np.ndarray]:
        """Older Keras stored no count for some optimizers, and unused slots for Adam."""
        wanted = len(self.variables)
        if self._legacy and len(weights) == wanted - 1:
            return [np.zeros((), np.int64), *weights]
        return weights[:wanted] if self._legacy and len(weights) == wanted + len(self._known) else weights

    def set_weights(self, weights: Iterable[ArrayLike]) -> None:
        weights = self._completed([np.asarray(x) for x in weights])
        if [x.shape.sizes for x in self.variables] != [x.shape for x in weights]:
            raise ValueError(f"The {len(weights)} arrays don't fit the {len(self.variables)} variables of {self.name}.")
        _sessions.batch_set_value(zip(self.variables, weights, strict=True))

    def _checkpoint_children(self) -> dict[str, object]:
        if self._legacy:
            children = {"iter": self.iterations, "learning_rate": self._learning_rate}
        else:
            children = {
                "_variables": self._variables,
                "_iterations": self.iterations,
                "_learning_rate": self._learning_rate,
            }
        return {name: child for name, child in children.items() if isinstance(child, tf.Variable | list)}

    def _checkpoint_slots(self) -> list[tuple[str, Variable, Variable]]:
        known = self._known if self._legacy else []
        return [(name, variable, slot) for variable in known for name, slot in self._slots[id(variable)].items()]

    def _serialize_hyperparameter(self, value: object) -> Any:
        if callable(value) and not isinstance(value, schedules.LearningRateSchedule):
            value = value()
        return plain(_sessions.batch_get_value([value])[0])

    def _number(self, name: str) -> float:
        """The present value of a Hyperparameter."""
        value = vars(self)[name]
        return value if isinstance(value, int | float) else self._serialize_hyperparameter(value)

    def _option(self, name: str) -> object:
        if isinstance(getattr(type(self), name, None), Hyperparameter):
            return self._number(name)
        return self._serialize_hyperparameter(self._learning_rate) if name == "learning_rate" else super()._option(name)

    def get_config(self) -> Options:
        config = super().get_config()
        clipping = {name: getattr(self, name) for name in ("clipnorm", "global_clipnorm", "clipvalue")}
        if self._legacy:
            return config | {name: limit for name, limit in clipping.items() if limit} | {"decay": self.decay}
        averaging: Options = {"use_ema": self.use_ema, "ema_momentum": self.ema_momentum}
        averaging |= {"ema_overwrite_frequency": self.ema_overwrite_frequency}
        return config | clipping | averaging | {"weight_decay": self.weight_decay, "is_legacy_optimizer": False}

    @classmethod
    def from_config(cls, config: Config, custom_objects: CustomObjects = None) -> Self:
        if isinstance(rate := config.get("learning_rate"), Mapping):
            config = {**config, "learning_rate": schedules.deserialize(rate, custom_objects)}
        return cls(**config)


class _CallableList(list[Variable]):
    """`variables` is a property in 2.15 and a method before."""

    def __call__(self) -> list[Variable]:
        return list(self)
