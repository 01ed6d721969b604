"""A recorded function behaves as the eager one does."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import pangrad as pg
from pangrad import nn, ops, optim
from pangrad.backends.cpu import program
from pangrad.core import recorder


@pytest.fixture
def runs(monkeypatch):
    """The programs that are run by way of the recorder."""
    ran, start = [], program.Program.start
    monkeypatch.setattr(program.Program, "start", lambda self, *rest: ran.append(self) or start(self, *rest))
    return ran


def test_a_training_step_is_one_cached_program_whatever_the_rate_and_the_batch(runs):
    model = nn.Sequential(nn.Linear(5, 8), nn.ReLU(), nn.Dropout(0.5), nn.Linear(8, 3))
    optimizer = optim.Adam(model.parameters())
    data, labels = pg.random.normal((40, 5)), pg.arange(40) % 3

    @pg.jit
    def step(x, y):
        optimizer.zero_grad()
        nn.functional.cross_entropy(model(x), y).backward()
        optimizer.step()

    for start in range(0, 40, 8):
        optimizer.param_groups[0]["lr"] = 1 / (start + 10)
        step(data[start : start + 8], labels[start : start + 8])
    assert len(runs) == 5
    assert len(set(runs[1:])) == 1  # the first also makes the optimizer's state


def test_a_chain_and_its_sum_fuse_and_what_nobody_reads_is_dropped(runs):
    x = pg.random.normal((50,))

    @pg.jit
    def function():
        x[None] @ x[:, None]
        return pg.exp(x * 2 + 1) - x

    np.testing.assert_allclose(function().numpy(), np.exp(x.numpy() * 2 + 1) - x.numpy(), rtol=1e-5)
    assert [len(ran.regions) for ran in runs] == [1]


def random_program(seed):
    """Reads, writes and views of a few tensors that overlap, in a random order."""
    rng = np.random.default_rng(seed)
    base = pg.asarray(rng.standard_normal((8, 8)), copy=True)
    tensors = [base[:4, :4], base[2:6, :4], base[4:, 4:].T, pg.asarray(rng.standard_normal((4, 4)), copy=True)]

    def run():
        for action, first, second in rng.integers(1 << 20, size=(25, 3)):
            x, y = tensors[first % len(tensors)], tensors[second % len(tensors)]
            match action % 8:
                case 0:
                    x += y
                case 1:
                    x[...] = pg.tanh(y)
                case 2:
                    x[1] = pg.sum(y, axis=0)
                case 3:
                    tensors.append(x.T)
                case 4:
                    tensors.append(pg.tanh(x @ y))
                case 5:
                    tensors[first % len(tensors)] = x * 0.5 - pg.mean(y)
                case 6:
                    x *= float(y[0, 0]) if action % 3 == 0 else 0.9
                case 7:
                    tensors.append(pg.zeros((4, 4), dtype=x.dtype))
        return [base, *tensors]

    return run


@pytest.mark.parametrize("seed", range(12))
def test_writes_and_aliases_keep_their_order(seed):
    for got, want in zip(pg.jit(random_program(seed))(), random_program(seed)(), strict=True):
        np.testing.assert_allclose(got.numpy(), want.numpy(), rtol=1e-12, atol=1e-12)


@pytest.mark.parametrize("step", [1, 2], ids=["contiguous", "strided"])
def test_memory_shared_with_numpy_is_read_and_written_on_time(step):
    array = np.ones(6, np.float32)[::step]
    shared = pg.from_numpy(array)

    @pg.jit
    def function():
        before = shared * 2
        array[:] = 5
        after = shared * 2
        ops.write(shared, 7)
        return before, after, array.copy()

    before, after, seen = function()
    assert (before[0].item(), after[0].item(), seen[0]) == (2, 10, 7)


def test_an_array_counts_as_shared_only_while_someone_else_can_reach_it():
    array = np.ones(8, np.float32)
    view, x, twin = array[2:], pg.from_numpy(array), pg.from_numpy(array)
    del array
    assert x._storage.shared
    del view
    assert x._storage.shared
    del twin
    assert not x._storage.shared
    lent = x.numpy()
    assert x._storage.shared
    lent[0] = 3
    assert x[0].item() == 3

    exported = pg.from_numpy(np.ones(3))
    lent = exported.numpy()[1:]
    assert exported._storage.shared
    assert pg.from_numpy(np.frombuffer(bytearray(8)))._storage.shared


def test_what_came_before_an_error_still_runs():
    x = pg.zeros(3)

    @pg.jit
    def function():
        x[0] = 1
        raise KeyError("the user's own")

    with pytest.raises(KeyError):
        function()
    assert x.tolist() == [1, 0, 0]


def test_a_failed_step_leaves_earlier_steps_and_nothing_of_its_own():
    def train(run, last_label):
        pg.manual_seed(0)
        model = nn.Linear(2, 2)
        optimizer = optim.Adam(model.parameters())

        def steps(*labels):
            for label in labels:
                optimizer.zero_grad()
                nn.functional.cross_entropy(model(pg.ones((1, 2))), pg.asarray([label])).backward()
                optimizer.step()

        with pytest.raises(IndexError, match="Label 9"):
            run(steps)(0, 9)
        assert model.weight.grad is None
        run(steps)(last_label)
        return model.weight.tolist()

    assert train(pg.jit, 1) == train(lambda steps: steps, 1)


def test_a_long_recording_is_run_in_pieces(runs, monkeypatch):
    monkeypatch.setattr(recorder, "_MOST_NOTES", 50)

    @pg.jit
    def count(x):
        for _ in range(100):
            x = x + 1
        return x

    assert count(pg.asarray([0.0])).item() == 100
    assert len(runs) > 5


def test_another_thread_may_read_a_pending_value():
    @pg.jit
    def function():
        x = pg.ones(1) * 2
        with ThreadPoolExecutor(1) as other:
            return other.submit(x.item).result(), (x + 1).item()

    assert function() == (2, 3)


def test_a_failure_that_another_thread_meets_reaches_the_recording_one_too():
    @pg.jit
    def function():
        loss = nn.functional.cross_entropy(pg.ones((1, 2)), pg.asarray([9]))
        with ThreadPoolExecutor(1) as other:
            assert isinstance(other.submit(loss.item).exception(), IndexError)

    with pytest.raises(IndexError, match="Label 9"):
        function()


def test_what_a_failed_step_never_made_has_no_values():
    kept = []

    @pg.jit
    def function():
        kept.append(pg.ones(2) * 3)
        kept.append(nn.functional.cross_entropy(kept[0][None], pg.asarray([9])) + 1)

    with pytest.raises(IndexError):
        function()
    assert kept[0].tolist() == [3, 3]
    with pytest.raises(pg.PangradError, match="no values"):
        kept[1].item()


@pytest.mark.parametrize("run", [pg.jit, lambda function: function], ids=["recorded", "eager"])
def test_the_profiler_counts_calls_flops_and_fallbacks(run):
    x = pg.random.normal((70, 20))
    with pg.profile() as profile:
        for _ in range(3):
            run(lambda: pg.sort(x @ x.T))()
    by_name = {op.name: op for op in profile.ops}
    assert (by_name["MatMul"].calls, by_name["MatMul"].flops) == (3, 3 * 2 * 70 * 70 * 20)
    assert not by_name["MatMul"].on_numpy
    assert any(op.on_numpy for op in profile.ops)
    assert "fell back to NumPy" in str(profile)
    assert 0 < profile.compile_seconds < profile.seconds
