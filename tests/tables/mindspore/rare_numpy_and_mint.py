"""The rarer functions of `numpy` and `mint`."""

import mindspore as ms
import mindspore.mint.nn.functional as F
import mindspore.numpy as mnp
from mindspore import mint, ops


def parts(z):
    return ops.real(z), ops.imag(z)


def holed(x):
    return ops.where(x > 0.8, ms.Tensor(float("nan")), x)


mnp.arcsinh(U(2, 3))
mnp.arctanh(U(2, 3))
mnp.deg2rad(U(2, 3))
mnp.radians(U(2, 3))
mnp.rad2deg(U(2, 3))
mnp.exp2(U(2, 3))
mnp.rint(U(2, 3))  # no gradient
mnp.signbit(U(2, 3))
mnp.positive(U(2, 3))
mnp.cbrt(U(2, 3))
mnp.fix(U(2, 3))
mnp.isneginf(U(2, 3))
mnp.isposinf(U(2, 3))
mnp.fliplr(U(2, 3))  # no gradient
mnp.flipud(U(2, 3))  # no gradient
mnp.diag(U(2, 3))
mnp.diagflat(U(2, 3))
mnp.rot90(U(2, 3))  # no gradient
mnp.diff(U(2, 3))
mnp.ediff1d(U(2, 3))
mnp.gradient(U(2, 3))
mnp.trapz(U(2, 3))
mnp.cumprod(U(2, 3))
mnp.count_nonzero(U(2, 3))
mnp.sometrue(U(2, 3))
mnp.ptp(U(2, 3))
mnp.size(U(2, 3))
mnp.asfarray(U(2, 3))
mnp.atleast_1d(U(2, 3))
mnp.atleast_2d(U(2, 3))
mnp.atleast_3d(U(2, 3))
mnp.cov(U(2, 3))
mnp.corrcoef(U(2, 3))
mnp.tril_indices_from(U(2, 3))
mnp.triu_indices_from(U(2, 3))
mnp.nansum(holed(T(3, 4)), 1)  # no gradient
mnp.nancumsum(holed(T(3, 4)), 1)  # no gradient
mnp.nanmean(holed(T(3, 4)), 1)  # no gradient
mnp.nanvar(holed(T(3, 4)), 1)  # no gradient
mnp.nanstd(holed(T(3, 4)), 1)  # no gradient
mnp.nanmax(holed(T(3, 4)), 1)  # no gradient
mnp.nanmin(holed(T(3, 4)), 1)  # no gradient
mnp.copysign(T(2, 3), T(2, 3))
mnp.fmod(T(2, 3), T(2, 3))
mnp.heaviside(T(2, 3), T(2, 3))
mnp.hypot(T(2, 3), T(2, 3))
mnp.logaddexp(T(2, 3), T(2, 3))
mnp.logaddexp2(T(2, 3), T(2, 3))
mnp.inner(T(2, 3), T(2, 3))
mnp.kron(T(2, 3), T(2, 3))
mnp.cross(T(2, 3), T(2, 3))
mnp.append(T(2, 3), T(2, 3))
mnp.broadcast_arrays(T(2, 3), T(2, 3))
mnp.array_equal(T(2, 3), T(2, 3))
mnp.array_equiv(T(2, 3), T(2, 3))
mnp.divmod(T(2, 3), T(2, 3))
mnp.bitwise_and(J(9, 4) + 1, J(9, 4))
mnp.bitwise_or(J(9, 4) + 1, J(9, 4))
mnp.bitwise_xor(J(9, 4) + 1, J(9, 4))
mnp.gcd(J(9, 4) + 1, J(9, 4))
mnp.lcm(J(9, 4) + 1, J(9, 4))
mnp.isin(J(9, 4) + 1, J(9, 4))
mnp.in1d(J(9, 4) + 1, J(9, 4))
mnp.intersect1d(J(9, 6), J(9, 4))  # by value
mnp.setdiff1d(J(9, 6), J(9, 4))  # by value
mnp.polyadd(T(4), T(2))
mnp.polysub(T(4), T(2))
mnp.polymul(T(4), T(2))  # no gradient
mnp.polyval(T(4), T(2))
mnp.convolve(T(5), T(2), "same"), mnp.convolve(T(2), T(5), "same"), mnp.convolve(T(3), T(2))  # no gradient
mnp.correlate(T(5), T(2), "same"), mnp.correlate(T(2), T(5), "same"), mnp.correlate(T(3), T(2))  # no gradient
mnp.bartlett(5)
mnp.blackman(5)
mnp.hamming(5)
mnp.hanning(5)
mnp.identity(5)
mnp.tri(5)
mnp.diag_indices(5)
mnp.tril_indices(5)
mnp.triu_indices(5)
mnp.vsplit(T(2, 4, 2), 2)
mnp.hsplit(T(2, 4, 2), 2)
mnp.dsplit(T(2, 4, 2), 2)
mnp.rollaxis(T(2, 4, 2), 2)
mnp.dstack((T(2, 2), T(2, 2)))
mnp.column_stack((T(2, 2), T(2, 2)))
mnp.multi_dot((T(2, 2), T(2, 2)))
parts(mnp.fft.fft(T(2, 3, 4)))  # no gradient
parts(mnp.fft.fft2(T(2, 3, 4)))  # no gradient
parts(mnp.fft.fftn(T(2, 3, 4)))  # no gradient
parts(mnp.fft.ifft(T(2, 3, 4)))  # no gradient
parts(mnp.fft.ifft2(T(2, 3, 4)))  # no gradient
parts(mnp.fft.ifftn(T(2, 3, 4)))  # no gradient
parts(mnp.fft.rfft(T(2, 3, 4)))  # no gradient
parts(mnp.fft.rfft2(T(2, 3, 4)))  # no gradient
parts(mnp.fft.rfftn(T(2, 3, 4)))  # no gradient
mnp.fft.irfft(mnp.fft.rfftn(T(2, 3, 4)))  # no gradient
mnp.fft.irfft2(mnp.fft.rfftn(T(2, 3, 4)))  # no gradient
mnp.fft.irfftn(mnp.fft.rfftn(T(2, 3, 4)))  # no gradient
mnp.fft.fftshift(T(2, 5), 1), mnp.fft.ifftshift(T(2, 5))  # no gradient
mnp.arccosh(P(3) + 1), mnp.float_power(P(3), T(3)), mnp.invert(J(9, 3).astype(ms.int16))
mnp.matrix_power(T(2, 2), 3), mnp.vander(T(3), 4)
mnp.cross(T(2, 2), T(2, 2)), mnp.cross(T(3, 2), T(2, 2), axis=0)
mnp.interp(T(9), C([-1, 0, 0.5]), T(3), left=7.0)  # no gradient
mnp.unwrap(T(2, 5) * 4)  # no gradient
mnp.polyder(T(4), 2), mnp.polyint(T(3), 2, C([1, 2]))  # no gradient
mnp.average(T(2, 3), 1, P(3), True)
mnp.bincount(J(5, 9), P(9))  # by value, no gradient
mnp.histogram(T(20), 3), mnp.histogram(T(20), C([-1, 0, 2]), density=True), mnp.histogram_bin_edges(T(9), 3)  # no gradient
mnp.histogram2d(T(20), T(20), (2, 3)), mnp.histogramdd(T(20, 2), 2)  # no gradient
mnp.searchsorted(C([1, 2, 2, 4]), C([2, 3]), "right")
mnp.digitize(C([1, 2, 5]), C([4, 2, 1])), mnp.digitize(C([1, 2, 5]), C([1, 2, 4]), True)  # by value
mnp.unique(J(4, 9), True), mnp.argwhere(B(2, 3))  # by value
mnp.array_str(J(9, 3)), mnp.isscalar(1.5), mnp.isscalar([1])  # by value
str(mnp.result_type(ms.int8, J(3, 2), 2.5)), str(mnp.promote_types(ms.uint8, ms.int8))
mnp.logspace(0, 2, 4, False, 3.0), mnp.geomspace(1, 27, 4), mnp.indices((2, 3)), mnp.ix_(J(3, 2), J(3, 4))
mnp.randint(1, 5, (2, 3))  # random
mnp.unravel_index(C([5, 7], "int32"), (3, 4), "F"), mnp.ravel_multi_index(C([[1, 5], [2, 3]], "int32"), (3, 4), "wrap", "F")
mnp.take_along_axis(T(2, 3), J(3, 2, 2), 1)
mnp.choose(C([0, 3, 1], "int32"), [T(3), T(3)])  # no gradient
mnp.select([B(4), B(4)], [T(4), T(4)], 7.0)  # no gradient
x = T(5); mnp.piecewise(x, [x < 0, x > 1], [lambda v: v * 2, lambda v: -v])  # no gradient
mnp.apply_along_axis(mnp.diag, 1, T(2, 3, 2)), mnp.apply_over_axes(mnp.sum, T(2, 3, 2), (0, 2))
mint.diff(T(3, 3))
mint.nansum(T(3, 3))
mint.cummax(T(2, 3), 1)  # no gradient
mint.allclose(T(2), T(2))  # by value
mint.empty(2, 3), mint.empty_like(T(2))  # random
F.glu(T(2, 4))
F.smooth_l1_loss(T(2, 3), T(2, 3))
mint.cdist(T(2, 3), T(4, 3)), mint.select(T(2, 3), 1, 2), mint.meshgrid(T(2), T(3))  # no gradient

# The original has no CPU kernel for these, or can't run them as a row.
# mint.clone, mint.diag, mint.median: tests/dialects/mindspore/test_mindspore_rarer_names.py
# mint.std_mean, mint.var_mean, mint.norm: tests/dialects/mindspore/test_mindspore_rarer_names.py
# mint.argsort, mint.cummin, mint.take: tests/dialects/mindspore/test_mindspore_rarer_names.py
# mint.scatter_add, mint.normal, mint.bernoulli: tests/dialects/mindspore/test_mindspore_rarer_names.py
# mint.multinomial, mint.randperm, mint.randint: tests/dialects/mindspore/test_mindspore_rarer_names.py
# mint.randint_like, F.hardtanh, F.threshold: tests/dialects/mindspore/test_mindspore_rarer_names.py
# F.kl_div, F.dropout2d, F.conv_transpose2d: tests/dialects/mindspore/test_mindspore_rarer_names.py
# F.avg_pool1d, F.avg_pool3d: tests/dialects/mindspore/test_mindspore_rarer_names.py
# Its results for these change from run to run.
# mnp.fft.hfft, mnp.fft.ihfft: tests/dialects/mindspore/test_mindspore_rarer_names.py
