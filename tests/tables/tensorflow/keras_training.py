"""Keras' losses, metrics, optimizers and models. Each class is given its arguments by position."""

from concurrent.futures import ThreadPoolExecutor

import tensorflow as tf
from tensorflow import keras
from tensorflow.keras import constraints, initializers, layers, losses, metrics, models, optimizers, regularizers


def stepped(optimizer):
    weight = tf.Variable([1.0, -2.0, 0.5])
    for _ in range(3):
        optimizer.apply_gradients([(weight * weight + 1, weight)])
    return weight + 0, optimizer.get_config()["name"]


def scaled(*gradients):
    optimizer, weight, seen = keras.mixed_precision.LossScaleOptimizer(optimizers.SGD(0.5), True, 2, 2), tf.Variable(1.0), []
    for gradient in gradients:
        optimizer.apply_gradients([(tf.constant(gradient), weight)])
        seen.append((float(optimizer.loss_scale), int(optimizer.dynamic_counter), float(weight)))
    return seen


def small():
    model = keras.Sequential([keras.Input((2,)), layers.Dense(1, kernel_initializer="ones", name="only")], "small")
    model.compile("sgd", "mse", ["mae"])
    return model


def untaped(method, *arguments):
    """In a thread of its own, which the tape around each row doesn't watch."""
    with ThreadPoolExecutor(1) as pool:
        return pool.submit(method, *arguments).result()


def examples():
    return np.cos(np.arange(8, dtype="float32")).reshape(4, 2), np.ones((4, 1), "float32")


losses.mse(T(2, 3), T(2, 3)), losses.mae(T(2, 3), T(2, 3)), losses.mape(P(2, 3), T(2, 3)), losses.msle(P(2, 3), P(2, 3))
losses.hinge(C([[0, 1, 1]]), T(2, 3)), losses.squared_hinge(C([[-1, 1, 1]]), T(2, 3)), losses.categorical_hinge(C([[0, 1, 0]]), T(2, 3))
losses.huber(T(2, 3), T(2, 3), 0.5), losses.log_cosh(T(2, 3), T(2, 3)), losses.poisson(P(2, 3), P(2, 3))
losses.kl_divergence(U(2, 3), U(2, 3)), losses.cosine_similarity(T(2, 3), T(2, 3), 0)
losses.binary_crossentropy(U(2, 3), U(2, 3), False, 0.2, 0), losses.binary_crossentropy(U(2, 3), T(2, 3), True)
losses.binary_focal_crossentropy(U(2, 3), T(2, 3), True, 0.3, 1.5, True, 0.1, 0)
losses.categorical_crossentropy(U(2, 3), U(2, 3), False, 0.2), losses.categorical_crossentropy(C([[0, 1], [1, 0]]), T(2, 2), True, 0.0, 0)
losses.sparse_categorical_crossentropy(I(3, 2), U(2, 3)), losses.sparse_categorical_crossentropy(I(3, 4), T(3, 4), True, 0)
losses.MeanSquaredError("sum")(T(2, 3), T(2, 3), P(2)), losses.MeanAbsoluteError("none")(T(2, 3), T(2, 3))
losses.MeanAbsolutePercentageError()(P(2, 3), T(2, 3)), losses.MeanSquaredLogarithmicError()(P(2, 3), P(2, 3))
losses.Hinge()(C([[0, 1]]), T(2, 2)), losses.SquaredHinge()(C([[0, 1]]), T(2, 2)), losses.CategoricalHinge()(C([[0, 1]]), T(2, 2))
losses.Huber(0.3, "sum")(T(2, 3), T(2, 3)), losses.LogCosh()(T(2, 3), T(2, 3)), losses.Poisson()(P(2, 3), P(2, 3))
losses.KLDivergence()(U(2, 3), U(2, 3)), losses.CosineSimilarity(0, "none")(T(2, 3), T(2, 3))
losses.BinaryCrossentropy(True, 0.1, 0, "none")(U(2, 3), T(2, 3)), losses.BinaryFocalCrossentropy(True, 0.4, 1.0)(U(2, 3), U(2, 3))
losses.CategoricalCrossentropy(False, 0.1, 0)(U(2, 3), U(2, 3)), losses.SparseCategoricalCrossentropy(True, 0)(I(3, 6), T(6, 3))
config = losses.serialize(loss=losses.Huber(2.0)); config["class_name"], losses.deserialize(name=config).name, losses.get("mse").__name__

