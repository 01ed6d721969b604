"""`compile`, `fit`, `evaluate` and `predict`: the engine's loop over traced steps."""

from __future__ import annotations

import functools
import inspect
import warnings
from collections.abc import Callable, Container, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, nullcontext
from types import ModuleType
from typing import TYPE_CHECKING, Any

import numpy as np

from pangrad import train
from pangrad.core.recording import recorded
from pangrad.dialects import tensorflow as tf
from pangrad.dialects.kit import hints
from pangrad.dialects.tensorflow import nest
from pangrad.dialects.tensorflow._framework.context import Behavior, context
from pangrad.dialects.tensorflow._framework.placement import Machine, placed, reporting_exhaustion, visible_gpus
from pangrad.dialects.tensorflow._framework.tensor import Operators, Tensor
from pangrad.dialects.tensorflow.autograph import inner
from pangrad.dialects.tensorflow.keras import _batches, _configs, _mirroring, losses, metrics, optimizers
from pangrad.dialects.tensorflow.keras._batches import unpack_x_y_sample_weight
from pangrad.dialects.tensorflow.keras._compiled import CompiledLoss, CompiledMetrics
from pangrad.dialects.tensorflow.keras._composites import is_composite, joined
from pangrad.dialects.tensorflow.keras._in_graphs import stepping
from pangrad.dialects.tensorflow.keras._kinds import (
    AnyTensor,
    Config,
    Data,
    Identifier,
    Options,
    PerOutput,
    Results,
    Tensors,
)
from pangrad.dialects.tensorflow.keras._layer import Layer
from pangrad.dialects.tensorflow.keras._sessions import eagerly
from pangrad.dialects.tensorflow.keras._state import is_release_1, is_version_1
from pangrad.dialects.tensorflow.keras._steps import StepFunction, as_in_a_graph
from pangrad.dialects.tensorflow.keras._symbolic import keras_tensors_in
from pangrad.dialects.tensorflow.keras.callbacks import Callback, CallbackList, History
from pangrad.dialects.tensorflow.keras.callbacks._base import numbers
from pangrad.dialects.tensorflow.keras.optimizers._base import tape_for
from pangrad.dialects.tensorflow.keras.optimizers._scaling import LossScaleOptimizer

if TYPE_CHECKING:
    from pangrad.dialects.tensorflow.distribute import Strategy
    from pangrad.dialects.tensorflow.keras.metrics._base import Metric

_STORED_OF_COMPILE = ("optimizer", "loss", "loss_weights", "metrics", "weighted_metrics")


class _Steps(train.Callback):
    """Tells Keras' callbacks of each step."""

    def __init__(self, hooks: CallbackList, mode: str) -> None:
        self.begin, self.end = {
            "train": (hooks.on_train_batch_begin, hooks.on_train_batch_end),
            "test": (hooks.on_test_batch_begin, hooks.on_test_batch_end),
            "predict": (hooks.on_predict_batch_begin, hooks.on_predict_batch_end),
        }[mode]

    def on_step_begin(self, loop: train.Loop) -> None:
        self.begin(loop.epoch_step)

    def on_step_end(self, loop: train.Loop) -> None:
        self.end(loop.epoch_step - 1, self._batch_logs(loop))

    def _batch_logs(self, loop: train.Loop) -> Results:
        return loop.outputs


class _Epochs(_Steps):
    def __init__(
        self,
        model: Trainable,
        hooks: CallbackList,
        source: Iterable[Tensors],
        validate: Callable[[int], Results],
        done: int,
    ) -> None:
        super().__init__(hooks, "train")
        self.model, self.hooks, self.source, self.validate, self.done = model, hooks, source, validate, done

    def on_epoch_begin(self, loop: train.Loop) -> None:
        loop.epoch_step, self.done = self.done, 0
        self.model.reset_metrics()
        self.hooks.on_epoch_begin(loop.epoch)

    def on_step_end(self, loop: train.Loop) -> None:
        super().on_step_end(loop)
        if self.model.stop_training:
            loop.stop()

    def _batch_logs(self, loop: train.Loop) -> Results:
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


def _limit(steps: float | None) -> int | None:
    if steps == 0:
        raise ValueError("The number of steps must be positive, None or -1, not 0.")
    return None if steps is None or steps == -1 else int(np.ceil(steps))


def _length(data: Data, steps: float | None) -> int | None:
    return _limit(steps) or _batches.length_of(data)


