"""Gradients, and functions with a backward of their own."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, ClassVar

from pangrad import ops
from pangrad.core.errors import AutogradError, UnsupportedError
from pangrad.core.state import state
from pangrad.core.tensor import BaseTensor
from pangrad.dialects.paddle._tensor import Tensor, own, seed_for
from pangrad.ops.autograd import grad_mode

__all__ = ["PyLayer", "PyLayerContext", "backward", "enable_grad", "grad", "no_grad", "set_grad_enabled"]


def listed(value: Any) -> list[Any]:
    """One thing or several, as a list; None as an empty one."""
    return [] if value is None else list(value) if isinstance(value, list | tuple) else [value]


def _seeds(outputs: list[Tensor], given: Any) -> list[Any]:
    seeds = listed(given) or [None] * len(outputs)
    if len(seeds) != len(outputs):
        raise ValueError(f"There are {len(outputs)} outputs, but {len(seeds)} gradients for them.")
    return list(map(seed_for, outputs, seeds))


def backward(tensors: Any, grad_tensors: Any = None, retain_graph: bool = False) -> None:
    outputs = listed(tensors)
    pairs = [pair for pair in zip(outputs, _seeds(outputs, grad_tensors), strict=True) if ops.requires_grad(pair[0])]
    if pairs:
        ops.backward(*zip(*pairs, strict=True), retain_graph=retain_graph)


def grad(
    outputs: Any,
    inputs: Any,
    grad_outputs: Any = None,
    retain_graph: bool | None = None,
    create_graph: bool = False,
    only_inputs: bool = True,
    allow_unused: bool = False,
    no_grad_vars: Any = None,
) -> list[Any]:
    if not only_inputs or listed(no_grad_vars):
        raise UnsupportedError("paddle.grad supports neither only_inputs=False nor no_grad_vars; use stop_gradient.")
    outputs = listed(outputs)
    found = ops.gradients(
        outputs,
        listed(inputs),
        _seeds(outputs, grad_outputs),
        retain_graph=retain_graph,
        create_graph=create_graph,
        allow_unused=allow_unused,
    )
    return [None if x is None else own(x) for x in found]


def no_grad(func: Any = None) -> Any:
    return grad_mode(False) if func is None else grad_mode(False)(func)


def enable_grad() -> grad_mode:
    return grad_mode(True)


class set_grad_enabled:
    """Takes effect at once; as a context, only until its end."""

    def __init__(self, mode: bool) -> None:
        self._previous, state.grad_enabled = state.grad_enabled, mode

    def __enter__(self) -> None:
        pass

    def __exit__(self, *exception: object) -> None:
        state.grad_enabled = self._previous


class PyLayerContext(ops.FunctionContext):
    def saved_tensor(self) -> tuple[Any, ...]:
        return self.saved_tensors

    def mark_not_inplace(self, *tensors: Tensor) -> None:
        """An input that forward returns is never taken as changed in place."""


class PyLayer:
    """Subclass it with static `forward` and `backward`. The latter returns a gradient for each input tensor."""

    forward: ClassVar[Callable[..., Any]]
    backward: ClassVar[Callable[..., Any]]
    _function: ClassVar[type[ops.Function]]

    def __init_subclass__(cls) -> None:
        def forward(context: Any, keywords: list[str], *inputs: Any) -> Any:
            context.__class__ = PyLayerContext
            context._are_tensors = [isinstance(x, BaseTensor) for x in inputs]
            count = len(inputs) - len(keywords)
            result = cls.forward(context, *inputs[:count], **dict(zip(keywords, inputs[count:], strict=True)))
            return tuple(result) if isinstance(result, list) else result

        def backward(context: Any, *grads: Any) -> Any:
            returned, wanted = listed(cls.backward(context, *grads)) or [None], sum(context._are_tensors)
            if len(returned) != wanted:
                raise AutogradError(f"{cls.__name__}.backward returned {len(returned)} gradients for {wanted} tensors.")
            return None, *(returned.pop(0) if is_tensor else None for is_tensor in context._are_tensors)

        methods = {"forward": staticmethod(forward), "backward": staticmethod(backward)}
        cls._function = type(cls.__name__, (ops.Function,), methods)

    @classmethod
    def apply(cls, *args: Any, **kwargs: Any) -> Any:
        return cls._function.apply(list(kwargs), *args, *kwargs.values())
