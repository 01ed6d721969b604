"""Functions whose forward and backward the user writes."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from pangrad.core.tensor import BaseTensor
from pangrad.dialects.kit import hints
from pangrad.dialects.nnabla._arrays import NdArray
from pangrad.dialects.nnabla._function import Function
from pangrad.dialects.nnabla._variable import Variable
from pangrad.dialects.nnabla.context import Context, auto_forward, context_scope, get_current_context, modes

__all__ = ["Function", "PythonFunction"]

Variables = Sequence[Variable]


class PythonFunction:
    """Subclass it with `setup_impl`, `forward_impl` and `backward_impl`, and call an instance on variables."""

    def __init__(self, ctx: Context | None = None) -> None:
        self.ctx = ctx or get_current_context()

    @property
    def name(self) -> str:
        return type(self).__name__

    def min_outputs(self) -> int:
        return 1

    def setup_impl(self, inputs: Variables, outputs: Variables) -> None:
        raise NotImplementedError(f"{self.name} needs a setup_impl method, which gives the outputs their shapes.")

    def forward_impl(self, inputs: Variables, outputs: Variables) -> None:
        raise NotImplementedError(f"{self.name} needs a forward_impl method.")

    def backward_impl(
        self, inputs: Variables, outputs: Variables, propagate_down: Sequence[bool], accum: Sequence[bool]
    ) -> None:
        raise NotImplementedError(f"{self.name} has no backward_impl method, so it can't be differentiated.")

    def __call__(self, *inputs: Variable | NdArray, n_outputs: int = -1) -> Any:
        at_once = any(isinstance(x, NdArray) for x in inputs)
        variables = [x if isinstance(x, Variable) else Variable(x.shape).apply(data=x) for x in inputs]
        outputs = [Variable() for _ in range(self.min_outputs() if n_outputs < 0 else n_outputs)]
        self.setup_impl(variables, outputs)
        call = PythonCall(self, variables, outputs)
        if at_once or modes.auto_forward:
            call.forward()
        results = [x.data if at_once else x for x in outputs]
        return results[0] if len(results) == 1 else tuple(results)


class PythonCall(Function):
    """One application of a `PythonFunction`."""

    def __init__(self, definition: PythonFunction, inputs: Variables, outputs: Variables) -> None:
        super().__init__(definition.name, inputs, {})
        self.definition, self._context = definition, getattr(definition, "ctx", None) or get_current_context()
        self._results = [x.get_unlinked_variable() for x in outputs]
        self.adopt(outputs)

    @hints("taped")
    def forward(self, *, taped: bool = True) -> None:
        self.need_grad = any(x.need_grad for x in self.inputs)
        with auto_forward(), context_scope(self._context):
            self.definition.forward_impl([x.get_unlinked_variable() for x in self.inputs], self._results)
        for x in self.outputs:
            x._inherits_grad = self.need_grad

    def backward(self, grads: Sequence[BaseTensor | None]) -> list[tuple[Variable, BaseTensor]]:
        """The user's code gets fresh gradients to write, so it needn't accumulate."""
        inputs, outputs = ([Variable(x.shape).apply(data=x.data) for x in xs] for xs in (self.inputs, self._results))
        for y, grad in zip(outputs, grads, strict=True):
            if grad is not None:
                y.grad._buffer.replace(grad)
        wanted = [x.need_grad for x in self.inputs]
        with context_scope(self._context):
            self.definition.backward_impl(inputs, outputs, wanted, [False] * len(inputs))
        return [(x, twin.grad._read()) for x, twin in zip(self.inputs, inputs, strict=True) if x.need_grad]
