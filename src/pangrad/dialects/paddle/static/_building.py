"""How the dialect's functions and layers, and new inputs and parameters, enter a program."""

from __future__ import annotations

import dataclasses
import functools
import inspect
import math
from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

from pangrad import ops
from pangrad.core import trees
from pangrad.core.tensor import BaseTensor
from pangrad.dialects.kit import public
from pangrad.dialects.paddle import _tensor
from pangrad.dialects.paddle._mode import mode
from pangrad.dialects.paddle._types import counted_name, get_default_dtype
from pangrad.dialects.paddle.nn._parameters import Attr, as_attributes, new_parameter
from pangrad.dialects.paddle.nn.initializer import Filler
from pangrad.dialects.paddle.static._programs import (
    ANY_VALUE,
    Parameter,
    Variable,
    append,
    default_main_program,
    outline_for,
)
from pangrad.dialects.paddle.static._scopes import current_run, is_training
from pangrad.graph import deferred
from pangrad.nn import tree
from pangrad.ops.signatures import DTypeLike

if TYPE_CHECKING:
    from pangrad.dialects.paddle.nn._base import Layer


def belongs_to_program(arguments: object, *, static: bool | None) -> bool:
    """Whether a call is to be added to a program. Without tensors or variables, `static` decides."""
    if current_run.get() is not None or deferred.is_abstract():
        return False
    given = trees.leaves(arguments)
    if any(isinstance(x, Variable) for x in given):
        return True
    return bool(static) and not any(type(x) is _tensor.Tensor for x in given)


def apply(function: Callable[..., object], /, *args: object, **kwargs: object) -> Any:
    """Call a function of tensors as `fluid` does: in a program, unless the mode is known to be dynamic."""
    if belongs_to_program((args, kwargs), static=mode.static is not False):
        start_building()
        return append(function, args, kwargs)
    return function(*args, **kwargs)


class _Builder:
    def function(self, body: Callable[..., object], args: tuple[object, ...], kwargs: dict[str, object]) -> object:
        if not belongs_to_program((args, kwargs), static=mode.static):
            return body(*args, **kwargs)
        call = inspect.signature(body).bind(*args, **kwargs)
        call.apply_defaults()
        if body.__name__ == "increment":
            return call.args[0]._become(call.args[0] + call.args[1])
        if isinstance(output := call.arguments.get("output"), Variable):
            return output._become(call.args[0])
        if "training" in call.arguments:
            return append(functools.partial(_in_mode, body), kwargs=dict(call.arguments))
        return append(body, args, kwargs)

    def layer(self, layer: Layer, args: tuple[object, ...], kwargs: dict[str, object]) -> object:
        """One of ours is a single node. A program's own `forward` adds its nodes one by one."""
        ours = all(type(x).forward.__module__.startswith("pangrad.") for x in layer.sublayers(include_self=True))
        if not (ours and belongs_to_program((args, kwargs), static=False)):
            return tree.BaseModule.__call__(layer, *args, **kwargs)
        modes = [(x, x.training) for x in layer.sublayers(include_self=True)]
        slots = [(x._parameters, name) for x, _ in modes for name, value in x._parameters.items() if value is not None]
        forward = functools.partial(_with_weights, layer, modes, slots)
        return append(forward, (args, kwargs, [held[name] for held, name in slots]), prefix=layer.full_name())


def _in_mode(body: Callable[..., object], /, *, training: bool, **kwargs: object) -> object:
    return body(**kwargs, training=is_training(training))


def _with_weights(
    layer: Layer,
    modes: list[tuple[Layer, bool]],
    slots: list[tuple[dict[str, BaseTensor | None], str]],
    args: Sequence[BaseTensor],
    kwargs: Mapping[str, object],
    weights: list[BaseTensor | None],
) -> BaseTensor:
    """Call a layer with the scope's weights in the place of its own, and in the mode that it was added in."""

    def install(values: list[BaseTensor | None], flags: list[bool]) -> None:
        for (held, name), value in zip(slots, values, strict=True):
            held[name] = value
        for (member, _), flag in zip(modes, flags, strict=True):
            member.training = flag

    before = [held[name] for held, name in slots], [member.training for member, _ in modes]
    install(weights, [is_training(training) for _, training in modes])
    try:
        return tree.BaseModule.__call__(layer, *args, **kwargs)
    finally:
        install(*before)


