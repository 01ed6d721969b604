"""How each primitive is applied to a batch of samples. One with no rule is applied to each sample in turn."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple

from pangrad import ops
from pangrad.core.dispatch import apply
from pangrad.core.primitive import Plan, Primitive
from pangrad.core.shapes import Shape
from pangrad.core.tensor import BaseTensor
from pangrad.core.transfer import Transfer
from pangrad.ops import convolutions, gathering, pooling, probabilities
from pangrad.ops.attention import Attending
from pangrad.ops.checks import Require
from pangrad.ops.decompositions import MatrixOp
from pangrad.ops.formulas import Elementwise
from pangrad.ops.handles import Copy
from pangrad.ops.joining import Concat, Pad
from pangrad.ops.mutation import Update
from pangrad.ops.normalization import Standardize, StandardizeGrad
from pangrad.ops.products import MatMul
from pangrad.ops.reductions import ArgMax, CumulativeSum, Reduction
from pangrad.ops.resampling import Resample
from pangrad.ops.searching import ArgSort

Operand = BaseTensor | complex | None
Results = BaseTensor | Sequence[BaseTensor]


class Batch(NamedTuple):
    """One op of all samples. The mapped operands have the samples on a first axis, which the results must have too."""

    plan: Plan  # for one sample
    operands: Sequence[Any]
    mapped: Sequence[bool]
    size: int

    @property
    def op(self) -> Any:
        return self.plan.op

    def spread(self, place: int) -> BaseTensor:
        """The operand with an axis of samples, whether or not they differ."""
        x = self.operands[place]
        return x if self.mapped[place] else ops.broadcast_to(x, (self.size, *ops.shape(x)))

    def all_spread(self) -> list[BaseTensor]:
        return [self.spread(place) for place in range(len(self.operands))]

    def aligned(self, place: int, rank: int) -> Any:
        """The operand, so that it broadcasts against a batch of samples of this rank."""
        x = self.operands[place]
        if not self.mapped[place] or ops.ndim(x) > rank:
            return x
        return ops.reshape(x, (self.size, *(1,) * (rank + 1 - ops.ndim(x)), *ops.shape(x)[1:]))

    def merged(self, place: int) -> BaseTensor:
        """With the samples and the operand's own first axis as one."""
        return ops.flatten(self.spread(place), 0, 1)

    def apply(self, operands: Sequence[Operand], *attrs: object) -> Any:
        """The same primitive, by default with the same attributes."""
        return apply(type(self.op), operands, attrs or self.plan.attrs)

    def unmerged(self, results: Results) -> list[BaseTensor]:
        pairs = zip(_listed(results), self.plan.results, strict=True)
        return [ops.reshape(x, (self.size, *spec.shape)) for x, spec in pairs]


Rule = Callable[[Batch], Results]
_RULES: dict[type[Primitive], Rule] = {}


def batched(batch: Batch, *, summing: bool) -> tuple[list[BaseTensor], bool]:
    """The results, and whether they are sums over the samples: if `summing`, those of the products are."""
    kind = type(batch.op)
    if summing and kind in _SUMMED_RULES:
        return _listed(_SUMMED_RULES[kind](batch)), True
    is_empty = any(isinstance(x, BaseTensor) and not ops.size(x) for x in batch.operands)
    return _listed((_each_in_turn if is_empty else _rule_for(kind))(batch)), False


def _rule_for(kind: type[Primitive]) -> Rule:
    return next((_RULES[base] for base in kind.__mro__ if base in _RULES), _each_in_turn)


def _rule(*kinds: type[Primitive]) -> Callable[[Rule], Rule]:
    def register(rule: Rule) -> Rule:
        _RULES.update(dict.fromkeys(kinds, rule))
        return rule

    return register


def _listed(results: Results) -> list[BaseTensor]:
    return [results] if isinstance(results, BaseTensor) else list(results)


def _shifted(axes: Iterable[int]) -> Shape:
    return tuple(axis + 1 for axis in axes)


def _each_in_turn(batch: Batch) -> Results:
    columns = [
        ops.unstack(x) if is_mapped else [x] * batch.size
        for x, is_mapped in zip(batch.operands, batch.mapped, strict=True)
    ]
    rows = [_listed(batch.apply(operands)) for operands in zip(*columns, strict=True)]
    return [ops.stack(column) for column in zip(*rows, strict=True)]


@_rule(Elementwise, Transfer, MatrixOp)
def _broadcasting(batch: Batch) -> Results:
    rank = max(getattr(spec, "rank", 0) for spec in batch.plan.operands)
    return batch.apply([batch.aligned(place, rank) for place in range(len(batch.operands))])


@_rule(Update)
def _update(batch: Batch) -> Results:
    if len(batch.op.assignments) > 1 or not batch.op.writes:
        return _each_in_turn(batch)
    return _broadcasting(batch)


