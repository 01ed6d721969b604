"""Random values and random changes to images. Each forward draws anew."""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np

from pangrad import ops
from pangrad.core import dtypes
from pangrad.core.errors import ShapeError
from pangrad.core.host import adopt
from pangrad.dialects.nnabla._arrays import FLOAT
from pangrad.dialects.nnabla._definitions import Array, Defaulted, Op, Seed, Sizes, function
from pangrad.dialects.nnabla.functions._shaping import shifted_places
from pangrad.graph.deferred import is_abstract
from pangrad.ops import random
from pangrad.ops.composites import augmenting
from pangrad.ops.composites.quantizing import passing_gradient


def _numpy_stream(stream: random.Generator) -> np.random.Generator:
    """NumPy's distributions, seeded from the function's own stream."""
    return np.random.default_rng(stream.integers(0, 2**62, (1,)))


@function(Op("Rand", 0))
def rand(low: float = 0, high: float = 1, shape: Sizes = (), seed: Seed = -1) -> Array:
    """Uniform draws from `low` up to `high`."""
    return random.uniform(shape, low, high, dtype=FLOAT, generator=seed)


@function(Op("Randn", 0))
def randn(mu: float = 0, sigma: float = 1, shape: Sizes = (), seed: Seed = -1) -> Array:
    """Draws from a normal distribution."""
    return random.normal(shape, mu, sigma, dtype=FLOAT, generator=seed)


@function(Op("Randint", 0))
def randint(low: int = 0, high: int = 1, shape: Sizes = (), seed: Seed = -1) -> Array:
    """Integers from `low` up to, but without, `high`."""
    return random.integers(int(low), int(high), shape, dtype=dtypes.int32, generator=seed)


@function(Op("RandBinomial", 0))
def rand_binomial(n: int = 1, p: float = 0.5, shape: Sizes = (), seed: Seed = -1) -> Array:
    """The number of successes in `n` trials of probability `p`."""
    return ops.placed(np.asarray(_numpy_stream(seed).binomial(n, p, shape), FLOAT), None)


@function(Op("RandBeta", 0))
def rand_beta(alpha: float = 0.5, beta: float = 0.5, shape: Sizes = (), seed: Seed = -1) -> Array:
    """Draws from a beta distribution."""
    return ops.placed(np.asarray(_numpy_stream(seed).beta(alpha, beta, shape), FLOAT), None)


@function(Op("RandGamma", 0))
def rand_gamma(k: float = 0.5, theta: float = 1, shape: Sizes = (), seed: Seed = -1) -> Array:
    """Draws from the gamma distribution of shape `k` and scale `theta`."""
    return ops.placed(np.asarray(_numpy_stream(seed).gamma(k, theta, shape), FLOAT), None)


@function(Op("Dropout"))
def dropout(x: Array, p: float = 0.5, seed: Seed = -1) -> Array:
    """Zero each element with probability `p`, and scale the rest to keep the mean. It has no test mode."""
    return ops.dropout(x, p, generator=seed)


def _resampled(x: Array, base_axis: int, places: dict[int, np.ndarray]) -> Array:
    """Each sample, read at places of its own: for some axes, an array of shape (samples, size)."""
    batch, rank = ops.shape(x)[:base_axis], ops.ndim(x)
    y = ops.reshape(x, (math.prod(batch), *ops.shape(x)[base_axis:]))
    for axis, chosen in places.items():
        if axis % rank < base_axis:
            raise ShapeError(f"Axis {axis} of {ops.shape(x)} counts samples, since base_axis is {base_axis}.")
        inner = axis % rank - base_axis + 1
        picked = ops.gather(ops.moveaxis(y, inner, 1), [adopt(np.arange(len(chosen))[:, None]), adopt(chosen)])
        y = ops.moveaxis(picked, 1, inner)
    return ops.reshape(y, (*batch, *ops.shape(y)[1:]))


def _draw(stream: random.Generator, x: Array, base_axis: int, low: int, high: int) -> np.ndarray:
    """A column with one integer from `low` to `high` for each sample."""
    return stream.integers(low, high + 1, (math.prod(ops.shape(x)[:base_axis]), 1))


@function(Op("RandomCrop", defaults={"shape": lambda xs, _: xs[0].shape}))
def random_crop(x: Array, shape: Defaulted = None, base_axis: int = 1, seed: Seed = -1) -> Array:
    """A part of each sample, of this `shape`, at a random place."""
    spare = {axis: ops.shape(x)[axis] - size for axis, size in enumerate(shape, -len(shape))}
    if min(spare.values()) < 0:
        raise ShapeError(f"A crop of {tuple(shape)} doesn't fit in shape {ops.shape(x)}.")
    places = {axis: np.arange(shape[axis]) + _draw(seed, x, base_axis, 0, room) for axis, room in spare.items() if room}
    return _resampled(x, base_axis, places)


