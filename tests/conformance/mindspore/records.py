"""MindRecord files: written, appended to, saved from a dataset, and read in three ways."""

import os
import tempfile

import mindspore.dataset as ds
import numpy as np
from mindspore.dataset import vision
from mindspore.mindrecord import FileReader, FileWriter, MindPage

os.chdir(tempfile.mkdtemp())
picture = vision.encode_png(np.arange(18, dtype=np.uint8).reshape(2, 3, 3)).tobytes()


def rows(labels):
    return [{"name": f"é{n}", "label": n % 2, "ids": np.int32([-300, 70000, n][n % 3 :]), "image": picture} for n in labels]


writer = FileWriter("set.mindrecord", 2)
writer.set_page_size(1 << 15)
writer.set_header_size(1 << 14)
schema = {"name": {"type": "string"}, "label": {"type": "int32"}, "ids": {"type": "int32", "shape": [-1]}}
writer.add_schema(schema | {"image": {"type": "bytes"}})
writer.write_raw_data(rows(range(4)))
writer.commit()
writer = FileWriter.open_for_append("set.mindrecord0")
writer.write_raw_data(rows([4, 5]))
writer.commit()
print(sorted(os.listdir()))

whole = ds.MindDataset("set.mindrecord1", shuffle=False).map(vision.Decode(), "image")
print(len(whole), whole.get_col_names())
for row in whole.create_dict_iterator(output_numpy=True):
    print(row["name"], row["label"], row["label"].dtype, row["ids"], row["image"].sum())
print([int(label) for (label,) in ds.MindDataset(["set.mindrecord1"], ["label"], shuffle=False)])
padding = {"padded_sample": {"label": -1}, "num_padded": 2, "num_shards": 4, "shuffle": False}
print(sorted(int(x) for n in range(4) for (x,) in ds.MindDataset("set.mindrecord0", ["label"], shard_id=n, **padding)))

reader = FileReader("set.mindrecord0", columns=["name", "ids"])
print(reader.len(), sorted((row["name"], row["ids"].tolist()) for row in reader.get_next()))
reader.close()
page = MindPage("set.mindrecord0")
page.category_field = "label"
print(page.read_category_info(), [row["name"] for row in page.read_at_page_by_id(1, 0, 2)])

ds.NumpySlicesDataset((np.float32([[1, 2], [3, 4]]), np.int16([7, 8])), ["x", "y"], shuffle=False).save("saved")
print(list(ds.MindDataset("saved", shuffle=False).batch(2).create_dict_iterator()))
