"""Each kind of layer: its repr, seeded initial weights, state, values and gradients."""
import warnings

import torch
from torch import nn

warnings.simplefilter("ignore")
torch.manual_seed(0)
IMAGES = torch.randn(2, 4, 5, 6) * 2


def digest(tensor):
    values = tensor.detach().numpy().ravel()
    return f"{sum(value * (place % 7 - 2.5) for place, value in enumerate(values.tolist())) / 10:.3f}"


def report(layer, *inputs):
    inputs = [x.detach().requires_grad_(x.is_floating_point()) for x in inputs or [IMAGES]]
    y = layer(*inputs)
    y.backward(torch.randn(y.shape))
    grads = [digest(x.grad) for x in (*inputs, *layer.parameters()) if x.requires_grad]
    print(layer, tuple(y.shape), digest(y), *grads, *(f"{k} {digest(v)}" for k, v in layer.state_dict().items()))


for layer in (
    nn.ReLU6(), nn.LeakyReLU(0.2), nn.PReLU(4), nn.RReLU().eval(), nn.ELU(0.5), nn.CELU(2.0), nn.SELU(), nn.GELU(),
    nn.GELU("tanh"), nn.SiLU(), nn.Mish(), nn.LogSigmoid(), nn.GLU(), nn.Threshold(0.1, 3), nn.Hardtanh(-2, 1),
    nn.Hardsigmoid(), nn.Hardswish(), nn.Hardshrink(), nn.Softshrink(1.0), nn.Softplus(2, 1), nn.Softsign(),
    nn.Tanhshrink(), nn.Softmax(), nn.Softmin(2), nn.Softmax2d(), nn.Dropout2d(), nn.AlphaDropout(0.3),
    nn.FeatureAlphaDropout(), nn.Dropout3d(0.3), nn.Unflatten(1, (2, -1)), nn.ChannelShuffle(2), nn.LPPool2d(2, 2),
    nn.AdaptiveMaxPool2d((3, 4)), nn.AdaptiveAvgPool2d((None, 12)), nn.AvgPool2d(2, ceil_mode=True, divisor_override=3),
    nn.LocalResponseNorm(2, 0.5), nn.InstanceNorm2d(4, affine=True, track_running_stats=True), nn.GroupNorm(2, 4),
    nn.RMSNorm(6), nn.LayerNorm(6, bias=False), nn.ZeroPad2d((1, -1, 0, 2)), nn.ConstantPad2d(1, 3.5),
    nn.ReplicationPad2d(2), nn.CircularPad2d((1, 2, 0, 1)), nn.Upsample(scale_factor=2), nn.UpsamplingBilinear2d((3, 8)),
    nn.Upsample(scale_factor=(1.7, 0.6), mode="bicubic"), nn.Upsample(7, mode="nearest-exact"), nn.Upsample(4, mode="area"),
    nn.Sequential(nn.Unfold(2, 2, 1, 2), nn.Fold((5, 6), 2, 2, 1, 2)), nn.Sequential(nn.PixelShuffle(2), nn.PixelUnshuffle(2)),
    nn.Conv2d(4, 2, 2, padding="same", dilation=3, padding_mode="circular"), nn.LazyConv2d(2, 3, groups=2),
    nn.LazyConvTranspose2d(2, 1), nn.LazyBatchNorm2d(), nn.LazyLinear(2), nn.DataParallel(nn.Identity(3)),
    nn.utils.weight_norm(nn.Linear(6, 2)), nn.utils.spectral_norm(nn.Linear(6, 2)),
    nn.utils.parametrizations.weight_norm(nn.Linear(6, 2)), nn.utils.parametrizations.spectral_norm(nn.Linear(6, 2)),
):
    report(layer)

rows, ids = IMAGES[0, 0], torch.tensor([[1, 0, 3], [3, 3, 2]])
report(nn.Bilinear(6, 6, 2), rows, IMAGES[0, 1])
report(nn.CosineSimilarity(), rows, IMAGES[0, 1, :1])
report(nn.PairwiseDistance(3), rows, IMAGES[0, 1])
report(nn.Embedding(4, 3, padding_idx=-1), ids)
report(nn.Embedding(4, 3, max_norm=1.0, scale_grad_by_freq=True), ids)
report(nn.EmbeddingBag(4, 3, padding_idx=0), ids)
report(nn.EmbeddingBag(4, 3, mode="max"), torch.tensor([1, 0, 3, 2]), torch.tensor([0, 3, 3]))
report(nn.MaxUnpool2d(2), *nn.AdaptiveMaxPool2d((2, 3), return_indices=True)(IMAGES[:, :, :4]))

labels, signs = torch.tensor([0, 5, 2, 2, 1]), torch.randn(5, 6).sign()
report(nn.MultiMarginLoss(2, weight=torch.rand(6)), rows, labels)
report(nn.MultiLabelSoftMarginLoss(), rows, signs.relu())
report(nn.PoissonNLLLoss(reduce=False), rows, rows.abs())
report(nn.GaussianNLLLoss(full=True), rows, signs, torch.rand(5) + 0.5)
report(nn.HingeEmbeddingLoss(size_average=False), rows, signs.long())
report(nn.CrossEntropyLoss(None, False, 2), rows, labels)
report(nn.TripletMarginWithDistanceLoss(swap=True), *IMAGES[0, :3])
report(nn.BCELoss(), rows.sigmoid(), signs.sigmoid())
