// What every module of generated kernels starts with. It needs no header, so NVRTC compiles it quickly.
typedef long long i64;
typedef unsigned long long u64;
#define HELPER static __device__ __forceinline__

// Division is slow, so the host passes `inverse`: 2**64 / divisor, rounded up, which wraps to 0 for a divisor of 1.
HELPER i64 quotient(i64 n, i64 divisor, i64 inverse) {
    if (!inverse) return n;
    const i64 estimate = (i64)__umul64hi((u64)n, (u64)inverse);
    return estimate - (estimate * divisor > n);
}

// 16-bit floats are only a storage format: a value in a register is the float that equals it.
HELPER float from_bfloat16(unsigned short bits) { return __uint_as_float((unsigned)bits << 16); }

HELPER unsigned short to_bfloat16(float x) {
    const unsigned bits = __float_as_uint(x);
    return x != x ? 0x7FC0 : (bits + 0x7FFF + (bits >> 16 & 1)) >> 16;
}

#ifdef __CUDA_ARCH__
HELPER float from_float16(unsigned short bits) {
    float x;
    asm("cvt.f32.f16 %0, %1;" : "=f"(x) : "h"(bits));
    return x;
}

HELPER unsigned short to_float16(float x) {
    unsigned short bits;
    asm("cvt.rn.f16.f32 %0, %1;" : "=h"(bits) : "f"(x));
    return bits;
}
#else
HELPER float from_float16(unsigned short bits) { return __builtin_bit_cast(_Float16, bits); }
HELPER unsigned short to_float16(float x) { return __builtin_bit_cast(unsigned short, (_Float16)x); }
#endif

// As in Python: the remainder takes the divisor's sign, and the quotient agrees with it. Floats pass through exactly.
HELPER double floored_remainder(double a, double b) {
    const double rest = fmod(a, b);
    return rest == 0 ? copysign(0.0, b) : (rest < 0) != (b < 0) ? rest + b : rest;
}

HELPER double floored_quotient(double a, double b) {
    if (b == 0) return a / b;
    const double rest = fmod(a, b);
    const double whole = rint((a - rest) / b) - (rest != 0 && (rest < 0) != (b < 0));
    return whole == 0 ? copysign(0.0, a / b) : whole;
}
