"""The base class of layers and models."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from pangrad import ops
from pangrad.core.dtypes import DType
from pangrad.core.tensor import BaseTensor, Operand
from pangrad.nn import tree
from pangrad.nn.hooks import Flagged, Hook, add_hook
from pangrad.nn.parameter import BaseParameter
from pangrad.ops.signatures import DeviceLike, DTypeLike


class Module(tree.BaseModule):
    """Subclass it, assign parameters and other modules in `__init__`, and write `forward`. Then call the instance.

    Example:
        >>> class Doubled(nn.Module):
        ...     def __init__(self):
        ...         super().__init__()
        ...         self.layer = nn.Linear(4, 2)
        ...
        ...     def forward(self, x):
        ...         return 2 * self.layer(x)
        >>> [name for name, _ in Doubled().named_parameters()]
        ['layer.weight', 'layer.bias']
    """

    _shown: tuple[str, ...] = ()  # the attributes that the repr lists

    if not TYPE_CHECKING:  # each layer has a signature of its own

        def forward(self, *args: object, **kwargs: object) -> object:
            raise NotImplementedError(f'Module [{type(self).__name__}] is missing the required "forward" function')

    def register_parameter(self, name: str, param: BaseParameter | None) -> None:
        """As assigning it does, but None keeps the name for a parameter that is absent."""
        self._add("_parameters", name, param, BaseParameter, "a Parameter")

    def register_buffer(self, name: str, tensor: BaseTensor | None, persistent: bool = True) -> None:
        """Add state that isn't learned, such as a running mean. If it is `persistent`, `state_dict` lists it."""
        self._add("_buffers", name, tensor, BaseTensor, "a tensor")
        if persistent:
            self._non_persistent_buffers_set.discard(name)
        else:
            self._non_persistent_buffers_set.add(name)

    def add_module(self, name: str, module: tree.BaseModule | None) -> None:
        """As assigning it does, for a name that is computed."""
        self._add("_modules", name, module, tree.BaseModule, "a module")

    def _add(self, registry: str, name: str, value: object, kind: type, wanted: str) -> None:
        if not isinstance(name, str):
            raise TypeError(f"A member's name must be a string, not {type(name).__name__}.")
        if value is not None and not isinstance(value, kind):
            raise TypeError(f"{type(self).__name__}.{name} must be {wanted} or None, not {type(value).__name__}.")
        if hasattr(self, name) and name not in getattr(self, registry):
            raise KeyError(f"attribute {name!r} already exists")
        tree.register(self, registry, name, value)

    def named_children(self) -> Iterator[tuple[str, Any]]:
        """The modules just below this one, with their attributes' names."""
        return tree.named_children(self)

    def children(self) -> Iterator[Any]:
        """The modules just below this one."""
        return (child for _, child in self.named_children())

    def named_modules(self, *, prefix: str = "", remove_duplicate: bool = True) -> Iterator[tuple[str, Any]]:
        """This module and all below it, parents first."""
        return tree.named_modules(self, prefix, unique=remove_duplicate)

    def modules(self) -> Iterator[Any]:
        """This module and all below it, each once."""
        return (module for _, module in self.named_modules())

    def named_parameters(
        self, prefix: str = "", recurse: bool = True, remove_duplicate: bool = True
    ) -> Iterator[tuple[str, Any]]:
        """With their dotted paths. A tied one comes once, unless `remove_duplicate` is off."""
        return tree.named_members(self, "_parameters", prefix, recurse=recurse, unique=remove_duplicate)

    def parameters(self, recurse: bool = True) -> Iterator[Any]:
        """What an optimizer trains: this module's weights and, with `recurse`, those below it, each once."""
        return (parameter for _, parameter in self.named_parameters(recurse=recurse))

    def named_buffers(
        self, prefix: str = "", recurse: bool = True, remove_duplicate: bool = True
    ) -> Iterator[tuple[str, Any]]:
        """As `named_parameters`, for the state that isn't learned."""
        return tree.named_members(self, "_buffers", prefix, recurse=recurse, unique=remove_duplicate)

    def buffers(self, recurse: bool = True) -> Iterator[Any]:
        """As `parameters`, for the state that isn't learned."""
        return (buffer for _, buffer in self.named_buffers(recurse=recurse))

    def get_submodule(self, target: str) -> Any:
        """The module at a dotted path."""
        module: Any = self
        for name in target.split(".") if target else ():
            module = getattr(module, name)
            if not isinstance(module, tree.BaseModule):
                raise AttributeError(f"{name!r} in {target!r} is not a module.")
        return module

    def apply(self, fn: Callable[[Any], object]) -> Self:
        """Call `fn` on every module, children first."""
        for child in self.children():
            child.apply(fn)
        fn(self)
        return self

    def train(self, mode: bool = True) -> Self:
        """Switch dropout, batch statistics and the like on or off, here and below."""
        if not isinstance(mode, bool):
            raise ValueError(f"The training mode must be True or False, not {mode!r}.")
        self.training = mode
        for child in self.children():
            child.train(mode)
        return self

    def eval(self) -> Self:
        """Switch to inference: `train(False)`. Gradients stay on; `no_grad` turns those off."""
        return self.train(False)

    def requires_grad_(self, requires_grad: bool = True) -> Self:
        """Thaw all parameters, or with False freeze them."""
        for parameter in self.parameters():
            ops.set_requires_grad(parameter, requires_grad)
        return self

    def zero_grad(self, set_to_none: bool = True) -> None:
        """Drop the parameters' gradients, or without `set_to_none` fill them with zeros."""
        for parameter in self.parameters():
            grad = parameter._grad
            if set_to_none or grad is None:
                parameter._grad = None
            else:
                parameter._grad = ops.write(ops.detach(grad) if ops.requires_grad(grad) else grad, 0)

    def to(self, device: DeviceLike | DType = None, dtype: DTypeLike = None) -> Self:
        """Move the parameters and buffers, and convert the floating-point ones, in place. A dtype may come first."""
        if isinstance(device, np.dtype):
            if dtype is not None:
                raise TypeError(f"to() takes one dtype, but got {device} and {dtype}.")
            device, dtype = None, device
        if device is not None:
            tree.move(self, device)
        if dtype is not None:
            tree.convert_floats(self, dtype)
        return self

    def state_dict(self) -> dict[str, Any]:
        """The parameters and persistent buffers by path. The tensors share memory with the live ones."""
        return {name: ops.detach(x) for name, x in tree.state(self).items()}

    def load_state_dict(self, state_dict: Mapping[str, Operand], strict: bool = True) -> tree.Unmatched:
        """Copy in tensors or arrays. A wrong shape, or if `strict` a wrong name, raises before anything is written."""
        return tree.load_state(self, state_dict, strict=strict)

    def register_forward_pre_hook(
        self, hook: Hook, *, prepend: bool = False, with_kwargs: bool = False
    ) -> ops.HookHandle:
        """Call `hook(module, args)` before each call. What it returns takes the place of the arguments."""
        return add_hook(self, "_forward_pre_hooks", Flagged(hook, True) if with_kwargs else hook, prepend=prepend)

    def register_forward_hook(
        self, hook: Hook, *, prepend: bool = False, with_kwargs: bool = False, always_call: bool = False
    ) -> ops.HookHandle:
        """Call `hook(module, args, output)` after each call. What it returns takes the place of the output."""
        entry = Flagged(hook, with_kwargs, always_call) if with_kwargs or always_call else hook
        return add_hook(self, "_forward_hooks", entry, prepend=prepend)

    def register_full_backward_pre_hook(self, hook: Hook, prepend: bool = False) -> ops.HookHandle:
        """Call `hook(module, output_grads)` when those are known. It may return others."""
        return add_hook(self, "_backward_pre_hooks", hook, prepend=prepend)

    def register_full_backward_hook(self, hook: Hook, prepend: bool = False) -> ops.HookHandle:
        """Call `hook(module, input_grads, output_grads)` when those are known. It may return other input gradients."""
        return add_hook(self, "_backward_hooks", hook, prepend=prepend)

    def extra_repr(self) -> str:
        """The settings that the repr shows between its parentheses."""
        return ", ".join(f"{name}={getattr(self, name)}" for name in self._shown)

    def _get_name(self) -> str:
        return type(self).__name__

    def __repr__(self) -> str:
        children = [(name, repr(child)) for name, child in self._modules.items()]
        return tree.outline(self._get_name(), self.extra_repr(), children)
