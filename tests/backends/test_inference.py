"""Weights that want no gradient are prepared once, and every write to them is seen."""

import threading
from unittest import mock

import numpy as np
import pytest
from backends.families import convolution, floats, shared_image, sizes
from backends.test_kernels import by_reference

import pangrad as pg
from pangrad import nn, ops
from pangrad.backends.cpu import inference


def winograd(rng):
    inputs, outputs = sizes(rng, 2, (64, 96, 128))
    x = floats(rng, int(rng.choice([1, 1, 3])), inputs, *sizes(rng, 2, (28, 31, 56)))
    return (lambda x, w, b: ops.conv(x, w, b, padding=1)), x, floats(rng, outputs, inputs, 3, 3), floats(rng, outputs)


def banded(rng):
    channels, groups = [(48, 48), (32, 1)][rng.integers(2)]
    options = {"stride": int(rng.integers(1, 3)), "padding": [tuple(sizes(rng, 2, (0, 1, 4))) for _ in range(2)]}
    x = rng.standard_normal((int(rng.choice([1, 2])), *sizes(rng, 2, (45, 70)), channels), np.float32)
    weight = floats(rng, 48, channels // groups, 3, 2)
    return (lambda x, w: ops.conv(x, w, groups=groups, **options)), x.transpose(0, 3, 1, 2), weight


def linear(rng):
    rows, depth, columns = sizes(rng, 3, (20, 100, 500))
    return ops.linear, floats(rng, 2, rows, depth), floats(rng, columns, depth), floats(rng, columns)


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize("family", [convolution, shared_image, winograd, banded, linear])
def test_prepared_weights_and_epilogues_agree_with_references(family, seed):
    product, *arrays = family(np.random.default_rng(seed))

    def layer(*operands):
        y = product(*operands)
        ramp = ops.reshape(pg.arange(float(y.shape[1])), (-1, *[1] * (y.ndim - 2)))
        return ops.relu(y * 0.5 + ramp) + pg.ones(y.shape)

    want = by_reference(layer, arrays)[0]
    operands = [pg.tensor(np.ascontiguousarray(x)) if place else pg.asarray(x) for place, x in enumerate(arrays)]
    eager, recorded = layer(*operands).numpy(), pg.jit(layer)(*operands).numpy()
    np.testing.assert_allclose(eager, want, rtol=1e-4, atol=2e-5 * np.abs(want).max())
    np.testing.assert_array_equal(recorded, eager)


def in_a_recorded_step(x):
    pg.jit(lambda: ops.write(x, x * 2))()


def through_an_array_that_is_gone(x):
    x.numpy()[...] *= 2


def through_dlpack(x):
    np.from_dlpack(x)[...] *= 2


WRITES = [
    lambda x: ops.write(x, x * 2),
    lambda x: ops.inplace(ops.multiply, x, 2),
    lambda x: ops.inplace(ops.multiply, x[1:], 2),
    lambda x: ops.inplace(ops.multiply, ops.detach(x, unversioned=True), 2),
    lambda x: ops.setitem(x, pg.tensor([0, 2]), 3.0),
    lambda x: ops.update(lambda x: (x * 2,), [(x,)]),
    in_a_recorded_step,
    through_an_array_that_is_gone,
    through_dlpack,
]


def network():
    pg.manual_seed(0)
    return nn.Sequential(nn.Conv2d(64, 64, 3, padding=1), nn.BatchNorm2d(64), nn.Conv2d(64, 80, 1)).eval()


@pytest.mark.parametrize("write", WRITES, ids=lambda write: write.__name__)
def test_every_way_to_write_is_seen(write):
    model, x = network(), pg.random.normal((1, 64, 40, 40))
    with pg.no_grad():
        for weights in (model[0].weight, model[1].weight, model[1].running_var, model[2].weight):
            before = [model(x).numpy() for _ in range(4)][-1]
            write(ops.detach(weights))
            fresh = network()
            fresh.load_state_dict({name: ops.copy(value) for name, value in model.state_dict().items()})
            np.testing.assert_array_equal(model(x).numpy(), fresh(x).numpy())
            assert not np.array_equal(model(x).numpy(), before)


def test_nothing_is_kept_while_an_array_can_write():
    weight, x = pg.ones((80, 64, 1, 1)), pg.ones((1, 64, 5, 5))
    array = weight.numpy()
    for value in (1, 2, 3):
        array[...] = value
        assert ops.conv(x, weight).max().item() == 64 * value


def test_weights_are_prepared_once_for_all_sizes_and_threads():
    model, answers = network(), {}
    inputs = [pg.random.normal((1, 64, size, 48)) for size in (40, 44, 48, 52)]

    def answer(place):
        with pg.no_grad():
            answers[place] = [model(inputs[place]).numpy() for _ in range(5)]

    with mock.patch.object(inference, "_prepared", wraps=inference._prepared) as prepared:
        answer(0)
        threads = [threading.Thread(target=answer, args=(place,)) for place in range(4)]
        for thread in threads:
            thread.start()
        for thread in threads:
            thread.join()
    assert prepared.call_count == 2
    for place, x in enumerate(inputs):
        np.testing.assert_allclose(answers[place], [model(x).detach().numpy()] * 5, atol=1e-4)
