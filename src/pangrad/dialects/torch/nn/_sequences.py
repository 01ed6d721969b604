"""PyTorch's recurrent, attention and Transformer layers."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from pangrad import nn, ops
from pangrad.core.tensor import BaseTensor
from pangrad.dialects.declare import publish
from pangrad.dialects.torch import nn as torch_nn
from pangrad.dialects.torch._placement import device_for
from pangrad.dialects.torch.nn._layers import LAYERS, offer
from pangrad.dialects.torch.nn._module import Module
from pangrad.nn import recurrent
from pangrad.nn.packing import PackedSequence
from pangrad.ops.precision import cast, narrowing


class RNNBase(recurrent.RNNBase, Module):
    @property
    def all_weights(self) -> list[list[Any]]:
        return [[getattr(self, name) for name in names] for names in self._weight_names()]

    def _weight_names(self) -> list[list[str]]:
        return [self._names(suffix) for suffixes in self._suffixes() for suffix in suffixes]

    def flatten_parameters(self) -> None:
        """The weights need not lie in one block."""

    def __getstate__(self) -> dict[str, Any]:
        """With the lists that the original reads from a pickle."""
        names = [name for names in self._weight_names() for name in names]
        lists = {"_all_weights": self._weight_names(), "_flat_weights_names": names}
        return {**super().__getstate__(), **lists, "_flat_weights": [self._parameters.get(name) for name in names]}


class _Narrowed(recurrent.RNNBase):
    def forward(self, input: Any, hx: Any = None, **options: Any) -> tuple[Any, Any]:
        """Under autocast the steps take float32, and the results are rounded."""
        packed = isinstance(input, PackedSequence)
        if (narrow := narrowing().on(ops.device(input.data if packed else input))) is None:
            return super().forward(input, hx, **options)
        outputs, last = super().forward(input, hx, **options)
        outputs = outputs._replace(data=cast(outputs.data, narrow)) if packed else cast(outputs, narrow)
        return outputs, tuple(cast(part, narrow) for part in last) if self.mode == "LSTM" else cast(last, narrow)


class RNN(nn.RNN, _Narrowed, RNNBase):
    pass


class LSTM(nn.LSTM, _Narrowed, RNNBase):
    pass


class GRU(nn.GRU, RNNBase):
    pass


class RNNCell(nn.RNNCell, Module):
    def __setstate__(self, state: Mapping[str, Any]) -> None:
        super().__setstate__({"mode": f"RNN_{state['nonlinearity'].upper()}", **state})


class LSTMCell(nn.LSTMCell, Module):
    mode = "LSTM"  # the original's pickles don't say


class GRUCell(nn.GRUCell, Module):
    mode = "GRU"


NonDynamicallyQuantizableLinear = type("NonDynamicallyQuantizableLinear", (LAYERS["Linear"],), {"__module__": __name__})


class MultiheadAttention(nn.MultiheadAttention, Module):
    _output_layer = NonDynamicallyQuantizableLinear

    def forward(self, query: Any, key: Any, value: Any, *args: Any, **kwargs: Any) -> tuple[Any, Any]:
        swapped = self.batch_first and ops.ndim(query) == 3
        tracked = ops.is_grad_enabled() and ops.requires_grad(self.out_proj.weight)
        if swapped and tracked:  # the original saves transposed copies, so `x += attention(x, x, x)[0]` works
            inputs = {id(x): x for x in (query, key, value)}
            copies = {name: ops.copy(x) for name, x in inputs.items()}
            query, key, value = (copies[id(x)] for x in (query, key, value))
        output, weights = super().forward(query, key, value, *args, **kwargs)
        if swapped and (self.training or tracked):
            output = ops.copy(output, (1, 0, 2))  # the original's layout, which a seeded dropout follows
        return output, weights


class TransformerEncoderLayer(nn.TransformerEncoderLayer, Module):
    _nn = torch_nn

    def __getstate__(self) -> dict[str, Any]:
        """With the code for the activation that the original's inference reads."""
        is_relu = self.activation is nn.functional.relu or isinstance(self.activation, nn.ReLU)
        is_gelu = self.activation is nn.functional.gelu or isinstance(self.activation, nn.GELU)
        return super().__getstate__() | {"activation_relu_or_gelu": 1 if is_relu else 2 if is_gelu else 0}


class TransformerDecoderLayer(nn.TransformerDecoderLayer, Module):
    _nn = torch_nn

    def __setstate__(self, state: Mapping[str, Any]) -> None:
        """A copy of the original's layer runs ReLU if its activation is a module. Weights trained so rely on that."""
        super().__setstate__(state)
        if "activation" in self._modules:
            vars(self)["activation"] = nn.functional.relu


class TransformerEncoder(nn.TransformerEncoder, Module):
    _nn = torch_nn

    def __init__(
        self, encoder_layer: Any, num_layers: int, norm: Any = None, enable_nested_tensor: bool = True,
        mask_check: bool = True,
    ) -> None:  # fmt: skip
        super().__init__(encoder_layer, num_layers, norm)
        self.enable_nested_tensor, self.mask_check = enable_nested_tensor, mask_check
        self.use_nested_tensor = enable_nested_tensor and _is_standard(encoder_layer)

    def _encode(self, src: BaseTensor, mask: Any, padding: Any, causal: bool) -> Any:
        """In plain inference the original skips padding that comes at the end of every row, and leaves zeros there."""
        output = super()._encode(src, mask, padding, causal)
        if padding is None or mask is not None or not self.use_nested_tensor or ops.ndim(src) != 3:
            return output
        if self.layers[0].training or ops.requires_grad(output):
            return output
        hidden = ops.not_equal(padding, 0)
        if self.mask_check:
            at_ends = ops.all(ops.equal(hidden, ops.greater(ops.cumulative_sum(hidden, axis=1), 0)))
            hidden = ops.logical_and(hidden, at_ends)
        return ops.where(ops.expand_dims(hidden, -1), 0, output)


def _is_standard(layer: Any) -> bool:
    if not isinstance(layer, TransformerEncoderLayer) or layer.norm_first:
        return False
    attention, activation = layer.self_attn, layer.activation
    usual = activation in (nn.functional.relu, nn.functional.gelu) or isinstance(activation, nn.ReLU | nn.GELU)
    return usual and attention.batch_first and attention.in_proj_bias is not None and attention.num_heads % 2 == 0


class TransformerDecoder(nn.TransformerDecoder, Module):
    _nn = torch_nn


class Transformer(nn.Transformer, Module):
    _nn = torch_nn

    @classmethod
    def generate_square_subsequent_mask(cls, sz: int, device: Any = None, dtype: Any = None) -> Any:
        return super().generate_square_subsequent_mask(sz, device_for(device), dtype)


offer("rnn", RNNBase, RNN, LSTM, GRU, RNNCell, LSTMCell, GRUCell)
publish("torch.nn.modules.linear", NonDynamicallyQuantizableLinear)
offer("activation", MultiheadAttention)
offer(
    "transformer", Transformer, TransformerEncoder, TransformerDecoder, TransformerEncoderLayer, TransformerDecoderLayer
)
