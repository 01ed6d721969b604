"""The base of the schedulers, and those that are built from functions or from other schedulers."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Callable, Mapping, Sequence
from typing import Any, TypeAlias, TypeVar

from pangrad import ops
from pangrad.core.tensor import BaseTensor
from pangrad.optim.optimizer import Optimizer

T = TypeVar("T")
Factor: TypeAlias = Callable[[int], float]  # of the epoch


def per_group(optimizer: Optimizer, name: str, value: T | Sequence[T]) -> list[T]:
    """A value for each parameter group, from one value or a list."""
    count = len(optimizer.param_groups)
    if not isinstance(value, Sequence):
        return [value] * count
    if len(value) != count:
        raise ValueError(f"{name} needs one value, or one for each of the {count} parameter groups; got {len(value)}.")
    return list(value)


def _own(rate: Any) -> Any:
    """A rate that is a tensor is changed in place, so what is kept of it must be a copy."""
    return ops.copy(rate) if _is_plain_tensor(rate) else rate


def _is_plain_tensor(rate: object) -> bool:
    return isinstance(rate, BaseTensor) and not ops.requires_grad(rate)


def attributes_of(function: Callable[..., float] | None) -> dict[str, object] | None:
    """What is saved of a callable object."""
    return dict(getattr(function, "__dict__", ())) or None


class LRScheduler:
    """Sets an optimizer's rates: at once when it is made, then at each `step()`. A subclass defines `get_lr`.

    `last_epoch` counts calls of `step`, whether they come after each epoch or each batch.
    """

    _is_initial = False

    def __init__(self, optimizer: Optimizer, last_epoch: int = -1) -> None:
        if not hasattr(optimizer, "param_groups"):
            raise TypeError(f"{type(self).__name__} takes an optimizer first, not {type(optimizer).__name__}.")
        self.optimizer = optimizer
        for index, group in enumerate(optimizer.param_groups):
            if last_epoch == -1:
                group.setdefault("initial_lr", _own(group["lr"]))
            elif "initial_lr" not in group:
                raise KeyError(f"Parameter group {index} has no 'initial_lr'; load the optimizer's state first.")
        self.base_lrs = [group["initial_lr"] for group in optimizer.param_groups]
        self.last_epoch = last_epoch
        self._start()

    def _start(self) -> None:
        self._step_count = 0
        self._is_initial = True
        self.step()
        self._is_initial = False

    def get_lr(self) -> list[float]:
        """Each group's rate at `last_epoch`. It may build on the current rates, so only `step` should call it."""
        raise NotImplementedError(f"{type(self).__name__} must define get_lr().")

    def _get_closed_form_lr(self) -> list[float]:
        """The rates after a jump to `last_epoch`."""
        return self.get_lr()

    def get_last_lr(self) -> list[float]:
        """The rate that was last set, for each parameter group."""
        return list(self._last_lr)

    def step(self, epoch: Any = None) -> None:
        """Move on by one, or jump to `epoch`."""
        self._step_count += 1
        self._move(epoch)

    def _move(self, epoch: Any) -> None:
        self.last_epoch = self.last_epoch + 1 if epoch is None else epoch
        self._set_rates(self.get_lr() if epoch is None else self._get_closed_form_lr())

    def _rates(self) -> list[float]:
        return [_own(group["lr"]) for group in self.optimizer.param_groups]

    def _set_rates(self, rates: Sequence[float]) -> None:
        for group, rate in zip(self.optimizer.param_groups, rates, strict=False):  # groups may have been added
            group["lr"] = ops.write(group["lr"], rate) if _is_plain_tensor(group["lr"]) else rate
        self._last_lr = self._rates()

    def state_dict(self) -> dict[str, Any]:
        """Everything but the optimizer and functions. The rates themselves are in the optimizer's state."""
        return {name: value for name, value in vars(self).items() if name != "optimizer" and not callable(value)}

    def load_state_dict(self, state_dict: Mapping[str, Any]) -> None:
        vars(self).update({name: value for name, value in state_dict.items() if not callable(vars(self).get(name))})


