"""The `pangrad` namespace against the Python array API standard, 2024.12."""

import inspect

import numpy as np
import pytest
from numpy.testing import assert_allclose

import pangrad

FUNCTIONS = """
    abs acos acosh add all any arange argmax argmin argsort asarray asin asinh astype atan atan2 atanh bitwise_and
    bitwise_invert bitwise_left_shift bitwise_or bitwise_right_shift bitwise_xor broadcast_arrays broadcast_to can_cast
    ceil clip concat conj copysign cos cosh count_nonzero cumulative_prod cumulative_sum diff divide empty empty_like
    equal exp expand_dims expm1 eye finfo flip floor floor_divide from_dlpack full full_like greater greater_equal hypot
    iinfo imag isdtype isfinite isinf isnan less less_equal linspace log log10 log1p log2 logaddexp logical_and
    logical_not logical_or logical_xor matmul matrix_transpose max maximum mean meshgrid min minimum moveaxis multiply
    negative nextafter nonzero not_equal ones ones_like permute_dims positive pow prod real reciprocal remainder repeat
    reshape result_type roll round searchsorted sign signbit sin sinh sort sqrt square squeeze stack std subtract sum
    take take_along_axis tan tanh tensordot tile tril triu trunc unique_all unique_counts unique_inverse unique_values
    unstack var vecdot where zeros zeros_like
"""
KEYWORDS = {
    "dtype device": "arange asarray empty empty_like eye full full_like linspace ones ones_like zeros zeros_like",
    "axis keepdims": "all any argmax argmin count_nonzero max mean min prod std sum var",
    "copy device": "asarray astype from_dlpack",
    "axis dtype include_initial": "cumulative_prod cumulative_sum",
    "axis descending stable": "argsort sort",
    "axis n prepend append": "diff",
    "side sorter": "searchsorted",
}


def test_namespace_is_whole():
    assert set(FUNCTIONS.split()) <= set(pangrad.__all__)
    assert all(hasattr(pangrad, name) for name in pangrad.__all__)
    assert pangrad.ones(1).__array_namespace__(api_version="2024.12") is pangrad
    assert len(pangrad.__array_namespace_info__().dtypes()) == 13


@pytest.mark.parametrize("keywords", KEYWORDS)
def test_keywords(keywords):
    for name in KEYWORDS[keywords].split():
        assert set(keywords.split()) <= set(inspect.signature(getattr(pangrad, name)).parameters), name


@pytest.mark.parametrize(
    "program",
    [
        lambda xp: xp.arange(5, 0, -2),
        lambda xp: xp.linspace(0, 1, 4, endpoint=False, dtype=xp.float64),
        lambda xp: xp.linspace(0, 1j, 3, dtype=xp.complex128),
        lambda xp: xp.eye(2, 3, k=1, dtype=xp.int8),
        lambda xp: xp.full((2,), True),
        lambda xp: xp.sum(xp.ones(300, dtype=xp.uint8)),
        lambda xp: xp.max(xp.asarray([True, False])),
        lambda xp: xp.concat([xp.ones((2, 1), dtype=xp.int8), xp.ones(1, dtype=xp.int32)], axis=None),
        lambda xp: xp.matmul(xp.ones((2, 2), dtype=xp.float32), xp.ones(2, dtype=xp.float64)),
        lambda xp: xp.tensordot(xp.ones((2, 2), dtype=xp.int8), xp.ones((2, 2), dtype=xp.int16)),
        lambda xp: xp.repeat(xp.arange(3), xp.asarray([2, 0, 1])),
        lambda xp: xp.unique_inverse(xp.asarray([[3, 1], [3, 2]])).inverse_indices,
        lambda xp: xp.sign(xp.asarray([3 + 4j, 0], dtype=xp.complex64)),
        lambda xp: xp.abs(xp.asarray([3 + 4j], dtype=xp.complex64)),
        lambda xp: xp.isfinite(xp.asarray([1j, complex(0, np.inf), complex(np.nan, 0)])),
        lambda xp: xp.vecdot(xp.asarray([1j], dtype=xp.complex64), xp.asarray([2j], dtype=xp.complex64)),
        lambda xp: xp.asarray(xp.isdtype(xp.uint8, ("signed integer", "real floating"))),
        lambda xp: xp.asarray(xp.can_cast(xp.uint8, xp.int16)),
    ],
)
def test_agrees_with_numpy(program):
    assert_allclose(program(pangrad).numpy(), program(np), 1e-6, strict=True)


def test_descending_sort_is_stable():
    assert pangrad.argsort(pangrad.asarray([1, 2, 1, 2]), descending=True).tolist() == [1, 3, 0, 2]
