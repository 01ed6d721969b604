"""Any dialect's model in the native Trainer and the exporter, and on another dialect's data."""

import numpy as np
import onnxruntime
import pytest
from export.twins import CNNS, IMAGES, images_for, keras_cnn, predict, randomized
from PIL import Image

import pangrad
from pangrad import nn, optim
from pangrad.dialects import tensorflow, torch, torchvision
from pangrad.export import to_onnx
from pangrad.train import Trainer

LABELS = np.arange(4)


def trained(model, images, output=None):
    module = nn.as_module(model)
    trainer = Trainer(module, nn.functional.cross_entropy, optim.SGD(module.parameters(), lr=0.1))
    return [epoch["train_loss"] for epoch in trainer.fit([(images, LABELS)], 3, progress=False, output=output)]


@pytest.mark.parametrize("dialect", [name for name in CNNS if name != "native"])
def test_the_trainer_trains_it_as_it_does_a_native_model(dialect, tmp_path):
    native, model = randomized(CNNS["native"]()), CNNS[dialect]()
    pangrad.transfer(native, model, IMAGES)
    before = predict(dialect, model, IMAGES)
    losses = trained(model, images_for(dialect), tmp_path)
    np.testing.assert_allclose(losses, trained(native, IMAGES), rtol=1e-4)
    after = predict(dialect, model, IMAGES)
    assert not np.allclose(after, before, atol=0.01)

    restored = CNNS[dialect]()  # with the running statistics too
    pangrad.train.load_weights(nn.as_module(restored), pangrad.train.folder.RunFolder(tmp_path).weights)
    np.testing.assert_array_equal(predict(dialect, restored, IMAGES), after)


def test_the_trainer_gives_a_model_its_own_dialects_tensors():
    class Flattening(torch.nn.Linear):
        def forward(self, x):
            return super().forward(x.view(x.size(0), -1))

    losses = trained(Flattening(96, 4), IMAGES)
    assert losses[-1] < losses[0] / 2


@pytest.mark.parametrize("dialect", CNNS)
def test_export(dialect):
    model = randomized(CNNS[dialect]())
    session = onnxruntime.InferenceSession(to_onnx(model, images_for(dialect)[:1]).SerializeToString())
    (got,) = session.run(None, {"input": images_for(dialect)})
    np.testing.assert_allclose(got, predict(dialect, model, IMAGES), atol=1e-5)


def test_a_torchvision_loader_feeds_a_keras_model(tmp_path):
    for label in range(2):
        (tmp_path / str(label)).mkdir()
        for number in range(2):
            Image.new("RGB", (8, 6), (200 * label, 30 * number, 0)).save(tmp_path / str(label) / f"{number}.png")
    transform = torchvision.transforms.Compose([torchvision.transforms.ToTensor(), lambda x: x[:2].permute(1, 2, 0)])
    loader = torch.utils.data.DataLoader(torchvision.datasets.ImageFolder(tmp_path, transform), batch_size=4)
    model, keras = keras_cnn(), tensorflow.keras
    images, _ = next(iter(loader))
    np.testing.assert_array_equal(model(images).numpy(), model(images.numpy()).numpy())
    model.compile(keras.optimizers.SGD(0.1), keras.losses.SparseCategoricalCrossentropy(from_logits=True))
    losses = model.fit(loader, epochs=3, verbose=0).history["loss"]
    assert losses[0] > losses[1] > losses[2]
