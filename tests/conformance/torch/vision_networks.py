"""Small members of torchvision's families: their seeded weights, and their outputs and gradients while training."""
import torch
from torch import nn
from torchvision import models
from torchvision.models import convnext, efficientnet, inception, mobilenetv3, regnet, segmentation
from torchvision.models import swin_transformer as swin
from torchvision.models._utils import IntermediateLayerGetter
from torchvision.models.googlenet import Inception


def show(name, model, channels=3, size=16):
    first = next(p for p in model.parameters() if p.dim() > 1)
    out = model(torch.rand(4, channels, size, size))
    out = sum(out.values()) if isinstance(out, dict) else out
    (out * torch.rand(out.shape)).mean().backward()
    print(name, first.flatten()[:2].tolist(), tuple(out.shape), out.flatten()[:3].tolist(), first.grad.norm().item())


torch.manual_seed(0)
stages = [efficientnet.FusedMBConvConfig(2, 3, 1, 8, 8, 1), efficientnet.MBConvConfig(2, 3, 2, 8, 8, 2)]
show("efficient", models.EfficientNet(stages, 0.2, 0.9, 3))
block = mobilenetv3.InvertedResidualConfig(8, 3, 16, 8, True, "HS", 1, 1, 1.0)
show("mobile", models.MobileNetV3([block], 8, 3))
show("convnext", models.ConvNeXt([convnext.CNBlockConfig(4, 8, 1), convnext.CNBlockConfig(8, None, 1)], 0.5, 1.0, 3))
show("regnet", models.RegNet(regnet.BlockParams.from_init_params(2, 8, 8, 2, 4, se_ratio=0.5), 3, 8))
show("shuffle", models.ShuffleNetV2([2, 1, 1], [4, 4, 4, 4, 4], 3), size=64)
show("mnas", models.MNASNet(0.1, 3).layers[:9])
show("google", Inception(2, 2, 2, 2, 2, 2, 2), 2, 4)
show("inception", nn.Sequential(inception.InceptionA(2, 2), inception.InceptionB(226)), 2, 3)
vit = models.VisionTransformer(16, 8, 1, 2, 8, 8, 0.1, 0.1, 3, 4)
nn.init.normal_(vit.heads.head.weight)
show("vit", vit)
sizes = ([2, 2], 4, [2, 1], [2, 2], [3, 3], 1.0)
show("swin", models.SwinTransformer(*sizes, num_classes=3), size=14)
second = {"block": swin.SwinTransformerBlockV2, "downsample_layer": swin.PatchMergingV2}
show("swin v2", models.SwinTransformer(*sizes, num_classes=3, **second), size=14)

body = nn.Sequential(nn.Conv2d(3, 8, 3, 2), nn.Conv2d(8, 8, 3, 2))
heads = segmentation.deeplabv3.DeepLabHead(8, 2, (2,)), segmentation.fcn.FCNHead(8, 2)
show("deeplab", segmentation.DeepLabV3(IntermediateLayerGetter(body, {"0": "aux", "1": "out"}), *heads))
show("lraspp", segmentation.LRASPP(IntermediateLayerGetter(body, {"0": "low", "1": "high"}), 8, 8, 2, 4))
