"""`pangrad provide`, in an environment of its own that sees this one's packages."""

import subprocess
import zipfile

import pytest
from libraries import environment

from pangrad.cli import main
from pangrad.dialects import finder, releases


@pytest.fixture
def python(tmp_path):
    executable = environment.create(tmp_path / "venv")
    return lambda *arguments: subprocess.run([executable, *arguments], cwd=tmp_path, capture_output=True, text=True)


def files_in(folder):
    return {path for path in folder.rglob("*") if path.is_file()}


def wheels(tmp_path, *arguments):
    assert main(["provide", *arguments, "--wheels", str(tmp_path / "wheels")]) == 0
    return sorted(path.name.removesuffix("-py3-none-any.whl") for path in (tmp_path / "wheels").iterdir())


def test_plain_python_finds_a_stand_in_until_pip_removes_it(python, tmp_path):
    before = files_in(tmp_path)
    assert python("-m", "pangrad", "provide", "torch==2.1.0", "tensorflow==1.15.5").returncode == 0
    assert python("-m", "pangrad", "provide", "torch", "torchvision").returncode == 0
    program = """if True:
        import importlib.metadata, importlib.util, os
        from torchvision.transforms import ToTensor
        import torch.nn as nn
        print(nn.Linear(2, 3).weight.shape, importlib.metadata.version("torch"), importlib.util.find_spec("paddle"))
        import keras, tensorflow as tf
        print(tf.__version__, "PANGRAD_DIALECTS" in os.environ)
    """
    result = python("-c", program)
    assert result.stdout == "torch.Size([3, 2]) 2.14.1+pangrad None\n1.15.5 False\n", result.stderr
    assert python("-m", "pip", "uninstall", "-y", "torch", "torchvision", "tensorflow", "keras").returncode == 0
    assert files_in(tmp_path) == before


def test_an_original_is_never_replaced(python, tmp_path):
    original = next(tmp_path.rglob("site-packages")) / "torchvision-0.20.0.dist-info"
    original.mkdir()
    (original / "METADATA").write_text("Name: torchvision\nVersion: 0.20.0\n")
    before = files_in(tmp_path)
    result = python("-m", "pangrad", "provide", "torch", "torchvision")
    assert result.returncode == 1 and "the original torchvision 0.20.0" in result.stderr
    assert files_in(tmp_path) == before


def test_pip_installs_a_wheel_whose_stubs_lead_to_the_dialect(python, tmp_path):
    assert wheels(tmp_path, "torch") == ["torch-2.14.1+pangrad"]
    with zipfile.ZipFile(next((tmp_path / "wheels").iterdir())) as wheel:
        assert wheel.read("torch/nn/__init__.pyi") == b"from pangrad.dialects.torch.nn import *\n"
    assert python("-m", "pip", "install", "--no-index", "--find-links", "wheels", "torch==2.14.1").returncode == 0
    assert python("-c", "import torch; print(torch.ones(1))").stdout == "tensor([1.])\n"


@pytest.mark.parametrize(
    ("requirement", "made"),
    [
        ("torch>=1.9", ["torch-2.14.1+pangrad"]),
        ("Torch>=1.9,<2", ["torch-1.9.1+pangrad"]),
        ("torch==2.1.0+cu118", ["torch-2.1.0+cu118"]),
        ("torch==2.3.*", ["torch-2.3.1+pangrad"]),
        ("paddle", ["paddlepaddle-3.3.1+pangrad"]),
        ("tensorflow-gpu<2", ["keras-2.15.0+pangrad", "tensorflow-1.15.5+pangrad", "tensorflow_gpu-1.15.5+pangrad"]),
    ],
)
def test_the_version_satisfies_the_requirement(tmp_path, requirement, made):
    assert wheels(tmp_path, requirement) == made


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_requirements_file_gives_its_frameworks_alone(tmp_path, encoding):
    lines = [
        "torch==2.2.0 \\",
        "  --hash=sha256:00",
        "# no",
        "-e .",
        "timm",
        "keras>=3",
        "nnabla; os_name == 'x'",
        "-r b",
    ]
    (tmp_path / "a").write_text("\r\n".join(lines), encoding)
    (tmp_path / "b").write_text("-r a\ntorchvision  # pictures")
    assert wheels(tmp_path, "-r", str(tmp_path / "a")) == ["torch-2.2.0+pangrad", "torchvision-0.29.1+pangrad"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([], "Name a framework"),
        (["jax"], "no stand-in for jax"),
        (["keras>=3"], "KERAS_BACKEND=torch"),
        (["torch=2"], "not a name with an optional version"),
        (["torch<2", "torch>2"], "No version satisfies"),
        (["-r", "absent.txt"], "absent.txt: No such file"),
    ],
)
def test_bad_input_is_named(tmp_path, capsys, arguments, message):
    assert main(["provide", *arguments, "--wheels", str(tmp_path)]) == 1
    assert message in capsys.readouterr().err and not files_in(tmp_path)


@pytest.mark.parametrize("name", ["torch", "torchvision", "mindspore", "paddlepaddle", "nnabla", "tensorflow", "keras"])
def test_a_release_has_its_dialects_version(name):
    release = releases.RELEASES[name]
    assert finder.load(release.packages[0]).__version__.partition("+")[0] == release.version
