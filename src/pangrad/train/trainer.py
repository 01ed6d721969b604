"""The native Trainer: a model, a loss and an optimizer on the one loop."""

from __future__ import annotations

import functools
import math
import os
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from pathlib import Path
from typing import Any

import numpy as np

from pangrad import distributed, ops
from pangrad.core import dtypes
from pangrad.core.device import CPU, Device, as_device, get_default_device
from pangrad.core.errors import DataError, NonFiniteError, UnsupportedError
from pangrad.core.host import peek
from pangrad.core.tensor import BaseTensor
from pangrad.core.trees import map_tensors, mapped
from pangrad.data import Dataset, IterableDataset
from pangrad.data.frames import is_frame
from pangrad.data.placing import moved
from pangrad.data.samplers import require_count
from pangrad.graph.jit import jit
from pangrad.nn import tree
from pangrad.nn.hosting import Host, as_input, as_module, with_penalties
from pangrad.ops.signatures import DeviceLike
from pangrad.optim import Optimizer, clip_grad_norm_
from pangrad.optim.lr_scheduler import LRScheduler, ReduceLROnPlateau
from pangrad.train import settings
from pangrad.train.callbacks import Evaluation, Monitor
from pangrad.train.checkpointing import Checkpointer, random_state, set_random_state
from pangrad.train.fingerprints import checksum
from pangrad.train.folder import RunFolder
from pangrad.train.loop import Callback, Logs, Loop
from pangrad.train.losses import is_mean_of_samples, scored_labels, takes_logits
from pangrad.train.metrics import OF_CLASSES, Deciding, Mean, Measure, Metric, as_metric
from pangrad.train.registry import SettingError
from pangrad.train.reporting import History, ProgressBar, TensorBoard
from pangrad.train.sharing import Dealer, Part, as_tensor, gather_scores, of_whole_batch, working_on
from pangrad.train.weights import save_weights, to_arrays, to_tensors

_STATE_VERSION = 1
_FOREIGN_HOOKS = {  # other frameworks' names, and this loop's
    "on_batch_begin": "on_step_begin", "on_train_batch_begin": "on_step_begin", "on_train_begin": "on_run_begin",
    "on_batch_end": "on_step_end", "on_train_batch_end": "on_step_end", "on_train_end": "on_run_end",
}  # fmt: skip
PRECISIONS = ("float32", "bfloat16")


