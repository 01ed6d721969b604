import json
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from pangrad.train import Problem, Run
from pangrad.train.folder import RunFolder
from pangrad.train.photo_lists import list_photos
from pangrad.train.photos import photo_problem
from pangrad.train.registry import PROBLEMS
from pangrad.vision import datasets

HERE = Path(__file__).parent
PLUGIN = ("--import", HERE / "plugin.py")
QUICK = (*PLUGIN, "--hparams", "quick")
STRIPES = ("--problem", "stripes", "--model", "linear", *QUICK)


def metrics_of(run):
    return [json.loads(line) for line in (run / "metrics.jsonl").read_text().splitlines()]


def test_from_photos_to_predictions(command, photos, tmp_path):
    run = tmp_path / "run"
    status, out, err = command("train", "--data", photos, *QUICK, "--output", run)
    assert (status, err) == (0, "")
    assert "24 training and 6 validation images in 3 classes" in out
    assert [(logs["epoch"], logs["step"]) for logs in metrics_of(run)] == [(1, 4), (2, 8), (3, 12)]

    report = json.loads(command("evaluate", run, "--json").out)
    assert report["loss"] == pytest.approx(metrics_of(run)[-1]["validation_loss"])
    assert report["confusion"] == [[2, 0, 0], [0, 2, 0], [0, 0, 2]]
    assert all(Image.open(run / f"{name}.png").width > 300 for name in ("curves", "predictions", "confusion"))

    shutil.copy(photos / "red/photo 0.png", photos / "緑/misfiled.png")
    assert "The data has changed" in command("evaluate", run).err
    table = [line.split() for line in command("evaluate", run, "--data", photos).out.splitlines()]
    assert ["red", "0.909", "1.000", "0.952", "10"] in table
    assert ["#2", "緑", ".", "1", "10"] in table

    Image.new("RGB", (300, 200), (210, 40, 40)).save(tmp_path / "new.jpg")
    assert command("predict", run, tmp_path / "new.jpg").out.startswith(f"{tmp_path / 'new.jpg'}: red ")
    results = json.loads(command("predict", run, tmp_path / "new.jpg", photos / "blue sky", "--json").out)
    assert [result["class"] for result in results] == ["red"] + ["blue sky"] * 10
    assert sum(results[0]["top"].values()) == pytest.approx(1)
    assert Run(run).predict([tmp_path / "new.jpg"])[0, 1] == pytest.approx(results[0]["probability"], abs=1e-5)
    assert "gone.jpg: No such file" in command("predict", run, "gone.jpg").err
    assert "holds no images" in command("predict", run, tmp_path / "new.jpg", run / "events").err
    (photos / "red/phone.HEIC").write_bytes(b"ftypheic")
    assert "phone.HEIC" in command("predict", run, photos / "red").err
    assert Run(run).predict([]).shape == (0, 3)


