# Release 3's static mode, with the layers and functions of dynamic mode.
import numpy as np
import paddle
from paddle import nn, static


def waves(*shape):
    return nn.initializer.Assign(np.sin(np.arange(np.prod(shape))).reshape(shape).astype("float32"))


paddle.enable_static()
print(paddle.in_dynamic_mode())
main, startup = static.Program(), static.Program()
with static.program_guard(main, startup):
    x, y = static.data("x", [None, 4]), static.data("y", [None, 1], "int64")
    hidden = nn.Sequential(nn.Linear(4, 5, weight_attr=waves(4, 5)), nn.LayerNorm(5), nn.Tanh())(x)
    frozen = hidden.mean(1, keepdim=True)
    frozen.stop_gradient = True
    scores = static.nn.fc(paddle.concat([hidden, frozen * paddle.ones([1])], 1), 3, weight_attr=waves(6, 3))
    loss = nn.functional.cross_entropy(scores, y)
    best = static.nn.cond(loss > 1.0, lambda: scores.max(), lambda: scores.min())
    accuracy = paddle.metric.accuracy(scores, y)
    schedule = paddle.optimizer.lr.StepDecay(0.1, 2)
    paddle.optimizer.AdamW(schedule, grad_clip=nn.ClipGradByNorm(0.5)).minimize(loss)

executor = static.Executor(paddle.CPUPlace())
executor.run(startup)
feed = {"x": np.cos(np.arange(12)).reshape(3, 4).astype("float32"), "y": np.array([[0], [2], [1]])}
for _ in range(4):
    print(*executor.run(main, feed, [loss, best, accuracy]))
    schedule.step()
print(list(scores.shape))

static.save_inference_model("saved/model", [x], [scores], executor, program=main)
with static.scope_guard(static.Scope()):
    program, names, outputs = static.load_inference_model("saved/model", executor)
    print(names, executor.run(program, {"x": feed["x"][:2]}, outputs))
paddle.disable_static()
print(paddle.jit.load("saved/model")(paddle.to_tensor(feed["x"])).numpy())
