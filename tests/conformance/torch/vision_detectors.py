"""Detectors on a tiny backbone, as the fine-tuning tutorial builds them: seeded losses, gradients and findings."""
import torch
from torch import nn
from torchvision.models import detection
from torchvision.models.detection import faster_rcnn, keypoint_rcnn, mask_rcnn
from torchvision.models.detection.backbone_utils import BackboneWithFPN
from torchvision.models.detection.rpn import AnchorGenerator


def backbone():
    body = nn.Sequential(nn.Conv2d(3, 4, 8, 8), nn.Conv2d(4, 4, 2, 2))
    return BackboneWithFPN(body, {"0": "0", "1": "1"}, [4, 4], 4)


def target(boxes, labels, image):
    return {
        "boxes": torch.tensor(boxes).reshape(-1, 4),
        "labels": torch.tensor(labels, dtype=torch.int64),
        "masks": (torch.rand(len(labels), *image.shape[1:]) > 0.5).byte(),
        "keypoints": torch.rand(len(labels), 2, 3) * 10 + 15,
    }


def show(model):
    for weight in (model.rpn if hasattr(model, "rpn") else model).head.parameters():
        print(weight.flatten()[0].item(), end=" ")
        nn.init.normal_(weight, std=0.2)  # so that no scores tie
    losses = model(images, targets)
    sum(losses.values()).backward()
    print({name: loss.item() for name, loss in losses.items()}, model.backbone.body["0"].weight.grad.norm().item())
    with torch.no_grad():
        for found in model.eval()(images):
            print({name: (tuple(x.shape), x.float().mean().item()) for name, x in found.items()})


torch.manual_seed(0)
images = [torch.rand(3, 40, 50), torch.rand(3, 45, 30)]
targets = [target([[5.0, 6, 30, 28], [12, 10, 48, 36]], [1, 2], images[0]), target([], [], images[1])]
anchors = AnchorGenerator(((16,), (32,), (48,)), ((0.5, 1.0, 2.0),) * 3)
options = dict(min_size=48, max_size=64, rpn_anchor_generator=anchors, box_batch_size_per_image=8, box_detections_per_img=2)


def box_parts():
    return dict(box_head=faster_rcnn.TwoMLPHead(4 * 49, 8), box_predictor=faster_rcnn.FastRCNNPredictor(8, 3), **options)


masks = dict(mask_head=mask_rcnn.MaskRCNNHeads(4, [4], 1), mask_predictor=mask_rcnn.MaskRCNNPredictor(4, 4, 3))
model = detection.MaskRCNN(backbone(), **masks, **box_parts())
show(model)
head, predictor = keypoint_rcnn.KeypointRCNNHeads(4, [4]), keypoint_rcnn.KeypointRCNNPredictor(4, 2)
show(detection.KeypointRCNN(backbone(), keypoint_head=head, keypoint_predictor=predictor, **box_parts()))
show(detection.RetinaNet(backbone(), 3, 48, 64, anchor_generator=anchors, score_thresh=0.0, detections_per_img=2))

model.roi_heads.score_thresh = 1.0
print({name: tuple(x.shape) for name, x in model(images)[0].items()})
try:
    model.train()(images[:1], [target([[5.0, 6, 5, 28]], [1], images[0])])
except AssertionError as error:
    print(error)
