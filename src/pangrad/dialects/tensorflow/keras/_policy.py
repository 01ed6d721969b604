"""The types in which a layer computes and keeps its weights."""

from __future__ import annotations

from collections.abc import Mapping

from pangrad.dialects.kit import hints
from pangrad.dialects.tensorflow._framework import dtypes
from pangrad.dialects.tensorflow.keras._kinds import CustomObjects


class Policy:
    """The name of a type, or "mixed_float16" or "mixed_bfloat16" for 16-bit products of float32 weights."""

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
    @hints("custom_objects")
    def from_config(cls, config: Mapping[str, str], custom_objects: CustomObjects = None) -> Policy:
        return cls(config["name"])

    def __repr__(self) -> str:
        return f'<Policy "{self.name}">'
