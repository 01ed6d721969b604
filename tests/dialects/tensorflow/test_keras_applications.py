"""The applications have Keras 2.15's weights, in its order. Set ALL_APPLICATIONS to build every size of each."""

import os
import zlib

import pytest

from pangrad.dialects import tensorflow as tf
from pangrad.dialects.tensorflow import keras

# By Keras' own code: the number of values, and a checksum of the weights' shapes.
WANTED = {
    "ConvNeXtBase": (88591464, 736053948), "ConvNeXtLarge": (197767336, 1720955421),
    "ConvNeXtSmall": (50223688, 223156166), "ConvNeXtTiny": (28589128, 31890464),
    "ConvNeXtXLarge": (350196968, 4259512714), "DenseNet121": (8062504, 2845627300),
    "DenseNet169": (14307880, 306811460), "DenseNet201": (20242984, 955480521), "EfficientNetB0": (5330571, 1728964530),
    "EfficientNetB1": (7856239, 2648179975), "EfficientNetB2": (9177569, 3248671883),
    "EfficientNetB3": (12320535, 924767945), "EfficientNetB4": (19466823, 3108043078),
    "EfficientNetB5": (30562527, 1163192094), "EfficientNetB6": (43265143, 1609996651),
    "EfficientNetB7": (66658687, 2220910885), "EfficientNetV2B0": (7200312, 2296551741),
    "EfficientNetV2B1": (8212124, 1551529124), "EfficientNetV2B2": (10178374, 2953202246),
    "EfficientNetV2B3": (14467622, 3078453389), "EfficientNetV2L": (119027848, 3283277919),
    "EfficientNetV2M": (54431388, 2174165655), "EfficientNetV2S": (21612360, 4041774289),
    "InceptionResNetV2": (55873736, 3954343241), "InceptionV3": (23851784, 3076225755),
    "MobileNet": (4253864, 2023572050), "MobileNetV2": (3538984, 3937426224), "MobileNetV3Large": (5507432, 2212979179),
    "MobileNetV3Small": (2554968, 3711149301), "NASNetLarge": (88949818, 1311349256),
    "NASNetMobile": (5326716, 845383605), "RegNetX002": (2705640, 3222927849), "RegNetX004": (5194184, 1375792623),
    "RegNetX006": (6229320, 404454958), "RegNetX008": (7296968, 815867993), "RegNetX016": (9233640, 2146400511),
    "RegNetX032": (15359112, 3247005394), "RegNetX040": (22194312, 779113318), "RegNetX064": (26283464, 97433207),
    "RegNetX080": (39663112, 2011117703), "RegNetX120": (46202440, 4038706975), "RegNetX160": (54389704, 933329040),
    "RegNetX320": (107973576, 3170149936), "RegNetY002": (3183844, 2574370596), "RegNetY004": (4371296, 4227854489),
    "RegNetY006": (6084920, 3291376262), "RegNetY008": (6293056, 3479712021), "RegNetY016": (11255102, 4165402777),
    "RegNetY032": (19502498, 2135501538), "RegNetY040": (20708928, 3745174), "RegNetY064": (30665684, 688032829),
    "RegNetY080": (39265812, 1571358069), "RegNetY120": (51918928, 1418950542), "RegNetY160": (83712956, 2848817407),
    "RegNetY320": (145205058, 3023589525), "ResNet101": (44707176, 1695539536), "ResNet101V2": (44675560, 1392939355),
    "ResNet152": (60419944, 3011161214), "ResNet152V2": (60380648, 429869007), "ResNet50": (25636712, 3321510921),
    "ResNet50V2": (25613800, 4112184329), "ResNetRS101": (63724296, 2428998305), "ResNetRS152": (86773256, 3540778341),
    "ResNetRS200": (93386248, 1906263241), "ResNetRS270": (130104520, 1859028652),
    "ResNetRS350": (164268360, 2930309064), "ResNetRS420": (192262216, 641535328), "ResNetRS50": (35745288, 2768883518),
    "VGG16": (138357544, 67194549), "VGG19": (143667240, 999495549), "Xception": (22910480, 1936061188),
}  # fmt: skip
ONE_OF_EACH = [
    "ConvNeXtTiny", "DenseNet121", "EfficientNetB0", "EfficientNetV2B0", "InceptionV3", "MobileNet", "MobileNetV2",
    "MobileNetV3Small", "NASNetMobile", "RegNetY002", "ResNet101", "ResNet50V2", "ResNetRS50", "VGG16", "Xception",
]  # fmt: skip


@pytest.mark.parametrize("name", WANTED if os.environ.get("ALL_APPLICATIONS") else ONE_OF_EACH)
def test_weights_are_those_of_keras(name):
    with tf.Graph().as_default():  # in which no values are drawn
        model = getattr(keras.applications, name)(weights=None)
        shapes = [weight.shape.as_list() for layer in model.layers for weight in layer.weights]
        assert (model.count_params(), zlib.crc32(repr(shapes).encode())) == WANTED[name]
