"""The end of a recorded step is left to the workers, and no program can tell."""

import copy
import os
import pickle
import threading

import numpy as np
import pytest

import pangrad as pg
from pangrad import nn, ops, optim
from pangrad.core import background


@pytest.fixture(autouse=True)
def two_threads():
    before = pg.get_num_threads()
    pg.set_num_threads(2)
    yield
    pg.set_num_threads(before)


class Training:
    def __init__(self):
        pg.manual_seed(0)
        self.model = nn.Sequential(nn.Linear(512, 512), nn.Tanh(), nn.Linear(512, 10))
        self.optimizer = optim.Adam(self.model.parameters(), lr=0.01)
        self.x, self.y = pg.random.normal((256, 512)), pg.arange(256) % 10
        self.weight = self.model[0].weight
        self.step = pg.jit(self._step)

    def _step(self):
        self.optimizer.zero_grad()
        loss = nn.functional.cross_entropy(self.model(self.x), self.y)
        loss.backward()
        self.optimizer.step()
        return loss.detach()

    def run(self, steps=3):
        return [self.step().item() for _ in range(steps)]


def values(x):
    return ops.to_numpy(x.detach(), copy=True)


def overwriting(name, write):
    def use(training):
        with pg.no_grad():
            write(getattr(training, name))
        return values(training.weight)

    return use


def through_numpy(x):
    x.detach().numpy()[:] = 1


def in_a_thread(training):
    seen = []
    thread = threading.Thread(target=lambda: seen.append(values(training.weight)))
    thread.start()
    thread.join()
    return seen[0]


def in_a_child(training):
    reading, writing = os.pipe()
    if not (child := os.fork()):
        try:
            os.write(writing, values(training.weight)[-1].tobytes())
        finally:
            os._exit(0)
    os.close(writing)
    os.waitpid(child, 0)
    with open(reading, "rb") as pipe:
        return np.frombuffer(pipe.read(), "float32").reshape(512)


def with_fewer_threads(training):
    pg.set_num_threads(1)
    losses = training.run()
    pg.set_num_threads(2)
    return losses


def after_dropping_the_batch(training):
    training.x = None
    pg.full((256, 512), 7.0)  # which would be given the batch's memory
    return values(training.weight)


USES = {
    "numpy": lambda training: training.weight.detach().numpy().copy(),
    "item": lambda training: training.weight[-1, -1].item(),
    "a short kernel": lambda training: values(training.weight[-1] * 2),
    "a reference": lambda training: values(pg.sort(training.weight[-1])),
    "the gradient": lambda training: values(training.weight.grad[-1] + 0),
    "a copy": lambda training: values(copy.deepcopy(training.weight)),
    "pickle": lambda training: values(pickle.loads(pickle.dumps(training.weight))),
    "dlpack": lambda training: np.from_dlpack(training.weight.detach()).copy(),
    "more steps": lambda training: training.run(),
    "a write to a weight": overwriting("weight", lambda x: x[-1].copy_(pg.ones(512))),
    "a write to the batch": overwriting("x", lambda x: x[-1].copy_(pg.ones(512))),
    "a write through numpy": overwriting("x", through_numpy),
    "another thread": in_a_thread,
    "fewer threads": with_fewer_threads,
    "a dropped batch": after_dropping_the_batch,
} | ({"a forked child": in_a_child} if hasattr(os, "fork") else {})


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
@pytest.mark.parametrize("use", USES.values(), ids=USES)
def test_whatever_follows_a_step_sees_all_of_it(use):
    waited = Training()
    waited.run()
    background.finish()
    want = use(waited)

    hurried = Training()
    hurried.run()
    assert background.job is not None  # reading the loss did not wait
    np.testing.assert_array_equal(use(hurried), want)


def test_a_step_that_updates_memory_shared_with_numpy_ends_before_it_returns():
    waited, watched = Training(), Training()
    array = watched.weight.detach().numpy()
    waited.run()
    want = values(waited.weight)
    watched.run()
    np.testing.assert_array_equal(array, want)


def test_threads_that_train_side_by_side_get_what_they_would_alone():
    alone, trainings, found = Training().run(20), [Training() for _ in range(3)], []
    threads = [threading.Thread(target=lambda x=x: found.append(x.run(20))) for x in trainings]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert found == [alone] * 3


def test_a_bad_label_is_raised_by_the_step_that_has_it():
    training = Training()
    training.run()
    before = values(training.weight)
    training.y = training.y + 1
    with pytest.raises(IndexError, match="10"):
        training.step()
    np.testing.assert_array_equal(values(training.weight), before)


def embedding_step(after_forward):
    pg.manual_seed(0)
    model = nn.Sequential(nn.Embedding(50, 256), nn.Linear(256, 256))
    ids = np.arange(512) % 50
    shared = pg.from_numpy(ids)

    @pg.jit
    def step(last):
        model.zero_grad()
        loss = pg.tanh(model(shared)).mean()
        if last:
            after_forward(ids)
        loss.backward()
        return loss.detach()

    for _ in range(3):
        step(False)
    return step


def test_the_check_in_an_embeddings_gradient_leaves_the_backward_pass_to_the_workers():
    embedding_step(lambda ids: None)(True).item()
    assert background.job is not None


def test_an_id_that_goes_bad_after_the_forward_pass_is_still_caught():
    step = embedding_step(lambda ids: ids.fill(77))
    with pytest.raises(IndexError, match="77"):
        step(True)
