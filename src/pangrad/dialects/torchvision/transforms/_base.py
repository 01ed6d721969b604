"""What makes a native transform one of torchvision's."""

from __future__ import annotations

from typing import Any, ClassVar, Self

from pangrad.dialects.kit import publish
from pangrad.dialects.torch.nn import Module
from pangrad.dialects.torchvision._pictures import AnyPicture
from pangrad.dialects.torchvision.transforms.functional import Interpolation, InterpolationMode, get_dimensions
from pangrad.vision import transforms as native
from pangrad.vision.transforms.base import Dimensions


class CheckedInterpolation:
    """Turns whatever is assigned, such as one of Pillow's constants, into an InterpolationMode."""

    def __init__(self, keeps_names: bool = False) -> None:
        self._keeps_names = keeps_names  # whether a valid string stays one

    def __set__(self, transform: object, value: Interpolation) -> None:
        mode = InterpolationMode(value)
        vars(transform)["interpolation"] = value if self._keeps_names and isinstance(value, str) else mode


class TransformModule(native.Transform, Module):
    """List it after the native class. `_in_repr` names the attributes that are printed."""

    _in_repr: ClassVar[tuple[str, ...]] = ()
    _hidden_defaults: ClassVar[dict[str, object]] = {}
    interpolation: Any = CheckedInterpolation()
    __call__ = Module.__call__

    def __new__(cls, *_args: object, **_kwargs: object) -> Self:
        transform = super().__new__(cls)
        Module.__init__(transform)  # the native constructors know nothing of modules
        return transform

    def forward(self, img: Any) -> Any:
        channels, height, width = get_dimensions(img)
        return self.perform(img, self._choose(img, (channels, height, width)))

    def _choose(self, img: AnyPicture, dimensions: Dimensions) -> object:
        """The random choices. A class with `get_params` makes them through that, since subclasses override it."""
        return self.draw(dimensions)

    def __repr__(self) -> str:
        shown = [name for name in self._in_repr if (name, getattr(self, name)) not in self._hidden_defaults.items()]
        return f"{type(self).__name__}({', '.join(f'{name}={self._text_of(name)}' for name in shown)})"

    def _text_of(self, name: str) -> Any:
        value = getattr(self, name)
        return value.value if name == "interpolation" else value


def publish_transforms(path: str, *classes: Any) -> None:
    """Also vouch that these very classes, unlike users' subclasses of them, may be run a batch at a time."""
    for cls in classes:
        cls._as_native = True
    publish(path, *classes)
