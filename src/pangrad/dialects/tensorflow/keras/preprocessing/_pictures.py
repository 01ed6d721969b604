"""Pictures as files, PIL images and arrays."""

from __future__ import annotations

from typing import IO, TYPE_CHECKING

import numpy as np
from PIL import Image

from pangrad.dialects import tensorflow as tf
from pangrad.dialects.tensorflow._framework.op import public
from pangrad.dialects.tensorflow.keras._arguments import data_format_of, one_of
from pangrad.dialects.tensorflow.keras._kinds import AnyTensor, PathLike
from pangrad.dialects.tensorflow.keras._state import Settings
from pangrad.dialects.tensorflow.keras.layers._images import cropped_to_proportions
from pangrad.vision import images

if TYPE_CHECKING:
    from numpy.typing import ArrayLike

_MODES = {"grayscale": "L", "rgb": "RGB", "rgba": "RGBA"}


@public
def load_img(
    path: PathLike | IO[bytes], grayscale: bool = False, color_mode: str = "rgb",
    target_size: tuple[int, int] | None = None, interpolation: str = "nearest", keep_aspect_ratio: bool = False,
) -> Image.Image:  # fmt: skip
    """A picture's file as a PIL image, resized to `target_size` (height, width) if that is given."""
    with images.opened(path) as stored:
        mode = "L" if grayscale else _MODES[one_of(color_mode, "color_mode", *_MODES)]
        image = stored.copy() if mode == "L" and stored.mode in ("I;16", "I") else stored.convert(mode)
    method = one_of(interpolation, "interpolation", "nearest", "bilinear", "bicubic", "hamming", "box", "lanczos")
    if target_size is None:
        return image
    (height, width), (columns, rows), box = target_size[:2], image.size, None
    if keep_aspect_ratio:
        kept_rows, kept_columns = min(rows, columns * height // width), min(columns, rows * width // height)
        top, left = (rows - kept_rows) // 2, (columns - kept_columns) // 2
        box = left, top, left + kept_columns, top + kept_rows
    return image.resize((width, height), Image.Resampling[method.upper()], box)


@public
def img_to_array(
    img: Image.Image | ArrayLike, data_format: str | None = None, dtype: str | type | None = None
) -> np.ndarray:
    """A PIL image as an array with an axis of channels."""
    array = np.atleast_3d(np.array(img, dtype or Settings.floatx))
    return array if data_format_of(data_format) == "channels_last" else array.transpose(2, 0, 1)


@public
def array_to_img(
    x: ArrayLike, data_format: str | None = None, scale: bool = True, dtype: str | type | None = None
) -> Image.Image:
    """An array as a PIL image. With `scale`, its values are stretched to run from 0 to 255."""
    array = np.asarray(x, dtype or Settings.floatx)
    array = array if data_format_of(data_format) == "channels_last" else array.transpose(1, 2, 0)
    if scale:
        array = (array - array.min()) / (np.ptp(array) or 1) * 255
    if array.shape[-1] == 1:
        return Image.fromarray(array[..., 0].astype(np.int32 if array.max() > 255 else np.uint8))
    return Image.fromarray(array.astype(np.uint8))


@public
def save_img(
    path: PathLike | IO[bytes],
    x: ArrayLike,
    data_format: str | None = None,
    file_format: str | None = None,
    scale: bool = True,
    **kwargs: object,
) -> None:
    """Write an array as a picture's file. Further keywords are for PIL's `save`."""
    image = array_to_img(x, data_format, scale)
    if image.mode == "RGBA" and file_format in ("jpg", "jpeg"):
        image = image.convert("RGB")
    images.write_image(image, path, file_format, **kwargs)


@public
def smart_resize(x: AnyTensor, size: tuple[int, int], interpolation: str = "bilinear") -> np.ndarray | tf.Tensor:
    """Images cut to the proportions of `size`, and then resized to it. An array gives an array."""
    resized = tf.image.resize(cropped_to_proportions(tf.convert_to_tensor(x), *size), size, interpolation)
    return resized.numpy() if isinstance(x, np.ndarray) else resized
