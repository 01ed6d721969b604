"""Changes to one picture's array. Random ones draw from NumPy's own stream, as Keras' do."""

from __future__ import annotations

import numpy as np
from PIL import ImageEnhance

from pangrad.core.errors import UnsupportedError
from pangrad.dialects.tensorflow._framework.op import public
from pangrad.dialects.tensorflow.keras._arguments import one_of
from pangrad.dialects.tensorflow.keras._state import is_release_1
from pangrad.dialects.tensorflow.keras.preprocessing._pictures import array_to_img, img_to_array


def _folded(places: np.ndarray, size: int, fill_mode: str) -> np.ndarray:
    if fill_mode == "reflect":
        places = places % (2 * size)
        return np.minimum(places, 2 * size - 1 - places)
    return places % size if fill_mode == "wrap" else places.clip(0, size - 1)


def _resampled(
    x: np.ndarray, matrix: np.ndarray, offset: np.ndarray, fill_mode: str, cval: float, order: int
) -> np.ndarray:
    """Each pixel is read, bilinearly unless `order` is 0, at `matrix` times its place, plus `offset`."""
    last = np.array(x.shape[:2]) - 1
    places = np.moveaxis(np.indices(x.shape[:2]), 0, -1) @ matrix.T + offset
    if fill_mode == "wrap":  # the first pixel and the last count as one place
        places = np.where((places < 0) | (places > last), places % np.maximum(last, 1), places)
    outside = ((places < 0) | (places > last)).any(-1)
    places = places if order else np.floor(places + 0.5)
    low = np.floor(places).astype(int)
    result = np.zeros(x.shape, x.dtype if x.dtype.kind == "f" else float)
    for corner in ((0, 0), (0, 1), (1, 0), (1, 1)):
        rows, columns = (_folded(low[..., axis] + corner[axis], x.shape[axis], fill_mode) for axis in (0, 1))
        result += x[rows, columns] * (1 - np.abs(places - low - corner)).prod(-1, keepdims=True)
    if fill_mode == "constant":
        result[outside] = cval
    return result if x.dtype.kind == "f" else np.floor(result + 0.5).astype(x.dtype)


@public
def apply_affine_transform(
    x: np.ndarray, theta: float = 0, tx: float = 0, ty: float = 0, shear: float = 0, zx: float = 1, zy: float = 1,
    row_axis: int = 1, col_axis: int = 2, channel_axis: int = 0, fill_mode: str = "nearest", cval: float = 0.0,
    order: int = 1,
) -> np.ndarray:  # fmt: skip
    """A picture that is turned by `theta` degrees, shifted, sheared and zoomed about its middle."""
    if np.ndim(x) != 3 or {row_axis, col_axis, channel_axis} != {0, 1, 2}:
        raise ValueError(f"Expected a picture with three distinct axes, but got the shape {np.shape(x)}.")
    if order not in (0, 1):
        raise UnsupportedError(f"pangrad interpolates pictures with the order 0 or 1, not {order}.")
    angle, slant = np.deg2rad([theta, shear])
    turn = np.array([[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]])
    matrix = turn @ [[1, -np.sin(slant)], [0, np.cos(slant)]] @ np.diag([zx, zy])
    if not (tx or ty) and np.array_equal(matrix, np.eye(2)):
        return x
    centre = np.array([x.shape[row_axis], x.shape[col_axis]]) / 2 + (0.5 if is_release_1() else -0.5)
    offset = centre - matrix @ centre + turn @ [tx, ty]
    if col_axis > row_axis and not is_release_1():  # 2.15 takes the rows of this map for columns
        matrix, offset = matrix[::-1, ::-1], offset[::-1]
    fill_mode = one_of(fill_mode, "fill_mode", "nearest", "constant", "reflect", "wrap")
    return np.moveaxis(
        _resampled(np.moveaxis(x, channel_axis, 2), matrix, offset, fill_mode, cval, order), 2, channel_axis
    )


