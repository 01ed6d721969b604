"""`keras.mixed_precision`. Under a mixed policy a GPU multiplies in 16 bits; tensors between ops stay float32."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from pangrad.dialects.declare import lazy
from pangrad.dialects.tensorflow._framework import dtypes
from pangrad.dialects.tensorflow.keras._state import Settings

__all__ = ["Policy", "global_policy", "set_global_policy"]

lazy(__name__, {".optimizers._scaling": ["LossScaleOptimizer"]})


class Policy:
    def __init__(self, name: str) -> None:
        if not isinstance(name, str):
            raise TypeError(f"A policy's name must be a string, not {name!r}.")
        self.name = name
        if name in ("mixed_float16", "mixed_bfloat16"):
            self.compute_dtype, self.variable_dtype = name.removeprefix("mixed_"), "float32"
            return
        try:
            self.compute_dtype = self.variable_dtype = dtypes.as_dtype(name).name
        except TypeError:
            raise ValueError(f"A policy is 'mixed_float16', 'mixed_bfloat16' or a dtype, not {name!r}.") from None

    def get_config(self) -> dict[str, str]:
        return {"name": self.name}

    @classmethod
    def from_config(cls, config: Mapping[str, str], custom_objects: Any = None) -> Policy:
        return cls(config["name"])

    def __repr__(self) -> str:
        return f'<Policy "{self.name}">'


def global_policy() -> Policy:
    return Policy(Settings.policy or Settings.floatx)


def set_global_policy(policy: Policy | str | None) -> None:
    policy = Policy(policy) if isinstance(policy, str) else policy
    if policy is not None and not dtypes.as_dtype(policy.compute_dtype).is_floating:
        raise ValueError(f"The global policy must be a floating-point one, not {policy.name!r}.")
    Settings.policy = None if policy is None else policy.name
