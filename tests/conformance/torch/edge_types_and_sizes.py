"""16-bit floats, integers at their bounds, empty and scalar inputs, and arguments that must be refused."""

from math import inf, nan

import torch
import torch.distributions as D
import torch.nn.functional as F

t, first = torch.tensor, torch.tensor([True, False])
half, byte, whole = t([300.0, 400.0]).half(), t([200, 5], dtype=torch.uint8), t([3, -3])
many, zeros, row = torch.ones(5000).half(), torch.zeros(5000).long(), t([1.0, 2.0, 3.0])

CASES = {
    "distance": lambda: F.pairwise_distance(half, half * 0),
    "3-norm": lambda: F.normalize(half, 3, 0).float().round(decimals=2),
    "std": lambda: t([0.0, 1000.0] * 10).half().std(),
    "round": lambda: half.round(decimals=3),
    "scatter_add": lambda: half.scatter_add(0, zeros, many),
    "bag": lambda: F.embedding_bag(zeros[None], half[None] / 100),
    "addmm": lambda: torch.addmm(half[:1], half[None], half[:, None], alpha=0.125),
    "fill_": lambda: half.clone().fill_(1e9),
    "fill_ with infinity": lambda: half.clone().fill_(-inf),
    "masked_fill by a tensor": lambda: half.masked_fill(first, t(-1e9)),
    "index_fill": lambda: half.index_fill(0, t([0]), 1e9),
    "scatter": lambda: byte.scatter(0, t([0]), 300),
    "pad": lambda: F.pad(half, (1, 1), value=-1e9),
    "clamp": lambda: half.clamp(max=1e9),
    "where": lambda: torch.where(first, byte, 300),
    "masked_fill by a wide tensor": lambda: byte.masked_fill(first, t(300)),
    "bicubic bytes": lambda: F.interpolate((torch.eye(3) * 255).byte()[None, None], (2, 4), mode="bicubic"),
    "too many weights": lambda: F.binary_cross_entropy(row / 4, row / 4, row[:, None]),
    "all bits": lambda: byte.masked_fill(first, -1),
    "NaN for an integer": lambda: whole.masked_fill(first, nan),
    "alpha": lambda: byte.add(byte, alpha=300),
    "a fraction for alpha": lambda: whole.add(whole, alpha=0.5),
    "negative power": lambda: whole**-1,
    "hardtanh": lambda: F.hardtanh(whole),
    "hardtanh's bound": lambda: F.hardtanh(byte, 0, 300),
    "threshold": lambda: F.threshold(whole, 0.5, 1.5),
    "avg_pool": lambda: F.avg_pool2d(torch.stack([torch.ones(7, 7), -torch.eye(7) * 9]).long(), 7),
    "logsumexp": lambda: t([-(2**63), 2**63 - 1]).logsumexp(0),
    "any": lambda: byte.any(),
    "any over no axis": lambda: first.any(()),
    "diff": lambda: first.diff(),
    "no diff": lambda: row.diff(0, prepend=row),
    "numbers' quotient": lambda: torch.div(-7, 2, rounding_mode="trunc"),
    "bucketize": lambda: torch.bucketize(0.1, t([0.1, 0.2]), right=True),
    "isclose": lambda: torch.isclose(t([2**60]), t([2**60 + 1]), 0, 0),
    "empty median": lambda: row[:0].median(),
    "empty histc": lambda: row[:0].histc(2),
    "empty rank": lambda: torch.linalg.matrix_rank(torch.zeros(0, 0)),
    "empty sample": lambda: D.Categorical(torch.ones(0, 3)).sample(),
    "scalar topk": lambda: t(3.0).topk(0).values,
    "scalar gather": lambda: t(3.0).gather(0, t([0])),
    "scalar index_add": lambda: t(3.0).index_add(0, t([0]), t(1.0)),
    "amax beside NaN": lambda: row.scatter_reduce(0, t([0, 1]), t([nan, 1.0]), "amax", include_self=False),
    "too few slices": lambda: row.index_add(0, t([0, 1]), t([1.0])),
    "slices of another type": lambda: whole.index_copy(0, t([0]), t([1.5])),
    "negative variance": lambda: F.gaussian_nll_loss(row, row, -row),
    "ignored probabilities": lambda: F.cross_entropy(row[None], row[None], ignore_index=1),
    "a column of signs": lambda: F.margin_ranking_loss(row, row, row[:, None]),
    "a value to reflect": lambda: F.pad(row[None], (1, 1), "reflect", 2),
    "negative unpooling": lambda: F.max_unpool1d(row[None], t([[0, 2, -1]]), 2),
    "cholesky of NaN": lambda: torch.linalg.cholesky(t([[nan]])),
    "order of the NaN": lambda: torch.linalg.cholesky_ex(t([[1, 0], [0, nan]])).info,
    "uneven means": lambda: F.avg_pool1d(half[None] * 150, 3, 1, 1, count_include_pad=False),
    "a fraction past the bound": lambda: byte.masked_fill(first, 255.5),
    "addmm's old order": lambda: torch.addmm(3, torch.eye(1), 2, torch.eye(1), torch.eye(1)),
    "irfftn": lambda: torch.fft.irfftn(torch.fft.rfftn(torch.ones(2, 4)), s=(2, -1)),
    "sparse addmm": lambda: torch.sparse.addmm(t([[nan]]), t([[2.0]]).to_sparse(), t([[3.0]]), beta=0),
    "too short an event": lambda: D.Dirichlet(row).log_prob(t([1.0])),
    "two hot": lambda: D.OneHotCategorical(row).log_prob(t([1.0, 1.0, 0.0])),
    "full scale_tril": lambda: D.MultivariateNormal(row, scale_tril=torch.ones(3, 3)),
}
for name, case in CASES.items():
    try:
        print(name, repr(case()))
    except (RuntimeError, ValueError, IndexError):
        print(name, "raises")

norm = torch.nn.BatchNorm1d(2)
norm(torch.zeros(0, 2))
print(norm.num_batches_tracked)
