"""`tf.data`, on the engine's pipeline."""

from pangrad.dialects.kit import paths
from pangrad.dialects.tensorflow.data._dataset import AUTOTUNE, INFINITE_CARDINALITY, UNKNOWN_CARDINALITY, Dataset
from pangrad.dialects.tensorflow.data._files import FixedLengthRecordDataset, TextLineDataset, TFRecordDataset
from pangrad.dialects.tensorflow.data._iterators import Iterator

paths(__name__, {"experimental": "._experimental"})
