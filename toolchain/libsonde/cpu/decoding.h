/* What the decoders are built from. */
#ifndef SONDE_CPU_DECODING_H
#define SONDE_CPU_DECODING_H

#include "cpu/cpu.h"

/* The mask of the registers from `low` to `high`. */
#define REGISTER_RANGE(low, high) ((UINT64_C(2) << (high)) - (UINT64_C(1) << (low)))

static inline uint32_t bits(uint32_t code, unsigned high, unsigned low)
{
    return code >> low & ((1u << (high - low + 1)) - 1);
}

static inline void move(struct sonde_decoded *decoded, enum sonde_move_kind kind, unsigned number,
                        unsigned base, int64_t offset)
{
    if (kind == SONDE_MOVE_STORES || number < SONDE_UNKNOWN)
        decoded->moves[decoded->move_count++] = (struct sonde_move){kind, number, base, offset};
}

static inline void add(struct sonde_decoded *decoded, unsigned number, unsigned base,
                       int64_t offset)
{
    move(decoded, SONDE_MOVE_ADDS, number, base, offset);
}

static inline void transfer(struct sonde_decoded *decoded, bool is_load, unsigned number,
                            unsigned base, int64_t offset)
{
    move(decoded, is_load ? SONDE_MOVE_LOADS : SONDE_MOVE_STORES, number, base, offset);
}

static inline void clobber(struct sonde_decoded *decoded, unsigned number)
{
    add(decoded, number, SONDE_UNKNOWN, 0);
}

/* A call, jump or branch whose distance is a signed number of `width` bits. */
static inline void go(struct sonde_decoded *decoded, enum sonde_effect effect, uint64_t distance,
                      unsigned width)
{
    decoded->effects = effect;
    decoded->distance = sonde_sign_extend(distance, width);
}

static inline void return_from_trap(struct sonde_decoded *decoded, unsigned base, int64_t offset)
{
    decoded->effects = SONDE_RETURNS_FROM_TRAP;
    add(decoded, SONDE_TRAP_PC, base, offset);
}

#endif
