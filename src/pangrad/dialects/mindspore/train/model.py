"""Training, evaluation and prediction, on the engine's loop."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack
from typing import TYPE_CHECKING, Any, cast

from pangrad import distributed
from pangrad.core.recording import recorded
from pangrad.core.trees import Tree
from pangrad.dialects.kit import hints
from pangrad.dialects.mindspore._metrics import Loss, Metric, get_metric_fn
from pangrad.dialects.mindspore._tensor import Tensor
from pangrad.dialects.mindspore.amp import auto_mixed_precision, build_train_network
from pangrad.dialects.mindspore.nn._cell import Cell
from pangrad.dialects.mindspore.nn._optimizer import Optimizer
from pangrad.dialects.mindspore.nn._wrappers import WithEvalCell, WithLossCell
from pangrad.dialects.mindspore.train.callback import Callback, RunContext, _InternalCallbackParam
from pangrad.train import loop as engine

if TYPE_CHECKING:
    from pangrad.dialects.mindspore.dataset import Dataset

__all__ = ["Model", "DatasetHelper"]

Results = tuple[dict[str, Any], dict[str, Any]]  # the metrics, and those with the last batch's "eval_loss"


Callbacks = Callback | Sequence[Callback]


class DatasetHelper:
    """A dataset's rows as tensors, any number of times over."""

    @hints("dataset_sink_mode", "sink_size", "epoch_num")
    def __init__(
        self, dataset: Dataset, dataset_sink_mode: bool = True, sink_size: int = -1, epoch_num: int = 1
    ) -> None:
        self.dataset, self._rows = dataset, dataset.create_tuple_iterator()._rows

    def __iter__(self) -> Iterator[list[Tensor]]:
        return iter(self._rows)  # each a later epoch of one iterator, so that a seeded dataset is shuffled anew


class _Relay(engine.Callback):
    """Passes the loop's events on to MindSpore callbacks."""

    def __init__(self, callbacks: list[Callback], context: RunContext) -> None:
        self.callbacks, self.context, self.arguments = callbacks, context, context.original_args()

    def _tell(self, loop: engine.Loop, in_training: str, in_evaluation: str) -> None:
        event = in_training if self.arguments.mode == "train" else in_evaluation
        for callback in self.callbacks:
            getattr(callback, event)(self.context)
        if self.context.get_stop_requested():
            loop.stop()

    def on_run_begin(self, loop: engine.Loop) -> None:
        self._tell(loop, "on_train_begin", "on_eval_begin")

    def on_epoch_begin(self, loop: engine.Loop) -> None:
        self.arguments.cur_epoch_num = loop.epoch + 1
        self._tell(loop, "on_train_epoch_begin", "on_eval_epoch_begin")

    def on_step_begin(self, loop: engine.Loop) -> None:
        self.arguments.cur_step_num += 1
        self.arguments[f"{self.arguments.mode}_dataset_element"] = loop.batch
        self._tell(loop, "on_train_step_begin", "on_eval_step_begin")

    def on_step_end(self, loop: engine.Loop) -> None:
        self.arguments.net_outputs = loop.outputs
        self._tell(loop, "on_train_step_end", "on_eval_step_end")

    def on_epoch_end(self, loop: engine.Loop) -> None:
        self.arguments.metrics, self.arguments.eval_results = self.arguments.measure(loop.epoch)
        self._tell(loop, "on_train_epoch_end", "on_eval_epoch_end")

    def on_run_end(self, loop: engine.Loop) -> None:
        self._tell(loop, "on_train_end", "on_eval_end")


