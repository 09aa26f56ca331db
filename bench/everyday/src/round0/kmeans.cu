#include "../common.cuh"

constexpr int THREADS = 256;

extern "C" __global__ void __launch_bounds__(THREADS)
kmeans(const float *__restrict__ points, const float *__restrict__ centres, int dimensions, int k,
       int n, int *__restrict__ labels) {
    extern __shared__ __align__(16) float staged[];
    for (int i = threadIdx.x; i < k * dimensions; i += THREADS) staged[i] = centres[i];
    __syncthreads();

    int i = global_index();
    if (i >= n) return;
    const float *point = points + i * dimensions;
    int nearest = 0;
    float least = INFINITY;
    for (int index = 0; index < k; index++) {
        float distance = 0.0f;
        const float *centre = staged + index * dimensions;
        if (dimensions % 4 == 0) {
            for (int d = 0; d < dimensions / 4; d++) {
                float4 a = ((const float4 *)point)[d], b = ((const float4 *)centre)[d];
                float gaps[] = {a.x - b.x, a.y - b.y, a.z - b.z, a.w - b.w};
                for (float gap : gaps) distance += gap * gap;
            }
        } else {
            for (int d = 0; d < dimensions; d++) {
                float gap = point[d] - centre[d];
                distance += gap * gap;
            }
        }
        if (distance < least) {
            nearest = index;
            least = distance;
        }
    }
    labels[i] = nearest;
}
