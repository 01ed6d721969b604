"""`tf.image`. A picture is (height, width, channels), perhaps with a batch axis in front."""

from pangrad.dialects.tensorflow._ops.resizing import ResizeMethod, resize
from pangrad.dialects.tensorflow.image._codecs import (
    decode_bmp,
    decode_image,
    decode_jpeg,
    decode_png,
    encode_jpeg,
    encode_png,
)
from pangrad.dialects.tensorflow.image._colour import (
    adjust_brightness,
    adjust_contrast,
    adjust_hue,
    adjust_saturation,
    convert_image_dtype,
    grayscale_to_rgb,
    per_image_standardization,
    random_brightness,
    random_contrast,
    random_hue,
    random_saturation,
    rgb_to_grayscale,
)
from pangrad.dialects.tensorflow.image._geometry import (
    central_crop,
    crop_to_bounding_box,
    flip_left_right,
    flip_up_down,
    pad_to_bounding_box,
    random_crop,
    random_flip_left_right,
    random_flip_up_down,
    resize_with_crop_or_pad,
    rot90,
    transpose,
)
from pangrad.dialects.tensorflow.image._measures import non_max_suppression, psnr, total_variation
