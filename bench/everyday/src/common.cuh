// What several twins use.
#include <cstdint>

__device__ inline int global_index() { return blockIdx.x * blockDim.x + threadIdx.x; }

template <typename T> __device__ inline void exchange(T &a, T &b) {
    T held = a;
    a = b;
    b = held;
}

__device__ inline float3 operator+(float3 a, float3 b) { return {a.x + b.x, a.y + b.y, a.z + b.z}; }
__device__ inline float3 operator-(float3 a, float3 b) { return {a.x - b.x, a.y - b.y, a.z - b.z}; }
__device__ inline float3 operator*(float3 a, float3 b) { return {a.x * b.x, a.y * b.y, a.z * b.z}; }
__device__ inline float3 operator*(float3 a, float b) { return {a.x * b, a.y * b, a.z * b}; }
__device__ inline float dot(float3 a, float3 b) { return a.x * b.x + a.y * b.y + a.z * b.z; }
__device__ inline float length(float3 a) { return sqrtf(dot(a, a)); }
__device__ inline float3 normalize(float3 a) { return a * (1.0f / length(a)); }
__device__ inline float3 cross(float3 a, float3 b) {
    return {a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x};
}

// Every lane gets the sum.
template <typename T> __device__ inline T warp_sum(T value) {
#pragma unroll
    for (int mask = 16; mask > 0; mask /= 2) value += __shfl_xor_sync(~0u, value, mask);
    return value;
}

#if __CUDA_ARCH__ >= 800
__device__ inline unsigned warp_sum(unsigned value) { return __reduce_add_sync(~0u, value); }
__device__ inline int warp_sum(int value) { return __reduce_add_sync(~0u, value); }
#endif

// Every lane gets the least value.
__device__ inline unsigned warp_min(unsigned value) {
#if __CUDA_ARCH__ >= 800
    return __reduce_min_sync(~0u, value);
#else
    for (int mask = 16; mask > 0; mask /= 2) value = min(value, __shfl_xor_sync(~0u, value, mask));
    return value;
#endif
}

// Every thread of a block of THREADS gets the sum.
template <int THREADS, typename T> __device__ inline T block_sum(T value) {
    __shared__ T totals[THREADS / 32];
    value = warp_sum(value);
    if (threadIdx.x % 32 == 0) totals[threadIdx.x / 32] = value;
    __syncthreads();
    T total = totals[0];
#pragma unroll
    for (int warp = 1; warp < THREADS / 32; warp++) total += totals[warp];
    __syncthreads();
    return total;
}
