#include "../common.cuh"

constexpr int DAY = 86400, CYCLE = 146097, DAYS_TO_EPOCH = 719468;

struct __align__(8) Civil {
    int16_t year;
    uint8_t month, day, weekday, hour, minute, second;
};

// The quotient rounds down, so the remainder is never negative.
template <int DIVISOR, typename T> __device__ inline int divide(T value, unsigned &remainder) {
    T quotient = value / DIVISOR;
    int left = value - quotient * DIVISOR;
    remainder = left < 0 ? left + DIVISOR : left;
    return quotient - (left < 0);
}

extern "C" __global__ void __launch_bounds__(256)
time_zones(const int *__restrict__ starts, const int64_t *__restrict__ changes, const int *__restrict__ offsets,
           const int64_t *__restrict__ instants, const uint16_t *__restrict__ places, int n, Civil *__restrict__ times) {
    int i = global_index();
    if (i >= n) return;
    int64_t instant = instants[i];
    int zone = places[i], start = starts[zone], passed = start;
    for (int end = starts[zone + 1]; passed < end;) {
        int middle = (passed + end) >> 1;
        if (changes[middle] <= instant) passed = middle + 1;
        else end = middle;
    }
    unsigned seconds, in_century, weekday;
    int days = divide<DAY>(instant + offsets[max(passed - 1, start)], seconds);
    int century = divide<CYCLE>(4 * (days + DAYS_TO_EPOCH) + 3, in_century);
    divide<7>(days + 3, weekday);
    in_century |= 3;
    unsigned fifths = 5 * (in_century % 1461 / 4) + 2, month = fifths / 153;
    Civil time;
    time.year = 100 * century + int(in_century / 1461) + (month >= 10);
    time.month = month < 10 ? month + 3 : month - 9;
    time.day = fifths % 153 / 5 + 1;
    time.weekday = weekday;
    time.hour = seconds / 3600;
    time.minute = seconds / 60 % 60;
    time.second = seconds % 60;
    times[i] = time;
}
