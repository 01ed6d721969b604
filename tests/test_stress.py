"""Threads, timers and interrupts strike eager, recorded and `fit` steps at seeded moments."""

import os
import random
import signal
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import numpy as np
import pytest

import pangrad as pg
from pangrad import data, nn, optim, train
from pangrad.backends.cpu import program
from pangrad.core import dispatch
from pangrad.core.state import state
from pangrad.ops.random import Generator

needs_timers = pytest.mark.skipif(not hasattr(signal, "setitimer"), reason="this system has no interval timers")
RUNS = {"eager": lambda function: function, "recorded": pg.jit}
STEPS = 4


@pytest.fixture(autouse=True)
def short_turns(monkeypatch):
    """Threads switch often, and programs are cut into several native calls and a tail."""
    before, interval = pg.get_num_threads(), sys.getswitchinterval()
    pg.set_num_threads(2)
    sys.setswitchinterval(1e-5)
    monkeypatch.setattr(program, "_CYCLES_BETWEEN_RETURNS", 20_000)
    monkeypatch.setattr(program, "_WORTH_LEAVING", 100)
    dispatch.forget_plans()
    yield
    dispatch.forget_plans()
    sys.setswitchinterval(interval)
    pg.set_num_threads(before)


def values(*shape):
    return pg.asarray(np.random.default_rng(shape).standard_normal(shape), dtype=pg.float32)


class Training:
    def __init__(self, mode):
        self.model = nn.Sequential(nn.Conv2d(3, 16, 3), nn.ReLU(), nn.Flatten(), nn.Linear(16 * 36, 4))
        with pg.no_grad():
            for parameter in self.model.parameters():
                parameter.copy_(values(*parameter.shape) * 0.05)
        self.optimizer = optim.SGD(self.model.parameters(), lr=0.01, momentum=0.9)
        self.x, self.y, self.mode = values(16, 3, 8, 8), pg.arange(16) % 4, mode
        self.loss = pg.zeros(())

    def _step(self):
        self.optimizer.zero_grad()
        self.loss = nn.functional.cross_entropy(self.model(self.x), self.y)
        self.loss.backward()
        self.optimizer.step()

    def run(self, steps=STEPS):
        if self.mode == "fit":
            loader = data.DataLoader(data.TensorDataset(self.x, self.y), 16)
            train.Trainer(self.model, nn.CrossEntropyLoss(), self.optimizer).fit(loader, epochs=steps)
        else:
            for _ in range(steps):
                RUNS[self.mode](self._step)()
        return self.weights()

    def weights(self):
        return np.concatenate([x.tolist() for x in map(pg.flatten, self.model.parameters())])


def assert_close(got, want):
    np.testing.assert_allclose(got, want, atol=2e-6)


def duration(mode):
    Training(mode).run(12)
    training, start = Training(mode), time.thread_time()
    training.run()
    return time.thread_time() - start


@contextmanager
def handling_alarms(handler):
    earlier = signal.signal(signal.SIGALRM, handler)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
        signal.signal(signal.SIGALRM, earlier)


@needs_timers
@pytest.mark.parametrize("mode", [*RUNS, "fit"])
def test_a_handler_that_reads_tensors_sees_true_values_and_changes_nothing(mode):
    rng, span, want, seen = random.Random(0), duration(mode), Training(mode).run(), []

    def look(*_):
        weight = training.model[3].weight
        tensors = [weight, training.loss, *[x for x in [weight.grad] if x is not None]]
        seen.append((pg.sum(pg.ones(3)).item(), [pg.max(abs(x.detach())).item() for x in tensors]))

    with handling_alarms(look):
        for _ in range(40):
            training = Training(mode)
            signal.setitimer(signal.ITIMER_REAL, rng.uniform(1e-6, span))
            got = training.run()
            signal.setitimer(signal.ITIMER_REAL, 0)
            assert_close(got, want)
    assert seen
    assert all(three == 3 and max(peaks) < 3 for three, peaks in seen)


