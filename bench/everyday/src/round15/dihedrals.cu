#include "../common.cuh"

constexpr float TAU = 6.28318531f;

enum Kind : unsigned { PERIODIC, IMPROPER, POLYNOMIAL };
struct Harmonic {
    float stiffness, angle;
    unsigned multiplicity;
};
struct Potential {
    Kind kind;
    union {
        Harmonic harmonic;
        float coefficients[5];
    };
};
struct Torsion {
    int atoms[4], potential;
};
static_assert(sizeof(Potential) == 24 && sizeof(Torsion) == 20);

__device__ inline float slope(const Potential &potential, float angle) {
    if (potential.kind == PERIODIC) {
        float multiplicity = potential.harmonic.multiplicity;
        return -potential.harmonic.stiffness * multiplicity * sinf(multiplicity * angle - potential.harmonic.angle);
    }
    if (potential.kind == IMPROPER) {
        float twist = angle - potential.harmonic.angle;
        return potential.harmonic.stiffness * (twist - TAU * roundf(twist / TAU));
    }
    float sine, cosine, sum = 0.0f;
    sincosf(angle, &sine, &cosine);
#pragma unroll
    for (int k = 4; k >= 0; k--) sum = sum * cosine + (k + 1) * potential.coefficients[k];
    return -sine * sum;
}

extern "C" __global__ void __launch_bounds__(128)
dihedrals(const Torsion *__restrict__ torsions, int n, const Potential *__restrict__ potentials,
          const float3 *__restrict__ positions, float side, float3 *__restrict__ forces) {
    int i = global_index();
    if (i >= n) return;
    Torsion torsion = torsions[i];
    float3 a = positions[torsion.atoms[0]], b = positions[torsion.atoms[1]];
    float3 c = positions[torsion.atoms[2]], d = positions[torsion.atoms[3]];
    float inverse = 1.0f / side;
    auto nearest = [&](float3 apart) {
        return apart - float3{roundf(apart.x * inverse), roundf(apart.y * inverse), roundf(apart.z * inverse)} * side;
    };
    float3 first = nearest(a - b), axis = nearest(c - b), last = nearest(c - d);
    float3 near = cross(first, axis), far = cross(axis, last);
    float span = length(axis), angle = atan2f(span * dot(first, far), dot(near, far));
    float torque = slope(potentials[torsion.potential], angle) * span;
    float3 on_first = near * (-torque / dot(near, near)), on_last = far * (torque / dot(far, far));
    float3 shift = (on_first * dot(first, axis) - on_last * dot(last, axis)) * (1.0f / dot(axis, axis));
    float3 shares[4] = {on_first, shift - on_first, (shift + on_last) * -1.0f, on_last};
#pragma unroll
    for (int k = 0; k < 4; k++) {
        float3 *total = forces + torsion.atoms[k];
        atomicAdd(&total->x, shares[k].x);
        atomicAdd(&total->y, shares[k].y);
        atomicAdd(&total->z, shares[k].z);
    }
}
