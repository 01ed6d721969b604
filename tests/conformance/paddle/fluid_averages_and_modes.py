# What release 1 carries from step to step: averages of weights, the AUC, the last rate, and the mode of dropout.
# Recorded with Paddle 1.8.5.
import numpy as np
from paddle import fluid
from paddle.fluid import dygraph, layers


def waves(*shape, start=1):
    return np.sin(np.arange(start, start + np.prod(shape)) ** 2).reshape(shape).astype("float32")


x, label = fluid.data("x", [None, 3]), fluid.data("label", [None, 1], "int64")
chances = layers.fc(x, 2, act="softmax", param_attr=fluid.initializer.NumpyArrayInitializer(waves(3, 2)))
loss = layers.mean(layers.cross_entropy(chances, label))
test = fluid.default_main_program().clone(for_test=True)
area, recent_area, counts = layers.auc(chances, label, num_thresholds=50, slide_steps=2)
fluid.optimizer.SGD(0.5).minimize(loss)
average = fluid.optimizer.ExponentialMovingAverage(0.8)
average.update()
executor = fluid.Executor(fluid.CPUPlace())
executor.run(fluid.default_startup_program())
print([(count.name, count.shape) for count in counts])
for step in range(5):
    feed = {"x": waves(8, 3, start=step * 24), "label": (waves(8, 1, start=step) > 0).astype("int64")}
    print(*executor.run(feed=feed, fetch_list=[loss, area, recent_area]))
    if step == 2:
        for count in counts:
            held = fluid.global_scope().var(count.name).get_tensor()
            held.set(np.zeros(held._get_dims(), "int64"), fluid.CPUPlace())
with average.apply(executor):
    print("averaged", *executor.run(test, feed, [loss]))
print("restored", *executor.run(test, feed, [loss]))
fluid.global_scope().find_var("learning_rate_0").get_tensor().set(np.float32([0]), fluid.CPUPlace())
print("halted", *(executor.run(feed=feed, fetch_list=[loss])[0] for _ in range(2)), x[0, 1].shape)

with dygraph.guard():
    net, ones = dygraph.Linear(2, 1), dygraph.to_variable(np.ones((50, 2), "float32"))
    net.eval()
    print("eval", np.unique(layers.dropout(ones, 0.25).numpy()))
    net.train()
    print("train", np.unique(layers.dropout(ones, 0.25).numpy()))
    with dygraph.no_grad():
        print("no_grad", np.unique(layers.dropout(ones, 0.25).numpy()), np.unique(dygraph.Dropout()(ones).numpy()))
    optimizer = fluid.optimizer.SGD(layers.piecewise_decay([1, 2], [0.3, 0.2, 0.1]), parameter_list=net.parameters())
    for _ in range(3):
        loss = layers.mean(net(ones))
        loss.backward()
        optimizer.minimize(loss)
        print("rate", float(optimizer.current_step_lr()), "never cleared", net.weight.gradient().ravel())
    print(layers.temporal_shift(dygraph.to_variable(waves(2, 4, 1, 1)), 2).numpy().ravel())
    print(dygraph.parallel.Env().local_rank, dygraph.parallel.Env().nranks)
