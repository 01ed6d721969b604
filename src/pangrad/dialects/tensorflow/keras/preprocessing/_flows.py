"""Batches of pictures with random changes."""

from __future__ import annotations

import os
import warnings
from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, Any, NamedTuple, Self

import numpy as np

from pangrad.core.locks import fork_safe_lock
from pangrad.dialects.kit import hints
from pangrad.dialects.tensorflow.keras._arguments import data_format_of, one_of
from pangrad.dialects.tensorflow.keras._batches import Sequence
from pangrad.dialects.tensorflow.keras._kinds import AnyTensor, Config, Data, Options, PathLike
from pangrad.dialects.tensorflow.keras._state import Settings, is_release_1
from pangrad.dialects.tensorflow.keras.preprocessing._folders import class_folders, files_under
from pangrad.dialects.tensorflow.keras.preprocessing._pictures import img_to_array, load_img, save_img
from pangrad.dialects.tensorflow.keras.preprocessing._transforms import (
    apply_affine_transform,
    apply_brightness_shift,
    apply_channel_shift,
)

if TYPE_CHECKING:
    from numpy.typing import ArrayLike

_ENDINGS = (".png", ".jpg", ".jpeg", ".bmp", ".ppm", ".tif", ".tiff")
_drawing = fork_safe_lock()  # so that no other batch draws between a seed and the draws that it is for


