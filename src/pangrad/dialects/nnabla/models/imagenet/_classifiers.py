"""The published classifiers: each one's file, and the names in it."""

from __future__ import annotations

from collections.abc import Collection

from pangrad.dialects.nnabla.models.imagenet.base import ImageNetBase


def _keys(classifier: str, pool: str, convolution: str, activation: str, prefix: str = "") -> dict[str, str]:
    names = {"classifier": classifier, "pool": pool, "lastconv": convolution, "lastconv+relu": activation}
    return {key: prefix + name for key, name in names.items()}


def _residual_keys(last_turn: int) -> dict[str, str]:
    turn = f"RepeatStart_4[{last_turn}]"
    return _keys("Affine", "AveragePooling", f"Add2_7_{turn}", f"ReLU_25_{turn}")


def _require(name: str, value: object, choices: Collection[object]) -> None:
    if value not in choices:
        raise ValueError(f"{name} must be one of {list(choices)}, not {value!r}.")


class ResNet(ImageNetBase):
    """A residual network of 18, 34, 50, 101 or 152 layers."""

    def __init__(self, num_layers: int = 18) -> None:
        _require("num_layers", num_layers, (18, 34, 50, 101, 152))
        self.num_layers, self._KEY_VARIABLE = num_layers, _residual_keys(int(num_layers > 18))
        self._load_named(f"Resnet-{num_layers}")


class ResNeXt(ImageNetBase):
    """A residual network of grouped convolutions, with 50 or 101 layers."""

    _KEY_VARIABLE = _residual_keys(1)

    def __init__(self, num_layers: int = 50) -> None:
        _require("num_layers", num_layers, (50, 101))
        self.num_layers = num_layers
        self._load_named(f"ResNeXt-{num_layers}")


class VGG(ImageNetBase):
    """A plain stack of 11, 13 or 16 layers. "lastfeature" is the last hidden layer."""

    _input, _global_pooling = "TrainingInput", None

    def __init__(self, num_layers: int = 11) -> None:
        _require("num_layers", num_layers, (11, 13, 16))
        self.num_layers, prefix, last = num_layers, f"VGG{num_layers}/", 13 if num_layers == 16 else 12
        keys = _keys("Affine_3", "MaxPooling_5", f"Convolution_{last}", f"ReLU_{last}", prefix)
        self._KEY_VARIABLE = keys | {"lastfeature": f"{prefix}Affine_2"}
        self._dropouts = f"{prefix}Dropout_1", f"{prefix}Dropout_2"
        self._load_named(f"VGG-{num_layers}")


class SqueezeNet(ImageNetBase):
    """A small network, in its version "v1.0" or "v1.1"."""

    _side, _input = 227, "TrainingInput"

    def __init__(self, version: str = "v1.1") -> None:
        _require("version", version, ("v1.0", "v1.1"))
        self.version, prefix = version, "SqueezeNet/" if version == "v1.1" else ""
        self._KEY_VARIABLE = _keys("Reshape", "AveragePooling", "Convolution_2", "ReLU_2", prefix)
        self._global_pooling, self._dropouts = f"{prefix}AveragePooling", (f"{prefix}Dropout",)
        self._load_named(f"SqueezeNet-{version[1:]}")


class ShuffleNet(ImageNetBase):
    """A small network, whose width is 5, 10 or 20 tenths of the usual."""

    _KEY_VARIABLE = _keys("Affine", "AveragePooling", "Add2_3_RepeatStart_3[2]", "ReLU_8_RepeatStart_3[2]")

    def __init__(self, scaling_factor: int = 10) -> None:
        names = {5: "ShuffleNet-0.5x", 10: "ShuffleNet", 20: "ShuffleNet-2.0x"}
        _require("scaling_factor", scaling_factor, names)
        self.scaling_factor, name = scaling_factor, names[scaling_factor]
        self._load_nnp(f"{name.replace('0.5', '.05')}.nnp", f"{name}/{name}.nnp")  # as NNabla names its copy


class MobileNet(ImageNetBase):
    """Depthwise convolutions, for phones."""

    _KEY_VARIABLE = _keys("Affine", "AveragePooling", "BatchNormalization_19", "ReLU_19")

    def __init__(self) -> None:
        self._load_named("MobileNet")


class MobileNetV2(ImageNetBase):
    """MobileNet with inverted residual blocks."""

    _KEY_VARIABLE = _keys("Reshape", "AveragePooling", "BatchNormalization_2", "ReLU_2")
    _input = "ImageAugmentationX"

    def __init__(self) -> None:
        self._load_named("MobileNet-v2")


class SENet(ImageNetBase):
    """A residual network of 154 layers that weighs its channels."""

    _KEY_VARIABLE = _residual_keys(1)
    _pools_by_type, _dropouts = True, ("Dropout",)

    def __init__(self) -> None:
        self._load_named("SENet-154")


