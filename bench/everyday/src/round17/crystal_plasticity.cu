#include "../common.cuh"

constexpr int STEPS = 24;
constexpr double REFERENCE_SLIP = 2e-5, C11 = 168e3, C12 = 121e3, C44 = 75e3, HARDENING = 180.0, SATURATION = 150.0;

struct __align__(16) Symmetric {
    double at[6];
};
struct Grain {
    double orientation[4], stress[6], strength;
};

template <bool INVERSE> __device__ inline Symmetric rotate(const double (&t)[6], const double (&rotation)[3][3]) {
    auto r = [&](int i, int j) { return INVERSE ? rotation[j][i] : rotation[i][j]; };
    double tensor[3][3] = {{t[0], t[5], t[4]}, {t[5], t[1], t[3]}, {t[4], t[3], t[2]}}, half[3][3];
#pragma unroll
    for (int i = 0; i < 3; i++)
#pragma unroll
        for (int j = 0; j < 3; j++) half[i][j] = r(i, 0) * tensor[0][j] + r(i, 1) * tensor[1][j] + r(i, 2) * tensor[2][j];
    auto entry = [&](int i, int j) { return half[i][0] * r(j, 0) + half[i][1] * r(j, 1) + half[i][2] * r(j, 2); };
    return {{entry(0, 0), entry(1, 1), entry(2, 2), entry(2, 1), entry(2, 0), entry(1, 0)}};
}

__device__ inline double contract(const double (&a)[6], const double (&b)[6]) {
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2] + 2.0 * (a[3] * b[3] + a[4] * b[4] + a[5] * b[5]);
}

__device__ inline double tenth_power(double x) {
    double square = x * x, fourth = square * square;
    return fourth * fourth * square;
}

extern "C" __global__ void __launch_bounds__(128)
crystal_plasticity(const Grain *__restrict__ grains, const Symmetric *__restrict__ strains,
                   const Symmetric *__restrict__ schmid_tensors, int systems, int n, Symmetric *__restrict__ stresses) {
    int i = global_index();
    if (i >= n) return;
    Grain grain = grains[i];
    double x = grain.orientation[0], y = grain.orientation[1], z = grain.orientation[2], w = grain.orientation[3];
    double rotation[3][3] = {{1.0 - 2.0 * (y * y + z * z), 2.0 * (x * y - w * z), 2.0 * (x * z + w * y)},
                             {2.0 * (x * y + w * z), 1.0 - 2.0 * (x * x + z * z), 2.0 * (y * z - w * x)},
                             {2.0 * (x * z - w * y), 2.0 * (y * z + w * x), 1.0 - 2.0 * (x * x + y * y)}};
    Symmetric strain = strains[i], step = rotate<true>(strain.at, rotation), stress = rotate<true>(grain.stress, rotation);
#pragma unroll
    for (int k = 0; k < 6; k++) step.at[k] *= 1.0 / STEPS;
    double strength = grain.strength;
    for (int turn = 0; turn < STEPS; turn++) {
        Symmetric elastic = step;
        double total_slip = 0.0, weakness = 1.0 / strength;
#pragma unroll 4
        for (int system = 0; system < systems; system++) {
            Symmetric schmid = schmid_tensors[system];
            double load = contract(stress.at, schmid.at) * weakness, slip = REFERENCE_SLIP * tenth_power(load);
            total_slip += slip;
#pragma unroll
            for (int k = 0; k < 6; k++) elastic.at[k] -= copysign(slip, load) * schmid.at[k];
        }
        double dilation = elastic.at[0] + elastic.at[1] + elastic.at[2];
#pragma unroll
        for (int axis = 0; axis < 3; axis++) {
            stress.at[axis] += C12 * dilation + (C11 - C12) * elastic.at[axis];
            stress.at[axis + 3] += 2.0 * C44 * elastic.at[axis + 3];
        }
        strength += HARDENING / SATURATION * (SATURATION - strength) * total_slip;
    }
    stresses[i] = rotate<false>(stress.at, rotation);
}
