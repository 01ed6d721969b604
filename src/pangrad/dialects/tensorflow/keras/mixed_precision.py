"""`keras.mixed_precision`. Under a mixed policy a GPU multiplies in 16 bits; tensors between ops stay float32."""

from __future__ import annotations

from pangrad.dialects.kit import ON_FIRST_USE
from pangrad.dialects.tensorflow._framework import dtypes
from pangrad.dialects.tensorflow._framework.op import public
from pangrad.dialects.tensorflow.keras._policy import Policy
from pangrad.dialects.tensorflow.keras._state import Settings

__all__ = ["LossScaleOptimizer", "Policy", "global_policy", "set_global_policy"]


if ON_FIRST_USE:
    from pangrad.dialects.tensorflow.keras.optimizers._scaling import LossScaleOptimizer


@public
def global_policy() -> Policy:
    """The policy of the layers that are made from now on."""
    return Policy(Settings.policy or Settings.floatx)


@public
def set_global_policy(policy: Policy | str | None) -> None:
    """Choose the policy of new layers, such as "mixed_float16". None follows `floatx` again."""
    policy = Policy(policy) if isinstance(policy, str) else policy
    if policy is not None and not dtypes.as_dtype(policy.compute_dtype).is_floating:
        raise ValueError(f"The global policy must be a floating-point one, not {policy.name!r}.")
    Settings.policy = None if policy is None else policy.name
