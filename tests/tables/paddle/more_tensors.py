"""The rarer functions of `paddle` and `paddle.linalg`, and `paddle.fft` and `paddle.signal`."""

import paddle
from paddle import fft, linalg, signal


def Z(real, imag):
    return paddle.complex(real, imag)


def R(z):
    return paddle.as_real(z)


def spd(x):
    return x @ x.T + paddle.eye(x.shape[0])


paddle.gammaln(P(3)), paddle.i0(T(3)), paddle.i0e(T(3)), paddle.i1(T(3)), paddle.i1e(T(3))
paddle.angle(Z(T(3), T(3))), paddle.angle(T(3)), paddle.sgn(T(3)), paddle.sgn(Z(T(3), T(3)))  # no gradient
paddle.signbit(T(4)), paddle.positive(T(2)), paddle.isposinf(C([inf, -inf, 1])), paddle.isneginf(C([inf, -inf, 1]))  # no gradient
R(paddle.as_complex(T(3, 2))), R(paddle.polar(P(3), T(3))), paddle.isreal(Z(C([1, 2]), C([0, 1]))), paddle.isreal(T(2))
paddle.gcd(I(30, 5), I(30, 5)), paddle.lcm(I(30, 5), I(30, 5)), paddle.ldexp(T(3), J(4, 3)), paddle.frexp(T(4) * 9)  # no gradient
paddle.nextafter(T(3), T(3)), paddle.gammainc(P(3), P(3)), paddle.gammaincc(P(3), P(3))  # no gradient
paddle.polygamma(P(3), 1), paddle.polygamma(P(3), 0), paddle.multigammaln(P(3) + 2, 2)
paddle.bitwise_left_shift(J(9, 4), J(3, 4)), paddle.bitwise_right_shift(J(99, 4) - 50, J(3, 4))
paddle.bitwise_right_shift(C([-10, -17, 19], "int8"), C([1, 0, 3], "int8"), False)
paddle.neg_(T(2) * 1), paddle.frac_(T(2) * 3), paddle.sinc_(T(2) * 1), paddle.lgamma_(P(2) * 1), paddle.digamma_(P(2) * 1)  # no gradient
paddle.logit_(U(2) * 1), paddle.nan_to_num_(C([nan, 1]) * 1), paddle.gammaln_(P(2) * 1), paddle.i0_(T(2) * 1), paddle.ldexp_(T(2) * 1, T(2))  # no gradient
paddle.bitwise_not_(I(9, 2) * 1), paddle.gcd_(I(30, 3) * 1, I(30, 3)), paddle.lcm_(I(30, 3) * 1, I(30, 3))
paddle.gammainc_(P(2) * 1, P(2)), paddle.gammaincc_(P(2) * 1, P(2)), paddle.polygamma_(P(2) * 1, 2), paddle.multigammaln_(P(2) + 2, 2)  # no gradient
paddle.bitwise_left_shift_(I(9, 2) * 1, I(3, 2)), paddle.bitwise_right_shift_(I(99, 2) * 1, I(3, 2))
paddle.greater_than_(T(3) * 1, T(3)), paddle.less_than_(T(3) * 1, T(3)), paddle.cast_(T(3) * 4, "int32")  # no gradient
paddle.quantile(T(2, 3, 4), 0.3, [0, 2]), paddle.quantile(T(2, 3, 4), [0.3, 0.6], [0, 2], True)
paddle.nanquantile(C([[1, nan, 3, 7], [4, 5, 9, 2]]), 0.3, 1), paddle.nanmedian(C([[1, nan, 3, 7], [4, 5, 9, 2]]), 1)
paddle.nanmedian(C([[1, nan, 3, 7], [4, 5, 9, 2]]), 1, True, "min"), paddle.nanmedian(T(2, 3, 2), [0, 1], mode="min")  # no gradient
paddle.histogram_bin_edges(T(5), 4), paddle.histogram_bin_edges(I(9, 5), 4, 0, 3), paddle.histogramdd(T(9, 2), [2, 3], weights=P(9))  # by value, no gradient
paddle.logcumsumexp(T(2, 3), 1), paddle.logcumsumexp(T(2, 2)), paddle.trapezoid(T(2, 3), dx=2.0), paddle.cumulative_trapezoid(T(2, 3), P(2, 3))
paddle.reduce_as(T(2, 3, 4), paddle.ones([3, 1])), paddle.renorm(T(3, 4), 2.0, 0, 1.5)
paddle.cumsum_(T(2, 3) * 1, 1), paddle.cumprod_(T(2, 3) * 1, 1), paddle.renorm_(T(3, 4) * 1, 1.0, 1, 1.5)  # no gradient
paddle.unique_consecutive(I(2, 9), True, True), paddle.unique_consecutive(I(2, 2, 6), True, axis=1), paddle.argwhere(B(2, 3))  # by value
paddle.msort(T(3, 2)), paddle.where_(B(3), T(3) * 1, T(3))
paddle.hsplit(T(2, 4), 2), paddle.vsplit(T(4, 2), [1]), paddle.dsplit(T(1, 2, 3), 2), paddle.dstack([T(2), T(2)]), T(3, 2).split_with_sizes([1, 2])
paddle.block_diag([T(2), T(2, 1)]), paddle.cartesian_prod([T(2), T(3)]), paddle.multiplex([T(3, 2), T(3, 2)], J(2, 3, 1))
paddle.combinations(T(4)), paddle.combinations(T(2), 2, True)  # by value
paddle.t_(T(2, 3) * 1), paddle.transpose_(T(2, 3) * 1, [1, 0]), paddle.tril_(T(3, 3) * 1), paddle.triu_(T(3, 3) * 1, 1)  # no gradient
paddle.matrix_transpose(T(2, 3)), paddle.broadcast_shapes([2, 1], [3], [1, 1, 1]), T(2).repeat(2, 2)
paddle.as_strided(T(2, 4), [2, 2], [1, 3], 4)  # no gradient, by value
paddle.atleast_1d(T(), T(2)), paddle.atleast_2d(T(2)), paddle.atleast_3d(T(2, 2), 1.5)
paddle.range(1, 3, 0.5), paddle.range(4), paddle.diag_embed(T(2, 2), 1, 0, 2), paddle.tril_indices(3, 4, -1), paddle.triu_indices(3)  # no gradient
paddle.vander(T(3), 4), paddle.vander(I(4, 3), increasing=True)  # no gradient
paddle.from_numpy(np.arange(3)), paddle.as_tensor([1.5], "float64"), paddle.asarray([1, 2]), paddle.is_complex(T(1))
x = I(3, 2); x.new_zeros(2, 3), x.new_ones([2]), x.new_full([2], 3, dtype="float32"), x.new_empty([0]), x.type_as(T(1)), x.byte(), x.short()
paddle.scatter_reduce(T(3, 2), 0, I(3, 2, 2), T(2, 2), "amax", include_self=False), paddle.scatter_add(T(3, 2), 0, I(3, 2, 2), T(3, 2))  # no gradient
paddle.index_fill(T(3, 2), C([0, 2], "int64"), 0, -1.0), paddle.select_scatter(T(2, 3), T(2), 1, 1), paddle.diagonal_scatter(T(3, 3), T(2), 1)  # no gradient
paddle.slice_scatter(T(2, 5), T(2, 2), [1], [0], [4], [2]), T(3, 2).fill_diagonal_tensor(T(2)), paddle.shard_index(I(20, 4, 1), 20, 2, 1)  # no gradient
paddle.masked_scatter(T(2, 3), B(2, 3), T(7)), paddle.masked_scatter_(T(2, 3) * 1, B(2, 3), T(7))  # by value, no gradient
(T(7, 3) * 1).fill_diagonal_(5, 0, True), (T(3, 3) * 1).fill_diagonal_(5, 1), (T(7, 3) * 1).fill_diagonal_(5, 1, True), (T(4, 3) * 1).fill_diagonal_(5, -1)  # no gradient
paddle.index_add_(T(3, 2) * 1, I(3, 2), 0, T(2, 2)), paddle.index_fill_(T(3) * 1, I(3, 1), 0, 2.0), paddle.scatter_(T(3, 2) * 1, I(3, 1), T(1, 2))  # no gradient
paddle.scatter_add_(T(3) * 1, 0, I(3, 2), T(2)), paddle.addmm_(T(2, 2) * 1, T(2, 3), T(3, 2))  # no gradient
paddle.randn([2], "complex64"), paddle.binomial(I(9, 3), U(3)), paddle.standard_gamma(P(3)), paddle.log_normal(shape=[2])  # random, by value
paddle.normal_(T(2) * 1), paddle.log_normal_(T(2) * 1), paddle.bernoulli_(T(2) * 1), paddle.cauchy_(T(2) * 1), paddle.geometric_(T(2) * 1, 0.3)  # random, eager
paddle.seed(5); paddle.random.initial_seed()
paddle.baddbmm(T(2, 2, 2), T(2, 2, 3), T(2, 3, 2), 0.5, 2.0), linalg.vecdot(T(2, 3), T(2, 3), 0), paddle.pdist(T(3, 2))  # no gradient
linalg.cond(T(3, 3)), linalg.cond(T(3, 3), 1), linalg.svdvals(T(2, 3))
linalg.cholesky_solve(T(3, 2), linalg.cholesky(spd(T(3, 3)))), linalg.cholesky_inverse(linalg.cholesky(spd(T(3, 3)), True), True)
linalg.triangular_solve(spd(T(3, 3)), T(3, 2))
linalg.triangular_solve(T(3, 3), T(3, 2), False, True, True)  # no gradient
linalg.lstsq(T(4, 2), T(4, 1), driver="gelsd"), linalg.lstsq(T(4, 2), T(4, 1)), linalg.lstsq(T(4, 2), T(4, 1), driver="gels")  # no gradient
linalg.lu(T(3, 2), get_infos=True), linalg.lu_unpack(*linalg.lu(T(3, 3))), linalg.lu_solve(T(3, 1), *linalg.lu(T(3, 3)), "T")  # no gradient
linalg.householder_product(T(3, 2), P(2)), linalg.ormqr(T(3, 2), P(2), T(3, 2), transpose=True)  # no gradient
linalg.svd_lowrank(T(5, 3), 3)[1], linalg.pca_lowrank(T(3, 5))[1][:2]  # no gradient
R(fft.fft(T(2, 4), 3)), R(fft.fft2(T(2, 3), norm="ortho")), R(fft.fftn(T(2, 3), [2, 2]))
R(fft.ifft(Z(T(4), T(4)))), R(fft.ifft2(T(2, 3))), R(fft.ifftn(T(2, 3), axes=[0]))
R(fft.rfft(T(2, 4), axis=0)), R(fft.rfft2(T(2, 3))), R(fft.rfftn(T(2, 3), norm="forward"))
fft.irfft(Z(T(3), T(3)), 5), fft.irfft2(Z(T(2, 3), T(2, 3))), fft.irfftn(Z(T(2, 3), T(2, 3)))  # no gradient
fft.hfft(Z(T(3), T(3))), fft.hfft2(Z(T(2, 3), T(2, 3))), fft.hfftn(Z(T(2, 3), T(2, 3)))  # no gradient
R(fft.ihfft(T(4))), R(fft.ihfft2(T(2, 3))), R(fft.ihfftn(T(2, 3)))
fft.fftfreq(5, 0.5), fft.rfftfreq(5)
# fft.fftshift, fft.ifftshift, paddle.matrix_power: tests/dialects/paddle/test_declared_names.py
R(signal.stft(T(2, 16), 8, 4, 6, P(6), normalized=True)), signal.istft(signal.stft(T(1, 16), 8), 8, length=15)  # no gradient
signal.frame(T(2, 7), 3, 2), signal.frame(T(7, 2), 3, 2, 0), signal.overlap_add(T(2, 3, 2), 2), signal.overlap_add(T(2, 3, 2), 2, 0)
