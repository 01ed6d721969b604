"""`keras.applications`: the ResNets and VGGs, with Keras' layer names, so that its weight files fit."""

from pangrad.dialects.kit import paths
from pangrad.dialects.tensorflow.keras.applications._imagenet import decode_predictions as _decode
from pangrad.dialects.tensorflow.keras.applications._imagenet import preprocess_input as _preprocess
from pangrad.dialects.tensorflow.keras.applications._networks import VGG16, VGG19, ResNet50, ResNet101, ResNet152

_SHARED = {"preprocess_input": _preprocess, "decode_predictions": _decode}

paths(
    __name__,
    {
        "imagenet_utils": _SHARED,
        "resnet": {"ResNet50": ResNet50, "ResNet101": ResNet101, "ResNet152": ResNet152, **_SHARED},
        "resnet50": {"ResNet50": ResNet50, **_SHARED},
        "vgg16": {"VGG16": VGG16, **_SHARED},
        "vgg19": {"VGG19": VGG19, **_SHARED},
    },
)
