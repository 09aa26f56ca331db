// Adds a bias to each column of a matrix of bf16, and applies GELU in place. A thread takes 16 bytes.

#include <cuda_bf16.h>

__device__ float gelu(float x) {
    float tanh;
    asm("tanh.approx.f32 %0, %1;" : "=f"(tanh) : "f"(x * (0.7978845608f + 0.0356774081f * x * x)));
    return 0.5f * x * (1.0f + tanh);
}

extern "C" __global__ void __launch_bounds__(256) bias_gelu(
    uint4 *matrix,
    const float4 *__restrict__ bias,
    unsigned columns
) {
    const unsigned own = blockIdx.x * 256 + threadIdx.x, first = own % (columns / 8) * 2;
    uint4 packet = matrix[own];
    const float4 added[2] = {bias[first], bias[first + 1]};
    auto pairs = reinterpret_cast<__nv_bfloat162 *>(&packet);
    for (int i = 0; i < 4; i++) {
        const float2 x = __bfloat1622float2(pairs[i]), b = reinterpret_cast<const float2 *>(added)[i];
        pairs[i] = __floats2bfloat162_rn(gelu(x.x + b.x), gelu(x.y + b.y));
    }
    matrix[own] = packet;
}