def _stored_objects(value: Any, module: ModuleType) -> Any:
    if isinstance(value, Mapping) and "class_name" in value:
        owner = losses if str(value.get("module")).endswith("losses") else module
        return owner.deserialize(value)
    if isinstance(value, str):
        return _configs.get_registered_object(value) or value
    return (
        nest.like(value, [_stored_objects(x, module) for x in nest.children(value)]) if nest.is_nested(value) else value
    )


class Trainable(Layer):
    optimizer: Any = None
    compiled_loss: Any = None
    compiled_metrics: Any = None
    history: History | None = None
    stop_training = run_eagerly = False
    _compile_arguments: Options | None = None
    _strategy: Strategy | None = None
    _frozen_at_compile: Sequence[tuple[Layer, bool]] = ()
    _is_dynamic: bool | None = None
    _is_fitting = False
    jit_compile: bool | None = None
    steps_per_execution: int | None = None
    train_function: Callable[[Iterator[Tensors]], Results] | None = None
    test_function: Callable[[Iterator[Tensors]], Results] | None = None
    predict_function: Callable[[Iterator[Tensors]], Results] | None = None

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self._keep(_strategy=_mirroring.current_strategy())

    @hints("pss_evaluation_shards", "sample_weight_mode", "experimental_run_tf_function")
    def compile(
        self, optimizer: str | Config | optimizers.Optimizer = "rmsprop", loss: PerOutput[Identifier] = None,
        metrics: PerOutput[Identifier | Sequence[Identifier]] = None,
        loss_weights: PerOutput[float | Operators] | np.ndarray | None = None,
        weighted_metrics: PerOutput[Identifier | Sequence[Identifier]] = None, run_eagerly: bool | None = None,
        steps_per_execution: int | None = None, jit_compile: bool | None = None, pss_evaluation_shards: int | str = 0,
        *, sample_weight_mode: PerOutput[str] | None = None, experimental_run_tf_function: bool | None = None,
    ) -> None:  # fmt: skip
        """Choose how the model learns, and what it reports. Each may be an object or a name.

        With several outputs, `loss`, `metrics` and `loss_weights` may be lists, or dictionaries by the outputs'
        names. Only `weighted_metrics` heed sample weights.

            model.compile("adam", keras.losses.SparseCategoricalCrossentropy(from_logits=True), ["accuracy"])
        """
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
        self._note_what_is_frozen()
        self.compiled_loss = CompiledLoss(self, loss, loss_weights)
        self.compiled_metrics = CompiledMetrics(self, metrics, weighted_metrics, loss)
        self.run_eagerly = bool(run_eagerly)
        self._keep(jit_compile=jit_compile, steps_per_execution=steps_per_execution or 1)
        self._forget_traces()
        self._keep(_strategy=_mirroring.current_strategy() or self._strategy)

    @property
    def _is_compiled(self) -> bool:
        return self.compiled_loss is not None

    @property
    def distribute_strategy(self) -> tf.distribute.Strategy:
        return self._strategy or tf.distribute.get_strategy()

    def _note_what_is_frozen(self) -> None:
        self._keep(_frozen_at_compile=[(layer, layer._trainable) for layer in self._flatten_layers()])

    def get_compile_config(self) -> Options | None:
        """The arguments of `compile`, as a .keras file keeps them."""
        if not isinstance(self.optimizer, optimizers.Optimizer) or self._compile_arguments is None:
            return None
        optimizer = getattr(self.optimizer, "inner_optimizer", self.optimizer)  # scaling is for `compile` to add
        return {"optimizer": optimizers.serialize(optimizer), **_configs.plain(self._compile_arguments)}

    def compile_from_config(self, config: Config) -> None:
        """Compile as `get_compile_config` said. A class whose `compile` takes other arguments overrides both."""
        try:
            inspect.signature(self.compile).bind(**dict.fromkeys(_STORED_OF_COMPILE))
        except TypeError:
            warnings.warn(
                f"{self.name} is not compiled: its own `compile` needs its own `compile_from_config`.", stacklevel=2
            )
        else:
            self._compile_as(config)

    def _compile_as(self, config: Config) -> None:
        optimizer = optimizers.get(config.get("optimizer_config") or config["optimizer"])
        measures = {name: _stored_objects(config.get(name), metrics) for name in ("metrics", "weighted_metrics")}
        loss = _stored_objects(config["loss"], losses)
        self.compile(optimizer=optimizer, loss=loss, loss_weights=config.get("loss_weights"), **measures)

    @property
    def metrics(self) -> list[Metric]:
        compiled = self.compiled_loss.metrics + self.compiled_metrics.metrics if self.compiled_loss else []
        return compiled + super().metrics

    @property
    def metrics_names(self) -> list[str]:
        return [metric.name for metric in self.metrics]

    def reset_metrics(self) -> None:
        for metric in self.metrics:
            metric.reset_state()

    @hints("x")  # for subclasses
    def compute_loss(
        self, x: Tensors = None, y: Tensors = None, y_pred: AnyTensor = None, sample_weight: AnyTensor = None
    ) -> Tensor:
        return self.compiled_loss(y, y_pred, sample_weight, regularization_losses=self.losses)

    @hints("x")
    def compute_metrics(self, x: Tensors, y: Tensors, y_pred: AnyTensor, sample_weight: AnyTensor) -> Results:
        self.compiled_metrics.update_state(y, y_pred, sample_weight)
        return self.get_metrics_result()

    def get_metrics_result(self) -> Results:
        results: Results = {}
        for metric in self.metrics:
            result = inner(metric.result)()
            results |= result if isinstance(result, dict) else {metric.name: result}
        return results

    def train_step(self, data: Tensors) -> Results:
        """One update from one batch, which gives the logs. Override it to train in another way."""
        x, y, sample_weight = unpack_x_y_sample_weight(data)
        with tape_for(self.optimizer) as tape:
            y_pred = self(x, training=True)
            loss = self.compute_loss(x, y, y_pred, sample_weight)
        if self.compiled_loss.is_empty and type(self).compute_loss is Trainable.compute_loss:
            raise ValueError("No loss found. Pass `loss` to `compile`, and targets to `fit`.")
        variables = self.trainable_variables
        if variables and isinstance(self.optimizer, optimizers.Optimizer):
            self.optimizer.minimize(loss, variables, tape=tape)
        elif variables:
            self.optimizer.apply_gradients(zip(tape.gradient(loss, variables), variables, strict=True))
        return self.compute_metrics(x, y, y_pred, sample_weight)

    def test_step(self, data: Tensors) -> Results:
        """The logs after one more batch of `evaluate`."""
        x, y, sample_weight = unpack_x_y_sample_weight(data)
        y_pred = self(x, training=False)
        self.compute_loss(x, y, y_pred, sample_weight)
        return self.compute_metrics(x, y, y_pred, sample_weight)

    def predict_step(self, data: Tensors) -> Tensors:
        """The outputs for one batch of `predict`."""
        return self(unpack_x_y_sample_weight(data)[0], training=False)

    def _function(self, step: str, force: bool = False) -> StepFunction:
        name = step.replace("step", "function")
        if force or getattr(self, name) is None:
            self._keep(**{name: StepFunction(self, step)})
        return getattr(self, name)

    def make_train_function(self, force: bool = False) -> StepFunction:
        """`train_step` as a function of an iterator. It is kept until `compile`, or until `force` is given."""
        if force and self._is_fitting:  # a callback has frozen or thawed layers
            self._note_what_is_frozen()
        return self._function("train_step", force)

    def make_test_function(self, force: bool = False) -> StepFunction:
        """`test_step` as a function of an iterator. It is kept until `compile`, or until `force` is given."""
        return self._function("test_step", force)

    def make_predict_function(self, force: bool = False) -> StepFunction:
        """`predict_step` as a function of an iterator. It is kept until `compile`, or until `force` is given."""
        return self._function("predict_step", force)

    def _make_predict_function(self) -> None:
        """Programs for Keras before 2.3 call this, to predict in other threads later."""
        self.make_predict_function()

    def _forget_traces(self) -> None:
        self._keep(train_function=None, test_function=None, predict_function=None, _is_dynamic=None)

    def _runs_eagerly(self) -> bool:
        if self._is_dynamic is None:
            self._keep(_is_dynamic=any(getattr(layer, "dynamic", False) for layer in self._flatten_layers()))
        return bool(self.run_eagerly or Behavior.functions_eagerly or self._is_dynamic)

    def _is_traced(self) -> bool:
        """Else each step's Python runs under the recorder: with 1.x's Keras, with replicas, and on a GPU."""
        is_plain = self._strategy is None and Behavior.eager and context.session is None
        return is_plain and not (Machine.may_have_gpu or is_version_1() or self._runs_eagerly())

    def _expect(self, step: str, data: Data) -> None:
        if self._is_traced() and getattr(self._function(step), "is_new", False) and (spec := _batches.spec_of(data)):
            with self._as_compiled() if step == "train_step" else nullcontext():
                self._function(step).expect(spec)

    def _run_step(self, step: str, batch: Tensors, *, shared: bool = False) -> Tensors:
        """`step` names the method. If the batch is `shared`, each replica takes its rows."""
        if self._is_traced():
            function = self._function(step)
            return function.on_batch(batch) if type(function) is StepFunction else function(iter([batch]))
        if Machine.may_have_gpu:
            batch = nest.map_structure(placed, batch)
        run = getattr(self, step)
        if shared and self._strategy is not None:
            run = functools.partial(_mirroring.run_step, self, self._strategy, run)
        if not Behavior.eager or context.session is not None:
            run = stepping()(run)
        if self._runs_eagerly():
            return run(batch)
        with reporting_exhaustion():
            return recorded(as_in_a_graph, run, batch)

    @contextmanager
    def _as_compiled(self) -> Iterator[None]:
        """Layers train or not as they did at `compile`, which GANs that share a discriminator rely on."""
        changed = [(layer, trainable) for layer, trainable in self._frozen_at_compile if layer._trainable != trainable]
        try:
            for layer, trainable in changed:
                layer._trainable = trainable
            yield
        finally:
            for layer, trainable in changed:
                layer._trainable = not trainable

    def _train(self, batch: Tensors, class_weight: Mapping[int, float] | None) -> Results:
        batch = _batches.weigh_classes(batch, class_weight) if class_weight else batch
        with self._as_compiled():
            return self._run_step("train_step", batch, shared=True)

    def _batch_size(self, given: int | None) -> int | None:
        """In 1.x, an input whose batch size is fixed gives the default."""
        inputs = getattr(self, "inputs", None) if given is None and is_version_1() else None
        return inputs[0].shape.sizes[0] if inputs and keras_tensors_in(inputs[0]) and inputs[0].shape.rank else given

    def _require_compiled(self) -> None:
        if not self._is_compiled:
            raise RuntimeError(
                "You must compile your model before training/testing. Use `model.compile(optimizer, loss)`."
            )

    @hints("max_queue_size", "workers", "use_multiprocessing")
    def fit(
        self, x: Data = None, y: Data = None, batch_size: int | None = None, epochs: int = 1,
        verbose: int | str = "auto", callbacks: Sequence[Callback] | None = None, validation_split: float = 0.0,
        validation_data: Data = None, shuffle: bool | str = True, class_weight: Mapping[int, float] | None = None,
        sample_weight: Data = None, initial_epoch: int = 0, steps_per_epoch: int | None = None,
        validation_steps: int | None = None, validation_batch_size: int | None = None,
        validation_freq: int | Container[int] = 1, max_queue_size: int = 10, workers: int = 1,
        use_multiprocessing: bool = False, *, nb_epoch: int | None = None,
    ) -> History:  # fmt: skip
        """Train until `epochs` passes over the data are done. The result's `history` has each epoch's logs.

        `x` and `y` are arrays, which are shuffled and cut into batches of `batch_size` (32). Or `x` alone is a
        dataset, a generator or a `Sequence` that gives (inputs, targets). After each epoch the model is evaluated on
        `validation_data`, or on the last `validation_split` of the arrays. Data without an end needs
        `steps_per_epoch`.

            history = model.fit(images, labels, batch_size=64, epochs=5, validation_split=0.1)
        """
        self._require_compiled()
        epochs = epochs if nb_epoch is None else nb_epoch  # its name in Keras 1
        if validation_split and validation_data is None:
            (x, y, sample_weight), validation_data = _batches.split_off_tail((x, y, sample_weight), validation_split)
        x, batch_size = _mirroring.global_batches(self._strategy, x), self._batch_size(batch_size)
        if is_version_1() and not isinstance(class_weight, Mapping | None):
            warnings.warn("As in Keras, `class_weight` is ignored, since it is no dictionary.", stacklevel=2)
            class_weight = None
        at_once = steps_per_epoch and is_release_1() and _batches.is_in_memory(x)  # each step takes all samples there
        size, count = (None, 1) if at_once else (batch_size, steps_per_epoch)
        data, held_out = _batches.batches(x, y, sample_weight, size, count, shuffle), None
        if validation_data is not None and not (isinstance(validation_data, list | tuple) and not validation_data):
            parts = unpack_x_y_sample_weight(_mirroring.global_batches(self._strategy, validation_data))
            held_out = _batches.batches(*parts, validation_batch_size or batch_size, validation_steps)

        def validate(epoch: int) -> Results:
            due = epoch % validation_freq == 0 if isinstance(validation_freq, int) else epoch in validation_freq
            return self._evaluate(held_out, hooks, validation_steps) if held_out is not None and due else {}

        with eagerly():
            steps = _length(data, steps_per_epoch)
            verbose, callbacks = _mirroring.reporting(self._strategy, verbose, callbacks)
            _mirroring.follow_first_rank(self)
            params: Options = {"verbose": verbose, "epochs": epochs, "steps": steps}
            if is_version_1():
                sizes = {"samples": getattr(data, "count", steps), "batch_size": getattr(data, "batch_size", None)}
                params |= sizes | {"do_validation": held_out is not None}
            hooks = CallbackList(callbacks, True, bool(verbose), self, **params)
            loop = train.Loop(lambda batch: self._train(batch, class_weight))
            loop.epoch, self.stop_training = initial_epoch, False
            hooks.on_train_begin()
            resumed = [place for each in hooks.callbacks if (place := getattr(each, "resumed_at", None))]
            loop.epoch, done = max([(initial_epoch, 0), *resumed])
            if not class_weight and epochs > initial_epoch:
                self._expect("train_step", data)
            each_epoch = _Epochs(self, hooks, data, validate, done)
            try:
                self._is_fitting = True
                feed = _batches.Epochs(data, _limit(steps_per_epoch) or steps_per_epoch, epochs - initial_epoch)
                feed.done = done
                loop.run(feed, [each_epoch], epochs=epochs)
            except _batches.RanOut:
                each_epoch.end_early(loop)
            finally:
                self._is_fitting = False
            if getattr(self.optimizer, "use_ema", False):
                self.optimizer.finalize_variable_values(self.trainable_variables)
            _mirroring.follow_first_rank(self)
            hooks.on_train_end(loop.logs)
        return self.history or History()

    def _evaluate(self, data: Data, hooks: CallbackList, steps: float | None) -> Results:
        loop = train.Loop(lambda batch: self._run_step("test_step", batch, shared=True))
        _mirroring.follow_first_rank(self)
        hooks.on_test_begin()
        self._expect("test_step", data)
        self.reset_metrics()
        loop.run(_batches.for_steps(data, _limit(steps)), [_Steps(hooks, "test")], max_steps=_limit(steps))
        _batches.end_epoch(data)
        logs = numbers(loop.outputs)
        hooks.on_test_end(logs)
        return logs

    def _reported(self, logs: Results, return_dict: bool) -> Any:
        if return_dict:
            return logs
        names = [name for name in self.metrics_names if name in logs]
        values = [logs[name] for name in names + sorted(set(logs) - set(names))]
        return values[0] if len(values) == 1 else values

    @hints("max_queue_size", "workers", "use_multiprocessing")
    def evaluate(
        self, x: Data = None, y: Data = None, batch_size: int | None = None, verbose: int | str = "auto",
        sample_weight: Data = None, steps: int | None = None, callbacks: Sequence[Callback] | None = None,
        max_queue_size: int = 10, workers: int = 1, use_multiprocessing: bool = False, return_dict: bool = False,
    ) -> Any:  # fmt: skip
        """The loss and then the metrics, over data as `fit` takes it; with `return_dict`, by name."""
        self._require_compiled()
        verbose, callbacks = _mirroring.reporting(self._strategy, verbose, callbacks)
        data = _batches.batches(
            _mirroring.global_batches(self._strategy, x), y, sample_weight, self._batch_size(batch_size), steps
        )
        with eagerly():
            hooks = CallbackList(
                callbacks, False, bool(verbose), self, verbose=verbose, epochs=1, steps=_length(data, steps)
            )
            return self._reported(self._evaluate(data, hooks, steps), return_dict)

    @hints("max_queue_size", "workers", "use_multiprocessing")
    def predict(
        self, x: Data, batch_size: int | None = None, verbose: int | str = "auto", steps: int | None = None,
        callbacks: Sequence[Callback] | None = None, max_queue_size: int = 10, workers: int = 1,
        use_multiprocessing: bool = False,
    ) -> Tensors:  # fmt: skip
        """The outputs for all samples, as NumPy arrays."""
        verbose = 0 if verbose == "auto" and is_version_1() else verbose
        data, parts = _batches.batches(x, batch_size=self._batch_size(batch_size), steps=steps), []

        def step(batch: Tensors) -> Results:
            parts.append(self._predicted(batch))
            return {"outputs": parts[-1]}

        with eagerly():
            hooks = CallbackList(
                callbacks, False, bool(verbose), self, verbose=verbose, epochs=1, steps=_length(data, steps)
            )
            hooks.on_predict_begin()
            self._expect("predict_step", data)
            train.Loop(step).run(
                _batches.for_steps(data, _limit(steps)), [_Steps(hooks, "predict")], max_steps=_limit(steps)
            )
            _batches.end_epoch(data)
            hooks.on_predict_end()
        return nest.map_structure(lambda *pieces: joined(pieces), *parts)

    def _predicted(self, batch: Tensors) -> Tensors:
        outputs = self._run_step("predict_step", batch)
        return nest.map_structure(lambda x: x if is_composite(x) else np.asarray(x), outputs)

    def train_on_batch(
        self, x: Data, y: Data = None, sample_weight: AnyTensor = None, class_weight: Mapping[int, float] | None = None,
        reset_metrics: bool = True, return_dict: bool = False,
    ) -> Any:  # fmt: skip
        """One update from this batch. Returns what `evaluate` would."""
        return self._on_batch(
            lambda batch: self._train(batch, class_weight), (x, y, sample_weight), reset_metrics, return_dict
        )

    def test_on_batch(
        self, x: Data, y: Data = None, sample_weight: AnyTensor = None, reset_metrics: bool = True,
        return_dict: bool = False,
    ) -> Any:  # fmt: skip
        return self._on_batch(
            lambda batch: self._run_step("test_step", batch), (x, y, sample_weight), reset_metrics, return_dict
        )

    def _on_batch(
        self, step: Callable[[Tensors], Results], parts: tuple[Data, Data, Data], reset_metrics: bool, return_dict: bool
    ) -> Any:
        self._require_compiled()
        with eagerly():
            if reset_metrics:
                self.reset_metrics()
            logs = step(_batches.as_batch(*parts)) | ({} if reset_metrics else self.compiled_loss.latest)
            return self._reported(numbers(logs), return_dict)

    def predict_on_batch(self, x: Data) -> Tensors:
        with eagerly():
            return self._predicted(_batches.as_batch(x))

    @hints("max_queue_size", "workers", "use_multiprocessing")
    def fit_generator(
        self, generator: Data, steps_per_epoch: int | None = None, epochs: int = 1, verbose: int = 1,
        callbacks: Sequence[Callback] | None = None, validation_data: Data = None, validation_steps: int | None = None,
        validation_freq: int | Container[int] = 1, class_weight: Mapping[int, float] | None = None,
        max_queue_size: int = 10, workers: int = 1, use_multiprocessing: bool = False, shuffle: bool = True,
        initial_epoch: int = 0,
    ) -> History:  # fmt: skip
        """The older name of `fit`, for a generator."""
        return self.fit(
            generator, epochs=epochs, verbose=verbose, callbacks=callbacks, validation_data=validation_data,
            shuffle=shuffle, class_weight=class_weight, initial_epoch=initial_epoch, steps_per_epoch=steps_per_epoch,
            validation_steps=validation_steps, validation_freq=validation_freq,
        )  # fmt: skip

    @hints("max_queue_size", "workers", "use_multiprocessing")
    def evaluate_generator(
        self, generator: Data, steps: int | None = None, callbacks: Sequence[Callback] | None = None,
        max_queue_size: int = 10, workers: int = 1, use_multiprocessing: bool = False, verbose: int = 0,
    ) -> Any:  # fmt: skip
        """The older name of `evaluate`, for a generator."""
        return self.evaluate(generator, verbose=verbose, steps=steps, callbacks=callbacks)

    @hints("max_queue_size", "workers", "use_multiprocessing")
    def predict_generator(
        self, generator: Data, steps: int | None = None, callbacks: Sequence[Callback] | None = None,
        max_queue_size: int = 10, workers: int = 1, use_multiprocessing: bool = False, verbose: int = 0,
    ) -> Tensors:  # fmt: skip
        """The older name of `predict`, for a generator."""
        return self.predict(generator, verbose=verbose, steps=steps, callbacks=callbacks)
