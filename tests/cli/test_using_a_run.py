"""After training: mistakes, predictions for spreadsheets and programs, and more epochs."""

import csv
import io
import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from matplotlib import font_manager
from PIL import Image

import pangrad
from pangrad.train import Run, photos_under, pictures
from pangrad.train.models import convnet
from pangrad.train.verdicts import Verdicts

FILES = Path(__file__).parent / "files"


def train(command, photos, *options, run="run"):
    result = command("train", "--data", photos, "--output", photos.parent / run, "--set", "image_size=8", *options)
    assert result.status == 0, result.err
    return photos.parent / run


def test_mistakes_and_csv(command, photos):
    (photos / "red").rename(photos / "=red")
    run = train(command, photos, "--epochs", 6, "--set", "batch_size=4")
    wrong = (photos / "=red/photo 3.png").rename(photos / "緑/@moved, twice.png")
    result = command("evaluate", run, "--data", photos)
    assert "trained on 24 of these 30" in result.err and "lists the 1 mistakes" in result.out
    (row,) = csv.DictReader((run / "mistakes.csv").read_text("utf-8").splitlines())
    assert float(row.pop("probability")) == pytest.approx(Run(run).predict(wrong).max(), abs=1e-5)
    assert row == {"image": str(wrong), "label": "緑", "predicted": "'=red"}
    assert Image.open(run / "mistakes.png").width > 100

    (row,) = csv.DictReader(io.StringIO(command("predict", run, wrong, "--csv").out))
    assert list(row) == ["image", "class", "probability"] and row["class"] == "'=red"
    assert "no weights to quantize" in command("predict", run, wrong, "--int8").err
    wrong.unlink()
    assert "no mistakes" in command("evaluate", run, "--data", photos).out and not (run / "mistakes.png").exists()


@pytest.mark.usefixtures("no_pictures")
def test_predict_takes_images_in_any_form(command, photos):
    run, path = Run(train(command, photos, "--epochs", 1)), photos / "red/photo 0.png"
    image, wanted = Image.open(path), run.predict(photos / "red")
    pixels = np.asarray(image)
    assert len(wanted) == 10 and photos_under(photos / "red")[0] == str(path)
    forms = [path, str(path), path.read_bytes(), image, pixels, pixels / 255, pangrad.tensor(pixels.transpose(2, 0, 1))]
    for suffix in ("tga", "pcx", "jp2", "sgi", "qoi", "dds"):
        image.save(photos / f"other.{suffix}")
        forms.append(photos / f"other.{suffix}")
    for found in (*map(run.predict, forms), run.predict(forms), run.predict(np.stack([pixels] * 2))):
        np.testing.assert_allclose(found, np.broadcast_to(wanted[0], found.shape), atol=1e-5)
    for form in (io.BytesIO(path.read_bytes()), pixels.astype(np.uint16) * 257):
        np.testing.assert_allclose(run.predict(form), wanted[:1], atol=1e-5)
    greys = np.stack([pixels[..., 0]] * 5)
    np.testing.assert_array_equal(run.predict(pangrad.tensor(greys)), run.predict(list(greys)))
    for bad, cause in [(pangrad.tensor(pixels), "channels come before"), (pixels[:0], "no pixels")]:
        with pytest.raises(pangrad.ShapeError, match=cause):
            run.predict(bad)
    assert str(photos / "other.tga") in photos_under(photos)
    image.save(photos / "program.png", "EPS")
    for bad, cause in [(pixels * 1.0, "from 0 to 1"), (pixels.T, "channels first"), (photos / "program.png", "format")]:
        with pytest.raises(pangrad.DataError, match=cause):
            run.predict(bad)


@pytest.mark.usefixtures("no_pictures")
def test_predict_with_8_bit_weights(command, photos):
    run = train(command, photos, "--epochs", 1, "--model", "mlp")
    full, short = (json.loads(command("predict", run, photos, "--json", *more).out) for more in ([], ["--int8"]))
    assert 0 < max(abs(a["probability"] - b["probability"]) for a, b in zip(full, short, strict=True)) < 0.01


