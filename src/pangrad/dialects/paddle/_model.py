"""The high-level `Model`, on the engine's training loop."""

from __future__ import annotations

import functools
import inspect
import math
import os
from collections.abc import Callable, Iterable, Mapping, Sequence, Sized
from typing import TYPE_CHECKING, Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from pangrad import distributed, ops, train
from pangrad.core import dtypes
from pangrad.core.errors import DataError
from pangrad.core.recording import recorded
from pangrad.dialects.paddle import callbacks as hooks
from pangrad.dialects.paddle import jit
from pangrad.dialects.paddle._files import load, save
from pangrad.dialects.paddle._summary import Sizes, summary
from pangrad.dialects.paddle._tensor import Parameter, Tensor, to_tensor
from pangrad.dialects.paddle.amp import GradScaler, auto_cast
from pangrad.dialects.paddle.autograd import listed
from pangrad.dialects.paddle.distributed import DataParallel
from pangrad.dialects.paddle.io import DataLoader, Dataset, DistributedBatchSampler, IterableDataset
from pangrad.dialects.paddle.nn._base import Layer, misfits
from pangrad.dialects.paddle.static import InputSpec
from pangrad.ops.autograd import with_grad_mode
from pangrad.ops.signatures import DTypeLike

if TYPE_CHECKING:
    from pangrad.dialects.paddle.callbacks import Logs
    from pangrad.dialects.paddle.metric import Metric
    from pangrad.dialects.paddle.optimizer._base import Optimizer

Values: TypeAlias = ArrayLike | Sequence[ArrayLike]  # a batch of one input, or of each
Specs: TypeAlias = InputSpec | Sequence[InputSpec] | Mapping[str, InputSpec]
Data: TypeAlias = Dataset[object] | Iterable[object]  # samples, or else batches
Callbacks: TypeAlias = hooks.Callback | Sequence[hooks.Callback]

_CASTING_OPTIONS = ("level", "dtype", "custom_white_list", "custom_black_list", "use_promote")


def _tensors(values: Values | None) -> list[Tensor]:
    return [x if isinstance(x, Tensor) else to_tensor(x) for x in listed(values)]


def _fields(batch: Any) -> list[Any]:
    if isinstance(batch, Mapping):
        batch = [batch[key] for key in sorted(batch)]
    return [field for part in batch for field in _fields(part)] if isinstance(batch, list | tuple) else [batch]


def _loader(data: Data | None, **options: Any) -> Any:
    return DataLoader(data, **options) if isinstance(data, Dataset) else data


def _training_loader(data: Any, num_workers: int, **batching: Any) -> Any:
    """Each rank takes its share of a dataset, in batches of the full size. The order depends on the epoch alone."""
    if isinstance(data, Dataset) and isinstance(data, Sized) and not isinstance(data, IterableDataset):
        return DataLoader(data, batch_sampler=DistributedBatchSampler(data, **batching), num_workers=num_workers)
    return _loader(data, num_workers=num_workers, **batching)


def _length(loader: Any, limit: int | None = None) -> int | None:
    try:
        return len(loader) if limit is None else min(len(loader), limit)
    except TypeError:  # a stream
        return limit


class _Events(NamedTuple):
    """The callbacks' methods for one kind of run."""

    begin: str
    end: str
    batch_begin: str
    batch_end: str


_EVENTS = {
    "train": _Events("on_train_begin", "on_train_end", "on_train_batch_begin", "on_train_batch_end"),
    "eval": _Events("on_eval_begin", "on_eval_end", "on_eval_batch_begin", "on_eval_batch_end"),
    "predict": _Events("on_predict_begin", "on_predict_end", "on_predict_batch_begin", "on_predict_batch_end"),
}


