"""Layers that hold nothing but the settings of a function."""

from __future__ import annotations

import inspect
import itertools
from collections.abc import Callable
from typing import Any, ClassVar

from pangrad import ops
from pangrad.dialects.paddle.nn import functional as F
from pangrad.dialects.paddle.nn._layer import Layer


class _Stateless(Layer):
    """Its constructor takes what the function does after its inputs, and keeps each setting as an attribute."""

    _function: ClassVar[Callable[..., Any]]
    _settings: ClassVar[inspect.Signature]
    _passed: ClassVar[tuple[str, ...]]  # the settings, and `training` if the function wants it
    _shown: ClassVar[int | None]  # how many settings the repr has

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__()
        try:
            settings = self._settings.bind(*args, **kwargs)
        except TypeError as error:
            raise TypeError(f"{type(self).__name__}{self._settings}: {error}.") from None
        settings.apply_defaults()
        vars(self).update(settings.arguments)

    def forward(self, *inputs: Any, **named_inputs: Any) -> Any:
        attributes = vars(self)
        for key in self._passed:
            named_inputs[key] = attributes[key]
        return self._function(*inputs, **named_inputs)

    def extra_repr(self) -> str:
        return ", ".join(f"{key}={vars(self)[key]}" for key in list(self._settings.parameters)[:-1][: self._shown])


def _layer(name: str, function: Callable[..., Any], inputs: int = 1, shown: int | None = None) -> type:
    function = inspect.unwrap(function)
    parameters = list(inspect.signature(function).parameters.values())[inputs:]
    settings = [p.replace(annotation=p.empty) for p in parameters if p.name != "training"]
    settings.append(
        inspect.Parameter(
            "name", settings[-1].kind if settings else inspect.Parameter.POSITIONAL_OR_KEYWORD, default=None
        )
    )
    members = {"_function": staticmethod(function), "_settings": inspect.Signature(settings), "_shown": shown}
    members |= {"_passed": tuple(p.name for p in parameters), "__module__": __name__}
    return type(name, (_Stateless,), members)


def _flatten(x: Any, start_axis: int = 1, stop_axis: int = -1) -> Any:
    return ops.flatten(x, start_axis, stop_axis)


def _pad(x: Any, padding: Any, mode: str = "constant", value: float = 0.0, data_format: str | None = None) -> Any:
    return F.pad(x, padding, mode, value, data_format)


def _resizer(mode: str, align_corners: bool) -> Callable[..., Any]:
    return lambda x, size=None, scale_factor=None, data_format=None: F.interpolate(
        x, size, scale_factor, mode, align_corners, 0, data_format
    )


_NAMED_AS_FUNCTIONS = """CELU ELU GELU GLU Hardshrink Hardsigmoid Hardswish Hardtanh Maxout Mish ReLU ReLU6 SELU
Sigmoid Silu Softplus Softshrink Softsign Swish Tanh Tanhshrink Dropout Dropout2D Dropout3D
Fold Unfold Upsample"""
_OF_ONE_INPUT = {
    **{name: getattr(F, name.lower()) for name in _NAMED_AS_FUNCTIONS.split()},
    **dict.fromkeys(["Pad1D", "Pad2D", "Pad3D"], _pad),
    "AlphaDropout": F.alpha_dropout,
    "ChannelShuffle": F.channel_shuffle,
    "LeakyReLU": F.leaky_relu,
    "LocalResponseNorm": F.local_response_norm,
    "LogSigmoid": F.log_sigmoid,
    "PixelShuffle": F.pixel_shuffle,
    "PixelUnshuffle": F.pixel_unshuffle,
    "RReLU": F.rrelu,
    "SiLU": F.silu,
    "Unflatten": lambda x, axis, shape: x.unflatten(axis, shape),
    "ThresholdedReLU": F.thresholded_relu,
    "UpsamplingBilinear2D": _resizer("bilinear", True),
    "UpsamplingNearest2D": _resizer("nearest", False),
    "ZeroPad2D": lambda x, padding, data_format="NCHW": _pad(x, padding, data_format=data_format),
}
_OF_SEVERAL_INPUTS = {
    "BCELoss": (F.binary_cross_entropy, 2),
    "BCEWithLogitsLoss": (F.binary_cross_entropy_with_logits, 2),
    "CTCLoss": (F.ctc_loss, 4),
    "CosineEmbeddingLoss": (F.cosine_embedding_loss, 3),
    "CosineSimilarity": (F.cosine_similarity, 2),
    "CrossEntropyLoss": (F.cross_entropy, 2),
    "HingeEmbeddingLoss": (F.hinge_embedding_loss, 2),
    "KLDivLoss": (F.kl_div, 2),
    "GaussianNLLLoss": (F.gaussian_nll_loss, 3),
    "MaxUnPool2D": (F.max_unpool2d, 2),
    "MultiLabelSoftMarginLoss": (F.multi_label_soft_margin_loss, 2),
    "PoissonNLLLoss": (F.poisson_nll_loss, 2),
    "L1Loss": (F.l1_loss, 2),
    "MSELoss": (F.mse_loss, 2),
    "MarginRankingLoss": (F.margin_ranking_loss, 3),
    "NLLLoss": (F.nll_loss, 2),
    "PairwiseDistance": (F.pairwise_distance, 2),
    "SmoothL1Loss": (F.smooth_l1_loss, 2),
    "SoftMarginLoss": (F.soft_margin_loss, 2),
    "TripletMarginLoss": (F.triplet_margin_loss, 3),
}
_made = [_layer(name, function) for name, function in _OF_ONE_INPUT.items()]
_made += [_layer(name, *entry, shown=0) for name, entry in _OF_SEVERAL_INPUTS.items()]
_made += [
    _layer("Flatten", _flatten, shown=0),
    _layer("Softmax", F.softmax, shown=1),
    _layer("LogSoftmax", F.log_softmax, shown=1),
]
for _kind, _rank in itertools.product(("Max", "Avg"), (1, 2, 3)):
    _pool = f"{_kind.lower()}_pool{_rank}d"
    _made.append(_layer(f"{_kind}Pool{_rank}D", getattr(F, _pool), shown=3))
    _made.append(_layer(f"Adaptive{_kind}Pool{_rank}D", getattr(F, f"adaptive_{_pool}"), shown=1))
LAYERS = {layer.__name__: layer for layer in _made}
