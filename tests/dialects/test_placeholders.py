"""Names that only have to exist."""

import pytest

from pangrad.core.errors import UnsupportedError
from pangrad.dialects import coverage, finder, sources, usage


def test_a_placeholder_can_be_subclassed_and_tested_for_but_not_used():
    dtensor = finder.load("torch.distributed.tensor").DTensor

    class Mine(dtensor):
        pass

    assert not isinstance(1, dtensor | None)
    for made in (dtensor, Mine):
        with pytest.raises(UnsupportedError, match=r"torch\.distributed\.tensor\.DTensor is not supported by pangrad"):
            made()
    assert not hasattr(dtensor, "from_local") and not hasattr(finder.load("torch.distributed.tensor"), "other")


def test_a_placeholder_is_not_counted_as_supported(tmp_path):
    assert finder.load("torch").distributed.fsdp.fully_shard and finder.load("torch.cuda").CUDAGraph
    modules = coverage.find_modules(["torch"])
    assert "torch.distributed.fsdp" not in modules
    assert "CUDAGraph" not in coverage.supported_names(modules["torch.cuda"])
    (tmp_path / "a.py").write_text("import torch\ntorch.cuda.CUDAGraph()\n")
    assert [use.name for use in usage.unsupported_uses(sources.read_cells(tmp_path / "a.py")[0])] == [
        "torch.cuda.CUDAGraph"
    ]
