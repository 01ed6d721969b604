"""Running a primitive's reference on CuPy. It sees bfloat16, which CuPy supports only in part, as float32."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from pangrad import ops
from pangrad.core.dtypes import DType, bfloat16, float32, is_integer
from pangrad.core.host import catch_up
from pangrad.core.primitive import Plan
from pangrad.core.spec import Spec
from pangrad.core.storage import new_storage
from pangrad.core.tensor import BaseTensor, new_tensor

if TYPE_CHECKING:
    from pangrad.backends.cuda.gpu import Gpu


def run(gpu: Gpu, plan: Plan, operands: Sequence[Any]) -> list[Any]:
    op = plan.op
    if _is_idle(plan):
        return [ops.as_class(_empty(spec), plan.result_class) for spec in plan.results]
    widened = [_converted(x, float32) if _is_bfloat16(x) else x for x in operands]
    for place in op.writes:
        catch_up(widened[place], for_writing=True)
    arrays = [gpu.array_over(x) if isinstance(x, BaseTensor) else x for x in widened]

    def compute() -> list[Any]:
        with np.errstate(all="ignore"):
            values = op.reference(*arrays)
        values = (values,) if len(plan.results) == 1 else values or ()
        return [_stored(gpu, value, spec) for value, spec in zip(values, plan.results, strict=True)]

    if op.writes:  # a write that was cut short can't be tried again
        with gpu.current():
            results = compute()
    else:
        results = gpu.with_room(compute)
    for place in op.writes:
        if widened[place] is not operands[place]:
            target = ops.borrow(operands[place])
            target._unversioned = True  # the op has counted its write
            ops.write(target, widened[place])
    return [
        new_tensor(plan.result_class, (_converted(x, bfloat16) if spec.dtype == bfloat16 else x)._storage, spec)
        for x, spec in zip(results, plan.results, strict=True)
    ]


def _is_idle(plan: Plan) -> bool:
    """Whether there is nothing to compute and no index to check. Not all of CuPy takes empty arrays."""
    integers = [x for x in plan.operands if isinstance(x, Spec) and is_integer(x.dtype)]
    return not plan.op.writes and not any(x.size for x in (*plan.results, *integers))


def _is_bfloat16(x: object) -> bool:
    return isinstance(x, BaseTensor) and x._spec.dtype == bfloat16


def _empty(spec: Spec) -> Any:
    return new_tensor(BaseTensor._result, new_storage(spec.nbytes, spec.device), spec)


def _converted(x: BaseTensor, dtype: DType) -> Any:
    """By a kernel, which an empty tensor doesn't get."""
    return ops.astype(ops.borrow(x), dtype) if x._spec.size else _empty(x._spec.with_dtype(dtype))


def _stored(gpu: Gpu, value: Any, spec: Spec) -> Any:
    result = _empty(spec.with_dtype(float32) if spec.dtype == bfloat16 else spec)
    if spec.size:
        gpu.arrays.copyto(gpu.array_over(result), gpu.arrays.asarray(value), casting="unsafe")
    return result
