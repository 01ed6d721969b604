import numpy as np
import pytest

import pangrad
from pangrad import nn
from pangrad.train import Architecture, register_model
from pangrad.train.registry import MODELS


def test_layers_come_back_from_json():
    block = nn.Sequential(
        nn.Conv2d(1, 2, (3, 1), padding="same", bias=False), nn.BatchNorm2d(2, 0.1), nn.LeakyReLU(0.3)
    )
    model = nn.Sequential(
        block, nn.MaxPool2d(2, ceil_mode=True), nn.Flatten(), nn.Dropout(0.1), nn.Linear(18, 3)
    ).eval()
    rebuilt = Architecture.from_json(Architecture.of(model).to_json()).build().eval()
    rebuilt.load_state_dict(model.state_dict())
    x = pangrad.random.normal((2, 1, 5, 5))
    with pangrad.no_grad():
        np.testing.assert_array_equal(rebuilt(x), model(x))


@pytest.mark.parametrize("name", ["convnet", "lenet5", "resnet20"])
def test_registered_models_come_back_from_json(name):
    text = Architecture(name, {"num_classes": 7, "input_shape": (3, 32, 32)}).to_json()
    *_, last_bias = Architecture.from_json(text).build().parameters()
    assert last_bias.shape == (7,)


def test_what_json_cannot_hold_is_refused():
    class Mine(nn.Linear): ...

    shared = nn.Linear(2, 2)
    for model in (nn.Sequential(Mine(2, 2)), nn.Sequential(shared, shared)):
        with pytest.raises(pangrad.UnsupportedError, match="register_model"):
            Architecture.of(model)


@pytest.mark.parametrize("text", ["{", '{"version": 2}', '{"version": 1, "name": "nn.init"}', "[" * 100_000], ids=len)
def test_bad_json_builds_nothing(text):
    with pytest.raises(pangrad.PangradError):
        Architecture.from_json(text).build()


def test_a_name_cannot_be_taken_twice():
    with pytest.raises(ValueError, match="already registered"):
        register_model("convnet")(lambda: None)
    assert MODELS["convnet"].__name__ == "convnet"
