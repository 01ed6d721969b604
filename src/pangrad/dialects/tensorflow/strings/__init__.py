"""`tf.strings`."""

from pangrad.dialects.tensorflow.strings._each import (
    as_string,
    length,
    lower,
    regex_full_match,
    regex_replace,
    strip,
    substr,
    to_hash_bucket,
    to_hash_bucket_fast,
    to_hash_bucket_strong,
    to_number,
    upper,
)
from pangrad.dialects.tensorflow.strings._pieces import (
    bytes_split,
    format,
    join,
    ngrams,
    reduce_join,
    split,
    unsorted_segment_join,
)
from pangrad.dialects.tensorflow.strings._unicode import (
    unicode_decode,
    unicode_decode_with_offsets,
    unicode_encode,
    unicode_script,
    unicode_split,
    unicode_split_with_offsets,
    unicode_transcode,
)
