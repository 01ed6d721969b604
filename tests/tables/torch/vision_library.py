"""torchvision's boxes, files, grids, datasets' helpers and models."""

import os
import pathlib
import zipfile

import torch
import torchvision
import torchvision.transforms.v2
from torchvision import datasets, models, ops, utils
from torchvision import io as images
from torchvision.datasets import folder
from torchvision.datasets import utils as files


def b(x):
    return x.to(torch.uint8)


def choosing(cls, *choice):
    return type("Chosen", (cls,), {"get_params": staticmethod(lambda *_, **__: choice if len(choice) > 1 else choice[0])})


def boxes(corners, sizes):
    return torch.cat([corners * 3, corners * 3 + sizes * 2], -1)


def photos(pixels):
    for name in ("b/1.png", "a/2.PNG", "a/1.png"):
        os.makedirs(f"photos/{name[0]}", exist_ok=True)
        images.write_png(b(pixels), f"photos/{name}")
    return "photos"


def archive():
    with zipfile.ZipFile("a.zip", "w") as file:
        file.writestr(zipfile.ZipInfo("inside.txt"), "text")
    return "a.zip"


def outline(build, **options):
    """On the meta device, where a large model costs nothing."""
    with torch.device("meta"):
        state = build(**options).state_dict()
    known = models.get_model_weights(build)
    published = [(str(each), each.url, repr(each.transforms())) for each in (known.IMAGENET1K_V1, known.DEFAULT)]
    return len(state), sum(x.numel() for x in state.values()), list(state)[-3:], published


def sizes(module):
    return [(name, str(x.shape)) for name, x in module.state_dict().items()]


