"""The types that functions take under `autocast` on each kind of device, beyond what the engine sees to."""

from __future__ import annotations

import functools
from collections.abc import Callable, Iterable, Mapping
from typing import Any

from pangrad import ops
from pangrad.core import dtypes
from pangrad.core.device import CPU
from pangrad.core.dtypes import DType
from pangrad.core.state import state
from pangrad.core.tensor import BaseTensor
from pangrad.ops.precision import Narrowing, cast, narrowed, narrowing

Function = Callable[..., Any]
Policy = Callable[[DType, list[DType]], DType]  # from autocast's type and the arguments', the one to convert them to


def narrow(sixteen_bits: DType, _given: list[DType]) -> DType:
    return sixteen_bits


def wide(_sixteen_bits: DType, _given: list[DType]) -> DType:
    return dtypes.float32


def widest(sixteen_bits: DType, given: list[DType]) -> DType:
    return dtypes.float32 if dtypes.float32 in given else sixteen_bits


_LOSSES = (
    "binary_cross_entropy binary_cross_entropy_with_logits cosine_embedding_loss ctc_loss hinge_embedding_loss "
    "huber_loss kl_div l1_loss margin_ranking_loss mse_loss multi_margin_loss multilabel_margin_loss nll_loss "
    "poisson_nll_loss smooth_l1_loss soft_margin_loss triplet_margin_loss"
)
_PRODUCTS = "addbmm addmm baddbmm prelu"


def _policies(names: Mapping[Policy, str]) -> dict[str, Policy]:
    return {name: policy for policy, listed in names.items() for name in listed.split()}


_ON_GPU = _policies({
    narrow: f"{_PRODUCTS} addmv addr einsum",
    wide: f"{_LOSSES} cdist cosine_similarity cumprod cumsum dist interpolate logsumexp multilabel_soft_margin_loss "
    "norm normalize pdist prod renorm rms_norm",
    widest: "bilinear cross dot grid_sample index_put scatter_add vdot",
})  # fmt: skip
_ON_CPU = _policies({
    narrow: _PRODUCTS,
    wide: f"{_LOSSES} adaptive_avg_pool3d adaptive_max_pool3d avg_pool3d cdist cross_entropy grid_sample inverse "
    "max_pool3d max_unpool2d max_unpool3d nanquantile pinverse polar prod quantile stft trace",
    widest: "addmv bilinear dot index_copy mv vdot",
})  # fmt: skip


def called_in(dtype: DType, function: Function, args: Iterable[Any], kwargs: Mapping[str, Any]) -> Any:
    """With autocast off, and the tensors that it would convert in `dtype`, also those in lists and tuples."""

    def converted(x: Any) -> Any:
        return type(x)(map(converted, x)) if type(x) in (list, tuple) else cast(x, dtype)

    with narrowed(Narrowing()):
        return function(*map(converted, args), **{name: converted(value) for name, value in kwargs.items()})


def autocasting(*, cpu: Policy | None = None, gpu: Policy | None = None) -> Callable[[Function], Function]:
    """A rule for `public`: the function's policy on each kind of device."""

    def rule(function: Function) -> Function:
        def converting(*args: Any, **kwargs: Any) -> Any:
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


def under_autocast(name: str, function: Function) -> Function:
    if name not in _ON_GPU and name not in _ON_CPU:
        return function
    return functools.wraps(function)(autocasting(cpu=_ON_CPU.get(name), gpu=_ON_GPU.get(name))(function))
