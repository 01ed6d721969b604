from collections import OrderedDict, defaultdict, namedtuple
from types import MappingProxyType

import pytest

from pangrad.core import trees

Pair = namedtuple("Pair", "first second")


@pytest.mark.parametrize(
    "make",
    [
        lambda a, b: [a, (b,)],
        lambda a, b: Pair(a, {"k": b}),
        lambda a, b: OrderedDict(z=a, y=b),
        lambda a, b: defaultdict(list, z=a, y=[b, []]),
        lambda a, b: MappingProxyType({"z": a, "y": b}),
    ],
)
def test_containers_keep_their_kinds(make):
    total = trees.mapped(lambda x, y: x + y, make(1, 2), make(10, 20))
    assert repr(total) == repr(trees.filled(make(0, 0), [11, 22])) == repr(make(11, 22))
    assert trees.leaves(total) == [11, 22]


def test_a_walker_chooses_its_containers_and_its_order():
    walker = trees.Walker((tuple, dict), sorts_keys=True, is_leaf=lambda tree: tree == ())
    tree = {"b": [1], "a": (2, ())}
    assert walker.leaves(tree) == [2, (), [1]]
    assert list(walker.filled(tree, "xyz").items()) == [("b", "z"), ("a", ("x", "y"))]
    assert walker.parts_like({"a": 0, "b": 0}, tree) == [(2, ()), [1]]


@pytest.mark.parametrize("other", [[1], [1, [2]], {0: 1, 1: 2}, 1])
def test_trees_that_differ_are_refused(other):
    with pytest.raises(ValueError, match="nested alike"):
        trees.mapped(max, [1, 2], other)