@function(Op("RandomFlip", defaults={"axes": lambda xs, _: [xs[0].ndim - 1]}))
def random_flip(x: Array, axes: Defaulted = None, base_axis: int = 1, seed: Seed = -1) -> Array:
    """Each sample, reversed or not along each of the axes."""
    orders = {axis: np.arange(ops.shape(x)[axis]) for axis in axes}
    places = {axis: np.where(_draw(seed, x, base_axis, 0, 1), order[::-1], order) for axis, order in orders.items()}
    return _resampled(x, base_axis, places)


@function(Op("RandomShift", defaults={"shifts": lambda xs, _: [0] * xs[0].ndim}))
def random_shift(
    x: Array,
    shifts: Defaulted = None,
    border_mode: str = "nearest",
    constant_value: float = 0,
    base_axis: int = 1,
    seed: Seed = -1,
) -> Array:
    """Each sample, moved along its last axes by up to `shifts` either way."""
    limits = {axis: limit for axis, limit in enumerate(shifts, -len(shifts)) if limit}
    distances = {axis: _draw(seed, x, base_axis, -limit, limit) for axis, limit in limits.items()}
    shape = ops.shape(x)
    if border_mode != "constant":
        return _resampled(x, base_axis, {i: shifted_places(shape[i], d, border_mode) for i, d in distances.items()})
    padded = ops.pad(x, [(limits.get(axis, 0),) * 2 for axis in range(-len(shape), 0)], value=float(constant_value))
    return _resampled(padded, base_axis, {i: np.arange(shape[i]) + limits[i] - d for i, d in distances.items()})


@function(Op("RandomErase", defaults={"n": lambda *_: 1}), hints=("inplace",))
def random_erase(
    x: Array,
    prob: float = 0.5,
    area_ratios: Sequence[float] = (0.02, 0.4),
    aspect_ratios: Sequence[float] = (0.3, 3.3333),
    replacements: Sequence[float] = (0.0, 255.0),
    n: Defaulted = None,
    share: bool = True,
    inplace: bool = False,
    base_axis: int = 1,
    seed: Seed = -1,
    channel_last: bool = False,
    ste_fine_grained: bool = True,
) -> Array:
    """`n` times, with probability `prob`, fill a rectangle of each image with noise."""
    if ops.ndim(x) - base_axis % ops.ndim(x) != 3:
        raise ShapeError(f"random_erase needs images of three axes from axis {base_axis}, not shape {ops.shape(x)}.")
    images = ops.moveaxis(x, -1, -3) if channel_last else x
    *batch, channels, height, width = ops.shape(images)
    stream, each = _numpy_stream(seed), (n, *batch, 1 if share else channels, 1, 1)
    area, aspect = (stream.uniform(low, high, each) for low, high in (area_ratios, aspect_ratios))
    area *= height * width

    def span(size: int, length: np.ndarray, places: np.ndarray) -> np.ndarray:
        start = np.floor(stream.random(each) * np.maximum(size - length, 0))
        return (places >= start) & (places < start + length)

    rows = span(height, np.sqrt(area * aspect), np.arange(height)[:, None])
    columns = span(width, np.sqrt(area / aspect), np.arange(width))
    erased = ops.placed((rows & columns & (stream.random(each) < prob)).any(0), ops.device(x))
    y = ops.where(erased, random.uniform(ops.shape(images), *replacements, dtype=FLOAT, generator=seed), images)
    y = y if ste_fine_grained else passing_gradient(images, y)
    return ops.moveaxis(y, -3, -1) if channel_last else y


@function(Op("ImageAugmentation", defaults={"shape": lambda xs, _: xs[0].shape}))
def image_augmentation(
    x: Array,
    shape: Defaulted = None,
    pad: Sizes = (0, 0),
    min_scale: float = 1.0,
    max_scale: float = 1.0,
    angle: float = 0.0,
    aspect_ratio: float = 1.0,
    distortion: float = 0.0,
    flip_lr: bool = False,
    flip_ud: bool = False,
    brightness: float = 0.0,
    brightness_each: bool = False,
    contrast: float = 1.0,
    contrast_center: float = 0.0,
    contrast_each: bool = False,
    noise: float = 0.0,
    seed: Seed = -1,
) -> Array:
    """Scale, turn, distort, crop, flip and relight each image of (..., channels, height, width). It has no gradient."""
    *leading, height, width = ops.shape(x)
    rows, columns = shape[-2:]
    if is_abstract():
        return ops.zeros((*leading, rows, columns), dtype=FLOAT)
    images, stream = ops.reshape(ops.detach(x), (-1, (1, *leading)[-1], height, width)), _numpy_stream(seed)
    images = augmenting.warp_at_random(
        images, stream, (rows, columns), margins=pad, scales=(min_scale, max_scale), aspect_ratio=aspect_ratio,
        angle=angle, distortion=distortion, flips=(flip_ud, flip_lr),
    )  # fmt: skip
    images = augmenting.relight_at_random(
        images, stream, brightness=brightness, contrast=contrast, centre=contrast_center, noise=noise,
        by_channel=(brightness_each, contrast_each),
    )  # fmt: skip
    return ops.reshape(images, (*leading, rows, columns))
