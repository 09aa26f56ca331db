#include "../common.cuh"

struct Summary {
    unsigned strings, numbers, deepest;
};

enum State { BETWEEN, NUMBER, TEXT, ESCAPE };

__device__ Summary scan(const uint8_t *__restrict__ text, int at, int end) {
    Summary summary = {};
    State state = BETWEEN;
    unsigned open = 0, depth = 0;
    for (; at < end; at++) {
        int byte = text[at];
        bool is_digit = byte >= '0' && byte <= '9';
        if (state == TEXT) {
            state = byte == '"' ? BETWEEN : byte == '\\' ? ESCAPE : TEXT;
        } else if (state == ESCAPE) {
            state = TEXT;
        } else if (state == NUMBER && (is_digit || byte == '.' || byte == 'e')) {
            state = NUMBER;
        } else if (is_digit || byte == '-') {
            summary.numbers++;
            state = NUMBER;
        } else if (byte == '"') {
            summary.strings++;
            state = TEXT;
        } else if (byte == '{' || byte == '[') {
            open = open << 1 | (byte == '{');
            summary.deepest = max(summary.deepest, ++depth);
            state = BETWEEN;
        } else if ((byte == '}' || byte == ']') && depth > 0 && (open & 1) == (byte == '}')) {
            open >>= 1;
            depth--;
            state = BETWEEN;
        } else if (byte == ',' || byte == ':' || byte == ' ' || (byte >= 'a' && byte <= 'z')) {
            state = BETWEEN;
        } else {
            return {};
        }
    }
    return depth == 0 && state == BETWEEN ? summary : Summary{};
}

extern "C" __global__ void __launch_bounds__(128)
json_scan(const uint8_t *__restrict__ text, const int *__restrict__ starts, int n,
          Summary *__restrict__ summaries) {
    int i = global_index();
    if (i < n) summaries[i] = scan(text, starts[i], starts[i + 1]);
}
