"""The older datasets, as readers."""

from pangrad.dialects.kit import ON_FIRST_USE, paths
from pangrad.dialects.paddle.dataset import _arrays

if ON_FIRST_USE:
    from pangrad.dialects.paddle.dataset import conll05, imdb, imikolov, movielens, wmt16

paths(__name__, {"mnist": _arrays.DIGITS, "uci_housing": _arrays.HOUSES, "cifar": _arrays.PHOTOS})
