"""`keras.preprocessing`."""

from pangrad.dialects.declare import lazy

lazy(__name__, {"..utils._folders": ["image_dataset_from_directory", "text_dataset_from_directory"]})
