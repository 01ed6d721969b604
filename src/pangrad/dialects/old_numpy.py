"""NumPy as TensorFlow's programs knew it. These are the only changes that pangrad makes to another library."""

from __future__ import annotations

import functools
import sys
from collections.abc import Callable
from contextlib import ExitStack
from typing import Any

import numpy as np

_changes = ExitStack()
_reshape = np.reshape


def print_bare_scalars() -> None:
    """A list of scalars prints as `[1.0]`, not `[np.float32(1.0)]`."""
    _changes.callback(np.set_printoptions, legacy=np.get_printoptions()["legacy"])
    np.set_printoptions(legacy="1.25")


def restore_names() -> None:
    """The names that NumPy 1.16 had, and that programs of its day use most."""
    removed = {
        **{"int": int, "float": float, "complex": complex, "object": object, "str": str, "unicode": str},
        **{"float_": np.float64, "complex_": np.complex128, "string_": np.bytes_, "unicode_": np.str_},
        **{"Inf": np.inf, "Infinity": np.inf, "infty": np.inf, "PINF": np.inf, "NINF": -np.inf},
        **{"NaN": np.nan, "NAN": np.nan, "mat": np.asmatrix, "round_": np.round, "trapz": np.trapezoid},
        **{"product": np.prod, "cumproduct": np.cumprod, "alltrue": np.all, "sometrue": np.any},
        "asscalar": lambda array: array.item(),
    }
    for name in removed.keys() - vars(np).keys():
        setattr(np, name, removed[name])
        _changes.callback(delattr, np, name)
    if np.reshape is _reshape:
        for name, older in {"reshape": reshape, "array": _lenient(np.array), "asarray": _lenient(np.asarray)}.items():
            _changes.callback(setattr, np, name, getattr(np, name))
            setattr(np, name, older)


def _lenient(make: Callable[..., np.ndarray]) -> Callable[..., np.ndarray]:
    """`make`, for which uneven rows give an array of objects if the program itself asks, and names no dtype."""

    @functools.wraps(make)
    def array(*args: Any, **options: Any) -> np.ndarray:
        try:
            return make(*args, **options)
        except ValueError as error:
            caller = sys._getframe(1).f_globals
            is_library = caller.get("__name__", "").startswith("pangrad.") or "-packages" in caller.get("__file__", "")
            if is_library or len(args) != 1 or "dtype" in options or "inhomogeneous" not in str(error):
                raise
        return make(*args, dtype=object, **options)

    return array


def undo() -> None:
    _changes.close()


def reshape(a: Any, newshape: Any = None, order: Any = "C", *, shape: Any = None, **options: Any) -> Any:
    """`np.reshape`, whose shape may be given as `newshape`."""
    shape = newshape if shape is None else shape
    if not isinstance(a, np.ndarray) and hasattr(a, "__array_function__"):  # it may look for this very function
        answer = a.__array_function__(
            reshape, (type(a),), (a, shape), options | ({} if order == "C" else {"order": order})
        )
        if answer is not NotImplemented:
            return answer
    return _reshape(a, shape, order=order, **options)
