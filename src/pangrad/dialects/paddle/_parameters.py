"""Making parameters."""

from __future__ import annotations

import dataclasses
from typing import Any

from pangrad import ops
from pangrad.dialects.paddle._registry import integers
from pangrad.dialects.paddle._tensor import Parameter
from pangrad.dialects.paddle._types import counted_name, engine_dtype


@dataclasses.dataclass
class ParamAttr:
    name: str | None = None
    initializer: Any = None
    learning_rate: float = 1.0
    regularizer: Any = None
    trainable: bool = True
    do_model_average: bool = True
    need_clip: bool = True


def _as_attributes(attr: Any) -> ParamAttr:
    if isinstance(attr, ParamAttr):
        return attr
    if attr is None or attr is True:
        return ParamAttr()
    if isinstance(attr, str):
        return ParamAttr(attr)
    if callable(attr):
        return ParamAttr(initializer=attr)
    raise TypeError(f"A parameter's attr is a ParamAttr, a name, an initializer or False, not {attr!r}.")


def new_parameter(owner: str, shape: Any, dtype: Any, attr: Any, is_bias: bool, default_initializer: Any) -> Any:
    """A parameter named after its `owner`, or None if `attr` is False."""
    from pangrad.dialects.paddle.nn import initializer

    if attr is False:
        return None
    attr = _as_attributes(attr)
    values = ops.empty(integers(shape), dtype=engine_dtype(dtype))
    parameter = Parameter._sharing(values, requires_grad=False)
    parameter.name = attr.name or counted_name(f"{owner}.{'b' if is_bias else 'w'}")
    parameter.regularizer, parameter.need_clip = attr.regularizer, attr.need_clip
    parameter.optimize_attr = {"learning_rate": attr.learning_rate}
    fallback = initializer.Constant() if is_bias else initializer.XavierUniform()
    (attr.initializer or initializer.global_defaults[is_bias] or default_initializer or fallback)(parameter)
    parameter.trainable = attr.trainable
    return parameter


def create_parameter(
    shape: Any,
    dtype: Any,
    name: str | None = None,
    attr: Any = None,
    is_bias: bool = False,
    default_initializer: Any = None,
) -> Any:
    owner = counted_name("create_parameter")
    return new_parameter(owner, shape, dtype, name if attr is None else attr, is_bias, default_initializer)
