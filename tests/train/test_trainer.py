import copy
import errno
import os
import pickle
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import pangrad
from pangrad import nn, optim, train
from pangrad.data import DataLoader, Pipeline, Subset, TensorDataset
from pangrad.formats import events
from pangrad.formats.checkpoints import read_checkpoint
from pangrad.train import (
    Callback,
    EarlyStopping,
    KeepBest,
    NonFiniteError,
    RunInUse,
    Trainer,
    load_weights,
    metrics,
    save_weights,
    warm_start,
)
from pangrad.train.folder import RunFolder

INPUTS = np.random.default_rng(0).normal(size=(40, 4)).astype(np.float32)
LABELS = (INPUTS[:, 0] > 0).astype(np.int64)


def loader(batch_size=8, shuffle=True, **options):
    return DataLoader(TensorDataset(INPUTS, LABELS), batch_size, shuffle, seed=0, **options)


def make_trainer(*callbacks, dropout=0.25, loss=nn.functional.cross_entropy, **options):
    pangrad.manual_seed(0)
    model = nn.Sequential(nn.Linear(4, 8), nn.ReLU(), nn.Dropout(dropout), nn.Linear(8, 2))
    optimizer = optim.Adam(model.parameters(), 0.05)
    schedule = optim.lr_scheduler.ExponentialLR(optimizer, 0.98)
    accuracy = {"accuracy": metrics.Accuracy()}
    return Trainer(model, loss, optimizer, schedule=schedule, metrics=accuracy, callbacks=callbacks, **options)


def weights(trainer):
    return trainer.state_dict()["model"]


class After(Callback):
    def __init__(self, step, action):
        self.step, self.action = step, action

    def on_step_end(self, loop):
        if loop.step == self.step:
            self.action()


def fit(trainer, folder, data=None, **options):
    data = loader() if data is None else data
    return trainer.fit(data, 3, validation=loader(shuffle=False), output=folder, **options)


@pytest.fixture(scope="module")
def unbroken(tmp_path_factory):
    folder = tmp_path_factory.mktemp("unbroken")
    fit(make_trainer(), folder)
    return folder


def assert_resumes_exactly(folder, unbroken):
    fit(make_trainer(), folder)
    for name in ("model.safetensors", "metrics.jsonl"):
        assert (folder / name).read_bytes() == (unbroken / name).read_bytes()


def saved_steps(folder):
    return [read_checkpoint(path)["loop"]["step"] for path in RunFolder(folder).list_checkpoints()]


def test_fit_is_the_plain_loop_and_evaluate_and_predict_agree():
    plain, data = make_trainer(), loader()
    for _ in range(3):
        for x, y in data:
            plain.optimizer.zero_grad()
            plain.loss(plain.model(x), y).backward()
            plain.optimizer.step()
            plain.schedule.step()
    trainer = make_trainer()
    history = fit(trainer, None)
    for name, value in weights(trainer).items():
        np.testing.assert_allclose(value, weights(plain)[name], atol=1e-4)
    assert [(logs["epoch"], logs["step"]) for logs in history] == [(1, 5), (2, 10), (3, 15)]

    logits, measured = trainer.predict(loader(32, False)), trainer.evaluate(loader(32))
    assert measured["loss"] == pytest.approx(float(trainer.loss(logits, pangrad.tensor(LABELS))), abs=1e-5)
    assert measured["accuracy"] == np.mean(np.asarray(logits).argmax(1) == LABELS) > 0.9
    assert trainer.model.training


@pytest.mark.parametrize(
    ("loss", "scores"), [(nn.BCEWithLogitsLoss(), [0.0, 0.2, 0.4]), (nn.functional.mse_loss, [0.2, 0.6, 1.1])]
)
def test_the_loss_tells_the_metrics_whether_scores_are_logits(loss, scores):
    trainer = Trainer(nn.Identity(), loss, metrics={"accuracy": metrics.Accuracy()})
    assert trainer.evaluate([(np.float32(scores), np.float32([0, 1, 1]))])["accuracy"] == 1