torchvision.get_image_backend()
ops.nms(boxes(U(9, 2), P(9, 2)), T(9), 0.3), ops.batched_nms(boxes(U(9, 2), P(9, 2)), T(9), I(2, 9), 0.3)  # by value
ops.box_area(boxes(U(3, 2), P(3, 2))), ops.box_area(P(3, 4), "cxcywh")
ops.box_iou(boxes(U(3, 2), P(3, 2)), boxes(U(2, 2), P(2, 2))), ops.box_iou(P(3, 4), P(2, 4), "xywh")
ops.generalized_box_iou(boxes(U(3, 2), P(3, 2)), boxes(U(2, 2), P(2, 2)))
ops.box_convert(P(3, 4), "cxcywh", "xywh"), ops.box_convert(P(3, 4), "xyxy", "cxcywh"), ops.box_convert(I(9, 2, 4), "xywh", "xyxy")
ops.clip_boxes_to_image(T(4, 4) * 3, (2, 3))
ops.remove_small_boxes(boxes(U(9, 2), P(9, 2)), 2)  # by value
ops.masks_to_boxes(I(9, 4, 3, 5) > 6), ops.masks_to_boxes(I(1, 2, 3, 5))
ops.sigmoid_focal_loss(T(2, 3), U(2, 3)), ops.sigmoid_focal_loss(T(2, 3), B(2, 3).float(), -1, 1.5, "mean")
ops.stochastic_depth(T(6, 2), 0.4, "row"), ops.StochasticDepth(0.2, "batch")(T(3, 2)), repr(ops.StochasticDepth(0.2, "row"))
ops.Conv2dNormActivation(2, 4)(T(2, 2, 3, 3)), repr(ops.Conv2dNormActivation(2, 4, (1, 3), norm_layer=None, dilation=2))
ops.MLP(3, [4, 2], torch.nn.LayerNorm)(T(2, 3)), ops.Permute([1, 0])(T(2, 3)), ops.SqueezeExcitation(4, 2)(T(1, 4, 2, 2))
utils.make_grid(T(3, 1, 2, 2), 2, 1, True, pad_value=0.5)  # by value, no gradient
utils.save_image(U(2, 3, 2, 2), "a.png", padding=1); images.read_image("a.png")  # by value
utils.draw_bounding_boxes(b(I(256, 3, 8, 8)), C([[1, 1, 5, 6]]), colors="red", fill=True)  # by value
utils.draw_segmentation_masks(b(I(256, 3, 4, 4)), B(2, 4, 4), 0.5)  # by value
images.decode_png(images.encode_png(b(I(256, 3, 2, 3)), 1), images.ImageReadMode.RGB_ALPHA)  # by value
images.decode_jpeg(images.encode_jpeg(b(I(256, 3, 8, 8)), 90), images.ImageReadMode.GRAY)  # by value, loose
images.write_jpeg(b(I(256, 1, 8, 8)), "a.jpg", 95); images.decode_image("a.jpg", "RGB")  # by value, loose
images.write_file("a.bin", b(I(256, 5))); images.read_file("a.bin")  # by value
folder.has_file_allowed_extension("a.TXT", (".txt",)), folder.is_image_file("a.Webp"), folder.is_image_file("a.txt")
root = photos(I(256, 1, 2, 2)); folder.find_classes(root), folder.make_dataset(root, extensions=".png")  # by value
root = photos(I(256, 1, 2, 2)); np.array(folder.pil_loader(root + "/a/1.png")), repr(datasets.ImageFolder(root))  # by value
files.calculate_md5(archive(), 16), files.check_integrity("a.zip"), files.check_integrity("a.zip", "0"), files.check_integrity("b")
str(files.extract_archive(archive(), "out", True)), os.listdir("out"), os.listdir(".")
# files.download_url, files.download_and_extract_archive: tests/vision/test_torch_glue.py
models.list_models(models, "vgg1[13]*", ["*bn"]), models.get_model_builder("ResNet18").__name__
str(models.get_weight("ResNet50_Weights.DEFAULT")), sizes(models.get_model("squeezenet1_1", num_classes=2))[-2:]
models.ResNet18_Weights.DEFAULT.transforms()(U(3, 9, 12))  # no gradient
repr(models.resnet.conv3x3(2, 4, 2, 2, 3)), repr(models.resnet.conv1x1(2, 4, 2)), repr(models.vgg.make_layers([2, "M"], True))
sizes(models.DenseNet(2, (1, 1), 4, 1, 0, 3, True))
outline(models.alexnet)  # eager
outline(models.densenet121)  # eager
outline(models.densenet161)  # eager
outline(models.densenet169)  # eager
outline(models.densenet201)  # eager
outline(models.squeezenet1_0)  # eager
outline(models.squeezenet1_1)  # eager
outline(models.mobilenet_v2)  # eager
outline(models.resnet18)  # eager
outline(models.resnet34)  # eager
outline(models.resnet50)  # eager
outline(models.resnet101)  # eager
outline(models.resnet152)  # eager
outline(models.resnext50_32x4d)  # eager
outline(models.resnext101_32x8d)  # eager
outline(models.resnext101_64x4d)  # eager
outline(models.wide_resnet50_2)  # eager
outline(models.wide_resnet101_2)  # eager
outline(models.vgg11)  # eager
outline(models.vgg13)  # eager
outline(models.vgg16)  # eager
outline(models.vgg19)  # eager
outline(models.vgg11_bn)  # eager
outline(models.vgg13_bn)  # eager
outline(models.vgg16_bn)  # eager
outline(models.vgg19_bn)  # eager
utils.draw_keypoints(b(I(256, 3, 9, 9)), C([[[1, 1], [7, 6], [1, 7]]]), [(0, 1), (1, 2)], "red", 1, 1, C([[1, 1, 0]])), utils.draw_keypoints(U(3, 6, 6), C([[[2.5, 3.0]]]))  # by value, no gradient
os.makedirs("a/b"); open("a/c.txt", "w").close(); files.list_dir("a"), files.list_files("a", ".txt", True), files.check_md5("a/c.txt", "0"), files.verify_str_arg("x", "split", ("x", "y"))
pathlib.Path("l").write_bytes(bytes([0, 0, 8, 1, 0, 0, 0, 2, 5, 7])); pathlib.Path("i").write_bytes(bytes([0, 0, 8, 3, *[0, 0, 0, 1] * 3, 9])); torchvision.datasets.mnist.read_label_file("l"), torchvision.datasets.mnist.read_image_file("i")
torchvision.set_image_backend("PIL"), torchvision.disable_beta_transforms_warning(), torchvision.models._utils._make_divisible(37, 8), torchvision.transforms.functional._get_inverse_affine_matrix([1, 2], 30, [3, 4], 2, [5, 6])
torchvision.transforms.v2.query_size([torch.ones(3, 4, 5), "text"]), torchvision.transforms.v2.ConvertImageDtype()(torchvision.transforms.v2.ToPILImage()(torch.ones(3, 4, 5))).size
t = torchvision.transforms; x = U(3, 6, 6); choosing(t.RandomResizedCrop, 1, 0, 3, 4)(2)(x), choosing(t.RandomCrop, 0, 1, 2, 3)(4, 1)(x), choosing(t.RandomRotation, 90.0)(5)(x), choosing(t.GaussianBlur, 3.0)(3)(x)
t = torchvision.transforms; x = U(3, 6, 6); choosing(t.ColorJitter, torch.arange(4), 0.5, None, None, None)()(x), choosing(t.RandomAffine, 0.0, (1, 2), 1.0, (0.0, 0.0))(5)(x), choosing(t.RandomErasing, 0, 0, 2, 2, torch.ones(1))(1)(x)  # by value
torch.manual_seed(0); [torchvision.transforms.RandomErasing.get_params(torch.ones(3, 9, 9), (0.1, 0.2), (1, 2), value) for value in ([0.5], None)]  # by value
