"""The native layers, optimizers and loaders are all described, and their examples hold."""

import doctest

import pytest

import pangrad
from pangrad import data, nn, optim

MODULES = (nn, nn.functional, nn.init, nn.packing, optim, optim.lr_scheduler, data)


@pytest.mark.parametrize("module", MODULES, ids=lambda module: module.__name__)
def test_every_name_is_described_and_its_examples_hold(module):
    runner = doctest.DocTestRunner()
    for name in module.__all__:
        text, names = getattr(module, name).__doc__, {"pangrad": pangrad, "nn": nn, "optim": optim, "data": data}
        assert text, name
        runner.run(doctest.DocTestParser().get_doctest(text, names, name, None, None))
    assert not runner.failures
