"""What all optimizers share: groups, rates, clipping, penalties and saved state."""

from __future__ import annotations

import dataclasses
import functools
import math
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import TYPE_CHECKING, Any, TypeAlias, Unpack

import numpy as np

from pangrad import ops
from pangrad.core import dtypes
from pangrad.core.errors import DataError, UnsupportedError
from pangrad.core.state import state as modes
from pangrad.dialects.kit import hints, unsupported_attribute
from pangrad.dialects.paddle._files import origin_of
from pangrad.dialects.paddle._mode import mode
from pangrad.dialects.paddle._tensor import Tensor, own, to_tensor
from pangrad.dialects.paddle.optimizer.lr import LRScheduler
from pangrad.dialects.paddle.regularizer import L2Decay, WeightDecayRegularizer
from pangrad.ops.autograd import with_grad_mode
from pangrad.optim import rules
from pangrad.optim.rules import new_slot

if TYPE_CHECKING:
    from pangrad.dialects.paddle.static._programs import Named, Program, Variable

Group: TypeAlias = dict[str, Any]  # its "params", and the settings of one kind of optimizer
Row: TypeAlias = tuple[Tensor, ...]  # a parameter, its gradient and its slots
Penalties: TypeAlias = tuple[tuple[str, float], ...]  # options of an update rule
Rate: TypeAlias = float | LRScheduler
Parameters: TypeAlias = Iterable[Tensor] | Iterable[Group]
Decay: TypeAlias = float | WeightDecayRegularizer
Clip: TypeAlias = Callable[[list[tuple[Tensor, Tensor]]], list[tuple[Tensor, Tensor]]]

_LIVE_SETTINGS = {"_momentum", "_beta1", "_beta2", "_epsilon", "_weight_decay", "_grad_clip"}
_MASTER = "_fp32_master_0"  # follows the name of a parameter whose slots belong to its master copy


@dataclasses.dataclass
class _State:
    slots: list[Tensor]
    steps: int = 0
    master: Tensor | None = None  # a 16-bit parameter in float32, where small steps are not lost


