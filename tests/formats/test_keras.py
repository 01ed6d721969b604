import dataclasses
import errno
import io
from pathlib import Path

import h5py
import numpy as np
import pytest

from pangrad import DataError
from pangrad.formats import keras

FILES = Path(__file__).parent / "files" / "tensorflow"


def rewritten(write, record):
    buffer = io.BytesIO()
    write(buffer, record)
    buffer.seek(0)
    return keras.read_keras(buffer)


def test_whole_model_by_layer():
    record = keras.read_keras(FILES / "cnn.h5")
    assert list(record.layers) == ["conv2d", "batch_normalization", "activation", "flatten", "dense"]
    assert [(name, array.shape) for name, array in record.layers["dense"].items()] == [
        ("dense/kernel:0", (27, 3)),
        ("dense/bias:0", (3,)),
    ]
    assert (record.config["class_name"], record.keras_version) == ("Sequential", "2.2.4-tf")
    assert record.optimizer_weights["training/Adam/iter:0"] == 12
    np.testing.assert_equal(dataclasses.asdict(rewritten(keras.write_layer_file, record)), dataclasses.asdict(record))


def test_archive():
    record = keras.read_keras(FILES / "residual.keras")
    assert [path for path in record.arrays if "optimizer" in path] == [f"optimizer/vars/{n}" for n in range(15)]
    assert record.config["class_name"] == "Functional" and "layers/add/vars" in record.groups
    record.assets["assets/layers/lookup/vocabulary.txt"] = b"a\nb"
    np.testing.assert_equal(dataclasses.asdict(rewritten(keras.write_archive, record)), dataclasses.asdict(record))
    np.testing.assert_equal(rewritten(keras.write_path_file, record).arrays, record.arrays)


def test_names_and_configs_too_long_for_one_attribute():
    record = keras.LayerFile({f"é{number}" + "x" * 999: {} for number in range(100)}, config={"text": "y" * 100_000})
    found = rewritten(keras.write_layer_file, record)
    assert (list(found.layers), found.config) == (list(record.layers), record.config)


TRAPS = {
    "link": lambda root, other: root.__setitem__("w", h5py.ExternalLink(other, "/")),
    "another file": lambda root, other: root.create_dataset("w", (1,), "u1", external=[(other, 0, 1)]),
    "twice": lambda root, other: root.__setitem__("loop", root["/"]),
    "nests": lambda root, other: root.create_group("/".join("a" * 200)),
    "limit": lambda root, other: root.create_dataset("w", (10**6, 10**6), "f4", chunks=True),
}


@pytest.mark.parametrize("message", TRAPS)
def test_file_that_reaches_too_far_is_refused(tmp_path, message):
    with h5py.File(tmp_path / "trap.h5", "w") as root:
        TRAPS[message](root, str(tmp_path / "other"))
    with pytest.raises(DataError, match=message):
        keras.read_keras(tmp_path / "trap.h5")


def test_full_disk_is_an_ordinary_error():
    class Full(io.BytesIO):
        def write(self, content):
            if self.tell() + len(content) > 10_000:
                raise OSError(errno.ENOSPC, "No space left on device")
            return super().write(content)

    with pytest.raises(OSError, match="No space"):
        keras.write_path_file(Full(), keras.PathFile({f"w{n}": np.zeros(1000) for n in range(20)}))