@_rule(Require)
def _require(batch: Batch) -> Results:
    return batch.apply([ops.sum(batch.operands[0])])


@_rule(Copy)
def _copy(batch: Batch) -> Results:
    return batch.apply(batch.operands, None if batch.op.order is None else (0, *_shifted(batch.op.order)))


@_rule(Reduction)
def _reduction(batch: Batch) -> Results:
    return batch.apply(batch.operands, _shifted(batch.op.axes), *batch.plan.attrs[1:])


@_rule(ArgMax)
def _place_of_extreme(batch: Batch) -> Results:
    """It looks along one axis, or else through all."""
    if len(batch.op.axes) == 1:
        return _reduction(batch)
    return batch.unmerged(batch.apply([ops.reshape(batch.operands[0], (batch.size, -1))], (1,), False))


@_rule(probabilities.Softmax, probabilities.SoftmaxGrad)
def _softmax(batch: Batch) -> Results:
    return batch.apply(batch.all_spread(), _shifted(batch.op.axes), batch.op.log)


@_rule(CumulativeSum, ArgSort, Concat, Resample, gathering.TakeAlong)
def _along_an_axis(batch: Batch) -> Results:
    return batch.apply(batch.all_spread(), batch.op.axis + 1, *batch.plan.attrs[1:])


@_rule(gathering.TakeAlongGrad)
def _take_along_gradient(batch: Batch) -> Results:
    return batch.apply(batch.all_spread(), batch.op.axis + 1, batch.op.wrap, (batch.size, *batch.op.shape))


@_rule(Pad)
def _pad(batch: Batch) -> Results:
    return batch.apply(batch.operands, ((0, 0), *batch.op.widths))


@_rule(pooling.MaxPool, pooling.MaxPoolGrad, pooling.SumPool)
def _of_more_images(batch: Batch) -> Results:
    return batch.unmerged(batch.apply([batch.merged(place) for place in range(len(batch.operands))]))


def _factors(batch: Batch) -> tuple[BaseTensor, BaseTensor]:
    """A product's two operands, as it reads them."""
    a, b = (batch.aligned(place, batch.plan.results[0].rank) for place in (0, 1))
    op = batch.op
    return ops.matrix_transpose(a) if op.transpose_a else a, ops.matrix_transpose(b) if op.transpose_b else b


@_rule(MatMul)
def _product(batch: Batch) -> Results:
    rank, bias = batch.plan.results[0].rank, batch.operands[2]
    if not any(batch.mapped[1:]):
        return batch.apply([batch.aligned(0, rank), *batch.operands[1:]])
    a, b = _factors(batch)
    product = a * b if ops.shape(a)[-1] == 1 else ops.matmul(a, b)  # the first is each sample's gradient of a weight
    return product if bias is None else product + batch.aligned(2, rank)


def _summed_product(batch: Batch) -> Results:
    if batch.plan.results[0].rank > 2 or not all(batch.mapped[:2]):
        return ops.sum(_listed(_product(batch))[0], axis=0)
    a, b = _factors(batch)
    return ops.matmul(ops.matrix_transpose(ops.flatten(ops.matrix_transpose(a), 0, 1)), ops.flatten(b, 0, 1))


def _as_groups(batch: Batch, place: int) -> BaseTensor:
    """Images with each sample's channels as a group of their own."""
    return ops.flatten(ops.swapaxes(batch.spread(place), 0, 1), 1, 2)


@_rule(convolutions.Convolution, convolutions.ConvolutionInputGrad)
def _convolution(batch: Batch) -> Results:
    op, (images, channels, *sizes) = batch.op, batch.plan.results[0].shape
    if not any(batch.mapped[1:]):
        return batch.unmerged(batch.apply([batch.merged(0), *batch.operands[1:]]))
    others = [None if x is None else batch.merged(place) for place, x in enumerate(batch.operands) if place]
    groups = op.groups * batch.size
    is_forward = isinstance(op, convolutions.Convolution)
    attrs = (op.stride, op.padding, op.dilation, groups, op.window) if is_forward else (op.window, groups)
    result = batch.apply([_as_groups(batch, 0), *others], *attrs)
    return ops.swapaxes(ops.reshape(result, (images, batch.size, channels, *sizes)), 0, 1)


@_rule(convolutions.ConvolutionWeightGrad)
def _convolution_weight_gradient(batch: Batch) -> Results:
    operands = [_as_groups(batch, 0), _as_groups(batch, 1)]
    return batch.unmerged(batch.apply(operands, batch.op.window, batch.op.groups * batch.size))


