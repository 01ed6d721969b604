"""Single ops with their gradients, at ordinary sizes: prints JSON of the best time of each, in ms.

It is a PyTorch program. With OPS_API=native under `pangrad run`, the same work goes through pangrad's own API.
With OPS_CLOCK=cpu it counts processor time, for a busy machine; set OMP_NUM_THREADS=1 with that.
"""

import json
import os
import sys
import time

import numpy as np

NATIVE = os.environ.get("OPS_API") == "native" and "pangrad" in sys.modules
if NATIVE:
    import pangrad as lib
    from pangrad.nn import functional as F
else:
    import torch as lib
    import torch.nn.functional as F

clock = time.process_time if os.environ.get("OPS_CLOCK") == "cpu" else time.perf_counter
rng, leaves = np.random.RandomState(0), []


def leaf(*shape, dtype="float32", positive=False):
    values = rng.rand(*shape) + 0.5 if positive else rng.randn(*shape)
    leaves.append(lib.tensor(values.astype(dtype)).requires_grad_())
    return leaves[-1]


def ids(high, *shape):
    return lib.tensor(rng.randint(high, size=shape))


def along(axis):
    return {"axis" if NATIVE else "dim": axis}


join = lib.concat if NATIVE else lib.cat
x, y, positive, row, column = leaf(512, 1024), leaf(512, 1024), leaf(512, 1024, positive=True), leaf(1024), leaf(512, 1)
narrow, tiny, double, table = leaf(40000, 6), leaf(8, 8), leaf(256, 512, dtype="float64"), leaf(20000, 64)
image, gain, sound, volume = leaf(16, 32, 32, 32), leaf(32), leaf(8, 32, 2000), leaf(2, 16, 16, 16, 16)
filters, depthwise, colours = leaf(32, 32, 3, 3), leaf(32, 1, 5, 5), leaf(32, 3, 4, 4)
taps, cubes = leaf(32, 32, 5), leaf(16, 16, 3, 3, 3)
heads, weight, batch = leaf(8, 8, 128, 32), leaf(256, 1024), leaf(256, 16, 16)
pieces, grid = [leaf(1 + place % 7, 64) for place in range(100)], lib.tensor(rng.rand(16, 32, 32, 2).astype("float32"))
labels, tokens, places, pixels = ids(1024, 512), ids(20000, 64, 128), ids(1024, 512, 256), ids(32, 16, 32, 32)
chances, mask, whole = lib.tensor(rng.rand(512, 1024).astype("float32")), x > 0, ids(1000, 512, 1024)
speech, letters = leaf(100, 16, 30), ids(29, 16, 20) + 1

OPS = {
    "multiply": lambda: x * y,
    "add a row": lambda: x + row,
    "divide by a column": lambda: x / column,
    "transposed add": lambda: x.T + y.T,
    "power": lambda: positive**1.5,
    "exp": lambda: lib.exp(x),
    "log": lambda: lib.log(positive),
    "tanh": lambda: lib.tanh(x),
    "float64 sin": lambda: lib.sin(double),
    "remainder": lambda: x % 0.3,
    "integer division": lambda: whole // 7,
    "where": lambda: lib.where(mask, x, y),
    "clip": lambda: lib.clip(x, -1, 1),
    "gelu": lambda: F.gelu(x),
    "silu": lambda: F.silu(x),
    "softplus": lambda: F.softplus(x),
    "glu": lambda: F.glu(x),
    "dropout": lambda: F.dropout(x, 0.1),
    "sum of columns": lambda: lib.sum(x, **along(0)),
    "mean of short rows": lambda: lib.mean(narrow, **along(1)),
    "largest of rows": lambda: lib.max(x, axis=1) if NATIVE else x.amax(1),
    "variance": lambda: lib.var(x, **along(1)),
    "logsumexp": lambda: lib.logsumexp(x, **along(1)),
    "running sum": lambda: lib.cumulative_sum(x, axis=1) if NATIVE else x.cumsum(1),
    "softmax": lambda: F.softmax(x, -1),
    "softmax of short rows": lambda: F.softmax(narrow, -1),
    "softmax of channels": lambda: F.softmax(image, 1),
    "normalize": lambda: F.normalize(x),
    "layer norm": lambda: F.layer_norm(x, (1024,), row, row),
    "group norm": lambda: F.group_norm(image, 8, gain, gain),
    "batch norm": lambda: F.batch_norm(image, None, None, gain, gain, training=True),
    "cross-entropy": lambda: F.cross_entropy(x, labels),
    "cross-entropy of pixels": lambda: F.cross_entropy(image, pixels),
    "binary cross-entropy": lambda: F.binary_cross_entropy_with_logits(x, chances),
    "squared error": lambda: F.mse_loss(x, chances),
    "ctc": lambda: F.ctc_loss(F.log_softmax(speech, 2), letters, [100] * 16, [20] * 16),
    "embedding": lambda: F.embedding(tokens, table),
    "rows by index": lambda: x[labels % 512],
    "by mask": lambda: x[mask],
    "gather": lambda: lib.take_along_axis(x, places, axis=1) if NATIVE else x.gather(1, places),
    "top 10": lambda: (lib.top_k if NATIVE else lib.topk)(x, 10)[0],
    "sort": lambda: lib.sort(x) if NATIVE else x.sort()[0],
    "slice": lambda: x[:, 100:900:2] * 2,
    "join": lambda: join([x, y], **along(1)),
    "join 100 pieces": lambda: join(pieces),
    "roll": lambda: lib.roll(x, 3, axis=1) if NATIVE else x.roll(3, 1),
    "reflect pad": lambda: F.pad(image, (2, 2, 2, 2), "reflect"),
    "pixel shuffle": lambda: F.pixel_shuffle(image, 2),
    "nearest": lambda: F.interpolate(image, scale_factor=2),
    "bilinear": lambda: F.interpolate(image, scale_factor=2, mode="bilinear"),
    "grid sample": lambda: F.grid_sample(image, grid, align_corners=False),
    "max pool": lambda: F.max_pool2d(image, 3, 2, 1),
    "average pool": lambda: F.avg_pool2d(image, 2),
    "linear": lambda: F.linear(x, weight),
    "small products": lambda: batch @ batch,
    "attention": lambda: F.scaled_dot_product_attention(heads, heads, heads, is_causal=True),
    "convolution": lambda: F.conv2d(image, filters, padding=1),
    "strided convolution": lambda: F.conv2d(image, filters, stride=2, padding=1),
    "dilated convolution": lambda: F.conv2d(image, filters, padding=4, dilation=4),
    "depthwise convolution": lambda: F.conv2d(image, depthwise, padding=2, groups=32),
    "transposed convolution": lambda: F.conv_transpose2d(image, colours, stride=2, padding=1),
    "conv1d": lambda: F.conv1d(sound, taps),
    "conv3d": lambda: F.conv3d(volume, cubes, padding=1),
    "tiny chain": lambda: lib.tanh(tiny @ tiny + 1) * tiny,
}


def step(op, weights):
    """The result is weighted, as later layers would, so that its gradient lies as the result does."""
    result = op()
    if result.requires_grad:
        (result * weights).sum().backward()
        for each in leaves:
            if each.grad is not None:
                each.grad = None


best = {}
for name, op in OPS.items():
    if sys.argv[1:] and name not in sys.argv[1:]:
        continue
    weights, times = op().detach() * 0 + 0.5, []
    while len(times) < 12 or sum(times) < 0.1:
        start = clock()
        step(op, weights)
        times.append(clock() - start)
    best[name] = 1e3 * min(times)
print(json.dumps(best))
