"""The types that functions take under `autocast` on each kind of device, beyond what the engine sees to."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from typing import Any

from pangrad import ops
from pangrad.core import dtypes
from pangrad.core.device import CPU
from pangrad.core.dtypes import DType
from pangrad.core.state import state
from pangrad.core.tensor import BaseTensor
from pangrad.dialects.torch._dispatching import Function
from pangrad.ops.precision import Narrowing, cast, narrowed, narrowing

Policy = Callable[[DType, list[DType]], DType]  # from autocast's type and the arguments', the one to convert them to


def narrow(sixteen_bits: DType, _given: list[DType]) -> DType:
    return sixteen_bits


def wide(_sixteen_bits: DType, _given: list[DType]) -> DType:
    return dtypes.float32


def widest(sixteen_bits: DType, given: list[DType]) -> DType:
    return dtypes.float32 if dtypes.float32 in given else sixteen_bits


def called_in(dtype: DType, function: Function, args: Iterable[object], kwargs: Mapping[str, object]) -> object:
    """With autocast off, and the tensors that it would convert in `dtype`, also those in lists and tuples."""

    def converted(x: Any) -> Any:
        return type(x)(map(converted, x)) if type(x) in (list, tuple) else cast(x, dtype)

    with narrowed(Narrowing()):
        return function(*map(converted, args), **{name: converted(value) for name, value in kwargs.items()})


def autocasting(*, cpu: Policy | None = None, gpu: Policy | None = None) -> Callable[[Function], Function]:
    """A rule for `public`: the function's policy on each kind of device."""

    def rule(function: Function) -> Function:
        def converting(*args: object, **kwargs: object) -> object:
            if state.autocast and (tensors := [x for x in (*args, *kwargs.values()) if isinstance(x, BaseTensor)]):
                device = next((each for each in map(ops.device, tensors) if each is not CPU), CPU)
                sixteen_bits, policy = narrowing().on(device), cpu if device is CPU else gpu
                if sixteen_bits is not None and policy is not None:
                    return called_in(policy(sixteen_bits, list(map(ops.dtype, tensors))), function, args, kwargs)
            return function(*args, **kwargs)

        return converting

    return rule


NARROW, NARROW_ON_GPU = autocasting(cpu=narrow, gpu=narrow), autocasting(gpu=narrow)
WIDE, WIDE_ON_CPU, WIDE_ON_GPU = autocasting(cpu=wide, gpu=wide), autocasting(cpu=wide), autocasting(gpu=wide)
WIDEST, WIDEST_ON_CPU = autocasting(cpu=widest, gpu=widest), autocasting(cpu=widest)
WIDEST_ON_GPU = autocasting(gpu=widest)
