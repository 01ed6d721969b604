"""torch.nn.functional and torch.nn.init."""
import torch
import torch.nn.functional as F
from torch.nn import init

def attend(q, k, v, w, b, o, **options):
    return F.multi_head_attention_forward(q, k, v, 4, 2, w, b, None, None, False, 0.0, o, None, **options)

F.relu(T(2, 5)), F.relu(T(2, 5) * 1, inplace=True), F.relu_(T(4) * 1)
F.relu6(T(2, 5) * 6)
F.leaky_relu(T(2, 5), 0.2), F.leaky_relu_(T(5) * 1, 0.3)
F.prelu(T(2, 3, 2), U(3))
F.rrelu(T(2, 5), 0.1, 0.4), F.rrelu(T(2, 5), training=True), F.rrelu_(T(5) * 1, 0.2, 0.3)
F.elu(T(2, 5), 0.5), F.elu_(T(5) * 1, 2.0)
F.celu(T(2, 5), 0.5), F.celu_(T(5) * 1, 2.0)
F.selu(T(2, 5)), F.selu_(T(5) * 1)
F.gelu(T(2, 5)), F.gelu(T(5), approximate="tanh")
F.silu(T(2, 5)), F.mish(T(2, 5))
F.hardtanh(T(2, 5), -0.5, 0.3), F.hardtanh_(T(5) * 1, -0.2, 0.6)
F.hardsigmoid(T(2, 5) * 3), F.hardswish(T(2, 5) * 3)
F.hardshrink(T(2, 5), 0.7), F.softshrink(T(2, 5), 0.7), F.tanhshrink(T(5))
F.softplus(T(2, 5), 2, 1), F.softsign(T(5))
F.threshold(T(2, 5), 0.3, -2.0), F.threshold_(T(5) * 1, 0.1, 4.0)
F.sigmoid(T(5)), F.logsigmoid(T(5)), F.tanh(T(5))
F.glu(T(4, 3), 0)
F.softmax(T(2, 3, 2)), F.softmax(T(2, 3), 0, dtype=torch.float64)
F.softmin(T(2, 3), dim=0), F.log_softmax(T(2, 3)), F.log_softmax(T(2, 3), 0)
F.gumbel_softmax(T(2, 4), 0.5), F.gumbel_softmax(T(3, 2), hard=True, dim=0)

F.dropout(T(3, 5), 0.3), F.dropout(T(3), 0.3, False)
F.dropout1d(T(2, 4, 2), 0.4), F.dropout2d(T(2, 3, 2, 2), 0.4), F.dropout3d(T(2, 3, 1, 2, 2), 0.4)
F.alpha_dropout(T(3, 5), 0.3, True), F.feature_alpha_dropout(T(2, 4, 2), 0.3, True)

F.linear(T(2, 2, 3), T(4, 3), T(4))
F.bilinear(T(2, 3), T(2, 2), T(4, 3, 2), T(4))
F.embedding(I(5, 2, 4), T(5, 3), padding_idx=-1)
F.embedding(I(5, 2, 4), T(5, 3), scale_grad_by_freq=True)
F.embedding(I(5, 2, 4), T(5, 3), max_norm=1.0, norm_type=1.0)  # no gradient
F.embedding_bag(I(5, 2, 4), T(5, 3), mode="max")
F.embedding_bag(I(5, 6), T(5, 3), C([0, 2, 2], "int64"), mode="sum", per_sample_weights=T(6))
F.embedding_bag(I(5, 6), T(5, 3), C([0, 2, 6], "int64"), include_last_offset=True, padding_idx=3)
F.one_hot(I(4, 2, 3), 5)
F.one_hot(I(4, 5))  # by value

F.conv1d(T(2, 4, 7), T(6, 2, 3), T(6), 2, 1, 1, 2)
F.conv2d(T(2, 2, 6, 5), T(3, 2, 3, 2), padding="same", dilation=(2, 1))
F.conv3d(T(2, 3, 4, 4), T(2, 2, 2, 2, 2), T(2), stride=(1, 2, 1))
F.conv_transpose1d(T(2, 4, 3), T(4, 1, 3), T(2), 2, 1, 1, 2, 2)
F.conv_transpose2d(T(1, 2, 3, 3), T(2, 3, 2, 3), stride=2, output_padding=(1, 0))
F.conv_transpose3d(T(1, 2, 2, 2, 2), T(2, 1, 2, 2, 2), T(1), dilation=2)

