"""`keras.preprocessing.image`: pictures as arrays, and batches of them with random changes."""

from __future__ import annotations

import os
from collections.abc import Callable
from typing import Any

import numpy as np
from PIL import Image, ImageEnhance

from pangrad.core.errors import UnsupportedError
from pangrad.core.locks import fork_safe_lock
from pangrad.dialects.kit import hints
from pangrad.dialects.tensorflow._framework.op import public
from pangrad.dialects.tensorflow.keras._arguments import data_format_of, one_of
from pangrad.dialects.tensorflow.keras._batches import Sequence
from pangrad.dialects.tensorflow.keras._kinds import AnyTensor, PathLike
from pangrad.dialects.tensorflow.keras._state import Settings, is_release_1
from pangrad.dialects.tensorflow.keras.preprocessing._folders import class_folders, files_under
from pangrad.vision import images

__all__ = ["load_img", "img_to_array", "array_to_img", "save_img", "Iterator", "ImageDataGenerator"]

_MODES = {"grayscale": "L", "rgb": "RGB", "rgba": "RGBA"}
_drawing = fork_safe_lock()  # so that no other batch draws between a seed and the draws that it is for


@public
def load_img(
    path: PathLike | Any, grayscale: bool = False, color_mode: str = "rgb", target_size: tuple[int, int] | None = None,
    interpolation: str = "nearest", keep_aspect_ratio: bool = False,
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
def img_to_array(img: Any, data_format: str | None = None, dtype: str | type | None = None) -> np.ndarray:
    """A PIL image as an array with an axis of channels."""
    array = np.atleast_3d(np.array(img, dtype or Settings.floatx))
    return array if data_format_of(data_format) == "channels_last" else array.transpose(2, 0, 1)


@public
def array_to_img(
    x: Any, data_format: str | None = None, scale: bool = True, dtype: str | type | None = None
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
    path: Any, x: Any, data_format: str | None = None, file_format: str | None = None, scale: bool = True, **kwargs: Any
) -> None:
    """Write an array as a picture's file. Further keywords are for PIL's `save`."""
    image = array_to_img(x, data_format, scale)
    if image.mode == "RGBA" and file_format in ("jpg", "jpeg"):
        image = image.convert("RGB")
    images.write_image(image, path, file_format, **kwargs)


class Iterator(Sequence):
    """Endless with `next`, and one epoch by index. As in Keras, a `seed` sets NumPy's own before each batch."""

    def __init__(
        self, n: int, batch_size: int, shuffle: bool, seed: int | None, load: Callable[[np.ndarray], Any]
    ) -> None:
        self.n = self.samples = n
        self.batch_size, self.shuffle, self.seed, self._load = batch_size, shuffle, seed, load
        self.batch_index = self.total_batches_seen = 0
        self.index_array: Any = None

    def reset(self) -> None:
        self.batch_index = 0

    def on_epoch_end(self) -> None:
        self.index_array = np.random.permutation(self.n) if self.shuffle else np.arange(self.n)

    def __len__(self) -> int:
        return -(-self.n // self.batch_size)

    def __getitem__(self, index: int) -> Any:
        if index >= len(self):
            raise ValueError(f"Asked to retrieve element {index}, but the Sequence has length {len(self)}")
        return self._batch(index, reorder=self.index_array is None)

    def _batch(self, index: int, *, reorder: bool) -> Any:
        with _drawing:
            if self.seed is not None:
                np.random.seed(self.seed + self.total_batches_seen)
            self.total_batches_seen += 1
            if reorder:
                self.on_epoch_end()
            return self._load(self.index_array[index * self.batch_size :][: self.batch_size])

    def __iter__(self) -> Any:
        return self

    def __next__(self) -> Any:
        with _drawing:
            index, self.batch_index = self.batch_index, (self.batch_index + 1) % max(len(self), 1)
            return self._batch(index, reorder=index == 0)

    next = __next__


def _folded(places: np.ndarray, size: int, fill_mode: str) -> np.ndarray:
    if fill_mode == "reflect":
        places = places % (2 * size)
        return np.minimum(places, 2 * size - 1 - places)
    return places % size if fill_mode == "wrap" else places.clip(0, size - 1)


def _resampled(x: np.ndarray, matrix: np.ndarray, offset: np.ndarray, fill_mode: str, cval: float) -> np.ndarray:
    """Each pixel is read, bilinearly, at `matrix` times its place, plus `offset`."""
    last = np.array(x.shape[:2]) - 1
    places = np.moveaxis(np.indices(x.shape[:2]), 0, -1) @ matrix.T + offset
    if fill_mode == "wrap":  # the first pixel and the last count as one place
        places = np.where((places < 0) | (places > last), places % np.maximum(last, 1), places)
    low = np.floor(places).astype(int)
    result = np.zeros_like(x)
    for corner in ((0, 0), (0, 1), (1, 0), (1, 1)):
        rows, columns = (_folded(low[..., axis] + corner[axis], x.shape[axis], fill_mode) for axis in (0, 1))
        result += x[rows, columns] * (1 - np.abs(places - low - corner)).prod(-1, keepdims=True)
    if fill_mode == "constant":
        result[((places < 0) | (places > last)).any(-1)] = cval
    return result


def _within(limit: float) -> float:
    return np.random.uniform(-limit, limit) if limit else 0


def _shift(choices: Any, size: int) -> float:
    """From a bound, from the whole numbers below an integer, or from a list; in pixels, or as a share of `size`."""
    if not np.any(choices):
        return 0
    listed = np.ndim(choices) or isinstance(choices, int | np.integer)
    shift = np.random.choice(choices) * np.random.choice([-1, 1]) if listed else _within(choices)
    return float(shift * (size if np.max(choices) < 1 else 1))


def _brightened(x: np.ndarray, factor: float) -> np.ndarray:
    """In 8 bits. Values that don't fit those are stretched to them, as all are in 1.15, which leaves them so."""
    low, high, old = x.min(), x.max(), is_release_1()
    stretched = old or low < 0 or high > 255
    y = img_to_array(ImageEnhance.Brightness(array_to_img(x, scale=stretched)).enhance(factor))
    return y / 255 * (high - low) + low if stretched and not old else y


class ImageDataGenerator:
    """Batches of images with random changes: from arrays by `flow`, or from folders by `flow_from_directory`."""

    @hints("zca_epsilon")
    def __init__(
        self, featurewise_center: bool = False, samplewise_center: bool = False,
        featurewise_std_normalization: bool = False, samplewise_std_normalization: bool = False,
        zca_whitening: bool = False, zca_epsilon: float = 1e-6, rotation_range: float = 0,
        width_shift_range: float = 0.0, height_shift_range: float = 0.0, brightness_range: Any = None,
        shear_range: float = 0.0, zoom_range: Any = 0.0, channel_shift_range: float = 0.0, fill_mode: str = "nearest",
        cval: float = 0.0, horizontal_flip: bool = False, vertical_flip: bool = False, rescale: float | None = None,
        preprocessing_function: Any = None, data_format: str | None = None, validation_split: float = 0.0,
        interpolation_order: int = 1, dtype: str | type | None = None,
    ) -> None:  # fmt: skip
        if zca_whitening or interpolation_order != 1 or data_format_of(data_format) != "channels_last":
            raise UnsupportedError(
                "pangrad's ImageDataGenerator takes channels-last images, and has no `zca_whitening` "
                "or other `interpolation_order`."
            )
        self.featurewise_center = featurewise_center or featurewise_std_normalization
        self.samplewise_center = samplewise_center or samplewise_std_normalization
        self.featurewise_std_normalization = featurewise_std_normalization
        self.samplewise_std_normalization = samplewise_std_normalization
        self.rotation_range, self.shear_range = rotation_range, shear_range
        self.width_shift_range, self.height_shift_range = width_shift_range, height_shift_range
        self.zoom_range = (1 - zoom_range, 1 + zoom_range) if np.ndim(zoom_range) == 0 else zoom_range
        self.brightness_range, self.channel_shift_range = brightness_range, channel_shift_range
        self.fill_mode, self.cval = one_of(fill_mode, "fill_mode", "nearest", "constant", "reflect", "wrap"), cval
        self.horizontal_flip, self.vertical_flip = horizontal_flip, vertical_flip
        self.rescale, self.preprocessing_function = rescale, preprocessing_function
        self._split, self.dtype = validation_split, dtype or Settings.floatx
        self.mean: Any = None
        self.std: Any = None

    def fit(self, x: Any, augment: bool = False, rounds: int = 1, seed: int | None = None) -> None:
        x = np.asarray(x, self.dtype) * (self.rescale or 1)
        if seed is not None:
            np.random.seed(seed)
        if augment:
            x = np.stack([self.random_transform(image) for _ in range(rounds) for image in x])
        self.mean = x.mean((0, 1, 2)).reshape(1, 1, -1) if self.featurewise_center else None
        self.std = x.std((0, 1, 2)).reshape(1, 1, -1) if self.featurewise_std_normalization else None

    def standardize(self, x: Any) -> Any:
        x = (self.preprocessing_function(x) if self.preprocessing_function else x) * (self.rescale or 1)
        x = x - x.mean() if self.samplewise_center else x
        x = x / (x.std() + 1e-6) if self.samplewise_std_normalization else x
        x = x if self.mean is None else x - self.mean
        return x if self.std is None else x / (self.std + 1e-6)

    def random_transform(self, x: Any, seed: int | None = None) -> Any:
        """The draws come in Keras' order, so that a seed gives the images that it gives there."""
        if seed is not None:
            np.random.seed(seed)
        angle = np.deg2rad(_within(self.rotation_range))
        shift = np.array([_shift(self.height_shift_range, x.shape[0]), _shift(self.width_shift_range, x.shape[1])])
        shear = np.deg2rad(_within(self.shear_range))
        low, high = self.zoom_range
        zoom = (1, 1) if low == high == 1 else np.random.uniform(low, high, 2)
        mirrors, overturns = np.random.random(2) < 0.5
        intensity = _within(self.channel_shift_range)
        turn = np.array([[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]])
        matrix = turn @ [[1, -np.sin(shear)], [0, np.cos(shear)]] @ np.diag(zoom)
        if shift.any() or not np.array_equal(matrix, np.eye(2)):
            centre = np.array(x.shape[:2]) / 2 + (0.5 if is_release_1() else -0.5)
            offset = centre - matrix @ centre + turn @ shift
            if not is_release_1():  # 2.15 takes the rows of this map for columns
                matrix, offset = matrix[::-1, ::-1], offset[::-1]
            x = _resampled(np.asarray(x, self.dtype), matrix, offset, self.fill_mode, self.cval)
        if self.channel_shift_range:
            x = np.clip(x + intensity, x.min(), x.max())
        x = x[:, ::-1] if self.horizontal_flip and mirrors else x
        x = x[::-1] if self.vertical_flip and overturns else x
        return x if self.brightness_range is None else _brightened(x, np.random.uniform(*self.brightness_range))

    def _batch(self, pictures: Any) -> np.ndarray:
        return np.array(
            [self.standardize(self.random_transform(np.array(x, self.dtype))) for x in pictures], self.dtype
        )

    def _part(self, items: Any, subset: str | None) -> Any:
        if subset is None or items is None:
            return items
        cut = int(len(items) * self._split)
        return items[:cut] if one_of(subset, "subset", "training", "validation") == "validation" else items[cut:]

    def flow(
        self, x: Any, y: Any = None, batch_size: int = 32, shuffle: bool = True, sample_weight: AnyTensor = None,
        seed: int | None = None, subset: str | None = None,
    ) -> Iterator:  # fmt: skip
        x, *others = (self._part(np.asarray(each), subset) for each in (x, y, sample_weight) if each is not None)
        if x.ndim != 4 or any(len(each) != len(x) for each in others):
            raise ValueError(
                f"`flow` needs images of rank 4 and as many labels, but got {[each.shape for each in (x, *others)]}."
            )

        def load(rows: np.ndarray) -> Any:
            return (self._batch(x[rows]), *(each[rows] for each in others)) if others else self._batch(x[rows])

        return Iterator(len(x), batch_size, shuffle, seed, load)

    def flow_from_directory(
        self, directory: Any, target_size: Any = (256, 256), color_mode: str = "rgb", classes: Any = None,
        class_mode: str | None = "categorical", batch_size: int = 32, shuffle: bool = True, seed: int | None = None, *,
        follow_links: bool = False, subset: str | None = None, interpolation: str = "nearest",
    ) -> Iterator:  # fmt: skip
        mode = class_mode and one_of(class_mode, "class_mode", "categorical", "binary", "sparse", "input")
        names, endings = (
            classes or class_folders(directory),
            (".png", ".jpg", ".jpeg", ".bmp", ".ppm", ".tif", ".tiff"),
        )
        found = [
            self._part(files_under(os.path.join(directory, name), endings, follow_links), subset) for name in names
        ]
        paths = [path for each in found for path in each]
        labels = np.repeat(np.arange(len(names), dtype=np.int32), list(map(len, found)))
        print(f"Found {len(paths)} images belonging to {len(names)} classes.")

        def load(rows: np.ndarray) -> Any:
            x = self._batch(
                img_to_array(load_img(paths[row], False, color_mode, target_size, interpolation)) for row in rows
            )
            y = np.eye(len(names))[labels[rows]] if mode == "categorical" else x if mode == "input" else labels[rows]
            return (x, y.astype(self.dtype)) if mode else x

        batches = Iterator(len(paths), batch_size, shuffle, seed, load)
        vars(batches).update(classes=labels, labels=labels, num_classes=len(names), filepaths=paths)
        vars(batches).update(class_indices={name: place for place, name in enumerate(names)})
        vars(batches).update(filenames=[os.path.relpath(path, directory) for path in paths])
        return batches
