"""Models that classify images or their pixels. All but the small ones have torchvision's parameter names.

models.resnet18(num_classes=10)       # random weights; the options are those of the model's class
models.resnet50(weights="DEFAULT")    # or "IMAGENET1K_V1", from PyTorch's cache folder
models.resnet18(weights="timm/resnet18.a1_in1k")  # from the Hugging Face Hub, or a folder or file
"""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from pangrad.vision.models import catalog
from pangrad.vision.models.convnext import ConvNeXt
from pangrad.vision.models.densenet import DenseNet
from pangrad.vision.models.efficientnet import EfficientNet
from pangrad.vision.models.inception import Inception3
from pangrad.vision.models.inception_v1 import GoogLeNet
from pangrad.vision.models.mnasnet import MNASNet
from pangrad.vision.models.mobilenet import MobileNetV2
from pangrad.vision.models.mobilenet_v3 import MobileNetV3
from pangrad.vision.models.plain import VGG, AlexNet
from pangrad.vision.models.regnet import RegNet
from pangrad.vision.models.resnet import BasicBlock, Bottleneck, ResNet
from pangrad.vision.models.segmentation import FCN, LRASPP, DeepLabV3
from pangrad.vision.models.shufflenet import ShuffleNetV2
from pangrad.vision.models.small import MLP, CifarResNet, LeNet5
from pangrad.vision.models.squeezenet import SqueezeNet
from pangrad.vision.models.swin_transformer import SwinTransformer
from pangrad.vision.models.vision_transformer import VisionTransformer

if TYPE_CHECKING:
    from pangrad import nn

__all__ = [
    "DenseNet", "ConvNeXt", "EfficientNet", "GoogLeNet", "Inception3", "MNASNet", "MobileNetV2", "MobileNetV3", "VGG",
    "AlexNet", "RegNet", "BasicBlock", "Bottleneck", "ResNet", "FCN", "LRASPP", "DeepLabV3", "ShuffleNetV2", "MLP",
    "CifarResNet", "LeNet5", "SqueezeNet", "SwinTransformer", "VisionTransformer", "alexnet", "convnext_tiny",
    "convnext_small", "convnext_base", "convnext_large", "densenet121", "densenet161", "densenet169", "densenet201",
    "efficientnet_b0", "efficientnet_b1", "efficientnet_b2", "efficientnet_b3", "efficientnet_b4", "efficientnet_b5",
    "efficientnet_b6", "efficientnet_b7", "efficientnet_v2_s", "efficientnet_v2_m", "efficientnet_v2_l", "googlenet",
    "inception_v3", "mnasnet0_5", "mnasnet0_75", "mnasnet1_0", "mnasnet1_3", "mobilenet_v2", "mobilenet_v3_large",
    "mobilenet_v3_small", "regnet_x_400mf", "regnet_x_800mf", "regnet_x_1_6gf", "regnet_x_3_2gf", "regnet_x_8gf",
    "regnet_x_16gf", "regnet_x_32gf", "regnet_y_400mf", "regnet_y_800mf", "regnet_y_1_6gf", "regnet_y_3_2gf",
    "regnet_y_8gf", "regnet_y_16gf", "regnet_y_32gf", "regnet_y_128gf", "resnet18", "resnet34", "resnet50", "resnet101",
    "resnet152", "resnext50_32x4d", "resnext101_32x8d", "resnext101_64x4d", "wide_resnet50_2", "wide_resnet101_2",
    "shufflenet_v2_x0_5", "shufflenet_v2_x1_0", "shufflenet_v2_x1_5", "shufflenet_v2_x2_0", "squeezenet1_0",
    "squeezenet1_1", "swin_t", "swin_s", "swin_b", "swin_v2_t", "swin_v2_s", "swin_v2_b", "vgg11", "vgg13", "vgg16",
    "vgg19", "vgg11_bn", "vgg13_bn", "vgg16_bn", "vgg19_bn", "vit_b_16", "vit_b_32", "vit_l_16", "vit_l_32", "vit_h_14",
    "fcn_resnet50", "fcn_resnet101", "deeplabv3_resnet50", "deeplabv3_resnet101", "deeplabv3_mobilenet_v3_large",
    "lraspp_mobilenet_v3_large",
]  # fmt: skip


def _builder(name: str) -> Callable[..., nn.Module]:
    def build(*, weights: catalog.WeightsName = None, **options: object) -> nn.Module:
        return catalog.build(name, weights, options)

    build.__name__ = build.__qualname__ = name
    build.__doc__ = f"Build {name}, with the named published `weights` or the options of its class."
    return build


