"""What must hold for every row of the op table."""

import importlib
import pkgutil
import warnings

import numpy as np
import pytest
from ops.table import ROWS, B

import pangrad
from pangrad import ops
from pangrad.core import dispatch
from pangrad.core.primitive import Primitive
from pangrad.core.tensor import BaseTensor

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


def check_values(row, arrange=np.asarray, dtype=pangrad.float32, mode="eager"):
    arrays = [arrange(x.astype(dtype) if is_real(x) else x.copy()) for x in row.inputs]
    before = [x.astype(np.float64) for x in arrays]
    results = as_list(MODES[mode](row.op)(*map(pangrad.from_numpy, arrays)))
    tolerance = TOLERANCES[dtype.name]
    for result, want in zip(results, expected(row, arrays), strict=True):
        floating = dtype if any(map(is_real, arrays)) else pangrad.float32
        assert (result.shape, result.dtype) == (want.shape, floating if is_real(want) else want.dtype)
        np.testing.assert_allclose(result.numpy().astype(np.float64), want, tolerance, tolerance)
    np.testing.assert_equal([x.astype(np.float64) for x in arrays], before)


def reversed_in_memory(x):
    return np.flip(np.flip(x).copy(order="F"))


def broadcast_along_batch(x):
    return np.broadcast_to(x[tuple(slice(1 if size == B else None) for size in x.shape)], x.shape)


def without_batch(x):
    return x[tuple(slice(0 if size == B else None) for size in x.shape)]


BATCHED = [row for row in ROWS if any(B in x.shape for x in row.inputs)]
SMOOTH = list(filter(has_gradient, ROWS))


@pytest.mark.parametrize("mode", MODES)
@each(ROWS)
def test_values(row, mode):
    check_values(row, mode=mode)


@each(row for row in ROWS if any(map(is_real, row.inputs)))
def test_values_in_bfloat16(row):
    check_values(row, dtype=pangrad.bfloat16)


@each(ROWS)
def test_reversed_strides(row):
    check_values(row, reversed_in_memory)


@each(BATCHED)
def test_broadcast_strides(row):
    check_values(row, broadcast_along_batch)


@pytest.mark.parametrize("mode", MODES)
@each(BATCHED)
def test_empty_batch(row, mode):
    arrays = list(map(without_batch, row.inputs))
    try:
        expected(row, arrays)
    except ValueError:
        with pytest.raises(pangrad.ShapeError):
            MODES[mode](row.op)(*map(pangrad.from_numpy, arrays))
    else:
        check_values(row, without_batch, mode=mode)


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
            value = sum((as_native(g) * step).sum() for g, step in pairs)
        return value


def as_native(x):
    return x if type(x) is pangrad.Tensor else ops.as_class(ops.copy(x), pangrad.Tensor)


@pytest.mark.parametrize("mode", MODES)
@each(SMOOTH)
def test_first_derivative(row, mode):
    probe, step = Probe(row), 1e-6
    want = (probe.moved(step) - probe.moved(-step)) / (2 * step)
    assert float(MODES[mode](probe.derivative)(1)) == pytest.approx(want, rel=1e-6, abs=1e-6)


@each(row for row in SMOOTH if row.twice)
def test_second_derivative(row):
    probe, step = Probe(row), 2e-5
    want = (probe.moved(step) - 2 * probe.moved(0) + probe.moved(-step)) / step**2
    assert float(probe.derivative(2)) == pytest.approx(want, rel=1e-4, abs=1e-3)


class Bare(BaseTensor):
    """A dialect with no surface at all."""


Bare._result = Bare


@each(row for row in SMOOTH if row.name not in ("slice", "gather", "mask", "concat") and "write" not in row.name)
def test_needs_no_method_of_the_tensor_and_keeps_its_class(row):
    def bare(x):
        return ops.as_class(pangrad.tensor(x), Bare)

    assert {type(result) for result in as_list(row.op(*map(bare, row.inputs)))} == {Bare}
    probe = Probe(row)
    assert float(probe.derivative(1, bare)) == float(probe.derivative(1))


def descendants(cls):
    return {found for child in cls.__subclasses__() for found in (child, *descendants(child))}


def test_every_primitive_has_a_row(monkeypatch):
    for module in pkgutil.walk_packages(ops.__path__, "pangrad.ops."):
        importlib.import_module(module.name)
    used, make_plan = set(), dispatch._make_plan
    monkeypatch.setattr(dispatch, "_make_plan", lambda key, *rest: used.add(key[0]) or make_plan(key, *rest))
    dispatch.forget_plans()
    for row in ROWS:
        row.op(*map(pangrad.tensor, row.inputs))
    for row in SMOOTH:
        Probe(row).derivative(1)
    declared = {cls for cls in descendants(Primitive) if not cls.__subclasses__()}
    assert sorted(cls.__name__ for cls in declared - used if cls.__module__.startswith("pangrad.ops.")) == []
