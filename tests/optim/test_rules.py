"""Each variant of each rule, against what the framework that uses it printed."""

from functools import partial

import numpy as np
import pytest

import pangrad as pg
from pangrad.optim import clipping, rules


def fixed_gradients():
    gradients = np.random.RandomState(4).randn(3, 4) * [1.0, 1e-3, 1e-5, 1e-7]
    return [0.1, -0.1, 0.05, 0.02], 3, lambda w, step: gradients[step - 1]


def bowl(smallest):
    return [1.0, -2.0, 0.5], 3, lambda w, step: 2 * w * [1.0, 0.1, smallest]


def from_nnabla():
    rng = np.random.RandomState(7)
    start, gradients = rng.randn(4), rng.randn(4, 4) * [1, 3, 0.1, 1e-7]
    return start, 4, lambda w, step: gradients[step - 1]


FIXED, TF1, KERAS, NNABLA = fixed_gradients(), bowl(1e-7), bowl(1e-6), from_nnabla()


def moved(tenfold):
    return NNABLA[0] + np.array(tenfold) / 10


def stepless(rule, **options):
    return lambda rows, step: rule(rows, **{"lr": 0.1, **options})


def halving(**options):
    return lambda rows, step: rules.sgd(rows, lr=0.2 / 2**step, momentum=0.9, **options)


def keras_nadam(rows, step):
    product = np.prod([rules.nadam_momentum(t, momentum_decay=1) for t in range(1, step + 1)])
    rules.nadam(rows, step=step, momentum_product=float(product), lr=0.1, eps=1e-7, momentum_decay=1)


adam, adamax = partial(rules.adam, lr=0.1), partial(rules.adamax, lr=0.1)
raw_eps_adam = partial(adam, eps_before_debias=True)
inside = partial(stepless, rules.rmsprop, decay=0.9, eps_inside_root=True, rate_in_velocity=True)

# name: problem, the slots' first values, the update, the parameter at the end
CASES = {
    "MindSpore loss scale": (
        FIXED,
        [0],
        stepless(rules.sgd, momentum=0.9, grad_scale=0.25),
        [0.108138, -0.09993, 0.050001, 0.02],
    ),
    "MindSpore Adam": (FIXED, [0, 0], raw_eps_adam, [0.066229, -0.08051, 0.277104, -0.036146]),
    "MindSpore AdamWeightDecay": (
        FIXED,
        [0, 0],
        partial(adam, debias=False, eps=1e-6, shrink=0.01),
        [0.066187, 0.155771, 0.288039, 0.016511],
    ),
    "MindSpore RMSProp": (
        FIXED,
        [1, 0, 0],
        inside(eps=1e-10, momentum=0.5, centered=True),
        [0.121486, -0.099694, 0.050002, 0.02],
    ),
    "MindSpore Adagrad": (FIXED, [0.1], stepless(rules.adagrad, eps=0), [0.110269, -0.099294, 0.050003, 0.02]),
    "Paddle L1": (FIXED, [], stepless(rules.sgd, l1_decay=0.05), [0.088549, -0.084777, 0.035001, 0.005]),
    "Paddle Adam": (FIXED, [0, 0], adam, [0.066229, -0.080552, 0.283278, -0.212652]),
    "Paddle RMSProp": (FIXED, [0], inside(decay=0.95, eps=1e-6), [-0.182691, 0.1038, 0.051025, 0.019988]),
    "Paddle Adadelta": (
        FIXED,
        [0, 0],
        stepless(rules.adadelta, lr=0.5, rho=0.95),
        [0.098126, -0.098945, 0.050005, 0.02],
    ),
    "Paddle Adamax": (FIXED, [0, 0], partial(adamax, eps_on="peak"), [0.047194, -0.111762, 0.260163, -0.20305]),
    "TF 1 momentum": (TF1, [0], halving(), [0.522, -1.895868, 0.5]),
    "TF 1 FTRL": (TF1, [0.1, 0], stepless(rules.ftrl, l1=0.01), [0.637438, -0.629459, 0]),
    "Keras momentum": (KERAS, [0], halving(rate_in_velocity=True), [0.279, -1.844838, 0.5]),
    "Keras Nesterov": (
        KERAS,
        [0],
        stepless(rules.sgd, momentum=0.9, nesterov=True, rate_in_velocity=True),
        [-0.108352, -1.689057, 0.499999],
    ),
    "Keras Adagrad": (
        KERAS,
        [0.1],
        stepless(rules.adagrad, eps=1e-7, eps_inside_root=True),
        [0.782299, -1.810997, 0.499999],
    ),
    "Keras AMSGrad": (
        KERAS,
        [0, 0, 0],
        partial(raw_eps_adam, lr=0.4, betas=(0.9, 0.5), eps=1e-7),
        [-0.091997, -0.800904, -0.264425],
    ),
    "Keras Adamax": (KERAS, [0, 0], partial(adamax, eps=1e-7, eps_on="divisor"), [0.7155, -1.707648, 0.252872]),
    "Keras Nadam": (KERAS, [0, 0], keras_nadam, [0.754674, -1.749721, 0.286779]),
    "NNabla AMSGRAD": (NNABLA, [0, 0, 0], partial(adam, debias=False), moved([-2.05562, -9.47868, 12.09019, 6.28789])),
    "NNabla Adamax": (NNABLA, [0, 0], partial(adamax, eps_on="divisor"), moved([0.19667, -1.88336, 2.21333, 2.71576])),
    "NNabla RMSprop": (NNABLA, [0], stepless(rules.rmsprop, decay=0.9), moved([-1.91024, -5.65088, 6.22009, 6.49825])),
}


