"""Gradients, and functions with a backward of their own."""

from __future__ import annotations

import functools
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, ClassVar, ParamSpec, TypeAlias, overload

from pangrad import ops
from pangrad.core.errors import AutogradError, ShapeError, UnsupportedError
from pangrad.core.state import state
from pangrad.core.tensor import BaseTensor
from pangrad.dialects.kit import hints, public
from pangrad.dialects.paddle._tensor import Tensor, own, seed_for
from pangrad.graph.batching.jacobians import jacobians
from pangrad.ops.autograd import grad_mode
from pangrad.ops.composites import derivatives

if TYPE_CHECKING:
    from pangrad.dialects.paddle._arguments import T

    pass

__all__ = [
    "PyLayer", "PyLayerContext", "backward", "enable_grad", "grad", "hessian", "is_grad_enabled", "jacobian", "no_grad",
    "set_grad_enabled",
]  # fmt: skip


P = ParamSpec("P")
Tensors: TypeAlias = Tensor | Sequence[Tensor]


def listed(value: Any) -> list[Any]:
    """One thing or several, as a list; None as an empty one."""
    return [] if value is None else list(value) if isinstance(value, list | tuple) else [value]


def _seeds(outputs: list[Tensor], given: Tensors | None) -> list[BaseTensor]:
    seeds = listed(given) or [None] * len(outputs)
    if len(seeds) != len(outputs):
        raise ValueError(f"There are {len(outputs)} outputs, but {len(seeds)} gradients for them.")
    return list(map(seed_for, outputs, seeds))


@public
def backward(tensors: Tensors, grad_tensors: Tensors | None = None, retain_graph: bool = False) -> None:
    """Add the gradients of several tensors to the `grad` of the leaves. `grad_tensors` are ones by default."""
    outputs = listed(tensors)
    pairs = [pair for pair in zip(outputs, _seeds(outputs, grad_tensors), strict=True) if ops.requires_grad(pair[0])]
    if pairs:
        ops.backward(*zip(*pairs, strict=True), retain_graph=retain_graph)


@public
def grad(
    outputs: Tensors,
    inputs: Tensors,
    grad_outputs: Tensors | None = None,
    retain_graph: bool | None = None,
    create_graph: bool = False,
    only_inputs: bool = True,
    allow_unused: bool = False,
    no_grad_vars: Tensors | None = None,
    *,
    dump_backward_graph_path: str | None = None,
) -> list[Tensor | None]:
    """The gradients of `outputs` by each of `inputs`. With `create_graph` they can be differentiated again."""
    if not only_inputs or listed(no_grad_vars):
        raise UnsupportedError("paddle.grad supports neither only_inputs=False nor no_grad_vars; use stop_gradient.")
    if dump_backward_graph_path is not None:
        raise UnsupportedError("paddle.grad can't write its graph to a file: leave out dump_backward_graph_path.")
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


@overload
def no_grad(func: None = None) -> grad_mode: ...
@overload
def no_grad(func: Callable[P, T]) -> Callable[P, T]: ...
@public
def no_grad(func: Callable[P, T] | None = None) -> grad_mode | Callable[P, T]:
    """A context or decorator within which nothing is kept for gradients."""
    return grad_mode(False) if func is None else grad_mode(False)(func)


@public
def is_grad_enabled() -> bool:
    """Whether operations are being kept for gradients."""
    return ops.is_grad_enabled()


@public
def enable_grad() -> grad_mode:
    """A context or decorator that undoes `no_grad` within it."""
    return grad_mode(True)


class set_grad_enabled:
    """Switch gradients on or off. Takes effect at once; as a context, only until its end."""

    def __init__(self, mode: bool) -> None:
        self._previous, state.grad_enabled = state.grad_enabled, mode

    def __enter__(self) -> None:
        pass

    def __exit__(self, *exception: object) -> None:
        state.grad_enabled = self._previous


