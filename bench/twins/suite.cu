// The twins of bench/src/suite: the same algorithms and launch shapes, with no checks.

#define KERNEL(THREADS) extern "C" __global__ void __launch_bounds__(THREADS)
#define IN(T) const T *__restrict__
#define OUT(T) T *__restrict__

constexpr unsigned ALL = 0xffffffff;

__device__ __forceinline__ unsigned global_index() { return blockIdx.x * 256 + threadIdx.x; }

KERNEL(256) saxpy(size_t len, IN(float) x, OUT(float) y) {
    const unsigned i = global_index();
    if (i < len) y[i] += 2.0f * x[i];
}

KERNEL(256) spmv(size_t rows, IN(unsigned) starts, IN(unsigned) columns, IN(float) values, IN(float) x, OUT(float) y) {
    const unsigned row = global_index();
    if (row >= rows) return;
    float sum = 0;
    for (unsigned at = starts[row], end = starts[row + 1]; at < end; at++) sum += values[at] * x[columns[at]];
    y[row] = sum;
}

__device__ __forceinline__ float normal_below(float x) {
    const float t = 1.0f / (1.0f + 0.2316419f * fabsf(x));
    const float series = t * (0.31938153f + t * (-0.35656378f + t * (1.7814779f + t * (-1.8212559f + t * 1.3302745f))));
    const float tail = 0.3989423f * expf(-0.5f * x * x) * series;
    return x > 0 ? 1.0f - tail : tail;
}

KERNEL(256) black_scholes(size_t len, IN(float) spots, IN(float) strikes, IN(float) all_years, OUT(float) calls) {
    constexpr float RATE = 0.02f, VOLATILITY = 0.3f;
    const unsigned i = global_index();
    if (i >= len) return;
    const float spot = spots[i], strike = strikes[i], years = all_years[i], spread = VOLATILITY * sqrtf(years);
    const float upper = (logf(spot / strike) + (RATE + 0.5f * VOLATILITY * VOLATILITY) * years) / spread;
    calls[i] = spot * normal_below(upper) - strike * expf(-RATE * years) * normal_below(upper - spread);
}

// Each use has its own cells, so no second barrier is needed.
template <typename Combine> __device__ __forceinline__ float block_reduce(float value, Combine combine) {
    __shared__ float totals[8];
#pragma unroll
    for (int mask = 16; mask > 0; mask /= 2) value = combine(value, __shfl_xor_sync(ALL, value, mask));
    if (threadIdx.x % 32 == 0) totals[threadIdx.x / 32] = value;
    __syncthreads();
    value = totals[0];
#pragma unroll
    for (int warp = 1; warp < 8; warp++) value = combine(value, totals[warp]);
    return value;
}

KERNEL(256) sum(size_t len, IN(float4) values, OUT(float) total) {
    float own = 0;
#pragma unroll 4
    for (unsigned i = global_index(); i < (unsigned)len; i += gridDim.x * 256) {
        const float4 packet = values[i];
        own += packet.x + packet.y + packet.z + packet.w;
    }
    own = block_reduce(own, [](float a, float b) { return a + b; });
    if (threadIdx.x == 0) atomicAdd(total, own);
}

KERNEL(256) scan(size_t, IN(uint4) values, OUT(uint4) sums) {
    __shared__ unsigned totals[8];
    const unsigned lane = threadIdx.x % 32, warp = threadIdx.x / 32;
    const uint4 own = values[global_index()];
    const unsigned total = own.x + own.y + own.z + own.w;
    unsigned sum = total;
#pragma unroll
    for (unsigned distance = 1; distance < 32; distance *= 2) {
        const unsigned earlier = __shfl_up_sync(ALL, sum, distance);
        if (lane >= distance) sum += earlier;
    }
    if (lane == 31) totals[warp] = sum;
    __syncthreads();
#pragma unroll
    for (unsigned earlier = 0; earlier < 7; earlier++) sum += earlier < warp ? totals[earlier] : 0;
    sums[global_index()] = make_uint4(sum - own.w - own.z - own.y, sum - own.w - own.z, sum - own.w, sum);
}

KERNEL(256) histogram(size_t len, IN(uint4) bytes, OUT(unsigned) counts) {
    __shared__ unsigned own[256];
    own[threadIdx.x] = 0;
    __syncthreads();
    for (unsigned i = global_index(); i < (unsigned)len; i += gridDim.x * 256) {
        const uint4 packet = bytes[i];
        const unsigned words[] = {packet.x, packet.y, packet.z, packet.w};
#pragma unroll
        for (int byte = 0; byte < 16; byte++) atomicAdd(&own[words[byte / 4] >> byte % 4 * 8 & 255], 1);
    }
    __syncthreads();
    atomicAdd(&counts[threadIdx.x], own[threadIdx.x]);
}

