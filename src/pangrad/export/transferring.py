"""Copying weights between two models of one architecture, whatever their dialects."""

from __future__ import annotations

import warnings
from collections import deque
from collections.abc import Callable, Iterator, Sequence

import numpy as np

from pangrad import ops
from pangrad.core import dtypes
from pangrad.core.errors import PangradError
from pangrad.core.host import from_host
from pangrad.core.tensor import BaseTensor
from pangrad.export.weight_uses import DENSE, Layer, Weights, find_layers, sample_labels
from pangrad.graph.tracing import trace
from pangrad.nn import tree
from pangrad.nn.hosting import as_input, as_module, in_mode

_NAMES_SHOWN = 4


class TransferError(PangradError, ValueError):
    """Two models are not the same network."""


def transfer(source: object, target: object, sample: object, *, tolerance: float = 1e-4, partial: bool = False) -> None:
    """Give `target` the weights of `source`, a model of the same architecture in any dialect.

    `sample` is a batch that `source` takes, or a tuple of them; the target gets it with the channels moved if it needs
    that. Layers are matched by what they compute, not by name. Afterwards the outputs must agree within `tolerance`,
    as a share of the largest. If not, the error names the first layer that differs, and `target` is left as it was.
    Weights that the sample misses in both models are an error too, unless the copy may be `partial`.
    """
    samples = [_as_array(x) for x in (sample if isinstance(sample, tuple) else (sample,))]
    labels = [sample_labels(x.shape, sum(y.size for y in samples[:place])) for place, x in enumerate(samples)]
    giver = _Traced(source, "source", samples, labels)
    if not _float_weights(as_module(target)):
        raise TransferError("The target has no weights. If it makes them on its first call, call or build it first.")

    failures: list[Exception] = []
    for layout in _layouts(max(x.ndim for x in samples)):
        try:
            taker = _Traced(target, "target", [layout(x) for x in samples], [layout(x) for x in labels])
        except (ValueError, RuntimeError, PangradError) as error:
            failures.append(error)
            continue
        try:
            return _copy(giver, taker, tolerance, partial)
        except TransferError as error:
            # Where the channels can't be told from the other axes by their number, the wrong layout runs too.
            failures.insert(sum(isinstance(earlier, TransferError) for earlier in failures), error)
    if isinstance(failures[0], TransferError):
        raise failures[0]
    shapes = ", ".join(str(x.shape) for x in samples)
    raise TransferError(f"The target can't take the sample, of shape {shapes}: {failures[0]}") from failures[0]


def _as_array(x: object) -> np.ndarray:
    array = ops.to_numpy(x if isinstance(x, BaseTensor) else from_host(x), copy=True)
    if not array.size:
        raise ValueError(f"The sample is empty: it has shape {array.shape}.")
    return array


def _layouts(rank: int) -> Iterator[Callable[[np.ndarray], np.ndarray]]:
    """An array as it is, with its channels moved last, and with them moved first."""
    yield lambda x: x
    if rank > 2:
        yield lambda x: np.moveaxis(x, 1, -1) if x.ndim > 2 else x
    if rank > 3:
        yield lambda x: np.moveaxis(x, -1, 1) if x.ndim > 2 else x


def _float_weights(module: tree.BaseModule) -> dict[str, BaseTensor]:
    first_names = {id(x): (name, x) for name, x in reversed(tree.state(module).items())}
    return {name: x for name, x in reversed(first_names.values()) if dtypes.is_floating(ops.dtype(x))}


class _Traced:
    """One of the two models, run on the sample."""

    def __init__(self, model: object, role: str, samples: Sequence[np.ndarray], labels: Sequence[np.ndarray]) -> None:
        self._model, self.role, self._samples, self._labels = model, role, samples, labels
        self.run()

    def run(self) -> None:
        module = as_module(self._model)
        with in_mode(module, training=False):
            traced = trace(module, [as_input(module, x) for x in self._samples])
        self.weights = Weights(_float_weights(as_module(self._model)))  # the call may have made them
        self.layers = find_layers(traced, self.weights, self._labels)
        self.outputs = [x.array.copy() for x in traced.outputs]
        if not self.layers:
            raise TransferError(f"No weight of the {self.role} leads to its output.")

    def describe(self, layer: Layer | None) -> str:
        if layer is None:
            return f"nothing more in the {self.role}"
        parts = [f"{self.weights.name_of(ids)} {ids.shape}" for ids in (*layer.weights, *layer.biases)]
        return f"the {self.role}'s {layer.kind} with {', '.join(parts)}"


