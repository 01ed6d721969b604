"""torch.nn's layers: the text, the result and the seeded state of each."""
import torch
from torch import nn

def run(layer, *inputs, **options):
    return repr(layer), layer(*inputs, **options), dict(layer.state_dict())

def encoder_layer(**options):
    return nn.TransformerEncoderLayer(4, 2, 6, 0.0, **options)

run(nn.Identity(3, unused=True), T(2))
run(nn.Linear(3, 2), T(4, 3))
run(nn.Bilinear(3, 2, 4, bias=False), T(2, 3), T(2, 2))
run(nn.LazyLinear(2), T(4, 3))
run(nn.Embedding(5, 3, 1, None, 2.0, False, True), I(5, 2, 3))
run(nn.Embedding.from_pretrained(T(5, 3).detach(), False, 2), I(5, 4))
run(nn.EmbeddingBag(5, 3, None, 2.0, False, "sum"), I(5, 2, 3))
run(nn.EmbeddingBag.from_pretrained(T(5, 3).detach(), mode="max"), I(5, 2, 3))
run(nn.Sequential(nn.Linear(3, 2), nn.Tanh(), nn.Flatten(0), nn.Unflatten(0, (1, -1))), T(2, 3))

run(nn.Conv1d(2, 4, 3, 2, 1, groups=2, padding_mode="circular"), T(2, 2, 6))
run(nn.Conv2d(2, 3, (3, 2), padding="same", bias=False, padding_mode="reflect"), T(1, 2, 4, 4))
run(nn.Conv3d(1, 2, 2, dilation=2), T(1, 3, 3, 4))
run(nn.ConvTranspose1d(2, 2, 3, 2, 1, 1), T(1, 2, 3))
run(nn.ConvTranspose2d(2, 1, 3, 2), T(1, 2, 2, 2), output_size=(6, 5))
run(nn.ConvTranspose3d(1, 1, 2), T(1, 1, 2, 2, 2))
run(nn.LazyConv1d(2, 3), T(1, 3, 4)), run(nn.LazyConv2d(2, 2, groups=2), T(1, 4, 3, 3)), run(nn.LazyConv3d(1, 1), T(1, 2, 1, 2, 2))
run(nn.LazyConvTranspose1d(2, 3), T(1, 3, 2)), run(nn.LazyConvTranspose2d(1, 2, 2), T(1, 2, 2, 2)), run(nn.LazyConvTranspose3d(1, 1), T(1, 2, 1, 2, 2))

run(nn.BatchNorm1d(3, momentum=None), T(4, 3))
run(nn.BatchNorm2d(2, 0.1, 0.3, bias=False), T(2, 2, 2, 2))
run(nn.BatchNorm3d(2, track_running_stats=False).eval(), T(2, 2, 1, 2, 2))
run(nn.SyncBatchNorm(2).eval(), T(3, 2))
run(nn.LazyBatchNorm1d(), T(4, 3))[1:], run(nn.LazyBatchNorm2d(0.1), T(2, 2, 2, 2))[1:], run(nn.LazyBatchNorm3d(affine=False), T(2, 2, 1, 2, 2))[1:]
run(nn.InstanceNorm1d(2, affine=True), T(2, 4)), run(nn.InstanceNorm2d(2, track_running_stats=True), T(2, 2, 2, 2)), run(nn.InstanceNorm3d(1), T(1, 1, 2, 2, 2))
run(nn.LazyInstanceNorm1d(), T(2, 3, 4))[1:], run(nn.LazyInstanceNorm2d(), T(1, 2, 2, 2))[1:], run(nn.LazyInstanceNorm3d(), T(1, 1, 2, 2, 2))[1:]
run(nn.LayerNorm([2, 3], 0.1, bias=False), T(2, 2, 3)), run(nn.RMSNorm(3), T(2, 3))
run(nn.GroupNorm(2, 4), T(2, 4, 2)), run(nn.LocalResponseNorm(2, 0.5), T(1, 3, 2))

run(nn.Dropout(0.3), T(2, 4)), run(nn.Dropout1d(), T(2, 3, 2)), run(nn.Dropout2d(), T(1, 4, 1, 2)), run(nn.Dropout3d(), T(1, 4, 1, 1, 2))
run(nn.AlphaDropout(0.3, True), T(2, 4)), run(nn.FeatureAlphaDropout(0.3, True), T(2, 3, 2))

