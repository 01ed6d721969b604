// What CUDA C gives a kernel, for g++. Blocks and threads run last to first, so that a reliance on order shows.
#define __global__ __attribute__((visibility("default")))
#define __device__
#define __host__
#define __forceinline__ inline
#define __launch_bounds__(...)
#define __align__(n) __attribute__((aligned(n)))
#define __shared__ static  // which lands in .bss; the simulator's own state stays out of there
#define __syncthreads() simulator::pause(__LINE__)
#define SIMULATOR_STATE static __attribute__((section(".data")))

struct dim3 { unsigned x, y, z; };
SIMULATOR_STATE dim3 threadIdx, blockIdx, blockDim, gridDim;

#define UNARY(F) extern "C" double F(double) noexcept; extern "C" float F##f(float) noexcept;
#define BINARY(F) extern "C" double F(double, double) noexcept; extern "C" float F##f(float, float) noexcept;
UNARY(acos) UNARY(acosh) UNARY(asin) UNARY(asinh) UNARY(atan) UNARY(atanh) UNARY(cbrt) UNARY(ceil) UNARY(cos)
UNARY(cosh) UNARY(erf) UNARY(erfc) UNARY(exp) UNARY(exp10) UNARY(exp2) UNARY(expm1) UNARY(fabs) UNARY(floor)
UNARY(lgamma) UNARY(log) UNARY(log10) UNARY(log1p) UNARY(log2) UNARY(logb) UNARY(nearbyint) UNARY(rint) UNARY(round)
UNARY(sin) UNARY(sinh) UNARY(sqrt) UNARY(tan) UNARY(tanh) UNARY(tgamma) UNARY(trunc) UNARY(j0) UNARY(j1)
BINARY(atan2) BINARY(copysign) BINARY(fdim) BINARY(fmax) BINARY(fmin) BINARY(fmod) BINARY(hypot) BINARY(nextafter)
BINARY(pow) BINARY(remainder)
#undef UNARY
#undef BINARY
extern "C" {
double fma(double, double, double) noexcept, ldexp(double, int) noexcept, frexp(double, int*) noexcept;
float fmaf(float, float, float) noexcept, ldexpf(float, int) noexcept, frexpf(float, int*) noexcept;
}
inline double rsqrt(double x) { return 1 / sqrt(x); }
inline float rsqrtf(float x) { return 1 / sqrtf(x); }
inline double normcdf(double x) { return erfc(-x * 0.7071067811865476) / 2; }
inline float normcdff(float x) { return normcdf(x); }
inline double erfinv(double y) {
    if (!(fabs(y) < 1)) return fabs(y) == 1 ? y * __builtin_inf() : __builtin_nan("");
    double a = fabs(y), x = sqrt(-log1p(-a * a)) * 0.886226925452758;
    for (int step = 0; step < 10; step++)
        x -= (a < 0.5 ? erf(x) - a : 1 - a - erfc(x)) * 0.886226925452758 * exp(x * x);
    return copysign(x, y);
}
inline float erfinvf(float y) { return erfinv(y); }
#define TEST(f) inline bool f(float x) { return __builtin_##f(x); } inline bool f(double x) { return __builtin_##f(x); }
TEST(isnan) TEST(isinf) TEST(isfinite) TEST(signbit)
#undef TEST
#define ORDER(T) inline T min(T a, T b) { return a < b ? a : b; } inline T max(T a, T b) { return a > b ? a : b; }
ORDER(int) ORDER(unsigned) ORDER(long long) ORDER(unsigned long long)
#undef ORDER
#define BITS(f, From, To) inline To f(From x) { return __builtin_bit_cast(To, x); }
BITS(__int_as_float, int, float) BITS(__uint_as_float, unsigned, float) BITS(__float_as_int, float, int)
BITS(__float_as_uint, float, unsigned) BITS(__longlong_as_double, long long, double)
BITS(__double_as_longlong, double, long long)
#undef BITS
inline unsigned __umulhi(unsigned a, unsigned b) { return (unsigned long long)a * b >> 32; }
inline unsigned long long __umul64hi(unsigned long long a, unsigned long long b) {
    return (unsigned __int128)a * b >> 64;
}
#define ATOMICS(T) \
    inline T atomicCAS(T* at, T expected, T value) { T old = *at; if (old == expected) *at = value; return old; } \
    inline T atomicMin(T* at, T value) { T old = *at; *at = min(old, value); return old; } \
    inline T atomicMax(T* at, T value) { T old = *at; *at = max(old, value); return old; } \
    inline T atomicAdd(T* at, T value) { T old = *at; *at += value; return old; }
