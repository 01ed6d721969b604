from pangrad.dialects.kit import paths, publish

__all__ = ["Conv2d", "Linear", "functional"]


class Linear:
    pass


class Conv2d:
    pass


paths(__name__, {"modules": "."})
publish("toy.nn.modules.linear", Linear)
