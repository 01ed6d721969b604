"""The formats that training writes: checkpoints, records and TensorBoard events."""

import gzip
import io
from pathlib import Path

import ml_dtypes
import numpy as np
import pytest
import safetensors.numpy
from PIL import Image

from pangrad import DataError, DTypeError
from pangrad.formats import checkpoints, events
from pangrad.formats.checkpoints import DamagedCheckpoint, read_checkpoint, write_checkpoint
from pangrad.formats.records import frame, read_records, write_records

FILES = Path(__file__).parent / "files"
TREE = {
    "model": {"weight": np.arange(6, dtype=np.float32).reshape(2, 3).T, "count": np.array(7)},
    "model/count": np.ones(2, ml_dtypes.bfloat16),
    "state": {0: (1.5, float("-inf"), None), "big": 2**100, "empty": [np.zeros((0, 2), bool), {}]},
    'né "sha256":"': {"array": "not one"},
}


def saved(tree):
    file = io.BytesIO()
    write_checkpoint(file, tree)
    return file.getvalue()


def test_a_tree_comes_back_and_gives_the_same_bytes():
    content = saved(TREE)
    assert repr(read_checkpoint(io.BytesIO(content))) == repr(TREE)
    assert saved(read_checkpoint(io.BytesIO(content))) == content


def test_version_1_still_loads():
    assert repr(read_checkpoint(FILES / "tree_v1.safetensors")) == repr(TREE)


def test_safetensors_reads_ours_and_we_read_its_only_on_request():
    weights = {"fc.weight": np.eye(2), "big_endian": np.arange(3, dtype=">i4")}
    np.testing.assert_equal(safetensors.numpy.load(saved(weights)), weights)
    plain = safetensors.numpy.save(weights)
    np.testing.assert_equal(read_checkpoint(io.BytesIO(plain), allow_plain=True), weights)
    with pytest.raises(DataError, match="no checksum"):
        read_checkpoint(io.BytesIO(plain))


def damaged_copies(content):
    yield content + b" "
    for place in range(len(content)):
        yield content[:place]
        for mask in (0x01, 0x20, 0xFF):
            yield content[:place] + bytes([content[place] ^ mask]) + content[place + 1 :]


@pytest.mark.parametrize("allow_plain", [False, True])
def test_every_truncation_and_flipped_byte_is_noticed(allow_plain):
    for content in damaged_copies(saved(TREE)):
        with pytest.raises(DamagedCheckpoint, match="the buffer"):
            read_checkpoint(io.BytesIO(content), allow_plain=allow_plain)


def test_a_newer_version_is_not_taken_for_damage(monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(checkpoints, "VERSION", 2)
        content = saved({})
    with pytest.raises(DataError, match="version 2") as caught:
        read_checkpoint(io.BytesIO(content))
    assert not isinstance(caught.value, DamagedCheckpoint)


@pytest.mark.parametrize(("value", "error"), [({1}, TypeError), (np.array(["text"]), DTypeError)])
def test_what_cannot_be_saved_is_named(value, error):
    with pytest.raises(error, match="'a/0'"):
        saved({"a": [value]})


def test_records_round_trip_through_gzip(tmp_path):
    records = [b"", b"abc", bytes(range(256)) * 9]
    with gzip.open(tmp_path / "records.gz", "wb") as file:
        write_records(file, records)
    with gzip.open(tmp_path / "records.gz") as file:
        assert list(read_records(file)) == records


def test_damaged_records_are_noticed():
    for content in filter(None, damaged_copies(frame(b"some content"))):
        with pytest.raises(DataError, match=r"record at byte (0|28)"):
            list(read_records(io.BytesIO(content)))


def test_events_are_framed_and_encoded_as_by_tensorboard():
    reference = FILES / "written_by_tensorboard.tfevents"
    assert b"".join(map(frame, read_records(reference))) == reference.read_bytes()
    theirs = [event.summary for event in events.read_events(reference) if event.step == 3]
    assert theirs == [events.scalar("loss", 0.25), events.histogram("h", [1, 2, 2, 5], 2), events.text("note", "hé")]


def test_event_writer(tmp_path):
    pixels = np.arange(24, dtype=np.uint8).reshape(2, 4, 3)
    with events.EventWriter(tmp_path / "new") as writer:
        writer.write(events.image("picture", pixels), 5, wall_time=2.0)
        writer.write(events.histogram("h", [np.nan, 1.0]).SerializeToString(), 6)
        version, picture, histogram = events.read_events(writer.path)  # before it is closed
    assert (version.file_version, picture.step, picture.wall_time) == ("brain.Event:2", 5, 2.0)
    np.testing.assert_equal(
        np.asarray(Image.open(io.BytesIO(picture.summary.value[0].image.encoded_image_string))), pixels
    )
    assert histogram.summary.value[0].histo.num == 1
