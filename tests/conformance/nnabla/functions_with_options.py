"""Functions away from their defaults, and at ties and kinks: shape, values and input gradient."""
import nnabla as nn
import nnabla.functions as F
import nnabla.parametric_functions as PF
import numpy as np

rng = np.random.RandomState(12)
V = nn.Variable.from_numpy_array
x = V(rng.randn(3, 4) * 1.5, need_grad=True)
ties = V(np.array([[-1, 0, 1, 1], [0.5, -0.5, 2.5, 2.5], [0, 0, -1.5, 6]]), need_grad=True)
image = V(rng.randn(2, 4, 5, 5), need_grad=True)
square = V(rng.randn(2, 3, 3), need_grad=True)
steps = V(rng.randn(3, 2, 3), need_grad=True)
other, zeros = V(rng.randn(3, 4)), V(np.zeros((3, 4)))
labels, picks = V(np.array([[2], [-1], [3]])), V(np.array([[2, 0], [1, 1], [0, 2]]))


def digest(array):
    flat = array.ravel().astype(float)
    return f"{flat[-1]:.4f} {flat @ np.cos(np.arange(flat.size)):.4f}"


def report(name, y, source=x, backward=True):
    y.forward()
    source.grad.zero()
    if backward:
        y.backward(np.linspace(0.5, 1.5, y.size).reshape(y.shape))
    print(name, y.shape, digest(y.d), "| grad", digest(source.g))


for name in "abs relu6 hard_tanh leaky_relu elu selu round ceil floor sign binary_tanh binary_sigmoid".split():
    report(name, getattr(F, name)(ties), ties)
for name in "mish hard_sigmoid log_sigmoid softsign tanh_shrink crelu celu flip cumsum cumprod matrix_diag".split():
    report(name, getattr(F, name)(x))
report("maximum2", F.maximum2(ties, zeros), ties)
report("minimum2", F.minimum2(zeros, ties), ties)
report("clip_by_value", F.clip_by_value(ties, -1, 1), ties)
report("absolute_error", F.absolute_error(ties, zeros), ties)
report("max", F.max(ties, axis=1), ties)
report("min index", F.min(image, axis=(1, 3), keepdims=True, only_index=True), backward=False)
report("logic", F.logical_or(F.less(x, other), F.equal_scalar(ties, 0)), backward=False)
report("where by rows", F.where(V(np.array([1, 0, 1])), x, other))
report("prelu", PF.prelu(image, shared=False), image)
report("sort", F.sort(x, reverse=True), backward=False)
report("prod", F.prod(x, axis=0))
report("norm", F.norm(x, 3, 0, True))
report("norm_normalization", F.norm_normalization(x, axes=[1]))
report("clip_by_norm", F.clip_by_norm(x, 2.0, 1))
report("cumsum", F.cumsum(x, 1, exclusive=True, reverse=True))
report("top_k_data", F.top_k_data(x, 2, abs=True))
report("top_k_data in place", F.top_k_data(x, 2, reduce=False))
report("dot", F.dot(x, V(rng.randn(2, 4, 3))))
report("slice", F.slice(x, (2, 0), (None, 3), (-1, 2)))
report("subscript", image[-1, ..., None, 1:4:2], image)
report("index lists", x[[0, 2], [1, 3]])
report("mask", x[np.array([True, False, True])])
report("tile", F.tile(x, (2, 1, 2)))
report("shift", F.shift(x, (1, -2)))
report("shift reflect", F.shift(x, (1, -2), "reflect"))
report("pad repeat", F.pad(x, (1, 2), "repeat"))
report("gather", F.gather(x, picks, axis=1))
report("gather batched", F.gather(x, picks, axis=1, batch_dims=1))
report("gather_nd", F.gather_nd(x, F.transpose(picks, (1, 0))))
report("scatter_nd", F.scatter_nd(x, V(np.array([[4, 0, 2]])), (5, 4)))
report("one_hot", F.one_hot(picks, (3, 3)), backward=False)
report("meshgrid", F.meshgrid(x[0], x[:, 0])[1])
report("ignored label", F.softmax_cross_entropy(x, labels))
report("labels on axis 1", F.softmax_cross_entropy(image, V(rng.randint(0, 4, (2, 1, 5, 5))), axis=1), image)
report("top_n_error", F.top_n_error(ties, V(np.array([[2], [0], [1]])), n=2), backward=False)
report("kl_multinomial", F.kl_multinomial(F.softmax(other), F.softmax(x)))
report("epsilon_insensitive", F.epsilon_insensitive_loss(x, other, 0.5))
report("fixed point", F.fixed_point_quantize(x, n=3, delta=0.5))
report("power of two", F.pow2_quantize(x, n=3, m=0))
report("unsigned power of two", F.pow2_quantize(x, False, False, n=2, m=0))
for name in "binary_connect binary_weight fixed_point_quantized pow2_quantized".split():
    for kind, arguments in [("affine", (3,)), ("convolution", (3, (2, 2)))]:
        y = getattr(PF, f"{name}_{kind}")(image, *arguments, b_init=nn.initializer.NormalInitializer())
        report(f"{name} {kind}", y, [p for key, p in nn.get_parameters().items() if key.endswith("/W")][-1])
