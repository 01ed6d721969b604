"""The optimizer objects. Their numbers are held against PyTorch's by the conformance cases."""

import copy
from functools import partial

import numpy as np
import pytest

import pangrad as pg
from pangrad import ops, optim
from pangrad.optim import lr_scheduler, schedules

KINDS = {
    "SGD": partial(optim.SGD, momentum=0.9, dampening=0.1),
    "AdamW": optim.AdamW,
    "NAdam": optim.NAdam,
    "RMSprop": partial(optim.RMSprop, momentum=0.5, centered=True),
}


def parameters():
    return [pg.tensor([1.0, -2.0], requires_grad=True), pg.tensor([0.5, 3.0], requires_grad=True)]


def train(params, make, steps, saved=None, wrap=lambda step: step):
    optimizer = make(params, lr=0.1)
    scheduler = lr_scheduler.OneCycleLR(optimizer, 0.1, total_steps=8)
    if saved:
        optimizer.load_state_dict(saved[0])
        scheduler.load_state_dict(saved[1])

    @wrap
    def step():
        optimizer.zero_grad()
        (params[0] * params[1]).sum().backward()
        optim.clip_grad_norm_(params, 2.0)
        optimizer.step()

    for _ in range(steps):
        step()
        scheduler.step()
    return optimizer.state_dict(), scheduler.state_dict()


@pytest.mark.parametrize("name", KINDS)
def test_resuming_is_exact(name):
    straight, resumed = parameters(), parameters()
    train(straight, KINDS[name], 6)
    train(resumed, KINDS[name], 3, saved=train(resumed, KINDS[name], 3))
    assert [p.tolist() for p in straight] == [p.tolist() for p in resumed] != [p.tolist() for p in parameters()]


def test_a_recorded_step_follows_the_schedule():
    eager, recorded = parameters(), parameters()
    train(eager, optim.Adam, 6)
    train(recorded, optim.Adam, 6, wrap=pg.jit)
    np.testing.assert_allclose([p.tolist() for p in recorded], [p.tolist() for p in eager], rtol=1e-5)


@pytest.mark.parametrize("name", ["SGD", "NAdam"])
def test_a_recorded_step_that_fails_leaves_no_trace(name):
    def run(labels):
        scores = pg.tensor([[1.0, -2.0]], requires_grad=True)
        optimizer, failures = KINDS[name]([scores], lr=0.1), 0

        @pg.jit
        def step(label):
            optimizer.zero_grad()
            ops.cross_entropy(scores, label).backward()
            optimizer.step()

        for label in labels:
            try:
                step(pg.asarray([label]))
            except IndexError:
                failures += 1
        return scores.tolist(), failures

    assert run([7, 1, 7, 1]) == (run([1, 1])[0], 2)


def test_a_step_is_one_update(monkeypatch):
    params, updates = parameters(), []
    (params[0] * params[1]).sum().backward()
    monkeypatch.setattr(ops, "update", lambda rule, rows, *_, **__: updates.append(len(rows)))
    optim.Adam(params).step()
    assert updates == [2]


def test_parameters_count_their_own_steps():
    early, late = parameters()
    optimizer = optim.Adam([early, late], lr=0.25)
    for losses in ([early], [early, late]):
        optimizer.zero_grad()
        sum(x.sum() for x in losses).backward()
        optimizer.step()
    assert [optimizer.state[x]["step"] for x in (early, late)] == [2, 1]
    np.testing.assert_allclose(late.tolist(), [0.25, 2.75], rtol=1e-6)


def test_loaded_state_is_a_copy():
    params = parameters()
    saved = train(params, optim.Adam, 1)
    before = copy.deepcopy(saved[0]["state"][0]["exp_avg"])
    train(params, optim.Adam, 1, saved=saved)
    assert saved[0]["state"][0]["exp_avg"].tolist() == before.tolist()


