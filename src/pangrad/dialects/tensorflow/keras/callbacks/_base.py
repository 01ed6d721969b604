"""Callback, the list that calls them, and the two that every `fit` has."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any

from pangrad.dialects.kit import hints
from pangrad.dialects.tensorflow import nest
from pangrad.dialects.tensorflow.keras._kinds import Logs, Options, Results
from pangrad.dialects.tensorflow.keras._progress import Progbar

if TYPE_CHECKING:
    from pangrad.dialects.tensorflow.keras._training import Trainable


def numbers(logs: Mapping[str, object] | None) -> Results:
    """The logs with Python's numbers and NumPy's arrays in place of tensors."""

    def read(x: Any) -> Any:
        if not hasattr(x, "numpy"):
            return x
        value = x.numpy()
        return value.item() if getattr(value, "ndim", None) == 0 else value

    return {name: read(value) for name, value in (logs or {}).items()}


class Callback:
    """The base of callbacks, whose `on_...` methods `fit`, `evaluate` and `predict` call. It has the `model`.

    class Report(keras.callbacks.Callback):
        def on_epoch_end(self, epoch, logs=None):
            print(epoch, logs["loss"])
    """

    model: Any = None
    params: Any = None
    validation_data = None
    resumed_at: tuple[int, int] | None = None  # the epoch and step at which it wants `fit` to start
    _supports_tf_logs = False  # true if the batch hooks take tensors, so that nothing need be read for them

    def __init__(self) -> None: ...

    def set_params(self, params: Options) -> None:
        self.params = params

    def set_model(self, model: Trainable) -> None:
        self.model = model

    def on_train_begin(self, logs: Logs = None) -> None: ...

    def on_train_end(self, logs: Logs = None) -> None: ...

    def on_test_begin(self, logs: Logs = None) -> None: ...

    def on_test_end(self, logs: Logs = None) -> None: ...

    def on_predict_begin(self, logs: Logs = None) -> None: ...

    def on_predict_end(self, logs: Logs = None) -> None: ...

    def on_epoch_begin(self, epoch: int, logs: Logs = None) -> None: ...

    def on_epoch_end(self, epoch: int, logs: Logs = None) -> None: ...

    def on_batch_begin(self, batch: int, logs: Logs = None) -> None: ...

    def on_batch_end(self, batch: int, logs: Logs = None) -> None: ...

    def on_train_batch_begin(self, batch: int, logs: Logs = None) -> None:
        self.on_batch_begin(batch, logs)

    def on_train_batch_end(self, batch: int, logs: Logs = None) -> None:
        self.on_batch_end(batch, logs)

    def on_test_batch_begin(self, batch: int, logs: Logs = None) -> None: ...

    def on_test_batch_end(self, batch: int, logs: Logs = None) -> None: ...

    def on_predict_batch_begin(self, batch: int, logs: Logs = None) -> None: ...

    def on_predict_batch_end(self, batch: int, logs: Logs = None) -> None: ...


def _overrides(callback: object, hook: str) -> bool:
    names = (hook, hook.replace("train_batch", "batch"))
    return any(
        getattr(getattr(callback, name, None), "__func__", None) is not getattr(Callback, name) for name in names
    )


class CallbackList:
    """Has each hook of a callback, and calls it on those that override it."""

    def __init__(
        self, callbacks: Callback | Iterable[Callback] | None = None, add_history: bool = False,
        add_progbar: bool = False, model: Trainable | None = None, **params: object,
    ) -> None:  # fmt: skip
        self.callbacks = list(callbacks) if isinstance(callbacks, CallbackList) else nest.flatten(callbacks or [])
        for wanted, kind in ((add_history, History), (add_progbar, ProgbarLogger)):
            if wanted and not any(isinstance(each, kind) for each in self.callbacks):
                self.callbacks.append(kind())
        if model is not None:
            self.set_model(model)
        if params:
            self.set_params(params | ({"verbose": 1} if params.get("verbose") == "auto" else {}))

    def __iter__(self) -> Iterator[Callback]:
        return iter(self.callbacks)

    def append(self, callback: Callback) -> None:
        self.callbacks.append(callback)

    def set_params(self, params: Options) -> None:
        self.params = params
        for callback in self.callbacks:
            callback.set_params(params)

    def set_model(self, model: Trainable) -> None:
        self.model = model
        for callback in self.callbacks:
            callback.set_model(model)

    def __getattr__(self, hook: str) -> Callable[..., None]:
        if not hook.startswith("on_") or not hasattr(Callback, hook):
            raise AttributeError(f"'CallbackList' object has no attribute {hook!r}")
        hook = hook.replace("on_batch", "on_train_batch")
        listeners = [callback for callback in self.callbacks if _overrides(callback, hook)]
        reads = "batch" in hook and not all(getattr(callback, "_supports_tf_logs", False) for callback in listeners)
        counted = "batch" in hook or "epoch" in hook

        def call(*args: Any, logs: Logs = None, **number: int) -> None:
            """The `number` is that of the `epoch` or the `batch`."""
            args = (*number.values(), *args)
            logs = args[counted] if len(args) > counted else logs
            logs = numbers(logs) if reads or logs is None else logs
            for callback in listeners:
                getattr(callback, hook)(*args[:counted], logs)

        return call


class History(Callback):
    """Keeps each epoch's logs, in `history`. `fit` returns one."""

    def __init__(self) -> None:
        self.history: dict[str, list[float]] = {}

    def on_train_begin(self, logs: Logs = None) -> None:
        self.epoch: list[int] = []

    def on_epoch_end(self, epoch: int, logs: Logs = None) -> None:
        self.epoch.append(epoch)
        for name, value in (logs or {}).items():
            self.history.setdefault(name, []).append(value)
        self.model.history = self

    def set_model(self, model: Trainable) -> None:
        self.model, model.history = model, self


