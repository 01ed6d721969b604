"""`keras.applications`, with Keras' layer names and order, so that its weight files fit."""

from collections.abc import Callable

from pangrad.dialects.kit import paths
from pangrad.dialects.tensorflow.keras.applications import _imagenet
from pangrad.dialects.tensorflow.keras.applications._convnexts import (
    ConvNeXtBase,
    ConvNeXtLarge,
    ConvNeXtSmall,
    ConvNeXtTiny,
    ConvNeXtXLarge,
)
from pangrad.dialects.tensorflow.keras.applications._efficientnets import (
    EfficientNetB0,
    EfficientNetB1,
    EfficientNetB2,
    EfficientNetB3,
    EfficientNetB4,
    EfficientNetB5,
    EfficientNetB6,
    EfficientNetB7,
    EfficientNetV2B0,
    EfficientNetV2B1,
    EfficientNetV2B2,
    EfficientNetV2B3,
    EfficientNetV2L,
    EfficientNetV2M,
    EfficientNetV2S,
)
from pangrad.dialects.tensorflow.keras.applications._inceptions import InceptionResNetV2, InceptionV3, Xception
from pangrad.dialects.tensorflow.keras.applications._mobilenets import (
    MobileNet,
    MobileNetV2,
    MobileNetV3Large,
    MobileNetV3Small,
)
from pangrad.dialects.tensorflow.keras.applications._nasnets import NASNetLarge, NASNetMobile
from pangrad.dialects.tensorflow.keras.applications._plain import VGG16, VGG19, DenseNet121, DenseNet169, DenseNet201
from pangrad.dialects.tensorflow.keras.applications._regnets import (
    RegNetX002,
    RegNetX004,
    RegNetX006,
    RegNetX008,
    RegNetX016,
    RegNetX032,
    RegNetX040,
    RegNetX064,
    RegNetX080,
    RegNetX120,
    RegNetX160,
    RegNetX320,
    RegNetY002,
    RegNetY004,
    RegNetY006,
    RegNetY008,
    RegNetY016,
    RegNetY032,
    RegNetY040,
    RegNetY064,
    RegNetY080,
    RegNetY120,
    RegNetY160,
    RegNetY320,
)
from pangrad.dialects.tensorflow.keras.applications._resnets import (
    ResNet50,
    ResNet50V2,
    ResNet101,
    ResNet101V2,
    ResNet152,
    ResNet152V2,
    ResNetRS50,
    ResNetRS101,
    ResNetRS152,
    ResNetRS200,
    ResNetRS270,
    ResNetRS350,
    ResNetRS420,
)

__all__ = [
    "ConvNeXtTiny", "ConvNeXtSmall", "ConvNeXtBase", "ConvNeXtLarge", "ConvNeXtXLarge", "EfficientNetB0",
    "EfficientNetB1", "EfficientNetB2", "EfficientNetB3", "EfficientNetB4", "EfficientNetB5", "EfficientNetB6",
    "EfficientNetB7", "EfficientNetV2B0", "EfficientNetV2B1", "EfficientNetV2B2", "EfficientNetV2B3", "EfficientNetV2S",
    "EfficientNetV2M", "EfficientNetV2L", "InceptionV3", "InceptionResNetV2", "Xception", "MobileNet", "MobileNetV2",
    "MobileNetV3Small", "MobileNetV3Large", "NASNetMobile", "NASNetLarge", "VGG16", "VGG19", "DenseNet121",
    "DenseNet169", "DenseNet201", "RegNetX002", "RegNetX004", "RegNetX006", "RegNetX008", "RegNetX016", "RegNetX032",
    "RegNetX040", "RegNetX064", "RegNetX080", "RegNetX120", "RegNetX160", "RegNetX320", "RegNetY002", "RegNetY004",
    "RegNetY006", "RegNetY008", "RegNetY016", "RegNetY032", "RegNetY040", "RegNetY064", "RegNetY080", "RegNetY120",
    "RegNetY160", "RegNetY320", "ResNet50", "ResNet101", "ResNet152", "ResNet50V2", "ResNet101V2", "ResNet152V2",
    "ResNetRS50", "ResNetRS101", "ResNetRS152", "ResNetRS200", "ResNetRS270", "ResNetRS350", "ResNetRS420",
]  # fmt: skip


def _family(preprocess: Callable[..., object], *members: Callable[..., object]) -> dict[str, object]:
    helpers: dict[str, object] = {"preprocess_input": preprocess, "decode_predictions": _imagenet.decode_predictions}
    return helpers | {member.__name__: member for member in members}


paths(__name__, {
    "imagenet_utils": _family(_imagenet.preprocess_input),
    "convnext": _family(_imagenet.as_they_are, ConvNeXtTiny, ConvNeXtSmall, ConvNeXtBase, ConvNeXtLarge,
        ConvNeXtXLarge),
    "densenet": _family(_imagenet.standardized, DenseNet121, DenseNet169, DenseNet201),
    "efficientnet": _family(_imagenet.as_they_are, EfficientNetB0, EfficientNetB1, EfficientNetB2, EfficientNetB3,
        EfficientNetB4, EfficientNetB5, EfficientNetB6, EfficientNetB7),
    "efficientnet_v2": _family(_imagenet.as_they_are, EfficientNetV2B0, EfficientNetV2B1, EfficientNetV2B2,
        EfficientNetV2B3, EfficientNetV2S, EfficientNetV2M, EfficientNetV2L),
    "inception_resnet_v2": _family(_imagenet.around_zero, InceptionResNetV2),
    "inception_v3": _family(_imagenet.around_zero, InceptionV3),
    "mobilenet": _family(_imagenet.around_zero, MobileNet),
    "mobilenet_v2": _family(_imagenet.around_zero, MobileNetV2),
    "mobilenet_v3": _family(_imagenet.as_they_are, MobileNetV3Small, MobileNetV3Large),
    "nasnet": _family(_imagenet.around_zero, NASNetMobile, NASNetLarge),
    "regnet": _family(_imagenet.as_they_are, RegNetX002, RegNetX004, RegNetX006, RegNetX008, RegNetX016, RegNetX032,
        RegNetX040, RegNetX064, RegNetX080, RegNetX120, RegNetX160, RegNetX320, RegNetY002, RegNetY004, RegNetY006,
        RegNetY008, RegNetY016, RegNetY032, RegNetY040, RegNetY064, RegNetY080, RegNetY120, RegNetY160, RegNetY320),
    "resnet": _family(_imagenet.preprocess_input, ResNet50, ResNet101, ResNet152),
    "resnet50": _family(_imagenet.preprocess_input, ResNet50),
    "resnet_rs": _family(_imagenet.as_they_are, ResNetRS50, ResNetRS101, ResNetRS152, ResNetRS200, ResNetRS270,
        ResNetRS350, ResNetRS420),
    "resnet_v2": _family(_imagenet.around_zero, ResNet50V2, ResNet101V2, ResNet152V2),
    "vgg16": _family(_imagenet.preprocess_input, VGG16),
    "vgg19": _family(_imagenet.preprocess_input, VGG19),
    "xception": _family(_imagenet.around_zero, Xception),
})  # fmt: skip
