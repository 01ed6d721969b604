"""Training by hooks: a `Worker`'s subclass fills in the steps, and a `Trainer` calls them in order."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

from pangrad.dialects.kit import paths
from pangrad.dialects.nnabla._arrays import NdArray
from pangrad.dialects.nnabla._function import as_list
from pangrad.dialects.nnabla._solver import Solver
from pangrad.dialects.nnabla._variable import Variable
from pangrad.dialects.nnabla.communicators import Communicator
from pangrad.dialects.nnabla.utils.data_iterator import DataIterator
from pangrad.dialects.nnabla.utils.data_source import DataSource

__all__ = ["Data", "Evaluator", "Trainer", "Updater", "Worker"]

Hook = Callable[..., object]
Hooks = Hook | Sequence[Hook]


def _call(hooks: Hooks, *counts: int) -> None:
    for hook in as_list(hooks):
        hook(*counts)


def _nothing(*_arguments: object, **_keywords: object) -> None:
    """A step for a subclass to fill in."""


class Data:
    """A subclass defines `__data_source__` and `__data_iterator__`, and `next`, `reset` and `size` as it needs."""

    CustomDataSource = DataSource
    reset = next = size = _nothing

    def __init__(self) -> None:
        self._data_source = self.__data_source__()
        self._data_iterator = self.__data_iterator__(self._data_source)

    def __data_source__(self) -> DataSource:
        return self.CustomDataSource()

    def __data_iterator__(self, data_source: DataSource) -> DataIterator:
        raise NotImplementedError(f"{type(self).__name__} needs a __data_iterator__ method, to batch {data_source}.")


class Updater:
    """One update. Hooks get the iteration and the epoch; those of a pass also get which of `accum_grad` it is."""

    def __init__(
        self, train_data_feeder: Hook, solver_zero_grad: Hook, solver_update: Hook, loss_forward: Hooks = (),
        loss_backward: Hooks = (), loss_forward_callback_on_start: Hooks = (),
        loss_forward_callback_on_finish: Hooks = (), loss_backward_callback_on_start: Hooks = (),
        loss_backward_callback_on_finish: Hooks = (), comm_all_reduce_callback_on_start: Hooks = (),
        comm_all_reduce: Hooks = (), comm_all_reduce_callback_on_finish: Hooks = (),
        solver_update_callback_on_start: Hooks = (), solver_update_callback_on_finish: Hooks = (),
        accum_grad: int = 1, comm: Communicator | None = None, grads: Sequence[NdArray] = (),
    ) -> None:  # fmt: skip
        self.accum_grad, self.comm, self.grads = accum_grad, comm, grads
        forward = loss_forward_callback_on_start, loss_forward, loss_forward_callback_on_finish
        backward = loss_backward_callback_on_start, loss_backward, loss_backward_callback_on_finish
        self._start, self._pass = solver_zero_grad, (train_data_feeder, *forward, *backward)
        self._exchange = comm_all_reduce_callback_on_start, comm_all_reduce, comm_all_reduce_callback_on_finish
        self._step = solver_update_callback_on_start, solver_update, solver_update_callback_on_finish

    def update(self, i: int, e: int) -> None:
        self._start(i, e)
        for turn in range(self.accum_grad):
            for hooks in self._pass:
                _call(hooks, i, e, turn)
        for hooks in (*(self._exchange if self.comm and self.grads else ()), *self._step):
            _call(hooks, i, e)


class Evaluator:
    """`val_iter` passes over validation data. Their hooks get the epoch and the pass, and the others the epoch."""

    def __init__(
        self, eval_data_feeder: Hook, eval_graph_forward: Hook, eval_callback_on_start: Hooks = (),
        eval_callback_on_finish: Hooks = (), val_iter: int = 1,
    ) -> None:  # fmt: skip
        self.val_iter, self._pass = val_iter, (eval_data_feeder, eval_graph_forward)
        self._start, self._finish = eval_callback_on_start, eval_callback_on_finish

    def evaluate(self, e: int) -> None:
        _call(self._start, e)
        for turn in range(self.val_iter):
            _call(self._pass, e, turn)
        _call(self._finish, e)


class Worker:
    """A subclass sets `_loss` and `_solver` in its `_..._init` methods, and feeds batches in `_train_data_feeder`."""

    _loss: Variable | None = None
    _solver: Solver | None = None
    _comm: Communicator | None = None
    grads: Sequence[NdArray] = ()

    _ctx_init = _var_init = _comm_init = _data_init = _graph_init = _loss_init = _solver_init = _monitor_init = _nothing
    _load_parameters = _save_parameters = _load_model = _save_model = _nothing
    epoch_loop_start = epoch_loop_end = iter_loop_start = iter_loop_end = training_complete = brief = _nothing
    save_model_at_start = save_model_at_end = save_checkpoint_at_epoch_end = _train_data_feeder = _nothing
    _loss_forward_callback_on_start = _loss_forward_callback_on_finish = _nothing
    _loss_backward_callback_on_start = _loss_backward_callback_on_finish = _nothing
    _comm_all_reduce_callback_on_start = _comm_all_reduce_callback_on_finish = _nothing
    _solver_update_callback_on_start = _solver_update_callback_on_finish = _nothing
    _eval_callback_on_start = _eval_callback_on_finish = _eval_data_feeder = _eval_graph_forward = _nothing

    def __init__(
        self, data: Data, max_epoch: int = 1, iter_per_epoch: int = 1, clear_buffer: bool = True,
        clear_no_need_grad: bool = True,
    ) -> None:  # fmt: skip
        self._data, self._max_epoch, self._iter_per_epoch = data, max_epoch, iter_per_epoch
        self._clear_buffer, self._clear_no_need_grad = clear_buffer, clear_no_need_grad
        self._updater = Updater(
            self._train_data_feeder, self._solver_zero_grad, self._solver_update,
            self._loss_forward, self._loss_backward,
            self._loss_forward_callback_on_start, self._loss_forward_callback_on_finish,
            self._loss_backward_callback_on_start, self._loss_backward_callback_on_finish,
            self._comm_all_reduce_callback_on_start, self._comm_all_reduce, self._comm_all_reduce_callback_on_finish,
            self._solver_update_callback_on_start, self._solver_update_callback_on_finish,
        )  # fmt: skip
        ends = self._eval_callback_on_start, self._eval_callback_on_finish
        self._evaluator = Evaluator(self._eval_data_feeder, self._eval_graph_forward, *ends)

    def max_epoch(self) -> int:
        return self._max_epoch

    def iter_per_epoch(self) -> int:
        return self._iter_per_epoch

    def load_checkpoint(self) -> int:
        """The epoch to start from."""
        return 0

    def training_prepare(self) -> None:
        _call([self._ctx_init, self._var_init, self._comm_init, self._data_init])
        _call([self._graph_init, self._loss_init, self._solver_init, self._monitor_init])

    def update_in_iteration(self, i: int, e: int) -> None:
        self._updater.update(i, e)

    def evaluate_at_epoch_start(self, e: int) -> None:
        self._evaluator.evaluate(e)

    def evaluate_at_training_end(self) -> None:
        self._evaluator.evaluate(self._max_epoch)

    def _loopCallbackCondition(self, i: int = 0, e: int = 0, ag: int = 0, toExecute: Hook | None = None) -> object:
        return toExecute is None or toExecute(i, e, ag)

    def _solver_zero_grad(self, *_counts: int) -> None:
        if self._solver is not None:
            self._solver.zero_grad()

    def _loss_forward(self, *_counts: int) -> None:
        if self._loss is not None:
            self._loss.forward(clear_no_need_grad=self._clear_no_need_grad)

    def _loss_backward(self, *_counts: int) -> None:
        if self._loss is not None:
            self._loss.backward(clear_buffer=self._clear_buffer)

    def _comm_all_reduce(self, *_counts: int) -> None:
        if self._comm is not None:
            self._comm.all_reduce(self.grads)

    def _solver_update(self, *_counts: int) -> None:
        if self._solver is not None:
            self._solver.update()


class Trainer:
    """Takes a worker through its epochs."""

    def __init__(self, worker: Worker) -> None:
        self.worker, self.start_epoch = worker, 0

    def train(self) -> None:
        worker = self.worker
        self.start_epoch = worker.load_checkpoint()
        _call([worker.training_prepare, worker.save_model_at_start])
        for epoch in range(self.start_epoch, self.start_epoch + worker.max_epoch()):
            _call([worker.epoch_loop_start, worker.evaluate_at_epoch_start], epoch)
            for iteration in range(worker.iter_per_epoch()):
                _call([worker.iter_loop_start, worker.update_in_iteration, worker.iter_loop_end], iteration, epoch)
            _call([worker.epoch_loop_end, worker.save_checkpoint_at_epoch_end], epoch)
        _call([worker.evaluate_at_training_end, worker.save_model_at_end, worker.training_complete])

    def brief(self) -> Any:
        return self.worker.brief()


paths(__name__, dict.fromkeys(("data", "evaluator", "trainer", "updater", "worker"), ".framework"))
