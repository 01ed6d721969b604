"""Finding, in a trace, the layers that use a model's weights, each in a form that is the same in every dialect.

Two kinds of integers are sent through the traced steps in place of values:

- Each element of a weight has an *id*. Ids follow the transposes, slices and joins on the way to the primitive that
  uses the weight, whose layout is fixed. That undoes HWIO kernels, transposed matrices and the order of gates.
- Each feature that a layer puts out has a *label*. Labels follow the activations to the next layer, whose weights are
  then sorted by them. That undoes flattening an image with its channels last.
"""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from pangrad import ops
from pangrad.core.primitive import Primitive
from pangrad.core.tensor import BaseTensor
from pangrad.graph.tracing import Step, Traversal, Value
from pangrad.ops.convolutions import Convolution, ConvolutionInputGrad
from pangrad.ops.formulas import Elementwise
from pangrad.ops.gathering import Embedding, Gather
from pangrad.ops.handles import Copy
from pangrad.ops.joining import Concat, Pad
from pangrad.ops.normalization import Standardize
from pangrad.ops.pooling import MaxPool, SumPool
from pangrad.ops.probabilities import Softmax
from pangrad.ops.products import MatMul
from pangrad.ops.recurrent import LSTMSequence
from pangrad.ops.views import Broadcast, Permute, Reshape, Slice

DENSE = "dense layer"
_MOVING = (Reshape, Permute, Broadcast, Slice, Copy, Concat)
_SPATIAL = (Convolution, ConvolutionInputGrad, MaxPool, SumPool)
_KINDS: dict[type, str] = {
    MatMul: DENSE,
    Convolution: "convolution",
    ConvolutionInputGrad: "transposed convolution",
    Embedding: "embedding",
    Gather: "embedding",
    LSTMSequence: "recurrent layer",
    Standardize: "normalization",
}


class Weights:
    """A model's floating-point tensors, with their elements numbered from first to last."""

    def __init__(self, tensors: Mapping[str, BaseTensor]) -> None:
        self.tensors = dict(tensors)
        self.starts = np.cumsum([0, *map(ops.size, self.tensors.values())])
        self._places = {(x._storage, x._offset, ops.size(x)): place for place, x in enumerate(self.tensors.values())}

    def ids_of(self, x: BaseTensor) -> np.ndarray | None:
        place = self._places.get((x._storage, x._offset, ops.size(x)))
        return None if place is None else np.arange(*self.starts[place : place + 2]).reshape(ops.shape(x))

    def name_of(self, ids: np.ndarray) -> str:
        return list(self.tensors)[int(np.searchsorted(self.starts, ids.flat[0], side="right")) - 1]

    def read(self) -> np.ndarray:
        return np.concatenate([ops.to_numpy(x, copy=True).ravel() for x in self.tensors.values()])

    def write(self, values: np.ndarray) -> None:
        with ops.no_grad():
            for x, part in zip(self.tensors.values(), np.split(values, self.starts[1:-1]), strict=True):
                ops.write(x, part.reshape(ops.shape(x)))


class Use(NamedTuple):
    """Ids, and for each of their leading axes the labels to sort it by, or None to leave it."""

    ids: np.ndarray
    keys: Sequence[np.ndarray | None] = ()


@dataclass
class Layer:
    """A step that uses weights. Its `biases` are added to its result, so only their sum matters."""

    kind: str
    input: Value | None
    weights: list[Any] = field(default_factory=list)  # each a Use, until the labels' order is settled; then its ids
    biases: list[Any] = field(default_factory=list)


def find_layers(traced: Traversal, weights: Weights, input_labels: Sequence[np.ndarray]) -> list[Layer]:
    """The layers from input to output. One that is used again, as in a recurrence, is listed once."""
    walk = _Walk(weights, dict(zip(traced.inputs, input_labels, strict=True)))
    for step in _in_structural_order(traced):
        walk.visit(step)
    for layer in walk.layers:
        layer.weights, layer.biases = ([walk.sorted(use) for use in uses] for uses in (layer.weights, layer.biases))
    return walk.layers


def sample_labels(shape: Sequence[int], start: int = 0) -> np.ndarray:
    """A label for each feature of a sample, the same for every sample of the batch."""
    return np.broadcast_to(start + np.arange(math.prod(shape[1:])).reshape(shape[1:]), shape)


def _in_structural_order(traced: Traversal) -> list[Step]:
    """Operands first, and of two branches that are added the deeper first, whichever of them the program ran first."""
    depth: dict[Step | None, int] = {None: 0}
    for step in traced.steps:
        depth[step] = max((depth[x.step] for x in step.values), default=0) + (type(step.op) in _KINDS)
    done: dict[Step, None] = {}
    stack = [(x.step, False) for x in reversed(traced.outputs)]
    while stack:
        current, ready = stack.pop()
        if current is None or current in done:
            continue
        if ready:
            done[current] = None
            continue
        before = [x.step for x in current.values]
        if type(current.op) is Elementwise:
            before.sort(key=lambda step: -depth[step])
        stack += [(current, True), *((step, False) for step in reversed(before))]
    return list(done)


def _kind(op: Primitive) -> str:
    if type(op) is Elementwise:
        return "normalization" if op.name == "rescale" else "element-wise layer"
    return _KINDS.get(type(op), op.name)


def _moved(step: Step, arrays: Sequence[np.ndarray]) -> np.ndarray:
    if type(step.op) is Concat:
        return (np.stack if step.op.stack else np.concatenate)(arrays, step.op.axis)
    return step.op.reference(*arrays)


def _first_line(labels: np.ndarray, axis: int) -> np.ndarray:
    return np.moveaxis(labels, axis, -1)[(0,) * (labels.ndim - 1)]