class Model:
    """Trains and evaluates a network over datasets.

    Args:
        loss_fn: called with the network's output and the label. Without one, the network returns its own loss.
        metrics: names such as `{"acc"}`, or a dictionary of metrics.
        eval_network, eval_indexes: a cell to evaluate instead, and where it returns loss, prediction and label.
        amp_level: "O1" to "O3" compute products in float16 on a GPU.

    Example:
        model = Model(net, nn.CrossEntropyLoss(), nn.Adam(net.trainable_params()), metrics={"acc"})
        model.train(3, training_set, callbacks=LossMonitor(100))
        model.eval(test_set)
    """

    def __init__(
        self,
        network: Cell,
        loss_fn: Callable[..., Tensor] | None = None,
        optimizer: Optimizer | None = None,
        metrics: Mapping[str, Metric] | Iterable[str] | None = None,
        eval_network: Cell | None = None,
        eval_indexes: list[int] | None = None,
        amp_level: str = "O0",
        boost_level: str = "O0",
        **precision: Any,
    ) -> None:
        self._network, self._loss_fn, self._optimizer = network, loss_fn, optimizer
        self.predict_network = self.train_network = network
        self._scale_manager = None if optimizer is None else precision.get("loss_scale_manager")
        if optimizer is not None:
            self.train_network = build_train_network(network, optimizer, loss_fn, amp_level, boost_level, **precision)
        else:
            auto_mixed_precision(network, amp_level)
            self.train_network = network if loss_fn is None else WithLossCell(network, loss_fn)
        self._metrics = (
            metrics if isinstance(metrics, Mapping) else {name: get_metric_fn(name) for name in metrics or ()}
        )
        if self._metrics and eval_network is None:
            if loss_fn is None:
                raise ValueError("A Model with metrics needs a loss_fn or an eval_network.")
            eval_network, eval_indexes = WithEvalCell(network, loss_fn), [0, 1, 2]
        self.eval_network = cast(Cell, eval_network)  # None without metrics, when nothing is evaluated
        self._eval_indexes = eval_indexes

    @property
    def _train_network(self) -> Cell:
        return self.train_network

    @hints("datasets", "options")
    def build(self, *datasets: Dataset, **options: object) -> None:
        """Steps are compiled when they first run."""

    def train(
        self,
        epoch: int,
        train_dataset: Dataset,
        callbacks: Callbacks | None = None,
        dataset_sink_mode: bool = False,
        sink_size: int = -1,
        initial_epoch: int = 0,
    ) -> None:
        """Train until `epoch` epochs are done, counting from `initial_epoch`."""
        self.fit(epoch, train_dataset, None, 1, callbacks, dataset_sink_mode, False, sink_size, initial_epoch)

    @hints("dataset_sink_mode", "valid_dataset_sink_mode", "sink_size")
    def fit(
        self,
        epoch: int,
        train_dataset: Dataset,
        valid_dataset: Dataset | None = None,
        valid_frequency: int | list[int] = 1,
        callbacks: Callbacks | None = None,
        dataset_sink_mode: bool = False,
        valid_dataset_sink_mode: bool = False,
        sink_size: int = -1,
        initial_epoch: int = 0,
    ) -> None:
        """`train`, with an evaluation after every `valid_frequency` epochs, or after the listed ones.

        As in MindSpore on a CPU, data is never sunk: callbacks hear of every step.
        """
        if not 0 <= initial_epoch < epoch:
            raise ValueError(f"epoch must be above initial_epoch, {initial_epoch}, but is {epoch}.")
        if valid_dataset is not None:
            self._require_metrics()

        def step(batch: Tree) -> Tree:
            if not self.train_network.training or not self._network.training:  # a callback may have evaluated
                self.train_network.set_train()
            outputs = recorded(self.train_network, *batch)
            if self._scale_manager is not None and self._scale_manager.get_drop_overflow_update():
                self._scale_manager.update_loss_scale(bool(outputs[1]))
            return outputs

        def validate(finished: int) -> Results | tuple[None, None]:
            due = finished in valid_frequency if isinstance(valid_frequency, list) else finished % valid_frequency == 0
            return self._evaluate(valid_dataset, listed, True) if due and valid_dataset is not None else (None, None)

        loop = engine.Loop(step)
        loop.epoch = initial_epoch
        self.train_network.set_train()
        with ExitStack() as stack:
            listed = _entered(callbacks, stack)
            arguments = self._arguments("train", train_dataset, listed, epoch_num=epoch, measure=validate)
            arguments.update(train_dataset=train_dataset, valid_dataset=valid_dataset, dataset_sink_mode=False)
            loop.run(DatasetHelper(train_dataset), [_Relay(listed, RunContext(arguments))], epochs=epoch)

    @hints("dataset_sink_mode")
    def eval(
        self, valid_dataset: Dataset, callbacks: Callbacks | None = None, dataset_sink_mode: bool = False
    ) -> dict[str, Any]:
        """Each metric's value over the dataset, by name."""
        self._require_metrics()
        with ExitStack() as stack:
            return self._evaluate(valid_dataset, _entered(callbacks, stack))[0]

    def predict(self, *predict_data: Tree) -> Tree:
        """The network's output, with training off."""
        self.predict_network.set_train(False)
        return recorded(self.predict_network, *predict_data)

    def _require_metrics(self) -> None:
        if not self._metrics:
            raise ValueError("This Model has no metrics to evaluate. Pass some, as in Model(..., metrics={'acc'}).")

    def _evaluate(self, dataset: Dataset, callbacks: list[Callback], within_fit: bool = False) -> Results:
        self.eval_network.set_train(False)
        for metric in self._metrics.values():
            metric.clear()

        def results(_finished: int) -> Results:
            values = {name: metric.eval() for name, metric in self._metrics.items()}
            if self._eval_indexes is None:
                return values, values
            return values, values | {"eval_loss": Loss()(arguments.net_outputs[self._eval_indexes[0]])}

        arguments = self._arguments("eval", dataset, callbacks, epoch_num=1, measure=results, valid_dataset=dataset)
        arguments.within_fit = within_fit
        engine.Loop(self._eval_step).run(DatasetHelper(dataset), [_Relay(callbacks, RunContext(arguments))])
        return arguments.metrics, arguments.eval_results

    def _eval_step(self, batch: Tree) -> Tree:
        outputs = recorded(self.eval_network, *batch)
        for metric in self._metrics.values():
            if self._eval_indexes is None:
                metric.update(*(outputs if isinstance(outputs, tuple) else (outputs,)))
            else:
                loss, *rest = (outputs[index] for index in self._eval_indexes)
                metric.update(*([loss] if isinstance(metric, Loss) else rest))
        return outputs

    def _arguments(
        self, mode: str, dataset: Dataset, callbacks: list[Callback], **more: object
    ) -> _InternalCallbackParam:
        if not (batches := dataset.get_dataset_size()):
            raise ValueError("The dataset is empty. With drop_remainder=True, it needs at least one whole batch.")
        arguments = _InternalCallbackParam(
            mode=mode, batch_num=batches, cur_epoch_num=0, cur_step_num=0, list_callback=callbacks
        )
        arguments.update(network=self._network, train_network=self.train_network, eval_network=self.eval_network)
        arguments.update(more, loss_fn=self._loss_fn, optimizer=self._optimizer, device_number=distributed.size())
        return arguments


def _entered(callbacks: Callbacks | None, stack: ExitStack) -> list[Callback]:
    listed = [callbacks] if isinstance(callbacks, Callback) else list(callbacks or ())
    for callback in listed:
        if not isinstance(callback, Callback):
            raise TypeError(f"A callback must be a mindspore.train.Callback, not {type(callback).__name__}.")
        stack.enter_context(callback)
    return listed