def test_accumulation_equals_a_larger_batch():
    small, large = make_trainer(dropout=0, accumulate=2), make_trainer(dropout=0)
    first, second = small.fit(loader(32, False), 2), large.fit(loader(40, False), 2)  # 32 + 8 against 40
    assert first == [pytest.approx(logs, abs=1e-5) for logs in second]
    for name, value in weights(small).items():
        np.testing.assert_allclose(value, weights(large)[name], atol=1e-5)


def test_accumulation_and_evaluation_count_labels_as_the_loss_does():
    labels = np.where(np.arange(40) % 16 < 11, -100, LABELS)  # the first batch of 8 has none
    loss, results = nn.CrossEntropyLoss(pangrad.tensor([0.2, 3.0])), []
    for size in (8, 40):
        trainer, data = (
            make_trainer(dropout=0, loss=loss, accumulate=5),
            DataLoader(TensorDataset(INPUTS, labels), size),
        )
        trainer.metrics = {}
        results.append(trainer.fit(data, 2, validation=data))
    assert results[0] == [pytest.approx(logs, abs=1e-5) for logs in results[1]]


@pytest.mark.parametrize(
    ("name", "mode"), [("validation_RMSE", "min"), ("test_perplexity", "min"), ("answer_f1", "max"), ("map", "max")]
)
def test_a_monitor_knows_which_way_is_better(name, mode):
    assert EarlyStopping(name).mode == mode


def test_clipping_bounds_the_update():
    trainer = make_trainer(max_grad_norm=0.01)
    trainer.optimizer, trainer.schedule, before = optim.SGD(trainer.model.parameters(), 1), None, weights(trainer)
    trainer.fit(loader(), max_steps=1)
    moved = np.concatenate([(value - before[name]).ravel() for name, value in weights(trainer).items()])
    assert np.linalg.norm(moved) == pytest.approx(0.01, rel=1e-3)


@pytest.mark.parametrize(("number", "raised"), [(signal.SIGINT, KeyboardInterrupt), (signal.SIGTERM, SystemExit)])
@pytest.mark.parametrize("step", [7, 10])
def test_a_signal_saves_first(tmp_path, unbroken, number, raised, step):
    handler = signal.getsignal(number)
    with pytest.raises(raised):
        fit(make_trainer(After(step, lambda: signal.raise_signal(number))), tmp_path)
    assert saved_steps(tmp_path) == [5, step]
    assert signal.getsignal(number) is handler
    assert_resumes_exactly(tmp_path, unbroken)


def test_a_signal_that_also_kills_the_loader_saves_first(tmp_path, unbroken):
    def dying():
        yield next(iter(loader()))
        signal.raise_signal(signal.SIGTERM)
        raise RuntimeError("a worker died")

    with pytest.raises(SystemExit):
        make_trainer().fit(loader(), 3, validation=dying(), output=tmp_path)
    assert saved_steps(tmp_path) == [5]
    assert_resumes_exactly(tmp_path, unbroken)


def test_a_damaged_newest_checkpoint_is_named_and_the_one_before_is_used(tmp_path, unbroken):
    fit(make_trainer(), tmp_path, checkpoint_every=2)
    assert saved_steps(tmp_path) == [12, 14, 15]
    paths = RunFolder(tmp_path).list_checkpoints()
    paths[-1].write_bytes(paths[-1].read_bytes()[:-1] + b"?")
    paths[-2].write_bytes(b"")
    with pytest.warns(UserWarning, match=r"step-0+1[45]\.safetensors is .*Going back to step-0+12"):
        assert_resumes_exactly(tmp_path, unbroken)

    for path in RunFolder(tmp_path).list_checkpoints():
        path.write_bytes(b"")
    with pytest.raises(pangrad.DataError, match="No checkpoint is whole"):
        fit(make_trainer(), tmp_path)


