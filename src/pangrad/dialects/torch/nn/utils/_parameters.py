"""Functions of all of a model's parameters at once."""

from __future__ import annotations

import math
from collections.abc import Iterable
from typing import Any

from pangrad import ops
from pangrad.core.tensor import BaseTensor
from pangrad.dialects.torch._tensor import own
from pangrad.optim import clipping
from pangrad.optim.clipping import Tensors

# `foreach` only chooses between implementations.


def get_total_norm(
    tensors: Tensors, norm_type: float = 2.0, error_if_nonfinite: bool = False, foreach: bool | None = None
) -> Any:
    norm = own(clipping.total_norm(tensors, float(norm_type)))
    if error_if_nonfinite and not math.isfinite(norm):
        raise RuntimeError(f"The total norm of order {norm_type} is non-finite, so the gradients can't be clipped.")
    return norm


def clip_grads_with_norm_(parameters: Tensors, max_norm: float, total_norm: Any, foreach: bool | None = None) -> None:
    clipping.scale_to_norm_(clipping.gradients_of(parameters), float(max_norm), total_norm, eps=1e-6)


def clip_grad_norm_(
    parameters: Tensors,
    max_norm: float,
    norm_type: float = 2.0,
    error_if_nonfinite: bool = False,
    foreach: bool | None = None,
) -> Any:
    grads = clipping.gradients_of(parameters)
    with ops.no_grad():
        norm = get_total_norm(grads, norm_type, error_if_nonfinite)
    clipping.scale_to_norm_(grads, float(max_norm), norm, eps=1e-6)
    return norm


def clip_grad_value_(parameters: Tensors, clip_value: float, foreach: bool | None = None) -> None:
    clipping.clip_grad_value_(parameters, float(clip_value))


def parameters_to_vector(parameters: Iterable[BaseTensor]) -> Any:
    return ops.concat(list(parameters), axis=None)


def vector_to_parameters(vec: BaseTensor, parameters: Iterable[BaseTensor]) -> None:
    start = 0
    for parameter in parameters:
        part = ops.slice_axis(ops.detach(vec), 0, start, start + ops.size(parameter))
        ops.rebind(parameter, ops.reshape(part, ops.shape(parameter)))
        start += ops.size(parameter)


def skip_init(module_cls: type, *args: Any, **kwargs: Any) -> Any:
    """A module whose initial values are unspecified, and which took no numbers from the seeded stream."""
    with ops.random.drawing_from(ops.random.Generator(0)):
        return module_cls(*args, **kwargs)
