"""Data for the dialects' programs, and the weights that two steps on its global batches of 8 must end with."""

import numpy as np

rng = np.random.default_rng(0)
X, Y = (rng.normal(size=(16, width)).astype(np.float32) for width in (3, 1))
START, RATE = np.full((3, 1), 0.5, np.float32), 0.1


def check(weights):
    expected = START
    for x, y in zip(np.split(X, 2), np.split(Y, 2), strict=True):
        expected = expected - RATE * 2 * x.T @ (x @ expected - y) / len(x)
    np.testing.assert_allclose(np.reshape(weights, (3, 1)), expected, atol=1e-5)