run(nn.ReLU(True), T(5) * 1), run(nn.ReLU6(), T(5) * 6), run(nn.LeakyReLU(0.2, True), T(5) * 1), run(nn.PReLU(2, 0.1), T(3, 2))
run(nn.RReLU(0.1, 0.2).eval(), T(5)), run(nn.Threshold(0.2, 3), T(5)), run(nn.Hardtanh(-0.5, max_value=0.2), T(5))
run(nn.ELU(0.5), T(5)), run(nn.CELU(0.5), T(5)), run(nn.SELU(), T(5)), run(nn.GELU("tanh"), T(5))
run(nn.SiLU(True), T(5) * 1), run(nn.Mish(), T(5)), run(nn.Hardsigmoid(True), T(5) * 3), run(nn.Hardswish(True), T(5) * 3)
run(nn.Sigmoid(), T(3)), run(nn.LogSigmoid(), T(3)), run(nn.Tanhshrink(), T(3)), run(nn.Softsign(), T(3)), run(nn.Softplus(2, 1), T(3))
run(nn.Hardshrink(0.7), T(5)), run(nn.Softshrink(0.7), T(5)), run(nn.GLU(0), T(4, 2))
run(nn.Softmax(), T(2, 3)), run(nn.Softmin(0), T(2, 3)), run(nn.LogSoftmax(-1), T(2, 3)), run(nn.Softmax2d(), T(3, 1, 2))

run(nn.MaxPool1d(3, 2, 1), T(2, 6)), run(nn.MaxPool2d(2, None, 0, 1, True, True), T(1, 3, 3)), run(nn.MaxPool3d(2), T(1, 2, 2, 4))
run(nn.MaxUnpool1d(2), T(1, 2), C([[1, 2]], "int64")), run(nn.MaxUnpool2d(2), T(1, 1, 1), I(4, 1, 1, 1)), run(nn.MaxUnpool3d(2), T(1, 1, 1, 1), I(8, 1, 1, 1, 1))
run(nn.AvgPool1d(2, 1, 1), T(2, 4)), run(nn.AvgPool2d(2, divisor_override=3), T(1, 4, 4)), run(nn.AvgPool3d(2, 1), T(1, 2, 3, 3))
run(nn.LPPool1d(2, 2), T(2, 4)), run(nn.LPPool2d(3, 2, 1), P(1, 3, 3)), run(nn.LPPool3d(2, 2), T(1, 2, 2, 2))
run(nn.AdaptiveAvgPool1d(2), T(2, 5)), run(nn.AdaptiveAvgPool2d((None, 1)), T(1, 2, 3)), run(nn.AdaptiveAvgPool3d(1), T(2, 2, 2, 2))
run(nn.AdaptiveMaxPool1d(2, True), T(2, 5)), run(nn.AdaptiveMaxPool2d(2), T(1, 3, 3)), run(nn.AdaptiveMaxPool3d(1), T(2, 2, 2, 2))
run(nn.FractionalMaxPool2d(2, 3), T(1, 1, 6, 6)), run(nn.FractionalMaxPool3d(2, output_ratio=0.5), T(1, 1, 4, 4, 6))

run(nn.ConstantPad1d(1, 2.0), T(2)), run(nn.ConstantPad2d((1, 0, 0, 1), 3), T(2, 2)), run(nn.ConstantPad3d(1, -1.0), T(1, 1, 1))
run(nn.ZeroPad1d((1, 2)), T(2)), run(nn.ZeroPad2d(1), T(1, 2)), run(nn.ZeroPad3d(1), T(1, 1, 1))
run(nn.ReflectionPad1d(2), T(1, 3)), run(nn.ReflectionPad2d(1), T(1, 2, 2)), run(nn.ReflectionPad3d(1), T(1, 2, 2, 2))
run(nn.ReplicationPad1d(2), T(1, 3)), run(nn.ReplicationPad2d(1), T(1, 2, 2)), run(nn.ReplicationPad3d(1), T(1, 2, 2, 2))
run(nn.CircularPad1d(2), T(1, 3)), run(nn.CircularPad2d(1), T(1, 2, 2)), run(nn.CircularPad3d(1), T(1, 2, 2, 2))
run(nn.Unfold(2, stride=2), T(1, 1, 4, 4)), run(nn.Fold((3, 3), 2), T(1, 4, 4))
run(nn.PixelShuffle(2), T(4, 1, 2)), run(nn.PixelUnshuffle(2), T(1, 2, 4)), run(nn.ChannelShuffle(2), T(1, 4, 2))
run(nn.Upsample(5, mode="linear"), T(1, 1, 3)), run(nn.UpsamplingNearest2d(scale_factor=2), T(1, 1, 2, 2)), run(nn.UpsamplingBilinear2d((3, 3)), T(1, 1, 2, 2))
run(nn.CosineSimilarity(0), T(3, 2), T(3, 2)), run(nn.PairwiseDistance(1, keepdim=True), T(3, 2), T(3, 2))

