"""Seeded damage to a sample for each reader. It must give values or a one-line error, quickly and in little memory.

For a longer search, set PANGRAD_FUZZ_ROUNDS.
"""

import gzip
import io
import os
import random
import re
import shutil
import tracemalloc
import zipfile
from contextlib import suppress
from pathlib import Path

import numpy as np
import pytest

import pangrad
from pangrad.dialects import mindspore
from pangrad.formats import idx, mindrecord, records, weights
from pangrad.formats.paddle.programs import read_program
from pangrad.formats.paddle.tensors import read_tensors
from pangrad.formats.tensorflow import examples, graphs, protos, state, tables, tensors
from pangrad.formats.tensorflow.bundles import Bundle

FILES = Path(__file__).parent / "files"
ROUNDS = int(os.environ.get("PANGRAD_FUZZ_ROUNDS", 25))
EXTREMES = [b"\0", b"\x7f", b"\x80", b"\xff", b"\xff\xff\xff\x7f", b"\xff" * 8, b"\xff" * 9 + b"\x01"]
MEMORY_LIMIT = 80 << 20


def damaged(content, chance):
    content = bytearray(content)
    for _ in range(chance.choice([1, 1, 3])):
        place, other = chance.randrange(len(content) + 1), chance.randrange(len(content) + 1)
        piece = chance.choice([chance.choice(EXTREMES), chance.randbytes(1), content[other : other + 12], b""])
        content[place : place + chance.choice([len(piece), len(piece), len(piece), 1, 0, len(content)])] = piece
    return bytes(content)


def damaged_member(content, chance):
    """Damage that the archive's checksums vouch for."""
    buffer = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(content)) as source, zipfile.ZipFile(buffer, "w") as target:
        victim = chance.choices(source.namelist(), [member.file_size for member in source.infolist()])[0]
        for name in source.namelist():
            target.writestr(name, damaged(source.read(name), chance) if name == victim else source.read(name))
    return buffer.getvalue()


def damaged_entry(content, chance):
    """Damage that the table's checksums vouch for."""
    table = tables.decode_table(content, "index")
    victim = chance.choice(list(table))
    return tables.encode_table(table | {victim: damaged(table[victim], chance)})


def damaged_record(content, chance):
    return records.frame(damaged(next(records.read_records(io.BytesIO(content))), chance))


def damaged_content(content, chance):
    """Damage to one of the stretches that lie between a file's long runs of zeros."""
    start, end = chance.choice([found.span() for found in re.finditer(rb"(?:[^\0]\0{0,16})+", content)])
    return (
        content[:start] + damaged(content[start:end], chance)[: end - start].ljust(end - start, b"\0") + content[end:]
    )


def read_mindrecord(path):
    return [shard[row] for shard in mindrecord.open_shards([path]) for row in range(len(shard))]


def run_mindir(path):
    return mindspore.nn.GraphCell(mindspore.load(path))(mindspore.ops.ones((1, 1, 4, 4)))


def read_bundle(path):
    bundle = Bundle(path.with_suffix(""))
    return dict(bundle), bundle.object_graph()


def read_constants(path):
    nodes = graphs.read_message(path, protos.GraphDef).node
    return [tensors.array_of(node.attr["value"].tensor) for node in nodes if node.op == "Const"]


def read_examples(path):
    return list(map(examples.decode_example, records.read_records(path)))


CASES = [
    *((name, weights.read_weights, damaged) for name in ["tensors_legacy.pth", "whole_convnet_legacy.pth", "rare.pth"]),
    *((name, weights.read_weights, damaged) for name in ["checksum.ckpt", "small_net.ckpt", "small_net.protobuf"]),
    *((name, weights.read_weights, damaged) for name in ["small_net.pdparams", "bundle.pd", "a.npz", "a.safetensors"]),
    *((name, weights.read_weights, damaged_member) for name in ["whole_tagger.pth", "a.npz", "a.nnp"]),
    *((name, weights.read_weights, damaged) for name in ["a.keras", "small_net.h5", "tensorflow/cnn.h5"]),
    *((name, idx.read_idx, damaged) for name in ["a.idx", "a.idx.gz"]),
    ("tensorflow/sharded/model.ckpt.index", read_bundle, damaged),
    ("tensorflow/sharded/model.ckpt.index", read_bundle, damaged_entry),
    ("tensorflow/checkpoints/ckpt-1.index", weights.read_weights, damaged_entry),
    ("tensorflow/checkpoints/ckpt-1.data-00000-of-00001", read_bundle, damaged),
    ("tensorflow/checkpoints/checkpoint", lambda path: state.read_state(path.parent), damaged),
    ("tensorflow/saved_module/saved_model.pb", lambda path: graphs.read_saved_model(path.parent), damaged),
    *((f"paddle/{name}", read_program, damaged) for name in ["vision_2.pdmodel", "vision_3.json"]),
    ("paddle/vision_3.pdiparams", read_tensors, damaged),
    ("mindspore/rows.mindrecord", read_mindrecord, damaged_content),
    ("mindspore/net.mindir", run_mindir, damaged),
    ("tensorflow/constants.pb", read_constants, damaged),
    ("tensorflow/constants.pb", weights.read_weights, damaged),
    ("tensorflow/single_file.ckpt", weights.read_weights, damaged_entry),
    ("tensorflow/constants.pbtxt", read_constants, damaged),
    ("tensorflow/pictures.tfrecord", read_examples, damaged),
    ("tensorflow/pictures.tfrecord", read_examples, damaged_record),
]


@pytest.fixture(scope="module")
def samples(tmp_path_factory):
    folder = shutil.copytree(FILES, tmp_path_factory.mktemp("samples"), dirs_exist_ok=True)
    for name in ("a.npz", "a.safetensors", "a.keras", "a.nnp"):
        pangrad.save({"w": np.ones((2, 3), np.float32), "step": 1}, folder / name)
    (folder / "a.idx").write_bytes(bytes.fromhex("00000802 00000002 00000003 010203040506"))
    (folder / "a.idx.gz").write_bytes(gzip.compress((folder / "a.idx").read_bytes(), mtime=0))
    return folder


@pytest.mark.parametrize(("name", "read", "damage"), CASES, ids=[f"{case[0]}-{case[2].__name__}" for case in CASES])
def test_damage_gives_values_or_one_line(samples, name, read, damage):
    path = samples / name
    content = path.read_bytes()
    read(path)
    tracemalloc.start()
    try:
        for seed in range(ROUNDS):
            path.write_bytes(damage(content, random.Random(seed)))
            try:
                with suppress(FileNotFoundError):  # an index may name a shard that isn't there
                    read(path)
            except pangrad.PangradError as error:
                assert "\n" not in str(error), seed
            assert tracemalloc.get_traced_memory()[1] < MEMORY_LIMIT, seed
    finally:
        tracemalloc.stop()
        path.write_bytes(content)
