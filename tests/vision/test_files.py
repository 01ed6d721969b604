"""Images and datasets on disk. The published layouts are also read by the torch conformance cases."""

import bz2
import gzip
import hashlib
import http.server
import io
import json
import lzma
import pickle
import tarfile
import threading
import zipfile

import numpy as np
import pytest
from PIL import Image

import pangrad as pg
from pangrad.formats.idx import write_idx
from pangrad.vision import datasets, downloads, load_image, make_grid, save_image


def encoded(image=None, format="PNG", **options):
    buffer = io.BytesIO()
    (image or Image.effect_noise((16, 16), 50)).save(buffer, format, **options)
    return buffer.getvalue()


def write(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content)
    return path


def tarred(files, mode="w"):
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode=mode) as tar:
        for name, content in files.items():
            member = tarfile.TarInfo(name)
            if isinstance(content, tuple):  # a link, or another special file
                (member.type, member.linkname), content = content, b""
            member.size = len(content)
            tar.addfile(member, io.BytesIO(content))
    return buffer.getvalue()


@pytest.mark.parametrize(
    ("content", "pixel"),
    [
        (encoded(Image.new("RGBA", (2, 2), (0, 0, 0, 0))), (255, 255, 255)),
        (encoded(Image.new("RGB", (2, 2)), transparency=(0, 0, 0)), (255, 255, 255)),
        (encoded(Image.new("I;16", (2, 2), 257 * 100)), (100, 100, 100)),
        (encoded(Image.new("CMYK", (2, 2), (0, 255, 255, 0)), "TIFF"), (255, 0, 0)),
        (encoded(Image.new("1", (2, 2), 1), "GIF"), (255, 255, 255)),
    ],
    ids=["clear", "colour key", "16-bit", "cmyk", "gif"],
)
def test_a_picture_loads_as_a_viewer_shows_it(content, pixel):
    assert load_image(content).getpixel((0, 0)) == pixel


@pytest.mark.parametrize(
    ("values", "dtype", "format", "shades"),
    [
        ([0.2, 0.4, 0.8], "float32", "TIFF", [51, 102, 204]),
        ([20, 100, 200], "float32", "TIFF", [20, 100, 200]),
        ([0, 0.51, 1.02], "float32", "TIFF", [0, 128, 255]),
        ([0, 0.001, 0.005], "float32", "TIFF", [0, 51, 255]),
        ([np.nan, -1, 3, np.inf], "float32", "TIFF", [0, 0, 255, 255]),
        ([0.4, 0.4], "float32", "TIFF", [102, 102]),
        ([0, 100, 200], "int32", "TIFF", [0, 100, 200]),
        ([-1000, -600, 1000], "int32", "TIFF", [0, 51, 255]),
        ([0, 257, 514], "uint16", "TIFF", [0, 1, 2]),
        ([0, 257, 514], "uint16", "PPM", [0, 1, 2]),
    ],
)
def test_deep_grey_keeps_its_shades(values, dtype, format, shades):
    content = encoded(Image.fromarray(np.array([values], dtype)), format)
    assert np.asarray(load_image(content))[0, :, 0].tolist() == shades


def test_a_photo_is_turned_upright():
    exif = Image.Exif()
    exif[0x0112] = 6
    assert load_image(encoded(Image.new("RGB", (4, 2)), "JPEG", exif=exif)).size == (2, 4)


@pytest.mark.parametrize(
    "content", [b"", b"<html>", encoded()[:-60], b"P5 90000 90000 255 "], ids=["empty", "text", "cut", "huge"]
)
def test_a_bad_image_is_named(tmp_path, content):
    with pytest.raises(pg.DataError, match=r"cat\.png"):
        load_image(write(tmp_path / "cat.png", content))


def test_a_grid_is_saved(tmp_path):
    images = pg.reshape(pg.asarray([0.0, 0.5, 2.0]), (3, 1, 1, 1))
    assert make_grid(images, 2, 0, normalize=True, pad_value=9).tolist() == [[[0, 0.25], [1, 9]]] * 3
    save_image(images, tmp_path / "grid.PNG", padding=0)
    assert np.asarray(load_image(tmp_path / "grid.PNG", "L")).tolist() == [[0, 128, 255]]


