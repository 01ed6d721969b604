"""Networks for images. Their state dicts are Paddle's."""

from pangrad.dialects.kit import paths
from pangrad.dialects.paddle.vision.models._classic import (
    VGG,
    BasicBlock,
    BottleneckBlock,
    LeNet,
    MobileNetV2,
    ResNet,
    _InvertedResidual,  # pickles from earlier releases name it here
    make_layers,
    mobilenet_v2,
    resnet18,
    resnet34,
    resnet50,
    resnet101,
    resnet152,
    resnext50_32x4d,
    resnext50_64x4d,
    resnext101_32x4d,
    resnext101_64x4d,
    resnext152_32x4d,
    resnext152_64x4d,
    vgg11,
    vgg13,
    vgg16,
    vgg19,
    wide_resnet50_2,
    wide_resnet101_2,
)
from pangrad.dialects.paddle.vision.models._inception import GoogLeNet, InceptionV3, googlenet, inception_v3
from pangrad.dialects.paddle.vision.models._mobile import (
    MobileNetV1,
    MobileNetV3Large,
    MobileNetV3Small,
    ShuffleNetV2,
    mobilenet_v1,
    mobilenet_v3_large,
    mobilenet_v3_small,
    shufflenet_v2_swish,
    shufflenet_v2_x0_5,
    shufflenet_v2_x0_25,
    shufflenet_v2_x0_33,
    shufflenet_v2_x1_0,
    shufflenet_v2_x1_5,
    shufflenet_v2_x2_0,
)
from pangrad.dialects.paddle.vision.models._plain import (
    AlexNet,
    DenseNet,
    SqueezeNet,
    alexnet,
    densenet121,
    densenet161,
    densenet169,
    densenet201,
    densenet264,
    squeezenet1_0,
    squeezenet1_1,
)

_FAMILIES = (
    "densenet",
    "inceptionv3",
    "lenet",
    "mobilenetv1",
    "mobilenetv2",
    "mobilenetv3",
    "resnet",
    "shufflenetv2",
    "squeezenet",
    "vgg",
)
paths(__name__, dict.fromkeys(_FAMILIES, "."))