class Trainer:
    """Trains `model` on batches `(*inputs, targets)`, to lower `loss(model(*inputs), targets)`, a mean over the batch.

    `schedule` is stepped after every update, or if it is a `ReduceLROnPlateau` after every evaluation. `metrics` are
    measured in evaluation; a plain function among them is called once, with all the outputs and all the targets. An
    update takes the gradient of `accumulate` batches, scaled down to `max_grad_norm` if it is longer.

    In a job of several ranks, each works on a share of every batch. Without `sync_batch_norm`, batch normalization
    sees only that share, which is quicker but makes the result depend on the number of ranks.

    The model and the loss are moved to `device`, and each batch to where the model lies. On a GPU, the `precision`
    "bfloat16" runs them under `autocast`.
    """

    def __init__(
        self,
        model: object,
        loss: Callable[[Any, Any], BaseTensor],
        optimizer: Optimizer | None = None,
        *,
        schedule: LRScheduler | None = None,
        metrics: Mapping[str, Metric | Measure] | None = None,
        callbacks: Sequence[Callback] = (),
        accumulate: int = 1,
        max_grad_norm: float | None = None,
        sync_batch_norm: bool = True,
        device: DeviceLike = None,
        precision: str = "float32",
    ) -> None:
        if isinstance(loss, type):
            raise TypeError(f"The loss is a class. Give an instance: {loss.__name__}().")
        if not isinstance(metrics, Mapping | None):
            raise TypeError("Give the metrics by name, as in metrics={'accuracy': Accuracy()}.")
        if max_grad_norm is not None and not max_grad_norm > 0:
            raise ValueError(f"max_grad_norm must be positive, or None for no limit, not {max_grad_norm}.")
        self.model, self.loss, self.schedule = as_module(model), loss, schedule
        self.optimizer: Any = optimizer  # `fit` refuses None, so that its callbacks needn't ask
        self._hosts = [member for _, member in tree.named_modules(self.model) if isinstance(member, Host)]
        self.precision = precision
        self._device: Device | None = None  # where batches go; None leaves them as they come
        target = tree.device_of(self.model) or get_default_device() if device is None else as_device(device)
        require_precision(precision, target)
        if device is not None or target is not CPU:
            self._device = target
        if device is not None:
            for part in (self.model, loss):
                if isinstance(part, tree.BaseModule):
                    tree.move(part, target)
        self.metrics = {name: as_metric(name, metric) for name, metric in (metrics or {}).items()}
        self.callbacks = [_checked_callback(callback) for callback in callbacks]
        self.accumulate, self.max_grad_norm = require_count("accumulate", accumulate), max_grad_norm
        self.sync_batch_norm = sync_batch_norm
        self._group = distributed.world()
        self._dealer = Dealer(self._group, self.loss)
        self.loop = Loop(self._step)
        self._history, self._train_loss = History(), _TrainLoss()
        self._folder: RunFolder | None = None
        self._given, self._stages = settings.GivenSettings(self._settings), settings.Stages([{}])
        self._finished_in: Path | None = None  # the folder of the last fit, if that ended well
        self._notes_first_batch = False
        self._last_own_step = 0  # the last that was made here, not loaded
        self._record_steps()

    def _record_steps(self) -> None:
        self._update, self._score, self._forward = jit(self._run_update), jit(self._run_score), jit(self._run_forward)

    def __setstate__(self, state: Mapping[str, object]) -> None:
        vars(self).update(state)
        self._record_steps()  # a copy's must not be the original's, which would train the original's model

    @property
    def global_step(self) -> int:
        """The number of updates made."""
        return self.loop.step

    def fit(
        self,
        data: Iterable[object],
        epochs: int | None = None,
        *,
        max_steps: int | None = None,
        steps_per_epoch: int | None = None,
        validation: Iterable[object] | None = None,
        validation_name: str = "validation",
        evaluate_every: int = 1,
        output: str | os.PathLike[str] | RunFolder | None = None,
        checkpoint_every: int | None = None,
        keep_checkpoints: int = 3,
        progress: bool = True,
    ) -> list[Logs]:
        """Train until `epochs` or `max_steps` are done in all (one more epoch by default); return each epoch's logs.

        With an `output` folder, the run resumes from the newest checkpoint there, saves one after each epoch and every
        `checkpoint_every` steps, and writes metrics, TensorBoard events and the final weights. A setting that
        differs from that run's either takes effect or is refused.
        """
        _require_batches(data, validation)
        if self.optimizer is None:
            raise ValueError("fit needs an optimizer: Trainer(model, loss, optimizer).")
        if checkpoint_every is not None and output is None:
            raise ValueError("checkpoint_every needs an output folder to save in.")
        for name, total in (("epochs", epochs), ("max_steps", max_steps)):
            if total is not None and not (total >= 0 and (total == math.inf or total % 1 == 0)):
                raise ValueError(f"{name} must be a whole number, not {total!r}.")
        if epochs is None and max_steps is None:
            epochs = self.loop.epoch + 1
        callbacks: list[Callback] = [self._train_loss]
        if validation is not None:
            callbacks.append(Evaluation(functools.partial(self.evaluate, validation), validation_name, evaluate_every))
        if isinstance(self.schedule, ReduceLROnPlateau):
            callbacks.append(_Plateau(self.schedule, f"{'train' if validation is None else validation_name}_loss"))
        reports = self._group.rank == 0
        callbacks += [*([ProgressBar()] if progress and reports else []), *self.callbacks, self._history]
        self._dealer = Dealer(self._group, self.loss)

        def describe() -> settings.Settings:
            pace = {"steps_per_epoch": steps_per_epoch, "has validation": validation is not None}
            described = settings.describe_data("data", data) | settings.describe_data("validation", validation)
            return self._given.get() | settings.describe_batches(data) | pace | described

        def is_done(counters: Mapping[str, int]) -> bool:
            return any(total is not None and counters[name] >= total for name, total in totals.items())

        totals = {"epoch": epochs, "step": max_steps}
        with self._given.unaffected(), self._writing_to(output) as (folder, carries_on):
            if folder is not None:
                saver = Checkpointer(folder, self._checked_state, checkpoint_every, keep_checkpoints)
                callbacks += [TensorBoard(folder.events), saver] if reports else [saver]
                # `pangrad train` brings a RunFolder, and has compared the settings of its run.json.
                wanted = {} if isinstance(output, RunFolder) else self._group.on_first_rank(describe)
                if not self._resume(folder, wanted, data, is_done, carries_on=carries_on):
                    return list(self._history.records)
            with self._mode(training=True), self._dealer.dealing(data):
                self._follow_first_rank(weights=True)
                self.loop.run(
                    data,
                    callbacks,
                    epochs=epochs,
                    max_steps=max_steps,
                    steps_per_epoch=steps_per_epoch,
                    batches_per_step=self.accumulate,
                )
                self._follow_first_rank()
                self._require_finite_weights()
            if folder is not None:
                self._group.on_first_rank(lambda: save_weights(self.model, folder.weights))
        return list(self._history.records)

    def evaluate(self, data: Iterable[object]) -> Logs:
        """The mean loss over all samples, and each metric."""
        _require_batches(data)
        mean_loss = Mean()
        measured = {id(metric): metric for metric in self.metrics.values()}.values()  # one may have two names
        for metric in measured:
            metric.reset()
            if isinstance(metric, Deciding):
                metric.expect_logits(takes_logits(self.loss))
        dealer, is_empty = Dealer(self._group, self.loss), True
        self._follow_first_rank(weights=True)
        with self._mode(training=False), ops.no_grad(), dealer.dealing(data):
            for batch in data:
                (fields, share), is_empty = dealer.take(batch), False
                own_outputs, own_loss = self._score((self._placed(fields), share))
                own_outputs, own_targets = self._for_metrics((own_outputs, fields[-1]))
                scores = gather_scores((own_outputs, own_targets, ops.item(own_loss)), share, self._group)
                for outputs, targets, loss, count in scores:
                    if count:
                        mean_loss.update(loss, count)
                    for metric in measured:
                        of_classes = type(metric) in OF_CLASSES
                        metric.update(
                            *(scored_labels(self.loss, outputs, targets) if of_classes else (outputs, targets))
                        )
        if is_empty:
            raise DataError("The data to evaluate on gave no batches. It is empty, or a generator that is used up.")
        return {"loss": mean_loss.compute(), **{name: metric.compute() for name, metric in self.metrics.items()}}

    def predict(self, data: Iterable[object]) -> Any:
        """The model's outputs for all batches, joined. A batch is one input, or `(*inputs, targets)` as in `fit`."""
        _require_batches(data)
        outputs = []
        with self._mode(training=False), ops.no_grad():
            for batch in data:
                inputs = (batch[:-1] or batch) if isinstance(batch, list | tuple) else [batch]
                outputs.append(self._forward(self._placed([as_tensor(x) for x in inputs])))
        if not outputs:
            raise DataError("The data to predict from gave no batches.")
        joined = mapped(_joined, *outputs)
        return tuple(joined) if isinstance(joined, list) else joined

    def state_dict(self) -> dict[str, Any]:
        """Everything that the rest of the run depends on, as arrays and plain values."""
        return {
            "version": _STATE_VERSION,
            **{name: to_arrays(part.state_dict()) for name, part in self._parts().items()},
            "callbacks": {name: to_arrays(callback.state_dict()) for name, callback in self._named_callbacks().items()},
            "loop": self.loop.state_dict(),
            "random": random_state(),
        }

    def load_state_dict(self, state: Mapping[str, Any]) -> None:
        if state.get("version") != _STATE_VERSION:
            raise DataError(f"The trainer's state has version {state.get('version')}; only {_STATE_VERSION} is known.")
        parts = self._parts()
        for name in ("optimizer", "schedule"):
            if (name in state) != (name in parts):
                have, lack = ("checkpoint", "trainer") if name in state else ("trainer", "checkpoint")
                raise DataError(f"Can't resume: the {have} has the {name}'s state, but the {lack} has no {name}.")
        with self._given.unaffected():
            for name, part in parts.items():
                if state[name] is not None:  # a finished run's optimizer and schedule start afresh
                    part.load_state_dict(to_tensors(state[name]))
        for name, callback in self._named_callbacks().items():
            if name in state["callbacks"]:
                callback.load_state_dict(state["callbacks"][name])
        self.loop.load_state_dict(state["loop"])
        set_random_state(state["random"])

    def _parts(self) -> dict[str, Any]:
        parts = {"model": self.model, "optimizer": self.optimizer, "schedule": self.schedule}
        return {name: part for name, part in parts.items() if part is not None}

    def _named_callbacks(self) -> dict[str, Callback]:
        """By class and not by place, so that adding a callback doesn't hand it another's state."""
        named: dict[str, Callback] = {"history": self._history, "train_loss": self._train_loss}
        for callback in self.callbacks:
            name = type(callback).__name__
            while name in named:
                name += "+"
            named[name] = callback
        return named

    def _placed(self, fields: list[object]) -> list[object]:
        return fields if self._device is None else moved(fields, self._device)

    def _for_metrics(self, scored: tuple[object, object]) -> tuple[object, object]:
        """Metrics count on the host, so one copy serves them all."""
        return moved(scored, CPU) if self.metrics and self._device is not None else scored

    def _step(self, batch: Any) -> dict[str, float]:
        if self._notes_first_batch:
            self._notes_first_batch = False
            self._stages.go_on_with(_first_batch(batch if self.accumulate == 1 else batch[0]))
        if self.accumulate == 1:
            parts = [self._dealer.take(batch, weighed=False)]
        else:
            parts = [self._dealer.take(one) for one in batch]
            parts = [part for part in parts if part[1].mass] or parts  # a batch of ignored labels has no mean
        if self._device is not None:
            parts = [(self._placed(fields), share) for fields, share in parts]
        samples = sum(share.total for _, share in parts)
        loss = ops.item(self._update(parts, sum(share.mass for _, share in parts) or 1))
        if not math.isfinite(loss):
            raise self._diverged(f"The loss is {loss} at step {self.loop.step + 1}")
        if self.schedule is not None and not isinstance(self.schedule, ReduceLROnPlateau):
            self.schedule.step()
        self._train_loss.mean.update(loss, samples)
        self._last_own_step = self.loop.step + 1
        return {"loss": loss}

    def _run_update(self, parts: list[Part], mass: float) -> BaseTensor:
        self.optimizer.zero_grad()
        total: Any = None
        for fields, share in parts:
            loss = self._run_score((fields, share))[1]
            if len(parts) > 1 or self._group.size > 1:
                loss = loss * (share.weight * share.mass / mass)
            ops.backward(loss)
            total = ops.detach(loss) if total is None else total + ops.detach(loss)
        if self._group.size > 1:
            distributed.reduce_gradients(self._trained(), "sum")
            total = distributed.all_reduce(total)
        if self.max_grad_norm is not None:
            clip_grad_norm_(self._optimized, self.max_grad_norm)
        if not any(x._grad is not None for x in self._optimized):
            self._require_own_optimizer()
        self.optimizer.step()
        self.optimizer.zero_grad()  # those that outlive the recorded step would have to be kept in memory
        return total

    @property
    def _optimized(self) -> list[BaseTensor]:
        """They may be only some of the model's parameters, and some of the loss's."""
        if not hasattr(self.optimizer, "param_groups"):
            return list(self.model.parameters())
        return [x for group in self.optimizer.param_groups for x in group["params"]]

    def _require_own_optimizer(self) -> None:
        if {*map(id, self._optimized)}.isdisjoint(map(id, self.model.parameters())):
            raise ValueError(
                "The optimizer holds none of this model's parameters, so nothing would be learned. "
                "Make it after the model, from model.parameters()."
            )

    def _run_score(self, part: Part) -> tuple[object, BaseTensor]:
        fields, share = part
        with working_on(share, self._group, sync_batch_norm=self.sync_batch_norm):
            outputs = self._run_forward(fields[:-1])
        scored = outputs, fields[-1]
        if not share.whole and not is_mean_of_samples(self.loss):
            scored = of_whole_batch(scored, share, self._group)
        with self._at_precision():
            loss = self.loss(*scored)
        return outputs, with_penalties(loss, self._hosts)

    def _trained(self) -> list[BaseTensor]:
        return list({id(x): x for x in (*self.model.parameters(), *self._optimized)}.values())

    def _follow_first_rank(self, *, weights: bool = False) -> None:
        """Buffers may drift apart as the ranks train. Weights and random streams differ only if they started so."""
        if self._group.size == 1:
            return
        distributed.broadcast_in_place([*(self._trained() if weights else ()), *self.model.buffers()])
        if weights:
            set_random_state(self._group.broadcast_object(random_state()))

    def _run_forward(self, inputs: list[object]) -> BaseTensor:
        with self._at_precision():
            outputs = self.model(*[as_input(self.model, x) for x in inputs])
        return outputs if self.precision == "float32" else map_tensors(_widened, outputs)

    def _at_precision(self) -> AbstractContextManager[None]:
        return nullcontext() if self.precision == "float32" else ops.autocast(self.precision)

    @contextmanager
    def _mode(self, *, training: bool) -> Iterator[None]:
        """Each layer gets its own mode back, so one that a callback froze stays frozen after an evaluation."""
        if (device := tree.device_of(self.model)) is not None and (device is not CPU or self._device is not None):
            require_precision(self.precision, device)
            self._device = device  # the model may have moved since the last call
        before = [(module, module.training) for module in self.model.modules()]
        self.model.train(training)
        try:
            yield
        finally:
            for module, mode in before:
                module.training = mode

    @contextmanager
    def _writing_to(self, output: str | os.PathLike[str] | RunFolder | None) -> Iterator[tuple[RunFolder | None, bool]]:
        """The locked folder, and whether this trainer's last fit ended there."""
        self._folder = folder = output if output is None or isinstance(output, RunFolder) else RunFolder(output)
        self._history.path = folder.metrics if folder and self._group.rank == 0 else None
        before, self._finished_in, self._notes_first_batch = self._finished_in, None, False
        if folder is None:
            yield None, False
            return
        with folder.locked():
            yield folder, before == folder.path.resolve()
        self._finished_in = folder.path.resolve()

    def _settings(self) -> settings.Settings:
        watching = {name: one for name, one in self._named_callbacks().items() if isinstance(one, Monitor)}
        return {
            "optimizer": type(self.optimizer).__name__,
            **settings.describe_groups(getattr(self.optimizer, "param_groups", ())),
            **settings.describe_schedule(self.schedule),
            **settings.describe_model(self.model),
            **settings.describe_loss(self.loss),
            **{f"monitor.{name}": f"{one.mode} {one.monitor}" for name, one in watching.items()},
            "accumulate": self.accumulate,
            "max_grad_norm": self.max_grad_norm,
        }

    def _resume(
        self,
        folder: RunFolder,
        wanted: settings.Settings,
        data: Iterable[object],
        is_done: Callable[[Mapping[str, int]], bool],
        *,
        carries_on: bool,
    ) -> bool:
        """Take up the folder's run with the `wanted` settings. False if this fit is a stage that the run has left."""
        state = self._group.on_first_rank(folder.load_checkpoint)
        is_stream = bool(wanted) and "data.length" not in wanted
        if state is None:
            self._stages, self._notes_first_batch = settings.Stages([wanted]), is_stream and not self.loop.step
            return True
        moved = self.schedule is not None or bool(self.callbacks)
        stages = settings.Stages(state.get("stages") or [settings.implied_settings(state, rates_moved=moved)])
        carries_on = carries_on and state["loop"]["step"] == self.loop.step
        done = is_done(state["loop"]) or (state.get("stopped", False) and not carries_on)
        if is_stream and is_done(state["loop"]) and not state["loop"]["in_epoch"] and not self.loop.step:
            wanted = wanted | _first_batch(next(iter(data), None))  # no batch of it is needed any more
        changed = settings.differences(stages.last, wanted)
        is_past = bool(changed) and done and any(not settings.differences(stage, wanted) for stage in stages)
        refused = [text for key, text in changed.items() if done or not (carries_on or settings.may_change(key))]
        if refused and not is_past:
            raise SettingError(
                f"{folder.path} holds a {'finished ' * done}run with other settings: {'; '.join(refused[:5])}. "
                "Repeat them to resume, or choose another output. To start from that run's weights, first call "
                f"train.load_weights(model, {str(folder.list_checkpoints()[-1])!r})."
            )
        if is_past or not carries_on or not (changed or self._last_own_step == self.loop.step):
            self.load_state_dict(state)
        elif not changed:  # the trainer holds that state, and what the user has since done to the model must stay
            self.loop.load_state_dict(state["loop"])
        if not is_past:
            stages.go_on_with(wanted)
        self._stages = stages
        return not is_past

    def _checked_state(self) -> dict[str, object]:
        self._require_finite_weights()
        return {**self.state_dict(), "stages": self._stages.changes, "stopped": self.loop.stopping}

    def _require_finite_weights(self) -> None:
        """A finite loss can have a gradient that isn't. Buffers may hold infinities on purpose, as masks do."""
        spoiled = [name for name, x in self.model.named_parameters() if not np.isfinite(peek(x)).all()]
        spoiled += [name for name, x in self.model.named_buffers() if np.isnan(peek(x)).any()]
        if spoiled:
            raise self._diverged(f"{spoiled[0]} is no longer finite after step {self.loop.step}")

    def _diverged(self, finding: str) -> NonFiniteError:
        checkpoints = self._folder.list_checkpoints() if self._folder else []
        kept = f" The last good checkpoint is {checkpoints[-1]}." if checkpoints else ""
        return NonFiniteError(f"{finding}, so training stopped.{kept} Lower the learning rate, or check the data.")


