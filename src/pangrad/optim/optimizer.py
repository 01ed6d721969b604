"""What all optimizers share: parameter groups, per-parameter state, and saving both."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from copy import deepcopy
from functools import partial
from typing import Any, ClassVar, TypeVar, cast

from pangrad import ops
from pangrad.core import dtypes
from pangrad.core.errors import DTypeError, ShapeError
from pangrad.core.state import state as engine
from pangrad.core.tensor import BaseTensor
from pangrad.optim import rules

Loss = TypeVar("Loss")

Group = dict[str, Any]  # "params", and whatever options an optimizer has
Slots = dict[str, Any]  # one parameter's state: tensors and numbers
Params = Iterable[BaseTensor] | Iterable[tuple[str, BaseTensor]] | Iterable[Group]
NUMBERS = ("step", "mu_product", "eta", "mu")  # state that is held as Python numbers, so that no step reads a tensor


class Optimizer:
    """Holds `param_groups` (dicts of "params" and options) and `state` (a dict for each parameter).

    A subclass defines `step`, or derives from `RuleOptimizer`.
    """

    def __init__(self, params: Params, defaults: Group) -> None:
        if isinstance(params, BaseTensor):
            raise TypeError(
                f"{type(self).__name__} takes an iterable of tensors or of dicts; put the tensor in a list."
            )
        self.defaults = dict(defaults)
        self.state: defaultdict[Any, Any] = defaultdict(dict)
        self.param_groups: list[Group] = []
        groups: list[Any] = list(params)
        if not groups:
            raise ValueError("optimizer got an empty parameter list")
        for group in groups if isinstance(groups[0], dict) else [{"params": groups}]:
            self.add_param_group(group)

    def add_param_group(self, param_group: Group) -> None:
        """Optimize more parameters. Options that the group leaves out take the optimizer's defaults."""
        if not isinstance(param_group, dict):
            raise TypeError(f"A parameter group is a dict with the key 'params', not {type(param_group).__name__}.")
        params = param_group["params"]
        if isinstance(params, set):
            raise TypeError("Give an optimizer its parameters in a list: a set's order changes from run to run.")
        params = [params] if isinstance(params, BaseTensor) else list(params)
        if params and all(isinstance(param, tuple) for param in params):
            param_group["param_names"], params = [name for name, _ in params], [param for _, param in params]
        for param in params:
            if not isinstance(param, BaseTensor):
                raise TypeError(f"An optimizer takes tensors, not {type(param).__name__}; pass model.parameters().")
            if not ops.is_leaf(param):
                raise ValueError("can't optimize a non-leaf Tensor; detach it and then set requires_grad")
        if not {id(param) for param in self._parameters()}.isdisjoint(map(id, params)):
            raise ValueError("some parameters appear in more than one parameter group")
        param_group["params"] = params
        for name, default in self.defaults.items():
            param_group.setdefault(name, default)
        self.param_groups.append(param_group)

    def _parameters(self) -> list[BaseTensor]:
        return [param for group in self.param_groups for param in group["params"]]

    def zero_grad(self, set_to_none: bool = True) -> None:
        """Drop the gradients, or fill them with zeros. A parameter with no gradient takes no step."""
        for group in self.param_groups:
            for param in group["params"]:
                if set_to_none:
                    param._grad = None
                elif param._grad is not None:
                    if ops.requires_grad(param._grad):
                        param._grad = ops.detach(param._grad)
                    ops.write(param._grad, 0)

    def step(self, closure: Callable[[], Loss] | None = None) -> Loss | None:
        """Update the parameters. `closure` computes the loss and its gradients first; its result is returned."""
        raise NotImplementedError(f"{type(self).__name__} must define step().")

    def state_dict(self) -> dict[str, Any]:
        """`{"state": {index: slots}, "param_groups": [...]}`, parameters by index. The slots are the live ones."""
        index: dict[int, int] = {}
        for place, param in enumerate(self._parameters()):
            index.setdefault(id(param), place)
        return {
            "state": {
                index[id(key)] if isinstance(key, BaseTensor) else key: slots for key, slots in self.state.items()
            },
            "param_groups": [
                {**_options(group), "params": [index[id(param)] for param in group["params"]]}
                for group in self.param_groups
            ],
        }

    def load_state_dict(self, state_dict: Mapping[str, Any]) -> None:
        """Take a copy of saved state and options. If they don't fit, nothing changes."""
        if "param_groups.0.params" in state_dict:
            raise ValueError("pangrad.save has flattened this state. Keep an optimizer's with train.save_checkpoint.")
        saved_groups = state_dict["param_groups"]
        found, wanted = ([len(group["params"]) for group in groups] for groups in (saved_groups, self.param_groups))
        if found != wanted:
            raise ValueError(f"The saved optimizer has parameter groups of sizes {found}, but this one has {wanted}.")
        indices = (index for group in saved_groups for index in group["params"])
        params = dict(zip(indices, self._parameters(), strict=True))
        loaded: defaultdict[Any, Any] = defaultdict(dict)
        for key, slots in state_dict["state"].items():
            if key in params:
                loaded[params[key]] = self._restore(slots, params[key], key)
            else:
                loaded[key] = slots
        self.state = loaded
        for group, saved in zip(self.param_groups, saved_groups, strict=True):
            group.update(deepcopy(_options(saved)))

    def _restore(self, slots: Slots, param: BaseTensor, index: int) -> Slots:
        return self._fitted(param, slots)

    def _fitted(self, param: BaseTensor, value: Any) -> Any:
        """Saved state, with its tensors made fit for `param`."""
        if isinstance(value, BaseTensor):
            return self._fitted_tensor(param, value)
        if isinstance(value, dict):
            return {key: deepcopy(item) if key == "step" else self._fitted(param, item) for key, item in value.items()}
        if isinstance(value, list):
            return [self._fitted(param, item) for item in value]
        return value

    def _fitted_tensor(self, param: BaseTensor, value: BaseTensor) -> BaseTensor:
        dtype = ops.dtype(param) if dtypes.is_inexact(ops.dtype(value)) else ops.dtype(value)
        own = ops.asarray(ops.borrow(value), dtype=dtype, device=ops.device(param), copy=True)
        return ops.as_class(own, param._result)

    def __repr__(self) -> str:
        lines = [f"{type(self).__name__} ("]
        for index, group in enumerate(self.param_groups):
            lines += [""] * bool(index) + [f"Parameter Group {index}"]
            lines += [f"    {name}: {value}" for name, value in sorted(_options(group).items())]
        return "\n".join([*lines, ")"])


