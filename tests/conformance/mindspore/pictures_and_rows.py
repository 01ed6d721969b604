"""Pictures as they are stored and resampled, and sources that rewind, reuse their arrays or lie deep."""

from pathlib import Path

import mindspore.dataset as ds
import numpy as np
from mindspore.dataset import text, vision
from mindspore.dataset.vision import ImageReadMode, Inter
from PIL import Image

grey = np.random.RandomState(0).randint(0, 256, (4, 5)).astype(np.uint8)
colour = np.dstack([grey, grey[::-1], 255 - grey])
turned = Image.Exif()
turned[274] = 6
Image.fromarray(colour).save("turned.png", exif=turned)
Image.fromarray(grey.astype(np.uint16) * 200).save("deep.png")
for name in ("turned.png", "deep.png"):
    for mode in (ImageReadMode.UNCHANGED, ImageReadMode.COLOR):
        image = vision.read_image(name, mode)
        print(name, image.dtype, image.shape, image[0, 0].tolist())
    print("Decode", vision.Decode()(vision.read_file(name))[0].tolist())

for name, transform, image in [
    ("area, down", vision.Resize((3, 2), Inter.AREA), grey.astype(np.float32)),
    ("area, up", vision.Resize((5, 7), Inter.AREA), grey.astype(np.float32)),
    ("antialias", vision.Resize((3, 3), Inter.ANTIALIAS), Image.fromarray(grey)),
    ("expand", vision.Rotate(71, expand=True), grey),
    ("center", vision.Rotate(23, center=(2, 3)), grey),
    ("affine", vision.RandomAffine((23, 23)), Image.fromarray(grey)),
    ("blur", vision.GaussianBlur((3, 5)), grey),
    ("equalize", vision.Equalize(), grey),
    ("normalize", vision.Normalize([1.0], [2.0], False), grey[:2]),
]:
    print(name, np.array(transform(image)).tolist())

Path("vocab.txt").write_text("a\n\nb\n")
print(text.Vocab.from_file("vocab.txt").tokens_to_ids("b"), text.WhitespaceTokenizer()(np.array("")).tolist())


def column(dataset):
    return [row[0].tolist() for row in dataset.create_tuple_iterator(num_epochs=1, output_numpy=True)]


class Rewinding:
    place = 0

    def __iter__(self):
        self.place = 0
        return self

    def __next__(self):
        self.place += 1
        if self.place > 3:
            raise StopIteration
        return (self.place,)


def numbers():
    return ds.NumpySlicesDataset(np.arange(7), ["a"], shuffle=False)


def incremented(values):
    values += 1
    return values


rewinding = ds.GeneratorDataset(Rewinding(), ["a"])
print("counted while it runs", [(int(row[0]), rewinding.get_dataset_size()) for row in rewinding])
stored = np.zeros((2, 1))
changed = ds.GeneratorDataset([(row,) for row in stored], ["a"]).map(incremented)
print("changed in place", column(changed), column(changed), stored.tolist())

calls = iter(range(99))
part = numbers().map(lambda _: next(calls)).split([4, 3], False)[0]
print("a part is mapped anew", column(part) != column(part), numbers().repeat().batch(3).get_dataset_size())
marked = numbers().batch(7, per_batch_map=lambda a, info: ([x * info.get_epoch_num() for x in a],), input_columns="a")
print("epochs count from each iterator", column(marked), column(marked))
for shard in range(3):
    sampler = ds.DistributedSampler(3, shard, False, offset=1)
    print("shard", column(ds.NumpySlicesDataset(np.arange(7), sampler=sampler)))
words = ds.GeneratorDataset([(np.array(["a"]),), (np.array(["a", "b"]),)], ["a"], shuffle=False)
print(column(words.padded_batch(2, pad_info={})))
