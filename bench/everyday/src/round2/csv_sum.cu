#include "../common.cuh"

__device__ bool parse(const uint8_t *__restrict__ text, int at, int end, float &value) {
    if (at == end) return false;
    float sign = 1.0f, divisor = 1.0f;
    if (text[at] == '-') sign = -1.0f, at++;
    unsigned mantissa = 0;
    bool has_point = false;
    for (; at < end; at++) {
        unsigned byte = text[at];
        if (byte >= '0' && byte <= '9') {
            mantissa = mantissa * 10 + (byte - '0');
            if (has_point) divisor *= 10.0f;
        } else if (byte == '.' && !has_point) {
            has_point = true;
        } else {
            return false;
        }
    }
    value = sign * mantissa / divisor;
    return true;
}

extern "C" __global__ void __launch_bounds__(128)
csv_sum(const uint8_t *__restrict__ text, const int *__restrict__ starts, int n,
        float *__restrict__ sums) {
    int i = global_index();
    if (i >= n) return;
    float sum = 0.0f, value;
    for (int at = starts[i], end = starts[i + 1]; at <= end;) {
        int comma = at;
        while (comma < end && text[comma] != ',') comma++;
        if (parse(text, at, comma, value)) sum += value;
        at = comma + 1;
    }
    sums[i] = sum;
}