def start_building() -> None:
    mode.builder = mode.builder or _Builder()


def parameter(
    owner: str,
    shape: Sequence[int],
    dtype: DTypeLike,
    attr: Attr,
    default: Filler | None = None,
    *,
    is_bias: bool = False,
) -> Any:
    """A parameter that is named after its `owner`, or None if `attr` is False. In dynamic mode, a tensor."""
    if attr is False:
        return None
    if min(shape, default=0) < 0:
        raise ValueError(f"{owner} would need a parameter of shape {list(shape)}. Declare the sizes of its input.")
    given = as_attributes(attr)
    named = dataclasses.replace(given, name=given.name or counted_name(f"{owner}.{'b' if is_bias else 'w'}"))
    make: Any = functools.partial(new_parameter, owner, list(shape), dtype, named, is_bias, default)
    program = default_main_program()
    if mode.static is False and not program._sources:
        return make()
    start_building()
    made = Parameter(program, str(named.name), outline_for(shape, dtype))
    made.trainable, made.need_clip, made.regularizer = named.trainable, named.need_clip, named.regularizer
    made.optimize_attr = {"learning_rate": named.learning_rate}
    made.do_model_average = named.do_model_average is not False
    return program.add_lasting(made, make)


def new_input(
    name: str, shape: Sequence[int | None], dtype: DTypeLike, levels: int, *, checked: bool = True
) -> Variable:
    program, outline = default_main_program(), outline_for(shape, dtype)
    lod = deferred.placeholder_like(ANY_VALUE, f"{name}'s sequence lengths") if levels else None
    variable = Variable(program, name, outline if checked else outline.with_shape(None), lod, levels)
    variable.is_data = variable._stopped = True
    program.add_source(variable)
    if not checked:
        variable._outline = outline
        program.declare(
            variable, deferred.Node(_fitting, (program._sources[name], outline.shape), like=outline).outputs()
        )
    return variable


def _fitting(x: _tensor.Tensor, declared: tuple[int | None, ...]) -> _tensor.Tensor:
    """Samples of another rank than was declared are reshaped, if they are as large."""
    sample = [size or -1 for size in declared[1:]]
    if x.ndim != len(declared) and x.ndim and declared and math.prod(x.shape[1:]) == math.prod(sample):
        return ops.reshape(x, (x.shape[0], *sample))
    return x


@public
def data(name: str, shape: Sequence[int | None], dtype: DTypeLike = None, lod_level: int = 0) -> Variable:
    """An input, which each run is fed. A size of None or -1 may be any. With a `lod_level`, its rows form sequences."""
    start_building()
    return new_input(name, shape, dtype or get_default_dtype(), lod_level)


@public
def create_parameter(
    shape: Sequence[int],
    dtype: DTypeLike,
    name: str | None = None,
    attr: Attr = None,
    is_bias: bool = False,
    default_initializer: Filler | None = None,
) -> Variable:
    """A parameter of the default program."""
    attr = name if attr is None else attr
    return parameter(counted_name("create_parameter"), shape, dtype, attr, default_initializer, is_bias=is_bias)


@public(hints=("force_cpu",))
def create_global_var(
    shape: Sequence[int],
    value: float,
    dtype: DTypeLike,
    persistable: bool = False,
    force_cpu: bool = False,
    name: str | None = None,
) -> Variable:
    """A variable that starts at `value`. If it is `persistable`, what one run assigns to it is there in the next."""
    start_building()
    program, outline = default_main_program(), outline_for(shape, dtype)

    def first_value() -> _tensor.Tensor:
        return _tensor.own(ops.full(tuple(shape), value, dtype=outline.dtype))

    if not persistable:
        return append(first_value, prefix=name)
    return program.add_lasting(Variable(program, name or counted_name("global_var"), outline), first_value)
