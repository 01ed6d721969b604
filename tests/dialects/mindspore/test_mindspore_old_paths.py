from operator import attrgetter

import pytest

from pangrad.dialects import mindspore as ms


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("dataset.transforms.c_transforms.TypeCast", "dataset.transforms.TypeCast"),
        ("dataset.transforms.vision.c_transforms.Resize", "dataset.vision.Resize"),
        ("dataset.vision.c_transforms.Rescale", "dataset.vision.Rescale"),
        ("dataset.vision.py_transforms.ToTensor", "dataset.vision.ToTensor"),
        ("nn.loss.loss._Loss", "nn.LossBase"),
        ("nn.optim.momentum.Momentum", "nn.Momentum"),
        ("nn.metrics.Accuracy", "train.Accuracy"),
        ("ops.operations.Reshape", "ops.Reshape"),
        ("common.tensor.Tensor", "Tensor"),
        ("common.dtype.float32", "float32"),
        ("ms_function", "jit"),
    ],
)
def test_an_old_path_gives_the_same_object(old, new):
    assert attrgetter(old)(ms) is attrgetter(new)(ms)
