#include "../common.cuh"

constexpr int THREADS = 256;

extern "C" __global__ void __launch_bounds__(THREADS)
layernorm(const float *__restrict__ x, const float *__restrict__ gain,
          const float *__restrict__ bias, int width, float epsilon, float *__restrict__ y) {
    int own = threadIdx.x;
    x += (size_t)blockIdx.x * width;
    y += (size_t)blockIdx.x * width;

    float sum = 0.0f;
    for (int column = own; column < width; column += THREADS) sum += x[column];
    float mean = block_sum<THREADS>(sum) / width;

    float squares = 0.0f;
    for (int column = own; column < width; column += THREADS) {
        float deviation = x[column] - mean;
        squares += deviation * deviation;
    }
    float scale = 1.0f / sqrtf(block_sum<THREADS>(squares) / width + epsilon);

    for (int column = own; column < width; column += THREADS)
        y[column] = (x[column] - mean) * scale * gain[column] + bias[column];
}
