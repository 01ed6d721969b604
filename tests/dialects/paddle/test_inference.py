"""Inference programs. Paddle 1.8.5, 2.6.2 and 3.3.1 wrote the files, and gave the outputs that are expected."""

import random
import shutil
from pathlib import Path

import numpy as np
import pytest

from pangrad.core.errors import DataError, PangradError, UnsupportedError
from pangrad.dialects import paddle
from pangrad.dialects.paddle import inference, jit, nn
from pangrad.dialects.paddle.static import InputSpec

FILES = Path(__file__).parents[2] / "formats" / "files" / "paddle"


def predicted(config, x):
    predictor = inference.create_predictor(config)
    predictor.get_input_handle(predictor.get_input_names()[0]).copy_from_cpu(x)
    predictor.run()
    return [predictor.get_output_handle(name).copy_to_cpu() for name in predictor.get_output_names()]


@pytest.mark.parametrize("name", ["vision_2", "vision_3", "text_2", "text_3"])
def test_paddles_programs_give_its_numbers(name):
    x, *wanted = np.load(FILES / f"{name}.npz").values()
    for outputs in (jit.load(FILES / name)(paddle.to_tensor(x)), predicted(inference.Config(str(FILES), name), x)):
        for got, want in zip(outputs, wanted, strict=True):
            np.testing.assert_allclose(np.asarray(got), want, atol=1e-5, strict=True)


def test_a_program_of_release_1_takes_sequences():
    predictor, draws = (
        inference.create_predictor(inference.Config(str(FILES / "sequences_1"))),
        np.random.RandomState(0),
    )
    predictor.get_input_handle("w").copy_from_cpu(draws.randint(0, 9, (7, 1)))
    predictor.get_input_handle("w").set_lod([[0, 3, 7]])
    predictor.get_input_handle("x").copy_from_cpu(draws.randn(2, 1, 6, 6))
    predictor.run()
    got = predictor.get_output_handle(predictor.get_output_names()[0]).copy_to_cpu()
    np.testing.assert_allclose(got, [[0.382902, 0.218902, 0.398196], [0.394269, 0.258104, 0.347627]], atol=1e-5)


@pytest.mark.parametrize("suffix", ["json", "pdmodel"])
def test_a_saved_layer_takes_other_sizes(tmp_path, suffix):
    model = nn.Sequential(nn.Embedding(9, 4), nn.TransformerEncoderLayer(4, 2, 8), nn.LSTM(4, 3, direction="bidirect"))
    jit.save(model, tmp_path / "model", [InputSpec([None, None], "int64")])
    assert model.training
    ids = np.arange(28).reshape(7, 4) % 9
    got = predicted(inference.Config(f"{tmp_path}/model.{suffix}", f"{tmp_path}/model.pdiparams"), ids)
    np.testing.assert_allclose(got[0], model.eval()(paddle.to_tensor(ids))[0].numpy(), atol=1e-5)


def test_a_loaded_layer_can_be_trained(tmp_path):
    jit.save(nn.Linear(2, 1), tmp_path / "model", [InputSpec([None, 2])])
    loaded = jit.load(tmp_path / "model")
    loaded(paddle.ones([3, 2])).sum().backward()
    assert sorted(x.grad.numpy().sum() for x in loaded.parameters() if x.trainable) == [3, 6]


def test_an_operator_that_is_lacking_is_named(tmp_path):
    (tmp_path / "m.json").write_text((FILES / "vision_3.json").read_text().replace("1.relu6", "1.py_func"))
    with pytest.raises(UnsupportedError, match=r"m\.json.*py_func"):
        jit.load(tmp_path / "m")


def test_other_weights_are_refused(tmp_path):
    shutil.copy(FILES / "vision_3.json", tmp_path / "m.json")
    shutil.copy(FILES / "text_3.pdiparams", tmp_path / "m.pdiparams")
    with pytest.raises(DataError, match=r"m\.pdiparams"):
        jit.load(tmp_path / "m")


@pytest.mark.parametrize("name", ["vision_2.pdmodel", "vision_3.json"])
def test_a_damaged_program_loads_or_is_named(tmp_path, name):
    path = tmp_path / name
    shutil.copy((FILES / name).with_suffix(".pdiparams"), tmp_path)
    for seed in range(25):
        chance, content = random.Random(seed), bytearray((FILES / name).read_bytes())
        content[chance.randrange(len(content))] = chance.choice(b"0123456789-az")
        path.write_bytes(content)
        try:
            jit.load(path.with_suffix(""))
        except PangradError as error:
            assert path.stem in str(error), seed


def test_the_release_and_the_places_that_programs_ask_for():
    assert paddle.__version__ in inference.get_version()
    assert len(paddle.static.cuda_places([0, 1])) == 1


@pytest.mark.parametrize("shape", [[None, 3], [None, 2, 3, 4], [None, 1, 2, 3, 4]])
def test_a_saved_padding_avoids_the_operator_that_crashes_paddles_predictor(tmp_path, shape):
    model, x = nn.Pad1D([1, 2], value=0.5), paddle.rand([2, *shape[1:]])
    jit.save(model, tmp_path / "model", [InputSpec(shape)])
    assert '"1.pad"' not in (tmp_path / "model.json").read_text()
    for suffix in "json", "pdmodel":
        (got,) = predicted(inference.Config(f"{tmp_path}/model.{suffix}", f"{tmp_path}/model.pdiparams"), x.numpy())
        np.testing.assert_array_equal(got, model(x))
