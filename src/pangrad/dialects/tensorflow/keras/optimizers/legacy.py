"""`keras.optimizers.legacy`: the optimizers as they were before 2.11, with `lr` and `decay`."""

from typing import Any

from pangrad.dialects.tensorflow.keras.optimizers import _base, _rules

Optimizer = _base.Optimizer


def _legacy(cls: type) -> Any:
    return type(cls.__name__, (cls,), {"_legacy": True, "__module__": __name__})


SGD, RMSprop, Ftrl = _legacy(_rules.SGD), _legacy(_rules.RMSprop), _legacy(_rules.Ftrl)
Adam, Adamax, Nadam = _legacy(_rules.Adam), _legacy(_rules.Adamax), _legacy(_rules.Nadam)
Adagrad, Adadelta = _legacy(_rules.Adagrad), _legacy(_rules.Adadelta)
