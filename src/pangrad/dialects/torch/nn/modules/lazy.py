"""Layers that learn their input's width at the first call, and then become the ordinary layer."""

from __future__ import annotations

from typing import Any

from pangrad import ops
from pangrad.core.tensor import BaseTensor
from pangrad.dialects.torch.nn.modules.module import Module
from pangrad.dialects.torch.nn.parameter import UninitializedParameter

__all__: list[str] = []


class _Lazy(Module):
    """The layer is built for a width of 0. Its parameters stay the same objects, so an optimizer can be made early."""

    cls_to_become: type
    _width: str  # the attribute that holds the width

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(0, *args, **kwargs)  # type: ignore[call-arg]
        for parameter in self.parameters():
            ops.as_class(parameter, UninitializedParameter)

    def reset_parameters(self) -> None:
        """There is nothing to fill yet, and nothing may be drawn."""

    def has_uninitialized_params(self) -> bool:
        return True

    def forward(self, input: BaseTensor, *args: Any, **kwargs: Any) -> Any:
        kernel = getattr(self, "kernel_size", ())
        self._materialize(ops.shape(input)[1 if self._width == "num_features" else -1 - len(kernel)])
        return self.forward(input, *args, **kwargs)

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
