"""Each form of the user's data gives the clean form's images and labels, or a message that names the cause."""

import json
import shutil
import tracemalloc
import unicodedata
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from pangrad import DataError
from pangrad.data import DataLoader
from pangrad.train import Hparams
from pangrad.train import photos as photo_module
from pangrad.train.preprocessing import Preprocessing
from pangrad.train.runs import Source
from pangrad.vision import load_image

SMALL = Hparams(image_size=8)
pytestmark = pytest.mark.filterwarnings("error::UserWarning")


def load(path, hparams=SMALL, **options):
    return Source(data=str(path), **options).load(hparams, 0)


def content(problem):
    parts = [
        [(np.asarray(image).tobytes(), label) for image, label in part] for part in (problem.train, problem.held_out)
    ]
    return problem.classes, parts


def rows(photos):
    return [(path.relative_to(photos).as_posix(), path.parent.name) for path in sorted(photos.glob("*/*.png"))]


def test_a_share_of_each_class_is_held_out(photos):
    for copy in range(6):
        shutil.copy(photos / "red/photo 0.png", photos / f"red/copy {copy}.png")
    problem = load(photos, SMALL.updated({"validation_fraction": 0.5}))
    classes, (train, held_out) = content(problem)
    assert classes == ["blue sky", "red", "緑"]
    assert np.bincount([label for _, label in set(held_out)]).tolist() == [5, 5, 5]
    assert (len(train) + len(held_out), set(train) & set(held_out)) == (36, set())


def test_copies_with_other_metadata_stay_together(photos):
    turned = Image.Exif()
    turned[0x0112] = 6
    for path in sorted(photos.glob("*/*.png")):
        image = load_image(path)
        image.save(path.with_suffix(".tagged.png"), exif=turned)
        image.transpose(Image.Transpose.ROTATE_270).save(path.with_suffix(".upright.bmp"))
    _, (train, held_out) = content(load(photos))
    assert (len(held_out), len(set(held_out)), set(train) & set(held_out)) == (18, 12, set())


def test_copies_of_training_images_are_not_validated_on(photos, tmp_path):
    (tmp_path / "val/red").mkdir(parents=True)
    image = load_image(photos / "red/photo 0.png")
    image.save(tmp_path / "val/red/copy.bmp")
    with pytest.warns(UserWarning, match="copy.bmp"), pytest.raises(DataError, match="No image is left"):
        load(photos, validation_data=str(tmp_path / "val"))
    image.rotate(180).save(tmp_path / "val/red/other.bmp")
    with pytest.warns(UserWarning, match="copy.bmp"):
        assert len(load(photos, validation_data=str(tmp_path / "val")).held_out) == 1


@pytest.mark.usefixtures("no_pictures")
def test_a_warm_start_validates_on_nothing_that_its_ancestors_trained_on(photos, tmp_path, command, monkeypatch):
    def spy(*arguments, **options):
        problems.append(photo_module.photo_problem(*arguments, **options))
        return problems[-1]

    problems = []
    monkeypatch.setattr("pangrad.train.runs.photo_problem", spy)
    job = ("train", "--data", photos, "--model", "mlp", "--epochs", 1, "--set", "image_size=8")
    starts = [(), ("--warm-start", tmp_path / "0"), ("--warm-start", tmp_path / "1/best.safetensors")]
    trained = set()
    for seed, start in enumerate(starts):
        Image.new("RGB", (8, 8), (200, seed, 0)).save(photos / f"red/new {seed}.png")
        assert command(*job, *start, "--seed", seed, "--output", tmp_path / str(seed)).status == 0
        train, held_out = content(problems[-1])[1]
        assert trained.isdisjoint(held_out)
        trained.update(train)
    shutil.rmtree(tmp_path / "1")
    assert "Resuming" in command(*job, *start, "--seed", 2, "--output", tmp_path / "2").out
    assert command("evaluate", tmp_path / "2").status == 0
    assert "was trained on" in command("evaluate", tmp_path / "2", "--data", photos).err


