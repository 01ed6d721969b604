"""`tf.train`."""

from pangrad.dialects.kit import ON_FIRST_USE

if ON_FIRST_USE:
    from pangrad.dialects.tensorflow._runtime.checkpoint_files import (
        get_checkpoint_state,
        latest_checkpoint,
        list_variables,
        load_checkpoint,
        load_variable,
    )
    from pangrad.dialects.tensorflow._sessions.averages import ExponentialMovingAverage
    from pangrad.dialects.tensorflow.train._checkpoint import Checkpoint, CheckpointManager, CheckpointOptions
    from pangrad.dialects.tensorflow.train._coordinator import Coordinator
    from pangrad.dialects.tensorflow.train._objects import TrackableView
    from pangrad.dialects.tensorflow.train._watching import checkpoints_iterator
    from pangrad.formats.tensorflow.protos import (
        BytesList,
        Example,
        Feature,
        FeatureList,
        FeatureLists,
        Features,
        FloatList,
        Int64List,
        SequenceExample,
    )
