"""`paddle.nn` and its functions."""

import paddle
import paddle.nn.functional as F
from paddle import nn


def fixed(layer):
    """With the same weights in every framework."""
    for place, parameter in enumerate(layer.parameters()):
        if not parameter.stop_gradient:
            values = np.sin(np.arange(int(np.prod(parameter.shape))) + place) / 2
            parameter.set_value(values.reshape(parameter.shape).astype("float32"))
    return layer


def evaluating(layer):
    layer.eval()
    return layer


def plain_again():
    layer = nn.utils.remove_weight_norm(nn.utils.weight_norm(fixed(nn.Linear(3, 2))))
    return sorted(layer.state_dict()), layer(paddle.ones([1, 3]))


def filled(initializer, *shape):
    return paddle.create_parameter(shape, "float32", default_initializer=initializer)


def decoded(states):
    decoder = nn.BeamSearchDecoder(fixed(nn.GRUCell(3, 4)), 0, 2, 3, fixed(nn.Embedding(5, 3)), fixed(nn.Linear(4, 5)))
    tokens, last, lengths = nn.dynamic_decode(decoder, states, 4, return_length=True)
    return tokens, last.log_probs, lengths


def adaptive(x, y):
    return F.adaptive_log_softmax_with_loss(x, y, x[:3] * 0.5, [[x[:3, :2], x[:2]]], [2, 5])


def spectral(x):
    layer = nn.SpectralNorm(x.shape, 1, 2)
    for vector in layer.weight_u, layer.weight_v:
        vector.set_value(paddle.linspace(1, 2, vector.shape[0]))
    return layer(x), layer(x)


def with_gradient():
    layer = fixed(nn.Linear(2, 1))
    layer(paddle.full([1, 2], 3.0)).backward()
    return layer.parameters()


