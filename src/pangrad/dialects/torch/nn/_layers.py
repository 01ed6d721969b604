"""PyTorch's layer classes: each derives from the native layer and from this dialect's `Module`."""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any

from pangrad import nn, ops
from pangrad.core.errors import ShapeError
from pangrad.core.tensor import BaseTensor
from pangrad.dialects.declare import publish
from pangrad.dialects.torch import _look_ups
from pangrad.dialects.torch._autocast import under_autocast
from pangrad.dialects.torch._placement import device_for
from pangrad.dialects.torch._registry import naming
from pangrad.dialects.torch.nn import _layouts, functional
from pangrad.dialects.torch.nn._legacy import GRAD_FNS, LOSSES, taking_old_reductions
from pangrad.dialects.torch.nn._module import Module
from pangrad.nn import activations, convolution, dropout, linear, losses, normalization, pooling
from pangrad.ops.windows import per_axis

LAYERS: dict[str, Any] = {}


def offer(path: str, *classes: type) -> None:
    """Put classes in `torch.nn.modules.<path>`, and the public ones in `torch.nn`."""
    publish(f"torch.nn.modules.{path}", *classes)
    LAYERS.update({cls.__name__: cls for cls in classes if not cls.__name__.startswith("_")})


def ranked(names: str) -> list[str]:
    """The names, which spaces separate, with one for each spatial rank in place of any that ends in Nd."""
    ends = ("1d", "2d", "3d")
    return [x for name in names.split() for x in ([name[:-2] + end for end in ends] if name[-2:] == "Nd" else [name])]


def _derive(path: str, names: str, base: type = Module, **members: Any) -> None:
    for name in ranked(names):
        native = getattr(nn, name)
        offer(path, type(name, (native, base), {"__module__": __name__, "__doc__": native.__doc__, **members}))


class _ConvNd(convolution._Convolution, Module):
    def __init__(self, *args: Any, **kwargs: Any) -> None:
        if hasattr(self, "_rank"):
            super().__init__(*args, **kwargs)
        else:
            self._init_as_base(*args, **kwargs)
        if self.padding == "same" and (self.transposed or max(self.stride) > 1):
            raise ValueError("padding='same' is not supported for strided or transposed convolutions")
        # The original's layers read these when they come out of a pickle.
        vars(self)["transposed"] = self.transposed
        pairs = reversed(self._padding_for(self.kernel_size))
        self._reversed_padding_repeated_twice = [size for pair in pairs for size in pair]

    def _init_as_base(
        self, in_channels: int, out_channels: int, kernel_size: Any, stride: Any, padding: Any, dilation: Any,
        transposed: bool, output_padding: Any, *args: Any, **kwargs: Any,
    ) -> None:  # fmt: skip
        """The signature that people's own convolution layers call when they derive from this class directly."""
        vars(self).update(_rank=len(kernel_size), transposed=transposed)
        super().__init__(in_channels, out_channels, kernel_size, stride, padding, dilation, *args, **kwargs)
        self.output_padding = output_padding


class _NormBase(normalization._Tracking, Module):
    _version = 2

    def __init__(
        self, num_features: int, eps: float = 1e-5, momentum: float | None = 0.1, affine: bool = True,
        track_running_stats: bool = True, device: Any = None, dtype: Any = None, *, bias: bool = True,
    ) -> None:  # fmt: skip
        super().__init__(num_features, eps, momentum, affine, track_running_stats, device_for(device), dtype, bias=bias)

    def _load_from_state_dict(self, state_dict: dict[str, Any], prefix: str, metadata: Any, *rest: Any) -> None:
        if metadata.get("version", 1) < 2 and self.track_running_stats:  # older files don't count batches
            state_dict.setdefault(f"{prefix}num_batches_tracked", self.num_batches_tracked)
        super()._load_from_state_dict(state_dict, prefix, metadata, *rest)


class _BatchNorm(normalization._BatchNorm, _NormBase):
    pass


class _InstanceNorm(normalization._InstanceNorm, _NormBase):
    pass


