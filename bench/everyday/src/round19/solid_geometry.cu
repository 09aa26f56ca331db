#include "../common.cuh"

constexpr int SIDE = 64, MAX_SOLIDS = 7, MAX_DEPTH = 4;

enum Kind { BALL, BLOCK, UNION, INTERSECTION, DIFFERENCE };

struct Node {
    Kind kind;
    union {
        struct {
            float3 centre;
            float radius;
        } ball;
        struct {
            float3 low, high;
        } block;
    };
};

struct Crossings {
    float distances[2 * MAX_SOLIDS];
    int len;
};

__device__ inline void set_span(Crossings &crossings, float enter, float leave) {
    crossings.distances[0] = enter;
    crossings.distances[1] = leave;
    crossings.len = enter < leave ? 2 : 0;
}

// The result replaces the left operand.
__device__ inline void combine(Crossings &left, const Crossings &right, Kind kind) {
    float combined[2 * MAX_SOLIDS];
    int len = 0, left_len = left.len, right_len = right.len;
    for (int i = 0, j = 0; i < left_len || j < right_len;) {
        float own = i < left_len ? left.distances[i] : INFINITY;
        float others = j < right_len ? right.distances[j] : INFINITY;
        if (own <= others) i++;
        else j++;
        int inside = kind == UNION ? i | j : kind == INTERSECTION ? i & j : i & ~j;
        if ((inside ^ len) & 1) combined[len++] = fminf(own, others);
    }
    for (int k = 0; k < len; k++) left.distances[k] = combined[k];
    left.len = len;
}

extern "C" __global__ void solid_geometry(const Node *__restrict__ nodes, const int *__restrict__ starts, int n,
                                          float2 *__restrict__ pixels) {
    int pixel = global_index();
    if (pixel >= n) return;
    float x = (pixel % SIDE + 0.5f) / SIDE - 0.5f, y = (pixel / SIDE % SIDE + 0.5f) / SIDE - 0.5f;
    float3 eye = {0, 0, -4}, direction = normalize({x, y, 2});
    float3 slopes = {1.0f / direction.x, 1.0f / direction.y, 1.0f / direction.z};
    Crossings stack[MAX_DEPTH];
    int depth = 0, part = pixel / (SIDE * SIDE);
    for (int k = starts[part], end = starts[part + 1]; k < end; k++) {
        const Node &node = nodes[k];
        if (node.kind == BALL) {
            float3 offset = node.ball.centre - eye;
            float middle = dot(offset, direction);
            float3 miss = offset - direction * middle;
            float half = sqrtf(fmaxf(node.ball.radius * node.ball.radius - dot(miss, miss), 0.0f));
            set_span(stack[depth++], middle - half, middle + half);
        } else if (node.kind == BLOCK) {
            float3 a = (node.block.low - eye) * slopes, b = (node.block.high - eye) * slopes;
            set_span(stack[depth++], fmaxf(fmaxf(fminf(a.x, b.x), fminf(a.y, b.y)), fminf(a.z, b.z)),
                     fminf(fminf(fmaxf(a.x, b.x), fmaxf(a.y, b.y)), fmaxf(a.z, b.z)));
        } else {
            depth--;
            combine(stack[depth - 1], stack[depth], node.kind);
        }
    }
    const Crossings &whole = stack[0];
    float thickness = 0;
    for (int k = 0; k < whole.len; k += 2) thickness += whole.distances[k + 1] - whole.distances[k];
    pixels[pixel] = {whole.len > 0 ? whole.distances[0] : 0.0f, thickness};
}
