"""Convolution with weights that want no gradient, which are packed or transformed once and kept so."""

from __future__ import annotations

from functools import lru_cache
from types import ModuleType
from typing import Any

from pangrad.backends.cpu import target
from pangrad.backends.cpu.lowering.convolution import direct, lanes_for, lower_convolution, winograd
from pangrad.backends.cpu.lowering.work import Work, lowers
from pangrad.backends.views import View
from pangrad.core import derived, dtypes
from pangrad.core.dispatch import apply
from pangrad.core.errors import PangradError
from pangrad.core.primitive import Attrs, Primitive, primitive
from pangrad.core.spec import Spec
from pangrad.core.tensor import BaseTensor
from pangrad.ops.convolutions import Convolution
from pangrad.ops.handles import borrow

_WORTH_PACKING = 1 << 12  # weights


@primitive
class PrepareWeights(Primitive):
    """The weights in the form that a method's kernels read. Only kernels read it, so there is no reference."""

    method: ModuleType
    differentiable = 0

    def infer(self, weight: Spec) -> Spec:
        return weight.like((self.method.prepared_size(weight.shape),), dtypes.float32)


@primitive
class PreparedConvolution(Convolution):
    method: Any = None

    def infer(self, x: Spec, weight: Spec, bias: Spec | None, *prepared: Spec) -> Spec:
        return super().infer(x, weight, bias)

    def reference(self, *operands: Any) -> Any:
        return super().reference(*operands[:3])


@lowers(PrepareWeights)
def prepare_weights(work: Work, op: PrepareWeights, weight: View) -> None:
    op.method.prepare(work, work.plain(weight).move(1, -1).move(0, -1), work.result())


@lowers(PreparedConvolution)
def prepared_convolution(
    work: Work, op: PreparedConvolution, x: View, weight: View, bias: View | None, prepared: View
) -> None:
    lower_convolution(work, op, x, weight, bias, (op.method, prepared))


@lru_cache(maxsize=1 << 10)
def _method(x: Spec, weight: Spec, attrs: tuple[Any, ...], _target: object) -> Any:
    """The module whose prepared weights serve this convolution, if any does."""
    op = Convolution(*attrs)
    try:
        op.infer(x, weight, None)
    except PangradError:
        return None  # the usual way reports it
    is_plain = op.groups == 1 and dtypes.working(x.dtype) == dtypes.float32 and Work.has_kernels(x.dtype)
    if not is_plain or not x.size or weight.size < _WORTH_PACKING or lanes_for(x, weight.shape, 1):
        return None
    return winograd if winograd.pays_once_prepared(op.window, x.shape[0], weight.shape) else direct


def _prepared(weight: BaseTensor, method: ModuleType) -> BaseTensor:
    return apply(PrepareWeights, (borrow(weight),), (method,))


def convolve(x: BaseTensor, weight: BaseTensor, bias: BaseTensor | None, attrs: Attrs) -> Any:
    method = _method(x._spec, weight._spec, attrs, target.current())
    prepared = method and derived.kept(_prepared, (weight,), method)
    if prepared is None and method is winograd:  # the bits mustn't depend on what could be kept
        prepared = _prepared(weight, method)
    if prepared is None:
        return apply(Convolution, (x, weight, bias), attrs)
    return apply(PreparedConvolution, (x, weight, bias, prepared), (*attrs, None, method))
