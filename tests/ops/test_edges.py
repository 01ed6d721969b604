"""The native API where numbers don't fit, shapes would broadcast by mistake, or values are out of range."""

import numpy as np
import pytest

import pangrad as pg
from pangrad import nn
from pangrad.nn import functional as F

REGRESSION_LOSSES = [F.mse_loss, F.l1_loss, F.huber_loss, F.smooth_l1_loss, F.poisson_nll_loss, nn.MSELoss()]


@pytest.mark.parametrize("loss", REGRESSION_LOSSES)
@pytest.mark.parametrize(("shape", "other"), [((4, 1), (4,)), ((4,), (4, 1)), ((4, 1, 2), (4, 2))])
def test_regression_losses_refuse_to_repeat_predictions(loss, shape, other):
    with pytest.raises(pg.ShapeError, match="Reshape one"):
        loss(pg.zeros(shape), pg.ones(other))


@pytest.mark.parametrize("other", [(), (3,), (4, 1)])
def test_predictions_may_share_a_target(other):
    assert float(F.mse_loss(pg.zeros((4, 3)), pg.full(other, 2.0))) == 4


def test_a_recorded_step_refuses_a_bad_target_before_it_changes_a_weight():
    weight = nn.Parameter(pg.tensor([0.5]))
    optimizer = pg.optim.SGD([weight], 0.1)

    @pg.jit
    def step(target):
        F.binary_cross_entropy(weight, target).backward()
        optimizer.step()

    with pytest.raises(RuntimeError, match="target to be between 0 and 1"):
        step(pg.tensor([255.0]))
    assert weight.tolist() == [0.5]


@pytest.mark.parametrize(("dtype", "number"), [(pg.uint8, 300), (pg.int32, 2**40), (pg.float16, -1e9)])
def test_a_number_that_does_not_fit_is_refused(dtype, number):
    x = pg.ones(2, dtype=dtype)
    for fill in (
        lambda: pg.full(2, number, dtype=dtype),
        lambda: pg.full_like(x, number),
        lambda: pg.where(x > 0, number, x),
        lambda: x.__setitem__(0, number),
    ):
        with pytest.raises(pg.DTypeError, match="overflow"):
            fill()
    assert x.tolist() == [1, 1]


def test_clip_takes_bounds_beyond_an_integer_type():
    assert pg.tensor([200, 5], dtype=pg.uint8).clip(-1, 256).tolist() == [200, 5]


def test_16_bit_sums_do_not_stall_or_overflow():
    table = pg.ones((1, 2), dtype=pg.bfloat16).requires_grad_()
    table[pg.zeros(1024, dtype=pg.int64)].sum().backward()
    assert table.grad.tolist() == [[1024, 1024]]
    ones = pg.ones(70000, dtype=pg.float16)
    assert float(F.mse_loss(ones, ones * 3, weight=ones)) == 4
    assert F.normalize(pg.zeros(2, dtype=pg.float16), dim=0).tolist() == [0, 0]


def test_16_bit_grids_find_their_pixels():
    stripes = pg.tensor(np.arange(3000).reshape(1, 1, 1, -1) % 2, dtype=pg.float16)
    assert F.grid_sample(stripes, pg.zeros((1, 1, 1, 2), dtype=pg.float16)).item() == 0.5


@pytest.mark.parametrize("repeats", [1, 5000])
def test_the_last_of_repeated_indices_wins_whatever_their_layout(repeats):
    places, values = np.array([[0, 1], [1, 0]] * repeats), np.arange(4.0 * repeats).reshape(-1, 2)
    x = pg.zeros(2, dtype=pg.float64)
    x[pg.tensor(places).T] = pg.tensor(values).T
    last = dict(zip(places.T.ravel(), values.T.ravel(), strict=True))
    assert x.tolist() == [last[0], last[1]]
