# Static programs: optimizers, schedules, clipping, clones, scopes, feeders and readers.
# Recorded with Paddle 1.8.5.
import numpy as np
import paddle
from paddle import fluid
from paddle.fluid import layers, optimizer

place = fluid.CPUPlace()
executor = fluid.Executor(place)
rng = np.random.RandomState(0)
samples = [(rng.randn(4).astype("float32"), place % 3) for place in range(12)]


def waves(*shape):
    return fluid.initializer.NumpyArrayInitializer(np.sin(np.arange(np.prod(shape))).reshape(shape).astype("float32"))


def network():
    x, label = layers.data("x", [4]), layers.data("label", [1], dtype="int64")
    hidden = layers.fc(x, 5, param_attr=fluid.ParamAttr("first", waves(4, 5), learning_rate=0.5), bias_attr=False)
    hidden = layers.batch_norm(hidden, act="tanh")
    scores = layers.fc(hidden, 3, param_attr=waves(5, 3), act="softmax")
    return x, label, scores, layers.mean(layers.cross_entropy(scores, label))


def value(name):
    return np.array(fluid.global_scope().find_var(name).get_tensor())


def clipped():
    fluid.clip.set_gradient_clip(fluid.clip.GradientClipByGlobalNorm(0.1))
    return optimizer.SGD(0.5, regularization=fluid.regularizer.L2Decay(0.1))


makers = [
    lambda: optimizer.SGD(layers.exponential_decay(0.5, 2, 0.5, staircase=True)),
    lambda: optimizer.Momentum(layers.piecewise_decay([2], [0.1, 0.01]), 0.9, use_nesterov=True),
    lambda: optimizer.Adam(layers.noam_decay(16, 2), epsilon=0.01),
    lambda: optimizer.Adagrad(0.1, regularization=fluid.regularizer.L1Decay(0.1)),
    lambda: optimizer.Adamax(0.1),
    lambda: optimizer.RMSPropOptimizer(0.01, momentum=0.5, grad_clip=fluid.clip.GradientClipByValue(0.05)),
    lambda: optimizer.DecayedAdagrad(0.01),
    lambda: optimizer.Ftrl(0.1, 0.01, 0.5),
    lambda: optimizer.Adadelta(0.1, 0.001, 0.7),
    lambda: optimizer.Lamb(0.05, 0.1, exclude_from_weight_decay_fn=lambda x: x.name == "first"),
    lambda: optimizer.LarsMomentum(0.5, 0.9, 0.1, 0.01),
    clipped,
]
for make in makers:
    main, startup = fluid.Program(), fluid.Program()
    with fluid.program_guard(main, startup), fluid.unique_name.guard(), fluid.scope_guard(fluid.Scope()):
        x, label, scores, loss = network()
        test = main.clone(for_test=True)
        _, pairs = make().minimize(loss)
        feeder = fluid.DataFeeder([x, label], place)
        executor.run(startup)
        for batch in paddle.batch(lambda: iter(samples), 4)():
            print("%.4f" % executor.run(feed=feeder.feed(batch), fetch_list=[loss])[0], end=" ")
        print(executor.run(test, feeder.feed(samples), [loss.name])[0], value("first")[0], value("batch_norm_0.w_2"))
print(sorted(grad.name for _, grad in pairs), scores.shape, x.lod_level)

# Training goes on from files as it would have without them.
main, startup = fluid.Program(), fluid.Program()
with fluid.program_guard(main, startup), fluid.unique_name.guard():
    x, label, scores, loss = network()
    optimizer.Adam(layers.polynomial_decay(0.1, 5)).minimize(loss)
    feed = fluid.DataFeeder(["x", "label"], place).feed(samples)
    loader = fluid.io.DataLoader.from_generator([x, label], 2)
executor.run(startup)
executor.run(main, feed)
fluid.io.save_persistables(executor, "apart", main)
fluid.io.save_persistables(executor, "together", main, "all")
fluid.save(main, "pickled")
for restore in (
    lambda: None,
    lambda: fluid.io.load_persistables(executor, "apart", main),
    lambda: fluid.io.load_persistables(executor, "together", main, "all"),
    lambda: fluid.load(main, "pickled", executor),
):
    restore()
    print([float(executor.run(main, feed, [loss])[0]) for _ in range(3)])
    executor.run(startup)

loader.set_sample_generator(lambda: iter(samples), 5, places=[place])
compiled = fluid.CompiledProgram(main.clone(for_test=True))
print([executor.run(compiled, batch, [scores])[0].shape for batch in loader()])
fluid.io.save_inference_model("inference", ["x"], [scores], executor, main)
with fluid.scope_guard(fluid.Scope()):
    program, names, outputs = fluid.io.load_inference_model("inference", executor)
    print(names, executor.run(program, {"x": np.ones((2, 4), "float32")}, outputs))

# A reader that feeds by itself, and sequences that go out again.
with fluid.program_guard(fluid.Program(), fluid.Program()):
    words = fluid.data("words", [None, 1], "int64", lod_level=1)
    reader = fluid.io.PyReader([words], 2, iterable=False)
    doubled = words.astype("float32") * 2
    reader.decorate_sample_list_generator(lambda: iter([[([1, 2],), ([3],)], [([4],)]]))
    executor.run(fluid.default_startup_program())
    reader.start()
    try:
        while True:
            (result,) = executor.run(fetch_list=[doubled], return_numpy=False)
            print(result.lod(), np.array(result).ravel())
    except fluid.core.EOFException:
        reader.reset()
