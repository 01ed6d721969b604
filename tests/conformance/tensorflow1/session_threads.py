"""Threads share a session: no update or element is lost, and a run that waits for Python lets others run."""
import queue
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import tensorflow as tf

count, two = tf.Variable(0), tf.constant(1) * 2
counted = tf.assign_add(count, 1, use_locking=True)
element = tf.data.Dataset.range(100).make_one_shot_iterator().get_next()
queued = tf.train.batch([tf.train.range_input_producer(100, 1).dequeue()], 1)


def generate():
    yield session.run(two)


generated = tf.data.Dataset.from_generator(generate, tf.int32).prefetch(1).make_one_shot_iterator().get_next()
started, answers = queue.Queue(), queue.Queue()


def wait(_):
    started.put(None)
    return np.float32(answers.get(timeout=60))


weight, other = tf.Variable(3.0), tf.Variable(1.0)
product = weight * other
(slope,) = tf.gradients(product * tf.stop_gradient(tf.py_func(wait, [product], tf.float32)), weight)
step = tf.train.GradientDescentOptimizer(1.0).minimize(weight * other, var_list=[weight])

session = tf.Session(config=tf.ConfigProto(inter_op_parallelism_threads=4))
session.run([tf.global_variables_initializer(), tf.local_variables_initializer()])
runners = tf.train.start_queue_runners(session)
with ThreadPoolExecutor(4) as pool:
    _, elements, rows = zip(*pool.map(lambda _: session.run([counted, element, queued]), range(100)))
    print(session.run(count), len(set(elements)), len(np.unique(rows)), session.run(generated))
    waiting = pool.submit(session.run, slope)
    started.get(timeout=60)
    session.run(step)
    answers.put(session.run(two))
    print(waiting.result(), session.run(weight))
