"""torchvision's classifiers: seeded weights, structure, subclassing and the names of their published weights."""
import zlib

import torch
from torch import nn
from torchvision import models
from torchvision.models.resnet import BasicBlock, Bottleneck, ResNet, conv3x3
from torchvision.models.vgg import cfgs, make_layers


class Grey(ResNet):
    def __init__(self):
        super().__init__(BasicBlock, [1, 1, 1, 1], num_classes=3, zero_init_residual=True)
        self.conv1 = conv3x3(1, 64)


def describe(name, model):
    state = model.state_dict()
    last = [value for value in state.values() if value.dim() > 1][-1]
    print(name, type(model), len(state), sum(p.numel() for p in model.parameters()))
    print("  ", hex(zlib.crc32(" ".join([*state, *str(model).split()]).encode())), last.flatten()[:3])


torch.manual_seed(0)
describe("grey", Grey())
grouped = ResNet(Bottleneck, [1, 1, 2, 1], 3, groups=4, width_per_group=2, replace_stride_with_dilation=[False, True, True])
describe("grouped", grouped)
describe("vgg", make_layers(cfgs["A"][:6], batch_norm=True))
mobile = models.get_model("mobilenet_v2", num_classes=3, width_mult=0.35, inverted_residual_setting=[[1, 32, 1, 1], [3, 48, 2, 2]])
describe("mobile", mobile)
print(mobile(torch.randn(2, 3, 8, 8)).detach(), all(isinstance(m, nn.Module) for m in mobile.modules()))

weights = models.ResNet50_Weights.DEFAULT
print(weights, weights.url, models.get_weight("VGG19_BN_Weights.DEFAULT").url, list(models.get_model_weights("resnet18")))
print(weights.transforms(), weights.transforms()(torch.full((3, 20, 30), 128, dtype=torch.uint8))[:, -1, -1])
print(cfgs["D"], "resnet152" in models.list_models(), callable(models.__dict__["wide_resnet50_2"]))

dense = models.DenseNet(2, (2, 1), 4, drop_rate=0.25, num_classes=3)
describe("dense", dense)
print(dense(torch.randn(2, 3, 16, 16)).detach(), models.DenseNet121_Weights.DEFAULT.url)
describe("squeeze", models.squeezenet1_0(num_classes=3))
describe("squeeze", models.squeezenet1_1(num_classes=3))
print(len(weights.meta["categories"]), weights.meta["categories"][::333])
