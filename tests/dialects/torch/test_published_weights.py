"""What protects a program that loads published weights and packages."""

import subprocess
import sys
import sysconfig

import numpy as np
import pytest

from pangrad.core.errors import DataError, UnsupportedError
from pangrad.dialects import finder

torch = finder.load("torch")
nn = torch.nn
LAYERS = {
    "Linear": (2, 2), "Bilinear": (2, 2, 2), "Conv1d": (2, 2, 1), "Conv2d": (2, 2, 1), "ConvTranspose2d": (2, 2, 1),
    "Embedding": (2, 2), "EmbeddingBag": (2, 2), "LayerNorm": (2,), "RMSNorm": (2,), "GroupNorm": (1, 2),
    "BatchNorm2d": (2,), "PReLU": (), "LSTM": (2, 2), "GRU": (2, 2), "GRUCell": (2, 2), "MultiheadAttention": (2, 1),
    "Transformer": (2, 1, 1, 1, 2),
}  # fmt: skip


@pytest.mark.parametrize("name", LAYERS)
def test_a_layer_is_reset_only_through_the_functions_that_libraries_replace(name, monkeypatch):
    layer = getattr(nn, name)(*LAYERS[name])
    for parameter in layer.parameters():
        nn.init.constant_(parameter, 7)
    for initializer in nn.init.__all__:
        if initializer.endswith("_"):
            monkeypatch.setattr(nn.init, initializer, lambda tensor, *args, **kwargs: tensor)
    (getattr(layer, "reset_parameters", None) or layer._reset_parameters)()
    assert all((parameter == 7).all() for parameter in layer.parameters())


def test_weights_are_mapped_from_their_file(tmp_path):
    np.arange(4, dtype="float32").tofile(tmp_path / "weights")
    whole = torch.UntypedStorage.from_file(tmp_path / "weights", nbytes=16)
    weight = torch.asarray(whole[4:12], dtype=torch.uint8).view(torch.float32)
    assert weight.data_ptr() == whole.data_ptr() + 4 and weight.tolist() == [1, 2]
    with pytest.raises(DataError, match="weights has 16 bytes, fewer than the 20"):
        torch.UntypedStorage.from_file(tmp_path / "weights", nbytes=20)
    with pytest.raises(UnsupportedError, match=r"pangrad has no tensors of torch\.float8_e4m3fn"):
        weight.view(torch.float8_e4m3fn)


def test_an_extension_that_was_compiled_against_pytorch_is_explained(tmp_path):
    (tmp_path / "fast.cpp").write_text("namespace at { extern int seed; } int* used = &at::seed;")
    built = tmp_path / f"fast{sysconfig.get_config_var('EXT_SUFFIX')}"
    subprocess.run(["g++", "-shared", "-fPIC", tmp_path / "fast.cpp", "-o", built], check=True)
    program = "import pangrad.dialects; pangrad.dialects.install(); import fast"
    result = subprocess.run([sys.executable, "-c", program], cwd=tmp_path, capture_output=True, text=True)
    assert "ImportError: fast is compiled against PyTorch, so it can't be loaded on pangrad" in result.stderr
    with pytest.raises(OSError, match="compiled against PyTorch"):
        torch.ops.load_library(built)
