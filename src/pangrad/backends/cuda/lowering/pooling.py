"""Pooling."""

from __future__ import annotations

from pangrad.backends.cuda.kernels import windows
from pangrad.backends.cuda.lowering.convolution import image_result
from pangrad.backends.cuda.lowering.work import Work, lowers
from pangrad.backends.lowering.work import require
from pangrad.backends.views import View
from pangrad.core.dtypes import is_floating
from pangrad.ops.pooling import MaxPool, MaxPoolGrad, SumPool, SumPoolGrad


@lowers(MaxPool)
def max_pool(work: Work, op: MaxPool, x: View) -> None:
    require(is_floating(x.dtype))
    work.add(windows.max_pool(image_result(work), image_result(work), x, op.window))


@lowers(MaxPoolGrad)
def max_pool_grad(work: Work, op: MaxPoolGrad, grad: View, winners: View) -> None:
    work.add(windows.max_pool_grad(image_result(work), grad, winners, op.window))


@lowers(SumPool)
def sum_pool(work: Work, op: SumPool, x: View) -> None:
    require(is_floating(x.dtype))
    work.add(windows.sum_pool(image_result(work), x, op.window, op.scale))


@lowers(SumPoolGrad)
def sum_pool_grad(work: Work, op: SumPoolGrad, grad: View) -> None:
    work.add(windows.fold(image_result(work), grad.insert(2, len(op.window.kernel)), op.window, op.scale))