KERNEL(256) softmax(size_t, IN(float4) rows, OUT(float4) results) {
    const unsigned first = blockIdx.x * 1024 + threadIdx.x;
    float4 own[4];
    float most = -INFINITY, total = 0;
#pragma unroll
    for (int n = 0; n < 4; n++) {
        own[n] = rows[first + n * 256];
        most = fmaxf(most, fmaxf(fmaxf(own[n].x, own[n].y), fmaxf(own[n].z, own[n].w)));
    }
    most = block_reduce(most, [](float a, float b) { return fmaxf(a, b); });
#pragma unroll
    for (float4 &it : own) {
        it = make_float4(expf(it.x - most), expf(it.y - most), expf(it.z - most), expf(it.w - most));
        total += it.x + it.y + it.z + it.w;
    }
    const float scale = 1.0f / block_reduce(total, [](float a, float b) { return a + b; });
#pragma unroll
    for (int n = 0; n < 4; n++)
        results[first + n * 256] = make_float4(own[n].x * scale, own[n].y * scale, own[n].z * scale, own[n].w * scale);
}

KERNEL(128) transpose(size_t wide_side, IN(float) from, OUT(float) to) {
    __shared__ float staged[32][33];
    const unsigned side = wide_side, left = blockIdx.x * 32, top = blockIdx.y * 32;
#pragma unroll
    for (unsigned row = 0; row < 32; row += 4)
        staged[row + threadIdx.y][threadIdx.x] = from[(left + row + threadIdx.y) * side + top + threadIdx.x];
    __syncthreads();
#pragma unroll
    for (unsigned row = 0; row < 32; row += 4)
        to[(top + row + threadIdx.y) * side + left + threadIdx.x] = staged[threadIdx.x][row + threadIdx.y];
}

KERNEL(128) stencil(size_t wide_side, IN(float) from, OUT(float) to) {
    const unsigned side = wide_side, x = blockIdx.x * 32 + threadIdx.x, y = blockIdx.y * 4 + threadIdx.y;
    const auto before = [=](unsigned i) { return i == 0 ? side - 1 : i - 1; };
    const auto after = [=](unsigned i) { return i + 1 == side ? 0 : i + 1; };
    const auto at = [=](unsigned x, unsigned y, unsigned z) { return from[(z * side + y) * side + x]; };
    float below = at(x, y, side - 1), here = at(x, y, 0);
#pragma unroll 4
    for (unsigned z = 0; z < side; z++) {
        const float above = at(x, y, after(z));
        const float around = at(before(x), y, z) + at(after(x), y, z) + at(x, before(y), z) + at(x, after(y), z);
        to[(z * side + y) * side + x] = around + below + above - 6.0f * here;
        below = here;
        here = above;
    }
}

KERNEL(256) nbody(size_t count, IN(float4) bodies, OUT(float4) forces) {
    __shared__ float4 staged[256];
    const float4 own = bodies[global_index()];
    float4 force = {};
    for (unsigned start = 0; start < (unsigned)count; start += 256) {
        staged[threadIdx.x] = bodies[start + threadIdx.x];
        __syncthreads();
#pragma unroll 16
        for (const float4 &other : staged) {
            const float x = other.x - own.x, y = other.y - own.y, z = other.z - own.z;
            float nearness;
            // What rsqrtf is under --use_fast_math, which the other twins must not have.
            asm("rsqrt.approx.ftz.f32 %0, %1;" : "=f"(nearness) : "f"(0.01f + x * x + y * y + z * z));
            const float strength = other.w * nearness * nearness * nearness;
            force.x += x * strength, force.y += y * strength, force.z += z * strength;
        }
        __syncthreads();
    }
    forces[global_index()] = force;
}

KERNEL(256) sgemm(size_t wide_side, IN(float) a, IN(float) b, OUT(float) c) {
    __shared__ float left[16][16], right[16][16];
    const unsigned side = wide_side, row = blockIdx.y * 16 + threadIdx.y, column = blockIdx.x * 16 + threadIdx.x;
    float sum = 0;
    for (unsigned start = 0; start < side; start += 16) {
        left[threadIdx.y][threadIdx.x] = a[row * side + start + threadIdx.x];
        right[threadIdx.y][threadIdx.x] = b[(start + threadIdx.y) * side + column];
        __syncthreads();
#pragma unroll
        for (int k = 0; k < 16; k++) sum += left[threadIdx.y][k] * right[k][threadIdx.x];
        __syncthreads();
    }
    c[row * side + column] = sum;
}
