"""Functions whose gradient the user writes."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from typing import Any

from pangrad import ops
from pangrad.core import anomalies, dtypes
from pangrad.core.dispatch import node_of, result_class
from pangrad.core.errors import AutogradError, ShapeError
from pangrad.core.shapes import broadcasts_to
from pangrad.core.state import state
from pangrad.core.tape import Branch, Node, Packed, Packer, overwritten_error, released_error
from pangrad.core.tensor import BaseTensor
from pangrad.core.whereabouts import here
from pangrad.ops.autograd import lend, no_grad, take_back


class FunctionContext:
    """Carries values from a `Function`'s forward to its backward. Any attribute may be set on it."""

    def __init__(self, name: str, needs_input_grad: tuple[bool, ...]) -> None:
        self.needs_input_grad = needs_input_grad
        self._name = name
        self._saved: list[tuple[Any, list[int], int]] | None = []
        self._constant: Sequence[BaseTensor] = ()
        self._dirty: Sequence[BaseTensor] = ()
        self._materialize = True

    def save_for_backward(self, *tensors: BaseTensor | None) -> None:
        """Keep tensors, and check when they are read that nothing has overwritten them."""
        versions = [[0] if x is None else x._storage.version for x in tensors]
        self._saved = [(x, version, version[0]) for x, version in zip(tensors, versions, strict=True)]

    @property
    def saved_tensors(self) -> tuple[Any, ...]:
        if self._saved is None:
            raise released_error(self._name)
        for x, version, when_saved in self._saved:
            if version[0] != when_saved:
                raise overwritten_error(self._name, x._spec)
        return tuple(x() if type(x) is partial else x for x, _, _ in self._saved)

    saved_variables = saved_tensors  # its older name

    def _pack(self, packer: Packer) -> None:
        for index, (x, _, _) in enumerate(self._saved or ()):
            if x is not None and self._saved:
                self._saved[index] = (partial(_restored, packer(x, self._name), x._result, node_of(x)), [0], 0)

    def mark_non_differentiable(self, *outputs: BaseTensor) -> None:
        self._constant = outputs

    def mark_dirty(self, *inputs: BaseTensor) -> None:
        """Say that forward changed these inputs in place, and returns them."""
        self._dirty = inputs

    def set_materialize_grads(self, value: bool) -> None:
        """Whether an unused output's gradient arrives as zeros (the default) or as None."""
        self._materialize = value


def _restored(packed: Packed, cls: type[BaseTensor], node: Node | None) -> BaseTensor:
    x = ops.as_class(packed.restore(), cls)
    x._node = node
    return x


class FunctionCall(Node):
    def __init__(self, function: type[Function], context: FunctionContext, inputs: Sequence[Any]) -> None:
        super().__init__([node_of(x) if isinstance(x, BaseTensor) else None for x in inputs])
        self.function, self.context, self.name = function, context, function.__name__
        self.inputs = [x._spec if isinstance(x, BaseTensor) else None for x in inputs]
        self.outputs: list[Any] = []
        self.result_class = result_class(inputs)
        if anomalies.tracing:
            self.made_at = here()

    def backward(self, grad: dict[int, BaseTensor], needs: tuple[bool, ...] | None) -> list[BaseTensor | None]:
        given = []
        for index, spec in enumerate(self.outputs):
            if index not in grad and spec is not None and self.context._materialize:
                grad[index] = ops.zeros(spec.shape, dtype=spec.dtype, device=spec.device)
            given.append(lend(grad[index], self.result_class) if index in grad else None)
        returned = self.function.backward(self.context, *given)
        returned = returned if isinstance(returned, tuple | list) else (returned,)
        if len(returned) < len(self.inputs) or any(extra is not None for extra in returned[len(self.inputs) :]):
            raise AutogradError(
                f"{self.name}.backward returned {len(returned)} gradients for {len(self.inputs)} inputs."
            )
        return [self._fitted(index, returned[index]) for index in range(len(self.inputs))]

    def _fitted(self, index: int, grad: BaseTensor | None) -> BaseTensor | None:
        spec = self.inputs[index]
        if grad is None or spec is None or self.edges[index] is None:
            return None
        if not broadcasts_to(spec.shape, grad._spec.shape):
            raise ShapeError(f"{self.name}.backward returned shape {grad._spec.shape} for input {index}, {spec.shape}.")
        return ops.astype(ops.sum_to(take_back(grad), spec.shape), spec.dtype, copy=False, device=spec.device)

    def release(self) -> None:
        if self.context._saved:
            self.context._saved = None


class Function:
    """Subclass it with static methods `forward(ctx, *inputs)` and `backward(ctx, *grads)`, and call `apply`.

    `backward` gets a gradient for each output, and returns one, or None, for each input.
    """

    @staticmethod
    def forward(*args: Any, **kwargs: Any) -> Any:
        raise NotImplementedError("A Function needs a forward method.")

    @staticmethod
    def backward(*args: Any, **kwargs: Any) -> Any:
        raise NotImplementedError("This Function has no backward method, so it can't be differentiated.")

    @classmethod
    def _run_forward(cls, context: FunctionContext, *inputs: Any, **options: Any) -> Any:
        return cls.forward(context, *inputs, **options)

    @classmethod
    def apply(cls, *inputs: Any, **options: Any) -> Any:
        needs = tuple(isinstance(x, BaseTensor) and node_of(x) is not None for x in inputs)
        context = FunctionContext(cls.__name__, needs)
        call = FunctionCall(cls, context, inputs) if state.grad_enabled and any(needs) else None
        with no_grad():
            returned = cls._run_forward(context, *inputs, **options)
        if call is None:
            return returned
        outputs = list(returned) if isinstance(returned, tuple) else [returned]
        call.outputs = [x._spec if isinstance(x, BaseTensor) else None for x in outputs]
        for index, x in enumerate(outputs):
            if isinstance(x, BaseTensor) and dtypes.is_inexact(x._spec.dtype) and not _among(x, context._constant):
                outputs[index] = _with_history(x, Branch(call, index), inputs, context)
        context._constant = context._dirty = ()
        if context._saved:  # what counts is how `forward` left them
            context.save_for_backward(*(x for x, _, _ in context._saved))
        if state.packer is not None:
            context._pack(state.packer)
        return tuple(outputs) if isinstance(returned, tuple) else outputs[0]


def _among(x: BaseTensor, others: Sequence[object]) -> bool:
    return any(x is other for other in others)


def _with_history(x: BaseTensor, node: Node, inputs: Sequence[object], context: FunctionContext) -> BaseTensor:
    own = x._node is None and x._view is None and not _among(x, inputs)
    result = x if own else ops.detach(x)
    result._node = node
    return ops.write(x, result) if _among(x, context._dirty) else result
