"""Each program under conformance/<dialect>/ prints what the original framework printed."""

import argparse
import shlex
import sys
from pathlib import Path

import pytest
from conformance import check

# Cases that read Fashion-MNIST images are kept with those images, outside the repository.
OUTSIDE = Path(__file__).resolve().parents[2] / "shared" / "conformance"
OPTIONS = argparse.Namespace(python=None, record=False, runner=shlex.join([sys.executable, "-m", "pangrad", "run"]))


def find_cases():
    cases = check.find_cases(str(check.HERE))
    for dialect in sorted({case.parent.name for case in cases}):
        if (OUTSIDE / dialect / "files" / "fashion").is_dir():
            outside = check.find_cases(str(OUTSIDE / dialect))
            cases += [case for case in outside if '"fashion"' in case.read_text(encoding="utf-8")]
    return cases


@pytest.mark.parametrize("case", find_cases(), ids=lambda case: f"{case.parent.name}/{case.stem}")
def test_case(case):
    if sys.version_info >= (3, 12) and "OrderedDict([(" in case.with_suffix(".expected").read_text(encoding="utf-8"):
        pytest.skip("recorded under a Python that printed an OrderedDict in another way")
    assert check.check(case, OPTIONS) is None
