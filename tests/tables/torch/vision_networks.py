"""torchvision's newer classifiers, its segmenters and detectors, and the ops that they are made of."""

import zlib
from pathlib import Path
from unittest import mock

import torch
from torchvision import models, ops
from torchvision.models import detection, feature_extraction, segmentation
from torchvision.models.detection import backbone_utils, roi_heads, rpn, transform


def boxes(corners, sizes):
    return torch.cat([corners * 6 - 1, corners * 6 - 1 + sizes * 3], -1)


def regions(images, corners, sizes):
    return torch.cat([images.float(), boxes(corners, sizes)], 1).detach()


def on_meta(build, *args, **options):
    """Where a large model costs nothing. The original's RegNet needs values to find its widths."""
    widths = models.regnet.BlockParams.from_init_params

    def on_cpu(*args, **kwargs):
        with torch.device("cpu"):
            return widths(*args, **kwargs)

    with mock.patch.object(models.regnet.BlockParams, "from_init_params", on_cpu), torch.device("meta"):
        return build(*args, **options)


def digest(model):
    """Of the tree of modules with their options, and of each name and shape in the state dict."""
    state = [f"{name} {tuple(x.shape)}" for name, x in model.state_dict().items()]
    frozen = sum(not p.requires_grad for p in model.parameters())
    return len(state), frozen, hex(zlib.crc32(" ".join([repr(model), *state]).encode()))


def outline(build, **options):
    facts = [
        (name, each.url, repr(each.transforms()), each.meta["num_params"], each.meta["categories"][-1])
        for name, each in models.get_model_weights(build).__members__.items()
    ]
    return digest(on_meta(build, **options)), hex(zlib.crc32(repr(facts).encode()))


def inner(x, **nodes):
    block = models.resnet.BasicBlock(2, 2).eval()
    return feature_extraction.create_feature_extractor(torch.nn.Sequential(block, torch.nn.Tanh()), **nodes)(x)


def repository():
    Path("hub_helper.py").write_text("FACTOR = 3")
    Path("hubconf.py").write_text("def scaled(x):\n    import hub_helper\n    return x * hub_helper.FACTOR")
    return "."


