"""Work on all of a model's parameters at once."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from pangrad import ops
from pangrad.dialects.paddle._tensor import own
from pangrad.optim import clipping
from pangrad.optim.clipping import clip_grad_value_

__all__ = ["clip_grad_norm_", "clip_grad_value_", "parameters_to_vector", "vector_to_parameters"]


def clip_grad_norm_(parameters: Any, max_norm: float, norm_type: float = 2.0) -> Any:
    return own(clipping.clip_norm_(clipping.gradients_of(parameters), max_norm, order=float(norm_type), eps=1e-6))


def parameters_to_vector(parameters: Sequence[Any], name: str | None = None) -> Any:
    return ops.concat([ops.flatten(parameter) for parameter in parameters])


def vector_to_parameters(vec: Any, parameters: Sequence[Any], name: str | None = None) -> None:
    for parameter, part in zip(parameters, ops.split(vec, list(map(ops.size, parameters))), strict=True):
        parameter.set_value(ops.reshape(part, parameter.shape))
