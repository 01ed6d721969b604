"""`torch.optim.swa_utils`: running averages of a model's weights."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from copy import deepcopy
from typing import Any

from pangrad import ops
from pangrad.core import dtypes
from pangrad.dialects.kit import public, publish
from pangrad.dialects.torch import nn
from pangrad.dialects.torch._placement import DeviceLike, device_for
from pangrad.dialects.torch._tensor import Tensor
from pangrad.dialects.torch.nn.modules.batchnorm import _BatchNorm
from pangrad.dialects.torch.optim.lr_scheduler import LRScheduler
from pangrad.dialects.torch.optim.optimizer import Optimizer
from pangrad.optim import rules, schedules
from pangrad.optim.lr_scheduler.base import per_group

__all__ = [
    "AveragedModel", "SWALR", "update_bn", "get_ema_avg_fn", "get_ema_multi_avg_fn", "get_swa_avg_fn",
    "get_swa_multi_avg_fn",
]  # fmt: skip


@public
def get_ema_avg_fn(decay: float = 0.999) -> Callable[..., Tensor]:
    """An `avg_fn` for `AveragedModel` that keeps the share `decay` of the average at each update."""
    return lambda average, value, count: decay * average + (1 - decay) * value


@public
def get_swa_avg_fn() -> Callable[..., Tensor]:
    """An `avg_fn` for `AveragedModel` that weighs all updates the same."""
    return lambda average, value, count: average + (value - average) / (count + 1)


def _blend(averages: Sequence[Tensor], values: Sequence[Tensor], decay: float) -> None:
    rules.moving_average([pair for pair in zip(averages, values, strict=True) if _is_real(pair[0])], decay=decay)
    for average, value in zip(averages, values, strict=True):
        if not _is_real(average):  # a counter, which is rounded down
            ops.write(average, average * decay + value * (1 - decay))


def _is_real(x: Tensor) -> bool:
    return dtypes.is_floating(ops.dtype(x))


@public
def get_ema_multi_avg_fn(decay: float = 0.999) -> Callable[..., None]:
    """`get_ema_avg_fn` as a `multi_avg_fn`, which updates all the averages in place."""
    return lambda averages, values, count: _blend(averages, values, decay)


@public
def get_swa_multi_avg_fn() -> Callable[..., None]:
    """`get_swa_avg_fn` as a `multi_avg_fn`, which updates all the averages in place."""
    return lambda averages, values, count: _blend(averages, values, 1 - 1 / (int(count) + 1))


class AveragedModel(nn.Module):
    """A copy of `model` that averages its parameters, and with `use_buffers` its buffers. By default, evenly."""

    def __init__(
        self, model: nn.Module, device: DeviceLike = None, avg_fn: Callable[..., Tensor] | None = None,
        multi_avg_fn: Callable[..., None] | None = None, use_buffers: bool = False,
    ) -> None:  # fmt: skip
        super().__init__()
        if avg_fn is not None and multi_avg_fn is not None:
            raise ValueError("AveragedModel takes avg_fn or multi_avg_fn, not both.")
        self.module = deepcopy(model) if device is None else deepcopy(model).to(device)
        self.register_buffer("n_averaged", self._as_own(ops.zeros((), dtype=dtypes.int64, device=device_for(device))))
        self.avg_fn, self.multi_avg_fn, self.use_buffers = avg_fn, multi_avg_fn, use_buffers

    def forward(self, *args: object, **kwargs: object) -> Any:
        return self.module(*args, **kwargs)

    def update_parameters(self, model: nn.Module) -> None:
        averages, values = (
            [x.detach() for x in (*source.parameters(), *(source.buffers() if self.use_buffers else ()))]
            for source in (self.module, model)
        )
        copies = [] if self.use_buffers else list(zip(self.module.buffers(), model.buffers(), strict=True))
        pairs = zip(averages, values, strict=True)
        if self.n_averaged == 0:
            copies += pairs
        elif self.avg_fn is not None:
            copies += [(average, self.avg_fn(average, value, self.n_averaged)) for average, value in pairs]
        else:
            (self.multi_avg_fn or get_swa_multi_avg_fn())(averages, values, self.n_averaged)
        with ops.no_grad():
            for target, source in copies:
                ops.write(target, source)
        self.n_averaged += 1


@public
def update_bn(loader: Iterable[Any], model: nn.Module, device: DeviceLike = None) -> None:
    """Measure the running statistics of each batch normalization anew, over one pass through `loader`."""
    momenta = {module: module.momentum for module in model.modules() if isinstance(module, _BatchNorm)}
    if not momenta:
        return
    was_training = model.training
    for module in momenta:
        module.reset_running_stats()
        module.momentum = None
    try:
        model.train()
        with ops.no_grad():
            for batch in loader:
                inputs = batch[0] if isinstance(batch, list | tuple) else batch
                model(inputs if device is None else inputs.to(device))
    finally:
        for module, momentum in momenta.items():
            module.momentum = momentum
        model.train(was_training)


class SWALR(LRScheduler):
    """Moves the rate from where it is to `swa_lr` over `anneal_epochs`, and holds it there."""

    def __init__(
        self, optimizer: Optimizer, swa_lr: float | Sequence[float], anneal_epochs: int = 10,
        anneal_strategy: str = "cos", last_epoch: int = -1,
    ) -> None:  # fmt: skip
        if anneal_strategy not in ("cos", "linear"):
            raise ValueError(f"SWALR's anneal_strategy is 'cos' or 'linear', not {anneal_strategy!r}.")
        for group, rate in zip(optimizer.param_groups, per_group(optimizer, "swa_lr", swa_lr), strict=True):
            group["swa_lr"] = rate
        self.anneal_epochs, self._anneal_strategy = anneal_epochs, anneal_strategy
        super().__init__(optimizer, last_epoch)

    def _left(self, step: int) -> float:
        between = schedules.cosine_between if self._anneal_strategy == "cos" else schedules.linear_between
        return between(1, 0, min(max(step, 0) / self.anneal_epochs, 1)) if self.anneal_epochs else 0.0

    def get_lr(self) -> list[float]:
        before, now = self._left(self._step_count - 2), self._left(self._step_count - 1)
        share = now / before if before else 0.0
        return [schedules.linear_between(group["swa_lr"], group["lr"], share) for group in self.optimizer.param_groups]


publish("torch.optim.swa_utils", AveragedModel, SWALR)
