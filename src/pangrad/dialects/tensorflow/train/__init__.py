"""`tf.train`."""

from pangrad.dialects.declare import lazy

_MESSAGES = "BytesList Example Feature FeatureList FeatureLists Features FloatList Int64List SequenceExample"
lazy(__name__, {"._checkpoint": ["Checkpoint", "CheckpointManager", "CheckpointOptions"]})
lazy(__name__, {"pangrad.formats.tensorflow.protos": _MESSAGES.split()})
lazy(
    __name__,
    {
        "pangrad.dialects.tensorflow._runtime.checkpoint_files": [
            "get_checkpoint_state", "latest_checkpoint", "list_variables", "load_checkpoint", "load_variable",
        ],
        "pangrad.dialects.tensorflow.compat.v1.train": ["ExponentialMovingAverage"],
    },
)  # fmt: skip
