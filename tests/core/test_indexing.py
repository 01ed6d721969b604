"""Seeded random subscripts, views and writes, held against NumPy."""

import itertools

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import pangrad
from pangrad.core import dispatch


def random_slice(random, size):
    start, stop = (None if random.random() < 0.5 else int(random.integers(-size - 2, size + 3)) for _ in range(2))
    return slice(start, stop, [None, 1, 2, -1, -2][random.integers(5)])


def random_index(random, shape, advanced):
    def entry(size):
        kind = random.integers(6 if advanced else 3) if size else 1
        if kind in (1, 2):
            return random_slice(random, size)
        if kind == 5:
            return np.arange(size) == random.integers(size)
        return (
            int(random.integers(-size, size)) if kind == 0 else random.integers(-size, size, [(2,), (3, 1)][kind - 3])
        )

    entries = [entry(size) for size in shape]
    if random.random() < 0.4:
        start = random.integers(len(entries) + 1)
        entries[start : start + random.integers(3)] = [...]
    if random.random() < 0.3:
        entries.insert(random.integers(len(entries) + 1), None)
    return tuple(entries)


def random_view(random, shape):
    index, order = (*random_index(random, shape, False), None), tuple(random.permutation(len(shape)).tolist())
    views = [
        lambda xp, x: x[index],
        lambda xp, x: xp.permute_dims(x, order),
        lambda xp, x: xp.expand_dims(x, axis=0),
        lambda xp, x: xp.reshape(x, (-1, shape[-1]) if shape[-1] else (0,)),
        lambda xp, x: xp.reshape(x, (2, -1) if x.size and x.size % 2 == 0 else (x.size,)),
    ]
    return views[random.integers(len(views))]


def pair():
    array = np.arange(24, dtype=np.int16).reshape(2, 3, 4)
    return array, pangrad.tensor(array)


@pytest.mark.parametrize("seed", range(3))
def test_subscripts_read_and_write_as_in_numpy(seed):
    random = np.random.default_rng(seed)
    for _ in range(40):
        array, tensor = pair()
        index = random_index(random, array.shape, True)
        want = array[index]
        assert_array_equal(tensor[index].numpy(), want, f"{index}", strict=True)
        array[index] = tensor[index] = np.array(-1 - want)
        assert_array_equal(tensor.numpy(), array, f"{index}")


@pytest.mark.parametrize("seed", range(3))
def test_chains_of_views_alias_as_in_numpy(seed):
    random = np.random.default_rng(seed)
    for _ in range(25):
        array, tensor = pair()
        want, view = array, tensor
        for _ in range(4):
            step = random_view(random, want.shape)
            want, view = step(np, want), step(pangrad, view)
        assert_array_equal(view.numpy(), want, strict=True)
        want[...] = view[...] = -1
        assert_array_equal(tensor.numpy(), array)


@pytest.mark.parametrize(
    "index",
    [
        True,
        False,
        [],
        [[0], [1]],
        np.s_[[0, 1], ..., [1, 2]],
        np.s_[:, [0], ..., [1]],
        np.s_[0, :, [1]],
        np.eye(2, 3) > 0,
    ],
    ids=str,
)
def test_rare_subscripts(index):
    array, tensor = pair()
    assert_array_equal(tensor[index].numpy(), array[index], strict=True)


@pytest.mark.parametrize(
    "index", [2, -3, (0, 0, 0, 0), (..., ...), [2], [0.5], 0.5, [True], ([0, 1], [0, 1, 2])], ids=str
)
def test_bad_subscripts_raise_and_write_nothing(index):
    array, tensor = pair()
    with pytest.raises(IndexError):
        tensor[index]
    with pytest.raises(IndexError):
        tensor[index] = 0
    assert_array_equal(tensor.numpy(), array)


def test_overlapping_writes_read_the_old_values():
    array = np.arange(64, dtype=np.float32).reshape(8, 8)
    tensor = pangrad.tensor(array)
    for x in (array, tensor):
        x += x.T
        x[1:] = x[:-1]
        x[:, ::-1] -= x
    assert_array_equal(tensor.numpy(), array)


def test_broadcast_tensor_refuses_writes():
    wide = pangrad.broadcast_to(pangrad.zeros(1), (3,))
    for index in (..., [0, 1]):
        with pytest.raises(pangrad.ShapeError, match="broadcast"):
            wide[index] = pangrad.ones(1)


def test_far_rows_are_views_that_leave_no_plans():
    array = np.arange(3000.0).reshape(1000, 3)
    x, weight = pangrad.tensor(array), pangrad.ones(3, dtype=pangrad.float64).requires_grad_()
    indices = [lambda i: i, lambda i: np.s_[i : i + 7], lambda i: np.s_[i, 1:], lambda i: np.s_[i : i + 2, ..., None]]
    for index in indices:
        x[index(300)]
    plans = len(dispatch._plans)
    for index, place in itertools.product(indices, (256, 601, 993)):
        assert x[index(place)].tolist() == array[index(place)].tolist()
    assert len(dispatch._plans) == plans
    assert x[998:1005].shape == (2, 3)
    with pytest.raises(IndexError):
        x[1000]
    row = x[700]
    x[700] = weight * 2
    (row * 3).sum().backward()
    assert weight.grad.tolist() == [6, 6, 6]
