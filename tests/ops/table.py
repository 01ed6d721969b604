"""A row for each op. The expected values come from NumPy, SciPy or the loops below, never from pangrad.

An axis of size `B` is a batch: the tests also make it empty, and broadcast along it.
"""

import itertools

import numpy as np
import scipy.linalg
from numpy.lib.stride_tricks import sliding_window_view
from scipy import interpolate, ndimage, signal, special

from pangrad import linalg, ops
from pangrad.ops import (
    checks,
    complexes,
    ctc,
    decompositions,
    expr,
    fft,
    regions,
    resampling,
    statistics,
    twister,
    warping,
)

B = 5
_random = np.random.default_rng(0)


def reals(*shape, low=-2.0, high=2.0):
    return _random.uniform(low, high, shape)


def integers(*shape, low=0, high=3):
    return _random.integers(low, high, shape)


X, Y, POSITIVE = reals(B, 19), reals(B, 19), reals(B, 19, low=0.3)
UNIT, ABOVE_ONE = reals(B, 19, low=-0.9, high=0.9), reals(B, 19, low=1.2)
LINE, CUBE, IMAGES = reals(19), reals(B, 3, 4), reals(B, 4, 7, 6)
WHOLE, SHIFTS = integers(B, 19, low=-9, high=9), integers(B, 19, low=1, high=4)
MASK, OTHER_MASK, LABELS, ALONG = X > 0, Y > 0, integers(B, high=19), integers(B, 2, 4)
ODD = np.array([-np.inf, -1.5, -0.0, 0.0, 0.5, 2.5, np.inf, np.nan])
ODD_PAIRS = np.repeat(ODD, len(ODD)), np.tile(ODD, len(ODD))


class Row:
    """`op` on tensors must give what `want` gives on arrays. A `smooth` row is differentiated, by default `twice`.

    On a GPU it may read `geometry` bytes at a time, from which Python finds the windows to work on.
    """

    def __init__(self, name, op, want, *inputs, smooth=True, twice=True, geometry=0):
        self.name, self.op, self.want, self.inputs = name, op, want, inputs
        self.smooth, self.twice, self.geometry = smooth, twice, geometry


def standard(name, *inputs, label="", smooth=True, **options):
    """A row for a function that NumPy or SciPy has under the same name."""
    op, want = getattr(ops, name), getattr(np, name, None) or getattr(special, name)
    title = "-".join(
        filter(None, [name, label, *(f"{key}={value}".replace(" ", "") for key, value in options.items())])
    )
    return Row(title, lambda *x: op(*x, **options), lambda *x: want(*x, **options), *inputs, smooth=smooth)


def alike(name, function, *inputs):
    """A row for code that runs in both namespaces."""
    return Row(name, lambda *x: function(ops, *x), lambda *x: function(np, *x), *inputs)


def sampled_in_float32(x, grid):
    narrow = [ops.astype(each, np.float32) for each in (x, grid)]
    return ops.astype(warping.grid_sample(*narrow, method="linear", padding="zeros", align_corners=True), x.dtype)


def sampled(x, grid):
    places = (np.moveaxis(grid[..., ::-1], -1, 1) + 1) / 2 * (np.reshape(x.shape[2:], (2, 1, 1)) - 1)
    planes = zip(x, places, strict=True)
    return np.array(
        [[ndimage.map_coordinates(y, at, order=1, mode="grid-constant") for y in each] for each, at in planes]
    )