class PyLayerContext(ops.FunctionContext):
    """What a `PyLayer`'s `forward` leaves for its `backward`."""

    def saved_tensor(self) -> tuple[Tensor, ...]:
        return self.saved_tensors

    @hints("tensors")
    def mark_not_inplace(self, *tensors: Tensor) -> None:
        """An input that forward returns is never taken as changed in place."""


class PyLayer:
    """Subclass it with static `forward` and `backward`. The latter returns a gradient for each input tensor."""

    forward: ClassVar[Callable[..., Any]]
    backward: ClassVar[Callable[..., Any]]
    _function: ClassVar[type[ops.Function]]

    def __init_subclass__(cls) -> None:
        class Function(ops.Function):
            @staticmethod
            def forward(context: Any, keywords: list[str], *inputs: object) -> object:
                context.__class__ = PyLayerContext
                context._are_tensors = [isinstance(x, BaseTensor) for x in inputs]
                count = len(inputs) - len(keywords)
                result = cls.forward(context, *inputs[:count], **dict(zip(keywords, inputs[count:], strict=True)))
                return tuple(result) if isinstance(result, list) else result

            @staticmethod
            def backward(context: Any, *grads: Tensor) -> tuple[Tensor | None, ...]:
                returned, wanted = listed(cls.backward(context, *grads)) or [None], sum(context._are_tensors)
                if len(returned) != wanted:
                    raise AutogradError(
                        f"{cls.__name__}.backward returned {len(returned)} gradients for {wanted} tensors."
                    )
                return None, *(returned.pop(0) if is_tensor else None for is_tensor in context._are_tensors)

        Function.__name__ = cls.__name__
        cls._function = Function

    @classmethod
    def apply(cls, *args: object, **kwargs: object) -> Any:
        return cls._function.apply(list(kwargs), *args, *kwargs.values())


class Jacobian:
    """Derivatives, which are worked out when they are first indexed or used: ([batch,] outputs, inputs)."""

    def __init__(self, ys: Tensor, xs: Tensor, is_batched: bool = False) -> None:
        if max(ys.ndim, xs.ndim) > 1 + is_batched:
            raise ShapeError(f"A Jacobian is of vectors or batches of them, not of shapes {ys.shape} and {xs.shape}.")
        self._ys, self._xs, self._is_batched = ys, xs, is_batched
        self.shape = ys.shape + xs.shape[is_batched:]

    @functools.cached_property
    def _values(self) -> Tensor:
        summed = ops.sum(self._ys, axis=0) if self._is_batched else self._ys
        (found,) = jacobians(summed, [self._xs], create_graph=True)
        return ops.moveaxis(found, summed.ndim, 0) if self._is_batched else found

    def __getitem__(self, index: object) -> Tensor:
        return self._values[index]

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        return getattr(self._values, name)


def _each(values: Tensors, make: Callable[[Tensor], Any]) -> Any:
    return make(values) if isinstance(values, Tensor) else tuple(map(make, values))


@public
def jacobian(ys: Tensors, xs: Tensors, batch_axis: int | None = None) -> Any:
    """The `Jacobian` of each of `ys` by each of `xs`. With `batch_axis=0`, the samples of a batch are independent."""
    if batch_axis not in (None, 0):
        raise ValueError(f"batch_axis must be None or 0, not {batch_axis}.")
    return _each(ys, lambda y: _each(xs, lambda x: Jacobian(y, x, batch_axis == 0)))


@public
def hessian(ys: Tensor, xs: Tensors, batch_axis: int | None = None) -> Any:
    """The second derivatives of one number, or of one for each sample, by each pair of `xs`."""
    if ys.size != (1 if batch_axis is None else ys.shape[0]):
        raise ShapeError(f"hessian needs one number, or one for each sample, not shape {ys.shape}.")
    slopes = derivatives.pull([ys], listed(xs), [ops.ones_like(ys)], True, False)
    return jacobian(slopes[0] if isinstance(xs, Tensor) else slopes, xs, batch_axis)
