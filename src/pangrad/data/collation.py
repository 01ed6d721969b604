"""Samples into a batch."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from pangrad import ops
from pangrad.api.tensor import Tensor
from pangrad.core import dtypes, trees
from pangrad.core.device import CPU
from pangrad.core.dtypes import DType
from pangrad.core.errors import ShapeError
from pangrad.core.host import adopt, peek
from pangrad.core.tensor import BaseTensor


@dataclass(frozen=True)
class Collator:
    """Stacks tensors, arrays and numbers along a new first axis, field by field. Strings stay as they are.

    Python floats become `float_dtype`, or the default floating type. A dialect makes its own with its tensor class.
    """

    tensor_class: type[BaseTensor] = Tensor
    float_dtype: DType | None = None

    def __call__(self, samples: Sequence[Any]) -> Any:
        first = samples[0]
        if isinstance(first, str | bytes):
            return samples
        if isinstance(first, BaseTensor) and (first._spec.device is not CPU or any(map(_is_tracked, samples))):
            return ops.stack(list(samples))
        if isinstance(first, BaseTensor):
            return self.tensor(stack_arrays([peek(x) if isinstance(x, BaseTensor) else x for x in samples]))
        if isinstance(first, np.ndarray):
            return self.tensor(stack_arrays(samples))
        if isinstance(first, np.generic):
            return self.tensor(np.array(samples, _common_dtype(samples)))
        if isinstance(first, int | float | complex):
            return self._numbers(samples)
        if isinstance(first, Mapping):
            return trees.like(first, {key: self([sample[key] for sample in samples]) for key in first})
        if isinstance(first, Sequence):
            lengths = {len(sample) for sample in samples}
            if len(lengths) > 1:
                raise ShapeError(
                    f"Each sample of a batch must be of equal size, but their lengths are {sorted(lengths)}. "
                    "Pad them, or give the loader a collate_fn."
                )
            fields = [self(field) for field in zip(*samples, strict=True)]
            return type(first)(*fields) if hasattr(first, "_fields") else fields
        mend = " Add ToTensor() to the dataset's transform." if hasattr(first, "getbands") else ""
        raise TypeError(
            f"A batch must contain tensors, arrays, numbers, strings, dicts or lists; found {type(first)}.{mend}"
        )

    def tensor(self, fresh: np.ndarray) -> BaseTensor:
        """A tensor that takes over an array which nobody else keeps."""
        if fresh.dtype.kind in "SUO":
            raise TypeError(f"A batch must contain tensors, numbers, dicts or lists; found an array of {fresh.dtype}.")
        return adopt(fresh, self.tensor_class)

    def convert(self, sample: Any) -> Any:
        """One sample with its arrays as tensors, for a loader that makes no batches."""
        if isinstance(sample, np.ndarray | np.generic) and sample.dtype.kind not in "SUO":
            return self.tensor(np.array(sample))
        if isinstance(sample, Mapping):
            return trees.like(sample, {key: self.convert(value) for key, value in sample.items()})
        if isinstance(sample, tuple | list):
            fields = [self.convert(field) for field in sample]
            return type(sample)(*fields) if hasattr(sample, "_fields") else fields
        return sample

    def _numbers(self, samples: Sequence[complex]) -> BaseTensor:
        values = np.array(samples)
        if values.dtype.kind == "f":
            # An integer in first place makes the whole field take the default type.
            wanted = self.float_dtype if isinstance(samples[0], float) else None
            values = values.astype(dtypes.default_float() if wanted is None else wanted, copy=False)
        return self.tensor(values)


def _is_tracked(sample: object) -> bool:
    return isinstance(sample, BaseTensor) and ops.requires_grad(sample)


def stack_arrays(arrays: Sequence[np.ndarray]) -> np.ndarray:
    shape = np.shape(arrays[0])
    for place, array in enumerate(arrays):
        if np.shape(array) != shape:
            raise ShapeError(
                f"A batch expects each tensor to be equal size, but got {list(shape)} at entry 0 and "
                f"{list(np.shape(array))} at entry {place}. Resize or pad the samples."
            )
    return np.array(arrays, _common_dtype(arrays))


def _common_dtype(arrays: Sequence[np.ndarray | np.generic]) -> DType | None:
    """As tensors promote: NumPy would make float64 of integers and float32."""
    found = {getattr(array, "dtype", None) for array in arrays}
    if len(found) == 1 or any(dtype is None or dtype not in dtypes.KINDS for dtype in found):
        return None
    return dtypes.promote(array.dtype for array in arrays)


default_collate = Collator()
