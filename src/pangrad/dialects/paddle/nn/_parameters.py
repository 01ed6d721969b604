"""Making parameters."""

from __future__ import annotations

import dataclasses
from typing import Any, TypeAlias

from pangrad import ops
from pangrad.dialects.kit import public
from pangrad.dialects.paddle._arguments import Ints, integers
from pangrad.dialects.paddle._places import PlaceLike, as_place
from pangrad.dialects.paddle._tensor import Parameter
from pangrad.dialects.paddle._types import counted_name, engine_dtype
from pangrad.dialects.paddle.nn import initializer
from pangrad.dialects.paddle.nn.initializer import Filler
from pangrad.dialects.paddle.regularizer import WeightDecayRegularizer
from pangrad.ops.signatures import DTypeLike


@dataclasses.dataclass
class ParamAttr:
    """How a layer makes and trains one parameter. `learning_rate` multiplies the optimizer's rate.

    Linear(4, 2, weight_attr=ParamAttr(initializer=Normal(0, 0.02), regularizer=L2Decay(1e-4)))
    """

    name: str | None = None
    initializer: Filler | None = None
    learning_rate: float = 1.0
    regularizer: WeightDecayRegularizer | None = None
    trainable: bool = True
    do_model_average: bool = True
    need_clip: bool = True


Attr: TypeAlias = ParamAttr | Filler | str | bool | None  # False leaves the parameter out


def as_attributes(attr: Attr) -> ParamAttr:
    if isinstance(attr, ParamAttr):
        return attr
    if attr is None or attr is True:
        return ParamAttr()
    if isinstance(attr, str):
        return ParamAttr(attr)
    if callable(attr):
        return ParamAttr(initializer=attr)
    raise TypeError(f"A parameter's attr is a ParamAttr, a name, an initializer or False, not {attr!r}.")


def new_parameter(
    owner: str,
    shape: Ints,
    dtype: DTypeLike,
    attr: Attr,
    is_bias: bool,
    default_initializer: Filler | None,
    device: PlaceLike = None,
) -> Parameter | None:
    """A parameter named after its `owner`, or None if `attr` is False."""
    if attr is False:
        return None
    attr = as_attributes(attr)
    values = ops.empty(integers(shape), dtype=engine_dtype(dtype), device=as_place(device)._device)
    parameter = Parameter._sharing(values, requires_grad=False)
    parameter.name = attr.name or counted_name(f"{owner}.{'b' if is_bias else 'w'}")
    parameter.regularizer, parameter.need_clip = attr.regularizer, attr.need_clip
    parameter.optimize_attr = {"learning_rate": attr.learning_rate}
    fallback = initializer.Constant() if is_bias else initializer.XavierUniform()
    (attr.initializer or initializer.global_defaults[is_bias] or default_initializer or fallback)(parameter)
    parameter.trainable = attr.trainable
    return parameter


@public
def create_parameter(
    shape: Ints,
    dtype: DTypeLike,
    name: str | None = None,
    attr: Attr = None,
    is_bias: bool = False,
    default_initializer: Filler | None = None,
) -> Any:
    """A parameter that belongs to no layer. By default a bias starts at zero, and a weight from `XavierUniform`."""
    owner = counted_name("create_parameter")
    return new_parameter(owner, shape, dtype, name if attr is None else attr, is_bias, default_initializer)