def test_a_full_disk_loses_nothing(tmp_path, unbroken, monkeypatch):
    def no_space(descriptor):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    with monkeypatch.context() as patch, pytest.raises(OSError, match=r"No space.*intact.*step-0+8"):
        filling = After(7, lambda: patch.setattr(os, "fsync", no_space))
        fit(make_trainer(filling), tmp_path, checkpoint_every=2, keep_checkpoints=1)
    assert [path.name for path in (tmp_path / "checkpoints").iterdir()] == ["step-000000006.safetensors"]
    assert_resumes_exactly(tmp_path, unbroken)


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda loss: loss * float("inf"), "The loss is inf at step 8"),
        (lambda loss: loss + pangrad.sqrt(loss * 0), "0.weight is no longer finite after step 8"),  # only its gradient
    ],
)
def test_divergence_keeps_the_last_good_checkpoint(tmp_path, unbroken, spoil, message):
    def loss(outputs, labels):
        value = nn.functional.cross_entropy(outputs, labels)
        return spoil(value) if trainer.global_step == 7 else value

    trainer = make_trainer(loss=loss)
    with pytest.raises(NonFiniteError, match=rf"{message}.*last good checkpoint is .*step-0+7\."):
        fit(trainer, tmp_path, checkpoint_every=1)
    assert not (tmp_path / "model.safetensors").exists()
    assert_resumes_exactly(tmp_path, unbroken)


def test_a_second_run_is_refused_while_the_first_lives(tmp_path):
    take = "import fcntl; fcntl.lockf(lock, fcntl.LOCK_EX)"
    if sys.platform == "win32":
        take = "import msvcrt; msvcrt.locking(lock.fileno(), msvcrt.LK_LOCK, 1)"
    hold = f"lock = open('.lock', 'a'); {take}; print(flush=True); input()"
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-S", "-c", hold], cwd=tmp_path, **pipes) as first:
        first.stdout.readline()
        with pytest.raises(RunInUse, match="Another run"):
            fit(make_trainer(), tmp_path)
        first.kill()
    with pytest.raises(RunInUse):  # within one process too
        fit(make_trainer(After(1, lambda: fit(make_trainer(), tmp_path))), tmp_path)
    assert len(fit(make_trainer(), tmp_path)) == 3


@pytest.mark.parametrize("in_file", [False, True])
def test_the_best_weights_come_back_and_an_early_stop_is_final(tmp_path, in_file):
    def run():
        trainer = make_trainer()
        path = tmp_path / "best.safetensors" if in_file else None
        trainer.callbacks += [EarlyStopping(patience=2), KeepBest(trainer.model, path=path, restore=True)]
        history = trainer.fit(loader(), 9, validation=contrary, output=tmp_path)
        return [logs["validation_loss"] for logs in history], trainer.evaluate(contrary)["loss"]

    contrary = [(INPUTS[:8], 1 - LABELS[:8])]
    losses, final = run()
    assert (len(losses), final) == (3, losses[0])
    assert run() == (losses, final)


class Computed:
    """Not held in memory, and with noise that no seed of pangrad's reaches."""

    def __init__(self, labels):
        self.labels = labels

    def __len__(self):
        return len(self.labels)

    def __getitem__(self, index):
        return INPUTS[index] + np.random.default_rng().random(4, np.float32), self.labels[index]


def plain_fit(folder, epochs=2, data=None, rate=0.1, kind=optim.SGD, gamma=0.9, dropout=0.1, loss=None, **options):
    model = nn.Sequential(nn.Dropout(dropout), nn.Linear(4, 2))
    optimizer = kind(model.parameters(), rate)
    schedule = optim.lr_scheduler.ExponentialLR(optimizer, gamma)
    trainer = Trainer(model, loss or nn.CrossEntropyLoss(), optimizer, schedule=schedule, **options)
    trainer.fit(loader() if data is None else data, epochs, output=folder)
    return trainer


OVERRIDDEN = {
    "optimizer.lr was 0.1 and is now 0.001": {"rate": 0.001},
    "optimizer was 'SGD'": {"kind": optim.Adam},
    "schedule.gamma was 0.9": {"gamma": 0.5},
    "data.values changed": {"data": DataLoader(TensorDataset(INPUTS + 0.01, LABELS), 8, True)},
    "data.length was 40": {"data": DataLoader(TensorDataset(INPUTS[:9], LABELS[:9]), 8, True)},
    "data.seed was 0": {"data": DataLoader(TensorDataset(INPUTS, LABELS), 8, True, seed=1)},
}
TAKING_EFFECT = {
    "batch_size was 8": {"data": loader(4)},
    "model.0.p was 0.1": {"dropout": 0.5},
    "loss.label_smoothing was 0": {"loss": nn.CrossEntropyLoss(label_smoothing=0.1)},
    "max_grad_norm was None": {"max_grad_norm": 1},
}