def require_precision(precision: str, device: Device) -> None:
    if precision not in PRECISIONS:
        raise ValueError(f"The precision is 'float32' or 'bfloat16', not {precision!r}.")
    if precision != "float32" and device is CPU:
        raise UnsupportedError(f"The precision {precision} is for GPUs. On the CPU, leave it out.")


def _checked_callback(callback: Callback) -> Callback:
    if isinstance(callback, type):
        raise TypeError(f"The callback {callback.__name__} is a class. Give an instance.")
    kind = type(callback)
    for foreign, own in _FOREIGN_HOOKS.items():
        if hasattr(kind, foreign) and getattr(kind, own, None) is getattr(Callback, own):
            raise TypeError(f"{kind.__name__}.{foreign} would never be called. Name it {own}.")
    return callback


def _first_batch(batch: object) -> settings.Settings:
    """All that is known of a stream."""
    return {"the first batch": settings.summed(checksum(batch))}


def _joined(*parts: BaseTensor | None) -> BaseTensor | None:
    """One output of the model, from all batches."""
    given = [part for part in parts if part is not None]
    return ops.concat(given) if given else None


def _widened(x: BaseTensor) -> BaseTensor:
    return ops.astype(x, dtypes.float32) if ops.dtype(x) == dtypes.bfloat16 else x


