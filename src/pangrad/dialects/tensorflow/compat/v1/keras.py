"""`compat.v1.keras`: Keras with 1.x's recurrent layers and batch normalization, even under 2.x behaviour."""

from pangrad.dialects.declare import paths
from pangrad.dialects.tensorflow.keras import layers as _layers


class _LSTMCell(_layers.LSTMCell):
    _has_old_defaults = True


class _GRUCell(_layers.GRUCell):
    _has_old_defaults = True


class _LSTM(_layers.LSTM):
    _cell_class = _LSTMCell


class _GRU(_layers.GRU):
    _cell_class = _GRUCell


class _BatchNormalization(_layers.BatchNormalization):
    _has_old_defaults = True


_OLD = {
    "LSTMCell": _LSTMCell,
    "GRUCell": _GRUCell,
    "LSTM": _LSTM,
    "GRU": _GRU,
    "BatchNormalization": _BatchNormalization,
}
for _name, _class in _OLD.items():
    _class.__name__ = _class.__qualname__ = _name  # configs and layer names are made from it

paths(__name__, {"layers": _layers.__name__})
paths(__name__, {"layers": _OLD})