def test_image_folder_skips_clutter_and_link_loops(tmp_path):
    for name in ("cat/b.JPG", "cat/young/a.png", "dog/1.png", "cat/._b.JPG", ".ipynb_checkpoints/x.png", "dog/a.txt"):
        write(tmp_path / name, encoded())
    (tmp_path / "cat/young/again").symlink_to(tmp_path / "cat")
    pets = datasets.ImageFolder(tmp_path)
    assert (pets.classes, pets.targets, pets[2][0].mode) == (["cat", "dog"], [0, 0, 1], "RGB")
    assert datasets.ImageFolder(tmp_path, classes=["ant", "cat", "dog"]).targets == [1, 1, 2]
    with pytest.raises(pg.DataError, match="dog"):
        datasets.ImageFolder(tmp_path, classes=["cat"])


def test_mnist_takes_the_usual_spellings_and_checks_the_counts(tmp_path):
    write_idx(tmp_path / "T10K-images.idx3-ubyte", np.zeros((2, 3, 3), np.uint8))
    write_idx(tmp_path / "t10k-labels-idx1-ubyte.gz", np.array([7, 1], np.uint8))
    assert [label for _, label in datasets.MNIST(tmp_path, train=False)] == [7, 1]
    with pytest.raises(pg.DataError, match="download=True"):
        datasets.MNIST(tmp_path)
    write_idx(tmp_path / "t10k-labels-idx1-ubyte.gz", np.array([7], np.uint8))
    with pytest.raises(pg.DataError, match="should hold 2 integer labels"):
        datasets.MNIST(tmp_path, train=False)


@pytest.fixture(scope="module")
def server():
    """Serves `files` on the loopback interface. A name with "cut" in it is sent only in part."""

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            if (content := served.files.get(self.path[1:])) is None:
                return self.send_error(404)
            self.send_response(200)
            self.send_header("Content-Length", str(len(content) + ("cut" in self.path)))
            self.end_headers()
            self.wfile.write(content)

    with http.server.HTTPServer(("127.0.0.1", 0), Handler) as served, pytest.MonkeyPatch.context() as patch:
        patch.setenv("no_proxy", "127.0.0.1")
        served.files, served.url = {}, f"http://127.0.0.1:{served.server_port}/"
        threading.Thread(target=served.serve_forever, args=(0.01,), daemon=True).start()
        yield served
        served.shutdown()


@pytest.mark.parametrize(("name", "message"), [("absent", "404"), ("cut", "ended after"), ("other", "md5 is")])
def test_a_failed_download_leaves_nothing_and_tries_the_next_mirror(server, tmp_path, name, message):
    server.files.update(cut=b"data", other=b"junk", good=b"data")
    checksum = hashlib.md5(b"data").hexdigest()
    with pytest.raises(pg.DataError, match=message):
        downloads.download(server.url + name, tmp_path / "file", checksum)
    assert not list(tmp_path.iterdir())
    mirrors = [server.url + name, server.url + "good"]
    assert downloads.download(mirrors, tmp_path / "file", checksum).read_bytes() == b"data"


