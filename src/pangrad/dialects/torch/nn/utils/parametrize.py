"""Members that are computed from other tensors each time they are read."""

from __future__ import annotations

import copy
import types
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from typing import Any, NoReturn

from pangrad import nn, ops
from pangrad.core.errors import UnsupportedError
from pangrad.core.tensor import BaseTensor
from pangrad.dialects.kit import public
from pangrad.dialects.torch._tensor import Tensor
from pangrad.dialects.torch.nn.modules.container import ModuleDict, ModuleList
from pangrad.dialects.torch.nn.modules.module import Module
from pangrad.dialects.torch.nn.parameter import Parameter
from pangrad.dialects.torch.nn.utils._weights import M

__all__ = [
    "ParametrizationList", "register_parametrization", "remove_parametrizations", "is_parametrized", "cached",
    "type_before_parametrizations",
]  # fmt: skip

_cache: ContextVar[dict[Module, Tensor] | None] = ContextVar("cache", default=None)


@public
@contextmanager
def cached() -> Iterator[None]:
    """Inside the block, each parametrized member is computed once."""
    token = _cache.set({} if _cache.get() is None else _cache.get())
    try:
        yield
    finally:
        _cache.reset(token)


class ParametrizationList(ModuleList):
    """The chain of modules that computes one member, and the original tensors that it starts from."""

    def __init__(self, modules: list[Module], original: Any) -> None:
        super().__init__(modules)
        start = self._inverted(original)
        if isinstance(start, BaseTensor):
            ops.rebind(original, start)
            originals = {"original": original}
        else:
            originals = {f"original{place}": Parameter(x, original.requires_grad) for place, x in enumerate(start)}
        for name, x in originals.items():
            (self.register_parameter if isinstance(x, Parameter) else self.register_buffer)(name, x)

    @property
    def originals(self) -> list[Tensor]:
        return [*self._parameters.values(), *self._buffers.values()]

    def _inverted(self, value: Tensor) -> Tensor | Sequence[Tensor]:
        with ops.no_grad():
            for module in reversed(list(self)):
                if hasattr(module, "right_inverse"):
                    with suppress(NotImplementedError):
                        value = module.right_inverse(value)
        return value

    def right_inverse(self, value: Tensor) -> None:
        start = self._inverted(value)
        for target, x in zip(self.originals, [start] if isinstance(start, BaseTensor) else start, strict=True):
            nn.init.constant_(target, x)

    def forward(self) -> Tensor:
        values = self.originals
        for module in self:
            values = [module(*values)]
        return values[0]


def _computed(name: str) -> property:
    def read(module: Module) -> Tensor:
        chain, cache = module.parametrizations[name], _cache.get()
        if cache is None:
            return chain()
        if chain not in cache:
            cache[chain] = chain()
        return cache[chain]

    return property(read, lambda module, value: module.parametrizations[name].right_inverse(value))


@public
def is_parametrized(module: Module, tensor_name: str | None = None) -> bool:
    """Whether the member of that name, or without one any member, has a parametrization."""
    chains = module._modules.get("parametrizations", ())
    return bool(chains) if tensor_name is None else tensor_name in chains


@public
def type_before_parametrizations(module: Module) -> type:
    """The class that the module had before it was parametrized."""
    return type(module).__bases__[0] if is_parametrized(module) else type(module)


def _deep_copy(module: Module, memo: dict[int, object]) -> Module:
    twin = memo[id(module)] = object.__new__(type(module))
    twin.__setstate__(copy.deepcopy(module.__getstate__(), memo))
    return twin


def _refuse_pickling(module: Module, _protocol: int) -> NoReturn:
    raise UnsupportedError(f"A pickle of {type(module).__name__} could never be loaded; save its state_dict instead.")


def _renew_class(module: Module, plain: type) -> None:
    """Properties live in a class, so the module gets one of its own. Copies of the module keep the old one."""
    properties = {name: _computed(name) for name in module.parametrizations}
    members = {**properties, "__module__": __name__, "__deepcopy__": _deep_copy, "__reduce_ex__": _refuse_pickling}
    if properties:
        name = f"Parametrized{plain.__name__}"
        module.__class__ = types.new_class(name, (plain,), exec_body=lambda body: body.update(members))
    else:
        module.__class__ = plain
        del module.parametrizations


@public
def register_parametrization(module: M, tensor_name: str, parametrization: Module, *, unsafe: bool = False) -> M:
    """Make a member the result of `parametrization`, called on its original at each read."""
    parametrization.train(module.training)
    if is_parametrized(module, tensor_name):
        module.parametrizations[tensor_name].append(parametrization)
        return module
    original = (module._parameters | module._buffers).get(tensor_name)
    if original is None:
        raise ValueError(f"{type(module).__name__} has no parameter or buffer {tensor_name!r} to parametrize.")
    plain, shape = type_before_parametrizations(module), original.shape
    chain = ParametrizationList([parametrization], original)
    if not unsafe and (computed := chain().shape) != shape:
        raise ValueError(f"A parametrization may not change the shape {shape} to {computed}, unless unsafe=True.")
    delattr(module, tensor_name)
    if not is_parametrized(module):
        module.parametrizations = ModuleDict()
    module.parametrizations[tensor_name] = chain
    _renew_class(module, plain)
    return module


@public
def remove_parametrizations(module: M, tensor_name: str, leave_parametrized: bool = True) -> M:
    """Make a member a plain one again: with its computed value if `leave_parametrized`, else with its original."""
    if not is_parametrized(module, tensor_name):
        raise ValueError(f"{type(module).__name__}.{tensor_name} has no parametrization.")
    first, *others = module.parametrizations[tensor_name].originals
    if others and not leave_parametrized:
        raise ValueError("A member that is computed from several tensors can only be left parametrized.")
    kept = Parameter(first, first.requires_grad) if others else first
    if leave_parametrized:
        ops.rebind(kept, getattr(module, tensor_name))
    plain = type_before_parametrizations(module)
    del module.parametrizations[tensor_name]
    _renew_class(module, plain)
    (module.register_parameter if isinstance(kept, Parameter) else module.register_buffer)(tensor_name, kept)
    return module