report("searchsorted", F.searchsorted(F.sort(x), other), backward=False)
report("batch_inv", F.batch_inv(square), square)
report("batch_det", F.batch_det(square), square)

border = {"stride": (2, 2), "pad": (1, 1), "ignore_border": False}
report("max with border", F.max_pooling(image, (3, 3), (2, 2), ignore_border=False), image)
report("average with border", F.average_pooling(image, (3, 3), **border), image)
report("sum with border", F.sum_pooling(image, (3, 3), **border), image)
report("pooling rows", F.average_pooling(square, (2, 2)), square)
report("base_axis", PF.convolution(image, 3, (2,), base_axis=2, name="rows"), image)
report("depthwise", PF.depthwise_convolution(image, (2, 2), multiplier=2), image)
report("depthwise transposed", PF.depthwise_deconvolution(image, (2, 2), divisor=2), image)
report("output_padding", PF.deconvolution(image, 2, (3, 3), (1, 1), (2, 2), group=2, output_padding=(1, 0)), image)
for options in [{"align_corners": True}, {"half_pixel": True}, {}, {"half_pixel_for_nn": True}]:
    for mode in ("linear", "nearest"):
        report(f"{mode} {options}", F.interpolate(image, output_size=(8, 3), mode=mode, **options), image)
report("warp", F.warp_by_grid(image, F.affine_grid(square[:, :2], (3, 4)), padding_mode="repeat"), square)

report("layer", PF.layer_normalization(image), image)
report("instance", PF.instance_normalization(image), image)
report("group", PF.group_normalization(image, 2), image)
report("tensor", F.tensor_normalization(image, [1, 2]), image)
y, mean, variance = PF.batch_normalization(image, output_stat=True, no_scale=True)
report("batch statistics", y * variance + mean, backward=False)
report("fused", PF.fused_batch_normalization(image, image, name="fused"), image)
report("weight", PF.weight_normalization(x, dim=1))
report("standardized", F.weight_standardization(x))
for _ in range(2):
    report("spectral", PF.spectral_norm(image, dim=1), image)

one, two = V(rng.randn(1, 1, 2, 4)), V(rng.randn(2, 2, 2, 4))
start = nn.initializer.NormalInitializer()
report("rnn", PF.rnn(steps, one, b_init=start, rng=rng)[0], steps)
report("gru", PF.gru(steps, two, b_init=start, num_layers=2, bidirectional=True)[0], steps)
report("lstm", PF.lstm(steps, two, two, b_init=start, num_layers=2, bidirectional=True)[0], steps)
report("lstm_cell", PF.LSTMCell(3, 2, name="cell")(x))
for name, parameter in nn.get_parameters(grad_only=False).items():
    print(name, parameter.shape, digest(parameter.d))
