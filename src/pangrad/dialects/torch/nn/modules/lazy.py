"""Layers that learn their input's width at the first call, and then become the ordinary layer."""

from __future__ import annotations

from typing import Any

from pangrad import ops
from pangrad.core.tensor import BaseTensor
from pangrad.dialects.torch._tensor import Tensor
from pangrad.dialects.torch.nn.modules.module import Module
from pangrad.dialects.torch.nn.parameter import UninitializedParameter, is_lazy

__all__ = ["LazyModuleMixin"]


class LazyModuleMixin:
    """A base, listed before `Module`, for a layer whose `initialize_parameters` sees the first call's arguments.

    Afterwards the layer is of the class `cls_to_become`, if there is one.
    """

    cls_to_become: type | None = None

    def __init__(self: Any, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self._load_hook = self.register_load_state_dict_pre_hook(_take_saved_shapes)
        self._initialize_hook = self.register_forward_pre_hook(_initialize, with_kwargs=True)

    def initialize_parameters(self, *args: Any, **kwargs: Any) -> None:
        raise NotImplementedError(f"{type(self).__name__} needs an initialize_parameters method.")

    def has_uninitialized_params(self: Any) -> bool:
        return any(map(is_lazy, self._parameters.values()))


def _initialize(layer: Any, args: tuple[object, ...], kwargs: dict[str, object]) -> None:
    layer.initialize_parameters(*args, **kwargs)
    if layer.has_uninitialized_params():
        raise RuntimeError(f"{type(layer).__name__}.initialize_parameters has left a parameter without a shape.")
    vars(layer).pop("_initialize_hook").remove()
    vars(layer).pop("_load_hook").remove()
    if layer.cls_to_become is not None:
        layer.__class__ = layer.cls_to_become


def _take_saved_shapes(layer: Module, state_dict: dict[str, Tensor], prefix: str, *_: object) -> None:
    for name, parameter in layer._parameters.items():
        saved = state_dict.get(prefix + name, parameter)
        if isinstance(parameter, UninitializedParameter) and not is_lazy(saved):
            parameter.materialize(ops.shape(saved))


class _Lazy(LazyModuleMixin, Module):
    """The layer is built for a width of 0. Its parameters stay the same objects, so an optimizer can be made early."""

    cls_to_become: type
    _width: str  # the attribute that holds the width

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super(LazyModuleMixin, self).__init__(0, *args, **kwargs)  # type: ignore[call-arg]  # it needs no hooks
        for parameter in self.parameters():
            ops.as_class(parameter, UninitializedParameter)

    def reset_parameters(self) -> None:
        """There is nothing to fill yet, and nothing may be drawn."""

    def has_uninitialized_params(self) -> bool:
        return True

    def __call__(self, input: BaseTensor, *args: object, **kwargs: object) -> Tensor:
        self.initialize_parameters(input)  # so that hooks see the ordinary layer
        return self(input, *args, **kwargs)

    def forward(self, input: BaseTensor, *args: Any, **kwargs: Any) -> Any:
        self.initialize_parameters(input)
        return self.forward(input, *args, **kwargs)

    def initialize_parameters(self, input: BaseTensor) -> None:
        kernel = getattr(self, "kernel_size", ())
        self._materialize(ops.shape(input)[1 if self._width == "num_features" else -1 - len(kernel)])

    def _materialize(self, width: int) -> None:
        groups = getattr(self, "groups", 1)
        if width % groups:
            raise ValueError(f"{width} input channels must be divisible by groups={groups}.")
        for name, x in (self._parameters | self._buffers).items():
            if x is None:
                continue
            shape = list(ops.shape(x))
            if name != "bias" or self._width == "num_features":
                shape = [size or (width // groups if axis else width) for axis, size in enumerate(shape)]
            if isinstance(x, UninitializedParameter):
                x.materialize(shape)
            else:
                ops.rebind(x, ops.empty(shape, dtype=ops.dtype(x), device=ops.device(x)))
        setattr(self, self._width, width)
        self.__class__ = self.cls_to_become
        self.reset_parameters()

    def _load_from_state_dict(self, state_dict: dict[str, Any], prefix: str, *rest: Any) -> None:
        for name in ("weight", "running_mean"):
            own, saved = getattr(self, name, None), state_dict.get(prefix + name)
            if own is not None and saved is not None and ops.size(saved):
                axis = ops.shape(own).index(0)
                with ops.random.drawing_from(ops.random.Generator(0)):  # loading takes nothing from the seeded stream
                    self._materialize(ops.shape(saved)[axis] * (getattr(self, "groups", 1) if axis else 1))
                return self._load_from_state_dict(state_dict, prefix, *rest)
        return super()._load_from_state_dict(state_dict, prefix, *rest)
