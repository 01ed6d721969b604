"""Resizing, warping, CTC, seeded initializers, and the classes of errors."""
import warnings

import torch
import torch.nn.functional as F
from torch import nn

warnings.simplefilter("ignore")
torch.manual_seed(1)
IMAGES, GRID = torch.randn(2, 2, 5, 6), torch.randn(2, 3, 4, 2)


def digest(tensor):
    values = tensor.detach().numpy().ravel()
    return f"{sum(value * (place % 7 - 2.5) for place, value in enumerate(values.tolist())) / 10:.3f}"


def report(name, function, *inputs):
    inputs = [x.detach().requires_grad_() for x in inputs]
    y = function(*inputs)
    y.backward(torch.randn(y.shape))
    print(name, tuple(y.shape), digest(y), *(digest(x.grad) for x in inputs))


for mode in ("bilinear", "bicubic"):
    for options in ({"align_corners": True}, {"antialias": True}, {"recompute_scale_factor": True}, {}):
        report(mode, lambda x: F.interpolate(x, scale_factor=(0.5, 1.3), mode=mode, **options), IMAGES)
report("nearest", lambda x: F.interpolate(x, scale_factor=(0.7, 1.3)), IMAGES)
report("linear", lambda x: F.interpolate(x, 9, mode="linear"), IMAGES[0])
report("trilinear", lambda x: F.interpolate(x, (3, 2, 7), mode="trilinear"), IMAGES[None])
for mode, padding, corners in [("bilinear", "zeros", False), ("bilinear", "reflection", True), ("bicubic", "reflection", False)]:
    report(padding, lambda x, grid: F.grid_sample(x, grid, mode, padding, corners), IMAGES, GRID)
report("border", lambda x: F.grid_sample(x, GRID, "nearest", "border"), IMAGES)
report("affine_grid", lambda theta: F.affine_grid(theta, (2, 1, 3, 4)), torch.randn(2, 2, 3))
words = torch.tensor([[1, 1, 2], [3, 2, 0], [1, 2, 3]])
report("ctc", lambda x: F.ctc_loss(x.log_softmax(2), words, (6, 4, 2), (3, 2, 3), zero_infinity=True), torch.randn(6, 3, 4))
report("gumbel", lambda x: F.gumbel_softmax(x, 0.5, hard=True), IMAGES[0, 0])
report("normalize", lambda x: F.normalize(x, 1, 0), IMAGES[0, 0])
report("pdist", F.pdist, IMAGES[0, 0])
report("output_size", lambda x: nn.ConvTranspose2d(2, 1, 3, 2, 1)(x, output_size=(10, 11)), IMAGES)
print(F.adaptive_max_pool2d(IMAGES[0], (2, 4), return_indices=True)[1].tolist(), F.one_hot(torch.tensor([2, 0])))

init = nn.init
for fill in (
    init.orthogonal_, init.xavier_normal_, init.kaiming_uniform_, lambda x: init.trunc_normal_(x, std=2.0),
    lambda x: init.trunc_normal_(x, a=1, b=2), lambda x: init.sparse_(x, 0.4, 1.0), lambda x: init.dirac_(x.view(4, 2, 3), 2),
):
    print(digest(fill(torch.empty(4, 6))), end=" ")

for name, bad in {
    "strided same": lambda: nn.Conv2d(1, 1, 3, 2, "same"),
    "groups": lambda: nn.Conv2d(3, 4, 1, groups=2),
    "rank": lambda: nn.Conv2d(2, 2, 1)(IMAGES[0, 0]),
    "too small": lambda: F.max_pool2d(IMAGES, 9),
    "width": lambda: nn.Linear(3, 2)(IMAGES),
    "dtype": lambda: nn.Linear(6, 2)(IMAGES.double()),
    "norm rank": lambda: nn.BatchNorm1d(2)(IMAGES),
    "norm channels": lambda: nn.BatchNorm2d(3)(IMAGES),
    "norm width": lambda: nn.LayerNorm(3)(IMAGES),
    "id": lambda: nn.Embedding(2, 2)(torch.tensor([2])),
    "rate": lambda: nn.Dropout(1.5),
    "reduction": lambda: F.mse_loss(IMAGES, IMAGES, reduction="average"),
    "no size": lambda: F.interpolate(IMAGES),
    "reflect": lambda: F.pad(IMAGES, (6, 0, 0, 0), "reflect"),
    "fans": lambda: init.xavier_uniform_(torch.empty(3)),
}.items():
    try:
        bad()
    except Exception as error:
        print(name, type(error).__name__)
