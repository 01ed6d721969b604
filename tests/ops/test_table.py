"""What must hold for every row of the op table."""

import importlib
import pkgutil

import pytest
from ops.checks import (
    BATCHED,
    MODES,
    REAL,
    SMOOTH,
    TWICE,
    Probe,
    as_list,
    broadcast_along_batch,
    check_empty_batch,
    check_first_derivative,
    check_second_derivative,
    check_values,
    each,
    reversed_in_memory,
)
from ops.table import ROWS

import pangrad
from pangrad import ops
from pangrad.core import dispatch
from pangrad.core.primitive import Primitive
from pangrad.core.tensor import BaseTensor


@pytest.mark.parametrize("mode", MODES)
@each(ROWS)
def test_values(row, mode):
    check_values(row, mode=mode)


@each(REAL)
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
    check_empty_batch(row, mode)


@pytest.mark.parametrize("mode", MODES)
@each(SMOOTH)
def test_first_derivative(row, mode):
    check_first_derivative(row, mode)


@each(TWICE)
def test_second_derivative(row):
    check_second_derivative(row)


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
