"""The ImageNet models by name, and the weights that the torchvision project has published for them."""

from __future__ import annotations

import os
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

from pangrad.core.errors import DataError
from pangrad.formats.hub import locate_weights
from pangrad.formats.pth import StoredTensor, read_pth
from pangrad.formats.weights import read_weights
from pangrad.nn import tree
from pangrad.vision.models.plain import vgg_features, vgg_plan

DOWNLOADS = "https://download.pytorch.org/models/"


class Entry(NamedTuple):
    """A model's class and block by name, its settings, and the hashes that name its weights, oldest first."""

    kind: str
    hashes: tuple[str, ...]
    settings: Mapping[str, Any] = {}


def _resnet(block: str, layers: tuple[int, ...], *hashes: str, **settings: int) -> Entry:
    return Entry("ResNet", hashes, {"block": block, "layers": layers, **settings})


def _vgg(depth: int, batch_norm: bool, digest: str) -> Entry:
    return Entry("VGG", (digest,), {"depth": depth, "batch_norm": batch_norm})


def _densenet(growth: int, blocks: tuple[int, ...], digest: str) -> Entry:
    settings = {"growth_rate": growth, "block_config": blocks, "num_init_features": 2 * growth}
    return Entry("DenseNet", (digest,), settings)


_MEDIUM, _DEEP = (3, 4, 6, 3), (3, 4, 23, 3)
CATALOG = {
    "alexnet": Entry("AlexNet", ("owt-7be5be79",)),
    "densenet121": _densenet(32, (6, 12, 24, 16), "a639ec97"),
    "densenet161": _densenet(48, (6, 12, 36, 24), "8d451a50"),
    "densenet169": _densenet(32, (6, 12, 32, 32), "b2777c0a"),
    "densenet201": _densenet(32, (6, 12, 48, 32), "c1103571"),
    "squeezenet1_0": Entry("SqueezeNet", ("b66bff10",), {"version": "1_0"}),
    "squeezenet1_1": Entry("SqueezeNet", ("b8a52dc0",), {"version": "1_1"}),
    "mobilenet_v2": Entry("MobileNetV2", ("b0353104", "7ebf99e0")),
    "resnet18": _resnet("BasicBlock", (2, 2, 2, 2), "f37072fd"),
    "resnet34": _resnet("BasicBlock", _MEDIUM, "b627a593"),
    "resnet50": _resnet("Bottleneck", _MEDIUM, "0676ba61", "11ad3fa6"),
    "resnet101": _resnet("Bottleneck", _DEEP, "63fe2227", "cd907fc2"),
    "resnet152": _resnet("Bottleneck", (3, 8, 36, 3), "394f9c45", "f82ba261"),
    "resnext50_32x4d": _resnet("Bottleneck", _MEDIUM, "7cdf4587", "1a0047aa", groups=32, width_per_group=4),
    "resnext101_32x8d": _resnet("Bottleneck", _DEEP, "8ba56ff5", "110c445d", groups=32, width_per_group=8),
    "resnext101_64x4d": _resnet("Bottleneck", _DEEP, "173b62eb", groups=64, width_per_group=4),
    "wide_resnet50_2": _resnet("Bottleneck", _MEDIUM, "95faca4d", "9ba9bcbe", width_per_group=128),
    "wide_resnet101_2": _resnet("Bottleneck", _DEEP, "32ee1156", "d733dc28", width_per_group=128),
    "vgg11": _vgg(11, False, "8a719046"),
    "vgg13": _vgg(13, False, "19584684"),
    "vgg16": _vgg(16, False, "397923af"),
    "vgg19": _vgg(19, False, "dcbb9e9d"),
    "vgg11_bn": _vgg(11, True, "6002323d"),
    "vgg13_bn": _vgg(13, True, "abd245e5"),
    "vgg16_bn": _vgg(16, True, "6c64b313"),
    "vgg19_bn": _vgg(19, True, "c79401a0"),
}


def published_files(name: str) -> dict[str, str]:
    """The file of each set of weights, by the set's name. "DEFAULT" is the newest."""
    files = {f"IMAGENET1K_V{n}": f"{name}-{digest}.pth" for n, digest in enumerate(CATALOG[name].hashes, 1)}
    return {**files, "DEFAULT": list(files.values())[-1]}


def imagenet_classes() -> list[str]:
    """What the published weights' 1000 outputs stand for: ILSVRC 2012's classes, by their names in WordNet."""
    return Path(__file__).with_name("imagenet_classes.txt").read_text(encoding="utf-8").splitlines()


def cache_folder() -> Path:
    """Where PyTorch keeps downloaded weights, so that both find the same files."""
    cache = Path(os.environ.get("XDG_CACHE_HOME") or "~/.cache")
    return Path(os.environ.get("TORCH_HOME") or cache / "torch").expanduser() / "hub" / "checkpoints"


def is_location(weights: Any) -> bool:
    """Whether `weights` is a path or a name on the Hugging Face Hub, and not one of torchvision's own sets."""
    return isinstance(weights, os.PathLike) or (
        isinstance(weights, str) and ("/" in weights or os.path.exists(weights))
    )


def _read_weights(name: str, weights: Any, folder: Path) -> dict[str, Any]:
    files = published_files(name)
    if weights not in files and is_location(weights):
        return dict(read_weights(locate_weights(weights))[1].arrays)
    if weights not in files:
        raise ValueError(f"{name} has the weights {', '.join(files)}, not {weights!r}.")
    path = folder / files[weights]
    if not path.is_file():
        raise DataError(
            f"The {weights} weights of {name} are not at {path}. "
            f"Download {DOWNLOADS}{path.name} into that folder, or pass weights=None to start from random ones."
        )
    saved = read_pth(path)
    if not isinstance(saved, Mapping) or not all(isinstance(x, StoredTensor) for x in saved.values()):
        raise DataError(f"{path} is not a state dict. Download it again from {DOWNLOADS}{path.name}.")
    # DenseNet's files are from when a layer's name could hold a dot.
    return {re.sub(r"(denselayer\d+\.[a-z]+)\.(\d)", r"\1\2", key): x.array() for key, x in saved.items()}


def build(
    name: str, classes: Mapping[str, Any], weights: Any, options: Mapping[str, Any], folder: Path | None = None
) -> Any:
    """Make a model out of `classes`, which holds the native ones or a dialect's by name."""
    if weights is not None and options.get("num_classes", 1000) != 1000:
        raise ValueError("The published weights are for 1000 classes. Load them first, then replace the last layer.")
    saved = None if weights is None else _read_weights(name, weights, folder or cache_folder())
    kind, settings = classes[CATALOG[name].kind], dict(CATALOG[name].settings)
    if "block" in settings:
        settings["block"] = classes[settings["block"]]
    if "depth" in settings:
        features = vgg_features(vgg_plan(settings["depth"]), settings["batch_norm"], layers=kind._nn)
        settings = {"features": features, "init_weights": saved is None}
    model = kind(**settings | dict(options))
    if saved is not None:
        # The oldest files were saved before BatchNorm counted its batches.
        counters = {key: x for key, x in tree.state(model).items() if key.endswith("num_batches_tracked")}
        tree.load_state(model, counters | saved, strict=True)
    return model