@pytest.mark.parametrize("message", OVERRIDDEN | TAKING_EFFECT)
def test_a_changed_setting_takes_effect_or_is_refused(tmp_path, message):
    change = (OVERRIDDEN | TAKING_EFFECT)[message]
    plain_fit(tmp_path)
    before = {path: path.read_bytes() for path in tmp_path.rglob("*.*")}
    for epochs in (2, 3) if message in OVERRIDDEN else (2,):
        with pytest.raises(ValueError, match=message):
            plain_fit(tmp_path, epochs, **change)
    assert {path: path.read_bytes() for path in tmp_path.rglob("*.*")} == before
    for _ in range(2):
        assert plain_fit(tmp_path, 3, **({} if message in OVERRIDDEN else change)).loop.epoch == 3


@pytest.mark.parametrize(
    "make",
    [
        lambda labels: DataLoader(Computed(labels), 8, True),
        lambda labels: DataLoader(Computed(labels), 8, True, num_workers=1),
        lambda labels: DataLoader(Subset(TensorDataset(INPUTS, LABELS), np.flatnonzero(labels)[:9]), 8),
        lambda labels: [(INPUTS, labels)],
        lambda labels: iter([(INPUTS, labels)]),
    ],
    ids=["computed", "in a worker", "subset", "list", "stream"],
)
def test_new_data_of_any_kind_is_noticed(tmp_path, make):
    for _ in range(2):
        plain_fit(tmp_path, 1, make(LABELS))
    with pytest.raises(ValueError, match="changed"):
        plain_fit(tmp_path, 1, make(1 - LABELS))


def test_a_script_of_two_stages_resumes_in_the_second(tmp_path):
    def script(folder, *callbacks):
        trainer = make_trainer(*callbacks)
        trainer.fit(loader(), 1, output=folder)
        trainer.optimizer.param_groups[0]["lr"] = 0.001
        trainer.fit(DataLoader(TensorDataset(-INPUTS, LABELS), 8, True, seed=1), 3, output=folder)
        assert trainer.optimizer.param_groups[0]["lr"] == pytest.approx(0.001 * 0.98**10)
        return (folder / "model.safetensors").read_bytes()

    with pytest.raises(KeyboardInterrupt):
        script(tmp_path / "broken", After(7, lambda: signal.raise_signal(signal.SIGINT)))
    assert script(tmp_path / "broken") == script(tmp_path / "whole") == script(tmp_path / "whole")


def test_weights_that_were_set_between_two_fits_are_kept(tmp_path):
    results = []
    for folder in (None, tmp_path):
        trainer, data = make_trainer(), loader()
        trainer.fit(data, 1, output=folder)
        nn.init.zeros_(trainer.model[0].weight)
        results.append(trainer.fit(data, 2, output=folder))
    assert results[0] == results[1]


def test_a_checkpoint_without_settings_resumes_and_notices_a_new_rate(tmp_path):
    shutil.copytree(Path(__file__).parent / "files/trainer_v1", tmp_path, dirs_exist_ok=True)
    with pytest.raises(ValueError, match=r"initial_lr was 0\.1"):
        plain_fit(tmp_path, rate=0.001)
    assert plain_fit(tmp_path).global_step == 10


def test_a_second_interrupt_inside_an_update_saves_nothing(tmp_path, unbroken):
    trainer = make_trainer()
    step = trainer.schedule.step

    def interrupted_step():
        for _ in range(2 * (trainer.global_step == 6)):
            signal.raise_signal(signal.SIGINT)
        step()

    trainer.schedule.step = interrupted_step
    with pytest.raises(KeyboardInterrupt):
        fit(trainer, tmp_path)
    assert saved_steps(tmp_path) == [5]
    trainer.schedule.step = step
    fit(trainer, tmp_path)
    assert_resumes_exactly(tmp_path, unbroken)