class Iterator(Sequence):
    """Endless with `next`, and one epoch by index. As in Keras, a `seed` sets NumPy's own before each batch."""

    def __init__(
        self, n: int, batch_size: int, shuffle: bool, seed: int | None, load: Callable[[np.ndarray], Data] | None = None
    ) -> None:
        """`load` gives the batch of some rows. A subclass has `_get_batches_of_transformed_samples` in its place."""
        self.n = self.samples = n
        self.batch_size, self.shuffle, self.seed = batch_size, shuffle, seed
        self._load = load or self._get_batches_of_transformed_samples
        self.batch_index = self.total_batches_seen = 0
        self.index_array: Any = None

    def _get_batches_of_transformed_samples(self, index_array: np.ndarray) -> Data:
        raise NotImplementedError(f"{type(self).__name__} must implement `_get_batches_of_transformed_samples`.")

    def reset(self) -> None:
        self.batch_index = 0

    def on_epoch_end(self) -> None:
        self.index_array = np.random.permutation(self.n) if self.shuffle else np.arange(self.n)

    def __len__(self) -> int:
        return -(-self.n // self.batch_size)

    def __getitem__(self, index: int) -> Data:
        if index >= len(self):
            raise ValueError(f"Asked to retrieve element {index}, but the Sequence has length {len(self)}")
        return self._batch(index, reorder=self.index_array is None)

    def _batch(self, index: int, *, reorder: bool) -> Data:
        with _drawing:
            if self.seed is not None:
                np.random.seed(self.seed + self.total_batches_seen)
            self.total_batches_seen += 1
            if reorder:
                self.on_epoch_end()
            return self._load(self.index_array[index * self.batch_size :][: self.batch_size])

    def __iter__(self) -> Self:
        return self

    def __next__(self) -> Data:
        with _drawing:
            index, self.batch_index = self.batch_index, (self.batch_index + 1) % max(len(self), 1)
            return self._batch(index, reorder=index == 0)

    next = __next__


def _within(limit: float) -> float:
    return np.random.uniform(-limit, limit) if limit else 0


def _shift(choices: Any, size: int) -> float:
    """From a bound, from the whole numbers below an integer, or from a list; in pixels, or as a share of `size`."""
    if not np.any(choices):
        return 0
    listed = np.ndim(choices) or isinstance(choices, int | np.integer)
    shift = np.random.choice(choices) * np.random.choice([-1, 1]) if listed else _within(choices)
    return float(shift * (size if np.max(choices) < 1 else 1))


class NumpyArrayIterator(Iterator):
    """What `flow` gives."""


class DirectoryIterator(Iterator):
    """What `flow_from_directory` gives. It has the `filenames`, their `classes`, and the `class_indices` by name."""


class DataFrameIterator(Iterator):
    """What `flow_from_dataframe` gives."""


class _Copies(NamedTuple):
    """Where to write each changed picture, to look at."""

    folder: PathLike | None
    prefix: str
    ending: str


def _targets(
    mode: str | None, labels: Any, count: int, dtype: str | type
) -> Callable[[np.ndarray, np.ndarray], Data] | None:
    """The function that gives the targets of some rows, from those and their pictures."""

    def hot(rows: np.ndarray, _: np.ndarray) -> np.ndarray:
        vectors = np.zeros((len(rows), count), dtype)
        for vector, row in zip(vectors, rows, strict=True):
            vector[labels[row]] = 1
        return vectors

    def numbers(rows: np.ndarray, _: np.ndarray) -> np.ndarray:
        return np.array([labels[row] for row in rows], dtype)

    return {
        "categorical": hot, "binary": numbers, "sparse": numbers, "input": lambda _, x: x.copy(), None: None,
        "raw": lambda rows, _: labels[rows], "multi_output": lambda rows, _: [column[rows] for column in labels],
    }[mode]  # fmt: skip


def _classified(frame: Any, column: str, classes: list[str] | None, mode: str) -> tuple[Any, dict[str, int]]:
    """The rows that have one of the classes, with its number or a list of those in the column; and those numbers."""
    kinds = (str, list, tuple) if mode == "categorical" else (str,)
    if not all(isinstance(label, kinds) for label in frame[column]):
        raise TypeError(
            f'With class_mode="{mode}", the column {column!r} must hold {" or ".join(x.__name__ for x in kinds)}.'
        )
    lists = [[label] if isinstance(label, str) else label for label in frame[column]]
    numbers = {name: place for place, name in enumerate(dict.fromkeys(classes or sorted(set().union(*lists))))}
    if mode == "binary" and len(numbers) != 2:
        raise ValueError(f'class_mode="binary" needs exactly 2 classes, but there are {len(numbers)}.')
    found = [[numbers[name] for name in names if name in numbers] for names in lists]
    labels = [each[0] if each and isinstance(x, str) else each for each, x in zip(found, frame[column], strict=True)]
    return frame.assign(**{column: labels})[[bool(each) for each in found]], numbers


class ImageDataGenerator:
    """Batches of images with random changes, by `flow`, `flow_from_directory` or `flow_from_dataframe`."""

    zca_whitening, interpolation_order, data_format = False, 1, "channels_last"  # for older pickles
    zca_whitening_matrix: np.ndarray | None = None

    def __init__(
        self, featurewise_center: bool = False, samplewise_center: bool = False,
        featurewise_std_normalization: bool = False, samplewise_std_normalization: bool = False,
        zca_whitening: bool = False, zca_epsilon: float = 1e-6, rotation_range: float = 0,
        width_shift_range: float = 0.0, height_shift_range: float = 0.0,
        brightness_range: tuple[float, float] | list[float] | None = None, shear_range: float = 0.0,
        zoom_range: Any = 0.0, channel_shift_range: float = 0.0, fill_mode: str = "nearest", cval: float = 0.0,
        horizontal_flip: bool = False, vertical_flip: bool = False, rescale: float | None = None,
        preprocessing_function: Callable[[np.ndarray], np.ndarray] | None = None, data_format: str | None = None,
        validation_split: float = 0.0, interpolation_order: int = 1, dtype: str | type | None = None,
    ) -> None:  # fmt: skip
        self.zca_whitening, self.zca_epsilon, self.interpolation_order = zca_whitening, zca_epsilon, interpolation_order
        self.data_format = data_format_of(data_format)
        self.featurewise_center = featurewise_center or featurewise_std_normalization or zca_whitening
        self.samplewise_center = samplewise_center or samplewise_std_normalization
        self.featurewise_std_normalization = featurewise_std_normalization and not zca_whitening
        self.samplewise_std_normalization = samplewise_std_normalization
        self.rotation_range, self.shear_range = rotation_range, shear_range
        self.width_shift_range, self.height_shift_range = width_shift_range, height_shift_range
        self.zoom_range = (1 - zoom_range, 1 + zoom_range) if np.ndim(zoom_range) == 0 else zoom_range
        self.brightness_range, self.channel_shift_range = brightness_range, channel_shift_range
        self.fill_mode, self.cval = one_of(fill_mode, "fill_mode", "nearest", "constant", "reflect", "wrap"), cval
        self.horizontal_flip, self.vertical_flip = horizontal_flip, vertical_flip
        self.rescale, self.preprocessing_function = rescale, preprocessing_function
        self._split, self.dtype = validation_split, dtype or Settings.floatx
        self.mean: np.ndarray | None = None
        self.std: np.ndarray | None = None

    def fit(self, x: ArrayLike, augment: bool = False, rounds: int = 1, seed: int | None = None) -> None:
        x = np.asarray(x, self.dtype) * (self.rescale or 1)
        if seed is not None:
            np.random.seed(seed)
        if augment:
            x = np.stack([self.random_transform(image) for _ in range(rounds) for image in x])
        axes = (0, 1, 2) if self.data_format == "channels_last" else (0, 2, 3)
        self.mean = x.mean(axes, keepdims=True)[0] if self.featurewise_center else None
        self.std = x.std(axes, keepdims=True)[0] if self.featurewise_std_normalization else None
        if self.zca_whitening:
            directions, spreads, _ = np.linalg.svd((x - self.mean).reshape(len(x), -1).T, full_matrices=False)
            self.zca_whitening_matrix = directions * (len(x) ** 0.5 / (spreads + self.zca_epsilon)) @ directions.T

    def standardize(self, x: np.ndarray) -> np.ndarray:
        x = (self.preprocessing_function(x) if self.preprocessing_function else x) * (self.rescale or 1)
        x = x - x.mean() if self.samplewise_center else x
        x = x / (x.std() + 1e-6) if self.samplewise_std_normalization else x
        x = x if self.mean is None else x - self.mean
        x = x if self.std is None else x / (self.std + 1e-6)
        if self.zca_whitening_matrix is None:
            return x
        return (x.reshape(-1, len(self.zca_whitening_matrix)) @ self.zca_whitening_matrix).reshape(x.shape)

    @property
    def _axes(self) -> tuple[int, int, int]:
        """Those of a picture's rows, columns and channels."""
        return (0, 1, 2) if self.data_format == "channels_last" else (1, 2, 0)

    def get_random_transform(self, img_shape: tuple[int, ...], seed: int | None = None) -> Options:
        """The draws come in Keras' order, so that a seed gives the images that it gives there."""
        if seed is not None:
            np.random.seed(seed)
        drawn: Options = {"theta": _within(self.rotation_range)}
        drawn["tx"] = _shift(self.height_shift_range, img_shape[self._axes[0]])
        drawn["ty"] = _shift(self.width_shift_range, img_shape[self._axes[1]])
        drawn["shear"], (low, high) = _within(self.shear_range), self.zoom_range
        drawn["zx"], drawn["zy"] = (1, 1) if low == high == 1 else np.random.uniform(low, high, 2)
        drawn["flip_horizontal"] = (np.random.random() < 0.5) * self.horizontal_flip
        drawn["flip_vertical"] = (np.random.random() < 0.5) * self.vertical_flip
        drawn["channel_shift_intensity"] = _within(self.channel_shift_range) or None
        return drawn | {
            "brightness": None if self.brightness_range is None else np.random.uniform(*self.brightness_range)
        }

    def apply_transform(self, x: np.ndarray, transform_parameters: Config) -> np.ndarray:
        """Change a picture by some of the values that `get_random_transform` gives."""
        given, (rows, columns, channels) = transform_parameters, self._axes
        affine = {name: given[name] for name in ("theta", "tx", "ty", "shear", "zx", "zy") if name in given}
        x = apply_affine_transform(
            np.asarray(x), **affine, row_axis=rows, col_axis=columns, channel_axis=channels, fill_mode=self.fill_mode,
            cval=self.cval, order=self.interpolation_order,
        )  # fmt: skip
        if given.get("channel_shift_intensity") is not None:
            x = apply_channel_shift(x, given["channel_shift_intensity"])
        x = np.flip(x, columns) if given.get("flip_horizontal") else x
        x = np.flip(x, rows) if given.get("flip_vertical") else x
        return x if given.get("brightness") is None else apply_brightness_shift(x, given["brightness"], is_release_1())

    def random_transform(self, x: np.ndarray, seed: int | None = None) -> np.ndarray:
        return self.apply_transform(x, self.get_random_transform(x.shape, seed))

    def _batch(self, pictures: Iterable[np.ndarray], rows: np.ndarray, copies: _Copies) -> np.ndarray:
        batch = np.array(
            [self.standardize(self.random_transform(np.array(x, self.dtype))) for x in pictures], self.dtype
        )
        for row, x in zip(rows, batch, strict=True) if copies.folder else ():
            name = f"{copies.prefix}_{row}_{np.random.randint(10**7)}.{copies.ending}"
            save_img(os.path.join(copies.folder or "", name), x, self.data_format)
        return batch

    def _part(self, items: Any, subset: str | None) -> Any:
        if subset is None or items is None:
            return items
        cut = int(len(items) * self._split)
        return items[:cut] if one_of(subset, "subset", "training", "validation") == "validation" else items[cut:]

    @hints("ignore_class_split")  # Keras would refuse parts that lack a class
    def flow(
        self, x: Data, y: ArrayLike | None = None, batch_size: int = 32, shuffle: bool = True,
        sample_weight: AnyTensor = None, seed: int | None = None, save_to_dir: PathLike | None = None,
        save_prefix: str = "", save_format: str = "png", ignore_class_split: bool = False, subset: str | None = None,
    ) -> Iterator:  # fmt: skip
        """Batches from an array of pictures, or from a pair of that and of other inputs, which stay as they are."""
        is_pair = isinstance(x, tuple | list) and len(x) == 2 and np.ndim(x[0]) == 4
        pictures, *extras = (
            self._part(np.asarray(each), subset)
            for each in ([x[0], *(x[1] if isinstance(x[1], list) else [x[1]])] if is_pair else [x])
        )
        others = [self._part(np.asarray(each), subset) for each in (y, sample_weight) if each is not None]
        if pictures.ndim != 4 or any(len(each) != len(pictures) for each in extras + others):
            shapes = [each.shape for each in (pictures, *extras, *others)]
            raise ValueError(f"`flow` needs images of rank 4 and as many labels, but got {shapes}.")

        def load(rows: np.ndarray) -> Data:
            batch = self._batch(pictures[rows], rows, _Copies(save_to_dir, save_prefix, save_format))
            inputs = [batch, *(each[rows] for each in extras)] if extras else batch
            return (inputs, *(each[rows] for each in others)) if others else inputs

        batches = NumpyArrayIterator(len(pictures), batch_size, shuffle, seed, load)
        vars(batches).update(x=pictures, y=None if y is None else others[0], image_data_generator=self)
        return batches

    def _from_files(
        self, kind: type[Iterator], paths: list[str], reading: Options,
        targets: Callable[[np.ndarray, np.ndarray], Data] | None, weights: np.ndarray | None, copies: _Copies,
        *order: Any,
    ) -> Iterator:  # fmt: skip
        """`reading` has the options of `load_img`; `order` is the batch's size, whether to shuffle, and the seed."""

        def load(rows: np.ndarray) -> Data:
            x = self._batch(
                (img_to_array(load_img(paths[row], **reading), self.data_format) for row in rows), rows, copies
            )
            return x if targets is None else (x, targets(rows, x), *(() if weights is None else [weights[rows]]))

        batches, sides = kind(len(paths), order[0], order[1], order[2], load), tuple(reading["target_size"])
        depth = {"grayscale": 1, "rgba": 4}.get(reading["color_mode"], 3)
        shape = (*sides, depth) if self.data_format == "channels_last" else (depth, *sides)
        vars(batches).update(reading, filepaths=paths, image_shape=shape, image_data_generator=self)
        return batches

    def flow_from_directory(
        self, directory: PathLike, target_size: tuple[int, int] = (256, 256), color_mode: str = "rgb",
        classes: list[str] | None = None, class_mode: str | None = "categorical", batch_size: int = 32,
        shuffle: bool = True, seed: int | None = None, save_to_dir: PathLike | None = None, save_prefix: str = "",
        save_format: str = "png", follow_links: bool = False, subset: str | None = None, interpolation: str = "nearest",
        keep_aspect_ratio: bool = False,
    ) -> Iterator:  # fmt: skip
        """Batches from a folder with a subfolder for each class."""
        mode = class_mode and one_of(class_mode, "class_mode", "categorical", "binary", "sparse", "input")
        names = classes or class_folders(directory)
        found = [self._part(files_under(os.path.join(directory, x), _ENDINGS, follow_links), subset) for x in names]
        paths = [path for each in found for path in each]
        labels = np.repeat(np.arange(len(names), dtype=np.int32), list(map(len, found)))
        print(f"Found {len(paths)} images belonging to {len(names)} classes.")
        batches = self._from_files(
            DirectoryIterator, paths, _reading(color_mode, target_size, interpolation, keep_aspect_ratio),
            _targets(mode, labels, len(names), self.dtype), None, _Copies(save_to_dir, save_prefix, save_format),
            batch_size, shuffle, seed,
        )  # fmt: skip
        vars(batches).update(classes=labels, labels=labels, num_classes=len(names), directory=directory)
        vars(batches).update(class_indices={name: place for place, name in enumerate(names)}, class_mode=mode)
        vars(batches).update(filenames=[os.path.relpath(path, directory) for path in paths])
        return batches

    def flow_from_dataframe(
        self, dataframe: Any, directory: PathLike | None = None, x_col: str = "filename", y_col: Any = "class",
        weight_col: str | None = None, target_size: tuple[int, int] = (256, 256), color_mode: str = "rgb",
        classes: list[str] | None = None, class_mode: str | None = "categorical", batch_size: int = 32,
        shuffle: bool = True, seed: int | None = None, save_to_dir: PathLike | None = None, save_prefix: str = "",
        save_format: str = "png", subset: str | None = None, interpolation: str = "nearest",
        validate_filenames: bool = True,
    ) -> Iterator:  # fmt: skip
        """Batches from a pandas table, whose `x_col` names files and whose `y_col` has their classes or values."""
        modes = "categorical", "binary", "sparse", "input", "raw", "multi_output"
        mode = class_mode and one_of("raw" if class_mode == "other" else class_mode, "class_mode", *modes)
        frame = dataframe
        numbers: dict[str, int] = {}
        if validate_filenames:
            valid = [
                x.lower().endswith(_ENDINGS) and os.path.isfile(os.path.join(directory or "", x)) for x in frame[x_col]
            ]
            frame = frame[valid]
            if not all(valid):
                warnings.warn(
                    f"Found {valid.count(False)} invalid image filename(s) in {x_col!r}: ignoring them.", stacklevel=2
                )
        if mode in modes[:3]:
            frame, numbers = _classified(frame, y_col, classes, mode)
        frame = frame.iloc[list(self._part(range(len(frame)), subset))]
        labels: Any = frame[y_col].tolist() if mode in modes[:3] else frame[y_col].values if mode == "raw" else None
        labels = [np.array(frame[name].tolist()) for name in y_col] if mode == "multi_output" else labels
        ending = f" belonging to {len(numbers)} classes." if mode in modes[:3] else "."
        print(f"Found {len(frame)} {'validated' if validate_filenames else 'non-validated'} image filenames{ending}")
        batches = self._from_files(
            DataFrameIterator, [os.path.join(directory or "", name) for name in frame[x_col]],
            _reading(color_mode, target_size, interpolation, False), _targets(mode, labels, len(numbers), self.dtype),
            frame[weight_col].values if weight_col else None, _Copies(save_to_dir, save_prefix, save_format),
            batch_size, shuffle, seed,
        )  # fmt: skip
        vars(batches).update(classes=labels, labels=labels, class_indices=numbers, class_mode=mode)
        vars(batches).update(filenames=frame[x_col].tolist(), directory=directory or "")
        return batches


def _reading(color_mode: str, size: tuple[int, int], interpolation: str, keep_aspect_ratio: bool) -> Options:
    return {
        "color_mode": color_mode, "target_size": size, "interpolation": interpolation,
        "keep_aspect_ratio": keep_aspect_ratio,
    }  # fmt: skip
