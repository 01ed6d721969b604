"""TFRecord files, with and without a schema, in shards and compressed."""

import gzip
import os
import shutil
import tempfile
from pathlib import Path

import mindspore as ms
import mindspore.dataset as ds

source = str(Path(__file__).resolve().parent / "files" / "five.tfrecord")
os.chdir(tempfile.mkdtemp())


def show(dataset):
    print(dataset.get_dataset_size(), dataset.get_col_names())
    for row in dataset.create_tuple_iterator(output_numpy=True):
        print([(x.tolist(), x.dtype.name if x.dtype.kind != "U" else "text") for x in row])


show(ds.TFRecordDataset(source, shuffle=False, num_samples=2))
schema = ds.Schema()
schema.add_column("ids", ms.int32, [2, 1])
schema.add_column("weight", "float32", [])
schema.add_column("text", "string", [])
show(ds.TFRecordDataset([source], schema, shuffle=False, num_samples=2))
for shard in range(2):
    part = ds.TFRecordDataset(source, None, ["ids"], shuffle=False, num_shards=2, shard_id=shard, shard_equal_rows=True)
    print(sorted(ids[0].item() for (ids,) in part))
Path("schema.json").write_text('{"numRows": 3, "columns": {"ids": {"type": "int64", "rank": 1, "shape": [2]}}}')
show(ds.TFRecordDataset(source, "schema.json", shuffle=False))
with open(source, "rb") as plain, gzip.open("packed", "wb") as packed:
    shutil.copyfileobj(plain, packed)
print(sorted(row[0][0].item() for row in ds.TFRecordDataset("packed", None, ["ids"], compression_type="GZIP")))
