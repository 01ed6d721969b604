"""Functions of all of a model's parameters at once."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable

from pangrad import ops
from pangrad.dialects.kit import public
from pangrad.dialects.torch._tensor import Tensor, own
from pangrad.dialects.torch.nn.utils._weights import M
from pangrad.optim import clipping
from pangrad.optim.clipping import Tensors


@public(hints=("foreach",))
def get_total_norm(
    tensors: Tensors, norm_type: float = 2.0, error_if_nonfinite: bool = False, foreach: bool | None = None
) -> Tensor:
    """The norm of all the tensors' elements together."""
    norm = own(clipping.total_norm(tensors, float(norm_type)))
    if error_if_nonfinite and not math.isfinite(norm):
        raise RuntimeError(f"The total norm of order {norm_type} is non-finite, so the gradients can't be clipped.")
    return norm


@public(hints=("foreach",))
def clip_grads_with_norm_(
    parameters: Tensors, max_norm: float, total_norm: Tensor, foreach: bool | None = None
) -> None:
    """Scale the gradients down by `max_norm / total_norm`, if that is below 1."""
    clipping.scale_to_norm_(clipping.gradients_of(parameters), float(max_norm), total_norm, eps=1e-6)


@public(hints=("foreach",))
def clip_grad_norm_(
    parameters: Tensors,
    max_norm: float,
    norm_type: float = 2.0,
    error_if_nonfinite: bool = False,
    foreach: bool | None = None,
) -> Tensor:
    """Scale the gradients down together until their norm is at most `max_norm`. Returns their norm before that."""
    grads = clipping.gradients_of(parameters)
    with ops.no_grad():
        norm = get_total_norm(grads, norm_type, error_if_nonfinite)
    clipping.scale_to_norm_(grads, float(max_norm), norm, eps=1e-6)
    return norm


clip_grad_norm = public.alias("clip_grad_norm", clip_grad_norm_)


@public(hints=("foreach",))
def clip_grad_value_(parameters: Tensors, clip_value: float, foreach: bool | None = None) -> None:
    """Limit each element of the gradients to lie within `clip_value` of zero."""
    clipping.clip_grad_value_(parameters, float(clip_value))


@public
def parameters_to_vector(parameters: Iterable[Tensor]) -> Tensor:
    """All the parameters' elements, end to end."""
    return ops.concat(list(parameters), axis=None)


@public
def vector_to_parameters(vec: Tensor, parameters: Iterable[Tensor]) -> None:
    """Make the parameters views of consecutive parts of `vec`."""
    start = 0
    for parameter in parameters:
        part = ops.slice_axis(ops.detach(vec), 0, start, start + ops.size(parameter))
        ops.rebind(parameter, ops.reshape(part, ops.shape(parameter)))
        start += ops.size(parameter)


@public
def skip_init(module_cls: Callable[..., M], *args: object, **kwargs: object) -> M:
    """A module whose initial values are unspecified, and which took no numbers from the seeded stream."""
    with ops.random.drawing_from(ops.random.Generator(0)):
        return module_cls(*args, **kwargs)
