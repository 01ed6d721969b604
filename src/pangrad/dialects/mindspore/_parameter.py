"""Named tensors that cells learn or keep."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Self

import numpy as np

from pangrad import ops
from pangrad.core.errors import ShapeError
from pangrad.dialects.kit import hints, publish
from pangrad.dialects.mindspore._initializers import Init, initializer
from pangrad.dialects.mindspore._tensor import Tensor, as_tensor, detached_copy
from pangrad.nn.parameter import BaseParameter

UNNAMED = "Parameter"


class Parameter(BaseParameter, Tensor):
    """A named tensor that a cell learns or keeps.

    A parameter joins the tape while a gradient function that lists it runs. Without `requires_grad`, it is frozen.

        self.scale = Parameter(ops.ones(3), name="scale")
    """

    cache_enable = unique = sliced = False
    inited_param = None

    def __new__(cls, default_input: Tensor | np.ndarray | float, *_arguments: object, **_options: object) -> Self:
        return ops.as_class(ops.to_device(detached_copy(default_input), None), cls)

    @hints("default_input", "layerwise_parallel", "parallel_optimizer")
    def __init__(
        self,
        default_input: Tensor | np.ndarray | float,  # `__new__` has taken its values
        name: str | None = None,
        requires_grad: bool = True,
        layerwise_parallel: bool = False,
        parallel_optimizer: bool = True,
    ) -> None:
        self.name, self.requires_grad = name or UNNAMED, requires_grad

    def __repr__(self) -> str:
        return (
            f"Parameter (name={self.name}, shape={self.shape}, dtype={self.dtype}, requires_grad={self.requires_grad})"
        )

    __str__ = __repr__

    @property
    def data(self) -> Self:
        return self

    @property
    def default_input(self) -> Self:
        return self

    @default_input.setter
    def default_input(self, data: Tensor | np.ndarray | float) -> None:
        self.set_data(data)

    def set_data(self, data: Tensor | np.ndarray | float, slice_shape: bool = False) -> Self:
        """Take new values, of the same shape unless `slice_shape` allows another."""
        if not isinstance(data, int | float):
            data = as_tensor(data)
            if data.shape != self.shape and not slice_shape:
                raise ShapeError(f"The parameter {self.name} has shape {self.shape}, but the data has {data.shape}.")
        return self.assign_value(data)

    def clone(self, init: Init = "same") -> Parameter:
        """A new parameter of this name and shape, with the same values or an initializer's."""
        values = self if isinstance(init, str) and init == "same" else initializer(init, self.shape, self.dtype)
        return Parameter(values, self.name, self.requires_grad)


class ParameterTuple(tuple[Parameter, ...]):
    """A tuple of parameters, which a cell counts among its own."""

    def __new__(cls, iterable: Iterable[Parameter]) -> Self:
        members = tuple(iterable)
        for member in members:
            if not isinstance(member, Parameter):
                raise TypeError(f"A ParameterTuple holds Parameters, not {type(member).__name__}.")
        return super().__new__(cls, members)

    def clone(self, prefix: str, init: Init = "same") -> ParameterTuple:
        """A clone of each parameter, with `prefix` before its name."""
        twins = ParameterTuple(member.clone(init) for member in self)
        for twin in twins:
            twin.name = f"{prefix}.{twin.name}"
        return twins


publish("mindspore.common.parameter", Parameter, ParameterTuple)
