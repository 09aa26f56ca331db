#include "../common.cuh"

constexpr int TILE = 16;

enum Kind : unsigned { EDGE, SOLID, RADIAL };
enum Rule : unsigned { NON_ZERO, EVEN_ODD };

// A `float2` would move the fields, as it is aligned to eight bytes.
struct Point {
    float x, y;
};
struct Edge {
    Point from, to;
};
// A solid fill has only the first colour, and no centre.
struct Fill {
    Rule rule;
    uchar4 colours[2];
    Point centre;
};
struct __align__(8) Command {
    Kind kind;
    union {
        Edge edge;
        Fill fill;
    };
};
static_assert(sizeof(Command) == 24);

__device__ inline float area(Point from, Point to) {
    float start = __saturatef(from.y), end = __saturatef(to.y);
    if (start == end) return 0.0f;
    float slope = (to.x - from.x) / (to.y - from.y);
    float a = from.x + (start - from.y) * slope, b = from.x + (end - from.y) * slope;
    float left = fminf(a, b), right = fmaxf(a, b), share;
    if (right <= 0.0f) {
        share = 1.0f;
    } else if (left >= 1.0f) {
        share = 0.0f;
    } else if (left == right) {
        share = 1.0f - left;
    } else {
        float enters = fmaxf(left, 0.0f), leaves = fminf(right, 1.0f);
        share = (enters - left + (leaves - enters) * (1.0f - 0.5f * (enters + leaves))) / (right - left);
    }
    return share * (end - start);
}

__device__ inline float unit(uint8_t byte) { return byte * (1.0f / 255.0f); }
__device__ inline float3 unpack(uchar4 colour) { return {unit(colour.x), unit(colour.y), unit(colour.z)}; }
template <typename T> __device__ inline T mix(T from, T to, float share) { return from + (to - from) * share; }

extern "C" __global__ void __launch_bounds__(TILE * TILE)
vector_fill(const Command *__restrict__ commands, const int *__restrict__ starts, int width, int height,
            float3 *__restrict__ image) {
    int x = blockIdx.x * TILE + threadIdx.x, y = blockIdx.y * TILE + threadIdx.y;
    if (x >= width || y >= height) return;
    int tile = blockIdx.y * gridDim.x + blockIdx.x;
    Point pixel = {float(threadIdx.x), float(threadIdx.y)};
    auto relative = [=](Point point) { return Point{point.x - pixel.x, point.y - pixel.y}; };
    float3 painted = {1.0f, 1.0f, 1.0f};
    float winding = 0.0f;
    for (int k = starts[tile], end = starts[tile + 1]; k < end; k++) {
        const Command &command = commands[k];
        if (command.kind == EDGE) {
            winding += area(relative(command.edge.from), relative(command.edge.to));
            continue;
        }
        uchar4 inner = command.fill.colours[0];
        float3 colour = unpack(inner);
        float opacity = unit(inner.w);
        if (command.kind == RADIAL) {
            uchar4 outer = command.fill.colours[1];
            Point centre = relative(command.fill.centre);
            float share = fminf(sqrtf(centre.x * centre.x + centre.y * centre.y) / TILE, 1.0f);
            colour = mix(colour, unpack(outer), share);
            opacity = mix(opacity, unit(outer.w), share);
        }
        float coverage = command.fill.rule == NON_ZERO ? fminf(fabsf(winding), 1.0f)
                                                       : fabsf(winding - 2.0f * rintf(0.5f * winding));
        painted = mix(painted, colour, opacity * coverage);
        winding = 0.0f;
    }
    image[y * width + x] = painted;
}
