"""The models by name, made out of the native classes or a dialect's, with random or published weights."""

from __future__ import annotations

import os
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from pangrad import nn
from pangrad.vision.models import convnext, efficientnet, mobilenet_v3, published, regnet, segmentation
from pangrad.vision.models import swin_transformer as swin
from pangrad.vision.models.base import LayerMaker, Part
from pangrad.vision.models.densenet import DenseNet
from pangrad.vision.models.inception import Inception3
from pangrad.vision.models.inception_v1 import GoogLeNet
from pangrad.vision.models.layers import IntermediateLayerGetter
from pangrad.vision.models.mnasnet import MNASNet
from pangrad.vision.models.mobilenet import MobileNetV2
from pangrad.vision.models.plain import VGG, AlexNet, vgg_features, vgg_plan
from pangrad.vision.models.published import Published
from pangrad.vision.models.resnet import BasicBlock, Bottleneck, ResNet
from pangrad.vision.models.shufflenet import ShuffleNetV2
from pangrad.vision.models.squeezenet import SqueezeNet
from pangrad.vision.models.vision_transformer import VisionTransformer

WeightsName = str | os.PathLike[str] | None  # of a published set, a file or folder, or a model on the Hugging Face Hub


class Host(NamedTuple):
    """Who wants a model: the parts that it is made of, and how a published file is come by."""

    parts: type[Part] = Part
    fetch: Callable[[Published], Path] = published.cached_file


Recipe = Callable[..., nn.Module]  # takes the host, and the user's options


def _plain(host: Host, *, kind: LayerMaker, **options: object) -> nn.Module:
    return host.parts._own(kind)(**options)


def _recipe(kind: LayerMaker, **settings: Any) -> Recipe:
    return partial(_plain, kind=kind, **settings)


def _resnet(block: LayerMaker, layers: tuple[int, ...], **settings: int) -> Recipe:
    return lambda host, **options: _plain(
        host, kind=ResNet, block=host.parts._own(block), layers=layers, **settings | options
    )


def _vgg(host: Host, *, depth: int, batch_norm: bool = False, **options: object) -> nn.Module:
    return _plain(host, kind=VGG, features=vgg_features(vgg_plan(depth), batch_norm, layers=host.parts._nn), **options)


def _densenet(growth: int, blocks: tuple[int, ...]) -> Recipe:
    return _recipe(DenseNet, growth_rate=growth, block_config=blocks, num_init_features=2 * growth)


def _mobilenet_v3(host: Host, *, size: str, **options: Any) -> nn.Module:
    return _plain(host, kind=mobilenet_v3.MobileNetV3, **mobilenet_v3.settings(size, **options))


def _efficientnet(stages: Sequence[object], dropout: float, last_channel: int | None = None, **norm: float) -> Recipe:
    def make(host: Host, **options: object) -> nn.Module:
        usual = {"dropout": dropout, "last_channel": last_channel}
        options.setdefault("norm_layer", partial(host.parts._nn.BatchNorm2d, **norm))
        return _plain(host, kind=efficientnet.EfficientNet, inverted_residual_setting=stages, **usual | options)

    return make


def _convnext(width: int, third: int, drop: float) -> Recipe:
    return _recipe(convnext.ConvNeXt, block_setting=convnext.stages(width, third), stochastic_depth_prob=drop)


def _regnet(depth: int, w_0: int, w_a: float, w_m: float, group_width: int, se_ratio: float | None = None) -> Recipe:
    sizes = partial(regnet.BlockParams.from_init_params, depth, w_0, w_a, w_m, group_width, se_ratio=se_ratio)
    return lambda host, **options: _plain(host, kind=regnet.RegNet, block_params=sizes(), **options)


def _shufflenet(width: int, last: int = 1024) -> Recipe:
    return _recipe(ShuffleNetV2, stages_repeats=[4, 8, 4], stages_out_channels=[24, width, 2 * width, 4 * width, last])


