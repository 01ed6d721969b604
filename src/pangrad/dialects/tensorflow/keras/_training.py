"""`compile`, `fit`, `evaluate` and `predict`: the engine's loop over recorded steps."""

from __future__ import annotations

import warnings
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from pangrad import train
from pangrad.dialects.tensorflow import nest
from pangrad.dialects.tensorflow._framework.context import Behavior, context
from pangrad.dialects.tensorflow._framework.placement import Machine, placed, reporting_exhaustion, visible_gpus
from pangrad.dialects.tensorflow.keras import _batches, _mirroring, optimizers
from pangrad.dialects.tensorflow.keras._batches import unpack_x_y_sample_weight
from pangrad.dialects.tensorflow.keras._compiled import CompiledLoss, CompiledMetrics
from pangrad.dialects.tensorflow.keras._layer import Layer
from pangrad.dialects.tensorflow.keras._sessions import eagerly
from pangrad.dialects.tensorflow.keras._state import is_release_1, is_version_1
from pangrad.dialects.tensorflow.keras.callbacks import CallbackList
from pangrad.dialects.tensorflow.keras.callbacks._base import numbers
from pangrad.dialects.tensorflow.keras.optimizers._base import tape_for
from pangrad.dialects.tensorflow.keras.optimizers._scaling import LossScaleOptimizer
from pangrad.graph.recording import recorded

_LOADING_OPTIONS = ("max_queue_size", "workers", "use_multiprocessing")  # none of them changes a result


def _check_options(method: str, options: Mapping[str, Any]) -> None:
    for name in options:
        if name not in _LOADING_OPTIONS:
            raise TypeError(f"{method}() got an unexpected keyword argument {name!r}")


class _Steps(train.Callback):
    """Tells Keras' callbacks of each step."""

    def __init__(self, hooks: CallbackList, mode: str) -> None:
        self.begin, self.end = getattr(hooks, f"on_{mode}_batch_begin"), getattr(hooks, f"on_{mode}_batch_end")

    def on_step_begin(self, loop: train.Loop) -> None:
        self.begin(loop.epoch_step)

    def on_step_end(self, loop: train.Loop) -> None:
        self.end(loop.epoch_step - 1, self._batch_logs(loop))

    def _batch_logs(self, loop: train.Loop) -> Any:
        return loop.outputs


class _Epochs(_Steps):
    def __init__(self, model: Any, hooks: CallbackList, source: Any, validate: Callable[[int], Any]) -> None:
        super().__init__(hooks, "train")
        self.model, self.hooks, self.source, self.validate = model, hooks, source, validate

    def on_epoch_begin(self, loop: train.Loop) -> None:
        self.model.reset_metrics()
        self.hooks.on_epoch_begin(loop.epoch)

    def on_step_end(self, loop: train.Loop) -> None:
        super().on_step_end(loop)
        if self.model.stop_training:
            loop.stop()

    def _batch_logs(self, loop: train.Loop) -> Any:
        """In 1.15 the loss is the batch's own, not the mean so far."""
        if not is_version_1():
            return loop.outputs
        size = len(nest.flatten(loop.batch)[0])
        return loop.outputs | self.model.compiled_loss.latest | {"batch": loop.epoch_step - 1, "size": size}

    def on_epoch_measure(self, loop: train.Loop) -> None:
        loop.logs |= numbers(loop.outputs if loop.epoch_step else self.model.get_metrics_result())
        loop.logs |= {f"val_{name}": value for name, value in self.validate(loop.epoch + 1).items()}

    def on_epoch_end(self, loop: train.Loop) -> None:
        self.hooks.on_epoch_end(loop.epoch - 1, loop.logs)
        _batches.end_epoch(self.source)
        if self.model.stop_training:
            loop.stop()

    def end_early(self, loop: train.Loop) -> None:
        """As in Keras, the epoch in which the data ran out is the last."""
        if not loop.step:
            raise ValueError("The data gave no batches. It is empty, or a generator that is used up.")
        warnings.warn(
            f"Your input ran out of data in epoch {loop.epoch + 1}; interrupting training. It must have "
            "`steps_per_epoch * epochs` batches. A dataset has if it ends in `repeat()`.",
            stacklevel=3,
        )
        self.on_epoch_measure(loop)
        loop.epoch += 1
        self.on_epoch_end(loop)


