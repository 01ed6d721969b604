"""Work on all of a model's parameters at once."""

from __future__ import annotations

import functools
from collections.abc import Callable, Sequence
from typing import Any

from pangrad import ops
from pangrad.dialects.paddle._tensor import Parameter, own
from pangrad.dialects.paddle.nn._weighted import Linear, _ConvTranspose
from pangrad.ops import norms
from pangrad.optim import clipping
from pangrad.optim.clipping import clip_grad_value_

__all__ = [
    "spectral_norm",
    "weight_norm",
    "clip_grad_norm_",
    "clip_grad_value_",
    "parameters_to_vector",
    "vector_to_parameters",
]


def clip_grad_norm_(parameters: Any, max_norm: float, norm_type: float = 2.0) -> Any:
    return own(clipping.clip_norm_(clipping.gradients_of(parameters), max_norm, order=float(norm_type), eps=1e-6))


def parameters_to_vector(parameters: Sequence[Any], name: str | None = None) -> Any:
    return ops.concat([ops.flatten(parameter) for parameter in parameters])


def vector_to_parameters(vec: Any, parameters: Sequence[Any], name: str | None = None) -> None:
    for parameter, part in zip(parameters, ops.split(vec, list(map(ops.size, parameters))), strict=True):
        parameter.set_value(ops.reshape(part, parameter.shape))


def _recompute(name: str, compute: Callable[[Any], Any], layer: Any, inputs: Any = None) -> None:
    vars(layer)[name] = compute(layer)


def _derive(layer: Any, name: str, compute: Callable[[Any], Any]) -> Any:
    """Make the weight `name` a function of the layer's other members, worked out before each call."""
    delattr(layer, name)
    _recompute(name, compute, layer)
    layer.register_forward_pre_hook(functools.partial(_recompute, name, compute))
    return layer


def weight_norm(layer: Any, name: str = "weight", dim: int | None = 0) -> Any:
    weight = getattr(layer, name)
    with ops.no_grad():
        length = norms.norm_except(weight, dim)
    shape = ops.shape(length)
    layer.add_parameter(f"{name}_v", weight)
    layer.add_parameter(f"{name}_g", Parameter._sharing(ops.copy(ops.reshape(length, () if dim is None else -1))))

    def compute(layer: Any) -> Any:
        return norms.weight_norm(getattr(layer, f"{name}_v"), ops.reshape(getattr(layer, f"{name}_g"), shape), dim)

    return _derive(layer, name, compute)


def spectral_norm(
    layer: Any, name: str = "weight", n_power_iterations: int = 1, eps: float = 1e-12, dim: int | None = None
) -> Any:
    weight = layer.add_parameter(f"{name}_orig", getattr(layer, name))
    axis = int(isinstance(layer, Linear | _ConvTranspose)) if dim is None else dim
    for side, size in (("u", weight.shape[axis]), ("v", weight.size // weight.shape[axis])):
        layer.register_buffer(
            f"{name}_{side}", own(norms.unit(ops.random.normal((size,), dtype=ops.dtype(weight)), eps))
        )

    def compute(layer: Any) -> Any:
        members = (getattr(layer, f"{name}_{part}") for part in ("orig", "u", "v"))
        return norms.spectral_norm(*members, axis=axis, iterations=n_power_iterations * layer.training, eps=eps)

    return _derive(layer, name, compute)
