import pytest

from pangrad.backends.cpu import target
from pangrad.core import dispatch


@pytest.fixture(params=["avx512", "avx2", "sse2", "neon"])
def each_target(request, monkeypatch):
    """Run the test on each kind of processor that this one can stand in for."""
    if request.param not in target.available():
        pytest.skip(f"this processor can't run {request.param} code")
    monkeypatch.setattr(target, "current", lambda: target.available()[request.param])
    dispatch.forget_plans()
    yield
    dispatch.forget_plans()
