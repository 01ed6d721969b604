"""Seeded odd shapes and strides for each kind of kernel. A family gives a function and its operands."""

import numpy as np
import pytest

import pangrad as pg
from pangrad import ops
from pangrad.ops.ctc import ctc_loss
from pangrad.ops.random import Generator, drawing_from
from pangrad.ops.resampling import resize
from pangrad.ops.warping import grid_sample


def scrambled(rng, values):
    """The same values, with their axes in any order in memory, and some of them reversed or spaced out."""
    if rng.random() < 0.4 or not values.ndim:
        return values.copy()
    order = rng.permutation(values.ndim)
    steps = rng.choice([1, 1, 1, 1, -1, 2], values.ndim)
    memory = np.zeros([values.shape[axis] * abs(steps[axis]) for axis in order], values.dtype)
    view = memory.transpose(np.argsort(order))[tuple(slice(None, None, step) for step in steps)]
    view[...] = values
    return view


def floats(rng, *shape, dtype=np.float32):
    return scrambled(rng, rng.standard_normal(shape).astype(dtype))


def sizes(rng, count, choices=(1, 2, 3, 7, 16, 17, 33)):
    return [int(size) for size in rng.choice(choices, count)]


def some_axes(rng, rank):
    return tuple(int(axis) for axis in np.flatnonzero(rng.random(rank) < 0.5)) or (rank - 1,)


def chain(rng):
    shape = sizes(rng, 3, (1, 3, 16, 37, 70))
    other = [size if rng.random() < 0.6 else 1 for size in shape]
    return (lambda x, y: ops.relu(ops.tanh(x * y + 0.5) - ops.sigmoid(y)) / 3), floats(rng, *shape), floats(rng, *other)


def reduction(rng):
    shape, reduce = sizes(rng, 3, (1, 2, 5, 16, 47, 300)), rng.choice([ops.sum, ops.mean, ops.max, ops.min])
    shape[0] = min(shape[0], 47)
    axes, keepdims = some_axes(rng, 3), bool(rng.integers(2))
    return (lambda x: reduce(x * 2, axis=axes, keepdims=keepdims)), floats(rng, *shape)


def scan(rng):
    function, axis = rng.choice([ops.cumulative_sum, ops.cumulative_prod, ops.prod]), int(rng.integers(3))
    shape = sizes(rng, 3, (1, 2, 5, 47, 130))
    return (lambda x: function(ops.flip(x, axis=2) / 32 + 1, axis=axis)), floats(rng, *shape)


def alignments(rng):
    time, count, classes, room = sizes(rng, 4, (1, 2, 5, 12, 40))
    times, lengths = rng.integers(0, time + 1, count), rng.integers(0, room + 1, count)
    labels, blank = rng.integers(0, classes, (count, room)), int(rng.integers(classes))
    labels = labels.ravel() if rng.random() < 0.5 else labels

    def finite_losses(x, labels):
        losses = ctc_loss(ops.log_softmax(x, axis=-1), labels, times, lengths, blank=blank)
        return ops.where(ops.isinf(losses), -1, losses)

    return finite_losses, floats(rng, time, count, classes), scrambled(rng, labels)


def take_along(rng):
    shape, axis = sizes(rng, 3, (1, 2, 5, 47, 130)), int(rng.integers(3))
    places = rng.integers(-shape[axis], shape[axis], [*shape[:axis], *sizes(rng, 1), *shape[axis + 1 :]])
    return (lambda x, places: ops.take_along_axis(x, places, axis=axis)), floats(rng, *shape), scrambled(rng, places)


def argmax(rng):
    axis = rng.choice([None, 0, 1, 2])
    return (lambda x: ops.argmax(ops.round(x), axis=axis)), floats(rng, *sizes(rng, 3))


def copies(rng):
    shape, dtype = sizes(rng, 3, (1, 3, 16, 21, 64)), rng.choice([np.float32, np.float64])
    x, y = floats(rng, *shape, dtype=dtype), floats(rng, *shape, dtype=dtype)
    return (lambda x, y: ops.pad(ops.concat([x, y], axis=1), [(0, 1), (2, 0), (1, 1)], value=2)), x, y


