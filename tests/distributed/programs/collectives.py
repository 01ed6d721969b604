"""Run on three ranks."""

import os

import numpy as np

import pangrad
from pangrad import distributed, nn

rank, size = distributed.rank(), distributed.size()
assert (size, os.environ["RANK"], os.environ["WORLD_SIZE"]) == (3, str(rank), "3")
assert pangrad.get_num_threads() <= max(os.cpu_count() // 3, 1) or "PANGRAD_THREADS" in os.environ
rng = np.random.default_rng(0)
values, weights = rng.normal(size=(2, size, 2, 4))


def check(got, want, tolerance=1e-6):
    np.testing.assert_allclose(np.asarray(got, np.float64), want, atol=tolerance)


# Each with what it gives a rank, as a function of all ranks' values.
CASES = [
    *[(lambda x, n=n: distributed.all_reduce(x, n), lambda v, n=n: getattr(v, n)(0)) for n in ("sum", "mean", "prod")],
    *[(lambda x, n=n: distributed.all_reduce(x, n), lambda v, n=n: getattr(v, n)(0)) for n in ("min", "max")],
    (lambda x: distributed.broadcast(x, 1), lambda v: v[1]),
    (lambda x: distributed.all_gather(x)[2], lambda v: v[2]),
]
for collective, reference in CASES:
    x = pangrad.tensor(values[rank], requires_grad=True)
    y = pangrad.jit(lambda x, collective=collective: collective((x * 1).T).T * 1)(x)
    check(y.detach(), reference(values))
    (y * pangrad.tensor(weights[rank])).sum().backward()
    step = np.zeros_like(values)
    step[rank] = 1e-6 * rng.normal(size=(2, 4))
    change = ((reference(values + step) - reference(values - step)) * weights).sum() / 2
    check((np.asarray(x.grad) * step[rank]).sum(), change, 1e-12)

for dtype in (pangrad.bfloat16, pangrad.float16, pangrad.int16, pangrad.uint8):
    total = distributed.all_reduce(pangrad.tensor(rank + 1, dtype=dtype))
    assert (total.dtype, total.item()) == (dtype, 6)
assert distributed.all_reduce(pangrad.tensor([rank == 1, False]), "max").tolist() == [True, False]
assert distributed.all_gather(pangrad.zeros((0, 2))).shape == (3, 0, 2)

pair = distributed.world().subgroup([0, 2])
assert pair is None if rank == 1 else distributed.all_reduce(pangrad.tensor(rank), group=pair).item() == 2

# A gradient that only one rank has is averaged with zeros, and one that none has stays None.
partly, never = (pangrad.zeros(2).requires_grad_() for _ in range(2))
if rank == 2:
    (partly * 3).sum().backward()
distributed.reduce_gradients([partly, never])
assert partly.grad.tolist() == [1, 1] and never.grad is None

# Uneven shares of a batch that lies far from zero.
batch, pull = (rng.normal(size=(6, 2, 3)).astype(np.float32) + shift for shift in (100, 0))
rows = [slice(0, 1), slice(1, 3), slice(3, 6)][rank]
alone, together = nn.BatchNorm1d(2), nn.BatchNorm1d(2)
whole, share = pangrad.tensor(batch, requires_grad=True), pangrad.tensor(batch[rows], requires_grad=True)
(alone(whole) * pangrad.tensor(pull)).sum().backward()
with distributed.synchronized_batch_norm():
    (together(share) * pangrad.tensor(pull[rows])).sum().backward()
distributed.reduce_gradients(together.parameters(), "sum")
check(share.grad, np.asarray(whole.grad)[rows], 1e-3)
check(together.weight.grad, alone.weight.grad, 1e-3)
check(together.running_var, alone.running_var, 1e-4)
print("checked")