def test_events_hold_each_epochs_logs(unbroken):
    (path,) = (unbroken / "events").iterdir()
    found = [(event.step, value.tag) for event in events.read_events(path) for value in event.summary.value]
    assert [step for step, tag in found if tag == "epoch/validation_accuracy"] == [5, 10, 15]


def test_warm_start_takes_what_fits(tmp_path, unbroken):
    saved = read_checkpoint(unbroken / "model.safetensors")
    model = nn.Sequential(nn.Linear(4, 8), nn.ReLU(), nn.Dropout(), nn.Linear(8, 3))
    with pytest.raises(pangrad.DataError, match=r"3.weight has shape \(2, 8\) in the file but \(3, 8\)"):
        load_weights(model, unbroken / "model.safetensors")
    loaded, skipped = warm_start(model, RunFolder(unbroken).list_checkpoints()[-1], only="weight")
    assert (loaded, sorted(skipped)) == (["0.weight"], ["0.bias", "3.bias", "3.weight"])
    np.testing.assert_array_equal(model.state_dict()["0.weight"], saved["0.weight"])

    save_weights(nn.Linear(1, 1), tmp_path / "other.safetensors")
    with pytest.raises(pangrad.DataError, match="No tensor"):
        warm_start(model, tmp_path / "other.safetensors")


@pytest.mark.parametrize("method", ["fit", "evaluate", "predict"])
@pytest.mark.parametrize("samples", [INPUTS, pangrad.asarray(INPUTS), TensorDataset(INPUTS, LABELS)])
def test_samples_do_not_pass_for_batches(method, samples):
    with pytest.raises(TypeError, match="Wrap it in a DataLoader"):
        getattr(make_trainer(), method)(samples)


def plain_trainer(model, loss=nn.functional.cross_entropy, parameters=None, **options):
    return Trainer(model, loss, optim.SGD(parameters or model.parameters(), 0.1), **options)


@pytest.mark.parametrize(("seed", "repeats"), [(None, False), (3, False), (None, True), (3, True)])
@pytest.mark.parametrize("stop", [5, 12])
def test_a_shuffled_pipeline_resumes_with_the_same_orders(tmp_path, seed, repeats, stop):
    class Crash(Callback):
        def on_step_begin(self, loop):
            if loop.step == stop:
                raise KeyError

    def fit(output, *callbacks):
        trainer = make_trainer(*callbacks)
        rows = Pipeline.from_slices((INPUTS, LABELS)).shuffle(seed=seed)
        noisy = rows.map(lambda row: (row[0] + pangrad.random.normal((4,)).numpy(), row[1])).batch(8)
        batches, length = (noisy.repeat(), 6) if repeats else (noisy, None)
        trainer.fit(batches, 4, steps_per_epoch=length, output=output, checkpoint_every=output and stop)
        return weights(trainer)

    with pytest.raises(KeyError):
        fit(tmp_path, Crash())
    np.testing.assert_equal(fit(tmp_path), fit(None))


def test_only_the_optimized_parameters_count_in_clipping():
    def head_after_fit(frozen):
        pangrad.manual_seed(0)
        model = nn.Sequential(nn.Linear(4, 4).requires_grad_(not frozen), nn.Linear(4, 2))
        plain_trainer(model, parameters=model[1].parameters(), max_grad_norm=0.1).fit(loader(), 2)
        return model[1].weight.detach().numpy()

    np.testing.assert_allclose(head_after_fit(False), head_after_fit(True), rtol=1e-5)


def test_a_plateau_schedule_follows_the_validation_loss_and_resumes(tmp_path):
    def rate_after(epochs, output=None):
        model = nn.Linear(4, 2)
        optimizer = optim.SGD(model.parameters(), 1.0)
        schedule = optim.lr_scheduler.ReduceLROnPlateau(optimizer, factor=0.5, patience=0, threshold=0.999)
        trainer = Trainer(model, nn.CrossEntropyLoss(), optimizer, schedule=schedule)
        trainer.fit(loader(), epochs, validation=loader(), output=output)
        return optimizer.param_groups[0]["lr"]

    assert [rate_after(2, tmp_path), rate_after(4, tmp_path), rate_after(4)] == [0.5, 0.125, 0.125]


