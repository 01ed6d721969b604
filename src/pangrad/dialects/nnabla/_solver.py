"""What all solvers share: their parameters and states, and what they do to gradients before a step."""

from __future__ import annotations

import os
from collections import OrderedDict
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any, ClassVar

import numpy as np

from pangrad import ops
from pangrad.core.device import get_default_device
from pangrad.core.errors import DataError, ShapeError
from pangrad.core.recording import recorded
from pangrad.core.tensor import BaseTensor
from pangrad.dialects.nnabla._arrays import FLOAT, NdArray
from pangrad.dialects.nnabla._variable import Variable
from pangrad.dialects.nnabla.logger import logger
from pangrad.optim import clipping

Rows = list[tuple[BaseTensor, ...]]
Hook = Callable[[], object] | None
_decayed = ops.elementwise("weight_decay", lambda grad, weight, rate: grad + rate * weight)


@dataclass
class SolverState:
    pstate: dict[str, Variable] = field(default_factory=dict)
    t: int = 0


class Solver:
    """A parameter whose gradient nothing has touched since `zero_grad` is left out of every operation."""

    slots: tuple[str, ...] = ()  # NNabla's names for the states, in the order that `_step` takes them
    negated_in_files: ClassVar[tuple[str, ...]] = ()  # velocities that NNabla counts downhill
    fuses_decay = False  # `weight_decay` then only sets the rate for the next update

    def __init__(self, **info: Any) -> None:
        """The first entry of `info` is the learning rate."""
        self.info, self._device = info, get_default_device()
        self._rate = self._first_rate = next(iter(info.values()))
        self._next_decay: float | None = None
        self._parameters: OrderedDict[str, Variable] = OrderedDict()
        self._states: OrderedDict[str, SolverState] = OrderedDict()

    @property
    def name(self) -> str:
        return type(self).__name__

    @property
    def _decay_rate(self) -> float:
        """Of a solver that fuses its decay."""
        return self.info.get("wd", 0.0) if self._next_decay is None else self._next_decay

    def learning_rate(self) -> float:
        return self._rate

    def set_learning_rate(self, learning_rate: float) -> None:
        self._rate = float(learning_rate)

    def weight_decay_is_fused(self) -> bool:
        return self.fuses_decay

    def setup(self, params: Mapping[str, Variable]) -> None:
        self.set_parameters(params)

    def set_parameters(
        self, param_dict: Mapping[str, Variable], reset: bool = True, retain_state: bool = False
    ) -> None:
        if reset:
            self.clear_parameters()
        for key, param in param_dict.items():
            old = self._parameters.get(key)
            if old is not None and retain_state and old.shape != param.shape:
                raise ShapeError(f"The state of {key} is for shape {old.shape}, so it can't serve {param.shape}.")
            if old is None or not retain_state:
                self._states[key] = SolverState({slot: Variable(param.shape) for slot in self.slots})
            self._parameters[key] = param

    def remove_parameters(self, keys: Iterable[str]) -> None:
        for key in keys:
            self._parameters.pop(key, None)
            self._states.pop(key, None)

    def clear_parameters(self) -> None:
        self.remove_parameters(list(self._parameters))

    def get_parameters(self) -> OrderedDict[str, Variable]:
        return self._parameters.copy()

    def get_states(self) -> OrderedDict[str, SolverState]:
        return OrderedDict((key, SolverState(dict(state.pstate), state.t)) for key, state in self._states.items())

    def set_states(self, states: Mapping[str, SolverState]) -> None:
        """Take all of them or, if one doesn't fit, none."""
        for key, state in states.items():
            if key not in self._parameters:
                raise DataError(
                    f"There is a state for {key}, which is not a parameter here. Call set_parameters first."
                )
            found = {slot: x.shape for slot, x in state.pstate.items()}
            if found != (wanted := dict.fromkeys(self.slots, self._parameters[key].shape)):
                raise DataError(f"{self.name} keeps {wanted} for {key}, but was given {found}.")
        self._states.update((key, SolverState(dict(state.pstate), int(state.t))) for key, state in states.items())

    def save_states(self, path: str | os.PathLike[str]) -> None:
        from pangrad.formats.nnabla_states import StoredState, write_states

        def stored(state: SolverState) -> StoredState:
            return StoredState(
                {slot: self._signed(slot, x.data.get_data("r")) for slot, x in state.pstate.items()}, state.t
            )

        write_states(path, {key: stored(state) for key, state in self._states.items()})
        logger.info("Solver state save: %s", path)

    def load_states(self, path: str | os.PathLike[str]) -> None:
        from pangrad.formats.nnabla_states import read_states

        def restored(arrays: Mapping[str, np.ndarray], steps: int) -> SolverState:
            return SolverState(
                {slot: Variable.from_numpy_array(self._signed(slot, x)) for slot, x in arrays.items()}, steps
            )

        self.set_states({key: restored(*state) for key, state in read_states(path).items()})

    def zero_grad(self) -> None:
        for param in self._parameters.values():
            param._grad.zero()

    def weight_decay(self, decay_rate: float, pre_hook: Hook = None, post_hook: Hook = None) -> None:
        if self.fuses_decay:
            self._next_decay = decay_rate
        elif decay_rate:
            self._change(lambda grad, p: _decayed(grad, self._read(p._data), decay_rate), pre_hook, post_hook)

    def scale_grad(self, scale: float, pre_hook: Hook = None, post_hook: Hook = None) -> None:
        self._change(lambda grad, _: ops.multiply(grad, scale), pre_hook, post_hook)

    def clip_grad_by_norm(self, clip_norm: float, pre_hook: Hook = None, post_hook: Hook = None) -> None:
        """Each parameter's gradient on its own."""
        if clip_norm:
            self._change(lambda grad, _: clipping.clipped_by_global_norm([grad], clip_norm)[0][0], pre_hook, post_hook)

    def check_inf_grad(self) -> bool:
        return self._any_gradient(ops.isinf)

    def check_nan_grad(self) -> bool:
        return self._any_gradient(ops.isnan)

    def check_inf_or_nan_grad(self) -> bool:
        return self.check_inf_grad() or self.check_nan_grad()

    def update(self, update_pre_hook: Hook = None, update_post_hook: Hook = None) -> None:
        by_step: dict[int, Rows] = {}
        for key, param in self._touched():
            _call(update_pre_hook)
            state = self._states[key]
            state.t += 1
            slots = [state.pstate[slot]._data._writable(FLOAT, self._device) for slot in self.slots]
            weights = param._data._writable(FLOAT, self._device)
            by_step.setdefault(state.t, []).append((weights, self._read(param._grad), *slots))
        for step, rows in by_step.items():
            self._step(rows, step)
            for _ in rows:
                _call(update_post_hook)
        self._next_decay = None

    def _step(self, rows: Rows, step: int) -> None:
        """Update rows of (parameter, gradient, *states), which have all been updated `step - 1` times."""
        raise NotImplementedError

    def _read(self, array: NdArray) -> BaseTensor:
        return array._read(FLOAT, self._device)

    def _signed(self, slot: str, values: np.ndarray) -> np.ndarray:
        return -values if slot in self.negated_in_files else values

    def _touched(self) -> list[tuple[str, Variable]]:
        return [(key, param) for key, param in self._parameters.items() if not param._grad.zeroing]

    def _change(self, new_gradient: Callable[[BaseTensor, Variable], BaseTensor], before: Hook, after: Hook) -> None:
        def change_all() -> None:
            for _, param in self._touched():
                _call(before)
                param._grad._assign(new_gradient(self._read(param._grad), param))
                _call(after)

        recorded(change_all)

    def _any_gradient(self, test: Callable[[BaseTensor], BaseTensor]) -> bool:
        return any(ops.item(ops.any(test(self._read(param._grad)))) for _, param in self._touched())


def _call(hook: Hook) -> None:
    if hook is not None:
        hook()