@needs_timers
@pytest.mark.parametrize("mode", [*RUNS, "fit"])
def test_each_interrupt_arrives_and_leaves_a_whole_number_of_steps(mode):
    rng, span, pressed = random.Random(1), duration(mode), []
    reference = Training(mode)
    stages = [reference.weights(), *(reference.run(1) for _ in range(STEPS))]

    def press(*_):
        pressed.append(True)
        raise KeyboardInterrupt

    with handling_alarms(press):
        for _ in range(60):
            training = Training(mode)
            pressed.clear()
            with pytest.raises(KeyboardInterrupt):
                signal.setitimer(signal.ITIMER_REAL, rng.uniform(1e-6, span))
                training.run()
                while not pressed:
                    pass
            assert (state.recorder, state.grad_enabled) == (None, True)
            assert min(np.abs(training.weights() - stage).max() for stage in stages) < 2e-6
            assert np.isfinite(training.run(1)).all()


@pytest.mark.parametrize("mode", [*RUNS, "fit"])
def test_threads_train_while_others_watch_and_fork(mode):
    want, trainings, done = Training(mode).run(12), [Training(mode) for _ in range(3)], threading.Event()

    def watch():
        while not done.is_set():
            assert all(0 <= training.loss.item() < 3 for training in trainings)

    with ThreadPoolExecutor(4) as pool:
        watcher, results = pool.submit(watch), [pool.submit(training.run, 12) for training in trainings]
        try:
            statuses = [in_a_child(lambda: assert_close(Training(mode).run(12), want)) for _ in range(2)]
            for result in results:
                assert_close(result.result(), want)
        finally:
            done.set()
        watcher.result()
    assert statuses == [0, 0]


def test_a_child_draws_although_a_thread_was_drawing_at_the_fork():
    generator, drawing, forked = Generator(0), threading.Event(), threading.Event()
    want = Generator(0).permutation(9)

    def draw_slowly():
        with generator._bits.bit_generator.lock, np.random.get_bit_generator().lock:
            drawing.set()
            forked.wait()

    threading.Thread(target=draw_slowly, daemon=True).start()
    drawing.wait()
    status = in_a_child(lambda: (assert_close(generator.permutation(9), want), np.random.rand()))
    forked.set()
    assert status == 0


def in_a_child(function):
    if not hasattr(os, "fork"):
        return 0
    if not (child := os.fork()):
        status = 1
        try:
            signal.signal(signal.SIGALRM, signal.SIG_DFL)
            signal.alarm(120)  # a deadlock becomes a failure
            function()
            status = 0
        finally:
            os._exit(status)
    return os.waitpid(child, 0)[1]


def in_threads(function, count=4):
    with ThreadPoolExecutor(count) as pool:
        return list(pool.map(function, range(count)))


@pytest.mark.parametrize("mode", RUNS)
@pytest.mark.parametrize("dtype", [pg.float32, pg.float16], ids=str)
def test_threads_lose_no_gradient_and_no_addition(mode, dtype):
    weight, total = pg.ones(50_000, dtype=dtype).requires_grad_(), pg.zeros(50_000, dtype=dtype)

    @RUNS[mode]
    def step():
        (weight * 1).backward(pg.ones_like(total))
        total.__iadd__(1)

    in_threads(lambda _: [step() for _ in range(40)])
    assert set(weight.grad.tolist()) == set(total.tolist()) == {160}


@pytest.mark.parametrize("mode", RUNS)
def test_threads_read_one_result_while_one_of_them_changes_its_layout(mode):
    x, w = values(16, 3, 12, 12), values(16, 3, 3, 3)
    want = nn.functional.conv2d(x, w).numpy()
    reads = [lambda y: y * 1, lambda y: pg.flatten(y) + 0, lambda y: y[:], lambda y: pg.asin(y * 0) + y]
    for _ in range(40):
        y, barrier = nn.functional.conv2d(x, w), threading.Barrier(len(reads))

        def read(place, y=y, barrier=barrier):
            barrier.wait()
            return RUNS[mode](reads[place])(y).numpy().reshape(want.shape)

        for got in in_threads(read):
            np.testing.assert_array_equal(got, want)


def test_threads_take_different_gradients_from_one_graph():
    a, b = values(8, 8).requires_grad_(), values(8, 9).requires_grad_()
    loss = pg.sum(pg.tanh(a @ b))
    wanted = [grad.numpy() for grad in pg.autograd.gradients(loss, [a, b], retain_graph=True)]

    def check(place):
        for _ in range(50):
            (grad,) = pg.autograd.gradients(loss, [(a, b)[place % 2]], retain_graph=True)
            np.testing.assert_array_equal(grad.numpy(), wanted[place % 2])

    in_threads(check)
