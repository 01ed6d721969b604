"""A `tf.Module` or Keras model as a native module."""

from __future__ import annotations

from typing import Any

from pangrad import ops
from pangrad.core.tensor import BaseTensor
from pangrad.dialects.tensorflow._context import context
from pangrad.dialects.tensorflow._tensor import EagerTensor
from pangrad.nn.hosting import Host, in_class


class ModuleHost(Host):
    def __init__(self, model: Any) -> None:
        super().__init__(model)
        trainable = {id(variable) for variable in model.trainable_variables}
        for variable in model.variables:
            if isinstance(tensor := variable._tensor, BaseTensor):
                self.hold(variable.name.removesuffix(":0"), tensor, trainable=id(variable) in trainable)

    def forward(self, *inputs: Any) -> Any:
        """A Keras model takes several inputs as one list, and is told whether it is training."""
        tensors = [in_class(x, EagerTensor) for x in inputs]
        taping = int(ops.is_grad_enabled())
        context.taping += taping
        try:
            if not hasattr(self.model, "call"):
                return self.model(*tensors)
            return self.model(tensors[0] if len(tensors) == 1 else tensors, training=self.training)
        finally:
            context.taping -= taping
