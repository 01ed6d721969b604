import json

import pytest

from pangrad import DataError
from pangrad.data import DataLoader
from pangrad.train import Callback, EarlyStopping, Evaluation, History, Loop, ProgressBar


class Trace(Callback):
    def __init__(self):
        self.calls = []

    def on_epoch_begin(self, loop):
        self.calls.append(f"begin {loop.epoch}")

    def on_step_end(self, loop):
        self.calls.append(f"step {loop.step} {loop.epoch_step} {loop.outputs}")

    def on_epoch_end(self, loop):
        self.calls.append(f"end {loop.epoch}")


class Snapshots(Callback):
    """The loop's state, and how much of the trace came before it, wherever a checkpoint could be saved."""

    def __init__(self, trace):
        self.trace, self.taken = trace, []

    def on_step_end(self, loop):
        self.taken.append((json.dumps(loop.state_dict()), len(self.trace.calls)))

    on_epoch_measure = on_epoch_end = on_step_end


def batches_seen(data, **options):
    seen = []
    Loop(seen.append).run(data, **options)
    return seen


@pytest.mark.parametrize(
    ("options", "want"),
    [
        ({"epochs": 2}, [0, 1, 2, 0, 1, 2]),
        ({"epochs": 0}, []),
        ({"epochs": None, "max_steps": 4}, [0, 1, 2, 0]),
        ({"epochs": 1, "max_steps": 9}, [0, 1, 2]),
        ({"epochs": 2, "steps_per_epoch": 2}, [0, 1, 2, 0]),
        ({"epochs": 2, "batches_per_step": 2}, [[0, 1], [2], [0, 1], [2]]),
        ({"epochs": 1, "batches_per_step": 5}, [[0, 1, 2]]),
    ],
)
def test_limits(options, want):
    assert batches_seen(range(3), **options) == want


@pytest.mark.parametrize("options", [{}, {"steps_per_epoch": 3}, {"batches_per_step": 3}, {"max_steps": 6}], ids=str)
@pytest.mark.parametrize(
    "make_data", [lambda: range(4), lambda: DataLoader(range(7), 2, True, seed=1, collate_fn=list)]
)
def test_resuming_anywhere_makes_the_same_calls(make_data, options):
    whole = Trace()
    snapshots = Snapshots(whole)
    Loop(str).run(make_data(), [whole, snapshots], epochs=3, **options)
    for state, done in snapshots.taken:
        loop, rest = Loop(str), Trace()
        loop.load_state_dict(json.loads(state))
        loop.run(make_data(), [rest], epochs=3, **options)
        assert rest.calls == whole.calls[done:]


@pytest.mark.parametrize("make_data", [lambda: [*"abc"], lambda: iter("abcabcabc")])
@pytest.mark.parametrize("pause", [2, 3])
def test_a_later_run_goes_on_with_the_data(make_data, pause):
    seen, data = [], make_data()
    loop = Loop(seen.append)
    loop.run(data, epochs=None, max_steps=pause)
    loop.run(data, epochs=None, max_steps=7)
    loop.run("xyz", epochs=None, max_steps=8)
    assert "".join(seen) == "abcabcax"


@pytest.mark.parametrize("options", [{}, {"steps_per_epoch": 2}])
@pytest.mark.parametrize("make_data", [list, lambda: iter([1])])
def test_data_that_runs_dry_is_an_error_and_no_hang(make_data, options):
    with pytest.raises(DataError, match="no batches"):
        batches_seen(make_data(), epochs=None, **options)


def test_stopping_ends_the_epoch_and_exit_hooks_see_errors():
    class Stop(Trace):
        def on_step_end(self, loop):
            loop.stop()

        def on_exit(self, loop, error):
            self.calls.append(type(error))

    stop = Stop()
    Loop(str).run(range(5), [stop], epochs=9)
    with pytest.raises(ZeroDivisionError):
        Loop(lambda batch: 1 / batch).run(range(5), [stop])
    assert stop.calls == ["begin 0", "end 1", type(None), "begin 0", ZeroDivisionError]


@pytest.mark.parametrize(
    ("monitor", "values", "options", "epochs"),
    [
        ("loss", [5, 4, 4, 4, 1, 1], {}, 4),
        ("loss", [5, 6, 4, 6, 3, 6], {}, 6),
        ("accuracy", [5, 4, 4, 9, 9, 9], {}, 3),
        ("loss", [5, 4.9, 4.8, 1, 1, 1], {"min_delta": 0.5}, 3),
        ("loss", [5, float("nan"), float("nan"), 1, 1, 1], {}, 3),
    ],
)
def test_early_stopping(monitor, values, options, epochs):
    loop = Loop(str)
    callbacks = [Evaluation(lambda: {monitor: values[loop.epoch]}, "v"), EarlyStopping(f"v_{monitor}", 2, **options)]
    loop.run([0], callbacks, epochs=6)
    loop.run([0], callbacks, epochs=6)
    assert loop.epoch == epochs


def test_periodic_evaluation_includes_the_last_epoch(tmp_path):
    history = History(tmp_path / "metrics.jsonl")
    evaluation = Evaluation(lambda: {"loss": float("inf")}, every=2)
    Loop(str).run([0], [evaluation, EarlyStopping(patience=9), history], epochs=5)
    assert [record["epoch"] for record in history.records if "validation_loss" in record] == [2, 4, 5]
    assert history.path.read_text().splitlines()[-1] == '{"epoch": 5, "step": 5, "validation_loss": null}'


def test_a_misspelt_monitor_is_an_error():
    with pytest.raises(ValueError, match=r"'val_loss', but the logs hold \['validation_loss'\]"):
        Loop(str).run([0], [Evaluation(lambda: {"loss": 1}), EarlyStopping("val_loss")])


@pytest.mark.parametrize("terminal", [False, True])
def test_the_bar_shows_only_on_a_terminal(capsys, monkeypatch, terminal):
    monkeypatch.setattr("sys.stderr.isatty", lambda: terminal)
    Loop(str).run(range(3), [ProgressBar()])
    shown = capsys.readouterr().err
    assert "epoch 1/1" in shown if terminal else shown == ""
