"""`torchvision.models.segmentation`: a class for every pixel."""

from pangrad.dialects.torchvision.models import _utils
from pangrad.dialects.torchvision.models.segmentation.deeplabv3 import (
    DeepLabV3,
    DeepLabV3_MobileNet_V3_Large_Weights,
    DeepLabV3_ResNet50_Weights,
    DeepLabV3_ResNet101_Weights,
    deeplabv3_mobilenet_v3_large,
    deeplabv3_resnet50,
    deeplabv3_resnet101,
)
from pangrad.dialects.torchvision.models.segmentation.fcn import (
    FCN,
    FCN_ResNet50_Weights,
    FCN_ResNet101_Weights,
    fcn_resnet50,
    fcn_resnet101,
)
from pangrad.dialects.torchvision.models.segmentation.lraspp import (
    LRASPP,
    LRASPP_MobileNet_V3_Large_Weights,
    lraspp_mobilenet_v3_large,
)

__all__ = [
    "FCN", "fcn_resnet50", "fcn_resnet101", "FCN_ResNet50_Weights", "FCN_ResNet101_Weights", "DeepLabV3",
    "deeplabv3_mobilenet_v3_large", "deeplabv3_resnet50", "deeplabv3_resnet101", "DeepLabV3_MobileNet_V3_Large_Weights",
    "DeepLabV3_ResNet50_Weights", "DeepLabV3_ResNet101_Weights", "LRASPP", "lraspp_mobilenet_v3_large",
    "LRASPP_MobileNet_V3_Large_Weights",
]  # fmt: skip
