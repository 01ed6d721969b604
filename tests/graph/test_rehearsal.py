"""A backward pass that has been seen before runs as one op, and must give what a walk over the tape gives."""

from unittest import mock

import numpy as np
import pytest
from backends.families import CASES

import pangrad as pg
from pangrad import ops
from pangrad.ops import rehearsal

MODES = pytest.mark.parametrize("wrap", [lambda step: step, pg.jit], ids=["eager", "recorded"])


@pytest.fixture(autouse=True)
def walks(monkeypatch):
    """Rehearse the second time that a tape is seen, and count the walks."""
    monkeypatch.setattr(rehearsal, "_WALKS_IF_EAGER", 1)
    monkeypatch.setattr(rehearsal, "_SIGHTINGS_IF_EAGER", 0)
    rehearsal._scripts.clear()
    monkeypatch.setattr(rehearsal, "_walks", {})
    walk, pull_back, begin = mock.Mock(return_value=None), rehearsal.pull_back, rehearsal._Rehearsal.__init__
    monkeypatch.setattr(rehearsal, "pull_back", lambda *given: pull_back(*given) or walk())
    monkeypatch.setattr(rehearsal._Rehearsal, "__init__", lambda *given: walk() or begin(*given))
    return walk


def leaves(*shapes):
    random = np.random.default_rng(0)
    return [pg.tensor(random.standard_normal(shape), requires_grad=True) for shape in shapes]


def familiar(step):
    for _ in range(3):
        step()
    return step


@MODES
@pytest.mark.parametrize(
    ("family", "seed"),
    [case for case in CASES if case.values[1] == 0 and not case.id.startswith(("argmax", "grouped"))],
)
def test_the_bits_are_those_of_a_walk(family, seed, wrap, walks):
    function, *arrays = family(np.random.default_rng(seed))
    tensors = [pg.tensor(x, requires_grad=x.dtype.kind == "f") for x in arrays]

    @wrap
    def step():
        y = function(*tensors)
        return ops.gradients((y * y).sum(), [x for x in tensors if x.requires_grad])

    first, _, third = ([grad.numpy().tobytes() for grad in step()] for _ in range(3))
    assert first == third and walks.call_count == 2


@MODES
def test_values_numbers_and_aliasing_may_change_between_passes(wrap):
    a, b = leaves((4, 3), (4, 3))

    @wrap
    def step(x, y, row, factor):
        return ops.gradients((x[row] * y[1] * factor).sum(), [a])[0]

    for y, row, factor in [(b, 0, 2.0)] * 3 + [(a, 0, 2.0), (b, 2, 2.0), (b, 0, 3.0), (b + 1, 0, 2.0), (a, 1, 2.0)] * 3:
        want = np.zeros((4, 3))
        want[row] += factor * y.detach().numpy()[1]
        want[1] += (y is a) * factor * a.detach().numpy()[row]
        np.testing.assert_allclose(step(a, y, row, factor).numpy(), want)


@MODES
def test_leaves_that_get_one_gradient_dont_share_its_memory(wrap):
    a, b = leaves(3, 3)

    def step():
        a.grad = b.grad = None
        (a + b).exp().sum().backward()

    familiar(wrap(step))
    a.grad *= 0
    assert b.grad.all()


@MODES
def test_hooks_and_retained_gradients_that_appear_later_are_served(wrap):
    (x,) = leaves(3)

    @wrap
    def step(prepare=lambda y: None):
        x.grad, y = None, x * 2
        prepare(y)
        (y * y).sum().backward()
        return y

    familiar(step)
    for _ in range(3):
        assert step(ops.retain_grad).grad.tolist() == (4 * x).tolist()
        step(lambda y: y.register_hook(lambda grad: grad * 0))
        assert not x.grad.any()


@MODES
def test_overwritten_and_freed_values_are_still_refused(wrap):
    (x,) = leaves(3)

    @wrap
    def step(spoil=False):
        y = x.exp()
        loss = y.sum()
        if spoil:
            y.detach().copy_(0)
        loss.backward()
        return loss

    with pytest.raises(pg.AutogradError, match="modified by an in-place"):
        familiar(step)(spoil=True)
    with pytest.raises(pg.AutogradError, match="a second time"):
        step().backward()


@MODES
def test_a_rule_that_looks_at_values_is_run_every_time(wrap):
    (x,) = leaves((2, 3))
    step = wrap(lambda columns: ops.gradients(x[:, columns].sum(), [x])[0])
    for column in (0, 1, 2, 0, 1):
        assert step(pg.tensor([column])).tolist() == [np.eye(3)[column].tolist()] * 2


def test_a_failed_check_before_a_rehearsed_pass_leaves_no_gradient():
    (x,) = leaves((2, 3))

    @pg.jit
    def step(label=0):
        x.grad = None
        ops.cross_entropy(x, pg.tensor([label, 1])).backward()

    with pytest.raises(IndexError, match="Label 5"):
        familiar(step)(5)
    assert x.grad is None


def test_a_step_that_cant_start_leaves_tensors_that_say_so():
    x, made = pg.ones(3), []
    with mock.patch("pangrad.core.stretch._compiled", side_effect=MemoryError), pytest.raises(MemoryError):
        pg.jit(lambda: made.append(x + 1))()
    with pytest.raises(pg.PangradError, match="has no values"):
        made[0].tolist()
