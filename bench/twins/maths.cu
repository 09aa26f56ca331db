// The twins of bench/src/maths.rs, on libdevice's functions.

#define TWIN(NAME, T, VALUE)                                                         \
    extern "C" __global__ void __launch_bounds__(256)                                \
        NAME(size_t len, const T *__restrict__ starts, T *__restrict__ sums) {       \
        const size_t i = (size_t)blockIdx.x * 256 + threadIdx.x;                     \
        if (i >= len) return;                                                        \
        T x = starts[i], sum = 0;                                                    \
        for (int term = 0; term < 256; term++) {                                     \
            sum += VALUE;                                                            \
            x += (T)0.015625;                                                        \
        }                                                                            \
        sums[i] = sum;                                                               \
    }

TWIN(sin_f32, float, sinf(x))
TWIN(cos_f32, float, cosf(x))
TWIN(exp_f32, float, expf(x))
TWIN(ln_f32, float, logf(x))
TWIN(powf_f32, float, powf(x, x))
TWIN(sin_f64, double, sin(x))
TWIN(cos_f64, double, cos(x))
TWIN(exp_f64, double, exp(x))
TWIN(ln_f64, double, log(x))
TWIN(powf_f64, double, pow(x, x))