metrics.binary_accuracy(C([[0, 1, 1]]), U(2, 3), 0.6), metrics.categorical_accuracy(U(4, 3), U(4, 3))  # no gradient
metrics.sparse_categorical_accuracy(I(3, 4, 1), U(4, 3)), metrics.top_k_categorical_accuracy(U(6, 4), U(6, 4), 2)  # no gradient
metrics.sparse_top_k_categorical_accuracy(I(4, 2, 3), U(2, 3, 4), 2)  # no gradient
metrics.Sum()(T(2, 3), P(2)), metrics.Mean("m", "float64")(T(2, 3), P(2, 3)), metrics.RootMeanSquaredError()(T(4), T(4))  # no gradient
metrics.Accuracy()(J(2, 6), J(2, 6)), metrics.BinaryAccuracy("b", None, 0.7)(J(2, 6), U(6)), metrics.CategoricalAccuracy()(U(4, 3), U(4, 3))  # no gradient
metrics.SparseCategoricalAccuracy()(I(3, 4), U(4, 3), P(4)), metrics.TopKCategoricalAccuracy(2)(U(6, 4), U(6, 4)), metrics.SparseTopKCategoricalAccuracy(2)(I(4, 6), U(6, 4))  # no gradient
metrics.BinaryCrossentropy("b", None, True, 0.1)(U(2, 3), T(2, 3)), metrics.CategoricalCrossentropy("c", None, False, 0.1, 0)(U(2, 3), U(2, 3))  # no gradient
metrics.SparseCategoricalCrossentropy("s", None, True, 0)(I(3, 6), T(6, 3)), metrics.CosineSimilarity("c", None, 0)(T(2, 3), T(2, 3))  # no gradient
[kind()(P(2, 3), U(2, 3)) for kind in (metrics.MeanSquaredError, metrics.MeanAbsoluteError, metrics.MeanAbsolutePercentageError, metrics.MeanSquaredLogarithmicError, metrics.LogCoshError)]  # no gradient
[kind()(P(2, 3), U(2, 3)) for kind in (metrics.Hinge, metrics.SquaredHinge, metrics.CategoricalHinge, metrics.KLDivergence, metrics.Poisson)]  # no gradient
metrics.MeanMetricWrapper(losses.huber, "h", delta=0.2)(T(2, 3), T(2, 3))  # no gradient
[kind([0.3, 0.6])(J(2, 9), U(9), P(9)) for kind in (metrics.TruePositives, metrics.TrueNegatives, metrics.FalsePositives, metrics.FalseNegatives)]  # no gradient
metrics.Precision()(J(2, 9), U(9)), metrics.Precision(None, 2)(J(2, 3, 4), U(3, 4)), metrics.Recall(0.4, None, 1)(J(2, 6, 2), U(6, 2))  # no gradient
[metrics.AUC(9, curve, method)(J(2, 20), U(20), P(20)) for curve in ("ROC", "PR") for method in ("interpolation", "minoring", "majoring")]  # no gradient
metrics.AUC(thresholds=[0.6, 0.3], from_logits=True)(J(2, 20), T(20))  # no gradient
metrics.MeanIoU(4)(J(3, 2, 5), J(3, 2, 5), P(2, 5)), metrics.MeanIoU(3, None, None, 0)(J(3, 12), J(3, 12))  # no gradient
metrics.MeanIoU(3, None, None, None, False, False, 0)(U(3, 8), U(3, 8)), metrics.MeanIoU(2, ignore_class=255)(C([0, 1, 255, 1]), C([0, 1, 1, 0]))  # no gradient
config = metrics.serialize(metric=metrics.TopKCategoricalAccuracy(3)); config, metrics.deserialize(config).name, metrics.get("AUC").num_thresholds
metrics.MeanIoU(2, "iou").get_config(), metrics.Precision(name="p").get_config(), metrics.BinaryAccuracy().get_config()

