"""Contrib's metrics and summaries in eager code."""
import glob

import numpy as np
import tensorflow as tf

tf.enable_eager_execution()
tfe, summary = tf.contrib.eager, tf.contrib.summary

mean = tfe.metrics.Mean("loss")
print(mean([1.0, 3.0]).numpy(), len(mean([5.0], [2.0])), mean.result().numpy(), mean.result().dtype.name)
mean.init_variables()
mean(7.0)
print(mean.result().numpy())
scores = np.array([[0.1, 0.9], [0.8, 0.2], [0.3, 0.7]], "float32")
for metric, labels, predictions in [
    (tfe.metrics.Accuracy(), [1, 2, 3], [1, 2, 0]),
    (tfe.metrics.SparseAccuracy(), [1, 1, 0], scores),
    (tfe.metrics.CategoricalAccuracy(), np.eye(2)[[1, 0, 1]], scores),
    (tfe.metrics.BinaryAccuracy(0.5), [1, 1, 0], scores[:, 0]),
]:
    metric(tf.constant(labels), tf.constant(predictions))
    print(round(float(metric.result()), 4))

step = tf.train.get_or_create_global_step()
with summary.create_file_writer("run").as_default():
    summary.scalar("unasked", 0.0)
    with summary.record_summaries_every_n_global_steps(2):
        for _ in range(4):
            print(bool(summary.should_record_summaries()))
            summary.scalar("even", 1.0)
            step.assign_add(1)
    with summary.always_record_summaries():
        summary.histogram("spread", scores)
        summary.image("picture", tf.zeros([1, 2, 2, 3]))
        with summary.never_record_summaries():
            summary.scalar("never", 0.0)
    summary.flush()
events = [event for file in glob.glob("run/*") for event in tf.train.summary_iterator(file)]
print([(event.step, value.tag.split("/")[0]) for event in events for value in event.summary.value])
with tf.compat.v2.summary.create_noop_writer().as_default():
    print(bool(tf.compat.v2.summary.scalar("lost", 1.0, 0)))

net = tfe.Sequential([tf.layers.Dense(2, kernel_initializer=tf.ones_initializer()), tf.square, tf.layers.Dropout(0.5)])
optimizer = tf.train.MomentumOptimizer(0.1, 0.9)
optimizer.minimize(lambda: net(tf.ones([1, 3]), training=False))
print(net(tf.ones([1, 3])).numpy().round(3), len(net.variables), len(tfe.get_optimizer_variables(optimizer)))
print(tfe.list_devices()[0])
