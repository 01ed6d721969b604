"""The native code that runs a program: the launcher that Python calls, and the loop that workers live in.

A program is a list of 64-bit words, written by `program.py`:

    program:  arguments, regions, releases the GIL?, lasting slots, each argument's kind, then the regions
    region:   words, chunks, shared?, repeats, calls, loops, each loop's count, then the calls
    call:     words, kernel, first repeat, last repeat, arguments, wanted, case, then the arguments
    argument: slot, offset, cap, terms, then each term's (counter, step)

An argument's value is `min(slots[slot] + offset + sum(counters[counter] * step), cap)`. Unless `wanted` is
`ALWAYS`, an extra argument comes first, and the call is made only if it points to that value. Unless `case`
is `ALWAYS`, only the chunks at that place in the innermost loop make the call.

A program that has the address of lasting slots is left to the workers: the launcher returns at its first shared
region, and whoever ends a region starts the next. The next launch that wants the workers helps to finish it.

ARM orders only what it is told to, so each plain access is ordered by one of these pairs of atomic ones:

    released by                       acquired by                   and so passes on
    the offer of a range              the claim of a chunk          REGION, SLOTS, DONE's zero, and all earlier results
    each thread's addition to DONE    whoever finds DONE complete   the chunks' results, and a failed check
    the clearing of UNATTENDED        the next launch, or a join    all that the unattended program wrote
    the clearing of BUSY              the next to take the pool     the pool's own words
    a worker's setting of SLEEPING    whoever clears it             the seat's lock

EPOCH, THREADS and STOP only tell a worker where to look, and pass on nothing. A worker may miss the last offer before
it sleeps, which costs time alone: the caller, or the next launch, does whatever is unclaimed.
"""

from __future__ import annotations

from functools import partial
from typing import Any, Literal

from pangrad.backends.cpu.compiler import UNIQUE
from pangrad.backends.cpu.ir import Function, Pointer, Value, Variable, module_text
from pangrad.backends.cpu.linking import YIELD
from pangrad.backends.cpu.target import Target
from pangrad.core import dtypes
from pangrad.core.allocator import ALIGNMENT

SKIPPED, INTEGER, FLOAT, ON_STACK = range(4)  # kinds of argument; for the last, the launcher lends its own memory
STACK_BYTES = 16 << 10
ZERO_SLOT, SLOTS_SLOT, FAILED_SLOT, FIRST_ARGUMENT_SLOT = range(4)
WORKER_COUNTER, REPEAT_COUNTER, FIRST_LOOP_COUNTER = range(3)
MOST_LOOPS, MOST_ARGUMENTS = 70, 4096
ALWAYS = -1

# The pool's words. What different threads write lies on different cache lines.
LINE = 16
BUSY, EPOCH, DONE, UNATTENDED, SEATS = (line * LINE for line in range(5))
THREADS, STOP, REGION, SLOTS, SEATED = range(EPOCH + 1, EPOCH + 6)
NEXT_REGION, REGIONS_LEFT = range(UNATTENDED + 1, UNATTENDED + 3)
RANGE, SLEEPING, LOCK = range(3)  # of each thread's seat

POOL = "pangrad_pool"
LAUNCH, SERVE = f"launch{UNIQUE}", f"serve{UNIQUE}"
_RUN_CHUNK, _DRAIN, _ADVANCE = f"run_chunk{UNIQUE}", f"drain{UNIQUE}", f"advance{UNIQUE}"
HEADER_WORDS, RELEASES_GIL = 4, 2
_SPINS_BEFORE_SLEEP, _SPINS_BEFORE_YIELD = 1 << 12, 1 << 7


def _call(f: Function, name: str, *arguments: Any) -> Value:
    return Value(f, f.call("i64", name, [str(f.index(x)) for x in arguments]), dtypes.int64)


def _pool(f: Function) -> Pointer:
    f.declarations[POOL] = f"@{POOL} = external global i64"
    return Pointer(f, f"@{POOL}", dtypes.int64)


def _observe(place: Pointer) -> Value:
    """What follows this load stays after it."""
    return Value(place.f, place.f.assign(f"load atomic i64, {place} acquire, align 8"), dtypes.int64)


