#include "../common.cuh"

struct Known {
    float3 offset;
    float time;

    __device__ float along_edge(float slowness) const { return time + slowness * length(offset); }
};

__device__ inline float through_triangle(Known a, Known b, float slowness) {
    float3 rim = b.offset - a.offset;
    float span = length(rim), cosine = (b.time - a.time) / (slowness * span);
    if (fabsf(cosine) < 1.0f) {
        float sine = sqrtf(1.0f - cosine * cosine);
        float foot = -dot(a.offset, rim) / span, height = length(cross(a.offset, rim)) / span;
        float crossing = foot - height * cosine / sine;
        if (crossing >= 0.0f && crossing <= span) return a.time + slowness * (foot * cosine + height * sine);
    }
    return fminf(a.along_edge(slowness), b.along_edge(slowness));
}

extern "C" __global__ void __launch_bounds__(256)
eikonal(const float3 *__restrict__ points, const int *__restrict__ starts, const int2 *__restrict__ rims,
        const float *__restrict__ slownesses, const float *__restrict__ old, int n, float *__restrict__ times) {
    int vertex = global_index();
    if (vertex >= n) return;
    float3 here = points[vertex];
    float slowness = slownesses[vertex], best = old[vertex];
    for (int k = starts[vertex], end = starts[vertex + 1]; k < end; k++) {
        int2 rim = rims[k];
        Known a = {{}, old[rim.x]}, b = {{}, old[rim.y]};
        bool has_a = isfinite(a.time), has_b = isfinite(b.time);
        if (has_a) a.offset = points[rim.x] - here;
        if (has_b) b.offset = points[rim.y] - here;
        if (has_a && has_b) best = fminf(best, through_triangle(a, b, slowness));
        else if (has_a || has_b) best = fminf(best, Known(has_a ? a : b).along_edge(slowness));
    }
    times[vertex] = best;
}