@pytest.mark.usefixtures("no_pictures")
def test_a_run_of_version_1_keeps_its_split(tmp_path, command):
    home = shutil.copytree(Path(__file__).parent / "files/photos_v1", tmp_path / "home")
    record = json.loads((home / "run/run.json").read_text())
    record["source"]["data"] = str(home / "photos")
    (home / "run/run.json").write_text(json.dumps(record))
    job = ("train", "--model", "mlp", "--set", "image_size=2", "--set", "model.hidden=[2]", "--epochs", 1)
    job += ("--data", home / "photos", "--output")
    assert f"on {record['data']['held-out images']} images" in command("evaluate", home / "run").out
    Image.new("RGB", (2, 2)).save(home / "photos/a/new.png")
    assert "--validation-data" in command(*job, home / "warm", "--warm-start", home / "run").err
    (home / "photos/a/new.png").unlink()
    assert "Resuming" in command(*job, home / "run").out
    assert "No image is left" in command(*job, home / "warm", "--warm-start", home / "run").err


def test_clutter_never_shifts_a_label(photos):
    clean = content(load(photos))
    for name in (".DS_Store", "red/.DS_Store", "red/._photo 1.png", "red/Thumbs.db", "Thumbs.db", "__MACOSX/red/a.jpg"):
        (photos / name).parent.mkdir(parents=True, exist_ok=True)
        (photos / name).write_bytes(b"\0\5\26\7")
    shutil.copytree(photos / "red", photos / ".ipynb_checkpoints")
    shutil.copytree(photos / "緑", photos / "red/.ipynb_checkpoints")
    (photos / "red/photo 3.png").rename(photos / "red/photo 3.PNG")
    assert content(load(photos)) == clean

    (photos / "a new class").mkdir()
    (photos / "red/notes.txt").touch()
    with pytest.warns(UserWarning, match="no classes: a new class"), pytest.warns(UserWarning, match="notes.txt"):
        assert content(load(photos)) == clean


@pytest.mark.parametrize(
    ("start", "line", "encoding"),
    [
        ("", "{} {}\n", "utf-8"),
        ("path\tlabel\n", "{}\t{}\n\n", "utf-8"),
        ("\ufeffFile,Class\r\n", '"{}",{}\r\n', "utf-8"),
        ("", ".\\{};{}\n", "utf-8"),
        ("", "{}\t{}\r\n", "utf-16"),
    ],
)
def test_a_list_gives_what_the_folder_gives(photos, start, line, encoding):
    lines = [line.format(path.replace("/", "\\") if "\\" in line else path, label) for path, label in rows(photos)]
    (photos / "list.csv").write_bytes((start + "".join([*reversed(lines), lines[0]])).encode(encoding))
    assert content(load(photos / "list.csv", encoding=encoding)) == content(load(photos))


def test_numbers_as_labels_and_accents_in_either_form(photos, tmp_path):
    numbers = {"blue sky": 2, "red": 9, "緑": 10}
    (tmp_path / "list").write_text("".join(f"é/{path} {numbers[label]}\n" for path, label in rows(photos)), "utf-8")
    shutil.copytree(photos, tmp_path / "root" / unicodedata.normalize("NFD", "é"))
    with pytest.raises(DataError, match="--data-dir"):
        load(tmp_path / "list")
    classes, parts = content(load(tmp_path / "list", data_dir=str(tmp_path / "root")))
    assert (classes, [*map(sorted, parts)]) == (["2", "9", "10"], [*map(sorted, content(load(photos))[1])])


def test_the_users_own_split_is_kept(photos, tmp_path):
    parted = tmp_path / "parted"
    shutil.copytree(photos, parted / "Train")
    shutil.copytree(photos / "red", parted / "val/red")
    for copy in (parted / "val/red").iterdir():
        load_image(copy).rotate(180).save(copy)
    lines = [f"{part}/{path},{label},{part}\n" for part in ("Train", "val") for path, label in rows(parted / part)]
    (parted / "list.csv").write_text("file,label,split\n" + "".join(lines), "utf-8")
    _, (train, held_out) = want = content(load(parted))
    assert (len(train), [label for _, label in held_out]) == (30, [1] * 10)
    assert content(load(parted / "list.csv")) == content(load(photos, validation_data=str(parted / "val"))) == want

    (parted / "val/red").rename(parted / "val/pink")
    with pytest.raises(DataError, match="no training image has the label 'pink'"):
        load(parted)


