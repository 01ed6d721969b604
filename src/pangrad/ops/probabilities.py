"""Softmax and the cross-entropies."""

from __future__ import annotations

from typing import Any

import numpy as np

from pangrad import ops
from pangrad.core import dtypes
from pangrad.core.dispatch import apply
from pangrad.core.dtypes import DType
from pangrad.core.errors import DTypeError, ShapeError
from pangrad.core.primitive import OUTPUT, Primitive, primitive
from pangrad.core.shapes import differ, resolve_axes
from pangrad.core.spec import Spec
from pangrad.core.state import state
from pangrad.core.tape import Call
from pangrad.core.tensor import BaseTensor, TensorT
from pangrad.ops import expr
from pangrad.ops.formulas import elementwise
from pangrad.ops.gathering import check_range

_softmax_grad = elementwise("softmax_grad", lambda grad, y, total: y * (grad - total))
_log_softmax_grad = elementwise("log_softmax_grad", lambda grad, y, total: grad - expr.exp(y) * total)


def _require_floats(name: str, x: Spec) -> None:
    if not dtypes.is_floating(x.dtype):
        raise DTypeError(f"{name} takes floating-point values, not {x.dtype}.")


@primitive
class Softmax(Primitive):
    axes: Any
    log: bool
    reads = ((OUTPUT,),)
    precision = "full"

    def infer(self, x: Spec) -> Spec:
        _require_floats("Softmax", x)
        self.axes = resolve_axes(self.axes, x.rank)
        return x.with_dtype(x.dtype) if x.private else x.like(x.shape)

    def reference(self, x: np.ndarray) -> np.ndarray:
        x = x.astype(np.float64)
        shifted = x - x.max(self.axes, keepdims=True) if x.size else x
        total = np.exp(shifted).sum(self.axes, keepdims=True)
        return shifted - np.log(total) if self.log else np.exp(shifted) / total

    def vjp(self, call: Call, grad: BaseTensor) -> tuple[BaseTensor]:
        y = call.output()
        if not (state.grad_enabled or state.abstract or state.tracer) and y._spec.dtype == grad._spec.dtype:
            return (apply(SoftmaxGrad, (grad, y), (self.axes, self.log)),)
        if self.log:
            return (_log_softmax_grad(grad, y, ops.sum(grad, axis=self.axes, keepdims=True)),)
        return (_softmax_grad(grad, y, ops.sum(grad * y, axis=self.axes, keepdims=True)),)


@primitive
class SoftmaxGrad(Primitive):
    axes: Any
    log: bool
    differentiable = 0

    def infer(self, grad: Spec, y: Spec) -> Spec:
        return y.with_dtype(y.dtype)

    def reference(self, grad: np.ndarray, y: np.ndarray) -> np.ndarray:
        grad, y = grad.astype(np.float64), y.astype(np.float64)
        if self.log:
            return grad - np.exp(y) * grad.sum(self.axes, keepdims=True)
        return y * (grad - (grad * y).sum(self.axes, keepdims=True))


@primitive
class Labelled(Primitive):
    """Logits are (rows, classes) and labels (rows,). With `normalized`, the logits are log-probabilities already."""

    ignore: int | None
    reduction: str
    normalized: bool
    may_fail = True

    def counted(self, labels: np.ndarray) -> np.ndarray:
        return self.xp.ones(labels.shape, bool) if self.ignore is None else labels.astype(np.int64) != self.ignore

    def log_probabilities(self, logits: np.ndarray) -> np.ndarray:
        return logits.astype(np.float64) if self.normalized else Softmax((1,), True).reference(logits)


