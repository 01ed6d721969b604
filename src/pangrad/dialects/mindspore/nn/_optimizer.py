"""The base of the optimizers: parameter groups, learning rates and the step count.

All state is in parameters, so checkpoints hold it, and a step reads no value and can be recorded whole.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple, Unpack

from pangrad import ops
from pangrad.core.device import get_default_device
from pangrad.core.trees import Tree
from pangrad.dialects.mindspore._arguments import choice
from pangrad.dialects.mindspore._declaring import public
from pangrad.dialects.mindspore._parameter import Parameter, ParameterTuple
from pangrad.dialects.mindspore._tensor import Tensor
from pangrad.dialects.mindspore._types import float32, int32
from pangrad.dialects.mindspore.context import get_context
from pangrad.dialects.mindspore.nn._cell import Cell
from pangrad.dialects.mindspore.nn._containers import CellList
from pangrad.dialects.mindspore.nn._schedules import LearningRateSchedule
from pangrad.dialects.mindspore.ops._arrays import assign_add
from pangrad.dialects.mindspore.ops._composite import HyperMap, Map
from pangrad.dialects.mindspore.ops._sparse_tensors import RowTensor
from pangrad.ops.expr import Expr
from pangrad.optim import rules

Rate = float | Sequence[float] | Tensor | Cell  # one for all steps, one for each, or a schedule
Decay = float | Cell
Parameters = Iterable[Parameter] | Iterable[dict[str, Any]]  # or groups of them
Row = tuple[Tensor, ...]  # a parameter, its gradient and its state

_GROUP_KEYS = {"params", "lr", "weight_decay", "order_params", "grad_centralization"}


class _Group(NamedTuple):
    places: list[int]  # in `parameters`
    rate: Parameter | Cell  # a scalar parameter or a schedule
    weight_decay: Decay
    centralized: bool


class _ListedRates(LearningRateSchedule):
    def __init__(self, rates: Rate, name: str) -> None:
        super().__init__(auto_prefix=False)
        self.learning_rate = Parameter(Tensor(rates, float32), name)

    def construct(self, global_step: Tensor) -> Tensor:
        """Past the end of the list, its last rate goes on."""
        place = ops.minimum(global_step, len(self.learning_rate) - 1)
        return ops.reshape(ops.embedding(ops.reshape(self.learning_rate, (-1, 1)), place), global_step.shape)


def _as_rate(rate: Rate, name: str) -> Parameter | Cell:
    if isinstance(rate, Cell):
        return rate
    values = Tensor(list(rate) if isinstance(rate, Iterable) and not hasattr(rate, "shape") else rate, float32)
    if values.ndim > 1 or not values.size or values.min() < 0:
        raise ValueError(f"A learning rate is a number that isn't negative, a list of them, or a schedule; got {rate}.")
    return _ListedRates(values, name) if values.ndim else Parameter(values, name)


def _counted(step: Expr) -> tuple[Expr]:
    return (step + 1,)


class Optimizer(Cell):
    """The base of optimizers. Call one with a gradient for each of its `parameters`, and it updates them.

    Args:
        learning_rate: a number, a list with one for each step, or a schedule.
        parameters: parameters, or dictionaries with "params" and their own "lr" or "weight_decay".
        weight_decay: without groups, it leaves out the parameters that have "gamma" or "beta" in their names.
        loss_scale: what the loss was multiplied by, and the gradients are divided by.
    """

    _spared_from_decay: tuple[str, ...] = ("gamma", "beta")
    _centralizes = _updates_weights = True
    use_parallel, unique = False, True
    map_, map_reverse, assignadd = Map(), Map(reverse=True), staticmethod(assign_add)
    hyper_map, hyper_map_reverse = HyperMap(), HyperMap(reverse=True)
    _decays_gradients = True  # or else the weights, apart from the step

    def __init__(
        self, learning_rate: Rate, parameters: Parameters, weight_decay: Decay = 0.0, loss_scale: float = 1.0
    ) -> None:
        super().__init__(auto_prefix=False)
        given: list[Any] = list(parameters)
        if not given:
            raise ValueError(f"{self.cls_name} got no parameters to optimize.")
        self.is_group = isinstance(given[0], dict)
        groups: list[dict[str, Any]] = given if self.is_group else [{"params": given}]
        if unknown := set().union(*groups) - _GROUP_KEYS:
            raise KeyError(f"A parameter group takes the keys {sorted(_GROUP_KEYS)}, not {sorted(unknown)}.")
        order = next((list(group["order_params"]) for group in groups if "order_params" in group), None)
        groups = [{**group, "params": list(group["params"])} for group in groups if "params" in group]
        members = [member for group in groups for member in group["params"]]
        if not self.is_group and weight_decay:
            groups = self._by_decay(members)
        self.is_group_lr = any("lr" in group for group in groups)
        self.loss_scale, self.reciprocal_scale, self.need_scale = loss_scale, 1 / loss_scale, loss_scale != 1
        self.global_step = Parameter(Tensor([0], int32), "global_step")
        self.parameters = ParameterTuple(order or members)
        places = {id(member): place for place, member in enumerate(self.parameters)}
        if sorted(map(id, members)) != sorted(places):
            raise ValueError(f"Each parameter of {self.cls_name} must be listed once, and in order_params if given.")
        for member in members:  # it may have been made before the program chose its device
            if ops.device(member) is not get_default_device():
                ops.rebind(member, ops.to_device(ops.borrow(member), None))

        shared = _as_rate(learning_rate, "learning_rate")
        self._groups = [
            _Group(
                [places[id(member)] for member in group["params"]],
                _as_rate(group["lr"], f"learning_rate_group_{number}") if "lr" in group else shared,
                group.get("weight_decay", weight_decay),
                self._centralizes and bool(group.get("grad_centralization")),
            )
            for number, group in enumerate(groups)
        ]
        self.dynamic_lr = any(isinstance(group.rate, Cell) for group in self._groups)
        self.learning_rate = self._rates_by_parameter() if self.is_group_lr else shared
        self._slots: list[ParameterTuple] = []
        self._describe_decay(weight_decay)

    def _describe_decay(self, weight_decay: Decay) -> None:
        """What a subclass's own `construct` may read."""
        decays = [group.weight_decay for group in self._group_of_each()]
        shown = {
            decay: decay if isinstance(decay, Cell) else Tensor(decay, float32) for decay in {weight_decay, *decays}
        }
        self.weight_decay = tuple(map(shown.get, decays)) if self.is_group else shown[weight_decay]
        self.decay_flags, self.optim_filter = tuple(map(bool, decays)), (True,) * len(decays)
        self.exec_weight_decay = any(decays)
        self.dynamic_weight_decay = any(isinstance(decay, Cell) for decay in decays)
        self.param_length, self.global_step_increase_tensor = len(decays), Tensor([1], int32)

    @property
    def target(self) -> str:
        return get_context("device_target")

    @target.setter
    def target(self, value: str) -> None:
        self._set_base_target(value)

    def _set_base_target(self, value: str) -> None:
        """Parameters are updated where they lie."""
        choice(self.cls_name, "target", value, ("CPU", "GPU", "Ascend"))

    def _is_dynamic_lr_or_weight_decay(self) -> bool:
        return self.dynamic_lr or self.dynamic_weight_decay

    def get_weight_decay(self) -> Tree:
        """The weight decay of this step: one, or with groups one for each parameter."""
        return tuple(map(self._now, self.weight_decay)) if self.is_group else self._now(self.weight_decay)

    def flatten_gradients(self, gradients: Sequence[Tensor | RowTensor]) -> tuple[Tensor, ...]:
        """The gradients as ordinary tensors."""
        return tuple(grad.to_dense() if isinstance(grad, RowTensor) else grad for grad in gradients)

    _grad_sparse_indices_deduplicate = flatten_gradients

    def _by_decay(self, members: list[Parameter]) -> list[dict[str, Any]]:
        decayed, spared = list[Parameter](), list[Parameter]()
        for member in members:
            (spared if any(word in member.name for word in self._spared_from_decay) else decayed).append(member)
        return [group for group in ({"params": decayed}, {"params": spared, "weight_decay": 0.0}) if group["params"]]

    def _rates_by_parameter(self) -> Any:
        rates = [group.rate for group in self._group_of_each()]
        self._schedules = CellList([rate for rate in rates if isinstance(rate, Cell)], auto_prefix=False)
        self._fixed_rates = [rate for rate in rates if not isinstance(rate, Cell)]
        return self._schedules if len(self._schedules) == len(rates) else tuple(rates)

    def _group_of_each(self) -> list[_Group]:
        groups = {place: group for group in self._groups for place in group.places}
        return [groups[place] for place in sorted(groups)]

    def _now(self, setting: Any) -> float | Tensor:
        return ops.reshape(setting(self.global_step), ()) if isinstance(setting, Cell) else setting

    def _add_slot(self, prefix: str, first_value: float = 0.0) -> ParameterTuple:
        self._slots.append(self.parameters.clone(prefix, first_value))
        return self._slots[-1]

    def _begin_step(self) -> None:
        """Advance whatever all groups share."""

    def _end_step(self) -> None:
        """Change the state that `_update` doesn't."""

    def _update(self, rows: list[Row], lr: rules.Rate, **common: Unpack[rules.Common]) -> None:
        raise NotImplementedError(f"{self.cls_name} must define construct(self, gradients).")

    def construct(self, gradients: Sequence[Tensor]) -> bool:
        if len(gradients) != len(self.parameters):
            raise ValueError(
                f"{self.cls_name} has {len(self.parameters)} parameters, but got {len(gradients)} gradients."
            )
        with ops.no_grad():
            gradients = self.flatten_gradients(gradients)
            decayed = self._decays_gradients and any(group.centralized for group in self._groups)
            gradients = self.gradients_centralization(self.decay_weight(gradients) if decayed else gradients)
            rows = list(zip(self.parameters, gradients, *self._slots, strict=True))
            self._begin_step()
            for places, rate, weight_decay, _ in self._groups:
                chosen, decay = [rows[place] for place in places], 0.0 if decayed else self._now(weight_decay)
                self._update(chosen, self._now(rate), weight_decay=decay, grad_scale=self.reciprocal_scale)
            self._end_step()
            ops.update(_counted, [(self.global_step,)])
        return True

    def get_lr(self) -> Tree:
        """The learning rate of this step: one, or one for each parameter if groups have their own."""
        if self.is_group_lr:
            return tuple(self._now(group.rate) for group in self._group_of_each())
        return self._now(self.learning_rate)

    def get_lr_parameter(self, param: Parameter | list[Parameter]) -> Any:
        """The parameter or the schedule that holds a parameter's learning rate."""
        if isinstance(param, list):
            return [self.get_lr_parameter(member) for member in param]
        return self._group_of_each()[list(map(id, self.parameters)).index(id(param))].rate

    def decay_weight(self, gradients: Sequence[Tensor]) -> tuple[Tensor, ...]:
        """The gradients with weight decay added, for a subclass's own `construct`."""
        rows = zip(gradients, self.parameters, self._group_of_each(), strict=True)
        return tuple(grad + member * self._now(group.weight_decay) * self.loss_scale for grad, member, group in rows)

    def scale_grad(self, gradients: Sequence[Tensor]) -> tuple[Tensor, ...]:
        """The gradients divided by the loss scale."""
        return tuple(grad * self.reciprocal_scale for grad in gradients)

    def gradients_centralization(self, gradients: Sequence[Tensor]) -> Sequence[Tensor]:
        """The gradients less their means, in the groups that ask for that."""
        gradients = list(gradients)
        for group in self._groups:
            for place in group.places if group.centralized else ():
                if (grad := gradients[place]).ndim > 1 and grad.shape[1] % 16 == 0:  # MindSpore's own condition
                    gradients[place] = grad - grad.mean(tuple(range(1, grad.ndim)), True)
        return gradients


@public
def opt_init_args_register(fn: Callable[..., None]) -> Callable[..., None]:
    """Marks an optimizer's constructor, whose arguments MindSpore's `boost` would want. It stays as it is."""
    return fn
