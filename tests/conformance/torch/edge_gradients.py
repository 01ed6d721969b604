"""Values and gradients at zero, at ties, on bounds, and where a value is masked."""

from math import inf, nan

import torch
import torch.distributions as D
import torch.nn.functional as F

t = torch.tensor


def show(name, function, *values):
    leaves = [t(value, requires_grad=True) for value in values]
    result = function(*leaves)
    result.sum().backward()
    rounded = [
        [float(f"{x:.4g}") + 0.0 for x in part.flatten().tolist()] for part in (result, *(x.grad for x in leaves))
    ]
    print(name, *rounded)


line, points = [0.0, 1.0, 2.0, -1.0, 0.5], [[1.0, 2.0], [0.0, 0.0], [1.0, 1.0], [0.0, 0.0]]
show("clamp to numbers", lambda x: x.clamp(0, 1), [*line, nan])
show("clamp to a tensor", lambda x, low: x.clamp(min=low), line, 0.0)
show("clamp to tensors", lambda x, low, high: x.clamp(low, high), line, 0.0, 1.0)
show("clamp to NaN", lambda x: x.clamp(max=nan), line)
show("fmax", torch.fmax, [1.0, 0.0], [1.0, 3.0])
show("atan2", torch.atan2, [0.0, 1.0], [0.0, 1.0])
show("angle", torch.angle, [0.0, -0.0, -2.0])
show("logit", torch.logit, [0.0, 1.0, 2.0, 0.5])
show("entr", torch.special.entr, [0.0, 0.5])
show("xlogy", lambda x: torch.xlogy(t([0.0, 2.0]), t([inf, 2.0])) + x, 0.0)
show("truncated quotient", lambda a, b: torch.div(a, b, rounding_mode="trunc"), [1.0, 7.0], [0.0, 2.0])
show("ldexp", lambda x: torch.ldexp(t([1e-30]), t([130])) * x, 1.0)
show("prod", torch.prod, [0.0, 1e30, 1e30, 0.0])
show("median", torch.median, [2.0, 2.0, 1.0, 5.0, 2.0])
show("quantile", torch.quantile, [1.0, 4.0, 2.0], [0.25, 0.8])
for p in (0.5, 1, 3, inf):
    show(f"normalize {p}", lambda x, p=p: F.normalize(x, p, 0), [0.0, 2.0, 3.0])
    show(f"pdist {p}", lambda x, p=p: F.pdist(x, p), points)
show("cdist", lambda x: torch.cdist(x, t([[1.0, 1.0]]), inf), points)
show("short vectors' cosine", lambda x: F.cosine_similarity(x, t([1.0, 2.0, 3.0]), 0), [1e-9, 2e-9, 0.0])
show("cosine loss", lambda x: F.cosine_embedding_loss(x, t([[1.0, 1.0]] * 2), t([1, 1])), [[0.0, 0.0], [1e-7, 0.0]])
show("hinge on its kink", lambda x: F.margin_ranking_loss(x, t([0.0, 1.0]), t([1, -1])), [0.0, 1.0])
show("a masked class", lambda x: F.multi_margin_loss(x, t([1])), [[0.5, 1.0, -inf]])
show("lp_pool", lambda x: F.lp_pool1d(x, inf, 2), [[1.0, -2.0, -1.0, 3.0]])
show("bag of ties", lambda w: F.embedding_bag(t([[0, 0, 1]]), w, mode="max"), [[1.0, 1.0], [1.0, 0.0]])
show("index_fill", lambda x, value: x.index_fill(0, t([0, 0, 2]), value), line, 7.0)
show("reflect and crop", lambda x: F.pad(x, (-3, 3), "reflect"), [[line]])
show("hermitian", lambda a: torch.linalg.pinv(a, hermitian=True), [[3.0, 5.0], [1.0, 2.0]])
show("geometric", lambda p: D.Geometric(p).log_prob(t([0.0, 3.0])), [1.0, 1e-9])
show("exponential", lambda x: D.Exponential(2.0).cdf(x), [0.0, 1.0])
show("student", lambda df: D.StudentT(df).variance[1], [2.0, 3.0])
show("huber at infinity", lambda x: F.huber_loss(x, t([0.0])), [inf])
for name, function in {
    "bce": lambda x: F.binary_cross_entropy(x / 4 + 0.1, t([1.0, 0.0, 0.5])),
    "cumprod": lambda x: x.cumprod(0).sum(),
    "pinv": lambda x: torch.linalg.pinv((x + 1).diag()).sum(),
}.items():
    show(f"{name}, twice", lambda x, f=function: torch.autograd.grad(f(x), x, create_graph=True)[0], [0.0, 0.0, 2.0])
squashed = D.SigmoidTransform()
show(
    "sigmoid's ends", lambda x: D.TransformedDistribution(D.Normal(x, 1), squashed).log_prob(t([1.0, 0.0])), [0.0, 1.0]
)
torch.manual_seed(0)
show("rrelu", lambda x: F.rrelu(x, training=True), [-1.0, 1.0, -1.0])
stretched = D.TransformedDistribution(D.Normal(0.0, 1.0), D.AffineTransform(t([0.0, 0.0]), 2))
print(stretched.batch_shape, len(stretched.sample().unique()))
far = torch.rand(300, 64) + 100
print(torch.cdist(far, far, compute_mode="donot_use_mm_for_euclid_dist").diagonal().max().item())
print(F.interpolate(t([[[line]]]), scale_factor=1.1, mode="bicubic").round(decimals=3))