class ProgbarLogger(Callback):
    """Prints the progress line, which counts batches."""

    _supports_tf_logs = True

    @hints("count_mode", "stateful_metrics")
    def __init__(self, count_mode: str = "samples", stateful_metrics: Sequence[str] | None = None) -> None:
        self._fitting = False

    def _start(self) -> None:
        self._bar, self._seen = Progbar(self.params["steps"], verbose=self.params["verbose"]), 0

    def _advance(self, batch: int, logs: Logs) -> None:
        self._seen = batch + 1
        if self._bar.is_due():
            self._show(logs, finalize=False)

    def _show(self, logs: Logs, finalize: bool = True) -> None:
        values = {name: value for name, value in numbers(logs).items() if name not in ("batch", "size")}
        self._bar.stateful_metrics |= set(values)
        if finalize and self._bar.target is None:
            self._bar.target = self.params["steps"] = self._seen
        self._bar.update(self._seen, list(values.items()), finalize)

    def on_train_begin(self, logs: Logs = None) -> None:
        self._fitting = True

    def on_epoch_begin(self, epoch: int, logs: Logs = None) -> None:
        if self.params["epochs"] > 1:
            print(f"Epoch {epoch + 1}/{self.params['epochs']}", flush=True)
        self._start()

    def on_train_batch_end(self, batch: int, logs: Logs = None) -> None:
        self._advance(batch, logs)

    def on_epoch_end(self, epoch: int, logs: Logs = None) -> None:
        self._show(logs)

    def on_test_begin(self, logs: Logs = None) -> None:
        if not self._fitting:
            self._start()

    def on_test_batch_end(self, batch: int, logs: Logs = None) -> None:
        if not self._fitting:
            self._advance(batch, logs)

    def on_test_end(self, logs: Logs = None) -> None:
        if not self._fitting:
            self._show(logs)

    on_predict_begin, on_predict_end = on_test_begin, on_test_end

    def on_predict_batch_end(self, batch: int, logs: Logs = None) -> None:
        self._advance(batch, None)


class BaseLogger(Callback):
    """Puts the means over an epoch's batches into its logs. The `stateful_metrics` are means already."""

    def __init__(self, stateful_metrics: Sequence[str] | None = None) -> None:
        self.stateful_metrics = set(stateful_metrics or ())

    def on_epoch_begin(self, epoch: int, logs: Logs = None) -> None:
        self.seen, self.totals = 0, dict[str, Any]()

    def on_batch_end(self, batch: int, logs: Logs = None) -> None:
        size = (logs or {}).get("size", 0)  # which only 1.x's logs have
        self.seen += size
        for name, value in (logs or {}).items():
            self.totals[name] = value if name in self.stateful_metrics else self.totals.get(name, 0) + value * size

    def on_epoch_end(self, epoch: int, logs: Logs = None) -> None:
        for name in self.totals.keys() & (logs or {}).keys() if self.seen else ():
            logs[name] = self.totals[name] / (1 if name in self.stateful_metrics else self.seen)
