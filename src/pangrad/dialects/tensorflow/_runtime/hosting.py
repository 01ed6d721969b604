"""A `tf.Module` or Keras model as a native module."""

from __future__ import annotations

import functools
from contextlib import AbstractContextManager, nullcontext
from typing import Any

from pangrad import ops
from pangrad.core.tensor import BaseTensor
from pangrad.dialects.tensorflow._framework.context import keeping_history
from pangrad.dialects.tensorflow._framework.tensor import EagerTensor
from pangrad.dialects.tensorflow._ops.arrays import cast
from pangrad.dialects.tensorflow.math import add_n
from pangrad.nn.hosting import Host, in_class


def _constrain(variable: Any) -> None:
    with ops.no_grad():
        variable.assign(variable.constraint(variable))


def _as_the_engine_does() -> AbstractContextManager[None]:
    return keeping_history() if ops.is_grad_enabled() else nullcontext()


class ModuleHost(Host):
    def __init__(self, model: Any) -> None:
        super().__init__(model)
        trainable = {id(variable) for variable in model.trainable_variables}
        for variable in model.variables:
            if isinstance(tensor := variable._tensor, BaseTensor):
                self.hold(variable.name.removesuffix(":0"), tensor, trainable=id(variable) in trainable)
                if variable.constraint is not None:
                    vars(tensor)["_constrain"] = functools.partial(_constrain, variable)

    def penalty(self) -> BaseTensor | None:
        with _as_the_engine_does():
            terms = [cast(term, self.model.dtype or "float32") for term in getattr(self.model, "losses", ())]
            return add_n(terms) if terms else None

    def forward(self, *inputs: Any) -> Any:
        """A Keras model takes several inputs as one list, and is told whether it is training."""
        tensors = [in_class(x, EagerTensor) for x in inputs]
        with _as_the_engine_does():
            if not hasattr(self.model, "call"):
                return self.model(*tensors)
            return self.model(tensors[0] if len(tensors) == 1 else tensors, training=self.training)
