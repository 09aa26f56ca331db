#include "../common.cuh"

constexpr int FEWEST_SAMPLES = 5;
constexpr double FLATTEST = 2e-3;

struct Sample {
    double3 place;
    double stress[6];
};

__device__ inline double3 operator-(double3 a, double3 b) { return {a.x - b.x, a.y - b.y, a.z - b.z}; }
__device__ inline double dot(double3 a, double3 b) { return a.x * b.x + a.y * b.y + a.z * b.z; }

extern "C" __global__ void __launch_bounds__(128)
patch_recovery(const double3 *__restrict__ nodes, const Sample *__restrict__ samples, const int *__restrict__ patches,
               const int *__restrict__ starts, int n, double2 *__restrict__ stresses) {
    int i = global_index();
    if (i >= n) return;
    int start = starts[i], end = starts[i + 1];
    double3 node = nodes[i], total = {};
    double share = 1.0 / (end - start), xx = 0.0, xy = 0.0, xz = 0.0, yy = 0.0, yz = 0.0, zz = 0.0;
    for (int k = start; k < end; k++) {
        double3 offset = samples[patches[k]].place - node;
        total = {total.x + offset.x, total.y + offset.y, total.z + offset.z};
        xx += offset.x * offset.x, xy += offset.x * offset.y, xz += offset.x * offset.z;
        yy += offset.y * offset.y, yz += offset.y * offset.z, zz += offset.z * offset.z;
    }
    double3 mean = {total.x * share, total.y * share, total.z * share}, tilt = {};
    xx -= total.x * mean.x, xy -= total.x * mean.y, xz -= total.x * mean.z;
    yy -= total.y * mean.y, yz -= total.y * mean.z, zz -= total.z * mean.z;

    // The rows of the scatter's adjugate.
    double3 first = {yy * zz - yz * yz, xz * yz - xy * zz, xy * yz - xz * yy};
    double3 second = {first.y, xx * zz - xz * xz, xy * xz - xx * yz};
    double3 third = {first.z, second.z, xx * yy - xy * xy};
    double trace = xx + yy + zz, determinant = dot(first, double3{xx, xy, xz});
    if (end - start >= FEWEST_SAMPLES && determinant > FLATTEST * trace * trace * trace) {
        double inverse = 1.0 / determinant;
        tilt = {dot(first, mean) * inverse, dot(second, mean) * inverse, dot(third, mean) * inverse};
    }

    double stress[6] = {};
    for (int k = start; k < end; k++) {
        const Sample &sample = samples[patches[k]];
        double weight = share - dot(tilt, sample.place - node - mean);
#pragma unroll
        for (int c = 0; c < 6; c++) stress[c] += weight * sample.stress[c];
    }
#pragma unroll
    for (int c = 0; c < 3; c++) stresses[3 * i + c] = {stress[2 * c], stress[2 * c + 1]};
}
