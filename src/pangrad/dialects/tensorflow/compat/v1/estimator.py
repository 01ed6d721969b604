"""`tf.estimator` of 1.x, which has `inputs`, and whose ready-made estimators sum their losses."""

from pangrad.dialects.declare import paths
from pangrad.dialects.tensorflow.estimator import _canned

paths(__name__, {"inputs": "pangrad.dialects.tensorflow.estimator._inputs"})


class _Release1:
    _release = 1


class BaselineClassifier(_Release1, _canned.BaselineClassifier): ...


class BaselineRegressor(_Release1, _canned.BaselineRegressor): ...


class DNNClassifier(_Release1, _canned.DNNClassifier): ...


class DNNLinearCombinedClassifier(_Release1, _canned.DNNLinearCombinedClassifier): ...


class DNNLinearCombinedRegressor(_Release1, _canned.DNNLinearCombinedRegressor): ...


class DNNRegressor(_Release1, _canned.DNNRegressor): ...


class LinearClassifier(_Release1, _canned.LinearClassifier): ...


class LinearRegressor(_Release1, _canned.LinearRegressor): ...
