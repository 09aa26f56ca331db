#include "../common.cuh"

struct __align__(16) Entry {
    int row, column;
    double value;
};

extern "C" __global__ void __launch_bounds__(256)
incomplete_lu(const int *__restrict__ row_starts, const int *__restrict__ columns, const double *__restrict__ lefts,
              const int *__restrict__ column_starts, const int *__restrict__ rows,
              const double *__restrict__ rights, const Entry *__restrict__ entries, int count,
              double *__restrict__ next) {
    int index = global_index();
    if (index >= count) return;
    Entry entry = entries[index];
    int i = row_starts[entry.row], row_end = row_starts[entry.row + 1];
    int j = column_starts[entry.column], column_end = column_starts[entry.column + 1];
    int limit = min(entry.row, entry.column);
    double value = entry.value;
    while (i < row_end && j < column_end) {
        int left = columns[i], right = rows[j];
        if (max(left, right) >= limit) break;
        if (left == right) value -= lefts[i] * rights[j];
        i += left <= right;
        j += right <= left;
    }
    next[index] = entry.row > entry.column ? value / rights[column_end - 1] : value;
}