def mixed_orders(rng):
    shape, dtype = [40, *sizes(rng, 2, (21, 32, 50))], rng.choice([np.bool_, np.int16, np.float32])
    other = (rng.standard_normal(shape[::-1]) > 0).astype(dtype).T
    return (lambda x, y: x * y + ops.copy(y)), floats(rng, *shape), other


def product(rng):
    rows, depth, columns = sizes(rng, 3, (1, 2, 5, 16, 31, 64, 100, 333))
    batch = sizes(rng, rng.integers(3), (1, 2, 3))
    dtype = rng.choice([np.float32, np.float32, np.float64])
    b_batch = batch if rng.random() < 0.5 else []
    return ops.matmul, floats(rng, *batch, rows, depth, dtype=dtype), floats(rng, *b_batch, depth, columns, dtype=dtype)


def large_product(rng):
    """Large enough for several bands, groups of panels and passes, and for a to be packed."""
    rows, depth, columns = sizes(rng, 1, (270, 520))[0], *sizes(rng, 2, (28, 256, 700))
    return ops.matmul, floats(rng, depth, rows).T, floats(rng, depth, columns)


def linear(rng):
    rows, depth, columns = sizes(rng, 3, (1, 10, 64, 84, 400, 1100))
    return ops.linear, floats(rng, rows, depth), floats(rng, columns, depth), floats(rng, columns)


def few_rows(rng):
    rows, depth, columns = *sizes(rng, 1, (1, 1, 2, 5)), *sizes(rng, 2, (70, 256, 1001))
    x, weight = (rng.standard_normal(shape).astype(np.float32) for shape in ((rows, depth), (columns, depth)))
    return ops.linear, x, weight, floats(rng, columns)


def small_batch(rng):
    rows, depth, columns = int(rng.choice([16, 32])), *sizes(rng, 2, (256, 300, 777))
    x, weight = (rng.standard_normal(shape).astype(np.float32) for shape in ((rows, depth), (columns, depth)))
    return (lambda *operands: ops.tanh(ops.linear(*operands) / 16)), x, weight, floats(rng, columns)


