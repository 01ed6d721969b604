"""`tf.io`: files, records and their parsing."""

from pangrad.dialects.kit import ON_FIRST_USE
from pangrad.dialects.tensorflow.io import gfile
from pangrad.dialects.tensorflow.io._files import TFRecordOptions, TFRecordWriter, matching_files, read_file, write_file

if ON_FIRST_USE:
    from pangrad.dialects.tensorflow.image._codecs import (
        decode_and_crop_jpeg,
        decode_bmp,
        decode_gif,
        decode_image,
        decode_jpeg,
        decode_png,
        encode_jpeg,
        encode_png,
        extract_jpeg_shape,
        is_jpeg,
    )
    from pangrad.dialects.tensorflow.io._examples import (
        FixedLenFeature,
        FixedLenSequenceFeature,
        RaggedFeature,
        SparseFeature,
        VarLenFeature,
        parse_example,
        parse_single_example,
    )
    from pangrad.dialects.tensorflow.io._parsing import (
        decode_base64,
        decode_compressed,
        decode_csv,
        decode_json_example,
        decode_raw,
        encode_base64,
        parse_tensor,
        serialize_tensor,
    )
    from pangrad.dialects.tensorflow.io._sequences import parse_sequence_example, parse_single_sequence_example
