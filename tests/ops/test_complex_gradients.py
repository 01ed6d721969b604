"""The gradient of a real loss by a complex tensor is that by its real part, plus i times that by its imaginary part."""

import numpy as np
import pytest

import pangrad as pg
from pangrad import ops
from pangrad.ops import complexes, fft

ELEMENTWISE = [
    ops.abs, ops.real, ops.imag, ops.conj, ops.sign, ops.exp, ops.log, ops.sqrt, ops.sin, ops.tan, ops.tanh, ops.asin,
    ops.acos, ops.atan, ops.asinh, ops.acosh, ops.atanh, ops.sigmoid, ops.square, ops.reciprocal,
]  # fmt: skip
FUNCTIONS = {
    **{function.__name__: function for function in ELEMENTWISE},
    "arithmetic": lambda z: (z * z[0] - 2j) / z.T + z ** z[1] + z**3,
    "with reals": lambda z: ops.real(z) * z + ops.where(ops.real(z) > 0, z, ops.imag(z)),
    "parts": lambda z: complexes.from_pairs(complexes.as_pairs(z) * pg.tensor([2.0, -3.0], dtype=pg.float64)),
    "reductions": lambda z: ops.sum(z, axis=0) * ops.mean(z) + ops.prod(z, axis=1) + ops.cumulative_prod(z, axis=0),
    "moves": lambda z: ops.pad(ops.concat([z.T, ops.real(z)])[[4, 0, 0]], [(1, 0), (0, 1)]),
    "matmul": lambda z: z @ ops.conj(z).T,
    "solve": lambda z: pg.linalg.solve(z, z.T) * pg.linalg.det(z),
    "cholesky": lambda z: pg.linalg.cholesky(z @ ops.conj(z).T),
    "eigh": lambda z: ops.abs(pg.linalg.eigh(z + ops.conj(z).T)[1]),
    "eig": lambda z: ops.abs(pg.linalg.eig(z)[1]) + pg.linalg.eigvals(z),
    "svd": lambda z: ops.matmul(*pg.linalg.svd(z[:2], full_matrices=False)[::2]),
    "qr": lambda z: ops.concat(pg.linalg.qr(z[:, :2])),
    "pinv": lambda z: pg.linalg.pinv(z[:2]),
    "norm": lambda z: pg.linalg.vector_norm(z, axis=0),
    "spectra": lambda z: fft.irfft(fft.fft(z, axis=0), n=5),
    "stft": lambda z: fft.short_time_fft(ops.real(z.reshape(-1)), ops.imag(z[0]), 2, onesided=True),
}


@pytest.mark.parametrize("order", [1, 2])
@pytest.mark.parametrize("name", FUNCTIONS)
def test_against_differences(name, order):
    point, direction = (np.random.default_rng(seed).normal(size=(3, 6)).view(complex) for seed in (0, 1))

    def loss(z, order):
        if order == 1:
            return ops.sum(ops.square(ops.abs(FUNCTIONS[name](z) + (0.5 - 2j))))
        (grad,) = ops.gradients(loss(z, 1), z, create_graph=True)
        return ops.sum(ops.abs(grad))

    def at(values):
        return pg.tensor(values, requires_grad=True)

    z, step = at(point), 1e-6
    (grad,) = ops.gradients(loss(z, order), z)
    change = float(loss(at(point + step * direction), order)) - float(loss(at(point - step * direction), order))
    assert np.vdot(grad.numpy(), direction).real == pytest.approx(change / (2 * step), rel=1e-5)


def test_a_rule_that_holds_only_for_real_numbers_is_refused():
    z = pg.tensor([[2, 1j], [-1j, 2]], requires_grad=True)
    with pytest.raises(pg.UnsupportedError, match="LogDeterminant has no gradient for complex"):
        ops.sum(ops.abs(pg.linalg.slogdet(z)[1])).backward()


def test_a_complex_loss_has_no_implied_gradient():
    with pytest.raises(pg.AutogradError, match="real loss"):
        (pg.tensor(1.0, requires_grad=True) * 1j).backward()