def correlate(x, weight, bias=0, *, stride=1, padding=0, dilation=1, groups=1):
    rank = x.ndim - 2
    x = np.pad(x, [(0, 0), (0, 0), *np.broadcast_to(padding, (rank, 2))])
    spaced = np.zeros((*weight.shape[:2], *((size - 1) * dilation + 1 for size in weight.shape[2:])))
    spaced[(..., *[slice(None, None, dilation)] * rank)] = weight
    result = np.zeros((len(x), len(weight), *(np.subtract(x.shape[2:], spaced.shape[2:]) + 1)))
    for sample, channel in np.ndindex(result.shape[:2]):
        source = np.split(x[sample], groups)[channel * groups // len(weight)]
        result[sample, channel] = signal.correlate(source, spaced[channel], "valid", "direct")[0]
    return result[(..., *[slice(None, None, stride)] * rank)] + np.reshape(bias, (-1, *[1] * rank))


def correlate_transposed(x, weight, bias):
    """With stride 2, padding 1 and output padding 1."""
    result = np.zeros((len(x), weight.shape[1], 2 * x.shape[2] + 1, 2 * x.shape[3] + 1))
    for row, column in np.ndindex(x.shape[2:]):
        result[..., 2 * row : 2 * row + 3, 2 * column : 2 * column + 3] += np.tensordot(x[..., row, column], weight, 1)
    return result[..., 1:, 1:] + bias[:, None, None]


def pooled(reduce, size, stride, padding=(0, 0), fill=0):
    def want(x):
        windows = sliding_window_view(np.pad(x, [(0, 0), (0, 0), padding, padding], constant_values=fill), size, (2, 3))
        return reduce(windows[:, :, ::stride, ::stride], (-2, -1))

    return want


def standardized(x, axes, scale=1, shift=0):
    return (x - x.mean(axes, keepdims=True)) / np.sqrt(x.var(axes, keepdims=True) + 1e-5) * scale + shift


def by_channel(values):
    return values[:, None, None]


def losses(logits, labels):
    return special.logsumexp(logits, 1) - logits[np.arange(len(labels)), labels]


def scattered(combine):
    def want(x, places, values):
        x = x.copy()
        for column, place in enumerate(places):
            x[:, place] = combine(x[:, place], values[:, column])
        return x

    return want


def assigned(index):
    def function(_, x, values):
        x = x * 1
        x[index] = values
        return x

    return function


def put_along(x, indices):
    x = x.copy()
    np.put_along_axis(x, indices, 7, 1)
    return x


def decayed(x, grad):
    x = ops.copy(x)
    ops.update(lambda x, grad, rate: (x - rate * grad,), [(x, grad)], {"rate": 0.25})
    return x


def dropout_factors(x):
    """Whichever elements are dropped, every factor is a root of f * (f - 2)."""
    factors = ops.dropout(x, 0.5, generator=ops.random.Generator(0)) / x
    return factors * (factors - 2) + x


def normal_moments(x):
    """Of enough draws for a kernel to make them, to one decimal place."""
    draws = ops.random.normal(40_000, generator=ops.random.Generator(0), device=ops.device(x))
    moments = [ops.mean(draws), ops.var(draws) - 1, ops.mean(draws**4) / 3 - 1, ops.mean(draws[1:] * draws[:-1])]
    return x + ops.astype(ops.sum(ops.round(10 * ops.stack(moments))), ops.dtype(x))


def twister_dropout(x):
    keep = twister.Twister(3).mask((100, 100), 0.5)
    return x * ops.astype(ops.sum(keep) / 5000, ops.dtype(x))


def numpy_twister_dropout(x):
    pairs = np.random.RandomState(3).randint(0, 2**64, 100 * 100, np.uint64)
    return x * np.float32(np.count_nonzero(pairs % 2**53 < 2**52) / 5000)


def interpolated(x, axis, size):
    return interpolate.interp1d(np.linspace(0, 1, x.shape[axis]), x, axis=axis)(np.linspace(0, 1, size))


def _named(names):
    return names.split()


ELEMENTWISE = [
    *(standard(name, X) for name in _named("abs negative positive square exp expm1 erf sin cos atan sinh cosh tanh")),
    *(standard(name, X) for name in _named("asinh sign floor ceil trunc round real imag conj")),
    *(standard(name, POSITIVE) for name in _named("sqrt reciprocal log log1p log2 log10")),
    *(standard(name, UNIT) for name in _named("tan asin acos atanh")),
    standard("acosh", ABOVE_ONE),
    *(standard(name, X, LINE) for name in _named("add subtract multiply maximum minimum atan2 hypot logaddexp")),
    *(standard(name, X, POSITIVE) for name in _named("divide remainder fmod floor_divide")),
    *(standard(name, WHOLE, SHIFTS, label="integers") for name in _named("remainder fmod floor_divide pow maximum")),
    *(standard(f"bitwise_{name}", WHOLE, SHIFTS) for name in _named("and or xor left_shift right_shift")),
    *(standard(f"logical_{name}", MASK, OTHER_MASK) for name in _named("and or xor")),
    *(standard(name, *ODD_PAIRS) for name in _named("equal not_equal less less_equal greater greater_equal")),
    *(standard(name, ODD) for name in _named("isnan isinf isfinite signbit")),
    *(
        standard(name, ODD, label="odd", smooth=False)
        for name in _named("exp expm1 log log1p sqrt tanh erf sign round")
    ),
    *(standard(name, *ODD_PAIRS, label="odd", smooth=False) for name in _named("maximum minimum logaddexp divide")),
    standard("pow", POSITIVE, X),
    standard("copysign", X, Y),
    standard("nextafter", X, Y, smooth=False),
    standard("bitwise_invert", WHOLE),
    standard("logical_not", MASK),
    standard("where", MASK, X, LINE),
    standard("clip", X, min=-1, max=0.5),
    standard("clip", X, max=0.5),
    *(alike(f"pow-{power}", lambda xp, x, power=power: x**power, POSITIVE) for power in (2, 3, 0.5, -0.5, 1.7)),
    alike("operators", lambda xp, x, y: (1 - x) * 3 / (2 + y) + 2**-x, X, POSITIVE),
    alike("astype-integer", lambda xp, x: xp.astype(x * 4, np.int32), X),
    alike("astype-bool", lambda xp, x: xp.astype(x, np.bool_), ODD),
    Row("rsqrt", ops.rsqrt, lambda x: x**-0.5, POSITIVE),
    Row("sigmoid", ops.sigmoid, special.expit, X),
    Row("sigmoid-odd", ops.sigmoid, special.expit, ODD, smooth=False),
    Row("relu", ops.relu, lambda x: np.maximum(x, 0), X),
    Row("relu-odd", ops.relu, lambda x: np.maximum(x, 0), ODD, smooth=False),
    Row("formula", ops.formula(lambda x, y: expr.softplus(x) * y), lambda x, y: np.logaddexp(x, 0) * y, X, LINE),
    Row("update", decayed, lambda x, grad: x - grad / 4, X, Y, smooth=False),
    Row("twister_mask", twister_dropout, numpy_twister_dropout, POSITIVE),
    Row("dropout", dropout_factors, lambda x: x, POSITIVE),
]

REDUCTIONS = [
    *(
        standard(name, CUBE, **options)
        for name in _named("sum mean max")
        for options in ({}, {"axis": 0}, {"axis": -1}, {"axis": (0, 2), "keepdims": True})
    ),
    *(standard(name, CUBE, axis=1) for name in _named("min prod var logsumexp argmax argmin")),
    *(standard(name, ODD, label="odd", smooth=False) for name in _named("sum max min argmax argmin")),
    *(standard(name, MASK, axis=0) for name in _named("any all count_nonzero")),
    *(standard(name, CUBE, axis=1, include_initial=True) for name in _named("cumulative_sum cumulative_prod")),
    standard("argmax", CUBE),
    standard("std", X, axis=1, correction=1),
    standard("sum", WHOLE, label="integers", axis=1),
    standard("prod", np.array([[2.0, 0.0, 3.0], [0.0, 0.0, 1.5]]), label="zeros", axis=1),
    standard("diff", X, n=2),
    Row("sum_to", lambda x: ops.sum_to(x, (3, 1)), lambda x: x.sum((0, 2))[:, None], CUBE),
]

ARRANGEMENTS = [
    standard("reshape", CUBE, shape=(-1, 6)),
    standard("permute_dims", CUBE, axes=(2, 0, 1)),
    standard("matrix_transpose", CUBE),
    standard("expand_dims", X, axis=(0, -1)),
    standard("squeeze", reals(B, 1, 3), axis=1),
    standard("broadcast_to", reals(3, 1), shape=(2, 3, 4)),
    standard("flip", CUBE, axis=(0, 2)),
    standard("roll", CUBE, shift=(1, -2), axis=(0, 2)),
    standard("tril", CUBE, k=-1),
    standard("triu", CUBE, k=1),
    standard("unstack", CUBE, axis=1),
    standard("meshgrid", reals(B), reals(3)),
    standard("take", CUBE, np.array([3, -1, 0]), axis=2),
    standard("take_along_axis", CUBE, ALONG, axis=1),
    standard("take_along_axis", CUBE, ALONG[..., :1], axis=1, label="broadcast"),
    standard("sort", X),
    standard("argsort", WHOLE, stable=True),
    standard("nonzero", MASK),
    standard("isin", WHOLE, SHIFTS),
    standard("searchsorted", np.arange(4), WHOLE, side="right"),
    standard("zeros_like", X),
    standard("full_like", X, fill_value=2.5),
    alike("moveaxis", lambda xp, x: xp.moveaxis(x, (0, 1), (-1, 0)), CUBE),
    alike("swapaxes", lambda xp, x: xp.swapaxes(x, 0, 2), CUBE),
    alike("concat", lambda xp, x, y: xp.concat([x, y[:, :3], x], axis=1), X, Y),
    alike("stack", lambda xp, x, y: xp.stack([x, y], axis=-1), X, Y),
    alike("tile", lambda xp, x: xp.tile(x, (2, 1, 1, 3)), CUBE),
    alike("repeat", lambda xp, x: xp.repeat(x, 2, axis=1), CUBE),
    alike("slice", lambda xp, x: x[1:, None, ::-2, -1], CUBE),
    alike("gather", lambda xp, x: x[:, [2, 0, 2], [[1], [-1]]], CUBE),
    alike("mask", lambda xp, x, mask: x[mask], X, MASK),
    alike("write-slice", assigned(np.s_[:, 1:, ::-1]), CUBE, reals(4)),
    alike("write-indices", assigned(np.s_[:, [2, 0]]), CUBE, reals(2, 4)),
    *(
        alike(f"pad-{mode}", lambda xp, x, mode=mode: xp.pad(x, [(0, 0), (2, 1), (0, 3)], mode=mode), CUBE)
        for mode in _named("constant reflect symmetric edge wrap")
    ),
    *(
        Row(f"scatter-{mode}", lambda x, i, v, mode=mode: ops.scatter(x, [i], v, axis=1, mode=mode), scattered(f), *x)
        for x in [(CUBE, np.array([2, 0, 2]), reals(B, 3, 4))]
        for mode, f in {"add": np.add, "multiply": np.multiply, "max": np.maximum, "min": np.minimum}.items()
    ),
    Row("put_along_axis", lambda x, i: ops.put_along_axis(x, i, 7, axis=1), put_along, CUBE, ALONG),
    Row("split", lambda x: ops.split(x, [4, 0, 15], 1), lambda x: np.split(x, [4, 4], 1), X),
    Row("diagonal", lambda x: ops.diagonal(x, offset=-1), lambda x: x.diagonal(-1, 1, 2), CUBE),
    Row("windows", lambda x: ops.sliding_windows(x, 1, 4, 3), lambda x: sliding_window_view(x, 4, 1)[:, ::3], X),
    Row("top_k", lambda x: ops.top_k(x, 3)[0], lambda x: np.sort(x)[:, :-4:-1], X),
    Row("unique", ops.unique_counts, lambda x: np.unique(x, return_counts=True), WHOLE),
    Row("embedding", ops.embedding, lambda table, ids: table[ids], reals(3, 19), ALONG),
    Row("one_hot", lambda x: ops.one_hot(x, 19), lambda x: np.eye(19)[x], LABELS),
]

CONVOLUTIONS = {
    "plain": ((IMAGES, reals(6, 4, 3, 2), reals(6)), {}),
    "strided": ((IMAGES, reals(3, 4, 3, 3)), {"stride": 2, "padding": [(1, 2), (0, 1)]}),
    "grouped": ((IMAGES, reals(6, 2, 2, 2)), {"groups": 2, "dilation": 2, "padding": 1}),
    "1d": ((reals(B, 2, 9), reals(3, 2, 3)), {"padding": 1}),
    "3d": ((reals(2, 2, 3, 4, 3), reals(3, 2, 2, 2, 2)), {}),
}

LAYERS = [
    *(
        standard("matmul", reals(*left), reals(*right), label=f"{len(left)}by{len(right)}")
        for left, right in itertools.product([(4,), (B, 4), (2, 1, B, 4)], [(4,), (4, 19), (3, 4, 2)])
    ),
    standard("matmul", WHOLE, integers(19, 3), label="integers"),
    standard("matmul", reals(3, B), X, label="inner"),
    standard("tensordot", CUBE, reals(4, 2, 3), axes=([1, 2], [2, 0])),
    standard("vecdot", X, LINE),
    Row("linear", ops.linear, lambda x, w, b: x @ w.T + b, CUBE, reals(19, 4), LINE),
    *(
        Row(f"conv-{name}", lambda *x, k=options: ops.conv(*x, **k), lambda *x, k=options: correlate(*x, **k), *inputs)
        for name, (inputs, options) in CONVOLUTIONS.items()
    ),
    Row(
        "conv-same",
        lambda x, w: ops.conv(x, w, stride=2, padding="same"),
        lambda x, w: correlate(x, w, stride=2, padding=[(1, 1), (0, 1)]),
        IMAGES,
        reals(3, 4, 3, 3),
    ),
    Row(
        "conv_transpose",
        lambda *x: ops.conv_transpose(*x, stride=2, padding=1, output_padding=1),
        correlate_transposed,
        *(IMAGES, reals(4, 2, 3, 3), reals(2)),
    ),
    Row("max_pool", lambda x: ops.max_pool(x, 2), pooled(np.max, (2, 2), 2), IMAGES),
    Row(
        "max_pool-padded",
        lambda x: ops.max_pool(x, 3, stride=2, padding=1),
        pooled(np.max, (3, 3), 2, (1, 1), -np.inf),
        IMAGES,
    ),
    Row("max_pool-ceil", lambda x: ops.max_pool(x, 2, ceil_mode=True), pooled(np.max, (2, 2), 2, (0, 1), -9), IMAGES),
    Row("avg_pool", lambda x: ops.avg_pool(x, 3, stride=2, padding=1), pooled(np.mean, (3, 3), 2, (1, 1)), IMAGES),
    Row(
        "avg_pool-uncounted",
        lambda x: ops.avg_pool(x, 3, stride=2, padding=1, count_padding=False),
        pooled(np.nanmean, (3, 3), 2, (1, 1), np.nan),
        IMAGES,
    ),
    Row(
        "standardize-rows",
        lambda x, scale, shift: ops.standardize(x, -1, scale=scale, shift=shift)[0],
        lambda x, scale, shift: standardized(x, -1, scale, shift),
        *(X, LINE, reals(19)),
    ),
    Row(
        "standardize-channels",
        lambda x, scale, shift: ops.standardize(x, (0, 2, 3), scale=scale, shift=shift, features=1)[0],
        lambda x, scale, shift: standardized(x, (0, 2, 3), by_channel(scale), by_channel(shift)),
        *(IMAGES, reals(4), reals(4)),
    ),
    Row(
        "standardize-statistics",
        lambda x: [ops.astype(statistic, ops.dtype(x)) for statistic in ops.standardize(x, 1)[1:]],
        lambda x: (x.mean(1), x.var(1)),
        X,
        smooth=False,
    ),
    Row(
        "rescale",
        ops.rescale,
        lambda x, mean, variance: (x - by_channel(mean)) / np.sqrt(by_channel(variance) + 1e-5),
        *(IMAGES, reals(4), reals(4, low=0.5)),
    ),
    *(standard(name, X, axis=-1) for name in _named("softmax log_softmax")),
    *(standard(name, CUBE, axis=1) for name in _named("softmax log_softmax")),
    Row("cross_entropy", ops.cross_entropy, lambda *x: losses(*x).mean(), X, LABELS),
    Row(
        "cross_entropy-ignoring",
        lambda *x: ops.cross_entropy(*x, ignore=int(LABELS[1]), reduction="none"),
        lambda x, labels: losses(x, labels) * (labels != LABELS[1]),
        *(X, LABELS),
    ),
    Row(
        "cross_entropy-normalized",
        lambda *x: ops.cross_entropy(*x, normalized=True, reduction="sum"),
        lambda x, labels: -x[np.arange(len(x)), labels].sum(),
        *(X, LABELS),
    ),
    Row(
        "resize",
        lambda x: resampling.resize(x, (10, 4), coordinates="corners"),
        lambda x: interpolated(interpolated(x, 2, 10), 3, 4),
        IMAGES,
    ),
    Row(
        "grid_sample",
        sampled_in_float32,
        sampled,
        *(reals(2, 3, 4, 6), reals(2, 3, 2, 2, low=-1.5, high=1.5)),
        smooth=False,
    ),
    Row(
        "binary_cross_entropy",
        ops.binary_cross_entropy_with_logits,
        lambda x, target: -target * np.log(special.expit(x)) - (1 - target) * np.log(special.expit(-x)),
        *(X, reals(B, 19, low=0, high=1)),
    ),
]


def attended(query, key, value, mask=None, causal=False):
    scores = np.einsum("...le,...se->...ls", query, key) / np.sqrt(query.shape[-1])
    if mask is not None:
        scores = np.where(mask, scores, -np.inf) if mask.dtype == bool else scores + mask
    if causal:
        scores = scores + np.triu(np.full(scores.shape[-2:], -np.inf), 1)
    return np.nan_to_num(special.softmax(scores, axis=-1) if scores.size else scores) @ value


def lstm_by_steps(projected, hidden, cell, weight, mask=None, reverse=False):
    outputs = np.zeros((*projected.shape[:2], hidden.shape[1]))
    for time in sorted(range(projected.shape[1]), reverse=reverse):
        i, f, g, o = np.split(projected[:, time] + hidden @ weight.T, 4, axis=1)
        live = True if mask is None else mask[:, time, None]
        cell = np.where(live, special.expit(f) * cell + special.expit(i) * np.tanh(g), cell)
        hidden = outputs[:, time] = np.where(live, special.expit(o) * np.tanh(cell), hidden)
    return outputs, hidden, cell


def lstm_batch_first(projected, hidden, cell, weight, mask=None, reverse=False):
    mask = None if mask is None else ops.swapaxes(mask, 0, 1)
    outputs, last = ops.lstm(ops.swapaxes(projected, 0, 1), (hidden, cell), weight, mask=mask, reverse=reverse)
    return ops.swapaxes(outputs, 0, 1), *last


def gru_by_steps(projected, hidden, weight, bias=0, mask=None, reverse=False):
    outputs = np.zeros((*projected.shape[:2], hidden.shape[1]))
    for time in sorted(range(projected.shape[1]), reverse=reverse):
        (r, z, n), (hr, hz, hn) = np.split(projected[:, time], 3, 1), np.split(hidden @ weight.T + bias, 3, 1)
        new = special.expit(z + hz) * hidden + special.expit(-z - hz) * np.tanh(n + special.expit(r + hr) * hn)
        hidden = outputs[:, time] = new if mask is None else np.where(mask[:, time, None], new, hidden)
    return outputs, hidden


def gru_batch_first(projected, hidden, weight, bias=None, mask=None, reverse=False):
    mask = None if mask is None else ops.swapaxes(mask, 0, 1)
    outputs, last = ops.gru(ops.swapaxes(projected, 0, 1), (hidden,), weight, bias, mask=mask, reverse=reverse)
    return ops.swapaxes(outputs, 0, 1), *last


QKV = reals(B, 2, 3, 4), reals(B, 2, 6, 4), reals(B, 2, 6, 3)
SEEN = (reals(B, 1, 3, 6) > 0) & np.array([True, False, True])[:, None]  # the second query sees nothing
RECURRENT = reals(B, 4, 12), reals(B, 3), reals(B, 3), reals(12, 3, low=-1, high=1)
SEQUENCES = [
    Row("attend", ops.attend, attended, *QKV),
    Row("attend-causal", lambda *x: ops.attend(*x, causal=True), lambda *x: attended(*x, causal=True), *QKV),
    Row("attend-masked", lambda *x: ops.attend(*x[:3], mask=x[3]), attended, *QKV, SEEN),
    Row("attend-biased", lambda *x: ops.attend(*x[:3], mask=x[3]), attended, *QKV, reals(3, 6)),
    Row(
        "attend-grouped",
        lambda q, k, v: ops.attend(q, k, v, grouped=True),
        attended,
        *(QKV[0], QKV[1][:, :1], QKV[2][:, :1]),
    ),
    Row("attend-itself", lambda x: ops.attend(x, x, x), lambda x: attended(x, x, x), CUBE),
    Row("lstm", lstm_batch_first, lstm_by_steps, *RECURRENT),
    Row(
        "lstm-masked-reversed",
        lambda *x: lstm_batch_first(*x, reverse=True),
        lambda *x: lstm_by_steps(*x, reverse=True),
        *(*RECURRENT, reals(B, 4) > -0.5),
    ),
    Row("gru", gru_batch_first, gru_by_steps, *(GATED := (reals(B, 4, 9), reals(B, 3), reals(9, 3, low=-1, high=1)))),
    Row(
        "gru-biased-masked-reversed",
        lambda *x: gru_batch_first(*x, reverse=True),
        lambda *x: gru_by_steps(*x, reverse=True),
        *(*GATED, reals(9), reals(B, 4) > -0.5),
    ),
    Row(
        "sum-of-squares",
        lambda x, y: ops.reductions.sum_of_squares([x, y]),
        lambda x, y: (x**2).sum() + (y**2).sum(),
        CUBE,
        X,
        smooth=False,
    ),
    Row("multiply-in-place", lambda x, y: ops.inplace(ops.multiply, ops.copy(x), y), np.multiply, CUBE, reals(4)),
]


def over_all_alignments(scores):
    """The CTC loss of the labels 1, 2 in three steps, with 0 as the blank."""
    paths = itertools.product(range(3), repeat=3)
    fitting = [path for path in paths if [label for label, _ in itertools.groupby(path) if label] == [1, 2]]
    return -special.logsumexp([scores[range(3), :, path].sum(0) for path in fitting], 0)


def factored(name, function, *inputs, smooth=True):
    """A row for code that runs on both `linalg` modules. Squares hide the signs that a factorization may choose."""
    return Row(name, lambda *x: function(linalg, *x), lambda *x: function(np.linalg, *x), *inputs, smooth=smooth)


def three_factors(a):
    packed, pivots = decompositions.lu_factor(a)
    return [decompositions.permutation(pivots, 3, ops.dtype(a)), *decompositions.triangles(packed)]


def scipy_factors(a):
    return list(scipy.linalg.lu(a)) if len(a) else [np.empty((0, *shape)) for shape in ((3, 3), (3, 2), (2, 2))]


MATRICES = reals(B, 3, 3, low=-0.2, high=0.2) + np.diag([0.7, 1.4, 2.1])
SOLVERS = [
    factored("solve", lambda la, a, b: la.solve(a, b), MATRICES, CUBE),
    factored("det", lambda la, a: la.det(a), MATRICES),
    factored("slogdet", lambda la, a: la.slogdet(a)[1], MATRICES),
    factored("cholesky", lambda la, a: la.cholesky(a + la.matrix_transpose(a)), MATRICES),
    factored("eigh", lambda la, a: [part * part for part in la.eigh(a + la.matrix_transpose(a))], MATRICES),
    factored("eigvals", lambda la, a: abs(la.eigvals(a)) > 1, MATRICES, smooth=False),
    Row("lu", three_factors, scipy_factors, MATRICES[:, ::-1, :2].copy()),
    Row(
        "reflectors",
        lambda a: decompositions.reflectors(a)[1],
        lambda a: np.linalg.qr(a, "raw")[1],
        MATRICES,
        smooth=False,
    ),
    factored("svd", lambda la, a: [part * part for part in la.svd(a, full_matrices=False)], MATRICES[..., :2]),
    factored("pinv", lambda la, a: la.pinv(a), MATRICES[..., :2]),
    factored("qr", lambda la, a: [part * part for part in la.qr(a)], MATRICES),
    Row(
        "ctc_loss",
        lambda x: ctc.ctc_loss(x, ops.asarray([[1, 2]] * 2), [3, 3], [2, 2]),
        over_all_alignments,
        reals(3, 2, 3, high=0),
        twice=False,
    ),
]


def root_if_positive(x):
    checks.require(ops.greater(x, 0), ValueError, "Not positive.")
    return ops.sqrt(x)


def spectral(name, size, *inputs, **options):
    """A row for a transform of real values, or of complex ones that are made from two real inputs."""

    def on(xp, transforms):
        def function(real, imag=None):
            spectrum = getattr(transforms, name)(real if imag is None else real + 1j * imag, **options)
            return xp.astype(xp.real(spectrum) + 2 * xp.imag(spectrum), real.dtype if xp is np else ops.dtype(real))

        return function

    return Row(f"{name}-{size}", on(ops, fft), on(np, np.fft), *inputs)


def turned_pairs(x, y):
    pairs = ops.astype(ops.stack([x, y], axis=-1), np.float64)
    return ops.astype(complexes.as_pairs(complexes.from_pairs(pairs) * 1j), ops.dtype(x))


SPECTRA = [
    spectral("fft", "padded", X, Y, n=24),
    spectral("fftn", "real", CUBE, axes=(1, 2), norm="ortho"),
    spectral("ifftn", "cut", CUBE, reals(3, 4), s=(2, 3), axes=(1, 2)),
    spectral("rfft", "odd", X),
    spectral("rfftn", "even", CUBE, axes=(1, 2), norm="forward"),
    spectral("irfft", "odd", X, Y, n=21),
    spectral("irfftn", "even", CUBE, reals(3, 4), axes=(2, 1)),
    spectral("hfft", "even", X, Y),
    spectral("ihfft", "odd", X),
    Row("complex_pairs", turned_pairs, lambda x, y: np.stack([-y, x], axis=-1), X, Y),
]

STATISTICS = [
    Row(
        "cumulative_extreme",
        lambda x: statistics.cumulative_extreme(x, axis=1)[0],
        lambda x: np.maximum.accumulate(x, 1),
        X,
    ),
    Row("lower_median", lambda x: statistics.lower_median(x)[0], lambda x: np.sort(x)[:, 9], X),
    Row("quantile", lambda x: statistics.quantile(x, [0.25, 0.5], axis=0), lambda x: np.quantile(x, [0.25, 0.5]), LINE),
    Row("mode", lambda x: statistics.mode(x)[0], lambda x: np.bincount(x).argmax(), integers(19)),
    Row(
        "histogram",
        lambda x: statistics.histogram(x, 4, range=(-2, 2)),
        lambda x: [part.astype(float) for part in np.histogram(x, 4, (-2, 2))],
        LINE,
        smooth=False,
    ),
]

# Of images 1 and 0. The first has a sample on each of its 2 x 4 pixels.
REGIONS = np.array([[1, 0.5, 1.5, 4.5, 3.5], [0, 1.5, -0.5, 5.5, 1.5]])


def two_regions(pool, x, *options):
    return pool(x, ops.as_class(ops.asarray(REGIONS, dtype=ops.dtype(x), device=ops.device(x)), x._result), *options)


POOLED_REGIONS = [
    Row(
        "region_means",
        lambda x: two_regions(regions.region_means, x, regions.Bins((1, 2))),
        lambda x: np.stack([x[1, :, 2:4, 1:5], x[0, :, :2, 2:6]]).reshape(2, 3, 1, 2, 2, 2).mean((3, 5)),
        reals(2, 3, 6, 7),
        geometry=REGIONS.nbytes,
    ),
    Row(
        "region_maxima",
        lambda x: two_regions(regions.region_maxima, x, (1, 1)),
        lambda x: np.stack([x[1, :, 2:5, 1:6], x[0, :, :3, 2:7]]).max((2, 3), keepdims=True),
        reals(2, 3, 6, 7),
        geometry=REGIONS.nbytes,
    ),
]

CHECKS = [Row("require", root_if_positive, np.sqrt, POSITIVE), Row("normal", normal_moments, np.array, X)]

ROWS = ELEMENTWISE + REDUCTIONS + ARRANGEMENTS + LAYERS + SEQUENCES + SOLVERS + SPECTRA + STATISTICS + CHECKS
ROWS += POOLED_REGIONS