ops.roi_align(T(2, 2, 6, 7), regions(I(2, 5, 1), U(5, 2), P(5, 2)), (2, 3)), ops.RoIAlign(2, 0.5, 2, True)(T(1, 1, 4, 4), [boxes(U(3, 2), P(3, 2)).detach()])
ops.roi_pool(T(2, 2, 6, 7), regions(I(2, 5, 1), U(5, 2), P(5, 2)), (2, 3), 1.5), repr(ops.RoIPool(2, 0.5))
ops.ps_roi_align(T(2, 8, 6, 7), regions(I(2, 5, 1), U(5, 2), P(5, 2)), 2, 0.8, 2)
ops.ps_roi_pool(T(2, 8, 6, 7), regions(I(2, 5, 1), U(5, 2), P(5, 2)), 2)  # no gradient
ops.deform_conv2d(T(2, 4, 4, 5), T(2, 16, 3, 3), T(2, 2, 2, 2), T(2), (2, 1), (1, 0), (1, 2), U(2, 8, 3, 3))
ops.DeformConv2d(1, 2, 3, padding=1)(T(1, 1, 3, 3), T(1, 18, 3, 3) * 0), repr(ops.DeformConv2d(2, 4, 3, 2, 1, 2, 2, False))
ops.distance_box_iou(boxes(U(3, 2), P(3, 2)), boxes(U(2, 2), P(2, 2))), ops.complete_box_iou(boxes(U(3, 2), P(3, 2)), boxes(U(2, 2), P(2, 2)))
a, b = boxes(U(4, 2), P(4, 2)), boxes(U(4, 2), P(4, 2)); ops.generalized_box_iou_loss(a, b), ops.distance_box_iou_loss(a, b, "sum"), ops.complete_box_iou_loss(a, b, "mean")
ops.nms(boxes(U(150, 2) * 4, P(150, 2)), T(150), 0.3), ops.batched_nms(boxes(U(150, 2) * 2, P(150, 2)), T(150), I(3, 150), 0.3)  # by value
ops.drop_block2d(T(2, 1, 5, 5), 0.4, 3), ops.drop_block3d(T(1, 2, 4, 4, 4), 0.4, 3), repr(ops.DropBlock2d(0.1, 3))
ops.FrozenBatchNorm2d(2, 0.5)(T(1, 2, 2, 2)), repr(ops.Conv3dNormActivation(1, 2)), models.shufflenetv2.channel_shuffle(T(1, 6, 1, 1), 2)
ops.FeaturePyramidNetwork([1, 2], 2, ops.feature_pyramid_network.LastLevelMaxPool())({"a": T(1, 1, 5, 5), "b": T(1, 2, 3, 3)})
models.vision_transformer.interpolate_embeddings(6, 2, {"encoder.pos_embedding": T(1, 5, 2)})
inner(T(1, 2, 3, 3), return_nodes={"0.conv1": "a", "0.relu_1": "b"}), inner(T(1, 2, 3, 3), return_nodes=["0", "1"])  # eager
set(feature_extraction.get_graph_node_names(models.resnet.BasicBlock(2, 2))[0]) >= {"conv1", "bn2"}  # eager
transform.resize_boxes(P(2, 4), (3, 4), (6, 5)), transform.resize_keypoints(P(2, 1, 3), (3, 4), (6, 5))
rpn.concat_box_prediction_layers([T(2, 2, 1, 3), T(2, 2, 1, 1)], [T(2, 8, 1, 3), T(2, 8, 1, 1)])
roi_heads.fastrcnn_loss(T(5, 3), T(5, 12), [I(3, 5)], [T(5, 4)]), roi_heads.maskrcnn_inference(T(3, 2, 2, 2), [I(2, 1), I(2, 2)])  # by value
roi_heads.paste_masks_in_image(U(3, 1, 4, 4), boxes(U(3, 2), P(3, 2)).detach(), (7, 6))  # by value
roi_heads.heatmaps_to_keypoints(T(2, 3, 4, 4), boxes(U(2, 2), P(2, 2)))  # by value, no gradient
digest(on_meta(backbone_utils.resnet_fpn_backbone, backbone_name="resnet18", weights=None, returned_layers=[2, 4]))  # eager
digest(on_meta(backbone_utils.mobilenet_backbone, backbone_name="mobilenet_v2", weights=None, fpn=True))  # eager
digest(on_meta(backbone_utils.mobilenet_backbone, backbone_name="mobilenet_v3_small", weights=None, fpn=False))  # eager
torch.hub.load(repository(), "scaled", T(2), source="local")  # eager
# torch.hub.list, torch.hub.help: tests/vision/test_published.py
outline(models.convnext_base)  # eager
outline(models.convnext_large)  # eager
outline(models.convnext_small)  # eager
outline(models.convnext_tiny)  # eager
outline(segmentation.deeplabv3_mobilenet_v3_large, weights_backbone=None)  # eager
outline(segmentation.deeplabv3_resnet101, weights_backbone=None)  # eager
outline(segmentation.deeplabv3_resnet50, weights_backbone=None)  # eager
outline(models.efficientnet_b0)  # eager
outline(models.efficientnet_b1)  # eager
outline(models.efficientnet_b2)  # eager
outline(models.efficientnet_b3)  # eager
outline(models.efficientnet_b4)  # eager
outline(models.efficientnet_b5)  # eager
outline(models.efficientnet_b6)  # eager
outline(models.efficientnet_b7)  # eager
outline(models.efficientnet_v2_l)  # eager
outline(models.efficientnet_v2_m)  # eager
outline(models.efficientnet_v2_s)  # eager
outline(detection.fasterrcnn_mobilenet_v3_large_320_fpn, weights_backbone=None)  # eager
outline(detection.fasterrcnn_mobilenet_v3_large_fpn, weights_backbone=None)  # eager
outline(detection.fasterrcnn_resnet50_fpn, weights_backbone=None)  # eager
outline(detection.fasterrcnn_resnet50_fpn_v2, weights_backbone=None)  # eager
outline(segmentation.fcn_resnet101, weights_backbone=None)  # eager
outline(segmentation.fcn_resnet50, weights_backbone=None)  # eager
outline(models.googlenet)  # eager
outline(models.inception_v3)  # eager
outline(detection.keypointrcnn_resnet50_fpn, weights_backbone=None)  # eager
outline(segmentation.lraspp_mobilenet_v3_large, weights_backbone=None)  # eager
outline(detection.maskrcnn_resnet50_fpn, weights_backbone=None)  # eager
outline(detection.maskrcnn_resnet50_fpn_v2, weights_backbone=None)  # eager
outline(models.mnasnet0_5)  # eager
outline(models.mnasnet0_75)  # eager
outline(models.mnasnet1_0)  # eager
outline(models.mnasnet1_3)  # eager
outline(models.mobilenet_v3_large)  # eager
outline(models.mobilenet_v3_small)  # eager
outline(models.regnet_x_16gf)  # eager
outline(models.regnet_x_1_6gf)  # eager
outline(models.regnet_x_32gf)  # eager
outline(models.regnet_x_3_2gf)  # eager
outline(models.regnet_x_400mf)  # eager
outline(models.regnet_x_800mf)  # eager
outline(models.regnet_x_8gf)  # eager
outline(models.regnet_y_128gf)  # eager
outline(models.regnet_y_16gf)  # eager
outline(models.regnet_y_1_6gf)  # eager
outline(models.regnet_y_32gf)  # eager
outline(models.regnet_y_3_2gf)  # eager
outline(models.regnet_y_400mf)  # eager
outline(models.regnet_y_800mf)  # eager
outline(models.regnet_y_8gf)  # eager
outline(detection.retinanet_resnet50_fpn, weights_backbone=None)  # eager
outline(detection.retinanet_resnet50_fpn_v2, weights_backbone=None)  # eager
outline(models.shufflenet_v2_x0_5)  # eager
outline(models.shufflenet_v2_x1_0)  # eager
outline(models.shufflenet_v2_x1_5)  # eager
outline(models.shufflenet_v2_x2_0)  # eager
outline(models.swin_b)  # eager
outline(models.swin_s)  # eager
outline(models.swin_t)  # eager
outline(models.swin_v2_b)  # eager
outline(models.swin_v2_s)  # eager
outline(models.swin_v2_t)  # eager
outline(models.vit_b_16)  # eager
outline(models.vit_b_32)  # eager
outline(models.vit_h_14)  # eager
outline(models.vit_l_16)  # eager
outline(models.vit_l_32)  # eager