def test_sigkill_at_any_moment_changes_no_bit(photos, tmp_path):
    arguments = ["train", "--data", photos, *QUICK, "--epochs", "8"]  # shuffled, augmented, with dropout
    done = subprocess.run(
        [sys.executable, HERE / "killable.py", *arguments], cwd=tmp_path, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    kills = [line for line in done.stdout.splitlines() if line.startswith("killed")]
    assert len(set(kills)) >= 3
    assert "Resuming after step" in done.stdout
    for name in ("model.safetensors", "best.safetensors", "metrics.jsonl"):
        assert (tmp_path / "broken" / name).read_bytes() == (tmp_path / "unbroken" / name).read_bytes()
    assert not list((tmp_path / "broken").rglob("*.tmp"))


@pytest.mark.usefixtures("no_pictures")
def test_the_same_command_resumes_and_another_says_what_differs(command, tmp_path):
    train = ("train", *STRIPES, "--output", tmp_path)
    assert "is inf" in command(*train, "--set", "learning_rate=1e38").err.replace("nan", "inf")
    assert command(*train).status == 0  # the failed run left no work to protect
    before = {path: path.read_bytes() for path in tmp_path.glob("*.*")}
    assert "Resuming after step 18" in command(*train, "--checkpoint-every", 5).out

    status, _, err = command(*train, "--seed", 1, "--set", "batch_size=4", "--set", "model.bias=false")
    assert status == 1
    assert "seed was 0 and is now 1; batch_size was 6 and is now 4; model.bias was None and is now False" in err
    with RunFolder(tmp_path).locked():
        assert "Another run is using" in command(*train).err
    assert {path: path.read_bytes() for path in before} == before

    warm = command("train", *STRIPES, "--warm-start", tmp_path, "--set", "learning_rate=0", "--output", tmp_path / "b")
    assert "Took 2 tensors" in warm.out
    assert (tmp_path / "b/model.safetensors").read_bytes() == before[tmp_path / "model.safetensors"]


@pytest.mark.usefixtures("no_pictures")
def test_a_run_of_version_1_predicts_and_resumes(command, tmp_path):
    run = shutil.copytree(HERE / "files/run_v1", tmp_path / "run")
    assert "has not finished training" in command("evaluate", run, *PLUGIN).err
    assert "Resuming after step 12" in command("train", *STRIPES, "--output", run).out
    assert [logs["step"] for logs in metrics_of(run)] == [6, 12, 18]

    (run / "run.json").write_text((run / "run.json").read_text().replace('"version": 3', '"version": 4', 1))
    assert "format version 4" in command("evaluate", run).err


def write_idx(path, array):
    path.write_bytes(bytes([0, 0, 8, array.ndim]) + np.array(array.shape, ">u4").tobytes() + array.tobytes())


@pytest.mark.usefixtures("no_pictures")
def test_the_main_job(command, tmp_path):
    for part in ("train", "t10k"):
        write_idx(tmp_path / f"{part}-images-idx3-ubyte", np.random.default_rng(0).integers(0, 255, (8, 28, 28), "u1"))
        write_idx(tmp_path / f"{part}-labels-idx1-ubyte", np.arange(8, dtype=np.uint8))
    job = ("train", "--problem", "fashion_mnist", "--data-dir", tmp_path, "--model", "lenet5", "--epochs", 2)
    assert command(*job, "--seed", 0, "--output", tmp_path / "run").status == 0
    assert {"epoch", "step", "train_loss", "test_accuracy"} <= metrics_of(tmp_path / "run")[1].keys()
    assert Run(tmp_path / "run").classes[1] == "Trouser"

    cut = tmp_path / "t10k-images-idx3-ubyte"
    cut.write_bytes(cut.read_bytes()[:-1])
    (line,) = command(*job, "--output", tmp_path / "run").err.splitlines()
    assert f"{cut} is truncated" in line


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--problem", "fashion-mnist"], "Did you mean 'fashion_mnist'?"),
        (["--problem", "mnist"], "needs --data-dir"),
        (["--problem", "mnist", "--data-dir", "/no/such"], "no folder /no/such"),
        (["--problem", "mnist", "--data-dir", HERE], f"and its labels under {HERE}. "),
        (["--problem", "cifar10", "--data-dir", HERE], "download=True"),
        (["--problem", "mnist", "--import", "absent"], "no such module"),
        ([*STRIPES, "--model", "resnet21"], "Did you mean 'resnet"),
        ([*STRIPES, "--set", "learning_rat=1"], "Did you mean 'learning_rate'?"),
        ([*STRIPES, "--set", "batch_size=0"], "batch_size must be at least 1"),
        ([*STRIPES, "--set", "learning_rate=0,1"], "must be a number, not '0,1'"),
        ([*STRIPES, "--set", "learning_rate=nan"], "must be at least 0"),
        ([*STRIPES, "--set", "flip"], "key=value"),
        ([*STRIPES, "--set", "model.depth=3"], "unexpected keyword argument 'depth'"),
        ([*STRIPES, "--model", "convnet", "--set", "model.width=wide"], "model.width must be a whole number"),
        ([*STRIPES, "--model", "lenet5"], "image_size"),
        ([*STRIPES, "--epochs", 2, "--set", "epochs=3"], "disagree"),
    ],
)
def test_mistakes_get_one_line(command, tmp_path, arguments, message):
    status, _, err = command("train", *arguments, "--output", tmp_path / "run")
    assert (status, len(err.splitlines())) == (1, 1)
    assert message in err


