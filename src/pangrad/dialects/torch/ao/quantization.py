"""8-bit weights for inference on the CPU."""

from __future__ import annotations

import copy
from collections.abc import Collection

from pangrad.core.errors import UnsupportedError
from pangrad.dialects.kit import public
from pangrad.dialects.torch import _types, nn
from pangrad.dialects.torch._tensor import Tensor
from pangrad.ops import quantizing

__all__ = ["DeQuantStub", "QuantStub", "quantize_dynamic"]


class QuantStub(nn.Module):
    """Marks where static quantization, which pangrad lacks, would begin. In a float model it hands on its input."""

    def __init__(self, qconfig: object = None) -> None:
        super().__init__()
        if qconfig:
            self.qconfig = qconfig

    def forward(self, x: Tensor) -> Tensor:
        return x


class DeQuantStub(QuantStub):
    """Marks where static quantization would end."""


@public
def quantize_dynamic(
    model: nn.Module,
    qconfig_spec: Collection[type | str] | None = None,
    dtype: _types.Constant = _types.qint8,
    mapping: None = None,
    inplace: bool = False,
) -> nn.Module:
    """A model in evaluation mode whose chosen layers hold their weights in 8 bits, as `pangrad.quantize` describes.

    `qconfig_spec` is a set of classes and names of layers: by default the linear and recurrent ones. The layers keep
    their classes, and activations are not rounded, so results are nearer the float model's than PyTorch's are.
    """
    if dtype is not _types.qint8 or mapping is not None or isinstance(qconfig_spec, dict):
        raise UnsupportedError("quantize_dynamic takes only a set of classes and names, and dtype=torch.qint8.")
    chosen = {nn.Linear, nn.LSTM, nn.GRU, nn.LSTMCell, nn.GRUCell, nn.RNNCell} if qconfig_spec is None else qconfig_spec
    model = (model if inplace else copy.deepcopy(model)).eval()
    for name, layer in model.named_modules():
        if name in chosen or type(layer) in chosen:
            for weight in filter(quantizing.can_quantize, layer.parameters(recurse=name in chosen)):
                quantizing.quantize(weight)
    return model
