"""An `nn.Module` of NNabla's as a native module. NNabla's own backward pass gives its gradients."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from pangrad import ops
from pangrad.core.tensor import BaseTensor
from pangrad.dialects.nnabla import functions
from pangrad.dialects.nnabla._arrays import array_of
from pangrad.dialects.nnabla._variable import Variable
from pangrad.dialects.nnabla.context import auto_forward
from pangrad.nn.hosting import Host, in_class
from pangrad.ops.custom import Function, FunctionContext


class ModuleHost(Host):
    def __init__(self, model: Any) -> None:
        super().__init__(model)
        self.training = model.training
        self.trained: list[Variable] = []
        self.views: list[Any] = []  # while NumPy sees an array, NNabla updates it in place
        for name, variable in model.get_parameters(grad_only=False).items():
            tensor = ops.detach(variable.data._writable())
            if variable.need_grad:
                self.trained.append(variable)
                ops.set_requires_grad(tensor)
            else:
                self.views.append(variable.d)
            self.hold(name, tensor, trainable=variable.need_grad)

    def forward(self, *inputs: BaseTensor) -> Any:
        before, self.model.training = self.model.training, self.training
        try:
            return _Pass.apply(*inputs, *self._parameters.values(), host=self)
        finally:
            self.model.training = before


def _variable(x: BaseTensor, need_grad: bool) -> Variable:
    variable = Variable(ops.shape(x), need_grad=need_grad)
    variable.data = array_of(ops.detach(in_class(x, BaseTensor._result)))
    return variable


class _Pass(Function):
    @staticmethod
    def forward(context: FunctionContext, *tensors: BaseTensor, host: ModuleHost) -> Any:
        count = len(tensors) - len(host.trained)
        inputs = list(map(_variable, tensors[:count], context.needs_input_grad))
        with auto_forward():
            result = host.model(*inputs)
        outputs = list(result) if isinstance(result, Sequence) else [result]
        vars(context).update(leaves=[*inputs, *host.trained], outputs=outputs)
        results = tuple(ops.detach(y.data._read()) for y in outputs)
        return results if isinstance(result, Sequence) else results[0]

    @staticmethod
    def backward(context: Any, *grads: BaseTensor) -> list[Any]:
        for leaf in context.leaves:
            leaf.grad.zero()
        with auto_forward():
            terms = [functions.sum(y * _variable(grad, False)) for y, grad in zip(context.outputs, grads, strict=True)]
            total = sum(terms[1:], terms[0])
        total.backward()
        return [ops.copy(leaf.grad._read()) if leaf.need_grad else None for leaf in context.leaves]
