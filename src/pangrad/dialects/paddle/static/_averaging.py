"""Running averages of a program's parameters."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator

import numpy as np

from pangrad import ops
from pangrad.dialects.kit import hints
from pangrad.dialects.paddle._tensor import Tensor
from pangrad.dialects.paddle._types import counted_name
from pangrad.dialects.paddle.static._building import create_global_var
from pangrad.dialects.paddle.static._executor import Executor
from pangrad.dialects.paddle.static._programs import Variable, default_main_program
from pangrad.dialects.paddle.static._scopes import current_run, global_scope
from pangrad.graph import deferred
from pangrad.optim import rules

_STEPS, _DECAY = "@EMA_STEP_COUNTER@", "scheduled_ema_decay_rate"


class ExponentialMovingAverage:
    """Averages the default program's parameters. With `thres_steps`, a count of steps, the decay starts out lower.

    average = ExponentialMovingAverage(0.999)
    average.update()  # once, after `minimize`
    with average.apply(executor):
        executor.run(test_program, feed, [loss])
    """

    def __init__(self, decay: float = 0.999, thres_steps: Variable | None = None, name: str | None = None) -> None:
        self._decay, self._thres_steps = decay, thres_steps
        self._averages: dict[str, str] = {}  # the names of the variables, by those of the parameters
        self._kept: dict[str, np.ndarray] = {}
        for x in default_main_program().all_parameters():
            if x.do_model_average:
                self._averages[x.name] = counted_name(f"{name or ''}{x.name}_ema")
                create_global_var(x.shape, 0.0, x.dtype, persistable=True, name=self._averages[x.name])
        create_global_var([1], decay, "float32", persistable=True, name=_DECAY)
        create_global_var([1], 0, "int64", persistable=True, name=_STEPS)

    def update(self) -> None:
        """From now on, each run of the default program moves the averages, after the optimizers that it has so far."""
        program = default_main_program()
        steps = program.symbol_of(self._thres_steps)
        program._updates.append(deferred.Node(self._step, (steps,), like=None, name="average", stateful=True).outputs())

    def _step(self, steps: Tensor | None) -> None:
        run, decay = current_run.get(), self._decay
        assert run is not None
        find = run.scope._require
        if steps is not None:
            decay = min(decay, (ops.item(steps) + 1) / (ops.item(steps) + 10))
            find(_DECAY).fill_(decay)
        rules.moving_average([(find(average), find(name)) for name, average in self._averages.items()], decay=decay)
        ops.write(find(_STEPS), find(_STEPS) + 1)

    @hints("executor")
    @contextlib.contextmanager
    def apply(self, executor: Executor, need_restore: bool = True) -> Iterator[None]:
        """A context in which the parameters are their averages, corrected for having started at zero."""
        scope = global_scope()
        share = 1 - float(scope._require(_DECAY)) ** int(scope._require(_STEPS)) or 1.0
        self._kept = {name: np.array(scope._require(name)) for name in self._averages}
        for name, average in self._averages.items():
            scope.var(name).set(scope._require(average) / share)
        try:
            yield
        finally:
            if need_restore:
                self.restore(executor)

    @hints("executor")
    def restore(self, executor: Executor) -> None:
        """Give the parameters the values that they had before `apply`."""
        for name, values in self._kept.items():
            global_scope().var(name).set(values)
