#include "../common.cuh"

constexpr int MOST_STEPS = 20;
constexpr float TOLERANCE = 1e-4f;

enum Kind : unsigned { ELLIPSE, RECTANGLE, POLYGON };

// A `float2` would be aligned to eight bytes.
struct Vector {
    float x, y;
};

__device__ inline Vector operator+(Vector a, Vector b) { return {a.x + b.x, a.y + b.y}; }
__device__ inline Vector operator-(Vector a, Vector b) { return {a.x - b.x, a.y - b.y}; }
__device__ inline Vector operator-(Vector a) { return {-a.x, -a.y}; }
__device__ inline Vector operator*(Vector a, Vector b) { return {a.x * b.x, a.y * b.y}; }
__device__ inline Vector operator*(Vector a, float b) { return {a.x * b, a.y * b}; }
__device__ inline float dot(Vector a, Vector b) { return a.x * b.x + a.y * b.y; }
__device__ inline float cross(Vector a, Vector b) { return a.x * b.y - a.y * b.x; }

struct Body {
    Vector position, heading;
    Kind kind;
    // A polygon has the bits of its first corner and of their number here.
    Vector sizes;

    __device__ Vector support(const float2 *__restrict__ corners, Vector direction) const {
        Vector local = {dot(heading, direction), cross(heading, direction)}, point = {};
        if (kind == ELLIPSE) {
            Vector stretched = sizes * local;
            point = sizes * (stretched * (1.0f / sqrtf(dot(stretched, stretched))));
        } else if (kind == RECTANGLE) {
            point = {copysignf(sizes.x, local.x), copysignf(sizes.y, local.y)};
        } else {
            float farthest = -INFINITY;
            for (int k = __float_as_int(sizes.x), end = k + __float_as_int(sizes.y); k < end; k++) {
                float2 corner = corners[k];
                float reach = corner.x * local.x + corner.y * local.y;
                if (reach >= farthest) farthest = reach, point = {corner.x, corner.y};
            }
        }
        return position + Vector{heading.x * point.x - heading.y * point.y, heading.y * point.x + heading.x * point.y};
    }
};
static_assert(sizeof(Body) == 28);

__device__ inline Vector nearest_to_origin(Vector from, Vector to) {
    Vector edge = to - from;
    float along = -dot(from, edge), squared = dot(edge, edge);
    return along <= 0.0f ? from : along >= squared ? to : from + edge * (along / squared);
}

__device__ inline float gap(Body first, Body second, const float2 *__restrict__ corners) {
    auto support = [&](Vector towards) { return first.support(corners, towards) - second.support(corners, -towards); };
    Vector nearest = support({1.0f, 0.0f}), a = nearest, b = nearest;
    for (int step = 0; step < MOST_STEPS; step++) {
        float squared = dot(nearest, nearest);
        if (squared < TOLERANCE * TOLERANCE) return 0.0f;
        Vector c = support(-nearest);
        if (squared - dot(nearest, c) <= TOLERANCE * squared) break;
        float ab = cross(a, b), bc = cross(b, c), ca = cross(c, a);
        if ((ab > 0.0f && bc > 0.0f && ca > 0.0f) || (ab < 0.0f && bc < 0.0f && ca < 0.0f)) return 0.0f;
        Vector with_a = nearest_to_origin(a, c), with_b = nearest_to_origin(b, c);
        if (dot(with_a, with_a) < dot(with_b, with_b)) b = c, nearest = with_a;
        else a = c, nearest = with_b;
    }
    return sqrtf(dot(nearest, nearest));
}

extern "C" __global__ void __launch_bounds__(128)
convex_distance(const Body *__restrict__ bodies, const float2 *__restrict__ corners, const int2 *__restrict__ pairs,
                int n, float *__restrict__ gaps) {
    int i = global_index();
    if (i >= n) return;
    int2 pair = pairs[i];
    gaps[i] = gap(bodies[pair.x], bodies[pair.y], corners);
}
