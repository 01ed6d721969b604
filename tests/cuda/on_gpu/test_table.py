"""The op table on a GPU. `-k "values and eager"` runs each row once."""

import pytest
from ops import checks
from ops.checks import BATCHED, MODES, REAL, SMOOTH, TWICE, check_values, each
from ops.table import ROWS

import pangrad
from pangrad.core import dispatch


@pytest.fixture
def without_kernels(monkeypatch):
    monkeypatch.setattr(dispatch, "KERNELS", False)
    dispatch.forget_plans()
    yield
    dispatch.forget_plans()


@pytest.mark.parametrize("mode", MODES)
@each(ROWS)
def test_values(row, mode, gpu):
    check_values(row, mode=mode, device=gpu)


@each(REAL)
def test_bfloat16(row, gpu):
    check_values(row, dtype=pangrad.bfloat16, device=gpu)


@each(ROWS)
def test_reversed_strides(row, gpu):
    check_values(row, checks.reversed_in_memory, device=gpu)


@each(BATCHED)
def test_broadcast_strides(row, gpu):
    check_values(row, checks.broadcast_along_batch, device=gpu)


@pytest.mark.parametrize("mode", MODES)
@each(BATCHED)
def test_empty_batch(row, mode, gpu):
    checks.check_empty_batch(row, mode, gpu)


@pytest.mark.parametrize("mode", MODES)
@each(SMOOTH)
def test_first_derivative(row, mode, gpu):
    checks.check_first_derivative(row, mode, gpu)


@each(TWICE)
def test_second_derivative(row, gpu):
    checks.check_second_derivative(row, gpu)


@each(ROWS)
def test_references(row, gpu, without_kernels):
    check_values(row, device=gpu)
    if row in SMOOTH:
        checks.check_first_derivative(row, "eager", gpu)
