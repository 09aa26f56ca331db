#include "../common.cuh"

constexpr int DEGREE = 6, MOST_SWEEPS = 100;

struct __align__(16) Complex {
    double re, im;
};

__device__ inline Complex operator+(Complex a, Complex b) { return {a.re + b.re, a.im + b.im}; }
__device__ inline Complex operator-(Complex a, Complex b) { return {a.re - b.re, a.im - b.im}; }
__device__ inline Complex operator*(Complex a, Complex b) {
    return {a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re};
}
__device__ inline double norm_squared(Complex a) { return a.re * a.re + a.im * a.im; }
__device__ inline Complex recip(Complex a) {
    double scale = 1.0 / norm_squared(a);
    return {a.re * scale, -a.im * scale};
}

extern "C" __global__ void __launch_bounds__(128)
polynomial_roots(const Complex *__restrict__ polynomials, int n, Complex *__restrict__ all_roots) {
    int index = global_index();
    if (index >= n) return;
    Complex polynomial[DEGREE], roots[DEGREE] = {{1.0, 0.0}};
#pragma unroll
    for (int k = 0; k < DEGREE; k++) polynomial[k] = polynomials[index * DEGREE + k];
#pragma unroll
    for (int i = 1; i < DEGREE; i++) roots[i] = roots[i - 1] * Complex{0.4, 0.9};
    bool is_settled = false;
    for (int sweep = 0; sweep < MOST_SWEEPS && !is_settled; sweep++) {
        is_settled = true;
#pragma unroll
        for (int i = 0; i < DEGREE; i++) {
            Complex root = roots[i], value = root + polynomial[0], slope = {1.0, 0.0}, push = {};
#pragma unroll
            for (int k = 1; k < DEGREE; k++) {
                slope = slope * root + value;
                value = value * root + polynomial[k];
            }
#pragma unroll
            for (int j = 0; j < DEGREE; j++) {
                if (j != i) push = push + recip(root - roots[j]);
            }
            Complex step = value * recip(slope - value * push);
            roots[i] = root - step;
            is_settled &= norm_squared(step) < 1e-18;
        }
    }
#pragma unroll
    for (int i = 1; i < DEGREE; i++) {
#pragma unroll
        for (int j = i; j > 0; j--) {
            if (roots[j].re < roots[j - 1].re) exchange(roots[j], roots[j - 1]);
        }
    }
#pragma unroll
    for (int i = 0; i < DEGREE; i++) all_roots[index * DEGREE + i] = is_settled ? roots[i] : Complex{};
}