F.max_pool1d(T(2, 2, 8), 3, 2, 1, ceil_mode=True), F.max_pool1d_with_indices(T(1, 2, 6), 2)
F.max_pool2d(T(1, 2, 6, 5), 2, 1, dilation=2), F.max_pool2d_with_indices(T(2, 4, 4), 3, 2, 1)
F.max_pool3d(T(1, 1, 4, 4, 4), 2, return_indices=True), F.max_pool3d_with_indices(T(1, 3, 4, 4), (1, 2, 2))
F.max_unpool1d(*F.max_pool1d(T(1, 2, 7), 2, return_indices=True), 2, output_size=[7])
F.max_unpool2d(*F.max_pool2d(T(1, 2, 4, 4), 2, return_indices=True), 2)
F.max_unpool3d(*F.max_pool3d(T(1, 1, 2, 4, 4), 2, return_indices=True), 2)
F.avg_pool1d(T(2, 2, 8), 3, 2, 1, True, False)
F.avg_pool2d(T(1, 2, 5, 5), 3, 2, 1, divisor_override=2), F.avg_pool2d(I(9, 1, 4, 4), 2)
F.avg_pool3d(T(1, 1, 4, 4, 4), 2, padding=1, count_include_pad=False)
F.lp_pool1d(P(1, 2, 6), 3, 2), F.lp_pool2d(T(1, 1, 4, 5), 2, 2, 1), F.lp_pool3d(P(1, 1, 2, 4, 4), 1.5, 2)
F.adaptive_avg_pool1d(T(2, 7), 3), F.adaptive_avg_pool2d(T(1, 2, 5, 3), (2, None)), F.adaptive_avg_pool3d(T(1, 1, 3, 4, 5), 2)
F.adaptive_max_pool1d(T(2, 7), 3), F.adaptive_max_pool2d(T(1, 2, 5, 3), 2, True), F.adaptive_max_pool3d(T(1, 1, 3, 4, 5), 2)
F.adaptive_max_pool1d_with_indices(T(2, 7), 3), F.adaptive_max_pool2d_with_indices(T(2, 5, 3), 2), F.adaptive_max_pool3d_with_indices(T(1, 3, 4, 5), 2)
F.fractional_max_pool2d(T(1, 2, 7, 6), 2, output_ratio=(0.5, 0.6), return_indices=True)
F.fractional_max_pool3d(T(1, 1, 5, 6, 6), 2, output_size=(2, 3, 3))

mean, variance = T(3).detach().clone(), P(3).detach().clone(); F.batch_norm(T(4, 3, 2), mean, variance, T(3), T(3), True, 0.3), mean, variance
F.batch_norm(T(4, 3), T(3).detach(), P(3).detach(), eps=0.1)
F.instance_norm(T(2, 3, 4), weight=T(3), bias=T(3), eps=0.1)
F.layer_norm(T(2, 3, 2), (3, 2), T(3, 2), T(3, 2), 0.1)
F.rms_norm(T(2, 4), [4], T(4)), F.rms_norm(T(2, 4), [2, 4], eps=0.5)
F.group_norm(T(2, 4, 3), 2, T(4), T(4), 0.1)
F.local_response_norm(T(2, 4, 3), 2, 0.5, 0.6, 2.0)
F.normalize(T(3, 4), 1, 0), F.normalize(T(2, 3))
F.cosine_similarity(T(3, 4), T(3, 1), 0)
F.pairwise_distance(T(3, 4), T(4), 3, 0.1, True)
F.pdist(T(4, 3)), F.pdist(T(3, 2), 1)

F.pad(T(2, 3), (1, -1, 0, 2), value=3.0), F.pad(T(1, 2, 4), (2, 1), "reflect"), F.pad(T(1, 2, 3), (1, 2), "circular")
F.interpolate(T(1, 2, 3, 4), scale_factor=1.5), F.interpolate(T(1, 1, 5, 5), (3, 2), mode="bicubic", antialias=True)
F.upsample(T(1, 2, 3), 5, mode="linear", align_corners=True)
F.upsample_nearest(T(1, 1, 2, 2), scale_factor=2), F.upsample_bilinear(T(1, 1, 2, 3), (3, 4))
F.grid_sample(T(1, 2, 3, 4), T(1, 2, 3, 2), padding_mode="border", align_corners=True)
F.affine_grid(T(2, 2, 3), (2, 1, 2, 3), align_corners=False)
F.unfold(T(1, 2, 4, 3), 2, 1, 1, 2), F.fold(T(1, 8, 6), (3, 4), 2)
F.pixel_shuffle(T(1, 4, 2, 3), 2), F.pixel_unshuffle(T(1, 4, 2), 2), F.channel_shuffle(T(1, 6, 1, 2), 2)

