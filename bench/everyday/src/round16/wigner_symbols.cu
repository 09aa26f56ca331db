#include "../common.cuh"

struct __align__(2) Symbol {
    uint8_t a, b, c, d, e, f;
};

__device__ inline double six_j(const double *__restrict__ log_factorials, Symbol symbol) {
    int a = symbol.a, b = symbol.b, c = symbol.c, d = symbol.d, e = symbol.e, f = symbol.f;
    int momenta[4][3] = {{a, b, c}, {a, e, f}, {d, b, f}, {d, e, c}}, triads[4], first = 0;
    double scale = 0.0, total = 0.0;
#pragma unroll
    for (int t = 0; t < 4; t++) {
        int x = momenta[t][0], y = momenta[t][1], z = momenta[t][2], sum = (x + y + z) >> 1;
        if ((x + y + z) & 1 || sum < max(x, max(y, z))) return 0.0;
        scale += 0.5 * (log_factorials[sum - x] + log_factorials[sum - y] + log_factorials[sum - z] - log_factorials[sum + 1]);
        triads[t] = sum;
        first = max(first, sum);
    }
    int tetrads[3] = {(a + b + d + e) >> 1, (b + c + e + f) >> 1, (a + c + d + f) >> 1};
    for (int k = first, last = min(tetrads[0], min(tetrads[1], tetrads[2])); k <= last; k++) {
        double below = log_factorials[k - triads[0]];
#pragma unroll
        for (int t = 1; t < 4; t++) below += log_factorials[k - triads[t]];
#pragma unroll
        for (int t = 0; t < 3; t++) below += log_factorials[tetrads[t] - k];
        double size = exp(scale + log_factorials[k + 1] - below);
        total += k & 1 ? -size : size;
    }
    return total;
}

extern "C" __global__ void __launch_bounds__(256)
wigner_symbols(const double *__restrict__ log_factorials, const Symbol *__restrict__ symbols, int n,
               double *__restrict__ values) {
    int i = global_index();
    if (i < n) values[i] = six_j(log_factorials, symbols[i]);
}