run(nn.RNN(2, 3, 2, "relu", False), T(4, 2, 2))
run(nn.LSTM(2, 3, batch_first=True, bidirectional=True, proj_size=2), T(2, 3, 2))
run(nn.GRU(2, 3, 2), T(3, 2), T(2, 3))
run(nn.RNNCell(2, 3, nonlinearity="relu"), T(2, 2)), run(nn.LSTMCell(2, 3), T(2, 2), (T(2, 3), T(2, 3))), run(nn.GRUCell(2, 3, False), T(2))
x = T(2, 3, 4); run(nn.MultiheadAttention(4, 2, 0.3, batch_first=True), x, x, x)
x = T(2, 3, 4); run(nn.MultiheadAttention(4, 2, batch_first=True).eval().requires_grad_(False), x, x, x, need_weights=False)
run(nn.MultiheadAttention(4, 2, 0.0, True, True, True, 3, 2), T(3, 2, 4), T(5, 2, 3), T(5, 2, 2), attn_mask=T(3, 5))
run(encoder_layer(activation="gelu", norm_first=True, batch_first=True), T(2, 3, 4))
run(nn.TransformerEncoder(encoder_layer(), 2, nn.LayerNorm(4)), T(3, 2, 4), T(3, 3))
run(nn.TransformerDecoder(nn.TransformerDecoderLayer(4, 2, 6, 0.0, bias=False), 1), T(3, 2, 4), T(2, 2, 4))
run(nn.Transformer(4, 2, 1, 1, 6, 0.0), T(3, 2, 4), T(2, 2, 4), tgt_mask=nn.Transformer.generate_square_subsequent_mask(2))

run(nn.CrossEntropyLoss(P(3).detach(), None, 1, label_smoothing=0.2), T(4, 3), I(3, 4)), run(nn.NLLLoss(reduce=False), T(4, 3), I(3, 4))
run(nn.NLLLoss2d(size_average=False), T(1, 3, 2, 2), I(3, 1, 2, 2))
run(nn.MSELoss(False), T(3), T(3)), run(nn.L1Loss(reduction="none"), T(3), T(3))
run(nn.SmoothL1Loss(beta=2.0), T(3), T(3)), run(nn.HuberLoss("sum", 0.3), T(3), T(3))
run(nn.BCELoss(P(3).detach()), U(3), U(3)), run(nn.BCEWithLogitsLoss(pos_weight=P(3).detach()), T(2, 3), U(2, 3))
run(nn.KLDivLoss(reduction="batchmean", log_target=True), T(2, 3), T(2, 3)), run(nn.PoissonNLLLoss(False, True), P(3), P(3))
run(nn.GaussianNLLLoss(full=True), T(3), T(3), P(3)), run(nn.SoftMarginLoss(), T(2), C([1, -1]))
run(nn.MultiLabelSoftMarginLoss(), T(2, 3), U(2, 3)), run(nn.MultiLabelMarginLoss(), T(3), C([2, -1, 0], "int64")), run(nn.MultiMarginLoss(2, 0.5), T(2, 3), I(3, 2))
run(nn.HingeEmbeddingLoss(2.0), T(2), C([1, -1])), run(nn.MarginRankingLoss(0.5), T(2), T(2), C([1, -1])), run(nn.CosineEmbeddingLoss(-0.5), T(2, 3), T(2, 3), C([1, -1]))
run(nn.TripletMarginLoss(2.0, 1), T(2, 3), T(2, 3), T(2, 3)), run(nn.TripletMarginWithDistanceLoss(margin=3.0, swap=True), T(2, 3), T(2, 3), T(2, 3))
run(nn.CTCLoss(1, "sum"), T(5, 1, 3).log_softmax(2), C([[0, 2]], "int64"), [5], [2])
