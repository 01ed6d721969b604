"""`tf.data`, on the engine's pipeline."""

from pangrad.dialects.kit import paths
from pangrad.dialects.tensorflow.data._dataset import (
    AUTOTUNE,
    INFINITE_CARDINALITY,
    UNKNOWN_CARDINALITY,
    Dataset,
    DatasetSpec,
)
from pangrad.dialects.tensorflow.data._files import FixedLengthRecordDataset, TextLineDataset, TFRecordDataset
from pangrad.dialects.tensorflow.data._iterators import Iterator, IteratorSpec, NumpyIterator
from pangrad.dialects.tensorflow.data._options import Options, ThreadingOptions

paths(__name__, {"experimental": "._experimental"})
