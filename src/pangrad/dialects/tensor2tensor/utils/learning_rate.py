"""Learning rates as products of factors, which `hparams.learning_rate_schedule` names."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any, TypeAlias

from pangrad.core.errors import UnsupportedError
from pangrad.dialects.tensor2tensor._hparams import HParams
from pangrad.dialects.tensor2tensor._tf import tf
from pangrad.dialects.tensorflow._framework.op import public
from pangrad.dialects.tensorflow._framework.tensor import Tensor

__all__ = ["learning_rate_schedule"]


def _exponential(step: Tensor, hparams: HParams) -> Tensor:
    since = tf.maximum(step - hparams.learning_rate_warmup_steps, 0)
    return _now(tf.train.exponential_decay(
        1.0, since, hparams.learning_rate_decay_steps, hparams.learning_rate_decay_rate,
        hparams.learning_rate_decay_staircase,
    ))  # fmt: skip


def _now(rate: Tensor | Callable[[], Tensor]) -> Tensor:
    return rate() if callable(rate) else rate


def _legacy(step: Tensor, hparams: HParams) -> Tensor:
    warmup, scheme = hparams.learning_rate_warmup_steps, hparams.learning_rate_decay_scheme or "none"
    base = hparams.learning_rate * (0.002 if "adam" in hparams.optimizer else 1.0)
    if scheme == "noam":
        return 5000 * base * math.prod(_FACTORS[name](step + 1, hparams) for name in _NOAM)
    if scheme not in _SCHEMES:
        raise UnsupportedError(f"pangrad has the decay schemes {['noam', *_SCHEMES]}, but not {scheme!r}.")
    return base * tf.where(step < warmup, 0.01 ** (1 - step / max(warmup, 1)), _SCHEMES[scheme](step, hparams))


_Factor: TypeAlias = Callable[[Any, HParams], Any]
_NOAM = "linear_warmup", "rsqrt_decay", "rsqrt_hidden_size"
_SCHEMES: dict[str, _Factor] = {
    "none": lambda _step, _hparams: 1.0,
    "exp": _exponential,
    "cosine": lambda step, hparams: (1 + tf.cos(math.pi * step / hparams.learning_rate_cosine_cycle_steps)) / 2,
    "sqrt": lambda step, hparams: 500 * tf.rsqrt(tf.maximum(step - hparams.learning_rate_warmup_steps, 1.0)),
}
_FACTORS: dict[str, _Factor] = {
    "constant": lambda _step, hparams: hparams.learning_rate_constant,
    "linear_warmup": lambda step, hparams: tf.minimum(step / hparams.learning_rate_warmup_steps, 1.0),
    "linear_decay": lambda step, hparams: tf.clip_by_value(
        (hparams.train_steps - step) / hparams.learning_rate_decay_steps, 0, 1
    ),
    "rsqrt_decay": lambda step, hparams: tf.rsqrt(tf.maximum(step, hparams.learning_rate_warmup_steps)),
    "rsqrt_normalized_decay": lambda step, hparams: tf.rsqrt(
        tf.maximum(step / hparams.learning_rate_warmup_steps, 1.0)
    ),
    "rsqrt_hidden_size": lambda _step, hparams: hparams.hidden_size**-0.5,
    "exp_decay": _exponential,
    "legacy": _legacy,
}


@public
def learning_rate_schedule(hparams: HParams) -> Tensor:
    """The rate at the global step."""
    names = hparams.learning_rate_schedule.replace("*", " ").split()
    if unknown := set(names) - _FACTORS.keys():
        raise UnsupportedError(
            f"pangrad's learning rates have the factors {list(_FACTORS)}, but not {sorted(unknown)}."
        )
    step = tf.to_float(tf.train.get_or_create_global_step())
    return math.prod((_FACTORS[name](step, hparams) for name in names), start=tf.constant(1.0))
