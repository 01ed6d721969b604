"""`tf.data`, on the engine's pipeline."""

from pangrad.dialects.declare import paths
from pangrad.dialects.tensorflow.data._dataset import AUTOTUNE, INFINITE_CARDINALITY, UNKNOWN_CARDINALITY, Dataset
from pangrad.dialects.tensorflow.data._files import FixedLengthRecordDataset, TextLineDataset, TFRecordDataset
from pangrad.dialects.tensorflow.data._iterators import Iterator

paths(
    __name__,
    {
        "experimental": {
            "AUTOTUNE": AUTOTUNE,
            "INFINITE_CARDINALITY": INFINITE_CARDINALITY,
            "UNKNOWN_CARDINALITY": UNKNOWN_CARDINALITY,
            "cardinality": Dataset.cardinality,
        }
    },
)