def test_metrics_of_classes_see_what_the_loss_sees():
    scores = np.random.default_rng(0).normal(size=(2, 3, 3, 3)).astype(np.float32)
    labels = scores.argmax(1)
    labels[0, 0], labels[1, 1, 1] = 255, (labels[1, 1, 1] + 1) % 3
    matrix = metrics.ConfusionMatrix(3)
    measures = {"accuracy": metrics.Accuracy(), "first": matrix, "second": matrix}
    found = Trainer(nn.Identity(), nn.CrossEntropyLoss(ignore_index=255), metrics=measures).evaluate([(scores, labels)])
    assert (found["accuracy"], found["first"].sum()) == (14 / 15, 15)


def test_inputs_and_outputs_may_be_dicts():
    trainer = Trainer(lambda given: {"twice": 2 * given["x"], "more": (given["x"], None)}, nn.MSELoss())
    found = trainer.predict([({"x": INPUTS[:30]}, LABELS[:30]), ({"x": INPUTS[30:]}, LABELS[30:])])
    np.testing.assert_equal([found["twice"].numpy(), found["more"][0].numpy()], [2 * INPUTS, INPUTS])


def test_a_copy_of_a_trainer_trains_its_own_model():
    trainer = make_trainer()
    before, twin = weights(trainer), copy.deepcopy(trainer)
    twin.fit(loader())
    np.testing.assert_equal(weights(trainer), before)
    assert not np.array_equal(weights(twin)["0.weight"], before["0.weight"])


@pytest.mark.parametrize(
    ("options", "epochs", "message"),
    [
        ({"parameters": list(nn.Linear(4, 2).parameters())}, 1, "none of this model's parameters"),
        ({"max_grad_norm": 0}, 1, "must be positive"),
        ({"loss": nn.CrossEntropyLoss}, 1, "Give an instance"),
        ({"metrics": [metrics.Accuracy()]}, 1, "by name"),
        ({"metrics": {"loss": metrics.Accuracy()}}, 1, "can't be called 'loss'"),
        ({"callbacks": [type("Mine", (Callback,), {"on_batch_end": print})()]}, 1, "Name it on_step_end"),
        ({}, 1.5, "whole number"),
    ],
)
def test_settings_that_would_mislead_are_refused(options, epochs, message):
    with pytest.raises((TypeError, ValueError), match=message):
        plain_trainer(nn.Linear(4, 2), **options).fit(loader(), epochs)


def test_a_loop_of_ones_own_resumes_from_a_checkpoint(tmp_path):
    first, second = make_trainer(dropout=0), make_trainer(dropout=0)
    first.fit(loader(shuffle=False))
    names = ("model", "optimizer", "schedule")
    train.save_checkpoint({name: getattr(first, name).state_dict() for name in names}, tmp_path / "state")
    for name, state in train.load_checkpoint(tmp_path / "state").items():
        getattr(second, name).load_state_dict(state)
    for trainer in (first, second):
        trainer.fit(loader(shuffle=False))
    np.testing.assert_equal(weights(first), weights(second))


@pytest.mark.parametrize("name", ["run", "weights.pth", "weights.npz"])
def test_weights_come_from_a_run_or_any_format(tmp_path, name):
    trained, fresh = make_trainer(), make_trainer()
    trained.fit(loader(), output=tmp_path / "run")
    if name != "run":
        pangrad.save(trained.model.state_dict(), tmp_path / name)
    load_weights(fresh.model, tmp_path / name)
    np.testing.assert_equal(weights(fresh), weights(trained))


def test_the_first_releases_pickles_train_on(tmp_path):
    model, optimizer, schedule, batches = pickle.loads((Path(__file__).parent / "files/parts_v1.pkl").read_bytes())
    Trainer(model, nn.CrossEntropyLoss(), optimizer, schedule=schedule).fit(batches, 4, output=tmp_path)
    assert schedule.last_epoch == 8 and optimizer.param_groups[0]["lr"] < 0.01
