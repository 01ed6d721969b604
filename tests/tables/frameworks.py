"""How a row is run in each framework, by its public API alone, so that the original and the dialect share the code."""

import numpy as np
from rows import weights_for


class Framework:
    """`differentiate` gives a row's results and its tracked inputs' gradients. `for_shapes` is for pangrad alone."""

    def dtype(self, x):
        return str(x.dtype).rpartition(".")[2].lower()

    def shape(self, x):
        return list(x.shape)

    def floats(self, results):
        return [x for x in results if self.is_tensor(x) and "float" in self.dtype(x)]

    def weighted_sum(self, floats):
        return sum((x * self.tensor(weights_for(self.shape(x)).astype("float32"))).sum() for x in floats)

    def for_shapes(self, function, arrays):
        from pangrad.graph.deferred.abstract import ShapeRecorder, abstract_tensor, abstractly
        from pangrad.graph.deferred.outlines import Outline

        inputs = [abstract_tensor(Outline(x.shape, x.dtype, type(self.tensor(x)), None)) for x in arrays]
        with abstractly(ShapeRecorder()):
            return function(inputs)


class Torch(Framework):
    def __init__(self):
        import torch

        self.torch, self.tensor, self.is_tensor = torch, torch.tensor, torch.is_tensor

    def array(self, x):
        x = x.detach().resolve_conj()
        return (x.float() if x.dtype == self.torch.bfloat16 else x).numpy()

    def differentiate(self, function, arrays, tracked):
        self.torch.manual_seed(0)
        inputs = [self.torch.tensor(x, requires_grad=wanted) for x, wanted in zip(arrays, tracked)]
        results, sources = function(inputs), [x for x, wanted in zip(inputs, tracked) if wanted]
        floats = [x for x in self.floats(results) if x.requires_grad]
        if not floats or not sources:
            return results, [None] * len(sources)
        return results, self.torch.autograd.grad(self.weighted_sum(floats), sources, allow_unused=True)

    def for_shapes(self, function, arrays):
        with self.torch.device("meta"):
            return function([self.torch.tensor(x) for x in arrays])


class Paddle(Framework):
    def __init__(self):
        import paddle

        self.paddle, self.tensor, self.is_tensor = paddle, paddle.to_tensor, paddle.is_tensor

    def array(self, x):
        return (x.astype("float32") if self.dtype(x) == "bfloat16" else x).numpy()

    def differentiate(self, function, arrays, tracked):
        inputs = [self.tensor(x, stop_gradient=not wanted) for x, wanted in zip(arrays, tracked)]
        results, sources = function(inputs), [x for x, wanted in zip(inputs, tracked) if wanted]
        floats = [x.astype("float32") for x in self.floats(results) if not x.stop_gradient]
        if not floats or not sources:
            return results, [None] * len(sources)
        return results, self.paddle.grad(self.weighted_sum(floats), sources, allow_unused=True)


class Paddle1(Framework):
    """Each row is a program of its own, whose trainable parameters start alike everywhere."""

    def __init__(self):
        from paddle import fluid

        self.fluid = fluid

    def is_tensor(self, x):
        return isinstance(x, (self.fluid.Variable, _Fetched))

    def array(self, x):
        return x.values

    def dtype(self, x):
        return super().dtype(x).replace("fp", "float")

    def for_shapes(self, function, arrays, tracked=()):
        fluid = self.fluid
        self.programs = fluid.Program(), fluid.Program()
        with fluid.program_guard(*self.programs), fluid.unique_name.guard(), fluid.scope_guard(fluid.Scope()):
            self.inputs = [fluid.data(f"x{place}", x.shape, x.dtype.name) for place, x in enumerate(arrays)]
            for x, wanted in zip(self.inputs, tracked):
                x.stop_gradient = not wanted
            return function(self.inputs)

    def differentiate(self, function, arrays, tracked):
        fluid, results = self.fluid, self.for_shapes(function, arrays, tracked)
        sources = [x for x, wanted in zip(self.inputs, tracked) if wanted]
        variables = list(filter(self.is_tensor, results))
        if not variables:
            return results, [None] * len(sources)
        fetched = self.run(variables, arrays)
        floats = [(x, values.shape) for x, values in zip(variables, fetched) if values.dtype.kind == "f"]
        grads = [None] * len(sources)
        if floats and sources:
            with fluid.program_guard(*self.programs), fluid.unique_name.guard("total_"):
                weights = [fluid.layers.assign(weights_for(shape).astype("float32")) for _, shape in floats]
                total = fluid.layers.sums([fluid.layers.reduce_sum(x * w) for (x, _), w in zip(floats, weights)])
                found = fluid.gradients(total, sources)
            values = iter(self.run([x for x in found if x is not None], arrays))
            grads = [None if x is None else _Fetched(x.dtype, next(values)) for x in found]
        values = (_Fetched(x.dtype, x) for x in fetched)
        return [next(values) if self.is_tensor(x) else x for x in results], grads

    def run(self, variables, arrays):
        fluid, (main, startup) = self.fluid, self.programs
        executor, scope = fluid.Executor(fluid.CPUPlace()), fluid.Scope()
        executor.run(startup, scope=scope)
        for x in main.all_parameters():
            if x.trainable:
                scope.find_var(x.name).get_tensor().set(weights_for(x.shape).astype("float32") / 2, fluid.CPUPlace())
        feed = {f"x{place}": x for place, x in enumerate(arrays)}
        return [np.array(x) for x in executor.run(main, feed, variables, scope=scope, return_numpy=False)]