def _vit(patch_size: int, num_layers: int, num_heads: int, width: int) -> Recipe:
    sizes = {"patch_size": patch_size, "num_layers": num_layers, "num_heads": num_heads}
    return _recipe(VisionTransformer, image_size=224, hidden_dim=width, mlp_dim=4 * width, **sizes)


def _swin(width: int, third: int, drop: float, *, second_version: bool = False) -> Recipe:
    parts = {"block": swin.SwinTransformerBlockV2, "downsample_layer": swin.PatchMergingV2} if second_version else {}
    return _recipe(
        swin.SwinTransformer, patch_size=[4, 4], embed_dim=width, depths=[2, 2, third, 2],
        num_heads=[width // 32 << stage for stage in range(4)], window_size=[8, 8] if second_version else [7, 7],
        stochastic_depth_prob=drop, **parts,
    )  # fmt: skip


def _segmenter(
    host: Host, *, kind: LayerMaker, head: LayerMaker, backbone: str, num_classes: int | None = None,
    aux_loss: bool | None = None, weights_backbone: WeightsName = None,
) -> nn.Module:  # fmt: skip
    own, classes = host.parts._own, 21 if num_classes is None else num_classes
    if backbone.startswith("resnet"):
        body = build(backbone, weights_backbone, {"replace_stride_with_dilation": [False, True, True]}, host)
        taps, widths = {"layer4": "out", "layer3": "aux"}, (2048, 1024)
    else:
        body = build(backbone, weights_backbone, {"dilated": True}, host).features
        taps, widths = {"16": "out", "4": "aux"}, (960, 40)
    features = own(IntermediateLayerGetter)(body, {at: name for at, name in taps.items() if aux_loss or name == "out"})
    auxiliary = own(segmentation.FCNHead)(widths[1], classes) if aux_loss else None
    return own(kind)(features, own(head)(widths[0], classes), auxiliary)


def _lraspp(host: Host, *, num_classes: int | None = None, weights_backbone: WeightsName = None) -> nn.Module:
    body = build("mobilenet_v3_large", weights_backbone, {"dilated": True}, host).features
    features = host.parts._own(IntermediateLayerGetter)(body, {"4": "low", "16": "high"})
    return host.parts._own(segmentation.LRASPP)(features, 40, 960, 21 if num_classes is None else num_classes)


_MEDIUM, _DEEP = (3, 4, 6, 3), (3, 4, 23, 3)
_SLOW_NORM = {"eps": 0.001, "momentum": 0.01}
_fcn = partial(_segmenter, kind=segmentation.FCN, head=segmentation.FCNHead)
_deeplab = partial(_segmenter, kind=segmentation.DeepLabV3, head=segmentation.DeepLabHead)
CATALOG: dict[str, Recipe] = {
    "alexnet": _recipe(AlexNet),
    "convnext_tiny": _convnext(96, 9, 0.1),
    "convnext_small": _convnext(96, 27, 0.4),
    "convnext_base": _convnext(128, 27, 0.5),
    "convnext_large": _convnext(192, 27, 0.5),
    "densenet121": _densenet(32, (6, 12, 24, 16)),
    "densenet161": _densenet(48, (6, 12, 36, 24)),
    "densenet169": _densenet(32, (6, 12, 32, 32)),
    "densenet201": _densenet(32, (6, 12, 48, 32)),
    "efficientnet_b0": _efficientnet(efficientnet.first_version(1.0, 1.0), 0.2),
    "efficientnet_b1": _efficientnet(efficientnet.first_version(1.0, 1.1), 0.2),
    "efficientnet_b2": _efficientnet(efficientnet.first_version(1.1, 1.2), 0.3),
    "efficientnet_b3": _efficientnet(efficientnet.first_version(1.2, 1.4), 0.3),
    "efficientnet_b4": _efficientnet(efficientnet.first_version(1.4, 1.8), 0.4),
    "efficientnet_b5": _efficientnet(efficientnet.first_version(1.6, 2.2), 0.4, None, **_SLOW_NORM),
    "efficientnet_b6": _efficientnet(efficientnet.first_version(1.8, 2.6), 0.5, None, **_SLOW_NORM),
    "efficientnet_b7": _efficientnet(efficientnet.first_version(2.0, 3.1), 0.5, None, **_SLOW_NORM),
    "efficientnet_v2_s": _efficientnet(efficientnet.second_version("s"), 0.2, 1280, eps=0.001),
    "efficientnet_v2_m": _efficientnet(efficientnet.second_version("m"), 0.3, 1280, eps=0.001),
    "efficientnet_v2_l": _efficientnet(efficientnet.second_version("l"), 0.4, 1280, eps=0.001),
    "googlenet": _recipe(GoogLeNet),
    "inception_v3": _recipe(Inception3),
    "mnasnet0_5": _recipe(MNASNet, alpha=0.5),
    "mnasnet0_75": _recipe(MNASNet, alpha=0.75),
    "mnasnet1_0": _recipe(MNASNet, alpha=1.0),
    "mnasnet1_3": _recipe(MNASNet, alpha=1.3),
    "mobilenet_v2": _recipe(MobileNetV2),
    "mobilenet_v3_large": partial(_mobilenet_v3, size="large"),
    "mobilenet_v3_small": partial(_mobilenet_v3, size="small"),
    "regnet_x_400mf": _regnet(22, 24, 24.48, 2.54, 16),
    "regnet_x_800mf": _regnet(16, 56, 35.73, 2.28, 16),
    "regnet_x_1_6gf": _regnet(18, 80, 34.01, 2.25, 24),
    "regnet_x_3_2gf": _regnet(25, 88, 26.31, 2.25, 48),
    "regnet_x_8gf": _regnet(23, 80, 49.56, 2.88, 120),
    "regnet_x_16gf": _regnet(22, 216, 55.59, 2.1, 128),
    "regnet_x_32gf": _regnet(23, 320, 69.86, 2.0, 168),
    "regnet_y_400mf": _regnet(16, 48, 27.89, 2.09, 8, 0.25),
    "regnet_y_800mf": _regnet(14, 56, 38.84, 2.4, 16, 0.25),
    "regnet_y_1_6gf": _regnet(27, 48, 20.71, 2.65, 24, 0.25),
    "regnet_y_3_2gf": _regnet(21, 80, 42.63, 2.66, 24, 0.25),
    "regnet_y_8gf": _regnet(17, 192, 76.82, 2.19, 56, 0.25),
    "regnet_y_16gf": _regnet(18, 200, 106.23, 2.48, 112, 0.25),
    "regnet_y_32gf": _regnet(20, 232, 115.89, 2.53, 232, 0.25),
    "regnet_y_128gf": _regnet(27, 456, 160.83, 2.52, 264, 0.25),
    "resnet18": _resnet(BasicBlock, (2, 2, 2, 2)),
    "resnet34": _resnet(BasicBlock, _MEDIUM),
    "resnet50": _resnet(Bottleneck, _MEDIUM),
    "resnet101": _resnet(Bottleneck, _DEEP),
    "resnet152": _resnet(Bottleneck, (3, 8, 36, 3)),
    "resnext50_32x4d": _resnet(Bottleneck, _MEDIUM, groups=32, width_per_group=4),
    "resnext101_32x8d": _resnet(Bottleneck, _DEEP, groups=32, width_per_group=8),
    "resnext101_64x4d": _resnet(Bottleneck, _DEEP, groups=64, width_per_group=4),
    "wide_resnet50_2": _resnet(Bottleneck, _MEDIUM, width_per_group=128),
    "wide_resnet101_2": _resnet(Bottleneck, _DEEP, width_per_group=128),
    "shufflenet_v2_x0_5": _shufflenet(48),
    "shufflenet_v2_x1_0": _shufflenet(116),
    "shufflenet_v2_x1_5": _shufflenet(176),
    "shufflenet_v2_x2_0": _shufflenet(244, 2048),
    "squeezenet1_0": _recipe(SqueezeNet, version="1_0"),
    "squeezenet1_1": _recipe(SqueezeNet, version="1_1"),
    "swin_t": _swin(96, 6, 0.2),
    "swin_s": _swin(96, 18, 0.3),
    "swin_b": _swin(128, 18, 0.5),
    "swin_v2_t": _swin(96, 6, 0.2, second_version=True),
    "swin_v2_s": _swin(96, 18, 0.3, second_version=True),
    "swin_v2_b": _swin(128, 18, 0.5, second_version=True),
    "vgg11": partial(_vgg, depth=11),
    "vgg13": partial(_vgg, depth=13),
    "vgg16": partial(_vgg, depth=16),
    "vgg19": partial(_vgg, depth=19),
    "vgg11_bn": partial(_vgg, depth=11, batch_norm=True),
    "vgg13_bn": partial(_vgg, depth=13, batch_norm=True),
    "vgg16_bn": partial(_vgg, depth=16, batch_norm=True),
    "vgg19_bn": partial(_vgg, depth=19, batch_norm=True),
    "vit_b_16": _vit(16, 12, 12, 768),
    "vit_b_32": _vit(32, 12, 12, 768),
    "vit_l_16": _vit(16, 24, 16, 1024),
    "vit_l_32": _vit(32, 24, 16, 1024),
    "vit_h_14": _vit(14, 32, 16, 1280),
    "fcn_resnet50": partial(_fcn, backbone="resnet50"),
    "fcn_resnet101": partial(_fcn, backbone="resnet101"),
    "deeplabv3_resnet50": partial(_deeplab, backbone="resnet50"),
    "deeplabv3_resnet101": partial(_deeplab, backbone="resnet101"),
    "deeplabv3_mobilenet_v3_large": partial(_deeplab, backbone="mobilenet_v3_large"),
    "lraspp_mobilenet_v3_large": _lraspp,
}


def _fitted(weights: Published, options: Mapping[str, object]) -> dict[str, object]:
    """The options for a model that is to take these weights."""
    if weights.classes is None:
        return dict(options)
    classes = len(published.class_names(weights.classes))
    if options.get("num_classes") not in (None, classes):
        raise ValueError(
            f"The published weights are for {classes} classes. Load them first, then replace the last layer."
        )
    needed: dict[str, object] = {"num_classes": classes}
    if weights.model.startswith("vit_"):
        needed["image_size"] = weights.facts["min_size"][0]
    if weights.model.startswith(("fcn_", "deeplabv3_")):
        needed["aux_loss"] = True
    for name in {"image_size", "aux_loss"} & needed.keys():
        if options.get(name) not in (None, needed[name]):
            raise ValueError(f"The {weights.name} weights need {name}={needed[name]}, not {options[name]}.")
    if weights.model.startswith("vgg"):
        needed["init_weights"] = False
    if weights.model in ("googlenet", "inception_v3"):
        needed |= {"aux_logits": True, "init_weights": False, "transform_input": options.get("transform_input", True)}
    return {**options, **needed}


def prepared(
    name: str, weights: WeightsName, options: Mapping[str, object], fetch: Callable[[Published], Path]
) -> tuple[dict[str, Any], dict[str, np.ndarray] | None]:
    """The options to build a model with, and the arrays to load into it."""
    known = published.weights_of(name)
    if weights is None:
        return dict(options), None
    options = {**options, "weights_backbone": None} if "weights_backbone" in options else options
    if isinstance(weights, str) and weights in known:
        return _fitted(known[weights], options), published.read_published(fetch(known[weights]))
    if published.is_location(weights):
        return dict(options), published.read_location(weights)
    raise ValueError(f"{name} has the weights {', '.join(known)}, not {weights!r}.")


def build(name: str, weights: WeightsName, options: Mapping[str, object], host: Host | None = None) -> Any:
    host = host or Host()
    settings, saved = prepared(name, weights, options, host.fetch)
    model = CATALOG[name](host, **settings)
    if saved is not None:
        published.load_into(model, saved)
    # GoogLeNet's published auxiliary classifiers are untrained, so they go unless they are asked for.
    if settings.get("aux_logits") and not options.get("aux_logits", name != "googlenet"):
        model._drop_auxiliaries()
    return model
