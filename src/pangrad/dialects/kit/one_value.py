"""Programs write `"%d" % label.numpy()` for an array of shape (1,), which NumPy allowed until 2.4."""

from __future__ import annotations

from typing import Any, SupportsIndex

import numpy as np


class ndarray(np.ndarray):
    """An array of one value that `int` and `float` take. It has NumPy's name because programs print their types."""

    __module__ = "numpy"

    def __int__(self) -> int:
        return int(self.item())

    def __float__(self) -> float:
        return float(self.item())

    def __array_wrap__(self, array: Any, context: object = None, return_scalar: bool = False) -> Any:
        plain = np.asarray(array)
        return convertible(plain) if plain.ndim else plain[()]

    def __reduce_ex__(self, protocol: SupportsIndex) -> str | tuple[object, ...]:
        return np.asarray(self).__reduce_ex__(protocol)

    def __repr__(self) -> str:
        return repr(np.asarray(self))


def convertible(array: np.ndarray) -> np.ndarray:
    return array.view(ndarray) if array.size == 1 and array.dtype.kind in "biuf" else array
