"""A dialect small enough to test the machinery with."""

from pangrad.dialects.declare import lazy, paths, publish, unsupported_attribute


class Tensor:
    def reshape(self):
        return self

    def __getattr__(self, name):
        raise unsupported_attribute(self, name)


def zeros():
    return Tensor()


publish("toy", Tensor)
lazy(__name__, {".heavy": ["save", "heavy"]})
paths(__name__, {"old.layers": ".nn", "backends.flags": {"fast": True}})
