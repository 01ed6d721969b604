"""What all optimizers share: groups, rates, clipping, penalties and saved state."""

from __future__ import annotations

import dataclasses
import functools
import math
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from pangrad import ops
from pangrad.core.errors import DataError
from pangrad.core.state import state as modes
from pangrad.dialects.paddle._files import origin_of
from pangrad.dialects.paddle._tensor import Tensor, to_tensor
from pangrad.dialects.paddle.optimizer.lr import LRScheduler
from pangrad.dialects.paddle.regularizer import L2Decay, WeightDecayRegularizer
from pangrad.optim.rules import new_slot


@dataclasses.dataclass(slots=True)
class _State:
    slots: list[Any]
    steps: int = 0


class Optimizer:
    """A subclass names its slots and applies one of the engine's rules to rows of (parameter, gradient, *slots)."""

    _slots: tuple[str, ...] = ()
    _first_value = 0.0  # of every slot
    _progress_per_element = False  # whether a saved state repeats `_progress` in the parameter's shape

    def __init__(
        self,
        learning_rate: Any,
        parameters: Any = None,
        weight_decay: Any = None,
        grad_clip: Any = None,
        name: str | None = None,
        **settings: Any,
    ) -> None:
        if parameters is None or isinstance(parameters, Tensor | dict):
            raise TypeError(f"{type(self).__name__} needs a list of parameters, as in parameters=model.parameters().")
        if not isinstance(learning_rate, int | float | np.floating | LRScheduler):
            raise TypeError(f"learning_rate is a number or an LRScheduler, not {type(learning_rate).__name__}.")
        given = list(parameters)
        defaults = {"learning_rate": 1.0, "weight_decay": weight_decay, "grad_clip": grad_clip, **settings}
        groups = given if given and isinstance(given[0], dict) else [{"params": given}]
        self._param_groups = [{**defaults, **group, "params": list(group["params"])} for group in groups]
        self._parameter_list = [parameter for group in self._param_groups for parameter in group["params"]]
        self._learning_rate = learning_rate
        self._states: dict[Any, _State] = {}

    def _update(self, rows: list[Any], group: dict[str, Any], lr: float, step: int, **penalty: Any) -> None:
        raise NotImplementedError

    def _penalty(self, parameter: Any, group: dict[str, Any]) -> tuple[tuple[str, float], ...]:
        """The options of the update rule that regularize a parameter. Its own regularizer comes first."""
        decay = getattr(parameter, "regularizer", None) or group["weight_decay"]
        if not decay:
            return ()
        decay = decay if isinstance(decay, WeightDecayRegularizer) else L2Decay(decay)
        return ((decay._option, decay._coeff),)

    def _rate_factor(self, parameter: Any) -> float:
        return getattr(parameter, "optimize_attr", {}).get("learning_rate", 1.0)

    def _progress(self, group: dict[str, Any], steps: int) -> dict[str, float]:
        """The numbers that stand for the step count in a saved state. The last is a power that gives it back."""
        return {f"{beta}_pow_acc": group[beta] ** (steps + 1) for beta in ("beta1", "beta2") if beta in group}

    def _progress_shape(self, parameter: Any) -> list[int]:
        return parameter.shape if self._progress_per_element else [1]

    def _steps_at(self, group: dict[str, Any], power: float) -> int:
        """Undo `_progress`. A power that has underflowed means many steps, and how many no longer matters."""
        first, second = (list(self._progress(group, steps).values())[-1] for steps in (0, 1))
        return max(round(math.log(max(power, 1e-45) / first, second / first)), 0) if 0 < second < first else 0

    def step(self) -> None:
        rate = self.get_lr()
        with ops.no_grad():
            for group in self._param_groups:
                self._step_group(group, rate * group["learning_rate"])

    def _step_group(self, group: dict[str, Any], rate: float) -> None:
        pairs = [(x, x.grad if x._grad is None else x._grad) for x in group["params"] if x._node is not None]
        pairs = [pair for pair in pairs if pair[1] is not None]
        if group["grad_clip"] is not None and pairs:
            pairs = group["grad_clip"](pairs)
        launches: dict[Any, list[Any]] = {}
        states = []
        for parameter, grad in pairs:
            state = self._states.get(parameter)
            if state is None:
                state = self._states[parameter] = _State([new_slot(parameter, self._first_value) for _ in self._slots])
            states.append(state)
            alike = (self._rate_factor(parameter), state.steps + 1, self._penalty(parameter, group))
            launches.setdefault(alike, []).append((parameter, grad, *state.slots))
        for (factor, step, penalty), rows in launches.items():
            self._update(rows, group, rate * factor, step, **dict(penalty))
        _count(states, 1)
        if modes.recorder is not None:
            modes.recorder.on_failure(functools.partial(_count, states, -1))

    def minimize(self, loss: Any) -> tuple[None, list[Any]]:
        """Step on the gradients that `loss.backward()` has left."""
        self.step()
        return None, [(x, x.grad) for x in self._parameter_list if x.grad is not None]

    def clear_grad(self, set_to_zero: bool = True) -> None:
        for parameter in self._parameter_list:
            parameter.clear_grad(set_to_zero)

    clear_gradients = clear_grad

    def get_lr(self) -> float:
        rate = self._learning_rate
        return rate() if isinstance(rate, LRScheduler) else float(rate)

    def set_lr(self, value: float) -> None:
        if isinstance(self._learning_rate, LRScheduler):
            raise RuntimeError("This optimizer's rate comes from a scheduler, so set_lr can't change it.")
        self._learning_rate = float(value)

    def set_lr_scheduler(self, scheduler: LRScheduler) -> None:
        self._learning_rate = scheduler

    def _members(self) -> Iterator[tuple[Any, dict[str, Any]]]:
        return ((parameter, group) for group in self._param_groups for parameter in group["params"])

    def state_dict(self) -> dict[str, Any]:
        saved: dict[str, Any] = {}
        for parameter, group in self._members():
            if (state := self._states.get(parameter)) is not None:
                values = dict(zip(self._slots, state.slots, strict=True))
                for key, number in self._progress(group, state.steps).items():
                    values[key] = to_tensor(np.full(self._progress_shape(parameter), number), parameter.dtype, "cpu")
                for key, value in values.items():
                    value.name = f"{parameter.name}_{key}_0"
                    saved[value.name] = value
        if isinstance(self._learning_rate, LRScheduler):
            saved["LR_Scheduler"] = self._learning_rate.state_dict()
        return saved

    def set_state_dict(self, state_dict: Mapping[str, Any]) -> None:
        """Restore the slots, which are found by their parameters' names. If one doesn't fit, nothing changes."""
        self._restore(state_dict, {})

    def _restore(self, saved: Mapping[str, Any], names: Mapping[str, str]) -> None:
        """`names` gives the name that a parameter had when it was saved, if that was another."""
        states, origin = {}, origin_of(saved)
        for parameter, group in self._members():
            name = names.get(parameter.name, parameter.name)
            progress = list(self._progress(group, 0))
            keys = {part: f"{name}_{part}_0" for part in (*self._slots, *progress)}
            if not any(key in saved for key in keys.values()):
                continue  # it had never been stepped
            for part, key in keys.items():
                wanted, found = self._progress_shape(parameter) if part in progress else parameter.shape, saved.get(key)
                if found is None or list(np.shape(found)) != wanted:
                    problem = "lacks it" if found is None else f"has shape {list(np.shape(found))}"
                    raise DataError(f"The optimizer needs {key} of shape {wanted}, but {origin} {problem}.")
            slots = [to_tensor(saved[keys[slot]], parameter.dtype, parameter.place) for slot in self._slots]
            steps = self._steps_at(group, float(np.ravel(saved[keys[progress[-1]]])[0])) if progress else 0
            states[parameter] = _State(slots, steps)
        if self._slots and not states and (keys_saved := set(saved) - {"LR_Scheduler", "master_weights"}):
            raise DataError(
                f"No key of {origin}, such as {min(keys_saved)}, names a parameter of this optimizer, such as "
                f"{self._parameter_list[0].name}. Build the layers in the same order, or use Model.load."
            )
        if isinstance(self._learning_rate, LRScheduler) and "LR_Scheduler" in saved:
            self._learning_rate.set_state_dict(saved["LR_Scheduler"])
        self._states = states


def _count(states: list[_State], steps: int) -> None:
    for state in states:
        state.steps += steps
