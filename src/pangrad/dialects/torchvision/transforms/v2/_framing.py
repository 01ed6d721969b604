"""The v2 transforms that change an image's frame or scale at random, as detectors are trained with."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

import pangrad.dialects.torchvision.transforms.transforms as v1
import pangrad.dialects.torchvision.transforms.v2.functional as F
from pangrad.dialects import torch
from pangrad.dialects.torch._tensor import Tensor
from pangrad.dialects.torchvision import tv_tensors
from pangrad.dialects.torchvision._pictures import AnyPicture, Fill, Numbers
from pangrad.dialects.torchvision.transforms.functional import Interpolation
from pangrad.dialects.torchvision.transforms.v2._annotations import only_one
from pangrad.dialects.torchvision.transforms.v2._positions import corners_of
from pangrad.dialects.torchvision.transforms.v2._transform import (
    Params,
    Transform,
    fill_for,
    size_of,
)
from pangrad.dialects.torchvision.tv_tensors import BoundingBoxes
from pangrad.vision import boxes as _boxes
from pangrad.vision.transforms.base import draw_integer, draw_uniform
from pangrad.vision.transforms.functional import pair

_MOST_ROUNDS = 100  # after which an image that no crop suits is left whole


def _two_shares() -> Tensor:
    return torch.rand(2, device="cpu")


class _Rescaling(Transform):
    interpolation: Interpolation
    antialias: bool | None

    def transform(self, inpt: AnyPicture, params: Params) -> AnyPicture:
        return F.resize(inpt, params["size"], self.interpolation, antialias=self.antialias)


class RandomResize(_Rescaling):
    """Gives the shorter side a length from `min_size` up to, but not including, `max_size`."""

    def __init__(
        self, min_size: int, max_size: int, interpolation: Interpolation = "bilinear", antialias: bool | None = True
    ) -> None:
        super().__init__()
        self.min_size, self.max_size = min_size, max_size
        self.interpolation, self.antialias = interpolation, antialias

    def make_params(self, flat_inputs: list[AnyPicture]) -> Params:
        return {"size": [draw_integer(self.min_size, self.max_size)]}


class RandomShortestSize(_Rescaling):
    """Gives the shorter side one of the lengths in `min_size`, unless the longer would then pass `max_size`."""

    def __init__(
        self, min_size: int | Sequence[int], max_size: int | None = None, interpolation: Interpolation = "bilinear",
        antialias: bool | None = True,
    ) -> None:  # fmt: skip
        super().__init__()
        self.min_size, self.max_size = list(min_size) if isinstance(min_size, Sequence) else [min_size], max_size
        self.interpolation, self.antialias = interpolation, antialias

    def make_params(self, flat_inputs: list[AnyPicture]) -> Params:
        size = size_of(flat_inputs)
        factor = self.min_size[draw_integer(0, len(self.min_size))] / min(size)
        factor = factor if self.max_size is None else min(factor, self.max_size / max(size))
        return {"size": [int(side * factor) for side in size]}


class ScaleJitter(_Rescaling):
    """Fits the image into `target_size`, (width, height), times a factor from `scale_range`."""

    def __init__(
        self, target_size: tuple[int, int], scale_range: tuple[float, float] = (0.1, 2.0),
        interpolation: Interpolation = "bilinear", antialias: bool | None = True,
    ) -> None:  # fmt: skip
        super().__init__()
        self.target_size, self.scale_range = target_size, scale_range
        self.interpolation, self.antialias = interpolation, antialias

    def make_params(self, flat_inputs: list[AnyPicture]) -> Params:
        height, width = size_of(flat_inputs)
        factor = min(self.target_size[1] / height, self.target_size[0] / width) * draw_uniform(*self.scale_range)
        return {"size": [int(height * factor), int(width * factor)]}


class RandomZoomOut(Transform):
    """With probability `p`, puts the image anywhere on a canvas that is larger by a factor from `side_range`."""

    def __init__(
        self, fill: Fill | Mapping[Any, Fill] = 0, side_range: Sequence[float] = (1.0, 4.0), p: float = 0.5
    ) -> None:
        super().__init__()
        if not 1 <= side_range[0] <= side_range[1]:
            raise ValueError(f"side_range is (low, high), both at least 1, not {side_range}.")
        self.p, self.fill, self.side_range = p, fill, side_range

    def make_params(self, flat_inputs: list[AnyPicture]) -> Params:
        if draw_uniform() >= self.p:
            return None
        factor = draw_uniform(*self.side_range)
        spare = [int(side * factor) - side for side in reversed(size_of(flat_inputs))]
        left, top = (int(room * share) for room, share in zip(spare, _two_shares(), strict=True))
        return {"padding": [left, top, spare[0] - left, spare[1] - top]}

    def transform(self, inpt: AnyPicture, params: Params) -> AnyPicture:
        return F.pad(inpt, params["padding"], fill_for(self.fill, inpt)) if params else inpt


class RandomIoUCrop(Transform):
    """SSD's crop, which overlaps some box by at least one of `sampler_options`. An option of 1 crops nothing.

    Boxes whose centres fall outside become zeros, for `SanitizeBoundingBoxes` to remove.
    """

    def __init__(
        self, min_scale: float = 0.3, max_scale: float = 1.0, min_aspect_ratio: float = 0.5,
        max_aspect_ratio: float = 2.0, sampler_options: Sequence[float] | None = None, trials: int = 40,
    ) -> None:  # fmt: skip
        super().__init__()
        self.min_scale, self.max_scale = min_scale, max_scale
        self.min_aspect_ratio, self.max_aspect_ratio = min_aspect_ratio, max_aspect_ratio
        self.options, self.trials = sampler_options or [0.0, 0.1, 0.3, 0.5, 0.7, 0.9, 1.0], trials

    def _attempt(self, size: tuple[int, int], boxes: Tensor, least_overlap: float) -> Params:
        scales = self.min_scale + (self.max_scale - self.min_scale) * _two_shares()
        width, height = int(size[1] * scales[0]), int(size[0] * scales[1])
        if not height or not self.min_aspect_ratio <= width / height <= self.max_aspect_ratio:
            return None
        shares = _two_shares()
        left, top = int((size[1] - width) * shares[0]), int((size[0] - height) * shares[1])
        frame = boxes.new_tensor([[left, top, left + width, top + height]])
        centres = (boxes[:, :2] + boxes[:, 2:]) / 2
        inside = ((frame[:, :2] < centres) & (centres < frame[:, 2:])).all(1)
        if not inside.any() or _boxes.overlap(boxes[inside], frame).max() < least_overlap:
            return None
        return {"box": (top, left, height, width), "inside": inside}

    def make_params(self, flat_inputs: list[AnyPicture]) -> Params:
        size, boxes = size_of(flat_inputs), corners_of(only_one(BoundingBoxes, flat_inputs))
        for _ in range(_MOST_ROUNDS):
            if (least_overlap := self.options[draw_integer(0, len(self.options))]) >= 1:
                break
            for _ in range(self.trials):
                if params := self._attempt(size, boxes, least_overlap):
                    return params
        return None

    def transform(self, inpt: Any, params: Params) -> Any:
        cropped = F.crop(inpt, *params["box"]) if params else inpt
        if params and isinstance(inpt, BoundingBoxes):
            return tv_tensors.wrap(cropped.masked_fill(~params["inside"][:, None], 0), like=cropped)
        return cropped


class ElasticTransform(Transform):
    """Moves each pixel by noise of strength `alpha`, which is smoothed over `sigma` pixels."""

    def __init__(
        self, alpha: Numbers = 50.0, sigma: Numbers = 5.0, interpolation: Interpolation = "bilinear",
        fill: Fill | Mapping[Any, Fill] = 0,
    ) -> None:  # fmt: skip
        super().__init__()
        self.alpha, self.sigma = ([float(each) for each in pair(given)] for given in (alpha, sigma))
        self.interpolation, self.fill = interpolation, fill

    def make_params(self, flat_inputs: list[AnyPicture]) -> Params:
        return {"displacement": v1.ElasticTransform.get_params(self.alpha, self.sigma, size_of(flat_inputs))}

    def transform(self, inpt: AnyPicture, params: Params) -> AnyPicture:
        return F.elastic(inpt, params["displacement"], self.interpolation, fill_for(self.fill, inpt))


class UniformTemporalSubsample(Transform):
    """So many frames of a video, evenly spaced from its first to its last."""

    _transformed_types = (Tensor,)

    def __init__(self, num_samples: int) -> None:
        super().__init__()
        self.num_samples = num_samples

    def transform(self, inpt: Tensor, params: Params) -> Tensor:
        is_video = isinstance(inpt, tv_tensors.Video) or F.is_pure_tensor(inpt)
        return F.uniform_temporal_subsample(inpt, self.num_samples) if is_video else inpt