F.relu(T(2, 3) * 3)
F.relu6(T(2, 3) * 3)
F.hardswish(T(2, 3) * 3)
F.mish(T(2, 3) * 3)
F.log_sigmoid(T(2, 3) * 3)
F.softsign(T(2, 3) * 3)
F.tanhshrink(T(2, 3) * 3)
F.swish(T(2, 3) * 3)
F.silu(T(2, 3) * 3)
F.selu(T(2, 3) * 3)
F.gelu(T(2, 3) * 3)
F.leaky_relu(T(2, 3), 0.3)
F.elu(T(2, 3), 0.3)
F.celu(T(2, 3), 0.3)
F.hardshrink(T(2, 3), 0.3)
F.softshrink(T(2, 3), 0.3)
F.thresholded_relu(T(2, 3), 0.3)
F.hardsigmoid(T(2, 3), 0.3)
F.softplus(T(2, 3), 0.3)
F.softmax(T(2, 3), 0)
F.log_softmax(T(2, 3), 0)
F.glu(T(2, 3), 0)
F.relu_(T(4) + 0), F.gelu(T(3), True), F.hardtanh(T(6), -0.5, 0.2), F.rrelu(T(4), training=False)
F.prelu(T(2, 3, 2), U(3)), F.maxout(T(1, 4, 1, 2), 2)
F.gumbel_softmax(T(2, 3), hard=True), F.dropout2d(T(1, 2, 2, 2)), F.dropout3d(T(1, 2, 1, 2, 2)), F.alpha_dropout(T(3))  # random
F.dropout(T(2, 3), 0.0), F.dropout(T(2, 3), 0.3, training=False), F.dropout(T(2, 3), 0.3, training=False, mode="downscale_in_infer")
F.linear(T(2, 3), T(3, 2), T(2)), F.bilinear(T(2, 2), T(2, 3), T(2, 2, 3), T(1, 2))
F.embedding(I(3, 2, 3), T(3, 2), 1)
F.embedding(I(3, 4), P(3, 2), max_norm=1.0)  # no gradient, by value
F.embedding(I(3, 5), T(3, 2), scale_grad_by_freq=True)
F.one_hot(I(3, 4), 3), F.label_smooth(U(2, 3), epsilon=0.2), F.sequence_mask(I(4, 3), 4, "int32")
F.one_hot(I(3, 4)), F.sequence_mask(I(4, 3))  # by value
F.scaled_dot_product_attention(T(1, 3, 2, 2), T(1, 3, 2, 2), T(1, 3, 2, 2), is_causal=True)
F.scaled_dot_product_attention(T(1, 3, 4, 2), T(1, 3, 2, 2), T(1, 3, 2, 2), scale=0.3)
F.conv1d(T(1, 2, 6), T(2, 2, 3), T(2), 2, 1)
F.conv2d(T(1, 4, 4, 2), T(2, 1, 2, 2), None, 1, [1, 0, 0, 1], 1, 2, "NHWC")
F.conv3d(T(1, 1, 3, 3, 3), T(2, 1, 2, 2, 2), padding="SAME")
F.conv1d_transpose(T(1, 2, 3), T(2, 1, 3), None, 2, 1, 1, 2)
F.conv2d_transpose(T(1, 2, 2, 2), T(2, 1, 3, 3), T(1), 2, output_size=[6, 6])
F.conv3d_transpose(T(1, 1, 2, 2, 2), T(1, 2, 2, 2, 2), dilation=2)
F.max_pool1d(T(1, 2, 5), 2, ceil_mode=True), F.max_pool2d(T(1, 1, 4, 4), 3, 2, 1, True), F.max_pool3d(T(1, 1, 2, 4, 2), 2)
F.avg_pool1d(T(1, 1, 5), 3, 2, 1, False), F.avg_pool2d(T(1, 1, 4, 4), 3, 2, 1), F.avg_pool3d(T(1, 1, 2, 4, 2), 2, divisor_override=3)
F.max_unpool2d(*F.max_pool2d(T(1, 1, 4, 4), 2, return_mask=True), 2)
F.adaptive_avg_pool1d(T(1, 2, 5), 2), F.adaptive_avg_pool2d(T(1, 1, 5, 3), [2, None]), F.adaptive_avg_pool3d(T(1, 1, 2, 3, 2), 1)
F.adaptive_max_pool1d(T(1, 2, 5), 2), F.adaptive_max_pool2d(T(1, 1, 5, 3), 2, True), F.adaptive_max_pool3d(T(1, 1, 2, 3, 2), 1)
mean, variance = C([0, 1]), C([1, 2]); F.batch_norm(T(3, 2), mean, variance, T(2), T(2), True, 0.5), mean, variance
F.instance_norm(T(1, 2, 4), None, None, T(2), T(2)), F.group_norm(T(1, 4, 3), 2, 0.1, T(4), T(4))
F.layer_norm(T(2, 2, 2), [2, 2], T(4), T(4)), F.local_response_norm(T(1, 4, 2), 3, 0.5), F.normalize(T(2, 3), 1)
F.cosine_similarity(T(2, 3), T(2, 3)), F.pairwise_distance(T(2, 3), T(2, 3), 3.0)
F.pad(T(1, 1, 2, 3), [2, 1, 0, 1], "reflect"), F.pad(T(2, 2), [1, 0, 0, 1], value=2.0)
F.interpolate(T(1, 1, 3, 3), [4, 5], mode="bicubic"), F.upsample(T(1, 1, 2, 2), scale_factor=2)
F.interpolate(T(1, 1, 5), None, 1.5, "linear", data_format="NCW", recompute_scale_factor=True)
F.interpolate(T(1, 1, 6, 6), [2, 3], mode="bilinear", antialias=True), F.interpolate(T(1, 1, 6, 6), [2, 3], mode="bicubic", antialias=True)
F.grid_sample(T(1, 1, 3, 3), F.affine_grid(T(1, 2, 3) / 2, [1, 1, 2, 2]))
F.unfold(T(1, 1, 3, 3), 2, 1, 1), F.fold(T(1, 4, 4), [3, 3], 2)
F.pixel_shuffle(T(1, 4, 1, 2), 2), F.pixel_unshuffle(T(1, 1, 2, 4), 2), F.channel_shuffle(T(1, 4, 1, 1), 2)
F.cross_entropy(T(4, 3), I(3, 4)), F.cross_entropy(T(4, 3), I(3, 4, 1), C([1, 2, 3]), 1), F.cross_entropy(T(4, 3), I(3, 4), label_smoothing=0.1)
F.softmax_with_cross_entropy(T(2, 3), I(3, 2, 1)), F.nll_loss(T(4, 3), I(3, 4), C([1, 2, 3]))
F.square_error_cost(T(3), T(3)), F.mse_loss(T(3, 1), T(3)), F.l1_loss(T(3, 1), T(3), "sum")
F.smooth_l1_loss(T(6), T(6), "none", 0.5), F.smooth_l1_loss(T(6), T(6), delta=0.5, is_huber=False)
F.binary_cross_entropy(U(3), C([0, 2, -1]), C([1, 2, 3])), F.log_loss(U(2, 1), C([[0], [1]]))
F.binary_cross_entropy_with_logits(T(3), C([0, 2, 1])), F.sigmoid_focal_loss(T(1, 3), C([[0, 1, 1]]), C(2))
F.kl_div(T(2, 2), C([[0.2, 0.8], [0, 1]]), "batchmean"), F.soft_margin_loss(T(3), C([1, -1, 1]))
F.margin_ranking_loss(T(3, 2), T(2), C([1]), 0.5), F.hinge_embedding_loss(T(3, 2), C([1, -1]))
F.cosine_embedding_loss(T(2, 3), T(2, 3), C([1, -1]), -0.5), F.triplet_margin_loss(T(2, 3), T(2, 3), T(2, 3), swap=True)
F.ctc_loss(T(4, 1, 3), C([[1, 2]], "int32"), C([4], "int64"), C([2], "int64"))
F.dice_loss(U(2, 3), I(3, 2, 1)), F.multi_label_soft_margin_loss(T(1, 3), C([[1, 0, 1]]))
F.poisson_nll_loss(T(3), C([0, 2, 3]), full=True), F.gaussian_nll_loss(T(3, 2), T(3, 1), C([[1, 2], [0.5, 1], [3, 1]]), True)
# Layers
nn.ReLU()(T(2, 2, 2))
nn.ReLU6()(T(2, 2, 2))
nn.Sigmoid()(T(2, 2, 2))
nn.LogSigmoid()(T(2, 2, 2))
nn.Hardsigmoid()(T(2, 2, 2))
nn.Silu()(T(2, 2, 2))
nn.Swish()(T(2, 2, 2))
nn.Hardswish()(T(2, 2, 2))
nn.Mish()(T(2, 2, 2))
nn.Tanh()(T(2, 2, 2))
nn.Tanhshrink()(T(2, 2, 2))
nn.Softsign()(T(2, 2, 2))
nn.SELU()(T(2, 2, 2))
nn.Identity()(T(2, 2, 2))
nn.Flatten()(T(2, 2, 2))
nn.LeakyReLU(0.3)(T(2, 3))
nn.ThresholdedReLU(0.3)(T(2, 3))
nn.ELU(0.3)(T(2, 3))
nn.CELU(0.3)(T(2, 3))
nn.Hardtanh(0.3)(T(2, 3))
nn.Hardshrink(0.3)(T(2, 3))
nn.Softshrink(0.3)(T(2, 3))
nn.Softplus(0.3)(T(2, 3))
nn.Softmax(0)(T(2, 3))
nn.LogSoftmax(0)(T(2, 3))
nn.GLU(0)(T(2, 3))
nn.MaxPool1D(2, 1)(T(1, 2, 3)), nn.AvgPool1D(2, 1, 1)(T(1, 2, 3)), nn.AdaptiveAvgPool1D(2)(T(1, 2, 3)), nn.AdaptiveMaxPool1D(2)(T(1, 2, 3))
fixed(nn.Conv1D(2, 2, 2, 1, 1, 2))(T(1, 2, 3)), fixed(nn.Conv1DTranspose(2, 1, 2, 2))(T(1, 2, 3)), nn.Pad1D(1, "replicate")(T(1, 2, 3))
fixed(nn.BatchNorm1D(2))(T(1, 2, 3)), fixed(nn.InstanceNorm1D(2))(T(1, 2, 3))  # by value
nn.MaxPool2D(2, 1)(T(1, 2, 3, 3)), nn.AvgPool2D(2, 1, 1)(T(1, 2, 3, 3)), nn.AdaptiveAvgPool2D(2)(T(1, 2, 3, 3)), nn.AdaptiveMaxPool2D(2)(T(1, 2, 3, 3))
fixed(nn.Conv2D(2, 2, 2, 1, 1, 2))(T(1, 2, 3, 3)), fixed(nn.Conv2DTranspose(2, 1, 2, 2))(T(1, 2, 3, 3)), nn.Pad2D(1, "replicate")(T(1, 2, 3, 3))
fixed(nn.BatchNorm2D(2))(T(1, 2, 3, 3)), fixed(nn.InstanceNorm2D(2))(T(1, 2, 3, 3))  # by value
nn.MaxPool3D(2, 1)(T(1, 2, 3, 3, 3)), nn.AvgPool3D(2, 1, 1)(T(1, 2, 3, 3, 3)), nn.AdaptiveAvgPool3D(2)(T(1, 2, 3, 3, 3)), nn.AdaptiveMaxPool3D(2)(T(1, 2, 3, 3, 3))
fixed(nn.Conv3D(2, 2, 2, 1, 1, 2))(T(1, 2, 3, 3, 3)), fixed(nn.Conv3DTranspose(2, 1, 2, 2))(T(1, 2, 3, 3, 3)), nn.Pad3D(1, "replicate")(T(1, 2, 3, 3, 3))
fixed(nn.BatchNorm3D(2))(T(1, 2, 3, 3, 3)), fixed(nn.InstanceNorm3D(2))(T(1, 2, 3, 3, 3))  # by value
nn.GELU(True)(T(3)), nn.Maxout(2)(T(1, 4, 1, 1)), evaluating(nn.RReLU())(T(4)), nn.PReLU(2, 0.1)(T(3, 2))
evaluating(nn.Dropout(0.3, False, None, "downscale_in_infer"))(T(2, 2)), evaluating(nn.AlphaDropout())(T(2))
nn.Dropout2D()(T(1, 2, 2, 2)), nn.Dropout3D()(T(1, 2, 1, 2, 2))  # random
nn.MaxUnPool2D(2)(*nn.MaxPool2D(2, return_mask=True)(T(1, 1, 4, 4)))
nn.Unflatten(1, [2, 2])(T(1, 4)), nn.ZeroPad2D([1, 0, 0, 1])(T(1, 1, 2, 2)), nn.Upsample([3, 3], mode="bilinear")(T(1, 1, 2, 2))
nn.UpsamplingNearest2D([3, 3])(T(1, 1, 2, 2)), nn.UpsamplingBilinear2D(scale_factor=2)(T(1, 1, 2, 2))
nn.PixelShuffle(2)(T(1, 4, 1, 1)), nn.PixelUnshuffle(2)(T(1, 1, 2, 2)), nn.ChannelShuffle(2)(T(1, 4, 1, 1))
nn.Unfold(2, 2)(T(1, 1, 4, 4)), nn.Fold([4, 4], 2, 2)(T(1, 4, 4)), nn.LocalResponseNorm(3, 0.5)(T(1, 4, 2))
fixed(nn.Linear(3, 2))(T(2, 3)), fixed(nn.Bilinear(2, 2, 1))(T(2, 2), T(2, 2)), fixed(nn.Embedding(3, 2, 0))(I(3, 4))
layer = nn.Embedding(2, 2, _weight=C([[1, 2], [3, 4]]), _freeze=True); layer(I(2, 3)), layer.weight.stop_gradient
fixed(nn.Conv2D(1, 1, 3, padding=1, padding_mode="circular", bias=False))(T(1, 1, 3, 3))
fixed(nn.LayerNorm(3, bias=False))(T(2, 3))  # no gradient: the original's is wrong unless the weight's is asked for too
nn.GroupNorm(1, 2, affine=False)(T(1, 2, 3))  # no gradient: the original's is wrong without a weight
evaluating(fixed(nn.BatchNorm(2, "relu")))(T(3, 2))
nn.CrossEntropyLoss(None, 1, "sum")(T(4, 3), I(3, 4)), nn.NLLLoss(None, 1)(T(4, 3), I(3, 4))
nn.MSELoss("sum")(T(3), T(3)), nn.L1Loss("none")(T(3), T(3)), nn.SmoothL1Loss("sum", 0.5)(T(3), T(3))
nn.BCELoss(C([1, 2]), "sum")(U(2), C([0, 1])), nn.BCEWithLogitsLoss(None, "sum", C([2, 3]))(T(2), C([0, 1]))  # no gradient
nn.KLDivLoss("sum", True)(T(2), C([-1, -2])), nn.SoftMarginLoss("sum")(T(2), C([1, -1])), nn.MultiLabelSoftMarginLoss()(T(1, 2), C([[1, 0]]))
nn.MarginRankingLoss(0.5)(T(2), T(2), C([1, -1])), nn.HingeEmbeddingLoss(2.0)(T(2), C([1, -1]))
nn.CosineEmbeddingLoss(-0.5)(T(2, 3), T(2, 3), C([1, -1])), nn.TripletMarginLoss(2.0, 1.0)(T(2, 3), T(2, 3), T(2, 3))
nn.PoissonNLLLoss(False)(P(2), C([1, 2])), nn.GaussianNLLLoss(True)(T(2), T(2), C([0.5, 2]))
nn.CTCLoss(2, "sum")(T(4, 1, 3), C([[1, 0]], "int32"), C([4], "int64"), C([2], "int64"))
nn.CosineSimilarity(0)(T(2, 3), T(2, 3)), nn.PairwiseDistance(1.0)(T(2, 3), T(2, 3))
fixed(nn.LSTM(2, 2, 2, "bidirect"))(T(2, 3, 2)), fixed(nn.GRU(2, 2, time_major=True))(T(3, 1, 2))  # no gradient: the original needs the weights' too
fixed(nn.SimpleRNN(2, 2, activation="relu"))(T(1, 3, 2)), sorted(nn.GRU(1, 1).state_dict())  # no gradient
fixed(nn.RNN(nn.LSTMCell(2, 2), True))(T(1, 3, 2)), fixed(nn.BiRNN(nn.GRUCell(2, 2), nn.SimpleRNNCell(2, 2)))(T(1, 3, 2))
fixed(nn.MultiHeadAttention(4, 2))(T(1, 3, 4))
fixed(nn.Transformer(4, 2, 1, 1, 4, 0.0))(T(1, 3, 4), T(1, 2, 4)), list(nn.TransformerDecoderLayer(2, 1, 2).state_dict())  # no gradient: as for LayerNorm
layers = nn.LayerList([nn.ReLU(), nn.Tanh()]); layers.insert(0, nn.Sigmoid()); del layers[1]; nn.Sequential(*layers[:2])(T(2))
layers = nn.LayerDict({"a": nn.Linear(1, 1)}); layers["b"] = nn.ReLU(); "b" in layers, list(layers.state_dict())
list(map(repr, [nn.Dropout(0.3), nn.MaxPool2D(2), nn.LeakyReLU(), nn.Softmax(), nn.Conv2D(1, 2, 3, 2), nn.Flatten(), nn.MSELoss()]))
# Utilities
parameters = with_gradient(); nn.utils.clip_grad_norm_(parameters, 1.0), [x.grad for x in parameters]
parameters = with_gradient(); nn.utils.clip_grad_value_(parameters, 2.0); [x.grad for x in parameters]
parameters = with_gradient(); nn.utils.vector_to_parameters(paddle.arange(3.0), parameters); nn.utils.parameters_to_vector(parameters)
nn.utils.weight_norm(fixed(nn.Linear(3, 2)))(T(2, 3))
nn.utils.spectral_norm(fixed(nn.Linear(3, 2)), n_power_iterations=50)(T(2, 3))  # loose
nn.initializer.calculate_gain("leaky_relu", 0.2)
nn.initializer.set_global_initializer(nn.initializer.Constant(2.0)); layer = nn.Linear(1, 1); nn.initializer.set_global_initializer(None); layer.weight
F.swiglu(T(2, 4)), F.swiglu(T(3), T(3)), nn.Softmax2D()(T(1, 3, 2, 2))
F.elu_(T(3) * 1), F.hardtanh_(T(3) * 2), F.leaky_relu_(T(3) * 1), F.softmax_(T(3) * 1), F.thresholded_relu_(T(3) * 2)  # no gradient
F.dropout1d(T(2, 3, 2)), F.feature_alpha_dropout(T(2, 3, 2)), nn.FeatureAlphaDropout()(T(2, 3, 2))  # random
F.zeropad2d(T(1, 1, 2, 2), [1, 0, 0, 2]), F.temporal_shift(T(4, 5, 1, 2), 2, 0.3)
nn.ConstantPad1D(1, 2.0)(T(1, 1, 2)), nn.ReflectionPad2D([1, 0, 0, 1])(T(1, 1, 2, 2)), nn.ReplicationPad3D(1)(T(1, 1, 1, 1, 2)), nn.CircularPad1D([1, 2])(T(1, 1, 3)), nn.ZeroPad3D(1)(T(1, 1, 1, 1, 1))
F.max_unpool1d(*F.max_pool1d(T(1, 2, 4), 2, return_mask=True), 2), nn.MaxUnPool3D(2)(*F.max_pool3d(T(1, 1, 2, 2, 4), 2, return_mask=True))
F.max_unpool3d(*F.max_pool3d(T(1, 1, 2, 2, 2), 2, return_mask=True), 2)
F.lp_pool1d(P(1, 2, 5), 3, 2, 2, 1), F.lp_pool2d(P(1, 4, 4, 2), 2, 3, 2, ceil_mode=True, data_format="NHWC"), nn.LPPool2D(2, 2)(T(1, 1, 2, 4))
F.gather_tree(I(9, 3, 2, 2), I(2, 3, 2, 2))
F.multi_margin_loss(T(3, 4), I(4, 3), 2, 0.5), nn.MultiMarginLoss(weight=P(4), reduction="none")(T(3, 4), I(4, 3))  # no gradient
F.multi_label_margin_loss(T(2, 4), C([[3, 0, -1, 1], [2, -1, 0, 0]], "int64"))  # by value
F.triplet_margin_with_distance_loss(T(3, 4), T(3, 4), T(3, 4), swap=True), F.npair_loss(T(4, 3), T(4, 3), C([0, 1, 0, 2]))
F.hsigmoid_loss(T(4, 3), I(5, 4), 5, T(4, 3), T(4, 1))  # no gradient
F.hsigmoid_loss(T(2, 3), I(3, 2, 1), 3, T(3, 3), None, C([[0, 2], [1, -1]], "int64"), C([[1, 0], [1, -1]], "int64"))  # no gradient
adaptive(T(4, 3), C([0, 4, 2, 1], "int64"))  # eager, no gradient
spectral(T(2, 3, 2))  # eager, no gradient
plain_again(), filled(nn.initializer.Bilinear(), 2, 1, 4, 4)  # eager
decoded(T(2, 4))  # eager, no gradient
# F.rms_norm: tests/dialects/paddle/test_declared_names.py
