#include "../common.cuh"

constexpr int CHANNELS = 12, MOST_STEPS = 100;
constexpr double TOLERANCE = 1e-3;

__device__ inline double3 operator+(double3 a, double3 b) { return {a.x + b.x, a.y + b.y, a.z + b.z}; }
__device__ inline double3 operator-(double3 a, double3 b) { return {a.x - b.x, a.y - b.y, a.z - b.z}; }
__device__ inline double3 operator*(double3 a, double b) { return {a.x * b, a.y * b, a.z * b}; }

struct __align__(16) Vertex {
    double3 point;
    double cost;
};
static_assert(sizeof(Vertex) == 32);

struct __align__(16) Spectrum {
    double seen[CHANNELS];

    __device__ Vertex at(double3 peak) const {
        double cost = 0.0;
#pragma unroll
        for (int k = 0; k < CHANNELS; k++) {
            double away = (k - peak.y) * peak.z;
            cost += fabs(peak.x / (1.0 + away * away) - seen[k]);
        }
        return {peak, cost};
    }
};

extern "C" __global__ void __launch_bounds__(64)
nelder_mead(const Spectrum *__restrict__ spectra, int n, Vertex *__restrict__ peaks) {
    int i = global_index();
    if (i >= n) return;
    Spectrum spectrum = spectra[i];
    double3 start = {spectrum.seen[0], 0.0, 0.5};
#pragma unroll
    for (int k = 1; k < CHANNELS; k++)
        if (spectrum.seen[k] >= start.x) start.x = spectrum.seen[k], start.y = k;
    Vertex simplex[4];
#pragma unroll
    for (int k = 0; k < 4; k++)
        simplex[k] = spectrum.at(start + double3{k == 1 ? 0.3 : 0.0, k == 2 ? 0.3 : 0.0, k == 3 ? 0.3 : 0.0});
    for (int steps = 0;; steps++) {
        // Rust's sort is also by insertion at this length.
#pragma unroll
        for (int k = 1; k < 4; k++) {
#pragma unroll
            for (int place = k; place > 0; place--)
                if (simplex[place].cost < simplex[place - 1].cost) exchange(simplex[place], simplex[place - 1]);
        }
        Vertex best = simplex[0], worst = simplex[3];
        if (steps == MOST_STEPS || worst.cost - best.cost < TOLERANCE) break;
        double3 centroid = (best.point + simplex[1].point + simplex[2].point) * (1.0 / 3.0);
        auto beyond = [&](double reach) { return spectrum.at(centroid + (centroid - worst.point) * reach); };
        Vertex reflected = beyond(1.0);
        if (reflected.cost < best.cost) {
            Vertex expanded = beyond(2.0);
            simplex[3] = reflected;
            if (expanded.cost < reflected.cost) simplex[3] = expanded;
        } else if (reflected.cost < simplex[2].cost) {
            simplex[3] = reflected;
        } else {
            Vertex contracted = beyond(reflected.cost < worst.cost ? 0.5 : -0.5);
            if (contracted.cost < fmin(reflected.cost, worst.cost)) {
                simplex[3] = contracted;
            } else {
#pragma unroll
                for (int k = 1; k < 4; k++) simplex[k] = spectrum.at((simplex[k].point + best.point) * 0.5);
            }
        }
    }
    peaks[i] = simplex[0];
}
