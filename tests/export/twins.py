"""One convolutional network in each dialect's own words."""

import numpy as np

from pangrad import nn, ops
from pangrad.dialects import mindspore, nnabla, paddle, tensorflow, torch

IMAGES = np.random.default_rng(0).normal(size=(4, 2, 6, 8)).astype(np.float32)


def _like_pytorch(nn):
    layers = nn.Conv2d(2, 3, 3, padding=1), nn.BatchNorm2d(3), nn.ReLU(), nn.MaxPool2d(2), nn.Flatten()
    return nn.Sequential(*layers, nn.Linear(36, 5), nn.Tanh(), nn.Linear(5, 5))


def _paddle():
    nn = paddle.nn
    layers = nn.Conv2D(2, 3, 3, padding=1), nn.BatchNorm2D(3), nn.ReLU(), nn.MaxPool2D(2), nn.Flatten()
    return nn.Sequential(*layers, nn.Linear(36, 5), nn.Tanh(), nn.Linear(5, 5))


def _mindspore():
    nn = mindspore.nn
    layers = nn.Conv2d(2, 3, 3, has_bias=True), nn.BatchNorm2d(3), nn.ReLU(), nn.MaxPool2d(2, 2), nn.Flatten()
    return nn.SequentialCell(*layers, nn.Dense(36, 5), nn.Tanh(), nn.Dense(5, 5))


def _nnabla():
    F, PF = nnabla.functions, nnabla.parametric_functions

    class Network(nnabla.Module):
        def call(self, x):
            x = PF.batch_normalization(PF.convolution(x, 3, (3, 3), pad=(1, 1)), batch_stat=self.training)
            return PF.affine(F.tanh(PF.affine(F.max_pooling(F.relu(x), (2, 2)), 5, name="first")), 5, name="second")

    model = Network()
    model(nnabla.Variable(IMAGES.shape))
    return model


def keras_cnn(epsilon=1e-5, activation="tanh"):
    keras = tensorflow.keras
    layers = keras.layers
    return keras.Sequential(
        [
            keras.Input((6, 8, 2)),
            layers.Conv2D(3, 3, padding="same", name="convolution"),
            layers.BatchNormalization(epsilon=epsilon, name="norm"),
            layers.ReLU(),
            layers.MaxPooling2D(),
            layers.Flatten(),
            layers.Dense(5, activation, name="first"),
            layers.Dense(5, name="second"),
        ]
    )


CNNS = {
    "native": lambda: _like_pytorch(nn),
    "torch": lambda: _like_pytorch(torch.nn),
    "paddle": _paddle,
    "mindspore": _mindspore,
    "nnabla": _nnabla,
    "keras": keras_cnn,
}


def images_for(dialect, images=IMAGES):
    return np.ascontiguousarray(np.moveaxis(images, 1, -1)) if dialect == "keras" else images


def predict(dialect, model, images):
    """In inference, and as a program in that dialect would do it."""
    if dialect == "keras":
        return model(images_for(dialect, images)).numpy()
    if dialect == "nnabla":
        model.training = False
        y = model(nnabla.Variable.from_numpy_array(images))
        y.forward()
        return y.d.copy()
    if dialect == "mindspore":
        return model.set_train(False)(mindspore.Tensor(images)).asnumpy()
    model.eval()
    x = {"native": ops.asarray, "torch": torch.tensor, "paddle": paddle.to_tensor}[dialect](images)
    return ops.to_numpy(model(x), copy=True)


def randomized(model, seed=0):
    """Every weight and statistic gets values of its own, so that no two can be swapped unnoticed."""
    random = np.random.default_rng(seed)
    with ops.no_grad():
        for name, x in nn.as_module(model).state_dict().items():
            if ops.dtype(x).kind == "f":
                low = 0.01 if "var" in name else -0.5
                ops.write(x, random.uniform(low, 0.5, ops.shape(x)))
    return model