def convolution(rng):
    rank, groups = int(rng.choice([1, 2, 2, 2, 3])), int(rng.choice([1, 1, 1, 2, 19]))
    inputs, outputs = sizes(rng, 2, (1,) if groups > 2 else (1, 3, 6, 16, 20, 70, 130))
    kernel = sizes(rng, rank, (1, 2, 3, 5)[: 5 - rank])
    options = {
        "stride": tuple(sizes(rng, rank, (1, 1, 2, 3))),
        "dilation": tuple(sizes(rng, rank, (1, 1, 2))),
        "padding": tuple(tuple(sizes(rng, 2, (0, 1, 3))) for _ in range(rank)),
        "groups": groups,
    }
    space = [2 * size + int(rng.integers(24 // rank**2)) for size in kernel]
    x = floats(rng, int(rng.choice([1, 3, 7, 16])), inputs * groups, *space)
    weights = floats(rng, outputs * groups, inputs, *kernel), floats(rng, outputs * groups)
    return (lambda x, w, b: ops.conv(x, w, b, **options)), x, *weights


def shared_image(rng):
    """One image, or one vector's worth, with enough work that its rows are shared out."""
    rank, (inputs, outputs) = int(rng.choice([1, 1, 2])), sizes(rng, 2, (6, 24, 30))
    x = floats(rng, int(rng.choice([1, 4, 8, 16, 16])), inputs, *rng.integers(*[(100, 400), (15, 30)][rank - 1], rank))
    return (lambda x, w: ops.conv(x, w, None, padding=1)), x, floats(rng, outputs, inputs, *[3] * rank)


def winograd(rng):
    inputs, outputs = sizes(rng, 2, (16, 32, 48, 128))
    x = floats(rng, int(rng.choice([2, 5, 12])), inputs, *sizes(rng, 2, (8, 12, 15, 30)))
    weights, padding = (floats(rng, outputs, inputs, 3, 3), floats(rng, outputs)), int(rng.choice([0, 1, 1, 2]))

    def convolve(x, w, b):
        return ops.conv(x, w, b, padding=padding)

    return convolve, x, *weights


def pooling(rng):
    rank = int(rng.integers(1, 4))
    kernel, pool = sizes(rng, rank, (2, 3, 4)), rng.choice([ops.max_pool, ops.avg_pool])
    options = {"stride": rng.choice([None, 1, 2]), "padding": int(rng.integers(2)), "ceil_mode": rng.random() < 0.3}
    return (lambda x: pool(x, kernel, **options)), floats(
        rng, *sizes(rng, 2, (1, 3, 20)), *sizes(rng, rank, (4, 9, 12))
    )


def normalization(rng):
    shape = sizes(rng, 4, (3, 5, 16, 18))
    axes, features = [((0, 2, 3), (1,)), ((3,), (3,)), ((2, 3), (1,)), ((1, 2, 3), (1, 2, 3))][rng.integers(4)]
    parameters = [floats(rng, *(shape[axis] for axis in features)) for _ in range(2)]

    def normalize(x, scale, shift):
        return ops.standardize(x, axes, scale=scale, shift=shift, features=features)[0]

    return normalize, floats(rng, *shape), *parameters


def softmax(rng):
    function, axis = rng.choice([ops.softmax, ops.log_softmax]), int(rng.integers(3))
    return (lambda x: function(x * 5, axis=axis)), floats(rng, *sizes(rng, 3))


def cross_entropy(rng):
    rows, classes = sizes(rng, 2, (2, 10, 65, 500))
    options = {"ignore": 1, "reduction": str(rng.choice(["none", "sum", "mean"])), "normalized": rng.random() < 0.3}
    labels = scrambled(rng, np.r_[0, rng.integers(classes, size=rows - 1)].astype(rng.choice([np.int32, np.int64])))
    return (lambda x, labels: ops.cross_entropy(x, labels, **options)), floats(rng, rows, classes), labels


def embedding(rng):
    rows, width = sizes(rng, 2, (1, 5, 64, 200))
    return ops.embedding, floats(rng, rows, width), scrambled(rng, rng.integers(rows, size=sizes(rng, 2)))


def indexing(rng):
    shape, axis = sizes(rng, 3, (1, 3, 20, 70)), int(rng.integers(3))
    chosen, mode = sizes(rng, int(rng.integers(3)), (1, 5, 12)), rng.choice(["take", "set", "add", "max"])
    indices = [
        scrambled(rng, np.asarray(rng.integers(-size, size, [n if rng.random() < 0.7 else 1 for n in chosen]), kind))
        for size, kind in zip(shape[axis:], rng.choice(["int32", "int64"], rng.integers(1, 4)), strict=False)
    ]
    x = floats(rng, *shape, dtype=rng.choice([np.float32, np.int32, np.float64]))
    if mode == "take":
        return (lambda x, *indices: ops.gather(x, indices, axis=axis)), x, *indices
    selection = x[(*[slice(None)] * axis, *indices)].shape
    values = floats(rng, *[size if rng.random() < 0.8 else 1 for size in selection], dtype=x.dtype)
    return (lambda x, values, *indices: ops.scatter(x, indices, values, axis=axis, mode=str(mode))), x, values, *indices


def dropout(rng):
    return (lambda x: ops.dropout(x, 0.3, generator=Generator(1))), floats(rng, *sizes(rng, 3, (1, 7, 50)))


def attention(rng):
    (batch, heads), (queries, keys) = sizes(rng, 2, (1, 2, 3)), sizes(rng, 2, (1, 3, 7, 64, 130))
    width, values = sizes(rng, 2, (1, 8, 32, 80))
    masks = [None, rng.random((batch, 1, queries, keys)) < 0.5, rng.standard_normal((queries, keys)).astype(np.float32)]
    masks.append(rng.random((batch, 1, 1, keys)) < 0.8)
    mask, causal, dropout = masks[rng.integers(4)], rng.random() < 0.5, float(rng.choice([0, 0, 0.3]))
    shapes = ((queries, width), (keys, width), (keys, values))

    def attend(*operands):
        given = None if mask is None else pg.asarray(mask, device=operands[0].device)
        with drawing_from(Generator(0)):
            return ops.attend(*operands, mask=given, causal=causal, dropout=dropout, like_query=True)

    return attend, *(floats(rng, batch, heads, *shape) for shape in shapes)


def grouped_attention(rng):
    """Without gradients, as in generating text."""
    (heads, group), (queries, keys) = sizes(rng, 2, (1, 3, 9)), (*sizes(rng, 1, (1, 1, 2, 40)), *sizes(rng, 1))
    mask, causal = rng.random((2, 1, queries, keys)) < 0.8, rng.random() < 0.3

    def attend(*operands):
        given = pg.asarray(mask, device=operands[0].device)
        with ops.no_grad():
            return ops.attend(*operands, mask=given, causal=causal, grouped=True)

    return attend, floats(rng, 2, heads * group, queries, 24), *(floats(rng, 2, heads, keys, 24) for _ in range(2))


def gru(rng):
    length, batch, hidden = int(rng.choice([1, 5])), *sizes(rng, 2, (1, 3, 16, 67))
    mask, reverse = rng.random((length, batch)) < 0.7 if rng.random() < 0.5 else None, rng.random() < 0.5

    def run(projected, first, weight, bias):
        live = None if mask is None else pg.asarray(mask, device=weight.device)
        outputs, (last,) = ops.gru(projected, (first,), weight / 8, bias, mask=live, reverse=reverse)
        return outputs + last if reverse else last

    weights = floats(rng, 3 * hidden, hidden), floats(rng, 3 * hidden)
    return run, floats(rng, length, batch, 3 * hidden), floats(rng, batch, hidden), *weights


def many_pieces(rng):
    shape, axis, count = sizes(rng, 2, (1, 3, 20)), int(rng.integers(2)), int(rng.choice([9, 40]))
    join = ops.stack if rng.random() < 0.5 else ops.concat
    return (lambda *pieces: join([ops.copy(x) for x in pieces], axis=axis)), *(
        floats(rng, *shape) for _ in range(count)
    )


def last_layer(rng):
    batch, inputs, outputs = int(rng.choice([1, 3])), int(rng.choice([16, 37, 70, 130])), int(rng.integers(1, 5))
    stride, side = int(rng.integers(1, 3)), int(rng.choice([1, 3]))
    images, weight = floats(rng, batch, inputs, 9, 20), floats(rng, outputs, inputs, side, side)
    return (lambda x, weight: ops.conv(x, weight, stride=stride, padding=side // 2)), images, weight


def mirrors(rng):
    shape, mode = sizes(rng, 4, (2, 3, 20)), str(rng.choice(["reflect", "symmetric"]))
    widths = [(0, 0), (0, 0), *(rng.integers(size, size=2).tolist() for size in shape[2:])]
    weight = floats(rng, 16, shape[1], 1, 1)
    if rng.random() < 0.5:
        return (lambda x, weight: ops.pad(ops.conv(x, weight), widths, mode=mode)), floats(rng, *shape), weight
    return (lambda x: ops.pad(x, widths, mode=mode)), floats(rng, *shape)


def top_few(rng):
    shape, axis, largest = sizes(rng, 2, (1, 7, 40, 300)), int(rng.integers(2)), rng.random() < 0.5
    count, x = int(rng.integers(1, min(shape[axis], 64) + 1)), np.round(floats(rng, *shape) * 4)
    x[rng.random(shape) < 0.02] = np.nan

    def run(x, labels):
        places = ops.top_k(ops.detach(x), count, axis=axis, largest=largest)[1]
        return ops.take_along_axis(labels, places, axis=axis) + 0 * ops.sum(ops.where(ops.isnan(x), 0, x))

    return run, x, floats(rng, *shape)


def lstm(rng):
    length, batch, hidden = int(rng.choice([1, 5])), *sizes(rng, 2, (1, 3, 16, 67))
    mask, reverse = rng.random((length, batch)) < 0.7 if rng.random() < 0.5 else None, rng.random() < 0.5

    def run(projected, first, cell, weight):
        live = None if mask is None else pg.asarray(mask, device=weight.device)
        outputs, state = ops.lstm(projected, (first, cell), weight / 8, mask=live, reverse=reverse)
        return outputs + state[1] if reverse else state[0]

    states = floats(rng, batch, hidden), floats(rng, batch, hidden)
    return run, floats(rng, length, batch, 4 * hidden), *states, floats(rng, 4 * hidden, hidden)


def resampling(rng):
    """Of plain images, and of a convolution's, whose layout is private."""
    rank, batch, channels = int(rng.integers(1, 4)), int(rng.choice([1, 3, 16])), int(rng.choice([1, 3, 6, 19]))
    old, new = (sizes(rng, rank, (1, 2, 7, 20, 45)[: 6 - rank]) for _ in range(2))
    method, antialias, mixes = str(rng.choice(["nearest", "linear", "cubic"])), *(rng.random(2) < 0.4)

    def forward(x, weight):
        x = ops.conv(x, weight) if mixes else x * ops.mean(weight)
        return resize(x, new, method, antialias=bool(antialias))

    dtype = rng.choice([np.float32, np.float64])
    return forward, floats(rng, batch, channels, *old, dtype=dtype), floats(rng, 6, channels, *[1] * rank, dtype=dtype)


def sampling(rng):
    batch, channels, padding = (
        int(rng.integers(1, 5)),
        int(rng.choice([1, 3, 5, 19])),
        rng.choice(["zeros", "reflection"]),
    )
    grid = rng.uniform(-1.6, 1.6, (batch, *rng.integers(1, 40, 2), 2)).astype(np.float32)

    def forward(x):
        options = {"method": "linear", "padding": str(padding), "align_corners": False}
        return grid_sample(ops.detach(x), ops.asarray(grid, device=x.device), **options) + ops.mean(x)

    return forward, floats(rng, batch, channels, *rng.integers(1, 12, 2))


def network(rng):
    """Layers in a row, which hand each other their private layouts."""
    batch, middle, last = int(rng.choice([5, 16, 32])), *sizes(rng, 2, (6, 16, 24))
    axes, features = [((0, 2, 3), (1,)), ((2, 3), (1,))][rng.integers(2)]

    def forward(x, first, scale, second):
        x = ops.standardize(ops.conv(x, first, padding=1), axes, scale=scale, features=features)[0]
        x = ops.max_pool(ops.tanh(x), 2)
        y = ops.avg_pool(ops.conv(x, second, padding=1), 3, stride=1, padding=1)
        return ops.flatten(ops.concat([ops.softmax(x, axis=1), y], axis=1), 1) + ops.mean(y, axis=(1, 2, 3))[:, None]

    weights = floats(rng, middle, 3, 3, 3), floats(rng, middle), floats(rng, last, middle, 3, 3)
    return forward, floats(rng, batch, 3, 12, 10), *weights


FAMILIES = {
    **dict.fromkeys(
        [
            chain,
            argmax,
            copies,
            mixed_orders,
            softmax,
            cross_entropy,
            embedding,
            dropout,
            large_product,
            linear,
            small_batch,
            lstm,
            gru,
        ],
        3,
    ),
    **dict.fromkeys([reduction, product, pooling, normalization, network, winograd], 5),
    resampling: 8,
    shared_image: 8,
    indexing: 12,
    few_rows: 8,
    scan: 10,
    top_few: 8,
    many_pieces: 4,
    mirrors: 6,
    last_layer: 6,
    attention: 20,
    grouped_attention: 8,
    take_along: 8,
    alignments: 10,
    sampling: 6,
    convolution: 12,
}
CASES = [
    pytest.param(family, seed, id=f"{family.__name__}-{seed}") for family, n in FAMILIES.items() for seed in range(n)
]