class MindSpore(Framework):
    def __init__(self):
        import mindspore

        self.ms, self.tensor = mindspore, mindspore.Tensor

    def is_tensor(self, x):
        return isinstance(x, self.ms.Tensor)

    def array(self, x):
        return (x.float() if self.dtype(x) == "bfloat16" else x).asnumpy()

    def differentiate(self, function, arrays, tracked):
        places = tuple(place for place, wanted in enumerate(tracked) if wanted)
        results = function([self.tensor(x) for x in arrays])
        if not places or not self.floats(results):
            return results, [None] * len(places)
        total = self.ms.grad(lambda *inputs: self.weighted_sum(self.floats(function(inputs))), places)
        grads = total(*map(self.tensor, arrays))
        return results, grads if isinstance(grads, tuple) else [grads]


class NNabla(Framework):
    def __init__(self):
        import nnabla
        import nnabla.functions

        self.nn, self.F = nnabla, nnabla.functions

    def is_tensor(self, x):
        return isinstance(x, (self.nn.Variable, self.nn.NdArray))

    def array(self, x):
        return np.array(x.d if isinstance(x, self.nn.Variable) else x.data)

    def dtype(self, x):
        return "any"  # an array takes whatever type its last reader asked for

    def differentiate(self, function, arrays, tracked):
        self.nn.clear_parameters()
        inputs = [self.nn.Variable.from_numpy_array(x, need_grad=wanted) for x, wanted in zip(arrays, tracked)]
        sources, results = [x for x, wanted in zip(inputs, tracked) if wanted], function(inputs)
        variables = [x for x in results if isinstance(x, self.nn.Variable)]
        self.nn.forward_all(variables)
        values = [self.nn.NdArray.from_numpy_array(self.array(x).astype("float32")) if self.is_tensor(x) else x for x in results]
        weighted = [self.F.sum(x * self.nn.Variable.from_numpy_array(weights_for(x.shape))) for x in variables if x.need_grad]
        if not weighted or not sources:
            return values, [None] * len(sources)
        for x in sources:
            x.grad.zero()
        total = sum(weighted[1:], weighted[0])
        total.forward()
        total.backward()
        return values, [np.array(x.g, "float32") for x in sources]

    def for_shapes(self, function, arrays):
        self.nn.clear_parameters()
        return function([self.nn.Variable(x.shape) for x in arrays])


class TensorFlow(Framework):
    def __init__(self):
        import tensorflow

        self.tf = tensorflow

    def is_tensor(self, x):
        return isinstance(x, (self.tf.Tensor, self.tf.Variable))

    def array(self, x):
        return np.asarray(self.tf.cast(x, "float32") if self.dtype(x) == "bfloat16" else x.numpy())

    def dtype(self, x):
        return x.dtype.base_dtype.name

    def shape(self, x):
        return x.shape.as_list()

    def weighted_sum(self, floats, shapes=None):
        pairs = zip(floats, shapes or map(self.shape, floats))
        return sum(self.tf.reduce_sum(self.tf.cast(x, "float32") * weights_for(shape).astype("f")) for x, shape in pairs)

    def differentiate(self, function, arrays, tracked):
        inputs = [self.tf.constant(x) for x in arrays]
        sources = [x for x, wanted in zip(inputs, tracked) if wanted]
        with self.tf.GradientTape() as tape:
            tape.watch(sources)
            results = function(inputs)
            total = self.weighted_sum(self.floats(results)) + self.tf.constant(0.0)
        grads = tape.gradient(total, sources) if sources else []
        return results, [None if grad is None else self.tf.convert_to_tensor(grad) for grad in grads]

    def for_shapes(self, function, arrays):
        with self.tf.Graph().as_default():
            return function([self.tf.compat.v1.placeholder(x.dtype, x.shape) for x in arrays])


class TensorFlow1(TensorFlow):
    """Each row is a graph of its own, whose variables and tables are initialized."""

    def is_tensor(self, x):
        return isinstance(x, (self.tf.Tensor, self.tf.Variable, _Fetched))

    def array(self, x):
        return x.values

    def differentiate(self, function, arrays, tracked):
        tf = self.tf
        with tf.Graph().as_default():
            inputs = [tf.constant(x) for x in arrays]
            results, sources = function(inputs), [x for x, wanted in zip(inputs, tracked) if wanted]
            with tf.Session() as session:
                session.run([tf.global_variables_initializer(), tf.local_variables_initializer(), tf.tables_initializer()])
                values = [_Fetched(x.dtype, np.asarray(session.run(x))) if self.is_tensor(x) else x for x in results]
                floats, grads = self.floats(results), [None] * len(sources)
                if floats and sources:
                    grads = tf.gradients(self.weighted_sum(floats, [x.values.shape for x in self.floats(values)]), sources)
                return values, [None if x is None else np.asarray(session.run(tf.convert_to_tensor(x))) for x in grads]


class _Fetched:
    def __init__(self, dtype, values):
        self.dtype, self.values = dtype, values


FRAMEWORKS = {
    "torch": Torch,
    "paddle": Paddle,
    "paddle1": Paddle1,
    "mindspore": MindSpore,
    "nnabla": NNabla,
    "tensorflow": TensorFlow,
    "tensorflow1": TensorFlow1,
}
