#include "../common.cuh"

constexpr int MOST_ENTRIES = 16, KEPT = 4;

struct __align__(16) Entry {
    int column;
    double value;
};
static_assert(sizeof(Entry) == 16);

extern "C" __global__ void __launch_bounds__(128)
sparse_product(const int *__restrict__ left_starts, const int *__restrict__ left_columns,
               const double *__restrict__ left_values, const int *__restrict__ right_starts,
               const int *__restrict__ right_columns, const double *__restrict__ right_values, int n,
               Entry *__restrict__ rows) {
    int i = global_index(), len = 0;
    if (i >= n) return;
    Entry entries[MOST_ENTRIES];
    for (int a = left_starts[i], left_end = left_starts[i + 1]; a < left_end; a++) {
        int middle = left_columns[a];
        double factor = left_values[a];
        for (int b = right_starts[middle], right_end = right_starts[middle + 1]; b < right_end; b++) {
            int column = right_columns[b], place = 0;
            double value = factor * right_values[b];
            while (place < len && entries[place].column != column) place++;
            if (place < len) entries[place].value += value;
            else entries[len++] = {column, value};
        }
    }
    // Rust's sort is also by insertion at these lengths.
    for (int k = 1; k < len; k++) {
        Entry held = entries[k];
        int place = k;
        for (; place > 0 && fabs(entries[place - 1].value) < fabs(held.value); place--)
            entries[place] = entries[place - 1];
        entries[place] = held;
    }
    Entry kept[KEPT];
    double kept_sum = 0.0;
#pragma unroll
    for (int k = 0; k < KEPT; k++) {
        kept[k] = k < len ? entries[k] : Entry{};
        kept_sum += kept[k].value;
    }
    double sum = kept_sum;
    for (int k = KEPT; k < len; k++) sum += entries[k].value;
    double scale = sum / kept_sum;
#pragma unroll
    for (int k = 0; k < KEPT; k++) rows[i * KEPT + k] = {kept[k].column, kept[k].value * scale};
}
