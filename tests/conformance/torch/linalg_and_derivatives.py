"""Linear algebra, Fourier transforms, special functions, and derivatives of whole functions."""

from math import inf, nan

import numpy as np
import torch
import torch.autograd.functional as A
import torch.linalg as L

x = torch.tensor([[0.25, -0.5, 0.75], [0.9, 0.1, -0.3]])
y = torch.tensor([[1.5, 0.2, -0.7], [-1.1, 0.6, 2.0]])
s = torch.tensor([[4.0, 1.0, 0.5], [1.0, 3.0, 0.2], [0.5, 0.2, 2.0]])
n = torch.arange(6).view(2, 3)
w = x.clone().requires_grad_()


def slope(function, point):
    point = point.double().requires_grad_()
    result = function(point)
    weights = torch.arange(1, result.numel() + 1).view(result.shape)
    return torch.autograd.grad((result * weights).sum(), point)[0].float()


print(x.norm())
print(x.norm(1, 1))
print(x.norm(inf))
print(x.norm("nuc"))
print(x.renorm(2, 0, 1))
print(x.dist(y, 3))
print(torch.linalg.norm(x, 1))
print(torch.linalg.norm(x, axis=1))
print(torch.linalg.matrix_norm(x, 2))
print(x.mv(y[0]))
print(x[0].dot(y[0]))
print(x[0].outer(y[:, 0]))
print(torch.addmm(y, x, s, beta=2, alpha=0.5))
print(torch.baddbmm(y[None], x[None], s[None]))
print(torch.tensordot(x, y))
print(x.inner(y))
print(x.cross(y, dim=1))
print(s.trace())
print(s.inverse())
print(s.det())
print(s.logdet())
print(L.slogdet(s))
print(L.cholesky(s))
print(L.solve(s, x[0]))
print(L.eigvalsh(s))
print(L.svdvals(x))
print(L.pinv(x))
print(L.matrix_rank(x))
print(L.matrix_power(s, -2))
print((s / 3).matrix_exp())
print(L.qr(x.T))
print(L.cond(s))
print(L.lstsq(x.T, y.T).solution)
print(L.solve_triangular(s, x.T, upper=True, unitriangular=True))
print(x.T.cholesky_solve(L.cholesky(s)))
print(L.cholesky_ex(s - 3).info)
print(L.eigvals(s).real.sort().values)
print(torch.fft.fft(x))
print(torch.fft.irfft(torch.fft.rfft(x), 3))
print(torch.fft.fft2(x).abs())
print(torch.fft.fftshift(torch.fft.fftfreq(5)))
print(torch.view_as_real(torch.polar(x.abs(), y))[0])
print(torch.tensor([1 + 2j, 3j]).angle())
print(torch.tensor([1 + 2j, -3j]))
print(
    [
        slope(f, s + x[0] / 4)
        for f in (
            torch.inverse,
            torch.det,
            torch.logdet,
            L.cholesky,
            L.eigvalsh,
            lambda a: L.eigh(a)[1] ** 2,
            torch.matrix_exp,
            lambda a: L.solve(a, a[0] ** 2),
        )
    ]
)
print(
    [
        slope(f, x)
        for f in (
            torch.lgamma,
            torch.erfinv,
            torch.i0,
            torch.digamma,
            torch.sinc,
            lambda a: a.quantile(0.3, 1),
            lambda a: a.cummax(1)[0],
            lambda a: torch.cdist(a, a),
            lambda a: a.norm(3),
            lambda a: a.logcumsumexp(1),
            lambda a: a.diag_embed(),
        )
    ]
)
print(A.hessian(lambda t: (t**3).sum() * t[0], x[0]))
print(A.jvp(torch.sin, x, y))
print(A.vjp(torch.cos, x, y))
print(A.hvp(lambda t: (t**3).sum(), x, y))
print(torch.autograd.gradcheck(torch.tanh, w.double().detach().requires_grad_()))
print(torch.autograd.gradgradcheck(torch.sin, (w.double().detach().requires_grad_(),)))
print(torch.vmap(torch.dot)(x, y))
print(torch.func.grad(torch.func.grad(torch.sin))(x[0, 0]))
print(torch.vmap(torch.func.grad(lambda p, t: (p["a"] * t).sum() ** 2), in_dims=(None, 0))({"a": x[0]}, y))
