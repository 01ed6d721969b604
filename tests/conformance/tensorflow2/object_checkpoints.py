"""Object checkpoints: keys, values for what is made later, statuses, managers, and both other kinds of restoring."""
import os

import numpy as np
import tensorflow as tf


class Net(tf.Module):
    def __init__(self, start):
        super().__init__()
        self.start, self.late, self.extras = start, [], {"a/b.c": tf.Variable(start, name="extra")}

    def __call__(self, x):
        if not self.late:
            self.w = tf.Variable([self.start, 2.0], name="w")
            self.late.append(tf.Variable(self.start, name="b"))
        return tf.reduce_sum(self.w * x) + self.late[0]


def step(net, optimizer):
    with tf.GradientTape() as tape:
        loss = net(3.0) ** 2
    optimizer.apply_gradients(zip(tape.gradient(loss, [net.w, net.late[0]]), [net.w, net.late[0]]))
    return loss


def outcome(action):
    try:
        action()
    except (AssertionError, ValueError, tf.errors.NotFoundError) as error:
        return type(error).__name__
    return "fine"


def fresh(start):
    return tf.train.Checkpoint(net=Net(start), optimizer=tf.compat.v1.train.AdamOptimizer(0.1))


first = fresh(1.0)
step(first.net, first.optimizer)
path = first.save("plain/net")
print(path, *tf.train.list_variables(path), sep="\n")
print(step(first.net, first.optimizer).numpy(), first.net.w.numpy())

for run in (step, tf.function(step)):
    second = fresh(9.0)
    status = second.restore(tf.train.latest_checkpoint("plain"))
    print(outcome(status.assert_existing_objects_matched), outcome(status.assert_consumed), int(second.save_counter))
    print(run(second.net, second.optimizer).numpy(), second.net.w.numpy(), outcome(status.assert_consumed))

empty = tf.train.Checkpoint()
empty.restore(path).expect_partial()
empty.net = Net(5.0)
print("attached later", empty.net.extras["a/b.c"].numpy(), empty.net(1.0).numpy())
print("nothing", outcome(empty.restore(None).assert_consumed), outcome(lambda: empty.restore("plain/none")))
print("unrelated", outcome(tf.train.Checkpoint(other=tf.Variable(1)).read(path).expect_partial().assert_nontrivial_match))
wrong = tf.train.Checkpoint(net=tf.train.Checkpoint(w=tf.Variable([1.0, 2.0, 3.0])))
print("wrong", outcome(lambda: wrong.restore(path).expect_partial()), outcome(lambda: tf.train.Checkpoint(epoch=3)))

numbers = iter(tf.data.Dataset.range(10))
counter = tf.Variable(0)
both = tf.train.Checkpoint(numbers=numbers, counter=counter)
manager = tf.train.CheckpointManager(both, "kept", 2, step_counter=counter, checkpoint_interval=2)
for _ in range(6):
    counter.assign(tf.cast(next(numbers), tf.int32))
    print(manager.save(checkpoint_number=counter), end=" ")
again = tf.train.CheckpointManager(both, "kept", 2)
print(again.checkpoints, again.restore_or_initialize(), int(next(numbers)), len(os.listdir("kept")))

named = tf.compat.v1.train.Saver({"w": tf.Variable([7.0, 8.0])}).save(None, "named/net")
target = tf.Variable([0.0, 0.0], name="w")
tf.train.Checkpoint(anything=target).restore(named).assert_existing_objects_matched()
print("by name", target.numpy())

with tf.Graph().as_default(), tf.compat.v1.Session() as session:
    net = Net(4.0)
    total = net(np.float32(1))
    checkpoint = tf.train.Checkpoint(net=net)
    checkpoint.restore(path).expect_partial().initialize_or_restore(session)
    print("in a graph", session.run(total), checkpoint.save("graph/net"))
