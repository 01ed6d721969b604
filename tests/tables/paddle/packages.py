"""`paddle.sparse`, `geometric`, `incubate`, `audio` and `compat`."""

import paddle
from paddle import audio, compat, geometric, incubate, sparse


def coo(x, axes=2):
    """With about half the entries."""
    return (x * (paddle.arange(x.numel()).reshape(x.shape) % 5 % 2).astype("float32")).to_sparse_coo(axes)


def parts(x):
    places = [x.crows(), x.cols()] if x.is_sparse_csr() else [x.indices()]
    return list(x.shape), places, x.values()


def pixels(values):
    return sparse.sparse_coo_tensor([[0, 0, 0, 0], [0, 0, 0, 0], [0, 0, 1, 2], [1, 3, 2, 3]], values, [1, 1, 3, 4, 2])


def ids(*values):
    return paddle.to_tensor(values)


def trained(make):
    x = paddle.create_parameter([2], "float32", default_initializer=paddle.nn.initializer.Assign([1.0, -2.0]))
    inner = paddle.optimizer.SGD(0.1, parameters=[x])
    outer = make(inner, x)
    for _ in range(8):
        (x * x).sum().backward()
        outer.step()
        if isinstance(outer, incubate.ModelAverage):
            inner.step()
        inner.clear_grad()
    if isinstance(outer, incubate.ModelAverage):
        with outer.apply():
            return x.numpy()
    return x.numpy()