class SyncBatchNorm(_BatchNorm):
    """In training, normalizes by the statistics of all ranks' batches together."""

    def __init__(self, *args: Any, process_group: Any = None, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.process_group = process_group

    def forward(self, input: Any) -> Any:
        from pangrad.dialects.torch.distributed._groups import is_initialized, ranks_of
        from pangrad.distributed import synchronized_batch_norm

        if not (self.training and is_initialized()):
            return super().forward(input)
        with synchronized_batch_norm(ranks_of(self.process_group)):
            return super().forward(input)

    @classmethod
    def convert_sync_batchnorm(cls, module: Module, process_group: Any = None) -> Module:
        for member in module.modules():
            if isinstance(member, _BatchNorm):
                member.__class__, member.process_group = SyncBatchNorm, process_group
        return module


class _DropoutNd(dropout._Dropout, Module):
    pass


class _PoolOfTuples(pooling._Pool, Module):
    """The few pooling layers whose sizes the original holds and prints as tuples."""

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        rank = int(self._pool.__name__[-2])
        for name in self._shown:
            setattr(self, name, per_axis(name, getattr(self, name), rank, least=0))


class _Table(linear._Table, Module):
    """With `sparse` the gradient has the same values, but is still stored densely."""

    def __init__(
        self, *args: Any, sparse: bool = False, _weight: Any = None, _freeze: bool = False, **kwargs: Any
    ) -> None:
        super().__init__(*args, **{"weight": _weight, **kwargs})
        self.sparse = sparse
        self.requires_grad_(not _freeze)

    def _changed(self, **defaults: Any) -> str:
        return super()._changed(**defaults, **({"sparse": False} if isinstance(self, nn.Embedding) else {}))


def _noting_look_ups(look_up: Callable[..., Any]) -> Callable[..., Any]:
    @functools.wraps(look_up)
    def forward(self: _Table, input: BaseTensor, *args: Any, **kwargs: Any) -> Any:
        rows = look_up(self, input, *args, **kwargs)
        return _look_ups.noting(rows, self.weight, input, self.padding_idx) if self.sparse else rows

    return forward


class _ImplicitAxis(activations._AlongAxis, Module):
    def __init__(self, dim: Any = None) -> None:
        super().__init__(dim)


class Softmax2d(Module):
    def forward(self, input: BaseTensor) -> Any:
        if ops.ndim(input) not in (3, 4):
            raise ShapeError(f"Softmax2d expected a 3D or 4D input, but got shape {ops.shape(input)}.")
        return ops.softmax(input, axis=-3)


class _Loss(losses._Loss, Module):
    __init__ = taking_old_reductions(losses._Loss.__init__, 1)


class _WeightedLoss(losses._WeightedLoss, _Loss):
    __init__ = taking_old_reductions(losses._WeightedLoss.__init__, 1, "weight size_average reduce reduction")


class ParameterList(nn.ParameterList, Module):
    def _describe(self, parameter: Any) -> str:
        return super()._describe(parameter).replace("[", "[torch.", 1)

    def __getstate__(self) -> dict[str, Any]:
        return super().__getstate__() | {"_size": len(self)}  # which the original reads from a pickle


class ParameterDict(nn.ParameterDict, Module):
    def update(self, members: Any) -> None:
        """The original takes a plain dictionary in the order of its keys."""
        super().update(sorted(members.items()) if type(members) is dict else members)

    def _describe(self, parameter: Any) -> str:
        return super()._describe(parameter).replace(str(ops.dtype(parameter)), parameter.type(), 1)

    def __getstate__(self) -> dict[str, Any]:
        return super().__getstate__() | {"_keys": dict.fromkeys(self)}


_derive("container", "Sequential ModuleList ModuleDict")
_derive("linear", "Identity Linear Bilinear")
for _name in ("Embedding", "EmbeddingBag"):
    _derive("sparse", _name, _Table, forward=_noting_look_ups(getattr(nn, _name).forward))
_derive("conv", "ConvNd ConvTransposeNd", _ConvNd)
_derive("pooling", "MaxPoolNd AvgPool2d AvgPool3d LPPoolNd AdaptiveAvgPoolNd AdaptiveMaxPoolNd")
_derive("pooling", "AvgPool1d MaxUnpoolNd", _PoolOfTuples)
for _name in ranked("MaxPoolNd AvgPoolNd"):
    LAYERS[_name]._pool = staticmethod(getattr(functional, LAYERS[_name]._pool.__name__))
_derive("batchnorm", "BatchNormNd", _BatchNorm)
_derive("instancenorm", "InstanceNormNd", _InstanceNorm)
_derive("normalization", "LayerNorm RMSNorm GroupNorm LocalResponseNorm")
_derive("dropout", "Dropout DropoutNd AlphaDropout FeatureAlphaDropout", _DropoutNd)
_derive("activation", "ReLU LeakyReLU PReLU RReLU ELU CELU SELU GELU SiLU Mish Sigmoid Tanh LogSigmoid GLU Threshold")
_derive("activation", "ReLU6 Hardtanh Hardsigmoid Hardswish Hardshrink Softshrink Softplus Softsign Tanhshrink")
_derive("activation", "Softmax", _ImplicitAxis, _function=staticmethod(functional.softmax))
_derive("activation", "Softmin", _ImplicitAxis, _function=staticmethod(functional.softmin))
_derive("activation", "LogSoftmax", _ImplicitAxis, _function=staticmethod(functional.log_softmax))
_derive("flatten", "Flatten Unflatten")
_derive("padding", "ConstantPadNd ZeroPadNd ReflectionPadNd ReplicationPadNd CircularPadNd")
_derive("pixelshuffle", "PixelShuffle PixelUnshuffle")
_derive("channelshuffle", "ChannelShuffle")
_derive("fold", "Fold Unfold")
_derive("distance", "CosineSimilarity PairwiseDistance")
_derive("loss", "HuberLoss GaussianNLLLoss CTCLoss", _Loss)
_derive("loss", "TripletMarginWithDistanceLoss", _Loss, _default_distance=LAYERS["PairwiseDistance"])
for _name, _, _order in LOSSES.values():
    _native = getattr(nn, _name)
    _base = _WeightedLoss if issubclass(_native, losses._WeightedLoss) else _Loss
    _derive("loss", _name, _base, __init__=taking_old_reductions(_native.__init__, 1, _order))
for _name, _loss in functional._BROADCASTING_LOSSES.items():
    LAYERS[_name]._function = staticmethod(_loss)
_FUNCTIONS = {layer: name for name, (layer, _, _) in LOSSES.items()} | {
    "HuberLoss": "huber_loss", "CTCLoss": "ctc_loss", "CosineSimilarity": "cosine_similarity", "RMSNorm": "rms_norm",
    "AdaptiveAvgPool3d": "adaptive_avg_pool3d", "AdaptiveMaxPool3d": "adaptive_max_pool3d",
    "MaxUnpool2d": "max_unpool2d", "MaxUnpool3d": "max_unpool3d",
}  # fmt: skip
for _name, _function in _FUNCTIONS.items():
    LAYERS[_name].forward = under_autocast(_function, LAYERS[_name].forward)
LAYERS["PReLU"].forward = lambda self, input: functional.prelu(input, self.weight)
for (_, _names), _rule in _layouts.RULES.items():
    for _name in ranked(_names):
        LAYERS[_name].forward = _rule(LAYERS[_name].forward, place=1)
for _name, _label in GRAD_FNS.items():
    _loss = LAYERS[LOSSES[_name][0]]
    _loss.forward = naming(_loss.forward, _label)


NLLLoss: Any = LAYERS["NLLLoss"]


class FractionalMaxPool2d(Module):
    _pool: Any = staticmethod(functional.fractional_max_pool2d)

    def __init__(
        self, kernel_size: Any, output_size: Any = None, output_ratio: Any = None, return_indices: bool = False,
        _random_samples: Any = None,
    ) -> None:  # fmt: skip
        super().__init__()
        if (output_size is None) == (output_ratio is None):
            raise ValueError(f"{type(self).__name__} needs either output_size or output_ratio, and not both.")
        self.kernel_size, self.output_size, self.output_ratio = kernel_size, output_size, output_ratio
        self.return_indices = return_indices
        self.register_buffer("_random_samples", _random_samples)

    def forward(self, input: BaseTensor) -> Any:
        sizes = (self.kernel_size, self.output_size, self.output_ratio)
        return self._pool(input, *sizes, self.return_indices, self._random_samples)


class FractionalMaxPool3d(FractionalMaxPool2d):
    _pool: Any = staticmethod(functional.fractional_max_pool3d)


class Upsample(nn.Upsample, Module):
    def forward(self, input: BaseTensor) -> Any:
        options = (self.mode, self.align_corners, self.recompute_scale_factor)
        return functional.interpolate(input, self.size, self.scale_factor, *options)


class UpsamplingNearest2d(Upsample):
    def __init__(self, size: Any = None, scale_factor: Any = None) -> None:
        super().__init__(size, scale_factor, "nearest")


class UpsamplingBilinear2d(Upsample):
    def __init__(self, size: Any = None, scale_factor: Any = None) -> None:
        super().__init__(size, scale_factor, "bilinear", align_corners=True)


class NLLLoss2d(NLLLoss):
    pass


offer("container", ParameterList, ParameterDict)
offer("conv", _ConvNd)
offer("batchnorm", _NormBase, _BatchNorm, SyncBatchNorm)
offer("instancenorm", _InstanceNorm)
offer("dropout", _DropoutNd)
offer("activation", Softmax2d)
offer("pooling", FractionalMaxPool2d, FractionalMaxPool3d)
offer("upsampling", Upsample, UpsamplingNearest2d, UpsamplingBilinear2d)
offer("loss", _Loss, _WeightedLoss, NLLLoss2d)