def rotated(image, path):
    exif = Image.Exif()
    exif[0x0112] = 6
    image.transpose(Image.Transpose.ROTATE_90).save(path, exif=exif, quality=100)


KINDS = {
    "upper.JPG": lambda image, path: image.save(path, "JPEG", quality=100),
    "grey.png": lambda image, path: image.convert("L").save(path),
    "cmyk.jpg": lambda image, path: image.convert("CMYK").save(path, quality=100),
    "palette.png": lambda image, path: image.quantize().save(path),
    "alpha.png": lambda image, path: image.convert("RGBA").save(path),
    "deep.png": lambda image, path: Image.fromarray(np.asarray(image)[..., 0].astype(np.uint16) * 257).save(path),
    "rotated.jpg": rotated,
}


@pytest.mark.parametrize("name", KINDS)
def test_kinds_of_image(photos, name):
    ramp = Image.fromarray(np.arange(0, 192, 3, dtype=np.uint8).reshape(8, 8)).convert("RGB")
    (photos / "a").mkdir()
    KINDS[name](ramp, photos / "a" / name)
    image, label = load(photos).train[0]
    assert label == 0
    np.testing.assert_allclose(np.asarray(image, float), np.asarray(ramp), atol=3)


def test_unreadable_images_are_all_named_and_can_be_skipped(photos, tmp_path, command):
    clean = content(load(photos))
    bad = {"red/cut.png": (photos / "red/photo 1.png").read_bytes()[:99], "red/empty.jpg": b"", "緑/phone.heic": b"?"}
    for name, data in bad.items():
        (photos / name).write_bytes(data)
    (photos / "red/link.jpg").symlink_to("nowhere")
    status, _, err = command("train", "--data", photos, "--output", tmp_path / "run")
    assert status == 1
    assert all(word in err for word in (*bad, "link.jpg", "4 of 34", "--skip-bad"))
    with pytest.warns(UserWarning, match="Skipped"):
        assert content(load(photos, skip_bad=True)) == clean


@pytest.mark.parametrize(
    ("lines", "message"),
    [
        ("red/photo 1.png a\nred/photo 1.png b", "line 2: .* another label or split in .*line 1"),
        ("red/photo 1.png a\nred/gone.png b", "line 2: .*gone.png: No such file"),
        ("red/photo 1.png a\nred/photo 2.png a", "two classes or more"),
        ("red/photo 1.png a\nred/photo 2.png b", "No image is left for validation"),
        ("file,label,split\nred/photo 1.png,a,2", "line 2: the split must be"),
    ],
)
def test_faults_in_a_list(photos, lines, message):
    (photos / "list.txt").write_text(lines)
    with pytest.raises(DataError, match=message):
        load(photos / "list.txt")


@pytest.mark.parametrize(
    ("path", "message"),
    [("gone", "no folder or label list"), ("red", "no class folders"), ("red/photo 1.png", "one image")],
)
def test_wrong_paths(photos, path, message):
    with pytest.raises(DataError, match=message):
        load(photos / path)


def test_past_the_cache_memory_is_bounded_and_batches_are_the_same(photos, monkeypatch):
    def first_batch(problem):
        prepared = Preprocessing(3, 256, [0.5] * 3, [0.2] * 3).apply(problem.train, flip=True, shift=0.1)
        return [np.asarray(field) for field in next(iter(DataLoader(prepared, 4, shuffle=True, seed=0)))]

    large = Hparams(image_size=256)
    cached = first_batch(load(photos, large))
    monkeypatch.setattr(photo_module, "CACHE_BYTES", 1 << 20)
    tracemalloc.start()
    problem = load(photos, large)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < 30 * 256 * 256 * 3 / 2
    np.testing.assert_equal(first_batch(problem), cached)


@pytest.mark.parametrize("other", ["Red", "red.", "\uff52ed"])
def test_labels_that_look_alike_get_a_warning(photos, other):
    (photos / "list.txt").write_text(f"red/photo 1.png red\nred/photo 2.png red\nred/photo 3.png {other}", "utf-8")
    with pytest.warns(UserWarning, match="look alike"):
        assert len(load(photos / "list.txt").classes) == 2