def test_mnist_and_cifar_are_downloaded_once(server, tmp_path):
    batch = {b"data": np.arange(3072).astype(np.uint8)[None], b"fine_labels": [1]}
    parts = {"test": batch, "meta": {"fine_label_names": [b"a", b"b"]}}
    server.files["c.tar.gz"] = tarred({f"cifar-100-python/{k}": pickle.dumps(v) for k, v in parts.items()}, "w:gz")
    idx = {"t10k-images-idx3-ubyte.gz": np.ones((1, 2, 2), np.uint8), "t10k-labels-idx1-ubyte.gz": np.uint8([4])}
    for name, array in idx.items():
        write_idx(tmp_path / name, array)
        server.files[name] = (tmp_path / name).read_bytes()
    cifar = type("Cifar", (datasets.CIFAR100,), {"url": server.url + "c.tar.gz", "tgz_md5": None})
    mnist = type("Mnist", (datasets.MNIST,), {"mirrors": [server.url], "resources": [(name, None) for name in idx]})
    for _ in range(2):
        photos, digits = (kind(tmp_path / "data", train=False, download=True) for kind in (cifar, mnist))
        assert (photos.classes, photos[0][0].getpixel((3, 1)), digits[0][1]) == (["a", "b"], (35, 35, 35), 4)
        server.files.clear()


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("outside.tar", tarred({"fine": b"1", "../outside": b"2"})),
        ("cut.tar", tarred({"fine": b"1", "long": bytes(5000)})[:3000]),
        ("cut.gz", gzip.compress(bytes(5000))[:-9]),
        ("link.tar", tarred({"up": (tarfile.SYMTYPE, "..")})),
        ("through.tar", tarred({"up": (tarfile.SYMTYPE, "../.."), "up/outside": b"2"})),
        ("hard.tar", tarred({"copy": (tarfile.LNKTYPE, "../../hard.tar")})),
        ("pipe.tar", tarred({"pipe": (tarfile.FIFOTYPE, "")})),
    ],
    ids=["outside", "cut tar", "cut gzip", "link", "through a link", "hard link", "pipe"],
)
def test_a_bad_archive_unpacks_nothing(tmp_path, name, content):
    with pytest.raises(pg.DataError, match=name):
        downloads.extract(write(tmp_path / name, content), tmp_path / "out")
    assert {path.name for path in tmp_path.rglob("*")} == {name, "out"}


def test_links_inside_an_archive_are_kept_and_it_unpacks_twice(tmp_path):
    files = {"a/file": b"1", "soft": (tarfile.SYMTYPE, "a"), "hard": (tarfile.LNKTYPE, "a/file")}
    for _ in range(2):
        downloads.extract(write(tmp_path / "links.tar.xz", tarred(files, "w:xz")), tmp_path / "out")
        assert [(tmp_path / "out" / name).read_bytes() for name in ("soft/file", "hard")] == [b"1", b"1"]


@pytest.mark.parametrize(("name", "packer"), [("a.gz", gzip), ("a.bz2", bz2), ("a.xz", lzma)])
def test_a_single_packed_file_is_unpacked(tmp_path, name, packer):
    downloads.extract(write(tmp_path / name, packer.compress(b"text")), tmp_path)
    assert (tmp_path / "a").read_bytes() == b"text"


def test_zeros_unpack_but_a_bomb_does_not(tmp_path, monkeypatch):
    monkeypatch.setattr("pangrad.formats.files.EXPANSION_FLOOR_BYTES", 0)
    for name, method in (("masks.zip", zipfile.ZIP_DEFLATED), ("bomb.zip", zipfile.ZIP_BZIP2)):
        with zipfile.ZipFile(tmp_path / name, "w", method) as zipped:
            zipped.writestr("zeros", bytes(4 << 20))
    with pytest.raises(pg.DataError, match="past the limit"):
        downloads.extract(tmp_path / "bomb.zip", tmp_path)
    downloads.extract(tmp_path / "masks.zip", tmp_path)
    assert (tmp_path / "zeros").stat().st_size == 4 << 20


def matlab(**variables):
    from scipy.io import savemat

    buffer = io.BytesIO()
    savemat(buffer, variables)
    return buffer.getvalue()


