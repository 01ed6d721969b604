"""Gradients."""

from __future__ import annotations

from typing import Any

from pangrad import ops
from pangrad.dialects.declare import lazy
from pangrad.dialects.torch._tensor import Tensor
from pangrad.dialects.torch.autograd.anomaly_mode import detect_anomaly, set_detect_anomaly
from pangrad.dialects.torch.autograd.function import Function
from pangrad.dialects.torch.autograd.grad_mode import enable_grad, inference_mode, no_grad, set_grad_enabled

lazy(__name__, {"._checking": ["GradcheckError", "gradcheck", "gradgradcheck"]})


class _VariableType(type):
    def __call__(cls, data: Tensor, requires_grad: bool = False, volatile: bool = False) -> Any:
        if not isinstance(data, Tensor):
            raise TypeError(f"A Variable's data must be a tensor, not {type(data).__name__}.")
        return ops.set_requires_grad(data.detach(), requires_grad)

    def __instancecheck__(cls, instance: Any) -> bool:
        return isinstance(instance, Tensor)


class Variable(metaclass=_VariableType):
    """From before tensors had gradients of their own. It gives a plain tensor."""


def backward(
    tensors: Any,
    grad_tensors: Any = None,
    retain_graph: bool | None = None,
    create_graph: bool = False,
    *,
    inputs: Any = None,
) -> None:
    ops.backward(tensors, grad_tensors, retain_graph=retain_graph, create_graph=create_graph, inputs=inputs)


def grad(
    outputs: Any,
    inputs: Any,
    grad_outputs: Any = None,
    retain_graph: bool | None = None,
    create_graph: bool = False,
    only_inputs: bool = True,
    allow_unused: bool | None = None,
    materialize_grads: bool = False,
) -> tuple[Any, ...]:
    inputs = [inputs] if isinstance(inputs, Tensor) else list(inputs)
    lenient = bool(allow_unused or materialize_grads)
    found = ops.gradients(
        outputs, inputs, grad_outputs, retain_graph=retain_graph, create_graph=create_graph, allow_unused=lenient
    )
    pairs = zip(found, inputs, strict=True)
    return tuple(ops.zeros_like(x) if slope is None and materialize_grads else slope for slope, x in pairs)