@_rule(Attending)
def _attention(batch: Batch) -> Results:
    def merged(place: int) -> BaseTensor:  # a mask may be one for the sample's own batch
        x = batch.spread(place)
        return ops.flatten(ops.broadcast_to(x, (batch.size, batch.plan.results[0].shape[0], *ops.shape(x)[2:])), 0, 1)

    return batch.unmerged(batch.apply([None if x is None else merged(place) for place, x in enumerate(batch.operands)]))


@_rule(Standardize, StandardizeGrad)
def _standardize(batch: Batch) -> Results:
    op, axes, features = batch.op, _shifted(batch.op.axes), _shifted(batch.op.features)
    if isinstance(op, Standardize) and not any(batch.mapped[1:]):
        return batch.apply(batch.operands, axes, features, op.eps)
    operands = [None if x is None else batch.spread(place) for place, x in enumerate(batch.operands)]
    return batch.apply(operands, axes, (0, *features), op.eps)


@_rule(probabilities.CrossEntropy)
def _cross_entropy(batch: Batch) -> Results:
    op, labels = batch.op, batch.spread(1)
    losses, _, totals = batch.apply([batch.merged(0), batch.merged(1)], op.ignore, "none", op.normalized)
    counted = ops.ones_like(labels) if op.ignore is None else ops.not_equal(labels, op.ignore)
    losses, counts = ops.reshape(losses, ops.shape(labels)), ops.sum(counted, axis=1)
    if op.reduction != "none":
        losses = ops.sum(losses, axis=1)
        losses = losses / ops.astype(counts, ops.dtype(losses)) if op.reduction == "mean" else losses
    return losses, counts, ops.swapaxes(ops.reshape(totals, (2, *ops.shape(labels))), 0, 1)


@_rule(probabilities.CrossEntropyGrad)
def _cross_entropy_gradient(batch: Batch) -> Results:
    op, (grad, _, labels, counts, totals) = batch.op, batch.all_spread()
    if op.reduction == "mean":
        grad = grad / ops.astype(ops.maximum(counts, 1), ops.dtype(grad))
    by_row = ops.reshape(ops.broadcast_to(ops.reshape(grad, (batch.size, -1)), ops.shape(labels)), -1)
    totals = ops.flatten(ops.swapaxes(totals, 0, 1), 1, 2)
    operands = [by_row, batch.merged(1), batch.merged(2), ops.select(counts, 0, 0), totals]
    return batch.unmerged(batch.apply(operands, op.ignore, "none", op.normalized))


def _indices_with_samples(batch: Batch, first: int) -> list[BaseTensor]:
    """The operands from `first` on, after an index that chooses each sample."""
    rank = max(spec.rank for spec in batch.plan.operands[first:])
    samples = ops.reshape(ops.arange(batch.size, device=batch.plan.device), (batch.size, *(1,) * rank))
    return [samples, *(batch.aligned(place, rank) for place in range(first, len(batch.operands)))]


@_rule(gathering.Gather, gathering.Embedding)
def _gather(batch: Batch) -> Results:
    axis, wrap = getattr(batch.op, "axis", 0), getattr(batch.op, "wrap", False)
    if not any(batch.mapped[1:]):
        return ops.gather(batch.operands[0], batch.operands[1:], axis=axis + 1, wrap=wrap)
    x, indices = ops.moveaxis(batch.spread(0), 0, axis), _indices_with_samples(batch, 1)
    if not batch.mapped[0]:
        return ops.moveaxis(batch.apply([batch.operands[0], *indices[1:]]), axis, 0)
    return ops.moveaxis(ops.gather(x, indices, axis=axis, wrap=wrap), axis, 0)


@_rule(gathering.Scatter)
def _scatter(batch: Batch) -> Results:
    op = batch.op
    values = ops.broadcast_to(batch.aligned(1, len(op.shape)), (batch.size, *op.shape))
    x, values = (ops.moveaxis(each, 0, op.axis) for each in (batch.spread(0), values))
    results = batch.apply([x, values, *_indices_with_samples(batch, 2)], op.axis, op.wrap, op.mode)
    return [ops.moveaxis(x, op.axis, 0) for x in _listed(results)]


@_rule(gathering.EmbeddingGrad)
def _embedding_gradient(batch: Batch) -> Results:
    rows, (samples, ids) = batch.op.rows, _indices_with_samples(batch, 1)
    return batch.unmerged(batch.apply([batch.spread(0), samples * rows + ids], batch.size * rows))


# The gradient of a shared weight is the sum of each sample's, which these make without making those.
_SUMMED_RULES: dict[type[Primitive], Rule] = {
    MatMul: _summed_product,
    convolutions.ConvolutionWeightGrad: lambda batch: batch.apply([batch.merged(0), batch.merged(1)]),
    gathering.EmbeddingGrad: lambda batch: batch.apply(batch.all_spread()),
}
