"""The processors that kernels are generated for."""

from __future__ import annotations

import os
from functools import cache
from typing import NamedTuple

from pangrad.core.dtypes import DType, is_narrow
from pangrad.core.errors import DeviceError


class Target(NamedTuple):
    name: str
    triple: str
    cpu: str
    features: str
    vector_bytes: int
    registers: int

    def lanes(self, dtype: DType) -> int:
        return self.vector_bytes // (4 if is_narrow(dtype) else dtype.itemsize)

    @property
    def multiplies_pairs(self) -> bool:
        """Whether one instruction adds two products of bfloat16 values to each float32 lane."""
        return "avx512bf16" in self.features


_AVX512 = ("avx512f", "avx512vl", "avx512bw", "avx512dq", "avx2", "fma")
# From the best down: the features that each needs, and its vectors.
_KINDS = {
    "avx512bf16": ((*_AVX512, "avx512bf16", "avx512vnni"), "x86-64-v4", 64, 32),
    "avx512": (_AVX512, "x86-64-v4", 64, 32),
    "avx2": (("avx2", "fma", "f16c"), "haswell", 32, 16),
    "sse2": (("sse2",), "x86-64", 16, 16),
    "neon": (("neon",), "generic", 16, 32),
}


def describe(name: str, triple: str) -> Target:
    features, cpu, vector_bytes, registers = _KINDS[name]
    return Target(name, triple, cpu, ",".join(f"+{feature}" for feature in features), vector_bytes, registers)


@cache
def available() -> dict[str, Target]:
    """The targets that this processor can run, the best first."""
    import llvmlite.binding as llvm

    triple = llvm.get_process_triple()
    if triple.startswith(("aarch64", "arm64")):  # NEON is part of the architecture
        return {"neon": describe("neon", triple)}
    present = llvm.get_host_cpu_features()
    return {name: describe(name, triple) for name, kind in _KINDS.items() if all(map(present.get, kind[0]))}


@cache
def current() -> Target:
    targets = available()
    name = os.environ.get("PANGRAD_CPU", "").lower() or next(iter(targets), "")
    if name not in targets:
        raise DeviceError(f"PANGRAD_CPU is {name!r}, but this processor runs only {', '.join(targets)}.")
    return targets[name]