alexnet = _builder("alexnet")
convnext_tiny = _builder("convnext_tiny")
convnext_small = _builder("convnext_small")
convnext_base = _builder("convnext_base")
convnext_large = _builder("convnext_large")
densenet121 = _builder("densenet121")
densenet161 = _builder("densenet161")
densenet169 = _builder("densenet169")
densenet201 = _builder("densenet201")
efficientnet_b0 = _builder("efficientnet_b0")
efficientnet_b1 = _builder("efficientnet_b1")
efficientnet_b2 = _builder("efficientnet_b2")
efficientnet_b3 = _builder("efficientnet_b3")
efficientnet_b4 = _builder("efficientnet_b4")
efficientnet_b5 = _builder("efficientnet_b5")
efficientnet_b6 = _builder("efficientnet_b6")
efficientnet_b7 = _builder("efficientnet_b7")
efficientnet_v2_s = _builder("efficientnet_v2_s")
efficientnet_v2_m = _builder("efficientnet_v2_m")
efficientnet_v2_l = _builder("efficientnet_v2_l")
googlenet = _builder("googlenet")
inception_v3 = _builder("inception_v3")
mnasnet0_5 = _builder("mnasnet0_5")
mnasnet0_75 = _builder("mnasnet0_75")
mnasnet1_0 = _builder("mnasnet1_0")
mnasnet1_3 = _builder("mnasnet1_3")
mobilenet_v2 = _builder("mobilenet_v2")
mobilenet_v3_large = _builder("mobilenet_v3_large")
mobilenet_v3_small = _builder("mobilenet_v3_small")
regnet_x_400mf = _builder("regnet_x_400mf")
regnet_x_800mf = _builder("regnet_x_800mf")
regnet_x_1_6gf = _builder("regnet_x_1_6gf")
regnet_x_3_2gf = _builder("regnet_x_3_2gf")
regnet_x_8gf = _builder("regnet_x_8gf")
regnet_x_16gf = _builder("regnet_x_16gf")
regnet_x_32gf = _builder("regnet_x_32gf")
regnet_y_400mf = _builder("regnet_y_400mf")
regnet_y_800mf = _builder("regnet_y_800mf")
regnet_y_1_6gf = _builder("regnet_y_1_6gf")
regnet_y_3_2gf = _builder("regnet_y_3_2gf")
regnet_y_8gf = _builder("regnet_y_8gf")
regnet_y_16gf = _builder("regnet_y_16gf")
regnet_y_32gf = _builder("regnet_y_32gf")
regnet_y_128gf = _builder("regnet_y_128gf")
resnet18 = _builder("resnet18")
resnet34 = _builder("resnet34")
resnet50 = _builder("resnet50")
resnet101 = _builder("resnet101")
resnet152 = _builder("resnet152")
resnext50_32x4d = _builder("resnext50_32x4d")
resnext101_32x8d = _builder("resnext101_32x8d")
resnext101_64x4d = _builder("resnext101_64x4d")
wide_resnet50_2 = _builder("wide_resnet50_2")
wide_resnet101_2 = _builder("wide_resnet101_2")
shufflenet_v2_x0_5 = _builder("shufflenet_v2_x0_5")
shufflenet_v2_x1_0 = _builder("shufflenet_v2_x1_0")
shufflenet_v2_x1_5 = _builder("shufflenet_v2_x1_5")
shufflenet_v2_x2_0 = _builder("shufflenet_v2_x2_0")
squeezenet1_0 = _builder("squeezenet1_0")
squeezenet1_1 = _builder("squeezenet1_1")
swin_t = _builder("swin_t")
swin_s = _builder("swin_s")
swin_b = _builder("swin_b")
swin_v2_t = _builder("swin_v2_t")
swin_v2_s = _builder("swin_v2_s")
swin_v2_b = _builder("swin_v2_b")
vgg11 = _builder("vgg11")
vgg13 = _builder("vgg13")
vgg16 = _builder("vgg16")
vgg19 = _builder("vgg19")
vgg11_bn = _builder("vgg11_bn")
vgg13_bn = _builder("vgg13_bn")
vgg16_bn = _builder("vgg16_bn")
vgg19_bn = _builder("vgg19_bn")
vit_b_16 = _builder("vit_b_16")
vit_b_32 = _builder("vit_b_32")
vit_l_16 = _builder("vit_l_16")
vit_l_32 = _builder("vit_l_32")
vit_h_14 = _builder("vit_h_14")
fcn_resnet50 = _builder("fcn_resnet50")
fcn_resnet101 = _builder("fcn_resnet101")
deeplabv3_resnet50 = _builder("deeplabv3_resnet50")
deeplabv3_resnet101 = _builder("deeplabv3_resnet101")
deeplabv3_mobilenet_v3_large = _builder("deeplabv3_mobilenet_v3_large")
lraspp_mobilenet_v3_large = _builder("lraspp_mobilenet_v3_large")
