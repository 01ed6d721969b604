"""`tensorflow_datasets`, for the image datasets that pangrad has. See docs/tfds-and-t2t.md."""

from __future__ import annotations

import os
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import pangrad.dialects.tensorflow as tf
from pangrad.core.errors import UnsupportedError
from pangrad.dialects.kit import paths
from pangrad.dialects.tensorflow import nest
from pangrad.dialects.tensorflow._framework.annotations import Nested
from pangrad.dialects.tensorflow._framework.graph import Graph
from pangrad.dialects.tensorflow._framework.op import public
from pangrad.dialects.tensorflow._sessions.session import Session
from pangrad.dialects.tensorflow.data._dataset import Dataset
from pangrad.dialects.tensorflow_datasets._builder import DatasetBuilder, DatasetInfo, Version
from pangrad.dialects.tensorflow_datasets._catalog import CATALOG, DatasetNotFoundError
from pangrad.dialects.tensorflow_datasets._splits import ReadInstruction, Split, SplitDict, SplitInfo

if TYPE_CHECKING:
    from pangrad.dialects.tensorflow._framework.symbolic import Operation
    from pangrad.dialects.tensorflow._framework.tensor import Tensor

__version__ = "3.2.1"
__all__ = ["Split", "as_numpy", "builder", "disable_progress_bar", "features", "list_builders", "load"]

_CORE = (DatasetBuilder, DatasetInfo, ReadInstruction, SplitDict, SplitInfo, Version)
paths(__name__, {"core": {cls.__name__: cls for cls in _CORE}})
paths(__name__, {"core.registered": {"DatasetNotFoundError": DatasetNotFoundError}})


@public
def list_builders() -> list[str]:
    """The names of the datasets."""
    return sorted(CATALOG)


@public
def builder(name: str, **options: Any) -> DatasetBuilder:
    """The builder of a dataset. `name` may end in a version, as "mnist:3.*.*" does."""
    name, _, version = name.partition(":")
    return DatasetBuilder(name, **({"version": version} if version else {}), **options)


@public(hints=("try_gcs",))
def load(
    name: str, split: Nested = None, data_dir: str | os.PathLike[str] | None = None, batch_size: int | None = None,
    shuffle_files: bool = False, download: bool = True, as_supervised: bool = False, decoders: object = None,
    read_config: object = None, with_info: bool = False, builder_kwargs: dict[str, Any] | None = None,
    download_and_prepare_kwargs: dict[str, Any] | None = None, as_dataset_kwargs: dict[str, Any] | None = None,
    try_gcs: bool = False,
) -> Any:  # fmt: skip
    """A split of a dataset as a `tf.data.Dataset`, or a dictionary of all its splits.

        train, test = tfds.load("mnist", ["train[:90%]", "test"], as_supervised=True)

    Examples are dictionaries or, `as_supervised`, pairs of an image and a label. Missing files are downloaded.
    """
    if download_and_prepare_kwargs:
        raise UnsupportedError("pangrad's tfds.load takes no `download_and_prepare_kwargs`.")
    source = builder(name, data_dir=data_dir, **builder_kwargs or {})
    if download:
        source.download_and_prepare()
    options: dict[str, Any] = {
        "batch_size": batch_size,
        "shuffle_files": shuffle_files,
        "decoders": decoders,
        "read_config": read_config,
        "as_supervised": as_supervised,
    }
    data = source.as_dataset(split, **options | (as_dataset_kwargs or {}))
    return (data, source.info) if with_info else data


@public
def as_numpy(dataset: Nested, graph: Graph | None = None) -> Nested:
    """The same structure, with an iterator of arrays for each dataset and an array for each tensor."""

    def converted(value: Dataset | Tensor) -> Any:
        if not isinstance(value, Dataset) and not tf.is_tensor(value):
            raise ValueError(f"Arguments to as_numpy must be tf.Tensors or tf.data.Datasets. Got: {type(value)}")
        if tf.executing_eagerly():
            return value.as_numpy_iterator() if isinstance(value, Dataset) else value.numpy()
        if isinstance(value, Dataset):
            iterator = value.make_initializable_iterator()
            return _fetched(Session(graph=graph), iterator.initializer, iterator.get_next())
        with Session(graph=graph) as session:
            return session.run(value)

    return nest.map_structure(converted, dataset)


def _fetched(session: Session, start: Operation, element: Any) -> Iterator[Any]:
    # No `with`: between elements, the program's own session must stay the default.
    try:
        session.run(start)
        while True:
            yield session.run(element)
    except tf.errors.OutOfRangeError:
        return
    finally:
        session.close()


@public
def disable_progress_bar() -> None:
    """Nothing is converted, so there is no bar to hide."""
