"""`tf.feature_column`. See docs/estimator.md."""

from pangrad.dialects.tensorflow.feature_column._categorical import (
    categorical_column_with_hash_bucket,
    categorical_column_with_identity,
    categorical_column_with_vocabulary_file,
    categorical_column_with_vocabulary_list,
    crossed_column,
    weighted_categorical_column,
)
from pangrad.dialects.tensorflow.feature_column._dense import (
    bucketized_column,
    embedding_column,
    indicator_column,
    make_parse_example_spec,
    numeric_column,
    shared_embeddings,
)
