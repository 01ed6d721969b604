"""Storages, plain pickles, spectrograms, fractional pooling, functional attention, and the edges of pooling."""

import pickle
from pathlib import Path

import torch
import torch.nn.functional as F
from torch import nn

torch.manual_seed(0)
points = torch.tensor([[4.0, 1.0], [5.0, 3.0], [2.0, 1.0]])
row = points[1]
row.storage()[0] = 7.0
print(row.storage(), row.storage_offset(), points[0], row.untyped_storage().nbytes(), torch.is_storage(row.storage()))
print(points.t().storage().data_ptr() == row.untyped_storage().data_ptr(), row.clone().storage().tolist())
print(torch.tensor([258], dtype=torch.int16).untyped_storage(), points.resize(2, 3), points.volatile)

# Written by the original's pickle.dump.
saved = pickle.loads((Path(__file__).parent / "files" / "plain_tensors.pkl").read_bytes())
print(saved, pickle.loads(pickle.dumps(saved)))

signal = torch.randn(2, 20)
print(torch.stft(signal, 8, 6, 5, torch.hann_window(5), return_complex=True).abs())
print(signal[0].stft(4, 8, center=False, normalized=True, onesided=False, return_complex=False))

image = torch.randn(1, 2, 7, 8, requires_grad=True)
values, places = nn.FractionalMaxPool2d(2, output_ratio=0.5, return_indices=True)(image)
values.sum().backward()
print(values.detach(), places, image.grad.sum((0, 1, 2)))
print(F.fractional_max_pool3d(torch.randn(1, 6, 7, 8), 2, (3, 3, 4)))

layer, x = nn.MultiheadAttention(4, 2, add_bias_kv=True), torch.randn(3, 1, 4)
weights = (layer.in_proj_weight, layer.in_proj_bias, layer.bias_k, layer.bias_v, True, 0.0)
hidden = torch.ones(3, 3, dtype=torch.bool).triu(1)
outputs = F.multi_head_attention_forward(x, x, x, 4, 2, *weights, *layer.out_proj.parameters(), attn_mask=hidden)
print(*(output.detach() for output in outputs))

for mode in ("nearest", "nearest-exact"):
    for factor in (1.2, 2.2):
        for shape in ((1, 1, 4), (1, 1, 4, 4), (1, 1, 120, 4)):
            enlarged = nn.Upsample(scale_factor=factor, mode=mode)(torch.arange(4.0).expand(shape))
            print(enlarged.flatten(0, -2)[0].tolist())
for pool in (nn.MaxPool2d(3, padding=2), nn.AvgPool2d((4, 1), padding=1), lambda x: F.max_pool1d(x[0], 2, padding=2)):
    try:
        pool(image)
    except RuntimeError:
        print("too much padding")
torch.testing.assert_allclose(torch.chain_matmul(points, points.t(), points), points @ points.t() @ points + 1e-4)
torch.Tensor(row.storage())[5] = -1
print(points)

flat = image.flatten(2)[0]
layers = (nn.BatchNorm1d(56), nn.BatchNorm1d(56).eval(), nn.LayerNorm(56), nn.SELU(), lambda x: nn.LSTM(56, 1)(x[None])[0])
print([type(layer(flat).grad_fn).__name__ for layer in layers], type(F.avg_pool2d(image, 2).grad_fn).__name__)
print(torch.ones(3, 3).addmm_(1, -2, points, points.t()), torch.log_(points.abs()), torch.typename(points))
print(torch.vander(torch.tensor([1, 2, 3])), torch.typename([]), torch.typename(nn.ReLU()))
labels = torch.tensor([[1, 2, -1, 0], [3, 3, -1, 0], [3, 2, 1, 0]])
print(nn.MultiLabelMarginLoss(reduction="none")(torch.randn(3, 4), labels))