x = coo(U(3, 4)); [f(x).values() for f in (sparse.abs, sparse.asin, sparse.asinh, sparse.atan, sparse.atanh, sparse.deg2rad, sparse.expm1, sparse.isnan, sparse.log1p)]  # by value, no gradient
x = coo(U(3, 4)); [f(x).values() for f in (sparse.neg, sparse.rad2deg, sparse.sin, sparse.sinh, sparse.sqrt, sparse.square, sparse.tan, sparse.tanh)], sparse.pow(x, 3).to_dense()  # by value, no gradient
sparse.tanh(coo(T(3, 4))).to_dense()  # by value
parts(coo(T(2, 3, 2), 3).to_sparse_csr()), parts(T(2, 3).to_sparse_coo(1)), parts(sparse.cast(coo(T(2, 3)), "int32", "float64"))  # by value, no gradient
parts(sparse.coalesce(sparse.sparse_coo_tensor([[1, 0, 1], [1, 2, 1]], [1.0, 2.0, 3.0]))), sparse.sparse_csr_tensor([0, 1, 2, 0, 0, 1], [1, 0, 2], [1.0, 2.0, 3.0], [2, 2, 3]).to_dense()  # by value
x, y = coo(T(3, 4)), sparse.transpose(coo(T(4, 3)), [1, 0]).coalesce(); [f(x, y).to_dense() for f in (sparse.add, sparse.subtract, sparse.multiply, sparse.divide)], parts(sparse.multiply(x, y)), sparse.is_same_shape(x, y)  # by value, no gradient
parts(sparse.mask_as(T(3, 4), coo(T(3, 4)))), parts(sparse.reshape(coo(T(3, 4)), [2, -1, 2])), parts(sparse.slice(coo(T(3, 4)), [0, 1], [1, 1], [3, -1]))  # by value, no gradient
x = coo(T(3, 4)); sparse.sum(x).to_dense(), sparse.sum(x, 0).to_dense(), sparse.sum(x, -1, keepdim=True).to_dense(), sparse.sum(T(3, 2).to_sparse_coo(1), 1).to_dense()  # by value, no gradient
x = coo(T(3, 4)); [f(x).to_dense() for f in (sparse.nn.functional.relu, sparse.nn.functional.relu6, sparse.nn.functional.leaky_relu, sparse.nn.functional.softmax)], sparse.nn.functional.softmax(x, 0).to_dense()  # by value, no gradient
sparse.nn.functional.conv3d(pixels(T(4, 2)), T(1, 2, 3, 2, 2), T(2), (1, 1, 2), (0, 1, 1)).to_dense(), sparse.nn.functional.subm_conv3d(pixels(T(4, 2)), T(1, 3, 3, 2, 1)).to_dense()  # by value, no gradient
x = coo(T(1, 3, 4, 1), 3); sparse.nn.functional.conv2d(x, T(2, 2, 1, 2), dilation=2).to_dense(), sparse.nn.functional.subm_conv2d(x, T(3, 3, 1, 1), padding=1).to_dense()  # by value, no gradient
sparse.nn.functional.max_pool3d(pixels(T(4, 2)), (1, 2, 2), 1).to_dense(), sparse.nn.BatchNorm(2)(pixels(T(4, 2))).values()  # by value, no gradient
# sparse.matmul, sparse.mv, sparse.masked_matmul, sparse.addmm, incubate.softmax_mask_fuse, geometric.weighted_sample_neighbors: tests/dialects/paddle/test_declared_names.py
[f(T(4, 2), ids(0, 0, 2, 2)) for f in (geometric.segment_sum, geometric.segment_mean, geometric.segment_max, geometric.segment_min)]  # by value
geometric.send_u_recv(T(3, 2), ids(0, 1, 2, 1), ids(1, 2, 1, 1), "max"), incubate.graph_send_recv(T(3, 2), ids(0, 1, 2), ids(1, 0, 1), "mean", 2)
geometric.send_ue_recv(T(3, 2), T(4), ids(0, 1, 2, 0), ids(1, 2, 1, 1), "mul", "mean"), geometric.send_uv(T(3, 2), T(3, 1), ids(0, 1), ids(1, 2), "sub")
geometric.reindex_graph(ids(4, 1), ids(8, 1, 7, 8), J(1, 2) + 2), geometric.reindex_heter_graph(ids(4, 1), [ids(8, 1), ids(4, 9)], [J(1, 2) + 1, J(1, 2) + 1])  # by value
geometric.sample_neighbors(ids(3, 7, 0, 9, 1), ids(0, 2, 2, 5), ids(2, 1, 0), 3, ids(5, 6, 7, 8, 9), True)  # by value
incubate.identity_loss(T(3), 1), incubate.autograd.vjp(paddle.matmul, [T(2, 2), T(2, 2)]), incubate.autograd.jvp(paddle.tanh, T(3), T(3))  # eager, no gradient
incubate.autograd.Jacobian(paddle.matmul, [T(1, 2), T(2, 2)])[:], incubate.autograd.Hessian(lambda x: (x**3).sum(1, keepdim=True), T(2, 2), True)[:]  # eager, no gradient
trained(lambda inner, x: incubate.LookAhead(inner, 0.3, 3)), trained(lambda inner, x: incubate.ModelAverage(0.5, [x], 2, 4))  # eager
audio.functional.hz_to_mel(P(3) * 900), audio.functional.mel_to_hz(P(3) * 12), audio.functional.hz_to_mel(3000.0, True), audio.functional.mel_to_hz(30.0, True)  # by value, no gradient
audio.functional.mel_frequencies(4), audio.functional.fft_frequencies(8000, 6), audio.functional.compute_fbank_matrix(8000, 16, 3), audio.functional.compute_fbank_matrix(8000, 16, 3, htk=True, norm=2)
audio.functional.create_dct(2, 4), audio.functional.create_dct(2, 4, None), audio.functional.power_to_db(P(4) ** 9, 2.0, top_db=20.0), audio.functional.get_window(("gaussian", 2), 5)  # no gradient
audio.features.MFCC(8000, 3, 16, n_mels=4)(T(1, 40)), list(audio.features.MFCC().state_dict())  # no gradient
audio.save("a.wav", U(2, 5) - 0.5, 8000); audio.load("a.wav", 1, 3), audio.info("a.wav").num_samples  # by value, no gradient
compat.equal(T(2), T(2)), compat.slogdet(T(2, 2)), compat.unique(I(3, 5), return_counts=True)  # by value, no gradient
compat.sort(T(2, 3), 0), compat.split(T(5), 2), compat.max(T(2, 3), 1), compat.min(T(2), T(2)), compat.min(T(3))
compat.median(T(2, 4), 1), compat.nanmedian(T(4)), compat.nn.functional.linear(T(2, 3), T(1, 3)), compat.nn.functional.pad(T(2, 2), [1, 0], value=2.0)  # no gradient
paddle.softmax(T(2, 2, 2)), compat.nn.functional.unfold(T(1, 1, 3, 3), 2), compat.nn.AvgPool2D(2, 1, 1)(T(1, 1, 2, 2))
