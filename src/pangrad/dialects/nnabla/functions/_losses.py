"""Losses and error rates. None is reduced, and labels keep an axis of size 1 in place of the classes."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from pangrad import ops
from pangrad.core.errors import ShapeError
from pangrad.core.shapes import reduced_shape, resolve_axes
from pangrad.core.tensor import BaseTensor
from pangrad.dialects.nnabla._arrays import FLOAT
from pangrad.dialects.nnabla._definitions import Array, Axis, Op, function, last_axis
from pangrad.dialects.nnabla.functions._elementwise import same_rank
from pangrad.ops import expr
from pangrad.ops.composites.quantizing import straight_through
from pangrad.ops.expr import Expr

TINY = float(np.finfo(np.float32).tiny)


def _of_difference(name: str, loss: Callable[..., Expr]) -> Callable[..., BaseTensor]:
    formula = ops.elementwise(name, lambda a, b, *options: loss(a - b, *options))

    def checked(x0: Array, x1: Array, *options: float) -> Array:
        same_rank(name, x0, x1)
        return formula(x0, x1, *options)

    return checked


def _safe_log(x: Expr) -> Expr:
    """Below the floor, the gradient is that on the floor."""
    return expr.log(expr.where(x > TINY, x, straight_through(x, TINY + 0 * x)))


@ops.formula
def _binary_cross_entropy(p: Expr, target: Expr) -> Expr:
    """At 0 and 1, the gradient has a floor under its divisor."""
    inside = p * (1 - p) > TINY
    q = expr.where(inside, p, expr.constant(p))
    loss = -(target * _safe_log(q) + (1 - target) * _safe_log(1 - q))
    return loss + expr.where(inside, 0, p - expr.constant(p)) * expr.constant((p - target) / TINY)


_squared = _of_difference("SquaredError", lambda d: d * d)
_absolute = _of_difference("AbsoluteError", lambda d: expr.where(d > 0, d, -d))
_huber = _of_difference("HuberLoss", lambda d, delta: expr.where(abs(d) < delta, d * d, delta * (2 * abs(d) - delta)))
_insensitive = _of_difference("EpsilonInsensitiveLoss", lambda d, epsilon: expr.relu(abs(d) - epsilon))
_log = ops.elementwise("safe_log", _safe_log)


@function(Op("SquaredError", 2))
def squared_error(x0: Array, x1: Array) -> Array:
    """`(x0 - x1) ** 2`."""
    return _squared(x0, x1)


@function(Op("AbsoluteError", 2))
def absolute_error(x0: Array, x1: Array) -> Array:
    """`abs(x0 - x1)`."""
    return _absolute(x0, x1)


@function(Op("HuberLoss", 2))
def huber_loss(x0: Array, x1: Array, delta: float = 1.0) -> Array:
    """The squared error up to `delta`, and a line beyond: twice the usual Huber loss."""
    return _huber(x0, x1, delta)


@function(Op("EpsilonInsensitiveLoss", 2))
def epsilon_insensitive_loss(x0: Array, x1: Array, epsilon: float) -> Array:
    """By how much the absolute error exceeds `epsilon`."""
    return _insensitive(x0, x1, epsilon)


def _same_shape(name: str, x: Array, target: Array) -> tuple[BaseTensor, BaseTensor]:
    if ops.shape(x) != ops.shape(target):
        raise ShapeError(f"{name} needs targets of the shape of its input, {ops.shape(x)}, not {ops.shape(target)}.")
    return x, target


@function(Op("SigmoidCrossEntropy", 2))
def sigmoid_cross_entropy(x: Array, target: Array) -> Array:
    """The loss of each raw score against a yes-or-no target."""
    return ops.binary_cross_entropy_with_logits(*_same_shape("SigmoidCrossEntropy", x, target))


@function(Op("BinaryCrossEntropy", 2))
def binary_cross_entropy(x: Array, target: Array) -> Array:
    """The loss of each probability against a yes-or-no target."""
    return _binary_cross_entropy(*_same_shape("BinaryCrossEntropy", x, target))


@function(Op("BinaryError", 2))
def binary_error(x: Array, target: Array) -> Array:
    """1 where the prediction and the target lie on different sides of 0.5, else 0."""
    x, target = _same_shape("BinaryError", x, target)
    return ops.astype(ops.not_equal(ops.greater_equal(x, 0.5), ops.greater_equal(target, 0.5)), FLOAT)


def _require_labels(x: Array, target: Array, axis: int) -> None:
    wanted = reduced_shape(ops.shape(x), resolve_axes(axis, ops.ndim(x)), True)
    if ops.shape(target) != wanted:
        raise ShapeError(f"Scores of shape {ops.shape(x)} need labels of shape {wanted}, not {ops.shape(target)}.")


def _cross_entropy(x: Array, target: Array, axis: int, normalized: bool) -> Array:
    """A negative label gives 0."""
    _require_labels(x, target, axis)
    plain = ops.ndim(x) == 2 and axis % 2 == 1
    rows = x if plain else ops.reshape(ops.moveaxis(x, axis, -1), (-1, ops.shape(x)[axis]))
    labels = ops.maximum(ops.reshape(target, -1), -1)
    losses = ops.cross_entropy(rows, labels, ignore=-1, reduction="none", normalized=normalized)
    return ops.reshape(losses, ops.shape(target))


@function(Op("SoftmaxCrossEntropy", 2, indices=(1,), defaults={"axis": last_axis}))
def softmax_cross_entropy(x: Array, target: Array, axis: Axis = None) -> Array:
    """The loss of raw scores (batch, classes) against labels (batch, 1). A negative label gives 0.

    loss = F.mean(F.softmax_cross_entropy(scores, labels))
    """
    return _cross_entropy(x, target, axis, False)


@function(Op("CategoricalCrossEntropy", 2, indices=(1,), defaults={"axis": last_axis}))
def categorical_cross_entropy(x: Array, target: Array, axis: Axis = None) -> Array:
    """`softmax_cross_entropy` of scores that are probabilities already."""
    return _cross_entropy(_log(x), target, axis, True)


@function(Op("TopNError", 2, indices=(1,), defaults={"axis": last_axis}))
def top_n_error(x: Array, target: Array, axis: Axis = None, n: int = 1) -> Array:
    """1 where more than `n` classes score at least as much as the label's. A negative label gives 0."""
    _require_labels(x, target, axis)
    own = ops.take_along_axis(x, ops.maximum(target, 0), axis=axis)
    ahead = ops.sum(ops.greater_equal(x, own), axis=axis, keepdims=True)
    return ops.astype(ops.logical_and(ops.greater(ahead, n), ops.greater_equal(target, 0)), FLOAT)


@function(Op("KLMultinomial", 2))
def kl_multinomial(p: Array, q: Array, base_axis: int = 1) -> Array:
    """The Kullback-Leibler divergence of the probabilities `p` from `q`, for each sample."""
    p, q = _same_shape("KLMultinomial", p, q)
    return ops.sum(ops.flatten(p * (ops.log(p + 1e-8) - ops.log(q + 1e-8)), base_axis), axis=-1, keepdims=True)
