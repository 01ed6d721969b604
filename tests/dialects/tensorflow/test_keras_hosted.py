"""A Keras model under the native Trainer and optimizers learns as it does under `fit`."""

import numpy as np
import pytest

import pangrad
from pangrad import nn, optim
from pangrad.dialects.tensorflow import keras
from pangrad.train import Trainer

X, Y = np.float32([[1, 2], [3, -1], [0, 1]]), np.float32([[-4], [9], [1]])


def regularized():
    options = {"kernel_regularizer": "l1_l2", "activity_regularizer": "l2", "kernel_constraint": "non_neg"}
    return keras.Sequential([keras.layers.Dense(1, kernel_initializer="ones", input_shape=(2,), **options)])


def by_trainer(module):
    Trainer(module, nn.functional.mse_loss, optim.SGD(module.parameters(), lr=0.1)).fit([(X, Y)], 3, progress=False)


def by_hand(module):
    optimizer = optim.SGD(module.parameters(), lr=0.1)
    for _ in range(3):
        optimizer.zero_grad()
        loss = nn.functional.mse_loss(module(pangrad.tensor(X)), pangrad.tensor(Y))
        pangrad.ops.backward(pangrad.ops.add(loss, module.penalty()))
        optimizer.step()


@pytest.mark.parametrize("train", [by_trainer, lambda module: by_trainer(nn.Sequential(module)), by_hand])
def test_regularizers_and_constraints_apply(train):
    hosted, fitted = regularized(), regularized()
    fitted.compile(keras.optimizers.SGD(0.1), "mse")
    fitted.fit(X, Y, epochs=3, shuffle=False, verbose=0)
    train(nn.as_module(hosted))
    assert fitted.get_weights()[0].min() == 0
    for got, wanted in zip(hosted.get_weights(), fitted.get_weights(), strict=True):
        np.testing.assert_allclose(got, wanted, atol=1e-5)


def test_another_model_of_the_process_resumes_a_run_with_adam(tmp_path):
    def trained(epochs, output=None):
        layers = [keras.layers.Dense(units, kernel_initializer="ones") for units in (2, 1)]
        module = nn.as_module(model := keras.Sequential([keras.Input((2,)), *layers]))
        trainer = Trainer(module, nn.functional.mse_loss, optim.Adam(module.parameters(), lr=0.1))
        trainer.fit([(X, Y)], epochs, progress=False, output=output)
        return model(X)

    trained(2, tmp_path)
    np.testing.assert_allclose(trained(4, tmp_path), trained(4), rtol=1e-6)
