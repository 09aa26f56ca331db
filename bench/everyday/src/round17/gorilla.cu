#include "../common.cuh"

constexpr int SAMPLES = 120;

struct Reader {
    const uint64_t *__restrict__ words;
    unsigned position;

    __device__ uint64_t bits(unsigned count) {
        unsigned word = position / 64, offset = position % 64;
        uint64_t bits = words[word] >> offset;
        if (offset + count > 64) bits |= words[word + 1] << (64 - offset);
        position += count;
        return bits & (~0ull >> (64 - count));
    }
    __device__ bool flag() { return bits(1); }
};

extern "C" __global__ void __launch_bounds__(128)
gorilla(const uint64_t *__restrict__ words, const int *__restrict__ starts, int n, double3 *__restrict__ summaries) {
    int chunk = global_index();
    if (chunk >= n) return;
    Reader reader = {words + starts[chunk], 0};
    int interval = 0, shift = 0, width = 64;
    uint64_t bits = 0;
    double least = __longlong_as_double(0x7ffll << 52), greatest = -least, integral = 0.0;
    for (int sample = 0; sample < SAMPLES; sample++) {
        if (reader.flag()) {
            int count = !reader.flag() ? 7 : !reader.flag() ? 12 : 20;
            interval += (int)reader.bits(count) - (1 << (count - 1));
        }
        if (reader.flag()) {
            if (reader.flag()) {
                shift = reader.bits(6);
                width = reader.bits(6) + 1;
            }
            bits ^= reader.bits(width) << shift;
        }
        double value = __longlong_as_double(bits);
        least = fmin(least, value);
        greatest = fmax(greatest, value);
        integral += interval * value;
    }
    summaries[chunk] = {least, greatest, integral};
}
