"""Holding a matrix of weights in 8 bits, as a private layout: to all who look, it is still of floats."""

from __future__ import annotations

import numpy as np

from pangrad import ops
from pangrad.core import dtypes, locks
from pangrad.core.allocator import HOST
from pangrad.core.device import CPU
from pangrad.core.host import peek
from pangrad.core.spec import QUANTIZED_BLOCK, QuantizedSpec, quantized_spec
from pangrad.core.storage import Storage, quantized_parts
from pangrad.core.tensor import BaseTensor

_BLOCKS_AT_A_TIME = 1 << 13


def can_quantize(x: BaseTensor) -> bool:
    spec = x._spec
    is_matrix = spec.rank == 2 and spec.size > 0 and spec.shape[1] % QUANTIZED_BLOCK == 0
    return is_matrix and spec.device is CPU and dtypes.working(spec.dtype) == dtypes.float32 and x._view is None


def is_quantized(x: BaseTensor) -> bool:
    return type(x._spec) is QuantizedSpec


def quantize(x: BaseTensor) -> None:
    """Round each block of a row to 255 levels that span its largest magnitude. Other handles keep the old values."""
    if is_quantized(x):
        return
    spec = quantized_spec(x._spec.shape, x._spec.dtype)
    storage = Storage(HOST.allocate_once(spec.nbytes))  # a cached block may be half as large again
    levels, scales = quantized_parts(storage.block[0], spec)
    source = ops.contiguous(ops.borrow(x))
    blocks = peek(source).reshape(-1, QUANTIZED_BLOCK)
    for start in range(0, len(blocks), _BLOCKS_AT_A_TIME):
        part = slice(start, start + _BLOCKS_AT_A_TIME)
        values = blocks[part].astype(np.float32)
        scales[part] = np.abs(values).max(axis=1, keepdims=True) / 127
        if not np.isfinite(scales[part]).all():
            raise ValueError(f"Weights of shape {spec.shape} can't be quantized, since some are infinite or NaN.")
        levels[part] = np.rint(values / np.where(scales[part] == 0, 1, scales[part])).clip(-127, 127)
    with locks.engine:
        x._storage, x._spec, x._offset = storage, spec, 0
