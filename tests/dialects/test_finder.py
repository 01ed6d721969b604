import importlib
import importlib.util
import os
import pickle
import re
import sys
import types

import numpy as np
import pytest

from pangrad import dialects
from pangrad.core.errors import PangradError
from pangrad.dialects import kit
from pangrad.dialects.names import unsupported_message

pytestmark = pytest.mark.usefixtures("toy_dialect")

TRUTHS = [
    "import toy.nn.functional as F, pangrad.dialects.toy.nn.functional as own; ok = F is own",
    "import toy; ok = toy.__spec__.name == 'pangrad.dialects.toy'",
    "import toy; ok = toy.nn.functional.relu(-1) == 0",
    "import toy.old.layers, toy.nn; ok = toy.old.layers is toy.nn",
    "import toy.old.layers.functional as F, toy; ok = F is toy.nn.functional",
    "import toy; ok = toy.backends.flags.fast",
    "from toy.backends.flags import *; ok = fast",
    "from toy.nn.modules.linear import Linear; import toy; ok = Linear is toy.nn.Linear is toy.nn.modules.Linear",
    "import toy.nn.modules.linear; ok = not hasattr(toy.nn, 'linear')",
    "import toy.nn.modules.functional as F, toy; ok = F is toy.nn.functional",
    "from toy.nn.modules import *; ok = Conv2d.__name__ == 'Conv2d'",
    "from toy import *; ok = callable(save)",
    "import toy.heavy; ok = callable(toy.heavy)",
    "import toy; ok = {'save', 'nn', 'old'} <= set(dir(toy))",
    "import toy; ok = not hasattr(toy, 'absent') and not hasattr(toy.zeros(), 'absent')",
    "import toy; ok = repr(toy.Tensor) == \"<class 'toy.Tensor'>\"",
]


@pytest.mark.parametrize("program", TRUTHS)
def test_imports(program):
    variables = {}
    exec(program, variables)
    assert variables["ok"] is True


MISSING = [
    ("import toy; toy.zeroes", AttributeError, "toy.zeroes", "toy.zeros"),
    ("import toy; toy.nn.conv_2D", AttributeError, "toy.nn.conv_2D", "toy.nn.Conv2d"),
    ("import toy; toy.zeros().rehsape", AttributeError, "toy.Tensor.rehsape", "toy.Tensor.reshape"),
    ("import toy.nn.functionals", ModuleNotFoundError, "toy.nn.functionals", "toy.nn.functional"),
    ("from toy import saves", ImportError, "toy.saves", "toy.save"),
    ("from toy.nn.functional import rleu", ImportError, "toy.nn.functional.rleu", "toy.nn.functional.relu"),
]


@pytest.mark.parametrize(("program", "error", "name", "nearest"), MISSING)
def test_an_unsupported_name_comes_with_the_nearest(program, error, name, nearest):
    message = f"{name} is not supported by pangrad. The nearest supported name is {nearest}."
    with pytest.raises(error, match=f"^{re.escape(message)}$"):
        exec(program, {})


def test_find_spec_answers_without_raising():
    assert importlib.util.find_spec("toy.nn") is not None
    assert importlib.util.find_spec("toy.absent") is None


def test_heavy_modules_wait_for_their_first_use():
    toy = importlib.import_module("toy")
    assert not {"pangrad.dialects.toy.heavy", "pangrad.dialects.toy.nn"} & set(sys.modules)
    assert toy.save is sys.modules["pangrad.dialects.toy.heavy"].save


def test_pickles_name_the_originals_module():
    linear = importlib.import_module("toy.nn").Linear
    content = pickle.dumps(linear(), 2)
    assert b"ctoy.nn.modules.linear\nLinear\n" in content
    assert type(pickle.loads(content)) is linear


def test_an_engine_class_is_not_renamed():
    with pytest.raises(TypeError, match="subclass"):
        kit.publish("toy", PangradError)


def test_uninstall_leaves_no_trace():
    importlib.import_module("toy.nn")
    dialects.uninstall()
    assert importlib.util.find_spec("toy") is None
    assert "_startup" not in os.environ.get("PYTHONPATH", "")


def test_install_can_be_limited_to_some_frameworks():
    dialects.uninstall()
    dialects.install("Toy")
    assert importlib.util.find_spec("toy") is not None
    assert importlib.util.find_spec("nnabla") is None
    with pytest.raises(ValueError, match="no dialect for 'jax'"):
        dialects.install("jax")


def test_only_install_changes_numpy_and_uninstall_undoes_that():
    def look():
        return repr(np.float32(1)), hasattr(np, "NaN"), np.reshape

    before = look()
    importlib.import_module("tensorflow")
    assert look() == before
    dialects.uninstall()
    dialects.install(tf1=True)
    assert look()[:2] == ("1.0", True)
    assert np.reshape([1, 2], newshape=(2, 1)).shape == (2, 1)
    dialects.uninstall()
    assert look() == before


def test_install_refuses_to_mix_with_an_imported_original():
    sys.modules["toy"] = types.ModuleType("toy")
    with pytest.raises(PangradError, match="original toy is already imported"):
        dialects.install()


def test_an_absent_accelerator_is_mentioned_once(capsys):
    kit.warn_runs_on_cpu("Abacus")
    kit.warn_runs_on_cpu("Abacus")
    assert capsys.readouterr() == ("", "pangrad: no Abacus device is available, so its work runs on the CPU.\n")


@pytest.mark.parametrize(("name", "supported"), [("lite", "split tile"), ("conv4d", "conv3d"), ("view_as", "view")])
def test_no_unlikely_name_is_offered(name, supported):
    assert unsupported_message("toy", name, supported.split()) == f"toy.{name} is not supported by pangrad."