def _publish(place: Pointer, value: int | Value) -> None:
    """What precedes this store stays before it."""
    place.f.emit(f"store atomic {place.f.index(value)}, {place} release, align 8")


def _atomically(
    operation: str, place: Pointer, value: int | Value, ordering: Literal["acquire", "release", "acq_rel"]
) -> Value:
    """Returns what was there before."""
    f = place.f
    return Value(f, f.assign(f"atomicrmw {operation} {place}, {f.index(value)} {ordering}"), dtypes.int64)


def _words(f: Function, count: int) -> Pointer:
    return Pointer(f, f.reserve(f"[{count} x i64]"), dtypes.int64)


def _refetch_instructions(f: Function) -> None:
    """On ARM, a core may run code that another has loaded only after this barrier."""
    if f.target.name == "neon":
        f.call("void", "llvm.aarch64.isb", ["i32 15"])


def _spin(f: Function, spins: Variable) -> None:
    """Wait a moment. Now and then give the core away, in case the thread that we wait for needs it."""
    spins.value += 1
    if f.target.name == "neon":
        _refetch_instructions(f)  # which takes about as long as x86's pause; ARM's yield takes no time
    else:
        f.call("void", "llvm.x86.sse2.pause", [])
    with f.when((spins.value % _SPINS_BEFORE_YIELD).equals(0)):
        _call(f, YIELD)


def _run_chunk(target: Target) -> Function:
    f = Function(_RUN_CHUNK, 4, target)
    region, slots, chunk, worker = f.pointer(f.parameters[0]), f.pointer(f.parameters[1]), *f.parameters[2:]
    counters, arguments = _words(f, FIRST_LOOP_COUNTER + MOST_LOOPS), _words(f, MOST_ARGUMENTS)
    repeats, calls, loops = region[3], region[4], region[5]
    counters[WORKER_COUNTER], counters[FIRST_LOOP_COUNTER] = worker, 0
    rest = Variable(chunk)
    for loop in f.loop(loops):
        count = region[loop + 6]
        counters[loop + FIRST_LOOP_COUNTER] = rest.value % count
        rest.value //= count

    def take_argument(call: Pointer, position: Variable) -> Value:
        argument = call + position.value
        position.value += argument[3] * 2 + 4
        total = Variable(slots[argument[0]] + argument[1])
        for term in f.loop(argument[3] * 2, 2):
            total.value += counters[argument[term + 4]] * argument[term + 5]
        return total.value.at_most(argument[2])

    for repeat in f.loop(repeats):
        counters[REPEAT_COUNTER] = repeat
        next_call = Variable(loops + 6)
        for _ in f.loop(calls):
            call = region + next_call.value
            next_call.value += call[0]
            is_ours = call[6].equals(ALWAYS) | call[6].equals(counters[FIRST_LOOP_COUNTER])
            runs, position = Variable((call[2] <= repeat) & (repeat <= call[3]) & is_ours), Variable(f.index(7))
            with f.when(runs.value & ~call[5].equals(ALWAYS)):
                runs.value = f.pointer(take_argument(call, position))[0].equals(call[5])
            with f.when(runs.value):
                for place in f.loop(call[4]):
                    arguments[place] = take_argument(call, position)
                f.assign(f"call i64 {f.pointer(call[1]).ref}({arguments.address()})")
    return f


