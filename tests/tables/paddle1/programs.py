"""Rates, readers, files and the other parts of `fluid`, recorded from release 1.8."""

import paddle
from paddle import fluid
from paddle.fluid import dygraph, io
from paddle.fluid import layers as L


def executor():
    started = fluid.Executor(fluid.cpu_places(1)[0])
    started.run(fluid.default_startup_program())
    return started


def runs(*variables):
    running = executor()
    return [running.run(fetch_list=list(variables)) for _ in range(5)]


def weight():
    return L.create_parameter([2], "float32", "w", default_initializer=fluid.initializer.Constant(2.0))


def restored(save, load):
    w, running = weight(), executor()
    save(running)
    fluid.global_scope().find_var("w").get_tensor().set(np.zeros(2, "float32"), fluid.CPUPlace())
    load(running)
    return running.run(fetch_list=[w * 1.0])


def main():
    return fluid.default_main_program()


def two():
    return iter([1, 2])


def read(reader, variable):
    reader.decorate_tensor_provider(lambda: iter([[np.ones((1, 2), "float32")]]))
    doubled, running = variable * 2, executor()
    reader.start()
    values = running.run(fetch_list=[doubled])
    reader.reset()
    return values


def inferred():
    out, running = L.data("x", [2]) * weight(), executor()
    io.save_inference_model("m", ["x"], [out], running)
    with fluid.scope_guard(fluid.Scope()), fluid.program_guard(fluid.Program()):
        program, names, outputs = io.load_inference_model("m", running)
        return names, running.run(program, {"x": np.ones((3, 2), "float32")}, outputs)


def clipped():
    with fluid.name_scope("n"), fluid.device_guard("cpu"):
        loss = L.reduce_sum(L.square(weight()))
    fluid.clip.set_gradient_clip(fluid.clip.GradientClipByValue(1.0))
    fluid.optimizer.SGD(0.1).minimize(loss)
    return runs(loss)


def dynamic():
    with dygraph.guard():
        layer = dygraph.Linear(1, 1, fluid.initializer.Constant(3.0))
        fluid.save_dygraph(layer.state_dict(), "m")
        return fluid.in_dygraph_mode(), layer(dygraph.to_variable(np.ones((1, 1), "float32"))).numpy(), fluid.load_dygraph("m")[0]["weight"]


runs(L.exponential_decay(1.0, 2, 0.5), L.natural_exp_decay(1.0, 2, 0.5, True), L.inverse_time_decay(1.0, 2, 0.5), L.cosine_decay(1.0, 2, 4))  # eager
runs(L.polynomial_decay(1.0, 3, 0.1, 2.0, True), L.linear_lr_warmup(L.piecewise_decay([3], [1.0, 0.5]), 2, 0.0, 1.0))  # eager
runs(L.noam_decay(4, 2), L.autoincreased_step_counter(begin=3, step=2))  # eager
restored(lambda e: io.save_params(e, "d"), lambda e: io.load_params(e, "d"))  # eager
restored(lambda e: io.save_persistables(e, "d", filename="f"), lambda e: io.load_persistables(e, "d", filename="f"))  # eager
restored(lambda e: io.save_vars(e, "d", predicate=io.is_parameter), lambda e: io.load_vars(e, "d", predicate=io.is_persistable))  # eager
restored(lambda e: fluid.save(main(), "m"), lambda e: fluid.load(main(), "m", e))  # eager
restored(lambda e: fluid.save(main(), "m"), lambda e: io.set_program_state(main(), io.load_program_state("m")))  # eager
pairs = fluid.backward.append_backward(L.reduce_sum(L.square(weight()))); runs(pairs[0][1])[0], [x.name for x in io.get_program_parameter(main()) + io.get_program_persistable_vars(main())]  # eager
x = T(3); fluid.gradients(x * x * 2.0, x)
t = fluid.create_lod_tensor([[1, 2], [3]], [[2, 1]], fluid.CPUPlace()); t.lod(), np.array(t), fluid.create_random_int_lodtensor([[2]], [3], fluid.CPUPlace(), 4, 4).shape()  # eager
reader = L.py_reader(2, [[-1, 2]], ["float32"], use_double_buffer=False); read(reader, L.read_file(reader))  # eager
x = fluid.data("x", [None, 2]); reader = L.create_py_reader_by_data(2, [x], use_double_buffer=False); read(reader, L.read_file(reader))  # eager
inferred()  # eager
clipped()  # eager
dynamic()  # eager
r = paddle.reader; list(r.buffered(two, 1)()), list(io.cache(two)()), list(io.compose(two, io.buffered(two, 1))()), list(io.xmap_readers(abs, two, 2, 2, True)()), sorted(io.multiprocess_reader([two, two])())  # eager
fluid.set_flags({"FLAGS_eager_delete_tensor_gb": 1.0}); fluid.get_flags("FLAGS_eager_delete_tensor_gb")

# paddle.dataset.imdb.word_dict, paddle.dataset.imdb.train, paddle.dataset.imdb.test, paddle.dataset.imikolov.build_dict, paddle.dataset.imikolov.train, paddle.dataset.imikolov.test: tests/dialects/paddle/test_text_readers.py
# paddle.dataset.conll05.get_dict, paddle.dataset.conll05.get_embedding, paddle.dataset.conll05.test, paddle.dataset.wmt16.get_dict, paddle.dataset.wmt16.train, paddle.dataset.wmt16.test, paddle.dataset.wmt16.validation: tests/dialects/paddle/test_text_readers.py
# paddle.dataset.movielens.train, paddle.dataset.movielens.test, paddle.dataset.movielens.get_movie_title_dict, paddle.dataset.movielens.movie_categories, paddle.dataset.movielens.movie_info, paddle.dataset.movielens.user_info, paddle.dataset.movielens.max_job_id, paddle.dataset.movielens.max_movie_id, paddle.dataset.movielens.max_user_id: tests/dialects/paddle/test_text_readers.py
# paddle.inference.create_predictor, paddle.inference.get_version, paddle.jit.save, paddle.jit.load, fluid.cuda_places: tests/dialects/paddle/test_inference.py
# paddle.enable_static, paddle.static.save_inference_model, paddle.static.load_inference_model, paddle.static.nn.fc: tests/conformance/paddle/static_programs.py