def _require_batches(*sources: object) -> None:
    """These can be iterated too, but each of their samples would pass for a batch."""
    for data in sources:
        is_samples = isinstance(data, np.ndarray | BaseTensor | Dataset) or is_frame(data)
        if is_samples and not isinstance(data, IterableDataset):
            raise TypeError(f"The Trainer needs batches, but got {type(data).__name__}. Wrap it in a DataLoader.")


class _Plateau(Callback):
    """Tells the schedule each epoch's loss, where that was measured."""

    def __init__(self, schedule: ReduceLROnPlateau, monitor: str) -> None:
        if schedule.mode != "min":
            raise ValueError("The Trainer tells ReduceLROnPlateau the loss, so its mode must be 'min'.")
        self.schedule, self.monitor = schedule, monitor

    def on_epoch_end(self, loop: Loop) -> None:
        if self.monitor in loop.logs:
            self.schedule.step(loop.logs[self.monitor])


class _TrainLoss(Callback):
    """The epoch's mean loss, by sample."""

    def __init__(self) -> None:
        self.mean = Mean()

    def on_epoch_begin(self, loop: Loop) -> None:
        self.mean.reset()

    def on_epoch_measure(self, loop: Loop) -> None:
        loop.logs["train_loss"] = self.mean.compute()

    def state_dict(self) -> dict[str, object]:
        return self.mean.state_dict()

    def load_state_dict(self, state: Mapping[str, object]) -> None:
        self.mean.load_state_dict(state)