@pytest.mark.parametrize("name", CASES)
def test_variant(name):
    (start, steps, gradient), slots, update, wanted = CASES[name]
    w = pg.asarray(np.array(start, np.float32))
    slots = [rules.new_slot(w, value) for value in slots]
    for step in range(1, steps + 1):
        update([(w, pg.asarray(gradient(w.numpy(), step).astype(np.float32)), *slots)], step=step)
    np.testing.assert_allclose(w.numpy(), wanted, atol=2e-5)


def test_rate_and_step_may_be_tensors():
    def run(number):
        w = pg.ones(3)
        rules.adam([(w, w * 2, w * 0.1, w * 0.2)], step=number(3.0), lr=number(0.1), shrink=number(0.5))
        return w.numpy()

    np.testing.assert_allclose(run(pg.tensor), run(float), rtol=1e-5)


def test_on_rows_leaves_other_rows_and_their_slots_alone():
    table, velocity = pg.ones((3, 1)), pg.ones((3, 1))
    rules.on_rows(rules.sgd, (table, pg.full((3, 1), 2.0), velocity), pg.asarray([2, 0, 0]), lr=0.25, momentum=1)
    assert (table.tolist(), velocity.tolist()) == ([[0.25], [1], [0.25]], [[3], [1], [3]])


def test_decaying_state_skips_the_denormals():
    velocity = pg.full((2,), 1.5e-38)
    rules.sgd([(pg.ones(2), pg.zeros(2), velocity)], lr=1, momentum=0.5)
    assert velocity.tolist() == [0, 0]


def test_moving_average():
    average = pg.zeros(1)
    rules.moving_average([(average, pg.full((1,), 8.0))], decay=0.75)
    assert average.tolist() == [2]


def test_a_misspelt_option_is_refused():
    with pytest.raises(TypeError, match="no option 'weight_decy'"):
        rules.sgd([(pg.ones(1), pg.ones(1))], lr=1, weight_decy=0.1)


@pytest.mark.parametrize(
    ("clip", "wanted"),
    [
        (partial(clipping.clip_norm_, limit=6.5), [1.5, -2, 6]),
        (partial(clipping.clip_norm_, limit=20), [3, -4, 12]),
        (partial(clipping.clip_norm_, limit=6, each=True), [3, -4, 6]),
        (partial(clipping.clip_norm_, limit=3, order=np.inf), [0.75, -1, 3]),
        (partial(clipping.clip_norm_, limit=1.9, order=1), [0.3, -0.4, 1.2]),
        (partial(clipping.clip_value_, low=-1, high=5), [3, -1, 5]),
        (partial(clipping.scale_, factor=2), [6, -8, 24]),
    ],
)
def test_clipping(clip, wanted):
    tensors = [pg.asarray([3.0, -4.0]), pg.asarray([12.0])]
    clip(tensors)
    np.testing.assert_allclose(pg.concat(tensors).numpy(), wanted, rtol=1e-6)


def test_clipping_zeros_gives_zeros():
    (clipped,), norm = clipping.clipped_by_global_norm([pg.zeros(2)], 1.0)
    assert (clipped.tolist(), norm.item()) == ([0, 0], 0)
