#include "../common.cuh"

constexpr int ORDER = 12;

struct __align__(16) Vector {
    double at[ORDER];
};

extern "C" __global__ void __launch_bounds__(128)
levinson(const Vector *__restrict__ all_lags, const Vector *__restrict__ rights, int n, Vector *__restrict__ solutions) {
    int i = global_index();
    if (i >= n) return;
    Vector lags = all_lags[i], right = rights[i];
    double error = lags.at[0];
    Vector predictor = {{1.0}}, solution = {{right.at[0] / error}};
#pragma unroll
    for (int order = 1; order < ORDER; order++) {
        double predicted = 0.0, reached = 0.0;
#pragma unroll
        for (int k = 0; k < order; k++) {
            predicted += predictor.at[k] * lags.at[order - k];
            reached += solution.at[k] * lags.at[order - k];
        }
        double reflection = -predicted / error;
        Vector old = predictor;
#pragma unroll
        for (int k = 1; k <= order; k++) predictor.at[k] += reflection * old.at[order - k];
        error *= 1.0 - reflection * reflection;
        double gain = (right.at[order] - reached) / error;
#pragma unroll
        for (int k = 0; k <= order; k++) solution.at[k] += gain * predictor.at[order - k];
    }
    solutions[i] = solution;
}
