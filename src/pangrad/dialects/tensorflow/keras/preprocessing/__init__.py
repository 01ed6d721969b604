"""`keras.preprocessing`."""

from pangrad.dialects.kit import ON_FIRST_USE

if ON_FIRST_USE:
    from pangrad.dialects.tensorflow.keras.preprocessing import image, sequence, text
    from pangrad.dialects.tensorflow.keras.preprocessing._arrays import timeseries_dataset_from_array
    from pangrad.dialects.tensorflow.keras.preprocessing._folders import (
        image_dataset_from_directory,
        text_dataset_from_directory,
    )
