#include "../common.cuh"

constexpr uint64_t A_FILE = 0x0101010101010101, THIRD_RANK = 0xff << 16;

enum Piece { PAWN, KNIGHT, BISHOP, ROOK, QUEEN, KING };

struct __align__(16) Reach {
    uint64_t straight[4], diagonal[4], knight, king;
};

__device__ inline uint64_t bit(int square) { return uint64_t(1) << square; }
__device__ inline int lowest(uint64_t set) { return __ffsll(set) - 1; }

__device__ inline uint64_t slide(const uint64_t (&rays)[4], uint64_t occupied) {
    auto up = [=](uint64_t ray) { return ray & ((ray & occupied) ^ ((ray & occupied) - 1)); };
    auto down = [=](uint64_t ray) { return ray & (~uint64_t(0) << (63 - __clzll((ray & occupied) | 1))); };
    return up(rays[0]) | up(rays[1]) | down(rays[2]) | down(rays[3]);
}

__device__ inline uint64_t pawn_captures(uint64_t pawn) { return (pawn & ~A_FILE) << 7 | (pawn << 9 & ~A_FILE); }

struct __align__(16) Position {
    uint64_t white, black, pieces[6];

    __device__ uint64_t targets(int piece, int from, const Reach &reach) const {
        uint64_t occupied = white | black, reached = 0;
        if (piece == PAWN) {
            uint64_t step = bit(from) << 8 & ~occupied;
            reached = step | ((step & THIRD_RANK) << 8 & ~occupied) | (pawn_captures(bit(from)) & black);
        }
        if (piece == KNIGHT) reached = reach.knight;
        if (piece == BISHOP || piece == QUEEN) reached = slide(reach.diagonal, occupied);
        if (piece == ROOK || piece == QUEEN) reached |= slide(reach.straight, occupied);
        if (piece == KING) reached = reach.king;
        return reached & ~white;
    }

    __device__ bool is_check_after(int from, int to, int king, const Reach &reach) const {
        uint64_t occupied = ((white | black) & ~bit(from)) | bit(to);
        uint64_t attackers = (pawn_captures(bit(king)) & pieces[PAWN]) | (reach.knight & pieces[KNIGHT]) |
                             (reach.king & pieces[KING]) |
                             (slide(reach.diagonal, occupied) & (pieces[BISHOP] | pieces[QUEEN])) |
                             (slide(reach.straight, occupied) & (pieces[ROOK] | pieces[QUEEN]));
        return attackers & black & ~bit(to);
    }
};
static_assert(sizeof(Reach) == 80 && sizeof(Position) == 64);

extern "C" __global__ void __launch_bounds__(128)
chess_moves(const Reach *__restrict__ reaches, const Position *__restrict__ positions, int n,
            unsigned *__restrict__ counts) {
    int i = global_index();
    if (i >= n) return;
    Position position = positions[i];
    int home = lowest(position.white & position.pieces[KING]);
    unsigned count = 0;
#pragma unroll
    for (int piece = PAWN; piece <= KING; piece++) {
        for (uint64_t own = position.white & position.pieces[piece]; own; own &= own - 1) {
            int from = lowest(own);
            for (uint64_t targets = position.targets(piece, from, reaches[from]); targets; targets &= targets - 1) {
                int to = lowest(targets), king = piece == KING ? to : home;
                if (!position.is_check_after(from, to, king, reaches[king])) count += piece == PAWN && to >= 56 ? 4 : 1;
            }
        }
    }
    counts[i] = count;
}
