"""The image classifiers. A conformance case holds their names, sizes and seeded weights against torchvision's."""

import numpy as np
import pytest

import pangrad as pg
from pangrad.formats.pth import StoredTensor, write_pth
from pangrad.vision import models
from pangrad.vision.models import published


@pytest.mark.parametrize(
    ("build", "image", "parameters"),
    [
        (models.LeNet5, (1, 32, 32), 61_706),
        (lambda: models.LeNet5(image_size=28), (1, 28, 28), 61_706),
        (lambda: models.LeNet5(3, image_size=(12, 17)), (3, 12, 17), 17_846),
        (models.MLP, (1, 28, 28), 79_510),
        (models.CifarResNet, (3, 8, 8), 272_474),
    ],
)
def test_sizes(build, image, parameters):
    model = build()
    assert sum(np.prod(p.shape) for p in model.parameters()) == parameters
    assert model(pg.ones((2, *image))).shape == (2, 10)


@pytest.fixture
def weights_file(tmp_path, monkeypatch):
    monkeypatch.setenv("TORCH_HOME", str(tmp_path))
    published.cache_folder().mkdir(parents=True)
    return tmp_path / "hub" / "checkpoints" / "mobilenet_v2-7ebf99e0.pth"


def test_weights_load_from_the_cache_even_without_batch_counters(weights_file):
    state = {name: x.numpy() for name, x in models.mobilenet_v2().state_dict().items() if "num_batches" not in name}
    write_pth(weights_file, {name: StoredTensor.from_array(x) for name, x in state.items()})
    loaded = models.mobilenet_v2(weights="DEFAULT").state_dict()
    assert all(np.array_equal(loaded[name].numpy(), x) for name, x in state.items())


def test_absent_or_damaged_weights_are_explained(weights_file):
    with pytest.raises(pg.DataError, match=f"Download https://download.pytorch.org/models/{weights_file.name}"):
        models.mobilenet_v2(weights="IMAGENET1K_V2")
    weights_file.write_text("<html>Not found</html>")
    with pytest.raises(pg.DataError, match=weights_file.name):
        models.mobilenet_v2(weights="DEFAULT")
    with pytest.raises(ValueError, match="IMAGENET1K_V1, DEFAULT, not 'best'"):
        models.resnet18(weights="best")
    with pytest.raises(ValueError, match="replace the last layer"):
        models.resnet18(weights="DEFAULT", num_classes=2)


def test_the_dotted_names_in_densenets_files_are_mended(tmp_path):
    old = ["features.denseblock1.denselayer12.norm.1.weight", "features.transition1.conv.weight"]
    write_pth(tmp_path / "densenet121-a639ec97.pth", dict.fromkeys(old, StoredTensor.from_array(np.ones(1))))
    names = list(published.read_published(tmp_path / "densenet121-a639ec97.pth"))
    assert names == ["features.denseblock1.denselayer12.norm1.weight", old[1]]
