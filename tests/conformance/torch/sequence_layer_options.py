"""Seeded recurrent, attention and Transformer layers with their less common options, and second gradients."""
import torch
import torch.nn.functional as F
from torch import nn
from torch.nn.utils import rnn

torch.manual_seed(0)
torch.set_default_dtype(torch.float64)


def show(name, *tensors):
    print(name, *(f"{tuple(t.shape)} {(t * torch.arange(t.numel()).view(t.shape).cos()).sum():.5f}" for t in tensors))


x = torch.randn(3, 2, 4, requires_grad=True)
lstm = nn.LSTM(4, 3, 2, bias=False, dropout=0.5, bidirectional=True, proj_size=2)
lstm.flatten_parameters()
output, (h, c) = lstm(x)
print(lstm, type(lstm), len(lstm.all_weights), isinstance(lstm, nn.RNNBase), nn.RNNCell(4, 3, False, "relu"))
show("projected", output, h, c)
lstm = nn.LSTM(4, 4)
(slope,) = torch.autograd.grad(lstm(x, lstm(x)[1])[0].square().sum(), x, create_graph=True)
show("second gradient", *torch.autograd.grad(slope.square().sum(), [lstm.weight_hh_l0, x]))
show("unbatched", *lstm(x[:, 0], (x[:1, 0], x[1:2, 1]))[1], nn.GRUCell(4, 4)(x[0, 0], x[1, 1]))

ragged = [torch.tensor([1, 2]), torch.tensor([3, 4, 5]), torch.tensor([6])]
packed = rnn.pack_sequence(ragged, enforce_sorted=False).to("cpu")
print(packed, rnn.unpack_sequence(packed), rnn.pad_packed_sequence(packed, total_length=4))
print(rnn.pad_sequence(ragged, True, -1, "left"), rnn.PackedSequence(packed.data, packed.batch_sizes).float().data)

attention = nn.MultiheadAttention(4, 2, 0.25, add_bias_kv=True, add_zero_attn=True, kdim=3, vdim=2, batch_first=True)
key, value, bias = torch.randn(3, 5, 3), torch.randn(3, 5, 2), torch.randn(6, 2, 5)
print(list(attention.state_dict()))
show("separate", *attention(x, key, value, torch.randn(3, 5), attn_mask=bias))
show("unbatched", *attention.eval()(x[0], key[0], value[0], torch.arange(5) > 2, average_attn_weights=False))

query, shared = torch.randn(2, 4, 3, 4, requires_grad=True), torch.randn(2, 2, 3, 4)
blind = torch.tensor([[True, False, True], [False] * 3, [True] * 3])
mixed = F.scaled_dot_product_attention(query, shared, shared, blind, scale=0.3, enable_gqa=True)
show("grouped, with a blind query", mixed, *torch.autograd.grad(mixed.square().sum(), query))
show("dropout", F.scaled_dot_product_attention(x, x, x, dropout_p=0.5, is_causal=True))

for batch_first in (False, True):
    model = nn.Transformer(4, 2, 1, 1, 8, dropout=0.2, activation=nn.Tanh(), batch_first=batch_first)
    source = x.transpose(0, 1).contiguous() if batch_first else x
    padding = torch.tensor([[False, False, True], [False, False, False]])
    masks = dict(tgt_mask=model.generate_square_subsequent_mask(3), src_key_padding_mask=padding, tgt_is_causal=True)
    show("training", model(source, source, **masks))
    show("evaluating", model.eval()(source, source, **masks))
print(model.encoder.layers[0], type(model.decoder))
encoder = nn.TransformerEncoder(nn.TransformerEncoderLayer(4, 2, 8, batch_first=True), 1).eval()
with torch.no_grad():
    print(encoder(source, src_key_padding_mask=padding)[0, 2])
    show("padding in the middle", encoder(source, src_key_padding_mask=padding.roll(2, 1)))