def test_imagenet_is_unpacked_from_its_archives(tmp_path):
    fields = [("ILSVRC2012_ID", int), ("WNID", object), ("words", object), ("num_children", int)]
    synsets = np.array([(1, "n02", "heron, wader", 0), (2, "n01", "carp", 0), (3, "n00", "animal", 2)], fields)
    devkit = {"meta.mat": matlab(synsets=synsets), "ILSVRC2012_validation_ground_truth.txt": b"1\n2\n1\n"}
    archives = {
        "devkit_t12.tar.gz": {f"ILSVRC2012_devkit_t12/data/{name}": content for name, content in devkit.items()},
        "img_train.tar": {f"{wnid}.tar": tarred({f"{wnid}_1.JPEG": encoded()}) for wnid in ("n01", "n02")},
        "img_val.tar": {f"val_{number}.JPEG": encoded() for number in (1, 2, 3)},
    }
    for name, files in archives.items():
        write(tmp_path / f"ILSVRC2012_{name}", tarred(files))
    train, val = datasets.ImageNet(tmp_path), datasets.ImageNet(tmp_path, "val")
    assert (train.classes, train.targets) == ([("carp",), ("heron", "wader")], [0, 1])
    assert [(path[-6], target) for path, target in val.samples] == [("2", 0), ("1", 1), ("3", 1)]


def test_svhn_calls_ten_zero(tmp_path):
    write(tmp_path / "test_32x32.mat", matlab(X=np.zeros((32, 32, 3, 2), np.uint8), y=[[10], [3]]))
    assert [label for _, label in datasets.SVHN(tmp_path, "test")] == [0, 3]


def test_coco_reads_a_byte_order_mark_and_names_a_broken_file(tmp_path):
    write(tmp_path / "a.png", encoded())
    text = json.dumps({"images": [{"id": 1, "file_name": "a.png"}], "annotations": [{"image_id": 1, "caption": "é"}]})
    assert datasets.CocoCaptions(tmp_path, write(tmp_path / "c.json", text.encode("utf-8-sig")))[0][1] == ["é"]
    with pytest.raises(pg.DataError, match=r"c\.json"):
        datasets.CocoCaptions(tmp_path, write(tmp_path / "c.json", text[:30].encode()))


def test_lsun_is_read_by_workers(tmp_path):
    import lmdb

    with lmdb.open(str(tmp_path / "tower_val_lmdb")) as database, database.begin(write=True) as transaction:
        for key, level in ((b"b", 9), (b"a", 5)):
            transaction.put(key, encoded(Image.new("L", (1, 1), level)))
    scenes = datasets.LSUN(tmp_path, ["tower_val"], np.asarray)
    assert [images[0, 0, 0, 0].item() for images, _ in pg.data.DataLoader(scenes, num_workers=2)] == [5, 9]


@pytest.mark.parametrize(
    ("attributes", "problem"),
    [
        ("\ufeff2\r\nBald Young \r\n\r\n2.jpg -1 1\r\n1.jpg 1 -1\r\n", None),
        ("1\nBald Young\n1.jpg 1 -1\n", "has no row for 2.jpg"),
        ("2\nBald Young\n1.jpg 1 -1\n2.jpg 1", "rows of different lengths"),
        ("", "list_attr_celeba.txt is truncated"),
    ],
)
def test_celeba_matches_rows_by_name(tmp_path, attributes, problem):
    home = tmp_path / "celeba"
    (home / "img_align_celeba").mkdir(parents=True)
    (home / "img_align_celeba" / "1.jpg").write_bytes(encoded(format="JPEG"))
    (home / "list_eval_partition.txt").write_text("1.jpg 0\n2.jpg 0\n")
    (home / "list_attr_celeba.txt").write_bytes(attributes.encode())
    if problem:
        with pytest.raises(pg.DataError, match=problem):
            datasets.CelebA(tmp_path)
    else:
        assert datasets.CelebA(tmp_path)[0][1].tolist() == [1, 0]


def test_voc_names_a_broken_annotation(tmp_path):
    files = {"ImageSets/Main/train.txt": b"a\n\n", "JPEGImages/a.jpg": encoded(), "Annotations/a.xml": b"<annotation>"}
    for name, content in files.items():
        path = tmp_path / "VOCdevkit" / "VOC2012" / name
        path.parent.mkdir(parents=True)
        path.write_bytes(content)
    with pytest.raises(pg.DataError, match=r"a\.xml is truncated"):
        datasets.VOCDetection(tmp_path)[0]
