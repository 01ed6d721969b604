"""What must hold for a row of the op table, on any device."""

import sys
import warnings
from contextlib import contextmanager
from functools import partial

import numpy as np
import pytest
from ops.table import ROWS, B

import pangrad
from pangrad import ops
from pangrad.core.device import CPU

MODES = {"eager": lambda function: function, "recorded": pangrad.jit}
TOLERANCES = {"float64": 1e-10, "float32": 2e-5, "bfloat16": 4e-2}


def as_list(results):
    return list(results) if isinstance(results, tuple | list) else [results]


def is_real(array):
    return array.dtype.kind not in "biu"


def expected(row, arrays):
    with warnings.catch_warnings(action="ignore"):
        results = row.want(*(x.astype(np.float64) if is_real(x) else x for x in arrays))
    return [np.asarray(result) for result in as_list(results)]


def has_gradient(row):
    return row.smooth and any(map(is_real, row.inputs)) and is_real(expected(row, row.inputs)[0])


def each(rows):
    return pytest.mark.parametrize("row", list(rows), ids=lambda row: row.name)


def laid_out_alike(array, device):
    """A tensor with the array's strides."""
    if device is CPU or not array.size:
        return ops.to_device(pangrad.from_numpy(array), device)
    turn = tuple(slice(None, None, -1) if step < 0 else slice(None if step else 1) for step in array.strides)
    return ops.broadcast_to(ops.to_device(pangrad.from_numpy(array[(*turn, ...)]), device)[turn], array.shape)


def downloaded(x):
    return ops.to_numpy(x, copy=True).astype(np.float64)


@contextmanager
def few_downloads(most=8, geometry=0):
    """Allow `most` reads of a size or a check's outcome. Only the simulated GPU counts them."""
    counts = getattr(getattr(sys.modules.get("cupy"), "simulator", None), "counts", None)
    if counts is not None:
        counts.reset()
    yield
    if counts is not None:
        assert counts.to_host_calls <= most
        assert counts.to_host_bytes <= max(16, geometry) * counts.to_host_calls


def check_values(row, arrange=np.asarray, dtype=pangrad.float32, mode="eager", device=CPU):
    arrays = [arrange(x.astype(dtype) if is_real(x) else x.copy()) for x in row.inputs]
    before = [x.astype(np.float64) for x in arrays]
    inputs = [laid_out_alike(x, device) for x in arrays]
    with few_downloads(geometry=row.geometry):
        results = as_list(MODES[mode](row.op)(*inputs))
    tolerance = TOLERANCES[dtype.name]
    for result, want in zip(results, expected(row, arrays), strict=True):
        floating = dtype if any(map(is_real, arrays)) else pangrad.float32
        assert (result.shape, result.dtype) == (want.shape, floating if is_real(want) else want.dtype)
        assert result.device is device
        np.testing.assert_allclose(downloaded(result), want, tolerance, tolerance)
    np.testing.assert_equal(list(map(downloaded, inputs)), before)


def reversed_in_memory(x):
    return np.flip(np.flip(x).copy(order="F"))


def broadcast_along_batch(x):
    return np.broadcast_to(x[tuple(slice(1 if size == B else None) for size in x.shape)], x.shape)


def without_batch(x):
    return x[tuple(slice(0 if size == B else None) for size in x.shape)]


BATCHED = [row for row in ROWS if any(B in x.shape for x in row.inputs)]
REAL = [row for row in ROWS if any(map(is_real, row.inputs))]
SMOOTH = list(filter(has_gradient, ROWS))
TWICE = [row for row in SMOOTH if row.twice]


def check_empty_batch(row, mode, device=CPU):
    arrays = list(map(without_batch, row.inputs))
    try:
        expected(row, arrays)
    except ValueError:
        with pytest.raises(pangrad.ShapeError):
            MODES[mode](row.op)(*(laid_out_alike(x, device) for x in arrays))
    else:
        check_values(row, without_batch, mode=mode, device=device)


class Probe:
    """A row's results folded into one number, and a random direction in which to move its real inputs.

    The fold is curved, so that the second derivative passes through the gradient rule of a linear op too.
    """

    def __init__(self, row):
        random = np.random.default_rng(1)
        self.row = row
        self.weights = [random.normal(size=result.shape) for result in expected(row, row.inputs)]
        self.directions = {i: random.normal(size=x.shape) for i, x in enumerate(row.inputs) if is_real(x)}

    def fold(self, results):
        return sum((result * (result + 1) * weight).sum() for result, weight in zip(results, self.weights, strict=True))

    def moved(self, distance):
        inputs = [x + distance * self.directions[i] if is_real(x) else x for i, x in enumerate(self.row.inputs)]
        return self.fold(expected(self.row, inputs))

    def derivative(self, order, make=pangrad.tensor):
        inputs = [make(x) for x in self.row.inputs]
        watched = [ops.set_requires_grad(inputs[i]) for i in self.directions]
        value = self.fold([as_native(result) for result in as_list(self.row.op(*inputs))])
        for remaining in reversed(range(order)):
            if not ops.requires_grad(value):
                return pangrad.tensor(0.0)
            grads = ops.gradients(value, watched, create_graph=remaining > 0, allow_unused=True)
            pairs = [(g, step) for g, step in zip(grads, self.directions.values(), strict=True) if g is not None]
            assert all((ops.shape(g), ops.dtype(g)) == (step.shape, step.dtype) for g, step in pairs)
            assert all(ops.device(g) is ops.device(inputs[0]) for g, _ in pairs)
            value = sum((as_native(g) * step).sum() for g, step in pairs)
        return value


def as_native(x):
    return x if type(x) is pangrad.Tensor else ops.as_class(ops.copy(x), pangrad.Tensor)


def check_first_derivative(row, mode, device=CPU):
    probe, step = Probe(row), 1e-6
    want = (probe.moved(step) - probe.moved(-step)) / (2 * step)
    with few_downloads(16, row.geometry):
        found = MODES[mode](probe.derivative)(1, partial(pangrad.tensor, device=device))
    assert float(found) == pytest.approx(want, rel=1e-6, abs=1e-6)


def check_second_derivative(row, device=CPU):
    probe, step = Probe(row), 2e-5
    want = (probe.moved(step) - 2 * probe.moved(0) + probe.moved(-step)) / step**2
    with few_downloads(32, row.geometry):
        found = probe.derivative(2, partial(pangrad.tensor, device=device))
    assert float(found) == pytest.approx(want, rel=1e-4, abs=1e-3)