class Optimizer:
    """The base of optimizers.

    `learning_rate` is a number or a scheduler from `lr`. `parameters` is a list, or a list of groups such as
    `{"params": [...], "learning_rate": 0.1}`, whose rate is a factor. `weight_decay` is an L2 coefficient or a
    regularizer, and `grad_clip` one of `nn`'s `ClipGrad` classes.

        loss.backward()
        optimizer.step()
        optimizer.clear_grad()

    A subclass names its slots and applies one of the engine's rules to rows of (parameter, gradient, *slots).
    """

    _slots: tuple[str, ...] = ()
    _groups_replace_regularizers = True
    _progress_per_element = False  # whether a saved state repeats `_progress` in the parameter's shape

    def __init__(
        self,
        learning_rate: Rate,
        parameters: Parameters | None = None,
        weight_decay: Decay | None = None,
        grad_clip: Clip | None = None,
        name: str | None = None,
        multi_precision: bool = False,
        **settings: object,
    ) -> None:
        if parameters is None and mode.static:
            parameters = []  # `minimize` finds them
        if parameters is None or isinstance(parameters, Tensor | dict):
            raise TypeError(f"{type(self).__name__} needs a list of parameters, as in parameters=model.parameters().")
        if not isinstance(learning_rate, int | float | np.floating | LRScheduler):
            raise TypeError(f"learning_rate is a number or an LRScheduler, not {type(learning_rate).__name__}.")
        given: list[Any] = list(parameters)
        defaults = {"learning_rate": 1.0, "weight_decay": weight_decay, "grad_clip": grad_clip, **settings}
        if given and isinstance(given[0], dict):
            self._param_groups = [self._group({**defaults, **group}) for group in given]
            self._parameter_list = [parameter for group in self._param_groups for parameter in group["params"]]
        else:
            self._param_groups, self._parameter_list = [{**defaults, "params": given}], given
        self._multi_precision = multi_precision
        self._learning_rate = learning_rate
        self._states: dict[Tensor, _State] = {}

    if not TYPE_CHECKING:

        def __getattr__(self, name: str) -> object:
            if not (groups := self._groups_with(name)):
                raise unsupported_attribute(self, name)
            return groups[0][name[1:]]

        def __setattr__(self, name: str, value: object) -> None:
            for group in self._groups_with(name):
                group[name[1:]] = value
            super().__setattr__(name, value)

    def _groups_with(self, name: str) -> list[Group]:
        """Programs read some settings by their private names, and change them as they train."""
        groups = vars(self).get("_param_groups", ()) if name in _LIVE_SETTINGS else ()
        return [group for group in groups if name[1:] in group]

    def __setstate__(self, state: dict[str, Any]) -> None:
        """Older pickles keep some settings outside the groups, or lack them."""
        vars(self).update({"_multi_precision": False} | state)
        for group in self._param_groups:
            group.setdefault("lazy_mode", False)
            group.setdefault("exclude_from_weight_decay_fn", state.get("_excluded"))
            group.setdefault("initial_accumulator_value", state.get("_first_value", 0.0))

    def _group(self, group: Group) -> Group:
        """A group's rate and decay take the place of those that its parameters were made with."""
        members: list[Any] = [group["params"]] if isinstance(group["params"], Tensor) else list(group["params"])
        for parameter in members:
            parameter.optimize_attr = {"learning_rate": 1.0}
            if self._groups_replace_regularizers:
                parameter.regularizer = None
        return {**group, "params": members}

    def _new_state(self, parameter: Tensor, group: Group) -> _State:
        master = None
        if self._multi_precision and ops.dtype(parameter).itemsize == 2:
            master = to_tensor(parameter, dtypes.float32, parameter.place)
        weights = parameter if master is None else master
        first = group.get("initial_accumulator_value", 0.0)
        return _State([own(new_slot(weights, first)) for _ in self._slots], master=master)

    def _update(self, rows: list[Row], group: Group, lr: float, step: int, **penalty: Unpack[rules.Common]) -> None:
        raise NotImplementedError

    def _penalty(self, parameter: Tensor, group: Group) -> Penalties:
        """The options of the update rule that regularize a parameter. Its own regularizer comes first."""
        decay = getattr(parameter, "regularizer", None) or group["weight_decay"]
        if not decay:
            return ()
        decay = decay if isinstance(decay, WeightDecayRegularizer) else L2Decay(decay)
        return ((decay._option, decay._coeff),)

    def _rate_factor(self, parameter: Tensor) -> float:
        return getattr(parameter, "optimize_attr", {}).get("learning_rate", 1.0)

    def _progress(self, group: Group, steps: int) -> dict[str, float]:
        """The numbers that stand for the step count in a saved state. The last is a power that gives it back."""
        return {f"{beta}_pow_acc": group[beta] ** (steps + 1) for beta in ("beta1", "beta2") if beta in group}

    def _progress_shape(self, parameter: Tensor) -> list[int]:
        return parameter.shape if self._progress_per_element else [1]

    def _steps_at(self, group: Group, power: float) -> int:
        """Undo `_progress`. A power that has underflowed means many steps, and how many no longer matters."""
        first, second = (list(self._progress(group, steps).values())[-1] for steps in (0, 1))
        return max(round(math.log(max(power, 1e-45) / first, second / first)), 0) if 0 < second < first else 0

    def step(self) -> None:
        """Update the parameters that have a gradient."""
        rate = self.get_lr()
        for group in self._param_groups:
            with_grad_mode(False, self._step_group, group, rate * group["learning_rate"])

    def _step_group(self, group: Group, rate: float) -> None:
        pairs = [(x, x.grad if x._grad is None else x._grad) for x in group["params"] if x._node is not None]
        self._apply([pair for pair in pairs if pair[1] is not None], group, rate)

    def _apply(self, pairs: list[tuple[Tensor, Tensor]], group: Group, rate: float) -> None:
        if group["grad_clip"] is not None and pairs:
            pairs = group["grad_clip"](pairs)
        launches: dict[tuple[float, int, Penalties], list[Row]] = {}
        states, listings = [], dict[Tensor, int]()
        for parameter, grad in pairs:
            state = self._states.get(parameter)
            if state is None:
                state = self._states[parameter] = self._new_state(parameter, group)
                if modes.recorder is not None:  # a step that fails never fills the new slots
                    modes.recorder.on_failure(functools.partial(self._states.__delitem__, parameter))
            states.append(state)
            listings[parameter] = listed = listings.get(parameter, 0) + 1  # one that is listed twice steps twice
            alike = (self._rate_factor(parameter), state.steps + listed, self._penalty(parameter, group))
            launches.setdefault(alike, []).append(
                (parameter if state.master is None else state.master, grad, *state.slots)
            )
        for (factor, step, penalty), rows in launches.items():
            self._update(rows, group, rate * factor, step, **dict(penalty))
        for (parameter, _), state in zip(pairs, states, strict=True):
            if state.master is not None:
                ops.write(parameter, state.master)
        _count(states, 1)
        if modes.recorder is not None:
            modes.recorder.on_failure(functools.partial(_count, states, -1))

    @hints("startup_program")
    def minimize(
        self,
        loss: Tensor | Variable,
        startup_program: Program | None = None,
        parameters: Iterable[Named] | None = None,
        no_grad_set: Iterable[Named] | None = None,
    ) -> tuple[Any, list[Any]]:
        """Step on the gradients that `loss.backward()` has left. In a static program, add those steps to it."""
        if hasattr(loss, "_minimize"):
            return [], loss._minimize(self, parameters, no_grad_set)
        if no_grad_set or (parameters is not None and set(parameters) != set(self._parameter_list)):
            raise UnsupportedError("In dynamic mode, minimize steps all of the optimizer's parameters, and no others.")
        self.step()
        return None, [(x, x.grad) for x in self._parameter_list if x.grad is not None]

    def clear_grad(self, set_to_zero: bool = True) -> None:
        """Reset the gradients, which otherwise add up over backward passes."""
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

    def _members(self) -> Iterator[tuple[Tensor, Group]]:
        return ((parameter, group) for group in self._param_groups for parameter in group["params"])

    def state_dict(self) -> dict[str, Any]:
        saved: dict[str, Any] = {}
        for parameter, group in self._members():
            if (state := self._states.get(parameter)) is not None:
                values = dict(zip(self._slots, state.slots, strict=True))
                wide, name = dtypes.working(ops.dtype(parameter)), parameter.name
                for key, number in self._progress(group, state.steps).items():
                    values[key] = to_tensor(np.full(self._progress_shape(parameter), number), wide, "cpu")
                if state.master is not None:
                    name = state.master.name = name + _MASTER
                    saved.setdefault("master_weights", {})[parameter.name] = state.master
                for key, value in values.items():
                    value.name = f"{name}_{key}_0"
                    saved[value.name] = value
        if isinstance(self._learning_rate, LRScheduler):
            saved["LR_Scheduler"] = self._learning_rate.state_dict()
        return saved

    def set_state_dict(self, state_dict: Mapping[str, Any]) -> None:
        """Restore the slots, which are found by their parameters' names. If one doesn't fit, nothing changes."""
        self._restore(state_dict, {})

    def _restore(self, saved: Mapping[str, Any], names: Mapping[str, str]) -> None:
        """`names` gives the name that a parameter had when it was saved, if that was another."""
        found = {x: self._saved_state(saved, x, group, names.get(x.name, x.name)) for x, group in self._members()}
        states = {parameter: state for parameter, state in found.items() if state is not None}
        # Some may never have been stepped. But if keys are left over too, the names have shifted.
        lacking = [x.name for x, state in found.items() if state is None and not x.stop_gradient]
        prefixes = tuple(f"{names.get(x.name, x.name)}_" for x in states)
        spare = {key for key in saved if not key.startswith(prefixes)} - {"LR_Scheduler", "master_weights"}
        if self._slots and spare and (not states or (lacking and not names)):
            raise DataError(
                f"No key of {origin_of(saved)}, such as {min(spare)}, names a parameter of this optimizer, such as "
                f"{(lacking or [self._parameter_list[0].name])[0]}. "
                "Build the layers in the same order, or use Model.load."
            )
        if isinstance(self._learning_rate, LRScheduler) and "LR_Scheduler" in saved:
            self._learning_rate.set_state_dict(saved["LR_Scheduler"])
        self._states = states

    def _saved_state(self, saved: Mapping[str, Any], parameter: Tensor, group: Group, name: str) -> _State | None:
        master, progress = saved.get("master_weights", {}).get(name), list(self._progress(group, 0))
        keys = {part: f"{name}{'' if master is None else _MASTER}_{part}_0" for part in (*self._slots, *progress)}
        if master is None and not any(key in saved for key in keys.values()):
            return None
        for part, key in keys.items():
            wanted, found = self._progress_shape(parameter) if part in progress else parameter.shape, saved.get(key)
            if found is None or list(np.shape(found)) != wanted:
                problem = "lacks it" if found is None else f"has shape {list(np.shape(found))}"
                raise DataError(f"The optimizer needs {key} of shape {wanted}, but {origin_of(saved)} {problem}.")
        state = self._new_state(parameter, group)
        for slot, part in zip(state.slots, self._slots, strict=True):
            slot.set_value(saved[keys[part]])
        if state.master is not None and master is not None:
            state.master.set_value(master)
        if progress:
            state.steps = self._steps_at(group, float(np.ravel(saved[keys[progress[-1]]])[0]))
        return state


def penalized(rows: list[Row], penalty: dict[str, Any]) -> list[Row]:
    """For rules that take no regularizers: the rows with those in their gradients. They are taken out of `penalty`."""
    l1, l2 = penalty.pop("l1_decay", 0), penalty.pop("weight_decay", 0)
    return [(x, grad + l1 * ops.sign(x) + l2 * x, *slots) for x, grad, *slots in rows] if l1 or l2 else rows


def _count(states: list[_State], steps: int) -> None:
    for state in states:
        state.steps += steps
