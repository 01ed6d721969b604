"""An `nn.Module` of NNabla's as a native module. NNabla's own backward pass gives its gradients."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

from pangrad import ops
from pangrad.core.device import on_device
from pangrad.core.tensor import BaseTensor
from pangrad.dialects.nnabla import functions
from pangrad.dialects.nnabla._arrays import array_of
from pangrad.dialects.nnabla._variable import Variable
from pangrad.dialects.nnabla.context import auto_forward
from pangrad.nn import tree
from pangrad.nn.hosting import Host, in_class
from pangrad.ops.custom import Function, FunctionContext

if TYPE_CHECKING:
    from pangrad.dialects.nnabla.core.module import Module


class ModuleHost(Host):
    def __init__(self, model: Module) -> None:
        super().__init__(model)
        self.training = model.training
        self.trained: list[Variable] = []
        self.held: list[tuple[Variable, BaseTensor]] = []
        for name, variable in model.get_parameters(grad_only=False).items():
            tensor = ops.detach(variable.data._writable())
            if variable.need_grad:
                self.trained.append(variable)
                ops.set_requires_grad(tensor)
            variable.data._buffer.anchored = True
            self.held.append((variable, tensor))
            self.hold(name, tensor, trainable=variable.need_grad)

    def _take_buffers(self, converted: Mapping[str, BaseTensor]) -> None:
        """The variables follow the module to another device."""
        super()._take_buffers(converted)
        for variable, tensor in self.held:
            if variable.data._buffer.device is not ops.device(tensor):
                variable.data._buffer.replace(ops.detach(tensor), owned=True)

    def forward(self, *inputs: BaseTensor) -> Any:
        before, self.model.training = self.model.training, self.training
        try:
            with on_device(tree.device_of(self) or ops.device(inputs[0])):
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
        vars(context).update(leaves=[*inputs, *host.trained], outputs=outputs, devices=list(map(ops.device, tensors)))
        results = tuple(ops.detach(y.data._read()) for y in outputs)
        return results if isinstance(result, Sequence) else results[0]

    @staticmethod
    def backward(context: Any, *grads: BaseTensor) -> list[BaseTensor | None]:
        for leaf in context.leaves:
            leaf.grad.zero()
        with auto_forward(), on_device(ops.device(grads[0])):
            terms = [functions.sum(y * _variable(grad, False)) for y, grad in zip(context.outputs, grads, strict=True)]
            total = sum(terms[1:], terms[0])
        total.backward()
        return [
            ops.copy(leaf.grad._read(device=device)) if leaf.need_grad else None
            for leaf, device in zip(context.leaves, context.devices, strict=True)
        ]
