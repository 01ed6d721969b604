"""Layers and functions beyond the commonest: layouts, normalization, resizing, losses, cells and Transformers."""
# recorded with: paddlepaddle 3.3.1
import copy
import sys
from pathlib import Path

import numpy as np
import paddle
import paddle.nn.functional as F
from paddle import nn

sys.path.insert(0, str(Path(__file__).parent / "files"))
from tables import fill, random, show_all

image, rows, steps, ids = random(2, 4, 5, 6), random(3, 4), random(2, 3, 4), paddle.to_tensor([2, 0, 3])
lengths, signs = paddle.to_tensor([3, 1]), paddle.to_tensor([1.0, -1.0, 1.0])
decoder = fill(nn.TransformerDecoder(nn.TransformerDecoderLayer(4, 2, 6, 0.0, "gelu", normalize_before=True), 2))
show_all("""
fill(nn.Conv2D(6, 2, 3, padding=[1, 0], data_format="NHWC"))(image), fill(nn.Conv1D(3, 2, 2, padding="same"))(steps)
fill(nn.Conv2D(4, 2, 3, padding=1, padding_mode="reflect"))(image)
fill(nn.Conv2DTranspose(4, 2, 3, 2, 1))(image, [10, 12]), fill(nn.Conv1DTranspose(3, 2, 3, 2, 1, 1))(steps)
fill(nn.Conv2DTranspose(4, 2, 3, 2, "SAME"))(image)
nn.MaxPool2D(2, return_mask=True)(image), nn.MaxPool1D(2)(steps), nn.AvgPool1D(3, 1, 1, False)(steps), nn.MaxPool2D(3, 2, "SAME")(image)
nn.AvgPool2D(2, ceil_mode=True)(image), nn.AdaptiveMaxPool2D([2, None])(image), nn.AdaptiveAvgPool1D(1)(steps)
fill(nn.GroupNorm(2, 4))(image), fill(nn.InstanceNorm2D(4))(image), fill(nn.LayerNorm([5, 6]))(image), nn.LocalResponseNorm(3, 0.5)(image)
fill(nn.BatchNorm(4, act="relu"))(image), fill(nn.BatchNorm2D(6, data_format="NHWC"))(image), fill(nn.BatchNorm2D(4, use_global_stats=True))(image)
list(nn.BatchNorm2D(4, weight_attr=False, bias_attr=False).state_dict())
F.pad(image, [1, 0, 2, 1]), F.pad(rows, [1, 0, 0, 2]), nn.Pad2D(1, "replicate")(image), nn.Pad1D([1, 2], "circular")(steps)
F.interpolate(image, [7, 4]), F.interpolate(image, [7, 4], mode="bilinear", align_mode=1), F.interpolate(image, [7, 4], mode="bicubic")
F.interpolate(image, scale_factor=1.5, mode="bilinear"), nn.UpsamplingBilinear2D(scale_factor=2)(image), F.interpolate(image, [2, 2], mode="area")
nn.PixelShuffle(2)(image), F.unfold(image, 2), fill(nn.PReLU(4))(image), fill(nn.Bilinear(4, 4, 2))(rows, rows), F.maxout(image, 2)
[layer()(rows) for layer in (nn.Hardsigmoid, nn.SELU, nn.Swish, nn.Softplus, nn.LogSoftmax, nn.ThresholdedReLU)], F.normalize(rows)
F.dropout(rows, 0.25, training=False, mode="downscale_in_infer"), F.label_smooth(F.one_hot(ids, 4)), F.sequence_mask(ids)
F.cross_entropy(rows, F.one_hot(ids, 4), soft_label=True, label_smoothing=0.1)
F.cross_entropy(rows, ids, reduction="none")
F.softmax_with_cross_entropy(rows, ids[:, None])
F.cross_entropy(rows, F.softmax(rows * 2), rows[0].abs(), soft_label=True), F.cross_entropy(image, (image[:, :1] > 0).astype("int64"), axis=1)
F.cross_entropy(rows, ids.astype("float32"))
F.cross_entropy(rows, F.one_hot(ids, 4))
F.kl_div(rows, F.softmax(rows)), F.log_loss(F.sigmoid(rows[:, :1]), signs[:, None].abs()), F.sigmoid_focal_loss(rows, F.one_hot(ids, 4))
nn.MarginRankingLoss(0.5)(rows[:, 0], rows[:, 1], signs), nn.TripletMarginLoss()(rows, rows * 2, -rows), nn.CosineSimilarity()(rows, rows + 1)
nn.CTCLoss()(random(5, 2, 4), paddle.to_tensor([[1, 2, 2], [3, 0, 0]], "int32"), lengths + 2, lengths)
fill(nn.LSTMCell(4, 2))(rows), fill(nn.GRUCell(4, 2))(rows), fill(nn.RNN(nn.GRUCell(4, 2), True))(steps, None, lengths)
fill(nn.BiRNN(nn.LSTMCell(4, 2), nn.LSTMCell(4, 2)))(steps), list(nn.GRU(1, 1, direction="bidirect").state_dict())[6:10]
fill(nn.MultiHeadAttention(4, 2, need_weights=True))(steps, attn_mask=paddle.tril(paddle.ones([3, 3])).astype("bool"))
fill(nn.Transformer(4, 2, 2, 1, 6, 0.0))(steps, steps, tgt_mask=nn.Transformer(4, 2, 1, 1, 6).generate_square_subsequent_mask(3))
decoder(steps[:, :1], steps, cache=decoder.gen_cache(steps)), [name for name, _ in decoder.layers[1].named_children()]
nn.Sequential(("a", nn.Conv2D(1, 2, 3, 2, 1)), ("b", nn.MaxPool2D(2)), ("c", nn.LeakyReLU()), ("d", nn.Linear(2, 2))),
nn.MaxUnPool2D(2)(*F.max_pool2d(image, 2, return_mask=True)), F.dice_loss(F.softmax(rows), ids[:, None]), nn.RReLU().eval()(rows)
nn.MultiLabelSoftMarginLoss()(rows, F.one_hot(ids, 4)), nn.PoissonNLLLoss()(rows, rows.abs()), nn.GaussianNLLLoss()(rows, -rows, rows.exp())
nn.ReLU(True)(rows), fill(nn.utils.weight_norm(nn.Conv2D(4, 2, 3)))(image), sorted(nn.utils.spectral_norm(nn.Linear(4, 2)).state_dict())
fill(nn.utils.spectral_norm(nn.Linear(4, 2), n_power_iterations=30))(rows), "Resize" in paddle.vision.transforms.__all__
nn.PReLU()._weight.name[:8], copy.deepcopy(fill(nn.LSTM(4, 2)))(steps)[0], len(nn.LayerDict({"a": nn.Tanh()}))
[(len(keys := list(net.state_dict())), keys[7], keys[-1]) for net in (paddle.vision.models.mobilenet_v2(scale=0.25), paddle.vision.models.resnet18(num_classes=0))]
""", globals())
