"""Modules that only hold other modules or parameters."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import Any

from pangrad import nn, ops
from pangrad.core.tensor import BaseTensor
from pangrad.dialects.kit import publish
from pangrad.dialects.torch._tensor import Tensor
from pangrad.dialects.torch.nn.modules.module import Module


class Sequential(nn.Sequential, Module):
    """Calls its modules in turn, each on the output of the last.

    Args:
        modules: the modules, or one mapping of names to them.

    Example:
        >>> model = nn.Sequential(nn.Linear(4, 8), nn.ReLU(), nn.Linear(8, 2))
        >>> model(torch.zeros(5, 4)).shape
        torch.Size([5, 2])
    """


class ModuleList(nn.ModuleList, Module):
    """A list whose modules are registered, so that their parameters are trained and saved."""


class ModuleDict(nn.ModuleDict, Module):
    """A dictionary whose modules are registered, so that their parameters are trained and saved."""


class ParameterList(nn.ParameterList, Module):
    """A list whose tensors are registered as parameters."""

    def _describe(self, parameter: BaseTensor) -> str:
        return super()._describe(parameter).replace("[", "[torch.", 1)

    def __getstate__(self) -> dict[str, object]:
        return super().__getstate__() | {"_size": len(self)}  # which the original reads from a pickle


class ParameterDict(nn.ParameterDict, Module):
    """A dictionary whose tensors are registered as parameters."""

    def update(self, members: Mapping[str, Tensor] | Iterable[tuple[str, Tensor]]) -> None:
        """The original takes a plain dictionary in the order of its keys."""
        super().update(sorted(members.items()) if type(members) is dict else members)

    def _describe(self, parameter: Any) -> str:
        return super()._describe(parameter).replace(str(ops.dtype(parameter)), parameter.type(), 1)

    def __getstate__(self) -> dict[str, object]:
        return super().__getstate__() | {"_keys": dict.fromkeys(self)}


__all__ = publish("torch.nn.modules.container", Sequential, ModuleList, ModuleDict, ParameterList, ParameterDict)
