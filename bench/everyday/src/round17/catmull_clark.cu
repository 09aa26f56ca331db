#include "../common.cuh"

struct __align__(16) HalfEdge {
    int origin, next, opposite;
    float sharpness;
};

__device__ inline float3 operator/(float3 a, float b) { return {a.x / b, a.y / b, a.z / b}; }

extern "C" __global__ void __launch_bounds__(256)
catmull_clark(const float3 *__restrict__ points, const HalfEdge *__restrict__ edges, const int *__restrict__ outgoing,
              int n, float3 *__restrict__ moved) {
    int vertex = global_index();
    if (vertex >= n) return;
    int first = outgoing[vertex], spoke = first, valence = 0, creases = 0;
    float3 ring = {}, crease_ends = {};
    float sharpness = 0.0f;
    do {
        HalfEdge edge = edges[spoke], opposite = edges[edge.opposite];
        float3 neighbour = points[opposite.origin], sum = points[edge.origin];
        int corners = 1;
        for (int side = edge.next; side != spoke; corners++) {
            HalfEdge along = edges[side];
            sum = sum + points[along.origin];
            side = along.next;
        }
        ring = ring + (neighbour + sum / corners);
        valence++;
        if (edge.sharpness > 0.0f) {
            crease_ends = crease_ends + neighbour;
            creases++;
            sharpness += edge.sharpness;
        }
        spoke = opposite.next;
    } while (spoke != first);
    float3 point = points[edges[first].origin];
    float3 result = (point * (valence - 2.0f) + ring / valence) / valence;
    if (creases >= 2) {
        float3 sharp = creases == 2 ? point * 0.75f + crease_ends * 0.125f : point;
        float share = fminf(sharpness / creases, 1.0f);
        result = result * (1.0f - share) + sharp * share;
    }
    moved[vertex] = result;
}
