"""The base of sparse and nested tensors, which are made of dense ones and have no memory of their own."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, Self

from pangrad.core.errors import UnsupportedError
from pangrad.core.tensor import BaseTensor
from pangrad.dialects.torch._dispatching import Function, Overrides
from pangrad.dialects.torch._tensor import Tensor


class Assembled(Tensor):
    """The engine's fields stay unset, so no op can take one for a dense tensor. Functions call a subclass's methods."""

    _has_memory = False
    _kind: str

    def __new__(cls, *_args: object, **_kwargs: object) -> Self:
        Overrides.in_use = True
        return object.__new__(cls)

    @classmethod
    def __torch_function__(
        cls, func: Function, types: Sequence[type], args: Sequence[object] = (),
        kwargs: Mapping[str, object] | None = None,
    ) -> Any:  # fmt: skip
        name, kwargs = func.__name__, kwargs or {}
        if name == "__get__":
            raise AttributeError(f"A {cls._kind} tensor has no {func.__self__.fget.__name__} in pangrad.")  # type: ignore[attr-defined]
        if args and isinstance(args[0], cls) and getattr(cls, name, None) is not getattr(Tensor, name, None):
            return getattr(args[0], name)(*args[1:], **kwargs)
        result = cls._compute(name, func, args, kwargs)
        if result is NotImplemented:
            raise UnsupportedError(f"{name} of a {cls._kind} tensor is not supported by pangrad; make it dense first.")
        return result

    @classmethod
    def _compute(cls, name: str, func: Function, args: Sequence[Any], kwargs: Mapping[str, object]) -> object:
        """The result of a function for which there is no method, or NotImplemented."""
        raise NotImplementedError

    if not TYPE_CHECKING:

        def __getattr__(self, name: str) -> Any:
            if name in BaseTensor.__slots__:
                raise AttributeError(f"This needs a dense tensor in pangrad, not a {self._kind} one.")
            raise AttributeError(f"A {self._kind} tensor has no {name} in pangrad; make it dense first.")

    def _sample(self) -> Tensor:
        """One of the dense tensors with its values."""
        raise NotImplementedError

    dtype = property(lambda self: self._sample().dtype)
    device = property(lambda self: self._sample().device)
    is_cpu = property(lambda self: self._sample().is_cpu)
    is_cuda = property(lambda self: self._sample().is_cuda)
    is_meta = property(lambda self: self._sample().is_meta)
    is_leaf = property(lambda self: self._sample().is_leaf)
    grad_fn = property(lambda self: self._sample().grad_fn)
    requires_grad = property(lambda self: self._sample().requires_grad, lambda self, x: self.requires_grad_(x))

    def is_floating_point(self) -> bool:
        return self._sample().is_floating_point()

    def is_complex(self) -> bool:
        return self._sample().is_complex()

    def dim(self) -> int:
        return self.ndim

    def __len__(self) -> int:
        return self.size(0)

    def __format__(self, spec: str) -> str:
        return format(repr(self), spec)

    __hash__ = object.__hash__
    __copy__ = __deepcopy__ = None  # type: ignore[assignment]  # so copies go through `__reduce__`
