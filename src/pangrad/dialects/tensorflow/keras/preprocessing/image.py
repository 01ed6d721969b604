"""`keras.preprocessing.image`: pictures as arrays, and batches of them with random changes."""

from pangrad.dialects.tensorflow.keras.preprocessing._flows import (
    DataFrameIterator,
    DirectoryIterator,
    ImageDataGenerator,
    Iterator,
    NumpyArrayIterator,
)
from pangrad.dialects.tensorflow.keras.preprocessing._pictures import (
    array_to_img,
    img_to_array,
    load_img,
    save_img,
    smart_resize,
)
from pangrad.dialects.tensorflow.keras.preprocessing._transforms import (
    apply_affine_transform,
    apply_brightness_shift,
    apply_channel_shift,
    random_brightness,
    random_channel_shift,
    random_rotation,
    random_shear,
    random_shift,
    random_zoom,
)

__all__ = [
    "load_img", "img_to_array", "array_to_img", "save_img", "smart_resize", "apply_affine_transform",
    "apply_brightness_shift", "apply_channel_shift", "random_brightness", "random_channel_shift", "random_rotation",
    "random_shear", "random_shift", "random_zoom", "Iterator", "ImageDataGenerator", "NumpyArrayIterator",
    "DirectoryIterator", "DataFrameIterator",
]  # fmt: skip
