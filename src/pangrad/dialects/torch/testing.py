"""`torch.testing`."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from pangrad import ops
from pangrad.core import dtypes
from pangrad.core.host import peek
from pangrad.dialects.kit import public
from pangrad.dialects.torch._from_data import tensor
from pangrad.dialects.torch._tensor import Tensor

__all__ = ["assert_allclose", "assert_close"]

# Relative and absolute. Other types must be equal.
_TOLERANCES = {"float16": (1e-3, 1e-5), "bfloat16": (1.6e-2, 1e-5)}
_TOLERANCES |= dict.fromkeys(("float32", "complex64"), (1.3e-6, 1e-5))
_TOLERANCES |= dict.fromkeys(("float64", "complex128"), (1e-7, 1e-7))
_OLD_TOLERANCES = {"float16": (1e-3, 1e-3), "float32": (1e-4, 1e-5), "float64": (1e-5, 1e-8)}


@public
def assert_close(
    actual: object,
    expected: object,
    *,
    rtol: float | None = None,
    atol: float | None = None,
    equal_nan: bool = False,
    check_device: bool = True,
    check_dtype: bool = True,
    check_stride: bool = False,
    msg: str | Callable[[str], str] | None = None,
) -> None:
    """Raise AssertionError unless tensors, numbers or containers of them agree within `atol + rtol * abs(expected)`."""

    def differences(got: Any, wanted: Any) -> str | None:
        if isinstance(wanted, Mapping | list | tuple):
            keys = wanted.keys() if isinstance(wanted, Mapping) else range(len(wanted))
            if len(got) != len(wanted) or (isinstance(wanted, Mapping) and got.keys() != keys):
                return "The containers differ in their keys or lengths."
            return next(filter(None, (differences(got[key], wanted[key]) for key in keys)), None)
        if check_device and isinstance(got, Tensor) and isinstance(wanted, Tensor) and got.device != wanted.device:
            return f"A tensor on {got.device} is not like one on {wanted.device}."
        if check_stride and isinstance(got, Tensor) and isinstance(wanted, Tensor) and got.stride() != wanted.stride():
            return f"The strides {got.stride()} are not {wanted.stride()}."
        a, b = (peek(x) if isinstance(x, Tensor) else np.asarray(x) for x in (got, wanted))
        if a.shape != b.shape or (check_dtype and isinstance(wanted, Tensor) and a.dtype != b.dtype):
            return f"A {a.dtype} tensor of shape {a.shape} is not like a {b.dtype} one of shape {b.shape}."
        relative, absolute = map(max, *(_TOLERANCES.get(x.dtype.name, (0, 0)) for x in (a, b)))
        a, b = (x.astype(dtypes.working(x.dtype)) for x in (a, b))
        far = ~np.isclose(a, b, relative if rtol is None else rtol, absolute if atol is None else atol, equal_nan)
        return f"Tensor-likes are not close!\n\nMismatched elements: {far.sum()} / {far.size}" if far.any() else None

    if problem := differences(actual, expected):
        raise AssertionError(msg(problem) if callable(msg) else msg or problem)


@public
def assert_allclose(
    actual: object, expected: object, rtol: float | None = None, atol: float | None = None, equal_nan: bool = True,
    msg: str = "",
) -> None:  # fmt: skip
    """The older, looser check."""
    got = actual if isinstance(actual, Tensor) else tensor(actual)
    wanted = expected if isinstance(expected, Tensor) else tensor(expected, dtype=got.dtype)
    if rtol is None and atol is None:
        rtol, atol = map(max, *(_OLD_TOLERANCES.get(ops.dtype(x).name, (0, 0)) for x in (got, wanted)))
    assert_close(got, wanted, rtol=rtol, atol=atol, equal_nan=equal_nan, check_device=False, check_dtype=False, msg=msg)
