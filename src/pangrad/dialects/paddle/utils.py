"""A check of the installation, DLPack, and control over generated names."""

from __future__ import annotations

import contextlib
import functools
import importlib
import warnings
from collections.abc import Callable, Iterator
from types import ModuleType
from typing import TYPE_CHECKING, ParamSpec

import numpy as np

from pangrad import ops
from pangrad.core.tensor import BaseTensor
from pangrad.dialects.kit import paths, public
from pangrad.dialects.paddle import _types
from pangrad.dialects.paddle._tensor import Tensor, to_tensor
from pangrad.dialects.paddle.version import full_version

if TYPE_CHECKING:
    from pangrad.dialects.paddle._arguments import T

__all__ = [
    "deprecated", "require_version", "run_check", "try_import",
]  # fmt: skip

P = ParamSpec("P")


@public
def run_check() -> None:
    """Work out one gradient, and say whether that went well."""
    print("Running verify PaddlePaddle program ... ")
    x = to_tensor([[3.0]], stop_gradient=False)
    (x @ x).backward()
    if (slope := float(x.grad or 0)) != 6:
        raise RuntimeError(f"The gradient of x @ x at 3 came out as {slope}; reinstall pangrad.")
    print(f"pangrad runs Paddle programs well on 1 {'GPU' if x.place.is_gpu_place() else 'CPU'}.")


@public
@contextlib.contextmanager
def guard(new_generator: str | None = None) -> Iterator[None]:
    """A context in which generated names count from zero again, and start with `new_generator`."""
    outer, prefix = dict(_types.counts), _types.name_prefix
    _types.counts.clear()
    _types.name_prefix = new_generator or ""
    try:
        yield
    finally:
        _types.counts.clear()
        _types.counts.update(outer)
        _types.name_prefix = prefix


@public
def generate(key: str) -> str:
    """`key_0`, then `key_1`, and so on."""
    return _types.counted_name(key)


@public
def require_version(min_version: str, max_version: str | None = None) -> None:
    """Raise unless the release of Paddle that pangrad follows lies between these two."""
    lowest, ours, highest = (
        [*map(int, text.split(".")), 0, 0, 0][:4] for text in (min_version, full_version, max_version or full_version)
    )
    if not lowest <= ours <= highest:
        raise RuntimeError(f"pangrad follows Paddle {full_version}, not one from {min_version} to {max_version}.")


@public
def try_import(module_name: str, err_msg: str | None = None) -> ModuleType:
    """Import a module, or say that it has to be installed."""
    try:
        return importlib.import_module(module_name)
    except ImportError as error:
        raise ImportError(err_msg or f"This needs {module_name}, which is not installed.") from error


@public
def deprecated(
    update_to: str = "", since: str = "", reason: str = "", level: int = 0
) -> Callable[[Callable[P, T]], Callable[P, T]]:
    """A decorator for an outdated function. At the `level` 1 its calls warn, and at 2 they raise."""

    def decorate(function: Callable[P, T]) -> Callable[P, T]:
        message = (
            f"{function.__name__} is deprecated{since and ' since '}{since}. {update_to and 'Use '}{update_to} {reason}"
        )

        @functools.wraps(function)
        def outdated(*args: P.args, **kwargs: P.kwargs) -> T:
            if level == 2:
                raise RuntimeError(message.strip())
            warnings.warn(message.strip(), DeprecationWarning, stacklevel=2)
            return function(*args, **kwargs)

        return outdated if level else function

    return decorate


@public
def to_dlpack(x: BaseTensor) -> np.ndarray:
    """An array in place of a capsule: any library's `from_dlpack` takes it, and more than once."""
    return ops.lent_array(x)


@public
def from_dlpack(dlpack: object) -> Tensor:
    """A tensor over the memory of another library's array."""
    if not hasattr(dlpack, "__dlpack__"):
        raise TypeError(f"from_dlpack takes a tensor or an array itself, not {type(dlpack).__name__}.")
    return ops.detach(ops.from_dlpack(dlpack), Tensor)


paths(__name__, {"dlpack": {"from_dlpack": from_dlpack, "to_dlpack": to_dlpack}})
paths(__name__, {"unique_name": {"generate": generate, "guard": guard}})
