"""`tf.io`: files, records and their parsing."""

from pangrad.dialects.kit import ON_FIRST_USE
from pangrad.dialects.tensorflow.io import gfile
from pangrad.dialects.tensorflow.io._files import TFRecordOptions, TFRecordWriter, matching_files, read_file, write_file

if ON_FIRST_USE:
    from pangrad.dialects.tensorflow.image._codecs import (
        decode_bmp,
        decode_image,
        decode_jpeg,
        decode_png,
        encode_jpeg,
        encode_png,
    )
    from pangrad.dialects.tensorflow.io._examples import (
        FixedLenFeature,
        FixedLenSequenceFeature,
        VarLenFeature,
        parse_example,
        parse_single_example,
    )
    from pangrad.dialects.tensorflow.io._parsing import decode_csv, decode_raw, parse_tensor, serialize_tensor
