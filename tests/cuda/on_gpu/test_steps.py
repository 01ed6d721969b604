"""Recorded steps as CUDA graphs, and mixed precision."""

from unittest import mock

import numpy as np
import pytest

import pangrad as pg
from pangrad import nn, ops, optim
from pangrad.backends.cuda.context import Context
from pangrad.backends.cuda.program import Program


def training(device, wrap=lambda step: step):
    pg.manual_seed(0)
    layers = nn.Conv2d(1, 2, 3), nn.BatchNorm2d(2), nn.ReLU(), nn.MaxPool2d(2), nn.Flatten(), nn.Linear(8, 3)
    model = nn.Sequential(*layers).to(device)
    optimizer = optim.Adam(model.parameters(), lr=0.01)

    def step(x, y):
        optimizer.zero_grad()
        loss = ops.cross_entropy(model(x), y)
        loss.backward()
        optimizer.step()
        return loss

    return model, wrap(step)


def batches(count, device):
    random = np.random.default_rng(0)
    arrays = [(random.standard_normal((4, 1, 6, 6), np.float32), random.integers(3, size=4)) for _ in range(count)]
    return [[pg.tensor(x, device=device) for x in pair] for pair in arrays]


def losses(device, wrap=lambda step: step):
    _, step = training(device, wrap)
    return [float(step(*batch)) for batch in batches(10, device)]


def test_a_recorded_step_is_captured_once_though_its_batches_and_numbers_change(gpu):
    with (
        mock.patch.object(Context, "captured", autospec=True, side_effect=Context.captured) as captured,
        mock.patch.object(Program, "_queue", autospec=True, side_effect=Program._queue) as queued,
    ):
        recorded = losses(gpu, pg.jit)
    assert captured.call_count == 1 and queued.call_count <= 6
    np.testing.assert_allclose(recorded, losses("cpu"), rtol=1e-3)
    np.testing.assert_allclose(recorded, losses(gpu), rtol=1e-3)


def test_a_graph_follows_weights_and_an_arena_that_move(gpu):
    product = pg.jit(lambda x, weight: (x @ weight @ weight).sum())
    x, weights = pg.ones((2, 3), device=gpu), [pg.full((3, 3), value, device=gpu) for value in (1.0, 2.0)]
    assert [float(product(x, weights[place // 4 % 2])) for place in range(12)] == [54] * 4 + [216] * 4 + [54] * 4
    large = pg.ones((700, 700), device=gpu)
    assert float(pg.jit(lambda: (large @ large @ large)[0, 0] + 0)()) == 700**2
    assert float(product(x, weights[0])) == 54


@pytest.mark.parametrize("wrap", [lambda step: step, pg.jit], ids=["eager", "recorded"])
def test_a_bad_label_raises_and_updates_no_weight(wrap, gpu):
    model, step = training(gpu, wrap)
    for x, y in batches(5, gpu):
        step(x, y)
    before = [weight.tolist() for weight in model.parameters()]
    with pytest.raises(IndexError, match="Label 7 is out of range"):
        step(x, pg.tensor([0, 7, 1, 2], device=gpu))
    assert [weight.tolist() for weight in model.parameters()] == before
    assert np.isfinite(float(step(x, y)))


def test_ops_of_the_host_dont_split_a_recording(gpu):
    count, x = pg.zeros(()), pg.ones(3, device=gpu)

    @pg.jit
    def step():
        doubled = x * 2
        count.copy_(count + 1)
        return doubled + 1

    with mock.patch.object(Program, "run", autospec=True, side_effect=Program.run) as run:
        result = step()
    assert (run.call_count, result.tolist(), float(count)) == (1, [3, 3, 3], 1)


def test_an_optimizers_updates_share_launches(gpu):
    weights = [pg.ones(size, device=gpu) for size in range(2, 42)]
    with mock.patch.object(Program, "_launcher", autospec=True, side_effect=Program._launcher) as launcher:
        ops.update(lambda weight, rate: (weight * rate,), [(weight,) for weight in weights], {"rate": 3.0})
    assert launcher.call_count == 3 and all(weight.tolist() == [3] * weight.size for weight in weights)


@pytest.mark.parametrize("wrap", [lambda step: step, pg.jit], ids=["eager", "recorded"])
def test_mixed_precision_multiplies_in_bfloat16_and_keeps_float32_weights(wrap, gpu):
    model, step = training(gpu, wrap)
    data = batches(10, gpu)
    with pg.autocast():
        assert (model(data[0][0]).dtype, training("cpu")[0](data[0][0].to_device("cpu")).dtype) == (
            pg.bfloat16,
            pg.float32,
        )
        found = [step(*batch) for batch in data]
    assert {x.dtype for weight in model.parameters() for x in (weight, weight.grad, *found)} == {pg.float32}
    np.testing.assert_allclose([float(loss) for loss in found], losses("cpu"), rtol=0.08)


def test_the_profiler_times_kernels(gpu):
    x = pg.ones((8, 8), device=gpu)
    with pg.profile() as profile:
        pg.jit(lambda: (x @ x).sum())()
    assert {row.name: row.flops for row in profile.ops} == {"MatMul": 1024, "Sum": 0}