class CrossEntropy(Labelled):
    """The loss, how many labels count, and for each row its largest logit and the log of the sum from that."""

    reads = ((0, 1, OUTPUT - 1, OUTPUT - 2),)
    precision = "full"

    def result_dtypes(self, logits: Spec, labels: Spec) -> tuple[DType, ...]:
        return logits.dtype, dtypes.int64, dtypes.working(logits.dtype)

    def infer(self, logits: Spec, labels: Spec) -> tuple[Spec, ...]:
        _require_floats("Cross-entropy", logits)
        if self.reduction not in ("none", "sum", "mean"):
            raise ValueError(f"reduction must be 'none', 'sum' or 'mean', not {self.reduction!r}.")
        if not dtypes.is_integer(labels.dtype):
            raise DTypeError(f"Class labels must be integers, not {labels.dtype}.")
        if logits.rank != 2 or labels.rank != 1 or differ(logits.shape[0], labels.shape[0]):
            raise ShapeError(
                f"Cross-entropy expects scores of shape (batch, classes) and labels of shape (batch,), "
                f"but got {logits.shape} and {labels.shape}."
            )
        totals = logits.like((2, *labels.shape), dtypes.working(logits.dtype))
        return logits.like(labels.shape if self.reduction == "none" else ()), logits.like((), dtypes.int64), totals

    def reference(self, logits: np.ndarray, labels: np.ndarray) -> tuple[Any, ...]:
        counted = self.counted(labels)
        check_range("Label", labels[counted], 0, logits.shape[1])
        losses = self.xp.zeros(len(labels))
        losses[counted] = -self.log_probabilities(logits)[counted, labels[counted]]
        count, totals = counted.sum(), self.xp.zeros((2, len(labels)))
        if logits.size and not self.normalized:
            totals[0] = logits.max(1)
            totals[1] = np.log(np.exp(logits - totals[0, :, None]).sum(1))
        return {"none": losses, "sum": losses.sum(), "mean": losses.sum() / count}[self.reduction], count, totals

    def vjp(self, call: Call, grad: BaseTensor) -> tuple[BaseTensor]:
        logits, labels, count = call.operand(0), call.operand(1), call.output(1)
        if not state.grad_enabled:
            attrs = (self.ignore, self.reduction, self.normalized)
            return (apply(CrossEntropyGrad, (grad, logits, labels, count, call.output(2)), attrs),)
        labels = ops.expand_dims(labels, 1)
        classes = ops.arange(logits._spec.shape[1], device=logits._spec.device)
        hot = ops.astype(ops.equal(labels, classes), logits._spec.dtype)
        weight = ops.reshape(grad, (-1, 1)) / (ops.maximum(count, 1) if self.reduction == "mean" else 1)
        slope = (-hot if self.normalized else softmax(logits) - hot) * weight
        return (slope if self.ignore is None else ops.where(ops.equal(labels, self.ignore), 0, slope),)


class CrossEntropyGrad(Labelled):
    differentiable = 0

    def infer(self, grad: Spec, logits: Spec, labels: Spec, *_: Spec) -> Spec:
        return logits.like(logits.shape)

    def reference(
        self, grad: np.ndarray, logits: np.ndarray, labels: np.ndarray, count: np.ndarray, _totals: np.ndarray
    ) -> np.ndarray:
        hot = labels[:, None] == self.xp.arange(logits.shape[1])
        slope = (0.0 if self.normalized else np.exp(self.log_probabilities(logits))) - hot
        weight = grad.astype(np.float64).reshape(-1, 1) / (count if self.reduction == "mean" else 1)
        return np.where(self.counted(labels)[:, None], slope * weight, 0)


def softmax(x: TensorT, /, *, axis: int = -1) -> TensorT:
    """Scores turned into probabilities that add up to 1 along `axis`."""
    return apply(Softmax, (x,), (axis, False))


def log_softmax(x: TensorT, /, *, axis: int = -1) -> TensorT:
    """The logarithm of `softmax`, accurate where that is tiny."""
    return apply(Softmax, (x,), (axis, True))


def cross_entropy(
    logits: TensorT,
    labels: BaseTensor,
    *,
    ignore: int | None = None,
    reduction: str = "mean",
    normalized: bool = False,
) -> TensorT:
    """-log softmax(logits)[label] for logits (batch, classes) and integer labels (batch,).

    Labels equal to `ignore` add nothing, and don't count in the mean; any other label out of range
    raises IndexError. With `normalized`, the logits are taken as log-probabilities.
    """
    return apply(CrossEntropy, (logits, labels), (ignore, reduction, normalized))[0]


# The two terms are kept apart, so that no large values cancel.
binary_cross_entropy_with_logits = elementwise(
    "binary_cross_entropy_with_logits",
    lambda logit, target: target * expr.softplus(-logit) + (1 - target) * expr.softplus(logit),
)
