"""Published weights and datasets, from a server of our own, and what torch.hub and feature extraction refuse."""

import hashlib
import http.server
import io
import tarfile
import threading
from functools import partial

import numpy as np
import pytest
from PIL import Image
from scipy.io import savemat

import pangrad as pg
from pangrad.dialects import torch
from pangrad.dialects.torchvision import datasets, models, ops, tv_tensors
from pangrad.dialects.torchvision.models.detection import faster_rcnn, mask_rcnn, rpn
from pangrad.formats.pth import StoredTensor, write_pth
from pangrad.vision import downloads
from pangrad.vision import models as native
from pangrad.vision.models import published


@pytest.fixture
def served(tmp_path, monkeypatch):
    """The folder that stands in for every host."""
    folder = tmp_path / "served"
    folder.mkdir()
    server = http.server.HTTPServer(("127.0.0.1", 0), partial(http.server.SimpleHTTPRequestHandler, directory=folder))
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
    fetch = downloads._fetch

    def from_loopback(url, path, _checksum, *rest):
        name = url.rpartition("/")[2]
        checksum = _checksum if name.endswith(".pth") else None  # the stand-ins for datasets have other sums
        fetch(f"http://127.0.0.1:{server.server_port}/{name}", path, checksum, *rest)

    monkeypatch.setattr(downloads, "_fetch", from_loopback)
    monkeypatch.setenv("TORCH_HOME", str(tmp_path / "home"))
    yield folder
    server.shutdown()
    server.server_close()


def publish(folder, monkeypatch, model, name, state):
    write_pth(folder / "new", {key: StoredTensor.from_array(x.numpy()) for key, x in state.items()})
    file = f"{model}-{hashlib.sha256((folder / 'new').read_bytes()).hexdigest()[:8]}.pth"
    (folder / "new").rename(folder / file)
    known = published.weights_of(model)
    monkeypatch.setitem(known, name, known[name]._replace(file=file))
    return folder / file


def test_weights_are_downloaded_once_and_serve_the_native_api_too(served, monkeypatch):
    state = models.shufflenet_v2_x0_5().state_dict()
    file = publish(served, monkeypatch, "shufflenet_v2_x0_5", "IMAGENET1K_V1", state)
    content = file.read_bytes()
    file.write_bytes(content[:-1])
    with pytest.raises(pg.DataError, match=file.name):
        models.shufflenet_v2_x0_5(pretrained=True)
    file.write_bytes(content)
    assert models.shufflenet_v2_x0_5(weights="DEFAULT").fc.weight.equal(state["fc.weight"])
    file.unlink()
    loaded = torch.hub.load("pytorch/vision:v0.10.0", "shufflenet_v2_x0_5", pretrained=True)
    assert loaded.fc.weight.equal(state["fc.weight"])
    assert np.array_equal(native.shufflenet_v2_x0_5(weights="IMAGENET1K_V1").fc.weight.numpy(), state["fc.weight"])


def test_a_detector_freezes_its_trained_backbone_and_refuses_partial_weights(served, monkeypatch):
    state = models.mobilenet_v3_large().state_dict()
    publish(served, monkeypatch, "mobilenet_v3_large", "IMAGENET1K_V1", state)
    parts = {"box_head": faster_rcnn.TwoMLPHead(1, 1)}
    body = models.detection.fasterrcnn_mobilenet_v3_large_fpn(num_classes=2, **parts).backbone.body
    assert body["0"][0].weight.equal(state["features.0.0.weight"]) and type(body["0"][1]) is ops.FrozenBatchNorm2d
    assert [any(p.requires_grad for p in body[name].parameters()) for name in ("6", "7")] == [False, True]
    publish(served, monkeypatch, "fasterrcnn_mobilenet_v3_large_fpn", "COCO_V1", body.state_dict())
    with pytest.raises(Exception, match=r"rpn\.head|backbone\.body"):
        models.detection.fasterrcnn_mobilenet_v3_large_fpn(weights="DEFAULT", **parts)
    with pytest.raises(ValueError, match="for 91 classes"):
        models.detection.fasterrcnn_mobilenet_v3_large_fpn(weights="DEFAULT", num_classes=2)


@pytest.mark.parametrize(
    ("make", "older"),
    [
        (lambda: models.vision_transformer.MLPBlock(2, 2, 0.0), {"0.": "linear_1.", "3.": "linear_2."}),
        (lambda: ops.FeaturePyramidNetwork([1], 1), {"blocks.0.0.": "blocks.0."}),
        (lambda: rpn.RPNHead(1, 1), {"conv.0.0.": "conv."}),
        (lambda: mask_rcnn.MaskRCNNHeads(1, [1], 1), {"0.0.": "mask_fcn1."}),
    ],
)
def test_the_names_in_published_files_are_older_than_the_modules(make, older):
    state = stored = make().state_dict()
    for new, old in older.items():
        stored = {key.replace(new, old): x for key, x in stored.items()}
    by_hand, by_builder = make(), make()
    by_hand.load_state_dict(stored)
    published.load_into(by_builder, {key: x.numpy() for key, x in stored.items()})
    assert stored.keys() != state.keys()
    assert all(x.equal(model.state_dict()[key]) for key, x in state.items() for model in (by_hand, by_builder))


def test_the_native_models_are_made_of_native_parts():
    model = native.SwinTransformer([2, 2], 4, [2], [2], [2, 2], num_classes=3)
    assert {type(x).__module__.split(".")[1] for x in (*model.modules(), *model.parameters())} == {"nn", "vision"}
    assert type(model(pg.ones((1, 3, 8, 8)))) is pg.Tensor


def test_flowers_are_downloaded_and_unpacked(served, tmp_path):
    picture = io.BytesIO()
    Image.new("RGB", (3, 2)).save(picture, "JPEG")
    with tarfile.open(served / "102flowers.tgz", "w:gz") as archive:
        member = tarfile.TarInfo("jpg/image_00002.jpg")
        member.size = picture.tell()
        archive.addfile(member, io.BytesIO(picture.getvalue()))
    savemat(served / "imagelabels.mat", {"labels": np.array([5, 102], np.uint8)})
    savemat(served / "setid.mat", {"valid": np.array([2], np.uint16)})
    assert [(x.size, y) for x, y in datasets.Flowers102(tmp_path, "val", download=True)] == [((3, 2), 101)]


def test_omniglot_has_a_class_for_each_letter_of_each_alphabet(tmp_path):
    for letter in ("Greek/character01", "Greek/character02", "Latin/character01"):
        (folder := tmp_path / "omniglot-py/images_background" / letter).mkdir(parents=True)
        Image.new("1", (2, 2)).save(folder / "a.png")
    assert [(x.mode, y) for x, y in datasets.Omniglot(tmp_path)] == [("L", 0), ("L", 1), ("L", 2)]


def test_what_is_unsupported_says_so(served):
    assert "vit_b_16" in torch.hub.list("pytorch/vision") and "ResNet" in torch.hub.help("pytorch/vision", "resnet18")
    with pytest.raises(pg.UnsupportedError, match="source='local'"):
        torch.hub.load("someone/models", "net")
    with pytest.raises(ValueError, match="'add' is no module"):
        models.feature_extraction.create_feature_extractor(models.resnet.BasicBlock(1, 1), ["add"])
    with pytest.raises(pg.UnsupportedError, match="rotated"):
        tv_tensors.BoundingBoxes([[0.0] * 5], format="XYWHR", canvas_size=(1, 1))
    with pytest.raises(IndexError, match="image 1, but the batch has 1"):
        ops.roi_align(torch.ones(1, 1, 2, 2), torch.ones(1, 5), 1)
