"""EMNIST, VOC and CelebA in their published layouts, and boxes and masks drawn on their images."""

import struct
import tempfile
from pathlib import Path

import numpy as np
import torch
from PIL import Image
from torchvision import datasets, transforms, utils

scratch = tempfile.TemporaryDirectory()
root = Path(scratch.name)


def write(name, content):
    path = root / name
    path.parent.mkdir(parents=True, exist_ok=True)
    if isinstance(content, Image.Image):
        content.save(path)
    else:
        path.write_bytes(content.encode() if isinstance(content, str) else content)


for part in ("train", "test"):
    write(f"EMNIST/raw/emnist-letters-{part}-images-idx3-ubyte", struct.pack(">4i", 2051, 2, 2, 2) + bytes(range(8)))
    write(f"EMNIST/raw/emnist-letters-{part}-labels-idx1-ubyte", struct.pack(">2i", 2049, 2) + bytes([1, 26]))
letters = datasets.EMNIST(root, "letters", train=False, transform=transforms.PILToTensor())
print(len(letters), letters[1], letters.classes[26], letters.targets, letters.extra_repr())

photo, voc = Image.new("RGB", (8, 6), (40, 40, 40)), "VOCdevkit/VOC2012/"
write(voc + "JPEGImages/a.jpg", photo)
write(voc + "SegmentationClass/a.png", Image.fromarray(np.eye(6, 8, dtype=np.uint8) * 15).convert("P"))
write(voc + "ImageSets/Main/val.txt", "a\n")
write(voc + "ImageSets/Segmentation/train.txt", "a\r\n")
thing = "<object><name>dog</name><part><name>ear</name></part><part><name>paw</name></part><pose/></object>"
write(voc + "Annotations/a.xml", f"<annotation><size><width> 8 </width></size>{thing}</annotation>")
print(datasets.VOCDetection(root, image_set="val")[0][1])
print(datasets.VOCSegmentation(root, transforms=lambda image, mask: (image.size, (mask.mode, np.array(mask).sum())))[0])


class Faces(datasets.CelebA):
    def _check_integrity(self):
        return True


write("celeba/img_align_celeba/2.jpg", photo)
write("celeba/list_eval_partition.txt", "1.jpg 1\n2.jpg 1\n")
write("celeba/identity_CelebA.txt", "1.jpg 70\n2.jpg 9\n")
write("celeba/list_attr_celeba.txt", "2\nBald Young\n1.jpg  1  1\n2.jpg -1  1\n")
write("celeba/list_bbox_celeba.txt", "2\nimage_id x_1 y_1 width height\n1.jpg 1 2 3 4\n2.jpg 5 6 7 8\n")
write("celeba/list_landmarks_align_celeba.txt", "2\nnose_x nose_y\n1.jpg 1 2\n2.jpg 3 4\n")
faces = Faces(root, "valid", ["attr", "identity", "bbox"])
print(len(faces), faces[1][1], faces.attr_names, faces.landmarks_align, faces.extra_repr())

image = transforms.PILToTensor()(photo)
boxes = torch.tensor([[0, 0, 3, 3], [2.7, 1, 7, 5]])
print(utils.draw_bounding_boxes(image, boxes)[0])
print(utils.draw_bounding_boxes(image[:1] / 255, boxes, colors=["red", (0, 9, 200)], fill=True)[:, 2])
for options in ({}, {"fill_labels": True}):
    labelled = utils.draw_bounding_boxes(image.repeat(1, 5, 5), boxes * 5, ["", "."], "red", **options)
    print((labelled[0] == 255).sum())
masks = torch.stack([torch.eye(6, 8), torch.eye(6, 8).flip(1).roll(1, 1)]).bool()
print(utils.draw_segmentation_masks(image, masks, 0.5)[0], utils.draw_segmentation_masks(image / 255, masks[0], colors="blue")[:, 0])