class _Walk:
    def __init__(self, weights: Weights, labels: dict[Value, np.ndarray]) -> None:
        self.layers: list[Layer] = []
        self._weights, self._labels = weights, labels
        self._label_count = max((int(x.max(initial=0)) + 1 for x in labels.values()), default=0)
        self._ids: dict[Value, list[np.ndarray]] = {}  # for what follows from weights alone: those of each that it has
        self._used = np.zeros(weights.starts[-1], bool)
        self._dense_widths: dict[int, int] = {}  # by the first label of each dense layer
        self._reordered: dict[int, np.ndarray] = {}  # by the first label too: its labels, as a later step wants them
        self._open: dict[Value, Layer] = {}  # results to which a bias may still be added

    def visit(self, step: Step) -> None:
        weighted = [x for x in step.values if self._ids_of(x)]
        active = [x for x in step.values if x not in weighted]
        if weighted and not any(x.from_input for x in active) and self._combine_weights(step, weighted):
            return
        if type(step.op) in _SPATIAL and active:
            self._note_order(self._labels_of(active[0])[0].ravel())
        self._label(step, active)
        if weighted:
            self._add_layer(step, weighted, active)
        elif isinstance(step.op, _MOVING) and active[0] in self._open:
            self._open[step.results[0]] = self._open[active[0]]

    def sorted(self, use: Use) -> np.ndarray:
        ids = use.ids
        for axis, labels in enumerate(use.keys):
            if labels is not None:
                ranks = labels.copy()
                for start, order in self._reordered.items():
                    inside = (start <= labels) & (labels < start + len(order))
                    ranks[inside] = start + np.argsort(order)[labels[inside] - start]
                ids = ids.take(np.argsort(ranks, stable=True), axis)
        return ids

    def _ids_of(self, x: Value) -> list[np.ndarray]:
        if x not in self._ids:
            ids = self._weights.ids_of(x.tensor) if x.step is None else None
            self._ids[x] = [] if ids is None else [ids]
        return self._ids[x]

    def _combine_weights(self, step: Step, weighted: list[Value]) -> bool:
        result, terms = step.results[0], [self._ids[x] for x in weighted]
        if isinstance(step.op, _MOVING) and weighted == step.values and len(set(map(len, terms))) == 1:
            self._ids[result] = [_moved(step, arrays) for arrays in zip(*terms, strict=True)]
        elif type(step.op) is Elementwise:
            self._ids[result] = [np.broadcast_to(ids, result.shape) for each in terms for ids in each]
        else:
            return False
        return True

    def _labels_of(self, x: Value) -> np.ndarray:
        if x not in self._labels:
            self._labels[x] = sample_labels(x.shape, self._label_count)
            self._label_count += math.prod(x.shape[1:])
        return self._labels[x]

    def _label(self, step: Step, active: list[Value]) -> None:
        op, result = step.op, step.results[0]
        alike = [x for x in active if x.shape == result.shape]
        if isinstance(op, _MOVING):
            self._labels[result] = _moved(step, [self._labels_of(x) for x in step.values])
            if type(op) is Concat and result.array.size:
                self._note_order(_first_line(self._labels[result], op.axis))
        elif isinstance(op, Elementwise | Softmax | Standardize) and alike:
            self._labels[result] = self._labels_of(alike[0])
        elif type(op) is Pad and active and active[0].array.size:
            self._labels[result] = np.pad(self._labels_of(active[0]), op.widths, "edge")
        elif type(op) is MatMul and len(active) < len(step.values):
            start, width = self._label_count, result.shape[-1]
            self._labels[result] = np.broadcast_to(np.arange(start, start + width), result.shape)
            self._dense_widths[start] = width
            self._label_count += width
        else:
            self._labels_of(result)

    def _note_order(self, labels: np.ndarray) -> None:
        """If these are all the features of one dense layer, as gates or as an image, that is their true order."""
        start = int(labels.min())
        distinct = labels[np.sort(np.unique(labels, return_index=True)[1])]
        if len(distinct) == self._dense_widths.get(start) == labels.max() - start + 1:
            self._reordered.setdefault(start, distinct)

    def _add_layer(self, step: Step, weighted: list[Value], active: list[Value]) -> None:
        op, result = step.op, step.results[0]
        source = active[0] if active else None
        adds = type(op) is Elementwise and op.name in ("add", "bias_add")
        layer = self._open.get(source) if adds and source is not None else None
        if layer is None:
            layer = Layer(_kind(op), source)
        for place, x in enumerate(step.operands):
            if x in weighted:
                is_bias = adds or (place == 2 and isinstance(op, MatMul | Convolution | Standardize))
                for ids in self._ids[x]:
                    if not self._used[ids].all():
                        self._used[ids] = True
                        (layer.biases if is_bias else layer.weights).append(self._use(step, place, ids))
        if layer.weights or layer.biases:
            self._open[result] = layer
            if all(layer is not other for other in self.layers):
                self.layers.append(layer)

    def _use(self, step: Step, place: int, ids: np.ndarray) -> Use:
        op, result = step.op, step.results[0]
        labels = self._labels_of(result)
        if type(op) is MatMul and place == 1 and ids.ndim == 2:
            inputs = _first_line(self._labels_of(step.operands[0]), -2 if op.transpose_a else -1)
            return Use(ids if op.transpose_b else ids.T, [_first_line(labels, -1), inputs])
        if type(op) is Standardize:
            ids = ids.reshape(op.parameter_shape)
        elif not (type(op) is Elementwise or (type(op) is MatMul and place == 2)):
            return Use(ids)
        shape = (1,) * (labels.ndim - ids.ndim) + ids.shape
        return Use(ids.ravel(), [labels[tuple(map(slice, shape))].ravel()])
