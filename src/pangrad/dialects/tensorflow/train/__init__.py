"""`tf.train`."""

from pangrad.dialects.declare import lazy

_MESSAGES = "BytesList Example Feature FeatureList FeatureLists Features FloatList Int64List SequenceExample"
lazy(__name__, {"pangrad.formats.tensorflow.protos": _MESSAGES.split()})