ATOMICS(int) ATOMICS(unsigned) ATOMICS(unsigned long long)
#undef ATOMICS

extern "C" __attribute__((visibility("hidden"))) char __bss_start[], _end[];

namespace simulator {
SIMULATOR_STATE void (*body)(const void*);
SIMULATOR_STATE const void* arguments;

#if SIMULATOR_FIBERS
extern "C" __attribute__((visibility("hidden"))) void simulator_switch(void** save, void* resume);
asm(".pushsection .text\nsimulator_switch:\n"
    "push %rbp; push %rbx; push %r12; push %r13; push %r14; push %r15\n"
    "mov %rsp, (%rdi); mov %rsi, %rsp\n"
    "pop %r15; pop %r14; pop %r13; pop %r12; pop %rbx; pop %rbp; pop %rax; jmp *%rax\n.popsection");
SIMULATOR_STATE void *scheduler, *fibers[1024];
SIMULATOR_STATE int barrier;  // the line at which the last thread paused; 0 if it ended

static void pause(int line) { barrier = line; simulator_switch(&fibers[threadIdx.x], scheduler); }
static void start() { body(arguments); pause(0); }

// False if threads waited at different barriers.
static bool run_block(char* stacks, long stack_size) {
    for (unsigned thread = 0; thread < blockDim.x; thread++) {
        void** top = (void**)(stacks + (thread + 1) * stack_size);
        top[-2] = (void*)start;
        fibers[thread] = top - 8;
    }
    for (int round = blockIdx.x, waiting = 1; waiting; round++) {
        waiting = 0;
        for (unsigned step = 0; step < blockDim.x; step++) {
            threadIdx.x = round % 2 ? step : blockDim.x - 1 - step;  // the order alternates
            if (!fibers[threadIdx.x]) continue;
            simulator_switch(&scheduler, fibers[threadIdx.x]);
            if (!barrier) fibers[threadIdx.x] = nullptr;
            else if (waiting && waiting != barrier) return false;
            else waiting = barrier;
        }
    }
    return true;
}
#else
static bool run_block(char*, long) {
    for (threadIdx.x = blockDim.x; threadIdx.x--;) body(arguments);
    return true;
}
#endif

static bool launch(void (*kernel)(const void*), const void* values, const unsigned* shape, char* stacks, long size) {
    body = kernel, arguments = values, gridDim = {shape[0], shape[1], shape[2]}, blockDim = {shape[3], 1, 1};
    for (blockIdx.z = gridDim.z; blockIdx.z--;)
        for (blockIdx.y = gridDim.y; blockIdx.y--;)
            for (blockIdx.x = gridDim.x; blockIdx.x--;) {
                __builtin_memset(__bss_start, 0xFF, _end - __bss_start);  // shared memory starts as rubbish
                if (!run_block(stacks, size)) return false;
            }
    return true;
}
}

#define SIMULATOR_ENTRY(name, Type) \
    extern "C" __global__ const int simulator_size_##name = sizeof(Type); \
    extern "C" __global__ int simulator_launch_##name(void* values, unsigned* shape, char* stacks, long size) { \
        return simulator::launch([](const void* at) { name(*(const Type*)at); }, values, shape, stacks, size); \
    }
#line 1 "module.cu"
