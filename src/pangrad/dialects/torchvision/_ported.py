"""What makes one of the engine's models, or a part of one, torchvision's."""

from __future__ import annotations

from typing import Any, ClassVar

from pangrad import nn as native
from pangrad.core.tensor import BaseTensor, HostValue
from pangrad.dialects import torch
from pangrad.dialects.torch import nn
from pangrad.dialects.torch._tensor import Tensor
from pangrad.vision.models.base import Part


class Ported(Part, nn.Module):
    """List it after the engine's class. Wherever a model asks for that class, it then gets the subclass."""

    _nn = nn
    _counterparts: ClassVar[dict[type, type]] = {
        getattr(native, name): getattr(nn, name) for name in native.__all__ if name[0].isupper() and hasattr(nn, name)
    }

    def __init_subclass__(cls, **kwargs: object) -> None:
        super().__init_subclass__(**kwargs)
        if issubclass(first := cls.__bases__[0], Part) and not issubclass(first, Ported):
            Ported._counterparts.setdefault(first, cls)

    @staticmethod
    def _tensor(values: BaseTensor | HostValue) -> Tensor:
        return torch.tensor(values)

    def _load_from_state_dict(self, state_dict: dict[str, Tensor], prefix: str, *args: Any, **kwargs: Any) -> None:
        self._update_names(state_dict, prefix)
        super()._load_from_state_dict(state_dict, prefix, *args, **kwargs)