def _limit(steps: Any) -> int | None:
    if steps == 0:
        raise ValueError("The number of steps must be positive, None or -1, not 0.")
    return None if steps is None or steps == -1 else int(np.ceil(steps))


def _length(data: Any, steps: Any) -> int | None:
    return _limit(steps) or _batches.length_of(data)


def _as_in_a_graph(step: Callable[[Any], Any], batch: Any) -> Any:
    """Keras' steps are graphs, in which a cross-entropy finds the logits behind any softmax or sigmoid."""
    before = context.notes_logits
    try:
        context.notes_logits = True
        return step(batch)
    finally:
        context.notes_logits = before


class Trainable(Layer):
    optimizer: Any = None
    compiled_loss: Any = None
    compiled_metrics: Any = None
    history: Any = None
    stop_training = run_eagerly = False
    _compile_arguments: Any = None
    _strategy: Any = None
    _frozen_at_compile: Any = ()

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self._keep(_strategy=_mirroring.current_strategy())

    def compile(
        self, optimizer: Any = "rmsprop", loss: Any = None, metrics: Any = None, loss_weights: Any = None,
        weighted_metrics: Any = None, run_eagerly: bool | None = None, steps_per_execution: int | None = None,
        jit_compile: bool | None = None, *, sample_weight_mode: Any = None, experimental_run_tf_function: Any = None,
    ) -> None:  # fmt: skip
        arguments = {
            "loss": loss,
            "metrics": metrics,
            "loss_weights": loss_weights,
            "weighted_metrics": weighted_metrics,
        }
        optimizer = optimizers.get(optimizer)
        unscaled = isinstance(optimizer, optimizers.Optimizer) and not isinstance(optimizer, LossScaleOptimizer)
        if unscaled and self._mixed_policy == "mixed_float16" and visible_gpus():
            optimizer = LossScaleOptimizer(optimizer)
        self._keep(optimizer=optimizer, loss=loss, _compile_arguments=arguments)
        self._keep(_frozen_at_compile=[(layer, layer._trainable) for layer in self._flatten_layers()])
        self.compiled_loss = CompiledLoss(self, loss, loss_weights)
        self.compiled_metrics = CompiledMetrics(self, metrics, weighted_metrics, loss)
        self.run_eagerly = bool(run_eagerly)
        self._keep(_strategy=_mirroring.current_strategy() or self._strategy)

    @property
    def metrics(self) -> list[Any]:
        compiled = self.compiled_loss.metrics + self.compiled_metrics.metrics if self.compiled_loss else []
        return compiled + super().metrics

    @property
    def metrics_names(self) -> list[str]:
        return [metric.name for metric in self.metrics]

    def reset_metrics(self) -> None:
        for metric in self.metrics:
            metric.reset_state()

    def compute_loss(self, x: Any = None, y: Any = None, y_pred: Any = None, sample_weight: Any = None) -> Any:
        return self.compiled_loss(y, y_pred, sample_weight, regularization_losses=self.losses)

    def compute_metrics(self, x: Any, y: Any, y_pred: Any, sample_weight: Any) -> dict[str, Any]:
        self.compiled_metrics.update_state(y, y_pred, sample_weight)
        return self.get_metrics_result()

    def get_metrics_result(self) -> dict[str, Any]:
        results: dict[str, Any] = {}
        for metric in self.metrics:
            result = metric.result()
            results |= result if isinstance(result, dict) else {metric.name: result}
        return results

    def train_step(self, data: Any) -> dict[str, Any]:
        x, y, sample_weight = unpack_x_y_sample_weight(data)
        with tape_for(self.optimizer) as tape:
            y_pred = self(x, training=True)
            loss = self.compute_loss(x, y, y_pred, sample_weight)
        variables = self.trainable_variables
        if variables and isinstance(self.optimizer, LossScaleOptimizer):
            self.optimizer.minimize(loss, variables, tape)
        elif variables:
            self.optimizer.apply_gradients(zip(tape.gradient(loss, variables), variables, strict=True))
        return self.compute_metrics(x, y, y_pred, sample_weight)

    def test_step(self, data: Any) -> dict[str, Any]:
        x, y, sample_weight = unpack_x_y_sample_weight(data)
        y_pred = self(x, training=False)
        self.compute_loss(x, y, y_pred, sample_weight)
        return self.compute_metrics(x, y, y_pred, sample_weight)

    def predict_step(self, data: Any) -> Any:
        return self(unpack_x_y_sample_weight(data)[0], training=False)

    def _recorded(self, step: Callable[[Any], Any], batch: Any) -> Any:
        if Machine.may_have_gpu:
            batch = nest.map_structure(placed, batch)
        if self.run_eagerly or Behavior.functions_eagerly:
            return step(batch)
        with reporting_exhaustion():
            return recorded(_as_in_a_graph, step, batch)

    def _shared(self, step: Callable[[Any], Any], batch: Any) -> Any:
        if self._strategy is None:
            return self._recorded(step, batch)
        return self._recorded(lambda whole: _mirroring.run_step(self, step, whole), batch)

    def _train(self, batch: Any, class_weight: Any) -> Any:
        """Layers train or not as they did at `compile`, which GANs that share a discriminator rely on."""
        changed = [(layer, trainable) for layer, trainable in self._frozen_at_compile if layer._trainable != trainable]
        try:
            for layer, trainable in changed:
                layer._trainable = trainable
            return self._shared(self.train_step, _batches.weigh_classes(batch, class_weight) if class_weight else batch)
        finally:
            for layer, trainable in changed:
                layer._trainable = not trainable

    def _require_compiled(self) -> None:
        if self.compiled_loss is None:
            raise RuntimeError(
                "You must compile your model before training/testing. Use `model.compile(optimizer, loss)`."
            )

    def fit(
        self, x: Any = None, y: Any = None, batch_size: int | None = None, epochs: int = 1, verbose: Any = "auto",
        callbacks: Any = None, validation_split: float = 0.0, validation_data: Any = None, shuffle: Any = True,
        class_weight: Any = None, sample_weight: Any = None, initial_epoch: int = 0, steps_per_epoch: Any = None,
        validation_steps: Any = None, validation_batch_size: int | None = None, validation_freq: Any = 1,
        **options: Any,
    ) -> Any:  # fmt: skip
        self._require_compiled()
        epochs = options.pop("nb_epoch", epochs)
        _check_options("fit", options)
        if validation_split and validation_data is None:
            (x, y, sample_weight), validation_data = _batches.split_off_tail((x, y, sample_weight), validation_split)
        x = _mirroring.global_batches(self._strategy, x)
        at_once = steps_per_epoch and is_release_1() and _batches.is_in_memory(x)  # each step takes all samples there
        size, count = (None, 1) if at_once else (batch_size, steps_per_epoch)
        data, held_out = _batches.batches(x, y, sample_weight, size, count, shuffle), None
        if validation_data is not None:
            parts = unpack_x_y_sample_weight(_mirroring.global_batches(self._strategy, validation_data))
            held_out = _batches.batches(*parts, validation_batch_size or batch_size, validation_steps)

        def validate(epoch: int) -> dict[str, Any]:
            due = epoch % validation_freq == 0 if isinstance(validation_freq, int) else epoch in validation_freq
            return self._evaluate(held_out, hooks, validation_steps) if held_out is not None and due else {}

        with eagerly():
            steps = _length(data, steps_per_epoch)
            verbose, callbacks = _mirroring.reporting(self._strategy, verbose, callbacks)
            _mirroring.follow_first_rank(self)
            hooks = CallbackList(callbacks, True, bool(verbose), self, verbose=verbose, epochs=epochs, steps=steps)
            loop = train.Loop(lambda batch: self._train(batch, class_weight))
            loop.epoch, self.stop_training = initial_epoch, False
            hooks.on_train_begin()
            each_epoch = _Epochs(self, hooks, data, validate)
            try:
                feed = _batches.Epochs(data, _limit(steps_per_epoch) or steps_per_epoch, epochs - initial_epoch)
                loop.run(feed, [each_epoch], epochs=epochs)
            except _batches.RanOut:
                each_epoch.end_early(loop)
            if getattr(self.optimizer, "use_ema", False):
                self.optimizer.finalize_variable_values(self.trainable_variables)
            _mirroring.follow_first_rank(self)
            hooks.on_train_end(loop.logs)
        return self.history

    def _evaluate(self, data: Any, hooks: CallbackList, steps: Any) -> dict[str, Any]:
        loop = train.Loop(lambda batch: self._shared(self.test_step, batch))
        _mirroring.follow_first_rank(self)
        hooks.on_test_begin()
        self.reset_metrics()
        loop.run(data, [_Steps(hooks, "test")], max_steps=_limit(steps))
        _batches.end_epoch(data)
        logs = numbers(loop.outputs)
        hooks.on_test_end(logs)
        return logs

    def _reported(self, logs: dict[str, Any], return_dict: bool) -> Any:
        if return_dict:
            return logs
        names = [name for name in self.metrics_names if name in logs]
        values = [logs[name] for name in names + sorted(set(logs) - set(names))]
        return values[0] if len(values) == 1 else values

    def evaluate(
        self, x: Any = None, y: Any = None, batch_size: int | None = None, verbose: Any = "auto",
        sample_weight: Any = None, steps: Any = None, callbacks: Any = None, return_dict: bool = False, **options: Any,
    ) -> Any:  # fmt: skip
        self._require_compiled()
        _check_options("evaluate", options)
        verbose, callbacks = _mirroring.reporting(self._strategy, verbose, callbacks)
        data = _batches.batches(_mirroring.global_batches(self._strategy, x), y, sample_weight, batch_size, steps)
        with eagerly():
            hooks = CallbackList(
                callbacks, False, bool(verbose), self, verbose=verbose, epochs=1, steps=_length(data, steps)
            )
            return self._reported(self._evaluate(data, hooks, steps), return_dict)

    def predict(
        self, x: Any, batch_size: int | None = None, verbose: Any = "auto", steps: Any = None, callbacks: Any = None,
        **options: Any,
    ) -> Any:  # fmt: skip
        _check_options("predict", options)
        verbose = 0 if verbose == "auto" and is_version_1() else verbose
        data, parts = _batches.batches(x, batch_size=batch_size, steps=steps), []

        def step(batch: Any) -> Any:
            parts.append(self._predicted(batch))
            return {"outputs": parts[-1]}

        with eagerly():
            hooks = CallbackList(
                callbacks, False, bool(verbose), self, verbose=verbose, epochs=1, steps=_length(data, steps)
            )
            hooks.on_predict_begin()
            train.Loop(step).run(data, [_Steps(hooks, "predict")], max_steps=_limit(steps))
            _batches.end_epoch(data)
            hooks.on_predict_end()
        return nest.map_structure(lambda *pieces: np.concatenate([np.atleast_1d(each) for each in pieces]), *parts)

    def _predicted(self, batch: Any) -> Any:
        return nest.map_structure(np.asarray, self._recorded(self.predict_step, batch))

    def train_on_batch(
        self, x: Any, y: Any = None, sample_weight: Any = None, class_weight: Any = None, reset_metrics: bool = True,
        return_dict: bool = False,
    ) -> Any:  # fmt: skip
        return self._on_batch(
            lambda batch: self._train(batch, class_weight), (x, y, sample_weight), reset_metrics, return_dict
        )

    def test_on_batch(
        self, x: Any, y: Any = None, sample_weight: Any = None, reset_metrics: bool = True, return_dict: bool = False
    ) -> Any:
        return self._on_batch(
            lambda batch: self._recorded(self.test_step, batch), (x, y, sample_weight), reset_metrics, return_dict
        )

    def _on_batch(self, step: Callable[[Any], Any], parts: Any, reset_metrics: bool, return_dict: bool) -> Any:
        self._require_compiled()
        with eagerly():
            if reset_metrics:
                self.reset_metrics()
            return self._reported(numbers(step(_batches.as_batch(*parts))), return_dict)

    def predict_on_batch(self, x: Any) -> Any:
        with eagerly():
            return self._predicted(_batches.as_batch(x))

    def fit_generator(
        self, generator: Any, steps_per_epoch: Any = None, epochs: int = 1, verbose: Any = 1, callbacks: Any = None,
        validation_data: Any = None, validation_steps: Any = None, **options: Any,
    ) -> Any:  # fmt: skip
        options |= {"validation_data": validation_data, "validation_steps": validation_steps}
        return self.fit(generator, None, None, epochs, verbose, callbacks, steps_per_epoch=steps_per_epoch, **options)

    def evaluate_generator(self, generator: Any, steps: Any = None, verbose: Any = 0, **options: Any) -> Any:
        return self.evaluate(generator, steps=steps, verbose=verbose, **options)

    def predict_generator(self, generator: Any, steps: Any = None, verbose: Any = 0, **options: Any) -> Any:
        return self.predict(generator, steps=steps, verbose=verbose, **options)
