#include "../common.cuh"

constexpr int PRICES = 16;

enum Kind : uint8_t { LIMIT, IMMEDIATE, CANCEL };
enum Side : uint8_t { BUY, SELL };

struct __align__(4) Order {
    Kind kind;
    Side side;
    uint8_t price, size;
};

// Returns whether the order is filled.
__device__ inline bool trade(unsigned &resting, int price, unsigned &left, uint2 &total) {
    unsigned traded = min(left, resting);
    resting -= traded;
    total.x += traded;
    total.y += traded * price;
    left -= traded;
    return left == 0;
}

extern "C" __global__ void __launch_bounds__(128)
order_book(const Order *__restrict__ orders, int count, int markets, uint2 *__restrict__ totals) {
    int market = global_index();
    if (market >= markets) return;
    unsigned book[2][PRICES] = {};
    uint2 total = {};
    for (int i = market; i < count; i += markets) {
        Order order = orders[i];
        unsigned left = order.size, &own = book[order.side][order.price];
        if (order.kind == CANCEL) {
            own -= min(own, left);
            continue;
        }
        if (order.side == BUY) {
            for (int price = 0; price <= order.price; price++)
                if (trade(book[SELL][price], price, left, total)) break;
        } else {
            for (int price = PRICES - 1; price >= order.price; price--)
                if (trade(book[BUY][price], price, left, total)) break;
        }
        if (order.kind == LIMIT) own += left;
    }
    totals[market] = total;
}
