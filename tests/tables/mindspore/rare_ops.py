"""The rarer functions of `ops`, and sparse tensors."""

import mindspore as ms
from mindspore import nn, ops


def coo(values):
    return ms.COOTensor(ms.Tensor([[0, 1], [2, 0], [2, 3]], ms.int64), values, (3, 4))


def csr(values):
    return ms.CSRTensor(ms.Tensor([0, 1, 1, 3], ms.int32), ms.Tensor([1, 0, 3], ms.int32), values, (3, 4))


def definite(x):
    return x @ x.T + ops.eye(len(x))


def parts(z):
    return ops.real(z), ops.imag(z)


def changed(function, x, *more):
    x = ms.Parameter(x)
    function(x, *more)
    return x.value()


def unpooled(unpool, pool, x):
    return unpool(*pool(2, 2, "pad", return_indices=True)(x), 2)


ops.bessel_i0(P(2, 3))
ops.bessel_i0e(P(2, 3))
ops.bessel_i1(P(2, 3))
ops.bessel_i1e(P(2, 3))
ops.bessel_j0(P(2, 3))
ops.bessel_j1(P(2, 3))
ops.bessel_k0(P(2, 3))
ops.bessel_k0e(P(2, 3))
ops.bessel_k1(P(2, 3))
ops.bessel_k1e(P(2, 3))
ops.bessel_y0(P(2, 3))
ops.bessel_y1(P(2, 3))
ops.exp2(T(2, 3))
ops.frac(T(2, 3))
ops.rad2deg(T(2, 3))
ops.sgn(T(2, 3))
ops.signbit(T(2, 3))
ops.positive(T(2, 3))
ops.isreal(T(2, 3))
ops.is_complex(T(2, 3))
ops.eps(T(2, 3))
ops.fliplr(T(2, 3))
ops.flipud(T(2, 3))
ops.deepcopy(T(2, 3))
ops.dyn_shape(T(2, 3))
ops.atleast_3d(T(2, 3))
ops.msort(T(2, 3))
ops.diagflat(T(2, 3))
ops.diag_embed(T(2, 3))
ops.diff(T(2, 3))
ops.cov(T(2, 3))
ops.nansum(T(2, 3))
ops.nanmean(T(2, 3))
ops.std_mean(T(2, 3))
ops.var_mean(T(2, 3))
ops.aminmax(T(2, 3))
ops.trapz(T(2, 3))
ops.pdist(T(2, 3))
ops.softmin(T(2, 3))
ops.vector_norm(T(2, 3))
ops.matrix_norm(T(2, 3))
ops.adjoint(T(2, 3))
ops.pinv(T(2, 3))
ops.fftshift(T(2, 3))
ops.ifftshift(T(2, 3))  # no gradient
ops.fmax(T(2, 3), T(2, 3))
ops.heaviside(T(2, 3), T(2, 3))  # no gradient
ops.logaddexp2(T(2, 3), T(2, 3))
ops.xdivy(T(2, 3), T(2, 3))
ops.truncate_div(T(2, 3), T(2, 3))
ops.truncate_mod(T(2, 3), T(2, 3))
ops.approximate_equal(T(2, 3), T(2, 3))
ops.cross(T(2, 3), T(2, 3))
ops.dist(T(2, 3), T(2, 3))
ops.vecdot(T(2, 3), T(2, 3))
ops.kron(T(2, 3), T(2, 3))
ops.block_diag(T(2, 3), T(2, 3))
ops.igamma(P(2, 3), P(2, 3))
ops.igammac(P(2, 3), P(2, 3))
ops.float_power(P(2, 3), P(2, 3))
ops.gcd(J(9, 4) + 1, J(5, 4))
ops.lcm(J(9, 4) + 1, J(5, 4))
ops.bitwise_left_shift(J(9, 4) + 1, J(5, 4))
ops.bitwise_right_shift(J(9, 4) + 1, J(5, 4))
ops.isneginf(T(3) / C([0, 0, 1]))  # no gradient
ops.isposinf(T(3) / C([0, 0, 1]))  # no gradient
ops.nan_to_num(T(3) / C([0, 0, 1]))  # no gradient
ops.addcdiv(T(2, 3), P(2, 3), P(2, 3), C(0.5))
ops.addcmul(T(2, 3), P(2, 3), P(2, 3), C(0.5))
ops.cholesky(definite(T(3, 3)))  # no gradient
ops.logdet(definite(T(3, 3)))
ops.slogdet(definite(T(3, 3)))
ops.cond(definite(T(3, 3)))
parts(ops.fft(T(2, 3, 4)))  # no gradient
parts(ops.fft2(T(2, 3, 4)))  # no gradient
parts(ops.fftn(T(2, 3, 4)))  # no gradient
parts(ops.ifft(T(2, 3, 4)))  # no gradient
parts(ops.ifft2(T(2, 3, 4)))  # no gradient
parts(ops.ifftn(T(2, 3, 4)))  # no gradient
parts(ops.rfft(T(2, 3, 4)))  # no gradient
parts(ops.rfft2(T(2, 3, 4)))  # no gradient
parts(ops.rfftn(T(2, 3, 4)))  # no gradient
ops.irfft(ops.rfftn(T(2, 3, 4)))  # no gradient
ops.irfft2(ops.rfftn(T(2, 3, 4)))  # no gradient
ops.irfftn(ops.rfftn(T(2, 3, 4)))  # no gradient
ops.hamming_window(5), ops.hamming_window(6, False)
ops.hann_window(5), ops.hann_window(6, False)
ops.kaiser_window(5), ops.kaiser_window(6, False)
ops.vsplit(T(2, 4, 2), 2)
ops.hsplit(T(2, 4, 2), 2)
ops.dsplit(T(2, 4, 2), 2)
ops.dstack((T(2), T(2)))
ops.column_stack((T(2), T(2)))
ops.atleast_1d((T(2), T(2)))
ops.atleast_2d((T(2), T(2)))
ops.cummax(T(3, 4), 1)  # no gradient
ops.cummin(T(3, 4), 1)  # no gradient
ops.logcumsumexp(T(3, 4), 1)
ops.nanmedian(T(3, 4), 1)
ops.unsorted_segment_max(T(4, 2), C([0, 2, 0, 1], "int32"), 3)
ops.unsorted_segment_min(T(4, 2), C([0, 2, 0, 1], "int32"), 3)
ops.unsorted_segment_prod(T(4, 2), C([0, 2, 0, 1], "int32"), 3)
changed(ops.scatter_update, P(3, 2), C([2, 0], "int32"), P(2, 2))  # no gradient
changed(ops.scatter_add, P(3, 2), C([2, 0], "int32"), P(2, 2))  # no gradient
changed(ops.scatter_mul, P(3, 2), C([2, 0], "int32"), P(2, 2))  # no gradient
changed(ops.scatter_div, P(3, 2), C([2, 0], "int32"), P(2, 2))  # no gradient
changed(ops.scatter_max, P(3, 2), C([2, 0], "int32"), P(2, 2))  # no gradient
changed(ops.scatter_min, P(3, 2), C([2, 0], "int32"), P(2, 2))  # no gradient
changed(ops.scatter_nd_update, P(3, 2), C([[2, 1], [0, 0]], "int32"), P(2))  # no gradient
changed(ops.scatter_nd_add, P(3, 2), C([[2, 1], [0, 0]], "int32"), P(2))  # no gradient
changed(ops.scatter_nd_sub, P(3, 2), C([[2, 1], [0, 0]], "int32"), P(2))  # no gradient
changed(ops.scatter_nd_mul, P(3, 2), C([[2, 1], [0, 0]], "int32"), P(2))  # no gradient
changed(ops.scatter_nd_div, P(3, 2), C([[2, 1], [0, 0]], "int32"), P(2))  # no gradient
changed(ops.scatter_nd_max, P(3, 2), C([[2, 1], [0, 0]], "int32"), P(2))  # no gradient
changed(ops.scatter_nd_min, P(3, 2), C([[2, 1], [0, 0]], "int32"), P(2))  # no gradient
ops.tensor_scatter_sub(P(3, 2), C([[2, 1], [0, 0]], "int32"), P(2))
ops.tensor_scatter_mul(P(3, 2), C([[2, 1], [0, 0]], "int32"), P(2))
ops.tensor_scatter_div(P(3, 2), C([[2, 1], [0, 0]], "int32"), P(2))
ops.tensor_scatter_max(P(3, 2), C([[2, 1], [0, 0]], "int32"), P(2))
ops.tensor_scatter_min(P(3, 2), C([[2, 1], [0, 0]], "int32"), P(2))
ops.inplace_add(T(3, 2), T(2, 2), (2, 0))  # no gradient
ops.inplace_sub(T(3, 2), T(2, 2), (2, 0))  # no gradient
ops.inplace_update(T(3, 2), T(2, 2), (2, 0))  # no gradient
ops.hinge_embedding_loss(T(3, 4), B(3, 4).astype(ms.float32) * 2 - 1)
ops.coo_abs(coo(U(3))).values, ops.csr_abs(csr(U(3))).values  # no gradient
ops.coo_acos(coo(U(3))).values, ops.csr_acos(csr(U(3))).values  # no gradient
ops.coo_asin(coo(U(3))).values, ops.csr_asin(csr(U(3))).values  # no gradient
ops.coo_asinh(coo(U(3))).values, ops.csr_asinh(csr(U(3))).values  # no gradient
ops.coo_atan(coo(U(3))).values, ops.csr_atan(csr(U(3))).values  # no gradient
ops.coo_atanh(coo(U(3))).values, ops.csr_atanh(csr(U(3))).values  # no gradient
ops.coo_ceil(coo(U(3))).values, ops.csr_ceil(csr(U(3))).values  # no gradient
ops.coo_cos(coo(U(3))).values, ops.csr_cos(csr(U(3))).values  # no gradient
ops.coo_cosh(coo(U(3))).values, ops.csr_cosh(csr(U(3))).values  # no gradient
ops.coo_exp(coo(U(3))).values, ops.csr_exp(csr(U(3))).values  # no gradient
ops.coo_expm1(coo(U(3))).values, ops.csr_expm1(csr(U(3))).values  # no gradient
ops.coo_floor(coo(U(3))).values, ops.csr_floor(csr(U(3))).values  # no gradient
ops.coo_inv(coo(U(3))).values, ops.csr_inv(csr(U(3))).values  # no gradient
ops.coo_isfinite(coo(U(3))).values, ops.csr_isfinite(csr(U(3))).values  # no gradient
ops.coo_isinf(coo(U(3))).values, ops.csr_isinf(csr(U(3))).values  # no gradient
ops.coo_isnan(coo(U(3))).values, ops.csr_isnan(csr(U(3))).values  # no gradient
ops.coo_log(coo(U(3))).values, ops.csr_log(csr(U(3))).values  # no gradient
ops.coo_log1p(coo(U(3))).values, ops.csr_log1p(csr(U(3))).values  # no gradient
ops.coo_neg(coo(U(3))).values, ops.csr_neg(csr(U(3))).values  # no gradient
ops.coo_relu(coo(U(3))).values, ops.csr_relu(csr(U(3))).values  # no gradient
ops.coo_relu6(coo(U(3))).values, ops.csr_relu6(csr(U(3))).values  # no gradient
ops.coo_round(coo(U(3))).values, ops.csr_round(csr(U(3))).values  # no gradient
ops.coo_sigmoid(coo(U(3))).values, ops.csr_sigmoid(csr(U(3))).values  # no gradient
ops.coo_sin(coo(U(3))).values, ops.csr_sin(csr(U(3))).values  # no gradient
ops.coo_sinh(coo(U(3))).values, ops.csr_sinh(csr(U(3))).values  # no gradient
ops.coo_softsign(coo(U(3))).values, ops.csr_softsign(csr(U(3))).values  # no gradient
ops.coo_sqrt(coo(U(3))).values, ops.csr_sqrt(csr(U(3))).values  # no gradient
ops.coo_square(coo(U(3))).values, ops.csr_square(csr(U(3))).values  # no gradient
ops.coo_tan(coo(U(3))).values, ops.csr_tan(csr(U(3))).values  # no gradient
ops.coo_tanh(coo(U(3))).values, ops.csr_tanh(csr(U(3))).values  # no gradient
ops.coo_acosh(coo(P(3) + 1)).values, ops.csr_acosh(csr(P(3) + 1)).values  # no gradient
ops.coo_add(coo(T(3)), coo(T(3)), C(0)).to_tuple()  # no gradient, by value
ops.coo_concat((coo(T(3)), coo(T(3))), 1).to_tuple()  # no gradient, by value
ops.csr_add(csr(T(3)), csr(T(3)), C(2), C(3)).to_tuple()  # no gradient, by value
ops.csr_softmax(csr(T(3)), ms.float32).values  # no gradient
ops.csr_to_coo(csr(T(3))).to_tuple(), ops.csr_to_dense(csr(T(3))), coo(T(3)).to_dense()  # no gradient
ops.dense_to_sparse_coo(C([[0, 2], [3, 0]])).to_tuple()  # by value
ops.dense_to_sparse_csr(C([[0, 2], [3, 0]])).to_tuple()  # by value
ops.polygamma(C(2, "int64"), P(3))  # by value
ops.mvlgamma(P(3) + 1, 2)
ops.zeta(P(3) + 1, P(3))  # no gradient
ops.logit(U(4)), ops.logit(U(4), 0.3)
ops.inv(P(3)), ops.ldexp(T(3), J(4, 3))
ops.invert(J(9, 3).astype(ms.int16)), ops.population_count((J(99, 4) - 50).astype(ms.int16))
z = ops.polar(P(3), T(3)); ops.angle(z), ops.view_as_real(z)  # no gradient
ops.addbmm(T(2, 4), T(3, 2, 5), T(3, 5, 4), beta=2, alpha=3)
ops.addmv(T(2), T(2, 3), T(3), beta=2, alpha=3)
ops.addr(T(2, 3), T(2), T(3), beta=2, alpha=3), ops.ger(T(2), T(3))
ops.batch_dot(T(2, 3, 4), T(2, 4, 5)), ops.batch_dot(T(2, 3), T(2, 3)), ops.batch_dot(T(2, 3, 4), T(2, 5, 3), (1, 2))
ops.cholesky_inverse(ops.cholesky(definite(T(3, 3))))  # no gradient
ops.cholesky_solve(T(3, 2), ops.cholesky(definite(T(3, 3))))  # no gradient
ops.sort(ops.real(ops.eig(definite(T(3, 3)))[0]))[0], ops.sort(ops.real(ops.eigvals(definite(T(3, 3)))))[0]  # no gradient
packed = ops.geqrf(T(3, 3)); packed, ops.orgqr(*packed)  # no gradient
ops.lstsq(T(4, 2), T(4, 3))  # no gradient
ops.lu_solve(T(2, 1), T(2, 2), C([2, 2], "int32")), ops.lu_unpack(T(2, 2), C([2, 2], "int32"))  # no gradient
ops.matrix_band_part(T(4, 4), 1, 0)
ops.matrix_power(T(1, 3, 3), 3)
ops.matrix_solve(definite(T(3, 3)), T(3, 2), True)
[abs(x) for x in (*ops.svd(T(3, 2)), *ops.Qr()(T(3, 2)))]  # no gradient
ops.vander(T(3), 4)
ops.fftfreq(5, 2.0), ops.rfftfreq(6)
ops.stft(T(2, 20), 8, 3)  # no gradient
ops.renorm(T(3, 4), 2, 0, 1.5)
ops.histc(T(20), 4, -1.0, 1.0)  # no gradient
ops.searchsorted(C([[1, 2, 4], [0, 3, 3]]), C([[2, 5], [3, -1]]), right=True)
ops.unique_consecutive(J(2, 9), True, True)  # by value
ops.intopk(T(4, 5), J(5, 4), 2)  # no gradient
ops.tensor_scatter_elements(T(2, 3), C([[2, 0], [1, 2]], "int32"), T(2, 2), 1, "add")
changed(ops.index_add, T(2, 3), C([2, 0], "int32"), T(2, 2), 1)  # no gradient
changed(ops.inplace_index_add, T(3, 2), C([2, 0], "int32"), T(2, 2), 0)  # no gradient
ops.index_fill(T(2, 3), 1, C([0, 2], "int32"), -2.0)
ops.select_scatter(T(2, 3), T(2), 1, 1), ops.slice_scatter(T(2, 4), T(2, 2), 1, 0, 4, 2)
ops.diagonal_scatter(T(3, 3), T(2), 1)
ops.rot90(T(2, 3), 3, [0, 1])
ops.reverse_sequence(T(2, 4), C([3, 2], "int64"), 1)
ops.sequence_mask(C([1, 3], "int32"), 4)
ops.argwhere(B(2, 3))  # by value
ops.cartesian_prod(T(2), T(3)), ops.combinations(T(4), 3)  # no gradient
ops.tril_indices(3, 4, 1), ops.triu_indices(3, 4, -1), ops.logspace(0.0, 2.0, 4, 3)
ops.padding(T(2, 1), 3), ops.view_as(T(2, 3), T(6))
ops.mirror_pad(T(2, 3), C([[1, 1], [2, 0]], "int64"), "SYMMETRIC")  # by value
ops.space_to_batch_nd(T(1, 2, 3, 4), [2, 2], [[1, 0], [0, 0]])
ops.batch_to_space_nd(T(4, 1, 2, 2), [2, 2], [[1, 0], [0, 0]])
ops.fold(T(1, 8, 4), C([3, 3], "int64"), 2), ops.col2im(T(1, 2, 4, 4), C([3, 3], "int32"), [2, 2], [1, 1], [0, 0], [1, 1])  # by value
ops.max_pool3d(T(1, 1, 4, 4, 4), 2, return_indices=True)
ops.avg_pool3d(T(1, 1, 3, 4, 4), 2, 2)
ops.adaptive_max_pool3d(T(1, 1, 4, 4, 4), (2, 1, 3), True)
ops.lp_pool1d(P(1, 2, 6), 2, 2), ops.lp_pool2d(P(1, 1, 4, 4), 3, 2)
unpooled(ops.max_unpool1d, nn.MaxPool1d, T(1, 2, 4))
unpooled(ops.max_unpool2d, nn.MaxPool2d, T(1, 2, 4, 4))
unpooled(ops.max_unpool3d, nn.MaxPool3d, T(1, 1, 2, 4, 4))
ops.channel_shuffle(T(1, 6, 1, 2), 2)  # no gradient
ops.lrn(T(1, 5, 2, 2), 1, 2.0, 0.3, 0.75)
ops.crop_and_resize(T(2, 5, 6, 1), C([[0.1, 0.2, 0.8, 1.2]]), C([1], "int32"), (2, 3))  # no gradient
ops.iou(C([[0, 0, 4, 5], [2, 1, 9, 6]]), C([[1, 1, 5, 8]])), ops.iou(C([[0, 0, 4, 5], [2, 1, 9, 6]]), C([[1, 1, 5, 8]]), "iof")
ops.bounding_box_encode(C([[0, 0, 4, 5]]), C([[1, 1, 5, 8]]), (0.1, 0.0, 0.0, 0.2), (0.5, 1.0, 2.0, 1.0))
ops.bounding_box_decode(C([[0, 0, 4, 5], [2, 1, 9, 6]]), T(2, 4), (8, 9))  # no gradient
ops.check_valid(C([[0, 0, 4, 5], [2, 1, 9, 6], [-1, 0, 1, 1]]), C([7, 6, 1]))
ops.bidense(T(2, 3), T(2, 4), T(5, 3, 4), T(5))
ops.cosine_embedding_loss(T(3, 4), T(3, 4), C([1, -1, -1]), -0.5)
ops.margin_ranking_loss(T(3), T(3), C([1, -1, -1]), 0.5)
ops.gaussian_nll_loss(T(3, 2), T(3, 2), P(3, 2), True)
ops.multi_margin_loss(T(3, 4), I(4, 3), 2)
ops.multilabel_soft_margin_loss(T(3, 4), B(3, 4).astype(ms.float32))
ops.clip_by_norm([T(3), T(2, 2)], 1.0)  # no gradient
ops.functional.mixed_precision_cast(ms.float16, (T(2), J(3, 2)))  # no gradient
ops.rrelu(T(2, 3)), ops.randint_like(J(3, 2, 3), 1, 5), ops.standard_laplace((2, 3))  # random, by value
ops.laplace((2, 3), C(1), C(2)), ops.random_categorical(T(2, 3), 4)  # random
ops.random_gamma(C([2], "int32"), P(3)), ops.random_poisson(C([2], "int32"), P(3))  # random, by value
ops.choice_with_mask(B(4, 3), 14)  # random, by value
ops.Conv2DTranspose(2, 3, "same", stride=2)(T(1, 2, 3, 3), T(2, 1, 3, 3), (1, 1, 6, 5))
ops.Conv2DTranspose(2, 3, "pad", (1, 1, 0, 0))(T(1, 2, 3, 3), T(2, 1, 3, 3), (1, 1, 3, 5))
ops.LpNorm([1, 2], 2, True)(T(2, 3, 2))
ops.CumProd(True, True)(T(2, 3), 1)
ops.DepthToSpace(2)(T(1, 8, 1, 2)), ops.SpaceToDepth(2)(T(1, 2, 2, 4))
ops.PadV3("edge", False)(T(1, 2, 3), (1, 2)), ops.PadV3("constant", False)(T(2, 3), (1, 0, 2, 1), C(3))  # by value
ops.Im2Col(2, 1, 1, 1)(T(1, 2, 2, 3))
ops.AvgPool3D(2, 2, "same")(T(1, 1, 3, 3, 4)), ops.MaxPool3D(2, 2, "same")(T(1, 1, 3, 3, 4))
ops.LayerNorm(1, 2)(T(2, 3, 4), T(4), T(4))  # no gradient
ops.NLLLoss()(T(3, 4), J(4, 3), P(4))  # no gradient
ops.MatrixTriangularSolve(True, True)(definite(T(3, 3)), T(3, 2))  # no gradient
ops.ROIAlign(2, 2, 0.5)(T(1, 1, 6, 6), C([[0, 1, 2, 7, 8]])), ops.ROIAlign(2, 2, 0.5, 2, 0)(T(1, 1, 6, 6), C([[0, 1, 2, 7, 8]]))  # no gradient
ops.NMSWithMask(0.3)(C([[0, 0, 4, 4, 0.5], [1, 0, 4, 4, 0.9], [5, 5, 7, 7, 0.1]]))  # by value
ops.EmbeddingLookup()(T(4, 2), C([[5, 2], [1, 6]], "int32"), 2)  # no gradient
ops.bartlett_window(C(5, "int32")), ops.blackman_window(C(6, "int32"), False)  # by value
changed(ops.ScatterSub(), P(3, 2), C([2, 0], "int32"), P(2, 2))  # no gradient
ops.is_nonzero(C([2])), ops.scalar_cast(2.5, ms.int64)  # by value
ops.Bucketize([1.0, 2.0, 3.0])(C([1, 2, 2.5, 9]))

# The original has no CPU kernel for these, or can't run them as a row.
# ops.soft_margin_loss, ops.qr, ops.prim_attr_register: tests/dialects/mindspore/test_mindspore_rarer_names.py
# ops.fmin, ops.triplet_margin_loss: tests/dialects/mindspore/test_mindspore_rarer_names.py
# Its results for these change from run to run.
# ops.hfft, ops.hfft2, ops.hfftn, ops.bucketize: tests/dialects/mindspore/test_mindspore_rarer_names.py
# ops.ihfft, ops.ihfft2, ops.ihfftn: tests/dialects/mindspore/test_mindspore_rarer_names.py
