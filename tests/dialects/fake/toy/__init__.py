"""A dialect small enough to test the machinery with."""

from pangrad.dialects.kit import ON_FIRST_USE, paths, public, publish, unsupported_attribute

if ON_FIRST_USE:
    from pangrad.dialects.toy.heavy import heavy, save


class Tensor:
    def reshape(self):
        return self

    def __getattr__(self, name):
        raise unsupported_attribute(self, name)


@public(hints=("pinned",))
def zeros(pinned=False):
    return Tensor()


publish("toy", Tensor)
paths(__name__, {"old.layers": ".nn", "backends.flags": {"fast": True}})
