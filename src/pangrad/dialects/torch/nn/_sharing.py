"""Weights in memory that child processes share, whether they are forked or spawned with the module as an argument."""

from __future__ import annotations

import weakref
from multiprocessing.reduction import ForkingPickler
from multiprocessing.sharedctypes import RawArray
from typing import Any

import numpy as np

from pangrad import ops
from pangrad.core.dtypes import DType
from pangrad.core.shapes import Shape
from pangrad.core.tensor import BaseTensor

_blocks: weakref.WeakValueDictionary[int, Any] = weakref.WeakValueDictionary()  # by address


def _over(block: Any, cls: type[BaseTensor], shape: Shape, dtype: DType, requires_grad: bool = False) -> Any:
    tensor = ops.from_numpy(np.frombuffer(block, dtype).reshape(shape), cls)
    _blocks[ops.address(tensor)] = block
    ForkingPickler.register(cls, _reduce)
    return ops.set_requires_grad(tensor, requires_grad)


def _reduce(x: BaseTensor) -> Any:
    block = _blocks.get(ops.address(x))
    if block is None or len(block) != x._spec.nbytes or not ops.is_contiguous(x):
        return x.__reduce__()
    return _over, (block, type(x), ops.shape(x), ops.dtype(x), ops.requires_grad(x))


def move_to_shared_memory(x: BaseTensor) -> BaseTensor:
    """Returns `x`, which keeps its values."""
    if ops.size(x) and ops.address(x) not in _blocks:
        shared = _over(RawArray("B", x._spec.nbytes), type(x), ops.shape(x), ops.dtype(x))
        ops.rebind(x, ops.write(shared, ops.detach(x)))
    return x