class NIN(ImageNetBase):
    """Network in Network."""

    _KEY_VARIABLE = _keys("Reshape", "AveragePooling", "Convolution_3", "ReLU_3", "NIN/")
    _side, _input, _global_pooling, _dropouts = 227, "TrainingInput", "NIN/AveragePooling", ("NIN/Dropout",)

    def __init__(self) -> None:
        self._load_named("NIN")


class DenseNet(ImageNetBase):
    """A densely connected network of 161 layers."""

    _KEY_VARIABLE = _keys("Affine", "AveragePooling_4", "BatchNormalization_5", "ReLU_5", "DenseNet/")
    _network, _global_pooling = "Train", "DenseNet/AveragePooling_4"

    def __init__(self) -> None:
        self._load_named("DenseNet-161")


class Xception(ImageNetBase):
    """A residual network of separable convolutions."""

    _KEY_VARIABLE = _keys("Affine", "AveragePooling", "SeparableConv_13/SepConvBN", "ReLU_14", "Unit/")
    _side, _augmentation = 299, "ImageAugmentation"
    _global_pooling, _dropouts = "Unit/AveragePooling", ("Unit/Dropout",)

    def __init__(self) -> None:
        self._load_named("Xception")


class AlexNet(ImageNetBase):
    """Five convolutions and three affine layers. "lastfeature" is the last hidden layer."""

    _KEY_VARIABLE = _keys("Affine_3", "MaxPooling_3", "Convolution_5", "ReLU_5", "TrainNet/")
    _KEY_VARIABLE["lastfeature"] = "TrainNet/Affine_2"
    _side, _input, _global_pooling = 227, "TrainingInput", None
    _dropouts = "TrainNet/Dropout", "TrainNet/Dropout_2"

    def __init__(self) -> None:
        self._load_named("AlexNet")


class GoogLeNet(ImageNetBase):
    """The first Inception network, with two auxiliary towers."""

    _network, _global_pooling, _dropouts = "Train", "AveragePooling_3", ("Dropout_3",)

    def __init__(self) -> None:
        self._KEY_VARIABLE = {"classifier": "Affine_5", "pool": "AveragePooling_3", "prepool": "Concatenate_9"}
        self._towers = {"AveragePooling": "Affine_2", "AveragePooling_2": "Affine_4"}
        self._load_named("GoogLeNet")


class InceptionV3(ImageNetBase):
    """The third Inception network, with one auxiliary tower."""

    _side, _network, _input, _augmentation = 299, "Train", "Iv3TrainInput", "ImageAugmentation"
    _global_pooling, _dropouts = "AveragePooling_2", ("Dropout",)

    def __init__(self) -> None:
        self._KEY_VARIABLE = {"classifier": "Affine", "pool": "AveragePooling_2", "prepool": "Inception_11/Concatenate"}
        self._towers = {"AveragePooling": "Affine_2"}
        self._load_named("Inception-v3")


class ResNet18(ResNet):
    """`ResNet(18)`."""

    def __init__(self) -> None:
        super().__init__(18)


class ResNet34(ResNet):
    """`ResNet(34)`."""

    def __init__(self) -> None:
        super().__init__(34)


class ResNet50(ResNet):
    """`ResNet(50)`."""

    def __init__(self) -> None:
        super().__init__(50)


class ResNet101(ResNet):
    """`ResNet(101)`."""

    def __init__(self) -> None:
        super().__init__(101)


class ResNet152(ResNet):
    """`ResNet(152)`."""

    def __init__(self) -> None:
        super().__init__(152)


class ResNeXt50(ResNeXt):
    """`ResNeXt(50)`."""

    def __init__(self) -> None:
        super().__init__(50)


class ResNeXt101(ResNeXt):
    """`ResNeXt(101)`."""

    def __init__(self) -> None:
        super().__init__(101)


class VGG11(VGG):
    """`VGG(11)`."""

    def __init__(self) -> None:
        super().__init__(11)


class VGG13(VGG):
    """`VGG(13)`."""

    def __init__(self) -> None:
        super().__init__(13)


class VGG16(VGG):
    """`VGG(16)`."""

    def __init__(self) -> None:
        super().__init__(16)


class SqueezeNetV10(SqueezeNet):
    """`SqueezeNet("v1.0")`."""

    def __init__(self) -> None:
        super().__init__("v1.0")


class SqueezeNetV11(SqueezeNet):
    """`SqueezeNet("v1.1")`."""

    def __init__(self) -> None:
        super().__init__("v1.1")


class ShuffleNet05(ShuffleNet):
    """`ShuffleNet(5)`."""

    def __init__(self) -> None:
        super().__init__(5)


class ShuffleNet10(ShuffleNet):
    """`ShuffleNet(10)`."""

    def __init__(self) -> None:
        super().__init__(10)


class ShuffleNet20(ShuffleNet):
    """`ShuffleNet(20)`."""

    def __init__(self) -> None:
        super().__init__(20)
