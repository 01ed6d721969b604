"""A sparse look-up's gradient stays a list of rows, and trains as the dense one does."""

import copy
import pickle

import numpy as np
import pytest

import pangrad as pg
from pangrad import nn, optim
from pangrad.nn import functional as F
from pangrad.ops.listed_rows import listed_rows

TABLE = np.random.default_rng(0).standard_normal((16384, 64)).astype("float32")
IDS = np.array([[3, 9000, 3], [0, 16383, 7]])


def with_gradient(table, sparse, step=0):
    ids = pg.tensor((IDS + step) % len(TABLE))
    words, bags = F.embedding(ids, table, padding_idx=7, sparse=sparse), F.embedding_bag(ids, table, sparse=sparse)
    (words * bags[:, None]).sum().backward()
    return table


@pytest.mark.parametrize(
    ("kind", "options", "stays_listed"),
    [
        (optim.SGD, {}, True),
        (optim.SGD, {"maximize": True}, True),
        (optim.SGD, {"momentum": 0.9}, False),
        (optim.SGD, {"weight_decay": 0.1}, False),
        (optim.Adagrad, {}, True),
        (optim.SparseAdam, {}, True),
        (optim.Adam, {}, False),
    ],
)
def test_steps_are_those_of_a_dense_gradient(kind, options, stays_listed):
    tables = {sparse: nn.Parameter(pg.tensor(TABLE)) for sparse in (True, False)}
    for sparse, table in tables.items():
        optimizer = kind([table], lr=0.1, **options)
        for step in range(7):
            optimizer.zero_grad()
            with_gradient(table, sparse, step % 2 * 4)
            optimizer.step()
    assert (listed_rows(tables[True].grad) is not None) == stays_listed
    np.testing.assert_allclose(tables[True].detach().numpy(), tables[False].detach().numpy(), rtol=1e-4, atol=1e-5)


@pytest.mark.parametrize(
    "read",
    [
        lambda table: table.grad,
        lambda table: table.grad[3],
        lambda table: table.grad.T * 2,
        lambda table: pg.jit(lambda: table.grad + 1)(),
        lambda table: pickle.loads(pickle.dumps(table.grad)),
        lambda table: copy.deepcopy(table.grad),
        lambda table: pg.from_dlpack(table.grad),
        lambda table: with_gradient(table, True).grad,
    ],
)
def test_whatever_reads_it_sees_a_dense_gradient(read):
    found, wanted = (read(with_gradient(nn.Parameter(pg.tensor(TABLE)), sparse)) for sparse in (True, False))
    np.testing.assert_allclose(found.numpy(), wanted.numpy(), rtol=1e-5, atol=1e-6)


def test_a_write_to_the_gradient_reaches_the_step():
    table = with_gradient(nn.Parameter(pg.tensor(TABLE)), True)
    table.grad[:] = 1
    optim.SGD([table], lr=1).step()
    np.testing.assert_array_equal(table.detach().numpy(), TABLE - 1)