@public(hints=("channel_axis",))
def apply_channel_shift(x: np.ndarray, intensity: float, channel_axis: int = 0) -> np.ndarray:
    """`x` plus the intensity, kept within its own range."""
    return np.clip(x + intensity, x.min(), x.max())


@public
def apply_brightness_shift(x: np.ndarray, brightness: float, scale: bool = True) -> np.ndarray:
    """A picture times the `brightness`, in 8 bits. With `scale` it is first stretched to those, and left so."""
    low, high = x.min(), x.max()
    stretched = scale or low < 0 or high > 255
    y = img_to_array(ImageEnhance.Brightness(array_to_img(x, scale=stretched)).enhance(brightness))
    return y / 255 * (high - low) + low if stretched and not scale else y


@public
def random_brightness(x: np.ndarray, brightness_range: tuple[float, float], scale: bool = True) -> np.ndarray:
    """`apply_brightness_shift` by a random factor in this range."""
    return apply_brightness_shift(x, np.random.uniform(*brightness_range), scale)


@public
def random_channel_shift(x: np.ndarray, intensity_range: float, channel_axis: int = 0) -> np.ndarray:
    """`apply_channel_shift` by a random amount, up to this one either way."""
    return apply_channel_shift(x, np.random.uniform(-intensity_range, intensity_range), channel_axis)


@public
def random_rotation(
    x: np.ndarray, rg: float, row_axis: int = 1, col_axis: int = 2, channel_axis: int = 0,
    fill_mode: str = "nearest", cval: float = 0.0, interpolation_order: int = 1,
) -> np.ndarray:  # fmt: skip
    """A picture turned by up to `rg` degrees."""
    theta = np.random.uniform(-rg, rg)
    return apply_affine_transform(
        x, theta, 0, 0, 0, 1, 1, row_axis, col_axis, channel_axis, fill_mode, cval, interpolation_order
    )


@public
def random_shift(
    x: np.ndarray, wrg: float, hrg: float, row_axis: int = 1, col_axis: int = 2, channel_axis: int = 0,
    fill_mode: str = "nearest", cval: float = 0.0, interpolation_order: int = 1,
) -> np.ndarray:  # fmt: skip
    """A picture shifted by up to these shares of its width and height."""
    tx, ty = np.random.uniform(-hrg, hrg) * x.shape[row_axis], np.random.uniform(-wrg, wrg) * x.shape[col_axis]
    return apply_affine_transform(
        x, 0, tx, ty, 0, 1, 1, row_axis, col_axis, channel_axis, fill_mode, cval, interpolation_order
    )


@public
def random_shear(
    x: np.ndarray, intensity: float, row_axis: int = 1, col_axis: int = 2, channel_axis: int = 0,
    fill_mode: str = "nearest", cval: float = 0.0, interpolation_order: int = 1,
) -> np.ndarray:  # fmt: skip
    """A picture sheared by up to `intensity` degrees."""
    shear = np.random.uniform(-intensity, intensity)
    return apply_affine_transform(
        x, 0, 0, 0, shear, 1, 1, row_axis, col_axis, channel_axis, fill_mode, cval, interpolation_order
    )


@public
def random_zoom(
    x: np.ndarray, zoom_range: tuple[float, float], row_axis: int = 1, col_axis: int = 2, channel_axis: int = 0,
    fill_mode: str = "nearest", cval: float = 0.0, interpolation_order: int = 1,
) -> np.ndarray:  # fmt: skip
    """A picture zoomed along each axis by a factor in this range."""
    zx, zy = (1, 1) if tuple(zoom_range) == (1, 1) else np.random.uniform(*zoom_range, 2)
    return apply_affine_transform(
        x, 0, 0, 0, 0, zx, zy, row_axis, col_axis, channel_axis, fill_mode, cval, interpolation_order
    )
