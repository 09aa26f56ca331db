#include "../common.cuh"

struct Node {
    float3 low;
    int first;
    float3 high;
    int count;
};
struct Triangle {
    float3 a, b, c;
};
struct Ray {
    float3 origin, direction;
};
struct Hit {
    float distance;
    int triangle;
};

extern "C" __global__ void __launch_bounds__(128)
bvh(const Node *__restrict__ nodes, const Triangle *__restrict__ triangles,
    const Ray *__restrict__ rays, int n, Hit *__restrict__ hits) {
    int i = global_index();
    if (i >= n) return;
    float3 origin = rays[i].origin, direction = rays[i].direction;
    float3 inverse = {1.0f / direction.x, 1.0f / direction.y, 1.0f / direction.z};
    Hit closest = {INFINITY, -1};
    int stack[32], depth = 1;
    stack[0] = 0;
    while (depth > 0) {
        const Node &node = nodes[stack[--depth]];
        float3 low = (node.low - origin) * inverse, high = (node.high - origin) * inverse;
        float entry = fmaxf(fmaxf(fminf(low.x, high.x), fminf(low.y, high.y)), fminf(low.z, high.z));
        float exit = fminf(fminf(fmaxf(low.x, high.x), fmaxf(low.y, high.y)), fmaxf(low.z, high.z));
        if (fmaxf(entry, 0.0f) > fminf(exit, closest.distance)) continue;
        if (node.count == 0) {
            stack[depth++] = node.first + 1;
            stack[depth++] = node.first;
            continue;
        }
        for (int index = node.first; index < node.first + node.count; index++) {
            Triangle triangle = triangles[index];
            float3 ab = triangle.b - triangle.a, ac = triangle.c - triangle.a;
            float3 p = cross(direction, ac);
            float determinant = dot(ab, p);
            if (fabsf(determinant) < 1e-9f) continue;
            float scale = 1.0f / determinant;
            float3 offset = origin - triangle.a;
            float u = dot(offset, p) * scale;
            if (u < 0.0f || u > 1.0f) continue;
            float3 q = cross(offset, ab);
            float v = dot(direction, q) * scale;
            if (v < 0.0f || u + v > 1.0f) continue;
            float distance = dot(ac, q) * scale;
            if (distance > 0.0f && distance < closest.distance) closest = {distance, index};
        }
    }
    hits[i] = closest;
}
