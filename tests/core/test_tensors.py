"""Promotion, exchange with other libraries, and Python's protocols."""

import copy
import gc
import itertools
import pickle

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import pangrad
from pangrad import tensor

SIGNED, UNSIGNED = ["int8", "int16", "int32", "int64"], ["uint8", "uint16", "uint32"]
FLOATS = ["float16", "float32", "float64", "complex64", "complex128"]
DTYPES = ["bool", *SIGNED, *UNSIGNED, "uint64", *FLOATS]


def test_promotion_within_a_kind_is_numpys():
    for group in (SIGNED + UNSIGNED, FLOATS):
        for a, b in itertools.product(group, group):
            assert pangrad.result_type(a, b) == np.result_type(a, b), (a, b)


@pytest.mark.parametrize(
    ("dtype", "other", "want"),
    [
        ("int64", "float16", "float16"),
        ("bool", "uint8", "uint8"),
        ("float16", "bfloat16", "float32"),
        ("int8", "uint8", "int16"),
        ("float32", "float64", "float64"),
        ("uint8", 1, "uint8"),
        ("bool", 1, "int64"),
        ("int64", 1.0, "float32"),
        ("bfloat16", 1.0, "bfloat16"),
        ("float64", 1j, "complex128"),
    ],
)
def test_promotion(dtype, other, want):
    x = pangrad.ones((2, 2), dtype=dtype)
    y = pangrad.ones((2, 2), dtype=other) if isinstance(other, str) else other
    assert (x + y).dtype == (y * x).dtype == pangrad.result_type(x, y) == want


def test_types_that_have_no_common_one_are_refused():
    with pytest.raises(pangrad.DTypeError, match="uint64"):
        tensor([1], dtype="uint64") + tensor([1])
    counts = tensor([1])
    with pytest.raises(pangrad.DTypeError, match="in place"):
        counts += 0.5


def test_numbers_keep_their_precision():
    assert (tensor(0.0, dtype="float64") + 0.1).item() == 0.1
    assert (tensor(2**62) + 1).item() == 2**62 + 1
    assert (tensor([0], dtype="uint64") + (2**64 - 1)).tolist() == [2**64 - 1]
    assert (tensor([200], dtype="uint8") < 300).tolist() == [True]
    assert (tensor(0.1, dtype="float16") == 0.1).item()


def test_default_dtype_applies_to_new_tensors_and_to_division():
    assert (tensor(1) / 2).dtype == tensor(1.0).dtype == pangrad.float32
    pangrad.set_default_dtype(pangrad.float64)
    try:
        assert (tensor(1) / 2).dtype == tensor(1.0).dtype == pangrad.zeros(1).dtype == pangrad.float64
    finally:
        pangrad.set_default_dtype(pangrad.float32)


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize(
    ("inward", "outward"), [(pangrad.from_numpy, np.asarray), (pangrad.from_dlpack, np.from_dlpack)], ids=["np", "dl"]
)
def test_exchange_shares_memory(dtype, inward, outward):
    array = np.arange(12).astype(dtype).reshape(3, 4)[::2, 1:].T
    back = outward(inward(array))
    assert_array_equal(back, array, strict=True)
    assert np.shares_memory(back, array) and back.strides == array.strides


def test_writes_cross_the_exchange_in_both_directions():
    x = pangrad.zeros(2)
    array = x.numpy()
    x += 1
    array[0] = 5
    assert x.tolist() == array.tolist() == [5, 1]


def test_exported_array_outlives_its_tensor():
    array = pangrad.ones(1000).numpy()[10:]
    gc.collect()
    others = [pangrad.zeros(1000) for _ in range(20)]
    assert array.min() == 1 and others[0].max() == 0


def test_read_only_array_is_never_written():
    array = np.zeros(2)
    array.flags.writeable = False
    with pytest.raises(ValueError, match="read-only"):
        pangrad.from_numpy(array).copy_(1)


@pytest.mark.parametrize(
    "array",
    [np.arange(3, dtype=">f4"), np.frombuffer(bytes(13), "f4", offset=1), np.ones(3, "f4,u1")["f0"]],
    ids=["swapped", "unaligned", "field"],
)
def test_array_that_cannot_be_shared_is_copied_unless_forbidden(array):
    assert (pangrad.asarray(array) + 0).tolist() == array.tolist()
    with pytest.raises(ValueError, match="copy"):
        pangrad.asarray(array, copy=False)


@pytest.mark.parametrize(
    ("values", "error"), [([[1], [2, 3]], pangrad.ShapeError), (["a"], pangrad.DTypeError), (None, pangrad.DTypeError)]
)
def test_values_that_form_no_tensor(values, error):
    with pytest.raises(error):
        tensor(values)


def test_absent_device_is_named():
    with pytest.raises(pangrad.DeviceError, match="tpu"):
        pangrad.zeros(1, device="tpu")


@pytest.mark.parametrize("duplicate", [copy.deepcopy, lambda x: pickle.loads(pickle.dumps(x))], ids=["copy", "pickle"])
def test_duplicates_are_independent(duplicate):
    x = tensor([1.0, 2.0], dtype=pangrad.bfloat16, requires_grad=True)
    twin = duplicate(x)
    x.detach().copy_(0)
    assert (twin.tolist(), twin.dtype, twin.requires_grad, twin.is_leaf) == ([1, 2], x.dtype, True, True)


def test_python_protocols():
    x = tensor([[1.5, 2.0], [3.0, 4.0]])
    assert (len(x), 3 in x, f"{x[0, 0]:.2f}", int(x[0, 0]), "ab"[tensor(1)]) == (2, True, "1.50", 1, "b")
    assert [row.tolist() for row in x] == x.tolist()
    assert type(np.ones(2) + x) is pangrad.Tensor
    assert repr(tensor([1, 2], dtype="int8")) == "tensor([1, 2], dtype=int8)"
    with pytest.raises(pangrad.ShapeError, match="any"):
        bool(x)