@pytest.mark.parametrize(("shapes", "message"), [([2], "groups of sizes"), ([2, 3], "exp_avg of parameter 1")])
def test_state_of_another_model_is_refused(shapes, message):
    saved, _ = train(parameters(), optim.Adam, 1)
    optimizer = optim.Adam([pg.ones(n).requires_grad_() for n in shapes], lr=7)
    with pytest.raises(ValueError, match=message):
        optimizer.load_state_dict(saved)
    assert not optimizer.state and optimizer.param_groups[0]["lr"] == 7


@pytest.mark.parametrize(
    ("make", "error", "message"),
    [
        (lambda p: optim.SGD([]), ValueError, "empty"),
        (lambda p: optim.SGD(p[0]), TypeError, "in a list"),
        (lambda p: optim.SGD([p[0] * 2]), ValueError, "non-leaf"),
        (lambda p: optim.SGD([{"params": p}, {"params": p[0]}]), ValueError, "more than one"),
        (lambda p: optim.SGD(p, lr=-1), ValueError, "learning rate"),
        (lambda p: optim.Adam(p, betas=(0.9, 1)), ValueError, "betas"),
        (lambda p: optim.LBFGS(p).step(), TypeError, "closure"),
        (lambda p: lr_scheduler.OneCycleLR(optim.Adagrad(p), 1, 10), ValueError, "cycle_momentum=False"),
        (lambda p: lr_scheduler.LambdaLR(optim.SGD(p), [abs, abs]), ValueError, "1 parameter groups"),
    ],
)
def test_mistakes_are_named(make, error, message):
    with pytest.raises(error, match=message):
        make(parameters())


def test_lbfgs_solves_rosenbrock():
    w = pg.tensor([-1.2, 1.0], dtype=pg.float64, requires_grad=True)
    optimizer = optim.LBFGS([w], max_iter=60, history_size=4, line_search_fn="strong_wolfe")

    def closure():
        optimizer.zero_grad()
        loss = (1 - w[0]) ** 2 + 100 * (w[1] - w[0] ** 2) ** 2
        loss.backward()
        return loss

    assert optimizer.step(closure).item() == pytest.approx(24.2)
    np.testing.assert_allclose(w.tolist(), [1, 1], atol=1e-3)


@pytest.mark.parametrize(
    ("schedule", "wanted"),
    [
        (lambda t: schedules.exponential(t, 1, 0.5, 4, staircase=True), [1, 1, 0.5, 0.125]),
        (lambda t: schedules.piecewise(t, [3, 6], [1, 0.5, 0.1], inclusive=True), [1, 1, 0.5, 0.1]),
        (lambda t: schedules.piecewise(t, [3, 6], [1, 0.5, 0.1]), [1, 0.5, 0.5, 0.1]),
        (lambda t: schedules.inverse_time(t, 1, 0.5, 4), [1, 0.727273, 0.666667, 0.4]),
        (lambda t: schedules.cosine(t, 1, 0.1, 10), [1, 0.814503, 0.689058, 0.1]),
        (lambda t: schedules.polynomial(t, 1, 0, 10), [1, 0.7, 0.6, 0]),
        (lambda t: schedules.polynomial(t, 1, 0, 10, power=2, cycle=True), [1, 0.49, 0.36, 0.16]),
        (lambda t: schedules.cosine_restarts(t, 1, 0, 4, growth=2, decay=0.5), [1, 0.146447, 0.5, 0.25]),
        (lambda t: schedules.inverse_root(t, 1, 3), [0, 1, 0.866025, 0.5]),
    ],
)
def test_schedule(schedule, wanted):
    assert [schedule(step) for step in (0, 3, 4, 12)] == pytest.approx(wanted, abs=1e-6)


def test_a_kept_state_dict_counts_the_steps_of_its_slots():
    param = parameters()[0]
    optimizer, param.grad = optim.Adam([param]), pg.ones(2)
    optimizer.step()
    slots = optimizer.state_dict()["state"][0]
    optimizer.step()
    assert (slots["step"], slots["exp_avg"].tolist()) == (2, pytest.approx([0.19, 0.19]))