def _options(group: Group) -> Group:
    return {name: value for name, value in group.items() if name != "params"}


class RuleOptimizer(Optimizer):
    """An optimizer that updates each element on its own: a group of parameters takes one launch.

    A subclass names its slots in `_slots` and calls a rule in `_update`.
    """

    _counts_steps: ClassVar[bool] = True  # whether each parameter's state has a "step"

    def _slots(self, group: Group) -> dict[str, float]:
        """The names of the slots, in the rule's order, with their first values."""
        raise NotImplementedError

    def _update(self, rows: rules.Rows, group: Group, step: int) -> None:
        raise NotImplementedError

    def step(self, closure: Callable[[], Loss] | None = None) -> Loss | None:
        loss = None
        if closure is not None:
            with ops.enable_grad():
                loss = closure()
        for group in self.param_groups:
            params = [param for param in group["params"] if param._grad is not None]
            if len({(param._storage, param._offset) for param in params}) == len(params):
                self._step(params, group)
            else:
                self._step_in_turn(params, group)
            for param in params:
                if "_constrain" in param.__dict__:  # that of a hosted model's weight
                    param.__dict__["_constrain"]()
        return loss

    def _step(self, params: Sequence[BaseTensor], group: Group) -> None:
        if slots := self._slots(group):
            for step, rows in self._advance(params, slots).items():
                self._update(rows, group, step)
        else:
            self._update([(param, cast(BaseTensor, param._grad)) for param in params], group, 1)

    def _step_in_turn(self, params: Sequence[BaseTensor], group: Group) -> None:
        """For parameters that are listed twice or share memory: each update sees the one before it."""
        unstarted = {id(param) for param in params if not self._counts_steps and not self.state.get(param)}
        for param in params:
            if id(param) in unstarted:  # each listing takes a first step
                self.state.pop(param, None)
            self._step([param], group)

    def _count(self, param: BaseTensor, state: Slots, change: int) -> int:
        """Add to the parameter's count of steps, and return it."""
        step = state["step"] = int(state.get("step", 0)) + change
        return step

    def _held(self, number: float) -> float | BaseTensor:
        """One of `NUMBERS`, as the state holds it."""
        return number

    def _advance(self, params: Sequence[BaseTensor], slots: Mapping[str, float]) -> dict[int, list[list[Any]]]:
        """Count a step for each parameter, and return the rule's rows by step. Without a count, that is 1 or 2."""
        by_step: dict[int, list[list[Any]]] = {}
        created = []
        for param in params:
            state = self.state[param]
            row = [param, param._grad]
            step = self._count(param, state, 1) if self._counts_steps else 2
            for name in slots:
                slot = state.get(name)
                if slot is None:
                    if not dtypes.is_inexact(ops.dtype(param)):
                        raise DTypeError(f"{type(self).__name__} takes floats, not {ops.dtype(param)}.")
                    slot = state[name] = rules.new_slot(param, slots[name])
                    created.append((state, name))
                    step = step if self._counts_steps else 1
                elif slot._spec.device is not param._spec.device:  # the model has moved
                    slot = state[name] = ops.to_device(slot, param._spec.device)
                row.append(slot)
            by_step.setdefault(step, []).append(row)
        if engine.recorder is not None:
            engine.recorder.on_failure(partial(self._retreat, params, created))
        return by_step

    def _retreat(self, params: Sequence[BaseTensor], created: Sequence[tuple[Slots, str]]) -> None:
        """Undo `_advance`: a recorded step that fails makes no update."""
        for state, name in created:
            del state[name]
        for param in params if self._counts_steps else ():
            self._count(param, self.state[param], -1)

    def _set_numbers(self, rows: rules.Rows, **numbers: float) -> None:
        """Store numbers in the state of the rows' parameters, to be put back if a recorded step fails."""
        for row in rows:
            state = self.state[row[0]]
            if engine.recorder is not None:
                engine.recorder.on_failure(partial(_put_back, state, {name: state.get(name) for name in numbers}))
            state.update({name: self._held(number) for name, number in numbers.items()})

    def _restore(self, slots: Slots, param: BaseTensor, index: int) -> Slots:
        numbers = {name: _number(slots[name]) for name in NUMBERS if name in slots}
        if "step" in numbers:
            numbers["step"] = int(numbers["step"])
        for name, slot in slots.items():
            if name not in numbers and isinstance(slot, BaseTensor) and ops.shape(slot) != ops.shape(param):
                raise ShapeError(
                    f"The saved {name} of parameter {index} has shape {ops.shape(slot)}, but the parameter has "
                    f"{ops.shape(param)}. Was it saved for another model?"
                )
        return {**self._fitted(param, slots), **{name: self._held(number) for name, number in numbers.items()}}


def _number(value: float | BaseTensor) -> float:
    return ops.item(value) if isinstance(value, BaseTensor) else value


def _put_back(state: Slots, old: Mapping[str, object]) -> None:
    for name, value in old.items():
        if value is None:
            del state[name]
        else:
            state[name] = value