F.scaled_dot_product_attention(T(1, 2, 3, 4), T(1, 2, 3, 4), T(1, 2, 3, 2), is_causal=True, scale=0.3)
F.scaled_dot_product_attention(T(1, 4, 3, 2), T(1, 2, 5, 2), T(1, 2, 5, 2), T(3, 5), enable_gqa=True)
attend(T(3, 2, 4), T(5, 2, 4), T(5, 2, 4), T(12, 4), T(12), T(4, 4), attn_mask=T(3, 5), average_attn_weights=False)
attend(T(3, 4), T(2, 3), T(2, 5), None, T(12), T(4, 4), use_separate_proj_weight=True, q_proj_weight=T(4, 4), k_proj_weight=T(4, 3), v_proj_weight=T(4, 5))

F.cross_entropy(T(5, 4), I(4, 5), P(4).detach(), ignore_index=1, label_smoothing=0.1), F.cross_entropy(T(2, 3), U(2, 3), None, False)
F.nll_loss(T(3, 4, 2), I(4, 3, 2), reduce=False)
F.mse_loss(T(2, 3), T(2, 3), False), F.mse_loss(T(3, 1), T(3)), F.mse_loss(T(4), T(4), weight=P(4))
F.l1_loss(T(2, 3), T(2, 3), None, False), F.smooth_l1_loss(T(6), T(6), beta=0.5), F.huber_loss(T(6), T(6), "sum", 0.5)
F.binary_cross_entropy(U(2, 3), U(2, 3), P(3).detach())
F.binary_cross_entropy_with_logits(T(2, 3), U(2, 3), reduction="none", pos_weight=P(3).detach())
F.kl_div(T(2, 3), U(2, 3), reduction="batchmean"), F.kl_div(T(3), T(3), log_target=True)
F.poisson_nll_loss(P(5), P(5), False, True), F.gaussian_nll_loss(T(2, 3), T(2, 3), P(2), True)
F.soft_margin_loss(T(3), C([1, -1, 1])), F.multilabel_soft_margin_loss(T(2, 3), U(2, 3), P(3))
F.multilabel_margin_loss(T(2, 3), C([[2, -1, 0], [0, 1, -1]], "int64")), F.multi_margin_loss(T(3, 4), I(4, 3), 2, 0.5, P(4).detach())
F.hinge_embedding_loss(T(3), C([1, -1, -1]), 2.0), F.margin_ranking_loss(T(3), T(3), C([1, -1, 1]), 0.5)
F.cosine_embedding_loss(T(3, 4), T(3, 4), C([1, -1, -1]), -0.3)
F.triplet_margin_loss(T(3, 4), T(3, 4), T(3, 4), 2.0, 1, swap=True)
F.triplet_margin_with_distance_loss(T(3, 4), T(3, 4), T(3, 4), distance_function=F.cosine_similarity, margin=0.5)
F.ctc_loss(T(6, 2, 4).log_softmax(2), C([[0, 2], [2, 2]], "int64"), [6, 5], [2, 2], blank=1)

init.calculate_gain("leaky_relu", 0.2), init.calculate_gain("tanh")
init.constant_(T(3), 2.5), init.zeros_(T(2)), init.ones_(T(2)), init.eye_(T(2, 3)), init.dirac_(T(4, 2, 3), 2)  # no gradient
init.uniform_(T(2, 3), -1, 3), init.normal_(T(2, 3), 1, 2), init.trunc_normal_(T(2, 3), 0, 1, -1, 2)  # no gradient
init.xavier_uniform_(T(2, 3), 2), init.xavier_normal_(T(2, 3, 2), 2)  # no gradient
init.kaiming_uniform_(T(2, 3), 0.3), init.kaiming_normal_(T(2, 3), mode="fan_out", nonlinearity="relu")  # no gradient
init.orthogonal_(T(2, 4), 2), init.sparse_(T(4, 3), 0.5, 1.0)  # no gradient