class _Run(train.Callback):
    """Passes over data in one mode (train, eval or predict), told to Paddle's callbacks."""

    def __init__(
        self, model: Model, mode: str, callbacks: list[hooks.Callback], step: Callable[[list[Tensor]], Logs]
    ) -> None:
        self.model, self.mode, self.callbacks = model, mode, callbacks
        self.loop = train.Loop(lambda batch: step(_fields(batch)))
        self.events = _EVENTS[mode]
        self.logs: Logs = {}

    def tell(self, event: str, *args: object) -> None:
        for callback in self.callbacks:
            getattr(callback, event)(*args)

    def once(self, loader: Iterable[object], limit: int | None = None) -> Logs:
        self.tell(self.events.begin, {"steps": _length(loader, limit), "metrics": self.model._log_names()})
        self.loop.run(loader, [self], max_steps=limit)
        self.tell(self.events.end, self.logs)
        return self.logs

    def on_epoch_begin(self, loop: train.Loop) -> None:
        self.logs = {}
        for metric in self.model._metrics:
            metric.reset()

    def on_step_begin(self, loop: train.Loop) -> None:
        self.tell(self.events.batch_begin, loop.epoch_step, self.logs)

    def on_step_end(self, loop: train.Loop) -> None:
        self.logs |= {**loop.outputs, "step": loop.epoch_step - 1, "batch_size": len(_fields(loop.batch)[0])}
        self.tell(self.events.batch_end, loop.epoch_step - 1, self.logs)


class _Fit(_Run):
    validate: Callable[[int], None]

    def on_epoch_begin(self, loop: train.Loop) -> None:
        super().on_epoch_begin(loop)
        self.tell("on_epoch_begin", loop.epoch, None)

    def on_epoch_end(self, loop: train.Loop) -> None:
        self.tell("on_epoch_end", loop.epoch - 1, self.logs)
        self.validate(loop.epoch - 1)
        if self.model.stop_training:
            loop.stop()