def _copy(giver: _Traced, taker: _Traced, tolerance: float, partial: bool) -> None:
    given, before = giver.weights.read(), taker.weights.read()
    after, is_set = before.copy(), np.zeros(len(before), bool)
    is_given = np.zeros(len(given), bool)
    for ours, theirs in _paired(giver, taker):
        biases = [given[ids] for ids in ours.biases]
        if len(biases) != len(theirs.biases):  # PyTorch's LSTM has two where Keras's has one
            biases = [sum(biases), *[0] * (len(theirs.biases) - 1)]
        values = [*(given[ids] for ids in ours.weights), *biases]
        for ids, value in zip((*theirs.weights, *theirs.biases), values, strict=True):
            after[ids], is_set[ids] = value, True
        for ids in (*ours.weights, *ours.biases):
            is_given[ids] = True
    unused, lost = _unreached(taker.weights, is_set), _unreached(giver.weights, is_given)
    if unused and lost and not partial:
        raise TransferError(
            f"The sample doesn't reach all of {lost} in the source, so {unused} in the target would keep other values. "
            "Give a sample that uses them, or pass partial=True."
        )

    weights = taker.weights
    weights.write(after)
    try:
        taker.run()
        _require_agreement(giver, taker, tolerance)
    except BaseException:
        weights.write(before)
        raise
    if unused and not partial:
        warnings.warn(f"The source has nothing for {unused} in the target, which keeps its values.", stacklevel=3)


def _unreached(weights: Weights, is_reached: np.ndarray) -> str:
    parts = zip(weights.tensors, np.split(is_reached, weights.starts[1:-1]), strict=True)
    names = [name for name, part in parts if not part.all()]
    return ", ".join(names[:_NAMES_SHOWN]) + ", ..." * (len(names) > _NAMES_SHOWN)


def _paired(giver: _Traced, taker: _Traced) -> Iterator[tuple[Layer, Layer]]:
    sources, targets = deque(giver.layers), deque(taker.layers)
    while sources or targets:
        number = len(giver.layers) - len(sources) + 1
        ours, theirs = (layers.popleft() if layers else None for layers in (sources, targets))
        if ours is not None and theirs is not None:
            pair = _widened(ours, sources, theirs), _widened(theirs, targets, ours)
            if _outline(pair[0]) == _outline(pair[1]):
                yield pair
                continue
        raise TransferError(f"Layer {number} differs: {giver.describe(ours)}, but {taker.describe(theirs)}.")


def _widened(layer: Layer, following: deque[Layer], twin: Layer) -> Layer:
    """Take in the next dense layers until it is as wide as `twin`, which may make queries, keys and values at once."""

    def form(layer: Layer) -> tuple[object, ...]:
        return layer.kind, [ids.shape[1:] for ids in layer.weights], len(layer.biases)

    if layer.kind != DENSE or form(layer) != form(twin) or not layer.weights:
        return layer
    while following and form(following[0]) == form(layer) and len(layer.weights[0]) < len(twin.weights[0]):
        more = following.popleft()
        pairs = (zip(layer.weights, more.weights, strict=True), zip(layer.biases, more.biases, strict=True))
        layer = Layer(DENSE, layer.input, *(list(map(np.concatenate, each)) for each in pairs))
    return layer


def _outline(layer: Layer) -> tuple[object, ...]:
    return layer.kind, [ids.shape for ids in layer.weights], {ids.shape for ids in layer.biases}


def _gap(ours: np.ndarray, theirs: np.ndarray) -> float:
    """The largest difference, as a share of the largest value. NaN agrees with nothing."""
    ours, theirs = ours.astype(np.float64), theirs.astype(np.float64)
    differences = np.abs(np.subtract(ours, theirs, where=ours != theirs, out=np.zeros_like(ours)))
    scale = np.abs(ours[np.isfinite(ours)]).max(initial=0) or 1
    return float(np.nan_to_num(differences, nan=np.inf).max(initial=0)) / float(scale)


def _output_gap(ours: np.ndarray, theirs: np.ndarray) -> float:
    moved = [layout(theirs) for layout in _layouts(theirs.ndim)]
    return min((_gap(ours, x) for x in moved if x.shape == ours.shape), default=np.inf)


def _require_agreement(giver: _Traced, taker: _Traced, tolerance: float) -> None:
    if len(giver.outputs) != len(taker.outputs):
        raise TransferError(f"The source has {len(giver.outputs)} outputs, but the target {len(taker.outputs)}.")
    gap = max(map(_output_gap, giver.outputs, taker.outputs))
    if gap <= tolerance:
        return
    pairs = list(_paired(giver, taker))
    number = next((place for place, pair in enumerate(pairs) if _inputs_differ(*pair, tolerance)), len(pairs))
    where = "before the first layer"
    if number:
        ours, theirs = pairs[number - 1]
        where = f"at layer {number} or just after it: {giver.describe(ours)}, and {taker.describe(theirs)}"
    size = f"by {gap:.2g} of their size" if gap < 1e30 else "in shape, or are not numbers"
    raise TransferError(
        f"With the same weights the outputs differ {size}. The models part {where}. "
        "Compare their epsilon, padding, stride and activation there."
    )


def _inputs_differ(ours: Layer, theirs: Layer, tolerance: float) -> bool:
    """Sorted, since the layouts may differ. So may the sizes, if one model pads outside the layer."""
    if ours.input is None or theirs.input is None or ours.input.array.size != theirs.input.array.size:
        return False
    return _gap(np.sort(ours.input.array, None), np.sort(theirs.input.array, None)) > tolerance
