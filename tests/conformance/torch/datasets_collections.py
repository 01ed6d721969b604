"""Collections of photographs in their published layouts, and detection datasets wrapped for the v2 transforms."""
import bz2
import contextlib
import json
import tempfile
from pathlib import Path

import numpy as np
from PIL import Image
from scipy.io import savemat
from torchvision import datasets
from torchvision.transforms import v2

scratch = tempfile.TemporaryDirectory()
root = Path(scratch.name)


def write(name, text=None):
    """Without a text, an image whose width tells it from others."""
    path = root / name
    path.parent.mkdir(parents=True, exist_ok=True)
    if text is None:
        Image.new("L", (sum(name.encode()) % 23 + 8, 9), 1).save(path)
    else:
        path.write_bytes(text.encode())
    return path


def show(data, *names):
    print(type(data).__name__, [(x.size, x.mode, y) for x, y in data], *(getattr(data, name) for name in names))


write("food-101/meta/test.json", json.dumps({"soup": ["soup/2", "soup/1"], "pie": ["pie/1"]}))
for name in ("soup/1", "soup/2", "pie/1"):
    write(f"food-101/images/{name}.jpg")
show(datasets.Food101(root, "test", target_transform=str), "class_to_idx")

write("oxford-iiit-pet/annotations/test.txt", "great_dane_1 2 2 1\r\nBengal_7 1 1 1\r\n")
for name in ("great_dane_1", "Bengal_7"):
    write(f"oxford-iiit-pet/images/{name}.jpg"), write(f"oxford-iiit-pet/annotations/trimaps/{name}.png")
show(datasets.OxfordIIITPet(root, "test", ["category", "binary-category"]), "classes")
pets = datasets.OxfordIIITPet(root, "test", "segmentation", transforms=v2.CenterCrop(2))
print(datasets.wrap_dataset_for_transforms_v2(pets)[0][1])

write("dtd/dtd/labels/val2.txt", "wavy/a.jpg\nbumpy/b.jpg\n"), write("dtd/dtd/images/wavy/a.jpg")
write("dtd/dtd/images/bumpy/b.jpg")
show(datasets.DTD(root, "val", 2), "classes")

for name, text in {"families.txt": "A 1\nB\n", "images_family_val.txt": "7 B\n8 A 1\n"}.items():
    write(f"fgvc-aircraft-2013b/data/{name}", text)
write("fgvc-aircraft-2013b/data/images/7.jpg"), write("fgvc-aircraft-2013b/data/images/8.jpg")
show(datasets.FGVCAircraft(root, "val", "family"), "classes")

write("gtsrb/GTSRB/Training/00001/a.ppm"), write("gtsrb/GTSRB/Training/00000/b.ppm")
write("gtsrb/GT-final_test.csv", "Filename;ClassId\nc.ppm;16\n"), write("gtsrb/GTSRB/Final_Test/Images/c.ppm")
show(datasets.GTSRB(root)), show(datasets.GTSRB(root, "test"))

for name in ("BACKGROUND_Google", "Faces", "ant"):
    write(f"caltech101/101_ObjectCategories/{name}/image_0001.jpg")
write("caltech256/256_ObjectCategories/001.ak47/001_0001.jpg")
show(datasets.Caltech101(root), "annotation_categories"), show(datasets.Caltech256(root), "categories")

write("imagenette2-160/val/n02102040/a.JPEG"), write("eurosat/2750/Forest/a.jpg"), write("country211/valid/AD/a.jpg")
show(datasets.Imagenette(root, "val", "160px"), "class_to_idx")
show(datasets.EuroSAT(root), "classes"), show(datasets.Country211(root, "valid"), "classes")

write("stanford_cars/cars_train/1.jpg"), write("stanford_cars/devkit/README", "")
cars = np.array([(2, "1.jpg"), (1, "1.jpg")], [("class", "O"), ("fname", "O")])
savemat(root / "stanford_cars/devkit/cars_train_annos.mat", {"annotations": cars})
savemat(root / "stanford_cars/devkit/cars_meta.mat", {"class_names": np.array(["Audi", "Fiat"], object)})
show(datasets.StanfordCars(root), "classes")

objects = [{"id": 1, "image_id": 5, "bbox": [1, 2, 3, 4.5], "category_id": 7, "iscrowd": 0}]
index = write("coco.json", json.dumps({"images": [{"id": 5, "file_name": write("a.png").name}], "annotations": objects}))
with contextlib.redirect_stdout(None):
    coco = datasets.CocoDetection(root, index, transforms=v2.RandomHorizontalFlip(1))
print(datasets.wrap_dataset_for_transforms_v2(coco, ["boxes", "labels", "iscrowd"])[0][1])

sides = "<xmin>1</xmin><ymin>2</ymin><xmax>5</xmax><ymax>6</ymax>"
write("VOCdevkit/VOC2012/ImageSets/Main/train.txt", "a\n"), write("VOCdevkit/VOC2012/JPEGImages/a.jpg")
note = f"<annotation><object><name>cat</name><bndbox>{sides}</bndbox></object></annotation>"
write("VOCdevkit/VOC2012/Annotations/a.xml", note)
print(datasets.wrap_dataset_for_transforms_v2(datasets.VOCDetection(root))[0][1])

try:
    datasets.Flowers102(root)
except RuntimeError as error:
    print(str(error).startswith("Dataset not found"), datasets.Flowers102.classes[::50])

write("city/leftImg8bit/val/ulm/ulm_0_1_leftImg8bit.png")
write("city/gtFine/val/ulm/ulm_0_1_gtFine_labelIds.png")
write("city/gtFine/val/ulm/ulm_0_1_gtFine_polygons.json", '{"objects": []}')
streets = datasets.Cityscapes(root / "city", "val", target_type=["semantic", "polygon"], transform=np.shape)
shape, (mask, polygons) = streets[0]
print(len(streets), shape, mask.mode, mask.size, polygons, streets.extra_repr(), streets.classes[26])
print(datasets.Cityscapes(root / "city", "val", target_type="semantic", target_transform=np.shape)[0][1])

pixels = " ".join(f"{place + 1}:{np.sin(place):.6f}" for place in range(256))
(root / "usps.t.bz2").write_bytes(bz2.compress(f"10 {pixels} \n1 {pixels} \n".encode()))
digits = datasets.USPS(root, train=False)
print(len(digits), digits.targets, digits[0][0].mode, digits.data.shape, digits.data[0, 1].tolist())
