/* What the decoders of CPUs with a link register are built from. Each knows just enough
 * instructions to follow prologues and epilogues. */
#ifndef SONDE_CPU_DECODING_H
#define SONDE_CPU_DECODING_H

#include "cpu/cpu.h"

static inline uint32_t bits(uint32_t code, unsigned high, unsigned low)
{
    return code >> low & ((1u << (high - low + 1)) - 1);
}

static inline struct sonde_decoded effects(unsigned set)
{
    return (struct sonde_decoded){.effects = set};
}

static inline struct sonde_decoded stack_change(int64_t change)
{
    return (struct sonde_decoded){.stack_change = change};
}

static inline struct sonde_decoded jump(bool is_call, uint64_t distance, unsigned width)
{
    return (struct sonde_decoded){.effects = is_call ? SONDE_CALLS : SONDE_JUMPS,
                                  .distance = sonde_sign_extend(distance, width)};
}

#endif
