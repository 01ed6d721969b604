"""What modules that old releases of PyTorch pickled lack, with the values that they behaved as if they had."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

_AVERAGING = {"ceil_mode": False, "count_include_pad": True, "divisor_override": None}
_ALONG_AN_AXIS = {"dim": None}
_ADDED_LATER: dict[str, Mapping[str, object]] = {
    "_ConvNd": {"padding_mode": "zeros"},
    "_NormBase": {"track_running_stats": True},
    "AvgPool1d": _AVERAGING,
    "AvgPool2d": _AVERAGING,
    "AvgPool3d": _AVERAGING,
    "Upsample": {"align_corners": None, "recompute_scale_factor": None},
    "UpsamplingNearest2d": {"mode": "nearest"},
    "UpsamplingBilinear2d": {"mode": "bilinear", "align_corners": True},
    "GELU": {"approximate": "none"},
    "Hardswish": {"inplace": False},
    "Hardsigmoid": {"inplace": False},
    "Softmax": _ALONG_AN_AXIS,
    "Softmin": _ALONG_AN_AXIS,
    "LogSoftmax": _ALONG_AN_AXIS,
    "RNNBase": {"proj_size": 0},
    "EmbeddingBag": {"include_last_offset": False, "padding_idx": None},
    "MultiheadAttention": {"batch_first": False, "_qkv_same_embed_dim": True},
    "TransformerEncoderLayer": {"norm_first": False},
    "TransformerDecoderLayer": {"norm_first": False},
    "TransformerEncoder": {"enable_nested_tensor": False, "use_nested_tensor": False, "mask_check": True},
    "CrossEntropyLoss": {"label_smoothing": 0.0},
    "SmoothL1Loss": {"beta": 1.0},
    "KLDivLoss": {"log_target": False},
}


def completed(cls: type, state: Mapping[str, Any]) -> dict[str, Any]:
    """The pickled state of an instance of `cls`, with all that today's has."""
    names = [base.__name__ for base in reversed(cls.__mro__) if base.__module__.startswith("torch.nn.")]
    added = {key: value for name in names for key, value in _ADDED_LATER.get(name, {}).items()}
    if "_Loss" in names and "size_average" in state:
        added["reduction"] = ("mean" if state["size_average"] else "sum") if state.get("reduce", True) else "none"
    if "RNN" in names and "mode" in state:
        added["nonlinearity"] = state["mode"].removeprefix("RNN_").lower()
    if "_ConvNd" in names and isinstance(padding := state.get("padding"), tuple):
        added["_reversed_padding_repeated_twice"] = [size for size in reversed(padding) for _ in range(2)]
    whole = {**added, **state}
    if "_NormBase" in names and "num_batches_tracked" not in state["_buffers"]:
        counted = state["_buffers"].get("running_mean")
        count = None if counted is None else counted.new_zeros((), dtype=int)
        whole["_buffers"] = {**state["_buffers"], "num_batches_tracked": count}
    if whole.get("reduction") == "elementwise_mean" and "_Loss" in names:
        whole["reduction"] = "mean"
    return whole
