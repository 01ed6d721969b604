"""The layers of Keras whose defaults differ in 1.x."""

from pangrad.dialects.tensorflow.keras import layers as _layers


class LSTMCell(_layers.LSTMCell):
    """One step of an LSTM, whose gates use the hard sigmoid by default."""

    _has_old_defaults = True


class GRUCell(_layers.GRUCell):
    """One step of a GRU, whose gates use the hard sigmoid by default, and which resets before its product."""

    _has_old_defaults = True


class LSTM(_layers.LSTM):
    """An LSTM with the defaults of 1.x's cell."""

    _cell_class = LSTMCell


class GRU(_layers.GRU):
    """A GRU with the defaults of 1.x's cell."""

    _cell_class = GRUCell


class BatchNormalization(_layers.BatchNormalization):
    """Batch normalization with the defaults of 1.x."""

    _has_old_defaults = True
