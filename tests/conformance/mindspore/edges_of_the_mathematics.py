"""Gradients at ties and kinks, floors in losses, integer types, and borders."""

import mindspore as ms
import mindspore.numpy as mnp
import numpy as np
from mindspore import Tensor, mint, nn, ops


def floats(values):
    return Tensor(np.array(values), ms.float32)


def counted(*shape):
    return floats(np.arange(np.prod(shape)).reshape(shape))


def show(name, *results):
    print(name, *(f"{x.dtype} {x.shape} {x.asnumpy().ravel().tolist()}" for x in results))


KINKS, TIED, HOT = [-3, -1, 0, 1, 3, 6], [1, 3, 3], floats([[1, 1]])
for name, function, at in [
    ("clip_by_value", lambda x: ops.clip_by_value(x, -1.0, 1.0), KINKS),
    ("numpy.clip", lambda x: mnp.clip(x, -1, 1), KINKS),
    ("Hardtanh", nn.Hardtanh(), KINKS),
    ("ReLU6", nn.ReLU6(), KINKS),
    ("LeakyReLU", nn.LeakyReLU(), KINKS),
    ("HSwish", nn.HSwish(), KINKS),
    ("selu", ops.selu, [0, 1]),
    ("max", lambda x: ops.max(x, 0)[0], TIED),
    ("amax", lambda x: ops.amax(x, 0), TIED),
    ("BCELoss", lambda p: nn.BCELoss(reduction="none")(p, floats([1, 0, 0, 1])), [0, 1, 0, 1]),
    ("labels that add up to 2", lambda x: nn.SoftmaxCrossEntropyWithLogits()(x, HOT), [[0, 1]]),
    ("KLDivLoss by its labels", lambda y: nn.KLDivLoss()(floats([0.2]), y), [0.3]),
    ("cosine_similarity", lambda x: ops.cosine_similarity(x, floats([[1e-5, 0]])), [[1e-5, 0]]),
]:
    show(name, *ms.value_and_grad(lambda x, function=function: function(x))(floats(at)))

pixels, whole, grid = Tensor([200, 200], ms.uint8), Tensor([5, -5], ms.int32), counted(2, 3)
show("sums", pixels.sum(), pixels.cumsum(0), ops.prod(pixels), ops.ReduceProd()(whole), ops.count_nonzero(whole))
show("integers", Tensor([1, 2]).mean(), ops.RealDiv()(whole, whole - 2), ~whole, ops.clip_by_value(whole, -1.5, 2.5))
show("trunc", ops.div(whole, 2.5, rounding_mode="trunc"), ops.div(whole, whole - 2, rounding_mode="trunc"))
show("types", ops.full((1,), 1.2), Tensor([np.ones(1)]), Tensor([np.int32(1)]), grid.argmin(), ops.bincount(whole[:1]))
print(Tensor([1 + 2j]).dtype)
show("a dim", *grid.max(0), *grid.min(1, True))
show("an axis", grid.max(axis=0), grid.transpose(0, 1), grid.squeeze(0), ops.flatten(grid[0]))
show("indices", grid.take(Tensor([9, -1])), grid.gather(0, Tensor([[1]])))
show("segments", ops.unsorted_segment_sum(grid[1], Tensor([0, -1, 1]), 2))
show("one tensor's global norm", ops.clip_by_global_norm(floats([3, 4])))
show("softmax", mint.nn.Softmax()(counted(2, 1, 2)))

image = counted(1, 1, 2, 2)
show("valid", nn.Conv2dTranspose(1, 1, 2, 3, "valid", weight_init="ones")(image))
show("output_padding", nn.Conv2dTranspose(1, 1, 3, 2, "pad", 1, 1, weight_init="ones")(image))
show("AvgPool3d", nn.AvgPool3d(3, 2, "same")(counted(1, 1, 2, 4, 4)))
show("bicubic", ops.interpolate(image, size=(4, 4), mode="bicubic"))

for name, index in [("slice", slice(0, 2)), ("mask", Tensor([True] * 6)), ("indices", [0, 1]), ("ellipsis", ...)]:
    base = counted(2, 3)
    base.reshape(6)[index] = -1
    show(f"after a write to a view by {name}", base)
base = counted(2, 3)
base[1][base[1] > 3] = -1
base[0].asnumpy()[0] = 9
show("after writes to subscripts", base)
weight = ms.Parameter(counted(3))
view = weight[:2]
weight.set_data(counted(3) + 1)
show("a view from before set_data", view)