@pytest.mark.parametrize("name", ["run.json", "model.safetensors"])
def test_another_programs_files_are_left_alone(command, tmp_path, name):
    (tmp_path / name).write_text("{}")
    assert command("train", *STRIPES, "--output", tmp_path).status == 1
    assert (tmp_path / name).read_text() == "{}"


def test_a_run_cannot_lie_among_its_photos(command, photos):
    assert "taken for a class" in command("train", "--data", photos, "--output", photos / "run").err


@pytest.mark.parametrize(("name", "message"), [("photos.ZIP", "Unpack it"), ("labels.xlsx", "Save it as CSV")])
def test_packed_data_is_named_as_such(command, tmp_path, name, message):
    (tmp_path / name).write_bytes(b"PK\3\4\xff")
    assert message in command("train", "--data", tmp_path / name, "--output", tmp_path / "run").err


def test_an_image_cannot_be_on_both_sides(command, photos, tmp_path):
    result = command("train", "--data", photos, "--validation-data", photos, "--output", tmp_path / "run")
    assert "30 images" in result.err
    assert "for both training and validation" in result.err


@pytest.mark.parametrize(("copy", "message"), [("train/緑", "with another label"), ("val/red", "are left out")])
def test_misleading_copies_get_a_warning(photos, tmp_path, copy, message):
    (tmp_path / "data/val/red").mkdir(parents=True)
    train = photos.rename(tmp_path / "data/train")
    (train / "red/photo 1.png").rename(tmp_path / "data/val/red/photo 1.png")
    shutil.copy(train / "red/photo 0.png", tmp_path / "data" / copy / "copy.png")
    with pytest.warns(UserWarning, match=f"{message}.*copy.png"):
        photo_problem(list_photos(tmp_path / "data"), 8, 0.2, 0, skip_bad=False)


def test_a_link_to_the_top_folder_shifts_no_label(photos):
    clean = list_photos(photos)
    (photos / "red/all").symlink_to("..")
    assert list_photos(photos) == clean


def test_a_split_may_have_several_spellings(photos):
    rows = [f"red/photo {place}.png,red,{split}" for place, split in enumerate(["train", "Training", "val", "valid"])]
    (photos / "list.csv").write_text("\n".join(["file,label,split", *rows]))
    assert {name: len(part) for name, part in list_photos(photos / "list.csv").items()} == {"train": 2, "validation": 2}


def test_list_shows_ours_and_the_users(command):
    words = command("list", *PLUGIN).out.split()
    assert {"fashion_mnist", "stripes", "resnet20", "linear", "photos", "quick", "batch_size=6"} <= set(words)
    assert "lenet5" not in command("list", "problems").out


def test_every_labelled_dataset_is_a_problem():
    names = {"emnist" if name.startswith("emnist_") else name.replace("_", "") for name in PROBLEMS.summaries()}
    general = {"imagearrays", "imagefolder"}
    no_class_for_an_image = {"celeba", "cococaptions", "cocodetection", "vocdetection", "vocsegmentation"}
    assert {name.lower() for name in datasets.__all__} - names == general | no_class_for_an_image


def test_a_problem_notices_a_replaced_file(photos):
    folder = datasets.ImageFolder(photos)
    problem = Problem(folder, folder, folder.classes)
    before = problem.identity()
    Image.new("RGB", (9, 9)).save(photos / "red/photo 0.png")
    assert problem.identity() != before


def test_emnist_is_upright(tmp_path):
    images = np.random.default_rng(0).integers(0, 255, (2, 28, 28), "u1")
    for part in ("train", "test"):
        write_idx(tmp_path / f"emnist-balanced-{part}-images-idx3-ubyte", images.swapaxes(1, 2))
        write_idx(tmp_path / f"emnist-balanced-{part}-labels-idx1-ubyte", np.array([10, 46], np.uint8))
    problem = PROBLEMS["emnist_balanced"](tmp_path)
    image, label = problem.held_out[1]
    assert np.array_equal(image, images[1])
    assert problem.classes[label] == "t"