class Model:
    """A network with loops to train, evaluate and apply it.

    model = Model(network)
    model.prepare(Adam(parameters=model.parameters()), CrossEntropyLoss(), Accuracy())
    model.fit(train_set, test_set, batch_size=64, epochs=5)
    """

    def __init__(self, network: Layer, inputs: Specs | None = None, labels: Specs | None = None) -> None:
        self.network, self.stop_training, self.mode = network, False, "train"
        self._inputs, self._labels = _fields(listed(inputs)), _fields(listed(labels))
        self._seen_shapes: list[tuple[int, ...]] = []
        self.prepare()

    def prepare(
        self,
        optimizer: Optimizer | None = None,
        loss: Callable[..., Tensor | Sequence[Tensor]] | None = None,
        metrics: Metric | Sequence[Metric] | None = None,
        amp_configs: str | Mapping[str, object] | None = None,
    ) -> None:
        """Choose the optimizer, the loss and the metrics.

        `amp_configs` is a level, or the options of `auto_cast` and `GradScaler`. On a CPU it changes nothing.
        """
        options: dict[str, Any] = (
            {**amp_configs} if isinstance(amp_configs, Mapping) else {"level": amp_configs or "O0"}
        )
        options.pop("use_fp16_guard", None)  # for static graphs
        self._casting = {key: options.pop(key) for key in _CASTING_OPTIONS if key in options}
        self._scaler = GradScaler(self._casting.get("level") != "O0", **options)
        self._optimizer, self._loss, self._metrics = optimizer, loss, listed(metrics)
        self._replica = DataParallel(self.network) if optimizer is not None and distributed.size() > 1 else None

    def parameters(self, *args: bool, **kwargs: bool) -> list[Parameter]:
        return self.network.parameters(*args, **kwargs)

    def summary(self, input_size: Sizes | None = None, dtype: DTypeLike = None) -> dict[str, int]:
        return summary(self.network, input_size or self._inputs or self._seen_shapes, dtype)

    def _forward(self, mode: str, inputs: Values) -> list[Tensor]:
        self.mode, inputs = mode, _tensors(inputs)
        self._seen_shapes = [ops.shape(x) for x in inputs]
        if mode == "train":
            self.network.train()
        else:
            self.network.eval()
        network = self.network if self._replica is None else self._replica
        if mode != "train" or not self._scaler.is_enable():
            return listed(network(*inputs))
        with auto_cast(**self._casting):
            outputs = listed(network(*inputs))
        return [ops.astype(x, dtypes.working(ops.dtype(x)), copy=False) for x in outputs]

    def _losses(self, mode: str, inputs: Values, labels: list[Tensor]) -> tuple[list[Tensor], list[Tensor]]:
        """And the outputs."""
        outputs = self._forward(mode, inputs)
        return [] if self._loss is None else listed(self._loss(*outputs, *labels)), outputs

    def _results(self, losses: list[Tensor], outputs: list[Tensor], labels: list[Tensor]) -> Any:
        values = []
        for metric in self._metrics:
            with ops.no_grad():
                computed = listed(metric.compute(*outputs, *labels))
            values.append(metric.update(*map(np.asarray, computed)))
        arrays = [loss.numpy() for loss in losses]
        return (arrays, values) if arrays and values else arrays or values

    def train_batch(self, inputs: Values, labels: Values | None = None, update: bool = True) -> Any:
        if (optimizer := self._optimizer) is None or self._loss is None:
            raise RuntimeError("Training needs an optimizer and a loss; pass them to Model.prepare first.")
        labels = _tensors(labels)

        def step() -> tuple[list[Tensor], list[Tensor]]:
            losses, outputs = self._losses("train", inputs, labels)
            self._scaler.scale(functools.reduce(ops.add, losses)).backward()
            if update:
                self._scaler.step(optimizer)
                self._scaler.update()
                self.network.clear_gradients()
            return losses, outputs

        return self._results(*recorded(step), labels)

    def eval_batch(self, inputs: Values, labels: Values | None = None) -> Any:
        labels = _tensors(labels)
        losses, outputs = with_grad_mode(False, recorded, self._losses, "eval", inputs, labels)
        return self._results(losses, outputs, labels)

    def predict_batch(self, inputs: Values) -> list[np.ndarray]:
        return [output.numpy() for output in with_grad_mode(False, recorded, self._forward, "test", inputs)]

    def _input_count(self) -> int:
        """How many of a batch's fields are inputs: as many as were declared, or as `forward` names."""
        if self._inputs:
            return len(self._inputs)
        parameters = inspect.signature(self.network.forward).parameters.values()
        return max(sum(p.kind is p.POSITIONAL_OR_KEYWORD for p in parameters), 1)

    def _log_names(self) -> list[str]:
        return ["loss"] * (self._loss is not None) + [
            name for metric in self._metrics for name in listed(metric.name())
        ]

    def _logs(self, results: Any) -> Logs:
        values = [value for metric in self._metrics for value in listed(metric.accumulate())]
        if self._loss is not None:
            values.insert(0, [float(loss.flat[0]) for loss in (results[0] if self._metrics else results)])
        return dict(zip(self._log_names(), values, strict=True))

    def _callbacks(
        self, given: Callbacks | None, log_freq: int, verbose: int, *defaults: hooks.Callback, **params: object
    ) -> list[hooks.Callback]:
        """The given callbacks, after a logger and before `defaults`, each of which one of its class replaces."""
        chosen, verbose = listed(given), 0 if distributed.rank() else verbose
        if verbose and not any(isinstance(other, hooks.ProgBarLogger) for other in chosen):
            chosen.insert(0, hooks.ProgBarLogger(log_freq, verbose))
        chosen += [default for default in defaults if not any(isinstance(other, type(default)) for other in chosen)]
        for callback in chosen:
            callback.set_model(self)
            callback.set_params({"verbose": verbose, "metrics": self._log_names(), **params})
        return chosen

    def _evaluate(self, loader: Iterable[object], callbacks: list[hooks.Callback], limit: int | None = None) -> Logs:
        count = self._input_count()
        run = _Run(self, "eval", callbacks, lambda fields: self._logs(self.eval_batch(fields[:count], fields[count:])))
        logs = run.once(loader, limit)
        return {name: logs[name] for name in self._log_names() if name in logs}

    def fit(
        self,
        train_data: Data | None = None,
        eval_data: Data | None = None,
        batch_size: int | Sequence[int] = 1,
        epochs: int = 1,
        eval_freq: int = 1,
        log_freq: int = 10,
        save_dir: str | None = None,
        save_freq: int = 1,
        verbose: int = 2,
        drop_last: bool = False,
        shuffle: bool = True,
        num_workers: int = 0,
        callbacks: Callbacks | None = None,
        accumulate_grad_batches: int = 1,
        num_iters: int | None = None,
    ) -> None:
        """Train on a dataset or a loader, whose samples are the inputs and then the labels.

        `eval_data` is evaluated every `eval_freq` epochs, and checkpoints go to `save_dir`. `batch_size`, `shuffle` and
        `drop_last` apply to a dataset, not to a loader. `verbose=0` prints nothing.
        """
        if train_data is None:
            raise ValueError("Model.fit needs train_data.")
        sizes, shuffle = listed(batch_size), shuffle and hasattr(train_data, "__len__")
        loader = _training_loader(train_data, num_workers, batch_size=sizes[0], shuffle=shuffle, drop_last=drop_last)
        eval_loader = _loader(eval_data, batch_size=sizes[-1], num_workers=num_workers)
        steps, count = _length(loader), self._input_count()
        if num_iters is not None and steps:
            epochs = math.ceil(num_iters / steps)
        defaults = (hooks.ModelCheckpoint(save_freq, save_dir), hooks.LRScheduler())
        params = {"batch_size": sizes[0], "epochs": epochs, "steps": _length(loader, num_iters), "save_dir": save_dir}
        callbacks = self._callbacks(callbacks, log_freq, verbose, *defaults, **params)

        def step(fields: list[Tensor]) -> Logs:
            done = run.loop.epoch_step + 1
            update = done % accumulate_grad_batches == 0 or done == steps
            return self._logs(self.train_batch(fields[:count], fields[count:], update))

        def validate(epoch: int) -> None:
            if eval_loader is not None and epoch % eval_freq == 0:
                self._evaluate(eval_loader, callbacks)

        run = _Fit(self, "train", callbacks, step)
        run.validate, self.stop_training = validate, False
        run.tell("on_train_begin", None)
        run.loop.run(loader, [run], epochs=epochs, max_steps=num_iters)
        run.tell("on_train_end", run.logs)

    def evaluate(
        self,
        eval_data: Data,
        batch_size: int = 1,
        log_freq: int = 10,
        verbose: int = 2,
        num_workers: int = 0,
        callbacks: Callbacks | None = None,
        num_iters: int | None = None,
    ) -> Logs:
        """The last batch's loss, and the metrics over all batches."""
        loader = _loader(eval_data, batch_size=batch_size, num_workers=num_workers)
        return self._evaluate(loader, self._callbacks(callbacks, log_freq, verbose), num_iters)

    def predict(
        self,
        test_data: Data,
        batch_size: int = 1,
        num_workers: int = 0,
        stack_outputs: bool = False,
        verbose: int = 1,
        callbacks: Callbacks | None = None,
    ) -> list[Any]:
        """For each of the network's outputs, its array for each batch, or those joined."""
        batches, count = [], self._input_count()

        def step(fields: list[Tensor]) -> Logs:
            batches.append(self.predict_batch(fields[:count]))
            return {}

        loader = _loader(test_data, batch_size=batch_size, num_workers=num_workers)
        _Run(self, "predict", self._callbacks(callbacks, 2, verbose), step).once(loader)
        outputs = list(zip(*batches, strict=True))
        return [np.vstack(output) for output in outputs] if stack_outputs else outputs

    def save(self, path: str, training: bool = True) -> None:
        """Write the weights to `path.pdparams`, and the optimizer's state to `path.pdopt`.

        Without `training`, write an inference program for the `inputs` that the model was made with.
        """
        if not training:
            jit.save(self.network, path, self._inputs or [InputSpec(shape) for shape in self._seen_shapes or ()])
            return
        if distributed.rank():  # the first rank's copy is everyone's
            return
        save(self.network.state_dict(), f"{path}.pdparams")
        if self._optimizer is not None and (state := self._optimizer.state_dict()):
            save(state, f"{path}.pdopt")
        if scaling := self._scaler.state_dict():
            save(scaling, f"{path}.pdscaler")

    def load(self, path: str, skip_mismatch: bool = False, reset_optimizer: bool = False) -> None:
        """Read what `save` wrote. If anything doesn't fit, and isn't to be skipped, nothing changes."""
        prefix = os.fspath(path).removesuffix(".pdparams").removesuffix(".pdopt")
        saved, targets = load(f"{prefix}.pdparams"), self.network.state_dict()
        if (problems := misfits(targets, saved)) and not skip_mismatch:
            raise DataError(f"{' '.join(problems.values())} To load the rest, pass skip_mismatch=True.")
        if self._optimizer is not None and not reset_optimizer and os.path.exists(f"{prefix}.pdopt"):
            names = {
                x.name: "" if key in problems or key not in saved else saved[key].name for key, x in targets.items()
            }
            self._optimizer._restore(load(f"{prefix}.pdopt"), names)
        if os.path.exists(f"{prefix}.pdscaler"):
            self._scaler.load_state_dict(load(f"{prefix}.pdscaler", return_numpy=True))
        self.network.set_state_dict(saved)
