"""Kernels and the runtime build for systems other than this one, and call nothing that would be missing there."""

import contextlib
import struct

import llvmlite.binding as llvm
import numpy as np
import pytest
from backends.families import FAMILIES
from backends.test_kernels import results

import pangrad as pg
from pangrad import nn, ops
from pangrad.backends.cpu import linking, regions, runtime, target
from pangrad.backends.cpu.compiler import object_code
from pangrad.backends.cpu.kernels.elements import OPERATIONS
from pangrad.core import dispatch
from pangrad.ops import quantizing

# Each with the bytes that name the processor in its objects' header. On Windows, LLVM loads only ELF.
ELF_ARM, ELF_X86 = (18, b"\xb7\x00"), (18, b"\x3e\x00")
SYSTEMS = {
    "linux-arm": ("neon", "aarch64-unknown-linux-gnu", ELF_ARM),
    "macos-arm": ("neon", "arm64-apple-darwin23.0.0", (0, b"\xcf\xfa\xed\xfe\x0c\x00\x00\x01")),
    "macos-avx2": ("avx2", "x86_64-apple-darwin21.0.0", (0, b"\xcf\xfa\xed\xfe\x07\x00\x00\x01")),
    "windows-avx512bf16": ("avx512bf16", "x86_64-pc-windows-msvc-elf", ELF_X86),
    "windows-sse2": ("sse2", "x86_64-pc-windows-msvc-elf", ELF_X86),
}


def undefined_symbols(code):
    """Of an ELF object."""
    sections = llvm.ObjectFileRef.from_data(code).sections()
    found = {section.name(): section.data() for section in sections if section.name() in (b".symtab", b".strtab")}
    starts = [name for name, section in struct.iter_unpack("<I2xH16x", found[b".symtab"]) if name and not section]
    return {found[b".strtab"][start:].partition(b"\0")[0].decode() for start in starts}


def use_every_kind_of_kernel(seed):
    for place, family in enumerate(FAMILIES):
        function, *arrays = family(np.random.default_rng(seed))
        dtype = [np.float32, np.float32, pg.bfloat16, pg.float16][(place + seed) % 4]
        with contextlib.suppress(IndexError):  # no kernel runs, so a reference may be handed any index
            results(function, [x.astype(dtype) if x.dtype == np.float32 else x for x in arrays], pg.jit)
    for dtype in (pg.float32, pg.float64, pg.float16):
        x = ops.astype(pg.ones(40, dtype=pg.float64), dtype)
        for name in sorted(OPERATIONS.keys() & set(pg.__all__) - {"where"} | {"round"}):
            if not name.startswith("bitwise"):
                function = getattr(pg, name)
                function(*[x] * function.__code__.co_argcount)
    with pg.no_grad():
        ops.linear(*(pg.ones((64, 64), dtype=pg.bfloat16),) * 2)
        nn.Conv2d(32, 32, 3).requires_grad_(False)(pg.ones((8, 32, 32, 32)))
        weight = pg.asarray(np.ones((256, 256), np.float32))
        quantizing.quantize(weight)
        ops.linear(pg.ones((1, 256)), weight)


@pytest.mark.parametrize("system", SYSTEMS)
def test_kernels_build_and_call_only_what_is_bound(system, monkeypatch):
    name, triple, (place, machine) = SYSTEMS[system]
    chosen = target.describe(name, triple)
    compiled = {"runtime": object_code(runtime.text(chosen), chosen)}

    def compile_only(kernel):
        if kernel not in compiled:
            compiled[kernel] = object_code(kernel.text(), chosen)
        return 0, None

    monkeypatch.setattr(target, "current", lambda: chosen)
    monkeypatch.setattr(regions.Kernel, "loaded", property(compile_only))
    monkeypatch.setattr("pangrad.backends.cpu.program.launcher", lambda words, _: lambda _: words[1])  # all regions ran
    dispatch.forget_plans()
    try:
        with np.errstate(all="ignore"):
            use_every_kind_of_kernel(list(SYSTEMS).index(system))
    finally:
        dispatch.forget_plans()

    assert len(compiled) > 200
    assert {code[place : place + len(machine)] for code in compiled.values()} == {machine}
    if "macos" not in system:
        called = set().union(*map(undefined_symbols, compiled.values()))
        bound = {runtime.POOL, linking.YIELD, *linking.PYTHON, *linking.MATHEMATICS}
        assert called - bound == ({linking.STACK_PROBE} if "windows" in system else set())
