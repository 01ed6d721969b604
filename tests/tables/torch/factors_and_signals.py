"""Factorizations and their complex gradients, windows, copies of views, masked reductions and rarer functions."""
import torch
from torch import linalg, masked, special
from torch.signal import windows as W

def z(x):
    return torch.view_as_complex(x)

def hermitian(x):
    return z(x) @ z(x).mH + torch.eye(x.shape[-2])

def seeded(function, *args, **named):
    torch.manual_seed(0)
    return function(*args, **named)

def parts(*values):
    return [torch.view_as_real(x.resolve_conj()) if x.is_complex() else x for x in values]

def rebuilt(u, s, v):
    return s, (u * s) @ v.mT

parts(linalg.cholesky(hermitian(T(3, 3, 2))), linalg.pinv(z(T(3, 2, 2))))
values, vectors = linalg.eigh(hermitian(T(3, 3, 2))); parts(values, vectors.abs(), (vectors * values.sin()) @ vectors.mH)
u, s, vh = linalg.svd(z(T(2, 4, 2)), False); parts(s, u @ vh, u.abs())
parts(*linalg.qr(z(T(4, 2, 2))), *linalg.qr(z(T(2, 3, 2))))
values, vectors = linalg.eig(z(T(3, 3, 2))); parts(values.abs().sum(), vectors.abs().sum(-1), linalg.eigvals(T(3, 3)).abs().sum())
linalg.lu(T(2, 4, 3)), linalg.lu(T(2, 4)), linalg.lu_factor_ex(C([[1, 2], [2, 4]])), parts(*linalg.lu(z(T(3, 3, 2))))
factors = linalg.lu_factor(T(3, 3)); factors, linalg.lu_solve(*factors, T(3, 2)), linalg.lu_solve(*factors, T(2, 3), left=False), torch.lu_unpack(*factors)
torch.lu_solve(T(3, 1), *torch.lu(T(3, 3))), linalg.inv_ex(T(2, 2)), linalg.solve_ex(T(2, 2), T(2)), linalg.inv_ex(C([[1, 2], [2, 4]])).info
linalg.tensorinv(T(2, 2, 4)), linalg.tensorsolve(T(4, 2, 2), T(4)), linalg.vander(T(2, 3)), torch.triangular_solve(T(2, 1), T(2, 2), transpose=True)
a, tau = torch.geqrf(T(4, 2)); a, tau, torch.orgqr(a, tau), torch.ormqr(a, tau, T(4, 3), transpose=True)  # no gradient
linalg.householder_product(T(4, 3), U(2))
rebuilt(*seeded(torch.svd_lowrank, T(6, 5), 2)), rebuilt(*seeded(torch.svd_lowrank, T(4, 6), 3, 1)), rebuilt(*seeded(torch.pca_lowrank, T(6, 4), 2))  # loose
parts(seeded(torch.randn, 9, dtype=torch.cfloat), seeded(torch.rand, 2, dtype=torch.cdouble), seeded(torch.randn_like, z(T(3, 2))))  # no gradient
torch.istft(z(T(2, 5, 4, 2)), 8, 2, window=torch.hann_window(8)), torch.istft(z(T(5, 3, 2)), 8, 3, 6, normalized=True, length=5)
parts(torch.istft(z(T(4, 3, 2)), 4, 2, center=False, return_complex=True), torch.istft(z(T(3, 3, 2)), 4, 2, length=9))
parts(torch.fft.hfft2(z(T(2, 3, 2))), torch.fft.hfftn(z(T(2, 3, 2))), torch.fft.ihfft2(T(2, 4)), torch.fft.ihfftn(T(2, 3)))
[f(5, sym=sym) for sym in (True, False) for f in (W.bartlett, W.blackman, W.cosine, W.exponential, W.gaussian, W.hamming, W.hann, W.kaiser, W.nuttall)]
W.general_cosine(4, a=[0.3, 0.7]), W.general_hamming(4, alpha=0.6), W.exponential(4, center=1, sym=False), torch.kaiser_window(5), W.gaussian(1)
x = P(3); special.bessel_j0(x), special.bessel_j1(x), special.bessel_y0(x), special.bessel_y1(x), special.spherical_bessel_j0(x)  # no gradient
x = P(3); special.modified_bessel_k0(x), special.modified_bessel_k1(x), special.scaled_modified_bessel_k0(x), special.scaled_modified_bessel_k1(x)  # no gradient
special.zeta(3, P(2)), torch.mvlgamma(P(2) + 1, 3), torch.frexp(T(4) * 9)
x = T(2, 3); torch.permute_copy(x, (1, 0)), torch.select_copy(x, 1, 2), torch.squeeze_copy(x), torch.t_copy(x), torch.transpose_copy(x, 0, 1), torch.unsqueeze_copy(x, 0)
x = T(2, 3); torch.split_copy(x, 1), torch.split_with_sizes_copy(x, [1, 2], 1), torch.unbind_copy(x), torch.diagonal_copy(x), torch.as_strided_copy(x, (2,), (2,))
x = T(3, 2); torch.view_as_real_copy(torch.view_as_complex_copy(x)), torch.alias_copy(x), torch.expand_copy(x, (2, 3, 2)), torch.narrow_copy(x, 0, 1, 2)  # no gradient
x = T(4); torch.unfold_copy(x, 0, 2, 1), torch.view_copy(x, (2, 2)), torch.detach_copy(x), torch.fill(x, 2), torch.as_strided_scatter(x, T(2), (2,), (2,))  # no gradient
torch.select_scatter(T(2, 3), T(2), 1, 1), torch.slice_scatter(T(2, 4), T(2, 2), -1, 1, None, 2), torch.diagonal_scatter(T(3, 3), T(2), 1)
torch.index_reduce(T(3, 2), 0, I(3, 4), T(4, 2), "mean", include_self=False), torch.put(T(2, 2), I(4, 3), T(3), True)
torch.nonzero_static(B(2, 3), size=7), torch.empty_strided((2, 3), (1, 4)).stride(), torch.empty_permuted((2, 3, 4), (2, 0, 1)).dim_order(), T(1).new_empty_strided((2,), (3,)).stride()  # by value
torch.gradient(T(3, 4)), torch.gradient(T(4), spacing=[P(4).cumsum(0)], edge_order=2), torch.gradient(T(2, 3), spacing=2.0, dim=1, edge_order=2)
torch.constant_pad_nd(T(2), (1, 2), 3), torch.grid_sampler(T(1, 1, 3, 3), T(1, 2, 2, 2), 0, 1, False)
torch.fake_quantize_per_tensor_affine(T(6), 0.3, 2, 0, 5), torch.fake_quantize_per_channel_affine(T(2, 3), C([0.1, 0.4]), J(3, 2), 0, 0, 7)
x, m = T(2, 3), C([[1, 0, 1], [0, 1, 1]], "bool"); [f(x, 1, mask=m) for f in (masked.sum, masked.prod, masked.amax, masked.amin, masked.mean, masked.median, masked.logsumexp, masked.var, masked.std)]
x, m = T(2, 3), C([[1, 0, 1], [0, 1, 1]], "bool"); [f(x, 1, mask=m) for f in (masked.argmax, masked.argmin, masked.cumsum, masked.cumprod, masked.softmax, masked.softmin, masked.log_softmax)]  # no gradient
x, m = T(2, 3), C([[1, 0, 1], [0, 1, 1]], "bool"); masked.norm(x, 3, 1, mask=m), masked.normalize(x, 2, 1, mask=m), masked.logaddexp(x, T(2, 3), input_mask=m)
[f(U(2).clone()) for f in (torch.acos_, torch.asin_, torch.atan_, torch.asinh_, torch.atanh_, torch.arccos_, torch.arcsin_, torch.arctan_, torch.arcsinh_, torch.arctanh_, torch.logit_)]  # no gradient
[f(P(2) + 1) for f in (torch.acosh_, torch.arccosh_, torch.tan_, torch.sinh_, torch.cosh_, torch.sinc_, torch.erf_, torch.erfc_, torch.i0_, torch.exp2_, torch.expm1_, torch.log2_, torch.log10_)]  # no gradient
[f(T(2) * 3) for f in (torch.square_, torch.fix_, torch.frac_, torch.trunc_, torch.negative_, torch.reciprocal_, torch.deg2rad_, torch.rad2deg_, torch.nan_to_num_)], torch.clamp_min_(T(2) * 1, 0), torch.clamp_max_(T(2) * 1, 0)  # no gradient
# torch.sparse_csr_tensor, torch.sparse_csc_tensor, torch.sparse_compressed_tensor, torch.sparse.softmax, torch.sparse.log_softmax, torch.sparse.sampled_addmm: tests/conformance/torch/sparse_graphs.py
# torch.nested.nested_tensor, torch.nested.as_nested_tensor, torch.nested.nested_tensor_from_jagged, torch.nested.narrow, torch.nested.masked_select, torch.nested.to_padded_tensor: tests/conformance/torch/sparse_graphs.py
