import json
from pathlib import Path

import numpy as np
import onnxruntime
import pytest
from PIL import Image

import pangrad
from pangrad.train import Run
from pangrad.train.models import convnet

pytestmark = pytest.mark.usefixtures("no_pictures")


@pytest.fixture
def published(tmp_path):
    """A folder as a model hub has it, with weights for 1000 classes."""
    (tmp_path / "published").mkdir()
    pangrad.save(convnet(1000, (3, 8, 8)).state_dict(), tmp_path / "published" / "model.safetensors")
    return tmp_path / "published"


def train(command, photos, *options):
    return command("train", "--data", photos, "--output", photos.parent / "run", "--set", "image_size=8", *options)


def test_fine_tune_grey_photos_then_export(command, photos, published, tmp_path):
    paths = sorted(photos.glob("*/*.png"))
    for path in paths:
        with Image.open(path) as image:
            image.convert("L").resize((8, 8)).save(path)
    options = ("--pretrained", published, "--epochs", 1, "--set", "learning_rate=1e-6")
    assert f"Starting from {published}" in train(command, photos, *options).out
    run = Run(tmp_path / "run")
    first = pangrad.load(published / "model.safetensors")["0.weight"]
    np.testing.assert_allclose(run.model.state_dict()["0.weight"].numpy(), first.numpy(), atol=1e-4)
    assert "pretrained was" in train(command, photos, "--hparams", "fine_tune", *options[2:]).err

    assert "images (batch, 3, 8, 8)" in command("export", tmp_path / "run", tmp_path / "model.onnx").out
    session = onnxruntime.InferenceSession(tmp_path / "model.onnx")
    assert json.loads(session.get_modelmeta().custom_metadata_map["classes"]) == run.classes
    images = np.stack([np.asarray(Image.open(path).convert("RGB"), np.float32) / 255 for path in paths])
    (logits,) = session.run(["logits"], {"images": images.transpose(0, 3, 1, 2)})
    np.testing.assert_allclose(pangrad.softmax(pangrad.tensor(logits)).numpy(), run.predict(paths), atol=1e-5)


def test_the_documented_recipe_gives_the_predictions(command, photos, tmp_path, monkeypatch):
    train(command, photos, "--epochs", 1)
    command("export", tmp_path / "run", tmp_path / "flowers.onnx")
    monkeypatch.chdir(tmp_path)
    pixels = np.random.default_rng(0).integers(0, 256, (31, 20, 4), np.uint8)
    clear, turned = Image.fromarray(pixels), Image.Exif()
    turned[0x0112] = 6
    clear.convert("RGB").save("new.jpg", exif=turned)
    clear.convert("CMYK").save("new.cmyk.jpg")
    clear.save("new.png")
    clear.save("new.gif")
    Image.fromarray(pixels[..., 0].astype(np.uint16) * 250).save("new.deep.png")
    page = (Path(__file__).parents[2] / "docs/guides/serve.md").read_text("utf-8")
    recipe, paths = {}, sorted(tmp_path.glob("new.*"))
    exec(page.split("```python")[1].split("```")[0], recipe)
    (logits,) = recipe["session"].run(None, {"images": np.stack([*map(recipe["prepare"], paths)])})
    np.testing.assert_allclose(pangrad.softmax(pangrad.tensor(logits)).numpy(), Run("run").predict(paths), atol=1e-5)


def test_refusals(command, photos, published, tmp_path):
    assert "resnet18 and resnet50, not for convnet" in train(command, photos, "--pretrained").err
    wider = train(command, photos, "--pretrained", published, "--set", "model.width=4")
    assert "0.weight is (16, 3, 3, 3) there, and (4, 3, 3, 3) in the model" in wider.err
    assert "must end in .onnx" in command("export", tmp_path / "run", tmp_path / "run" / "run.json").err
    assert "not a run" in command("export", photos, tmp_path / "model.onnx").err
