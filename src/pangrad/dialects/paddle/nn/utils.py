"""Work on all of a model's parameters at once."""

from __future__ import annotations

import functools
from collections.abc import Callable, Iterable, Sequence

from pangrad import ops
from pangrad.dialects.kit import public
from pangrad.dialects.paddle._tensor import Parameter, Tensor, own
from pangrad.dialects.paddle.nn._base import Layer
from pangrad.dialects.paddle.nn._convolution import _ConvTranspose
from pangrad.dialects.paddle.nn._linear import Linear
from pangrad.ops import norms
from pangrad.optim import clipping

__all__ = [
    "clip_grad_norm_", "clip_grad_value_", "parameters_to_vector", "remove_weight_norm", "spectral_norm",
    "vector_to_parameters", "weight_norm",
]  # fmt: skip


@public
def clip_grad_norm_(parameters: Tensor | Iterable[Tensor], max_norm: float, norm_type: float = 2.0) -> Tensor:
    """Scale the gradients down in place, to a joint norm of at most `max_norm`. Returns the norm that they had."""
    return own(clipping.clip_norm_(clipping.gradients_of(parameters), max_norm, order=float(norm_type), eps=1e-6))


@public
def clip_grad_value_(parameters: Tensor | Iterable[Tensor], clip_value: float) -> None:
    """Keep each element of the gradients within `clip_value` of zero, in place."""
    clipping.clip_grad_value_(parameters, clip_value)


@public
def parameters_to_vector(parameters: Sequence[Tensor], name: str | None = None) -> Tensor:
    """All the parameters' elements in one vector."""
    return ops.concat([ops.flatten(parameter) for parameter in parameters])


@public
def vector_to_parameters(vec: Tensor, parameters: Sequence[Tensor], name: str | None = None) -> None:
    """Write a vector from `parameters_to_vector` back into the parameters."""
    for parameter, part in zip(parameters, ops.split(vec, list(map(ops.size, parameters))), strict=True):
        parameter.set_value(ops.reshape(part, parameter.shape))


def _recompute(name: str, compute: Callable[[Layer], Tensor], layer: Layer, _inputs: object = None) -> None:
    vars(layer)[name] = compute(layer)


def _derive(layer: Layer, name: str, compute: Callable[[Layer], Tensor]) -> Layer:
    """Make the weight `name` a function of the layer's other members, worked out before each call."""
    delattr(layer, name)
    _recompute(name, compute, layer)
    layer.register_forward_pre_hook(functools.partial(_recompute, name, compute))
    return layer


@public
def weight_norm(layer: Layer, name: str = "weight", dim: int | None = 0) -> Layer:
    """Make a layer learn the length and the direction of its weight apart."""
    weight = getattr(layer, name)
    with ops.no_grad():
        length = norms.norm_except(weight, dim)
    shape = ops.shape(length)
    direction, magnitude = f"{name}_v", f"{name}_g"
    layer.add_parameter(direction, weight)
    layer.add_parameter(magnitude, Parameter._sharing(ops.copy(ops.reshape(length, () if dim is None else -1))))

    def compute(layer: Layer) -> Tensor:
        return norms.weight_norm(getattr(layer, direction), ops.reshape(getattr(layer, magnitude), shape), dim)

    return _derive(layer, name, compute)


@public
def remove_weight_norm(layer: Layer, name: str = "weight") -> Layer:
    """Undo `weight_norm`: the weight becomes a parameter again, with the value that it has now."""
    for key, hook in list(layer._forward_pre_hooks.items()):
        if isinstance(hook, functools.partial) and hook.args[0] == name and f"{name}_g" in layer._parameters:
            del layer._forward_pre_hooks[key], vars(layer)[name]
            value = ops.detach(hook.args[1](layer))
            del layer._parameters[f"{name}_g"]
            layer.add_parameter(name, layer._parameters.pop(f"{name}_v")).set_value(value)
            return layer
    raise ValueError(f"{type(layer).__name__} has no weight_norm on {name!r}.")


@public
def spectral_norm(
    layer: Layer, name: str = "weight", n_power_iterations: int = 1, eps: float = 1e-12, dim: int | None = None
) -> Layer:
    """Make a layer divide its weight by an estimate of its largest singular value."""
    original, left, right = f"{name}_orig", f"{name}_u", f"{name}_v"
    weight = layer.add_parameter(original, getattr(layer, name))
    axis = int(isinstance(layer, Linear | _ConvTranspose)) if dim is None else dim
    for side, size in ((left, weight.shape[axis]), (right, weight.size // weight.shape[axis])):
        layer.register_buffer(side, own(norms.unit(ops.random.normal((size,), dtype=ops.dtype(weight)), eps)))

    def compute(layer: Layer) -> Tensor:
        members = (getattr(layer, member) for member in (original, left, right))
        return norms.spectral_norm(*members, axis=axis, iterations=n_power_iterations * layer.training, eps=eps)

    return _derive(layer, name, compute)