stepped(optimizers.SGD(0.1, 0.5, True, 0.1, 1.0)), stepped(optimizers.RMSprop(0.1, 0.8, 0.5, 0.01, True, None, None, 1.5))
stepped(optimizers.Adam(0.1, 0.8, 0.9, 0.01, True, 0.1, None, None, 2.0)), stepped(optimizers.AdamW(0.1, 0.2, 0.8, 0.9, 0.01, False, 1.0))
stepped(optimizers.Adamax(0.1, 0.8, 0.9, 0.01, None, None, None, None, True, 0.5, 2)), stepped(optimizers.Nadam(0.1, 0.8, 0.9, 0.01, 0.1))
stepped(optimizers.Adagrad(0.1, 0.2, 0.01, 0.1)), stepped(optimizers.Adadelta(1.0, 0.8, 0.01, 0.1)), stepped(optimizers.Lion(0.1, 0.8, 0.9, 0.1))
stepped(optimizers.Ftrl(0.1, -0.4, 0.2, 0.01, 0.02, 0.03, 0.1, None, 2.0))
stepped(optimizers.legacy.SGD(0.1, 0.5, True, "named", decay=0.1)), stepped(optimizers.legacy.RMSprop(0.1, 0.8, 0.5, 0.01, True, "named"))
stepped(optimizers.legacy.Adam(0.1, 0.8, 0.9, 0.01, True, "named")), stepped(optimizers.legacy.Adamax(0.1, 0.8, 0.9, 0.01, "named")), stepped(optimizers.legacy.Nadam(0.1, 0.8, 0.9, 0.01, "named"))
stepped(optimizers.legacy.Adagrad(0.1, 0.2, 0.01, "named")), stepped(optimizers.legacy.Adadelta(1.0, 0.8, 0.01, "named")), stepped(optimizers.legacy.Ftrl(0.1, -0.4, 0.2, 0.01, 0.02, "named", 0.03, 0.1))
stepped(optimizers.deserialize(optimizers.serialize(optimizers.Adam(0.5)))), stepped(optimizers.get("sgd"))
scaled(1.0, inf, nan, 1.0, 1.0, 1.0)
rate = optimizers.schedules.deserialize(optimizers.schedules.serialize(optimizers.schedules.ExponentialDecay(1.0, 2, 0.5))); rate(3)
keras.mixed_precision.set_global_policy("float64"); name = keras.mixed_precision.global_policy().name; keras.mixed_precision.set_global_policy(None); name

initializers.deserialize(initializers.serialize(initializer=initializers.Constant(2.0)))((2,)), initializers.get("identity")((2, 3))
[kind(1)((4, 3)) for kind in (initializers.GlorotNormal, initializers.GlorotUniform, initializers.HeNormal, initializers.HeUniform, initializers.LecunNormal, initializers.LecunUniform)]  # random
regularizers.l1_l2(0.1, 0.2)(T(2, 3)), regularizers.get("l1")(T(3)), regularizers.deserialize(regularizers.serialize(regularizer=regularizers.L2(0.5)))(T(3))
constraints.get("unit_norm")(T(2, 3)), constraints.deserialize(constraints.serialize(constraint=constraints.MinMaxNorm(0.5, 1.0, 0.5, 1)))(T(2, 3))

small().fit(*examples(), 2, 2, 0, None, 0.0, None, False, None, None, 0, None, None, None, 1, 10, 1, False).history
untaped(small().evaluate, *examples(), 2, 0, None, None, None, 10, 1, False, True), untaped(small().predict, examples()[0], 2, 0, None, None, 10, 1, False)
small().evaluate_generator(iter([examples()]), 1, None, 10, 1, False, 0), small().fit_generator(iter([examples()]), 1, 1, 0, None, None, None, 1, {0: 1.0, 1: 2.0}).history
models.save_model(small(), "m.keras"); models.load_model("m.keras").get_weights()
models.clone_model(small()).get_weights(), models.model_from_json(small().to_json()).name, models.model_from_config(layers.serialize(small())).name
lines = []; keras.Sequential([layers.Dense(1, name=x, input_dim=1) for x in "abcd"], "m").summary(print_fn=lambda line, **_: lines.append(line), layer_range=["b", "c"]); [x.split() for x in lines if "Dense" in x]
keras.Input(type_spec=tf.TensorSpec((None, 2), "int32")).shape.as_list(), keras.Input((3,), 2, dtype="int64").dtype.name