@pytest.mark.usefixtures("no_pictures")
def test_more_epochs_extend_a_tidy_run(command, photos):
    run = train(command, photos, "--epochs", 2)
    first = (run / "metrics.jsonl").read_text()
    assert not (run / "checkpoints").exists()
    assert (run / "ending.safetensors").stat().st_size < 16_000
    train(command, photos, "--epochs", 4)
    weights, lines = (run / "model.safetensors").read_bytes(), (run / "metrics.jsonl").read_text()
    assert lines.startswith(first) and len(lines.splitlines()) == 4
    assert (train(command, photos, "--epochs", 4) / "model.safetensors").read_bytes() == weights
    assert "epochs was 4" in command("train", "--data", photos, "--output", run, "--epochs", 3).err
    (run / "ending.safetensors").unlink()
    again = command("train", "--data", photos, "--output", run, "--set", "image_size=8", "--epochs", 5)
    assert "--warm-start" in again.err and (run / "model.safetensors").read_bytes() == weights

    constant = ("--set", "schedule=constant", "--epochs")
    train(command, photos, *constant, 1, run="steps")
    stepped, whole = (train(command, photos, *constant, 3, run=name) for name in ("steps", "whole"))
    assert (stepped / "model.safetensors").read_bytes() == (whole / "model.safetensors").read_bytes()


@pytest.mark.usefixtures("no_pictures")
@pytest.mark.parametrize("version", [2, 3])
def test_stored_runs_go_on(command, tmp_path, version):
    run = shutil.copytree(FILES / f"photos_v{version}", tmp_path / "run")
    options = ("--set", "image_size=4", "--set", "model.width=1", "--epochs", 2)
    assert "epoch 2/2" in command("train", "--data", FILES / "photos_v1/photos", "--output", run, *options).out
    assert Run(run).record.hparams.balance == (0.5 if version == 3 else 0)


@pytest.mark.usefixtures("no_pictures")
def test_the_head_is_fitted_first_and_rare_classes_count(command, photos, tmp_path):
    for path in sorted((photos / "red").iterdir())[3:]:
        path.unlink()
    for number in range(2):  # so alike that only the weights decide
        shutil.copy(photos / f"red/photo {number}.png", photos / f"blue sky/red {number}.png")
    pangrad.save(convnet(1000, (3, 8, 8)).state_dict(), tmp_path / "published.safetensors")
    options = ("--pretrained", tmp_path / "published.safetensors", "--epochs", 1, "--set", "learning_rate=0")
    runs = [Run(train(command, photos, *options, "--set", f"balance={power}", run=str(power))) for power in (0, 1)]
    assert (runs[0].predict(photos / "緑").argmax(1) == 2).all()
    plain, weighted = (run.predict(photos / "red")[:, 1].mean() for run in runs)
    assert weighted > plain + 0.02


def test_ten_thousand_classes_and_other_scripts(tmp_path, monkeypatch):
    labels = np.arange(20_000) // 2
    predicted = np.where(labels == 9_000, 17, labels)
    verdicts = Verdicts([f"class {number}" for number in range(10_000)], labels, predicted, labels * 0.0, labels * 0.0)
    among = verdicts.most_confused(3)
    assert among == [0, 17, 9_000] and verdicts.confusion(among).tolist() == [[2, 0, 0], [0, 2, 0], [0, 2, 0]]

    def drawn():
        pictures.draw_confusion(tmp_path / "matrix.png", np.ones((1, 1)), np.ones(1), ["\u210a"], 10_000)
        return (tmp_path / "matrix.png").read_bytes()

    monkeypatch.setattr(font_manager, "findSystemFonts", list)
    without = drawn()
    monkeypatch.setattr(font_manager, "findSystemFonts", lambda: [font_manager.findfont("STIXGeneral:italic")])
    assert drawn() != without