class LambdaLR(LRScheduler):
    """The first rate times `lr_lambda(epoch)`."""

    def __init__(
        self,
        optimizer: Optimizer,
        lr_lambda: Factor | Sequence[Factor],
        last_epoch: int = -1,
    ) -> None:
        self.lr_lambdas: list[Factor] = per_group(optimizer, "lr_lambda", lr_lambda)
        super().__init__(optimizer, last_epoch)

    def get_lr(self) -> list[float]:
        return [base * factor(self.last_epoch) for base, factor in zip(self.base_lrs, self.lr_lambdas, strict=True)]

    def state_dict(self) -> dict[str, Any]:
        return {**super().state_dict(), "lr_lambdas": list(map(attributes_of, self.lr_lambdas))}

    def load_state_dict(self, state_dict: Mapping[str, Any]) -> None:
        super().load_state_dict({**state_dict, "lr_lambdas": self.lr_lambdas})
        for factor, attributes in zip(self.lr_lambdas, state_dict["lr_lambdas"], strict=True):
            if attributes:
                vars(factor).update(attributes)


class MultiplicativeLR(LambdaLR):
    """Multiplies the current rate by `lr_lambda(epoch)`."""

    def get_lr(self) -> list[float]:
        pairs = zip(self._rates(), self.lr_lambdas, strict=True)
        return [rate if self._is_initial else rate * factor(self.last_epoch) for rate, factor in pairs]


class _Combined(LRScheduler):
    def __init__(self, optimizer: Optimizer, schedulers: Sequence[LRScheduler]) -> None:
        if not schedulers or any(scheduler.optimizer is not optimizer for scheduler in schedulers):
            raise ValueError(f"{type(self).__name__} takes one or more schedulers, all of the same optimizer.")
        self.optimizer, self._schedulers = optimizer, list(schedulers)
        self._last_lr = self._rates()

    def _move(self, epoch: Any) -> None:
        self.step(epoch)

    def state_dict(self) -> dict[str, Any]:
        return {**super().state_dict(), "_schedulers": [scheduler.state_dict() for scheduler in self._schedulers]}

    def load_state_dict(self, state_dict: Mapping[str, Any]) -> None:
        super().load_state_dict({**state_dict, "_schedulers": self._schedulers})
        for scheduler, saved in zip(self._schedulers, state_dict["_schedulers"], strict=True):
            scheduler.load_state_dict(saved)


class SequentialLR(_Combined):
    """Runs one scheduler after another, changing at the `milestones`."""

    def __init__(
        self, optimizer: Optimizer, schedulers: Sequence[LRScheduler], milestones: Sequence[int], last_epoch: int = -1
    ) -> None:
        super().__init__(optimizer, schedulers)
        if len(milestones) != len(schedulers) - 1:
            raise ValueError(f"{len(schedulers)} schedulers need {len(schedulers) - 1} milestones, not {milestones}.")
        self._milestones, self.last_epoch = list(milestones), last_epoch + 1
        # Each scheduler set the rates when it was made; only the first should have.
        self._set_rates([group["initial_lr"] for group in optimizer.param_groups])
        for scheduler in schedulers:
            _rewind(scheduler)
        self._start()

    def _start(self) -> None:
        self.last_epoch = max(self.last_epoch, 0)
        self._schedulers[bisect_right(self._milestones, 0)]._start()
        self._last_lr = self._rates()

    def step(self, epoch: Any = None) -> None:
        self.last_epoch = self.last_epoch + 1 if epoch is None else epoch
        index = bisect_right(self._milestones, self.last_epoch)
        elapsed = self.last_epoch - (self._milestones[index - 1] if index else 0)
        if epoch is not None:
            self._schedulers[index].step(elapsed)
        elif elapsed == 0:
            self._schedulers[index]._move(0)
        else:
            self._schedulers[index].step()
        self._last_lr = self._rates()


class ChainedScheduler(_Combined):
    """Steps several schedulers in turn, so that their factors multiply."""

    def __init__(self, schedulers: Sequence[LRScheduler], optimizer: Optimizer | None = None) -> None:
        if not schedulers:
            raise ValueError("ChainedScheduler takes one or more schedulers.")
        super().__init__(optimizer or schedulers[0].optimizer, schedulers)

    def _start(self) -> None:
        for scheduler in self._schedulers:
            scheduler._start()
        self._last_lr = self._rates()

    def step(self, epoch: Any = None) -> None:
        for scheduler in self._schedulers:
            scheduler.step(*(() if epoch is None else (epoch,)))
        self._last_lr = self._rates()


def _rewind(scheduler: LRScheduler) -> None:
    if isinstance(scheduler, _Combined):
        for inner in scheduler._schedulers:
            _rewind(inner)
    else:
        scheduler.last_epoch -= 1