def _drain(target: Target) -> Function:
    """Run unclaimed chunks: first this thread's own range, whose data it is likely to hold, then the others'."""
    f = Function(_DRAIN, 2, target)
    (worker, threads), pool = f.parameters, _pool(f)
    done = Variable(f.index(0))

    def unclaimed(word: Value) -> Value:
        return (word & 0xFFFFFFFF) < (word >> 32)

    def is_open(bounds: Pointer) -> Value:
        return unclaimed(_observe(bounds))

    for turn in f.loop(threads):
        bounds = pool + (SEATS + RANGE) + (worker + turn) % threads * LINE

        for _ in f.repeat_while(partial(is_open, bounds)):
            claim = _atomically("add", bounds, 1, "acquire")
            with f.when(unclaimed(claim)):  # only now is the region sure to outlive our use of it
                _refetch_instructions(f)
                _call(f, _RUN_CHUNK, pool[REGION], pool[SLOTS], claim & 0xFFFFFFFF, worker)
                done.value += 1
    with f.when(done.value > 0):
        # Read first, since the region may be gone once our chunks are counted.
        chunks, unattended = f.pointer(pool[REGION])[1], _observe(pool + UNATTENDED)
        counted = _atomically("add", pool + DONE, done.value, "acq_rel") + done.value
        with f.when(counted.equals(chunks) & unattended.equals(1)):
            _call(f, _ADVANCE, worker)
    return f


def _advance(target: Target) -> Function:
    """Take an unattended program to its next shared region, or to its end."""
    f = Function(_ADVANCE, 1, target)
    (worker,), pool = f.parameters, _pool(f)
    for _ in f.repeat_while(lambda: pool[REGIONS_LEFT] > 0):
        region, slots = f.pointer(pool[NEXT_REGION]), f.pointer(pool[SLOTS])
        pool[NEXT_REGION], pool[REGIONS_LEFT] = (region + region[0]).address(), pool[REGIONS_LEFT] - 1
        with f.when(region[2].equals(1)):
            _offer(f, region, slots)
            f.leave()
        _run_alone(f, region, slots, worker)
    _publish(pool + UNATTENDED, 0)
    return f


def _serve(target: Target) -> Function:
    """A worker's life. It may sleep through a region: the caller never waits for a thread that has claimed nothing."""
    f = Function(SERVE, 1, target)
    (worker,), pool = f.parameters, _pool(f)
    seat = pool + SEATS + worker * LINE
    seen, spins = Variable(f.index(0)), Variable(f.index(0))
    for _ in f.repeat_while(lambda: _observe(pool + STOP).equals(0)):
        epoch, threads = _observe(pool + EPOCH), _observe(pool + THREADS)
        with f.when(~epoch.equals(seen.value) & (worker < threads)):
            seen.value, spins.value = epoch, 0
            _call(f, _DRAIN, worker, threads)
        _spin(f, spins)
        with f.when(spins.value > _SPINS_BEFORE_SLEEP):
            _atomically("xchg", seat + SLEEPING, 1, "release")
            _call(f, "PyThread_acquire_lock", seat[LOCK], 1)
            spins.value = 0
    return f


def _run_alone(f: Function, region: Pointer, slots: Pointer, worker: int | Value) -> None:
    for chunk in f.loop(region[1]):
        _call(f, _RUN_CHUNK, region.address(), slots.address(), chunk, worker)


def _offer(f: Function, region: Pointer, slots: Pointer) -> None:
    pool, chunks = _pool(f), region[1]
    threads = _observe(pool + THREADS)
    pool[REGION], pool[SLOTS], pool[DONE] = region.address(), slots.address(), 0
    _publish(pool + SEATED, threads)
    for thread in f.loop(threads):
        first, stop = (chunks * thread + threads - 1) // threads, (chunks * (thread + 1) + threads - 1) // threads
        # An empty range is not written: the others may have finished this region by now, and offered the next.
        with f.when(first < stop):
            _publish(pool + (SEATS + RANGE) + thread * LINE, stop << 32 | first)
    _atomically("add", pool + EPOCH, 1, "release")
    for thread in f.loop(threads):
        seat = pool + SEATS + thread * LINE
        sleeping = seat + SLEEPING
        with f.when(_observe(sleeping).equals(1)), f.when(_atomically("xchg", sleeping, 0, "acquire").equals(1)):
            _call(f, "PyThread_release_lock", seat[LOCK])


def _share(f: Function, region: Pointer, slots: Pointer) -> None:
    pool, spins = _pool(f), Variable(f.index(0))
    _offer(f, region, slots)
    _call(f, _DRAIN, 0, pool[SEATED])
    for _ in f.repeat_while(lambda: _observe(pool + DONE) < region[1]):
        _spin(f, spins)


def _take_pool(f: Function) -> Value:
    """Whether this caller has the workers; a second one runs its chunks alone. No unattended program is left."""
    pool, spins = _pool(f), Variable(f.index(0))
    has_pool = Variable(_atomically("xchg", pool + BUSY, 1, "acquire").equals(0))
    for _ in f.repeat_while(lambda: _observe(pool + UNATTENDED).equals(1)):
        with f.when(~has_pool.value):
            has_pool.value = _atomically("xchg", pool + BUSY, 1, "acquire").equals(0)
        with f.when(has_pool.value):
            _call(f, _DRAIN, 0, _observe(pool + SEATED))
        _spin(f, spins)
    return has_pool.value


def _read_arguments(f: Function, program: Pointer, listed: Value) -> Pointer:
    count, lent = program[0], _words(f, (STACK_BYTES + ALIGNMENT) // 8)
    on_stack = Pointer(f, f.assign(f"alloca i64, {count + FIRST_ARGUMENT_SLOT}"), dtypes.int64)
    slots = f.pointer(program[3].equals(0).select(on_stack.address(), program[3]))
    slots[ZERO_SLOT], slots[SLOTS_SLOT], slots[FAILED_SLOT] = 0, slots.address(), 0
    for place in f.loop(count):
        kind = program[place + HEADER_WORDS]
        with f.when(kind.equals(ON_STACK)):
            slots[place + FIRST_ARGUMENT_SLOT] = (lent.address() + (ALIGNMENT - 1)) & -ALIGNMENT
        with f.when(kind.equals(INTEGER)):
            item = _call(f, "PyList_GetItem", listed, place)
            slots[place + FIRST_ARGUMENT_SLOT] = _call(f, "PyLong_AsLongLong", item)
        with f.when(kind.equals(FLOAT)):
            item = _call(f, "PyList_GetItem", listed, place)
            number = Value(f, f.call("double", "PyFloat_AsDouble", [str(item)]), dtypes.float64)
            slots[place + FIRST_ARGUMENT_SLOT] = number.convert("bitcast", dtypes.int64)
    with f.when(~_call(f, "PyErr_Occurred").equals(0)):
        f.leave(0)
    return slots


def _launch(target: Target) -> Function:
    """A `METH_O` function, bound to a program's bytes. It returns how many regions ran without a failed check."""
    f = Function(LAUNCH, 2, target)
    program, pool = f.pointer(_call(f, "PyBytes_AsString", f.parameters[0])), _pool(f)
    slots = _read_arguments(f, program, f.parameters[1])
    releases = program[RELEASES_GIL].equals(1)
    thread_state, has_pool = Variable(f.index(0)), Variable(f.constant(False, dtypes.bool))
    with f.when(releases):
        thread_state.value = _call(f, "PyEval_SaveThread")
        has_pool.value = _take_pool(f)

    finished, next_region = Variable(f.index(0)), Variable(program[0] + HEADER_WORDS)
    has_workers = has_pool.value & (_observe(pool + THREADS) > 1)
    with f.when(has_workers & ~program[3].equals(0)):
        pool[NEXT_REGION], pool[REGIONS_LEFT] = (program + next_region.value).address(), program[1]
        pool[SLOTS], finished.value = slots.address(), program[1]
        _publish(pool + UNATTENDED, 1)
        _call(f, _ADVANCE, 0)
    for _ in f.repeat_while(lambda: (finished.value < program[1]) & slots[FAILED_SLOT].equals(0)):
        region = program + next_region.value
        next_region.value += region[0]
        shared = has_workers & region[2].equals(1)
        with f.when(shared):
            _share(f, region, slots)
        with f.when(~shared):
            _run_alone(f, region, slots, 0)
        finished.value += 1 - slots[FAILED_SLOT]

    with f.when(has_pool.value):
        _publish(pool + BUSY, 0)
    with f.when(releases):
        _call(f, "PyEval_RestoreThread", thread_state.value)
    f.leave(_call(f, "PyLong_FromLongLong", finished.value))
    return f


def text(target: Target) -> str:
    return module_text([part(target) for part in (_run_chunk, _drain, _advance, _serve, _launch)])
