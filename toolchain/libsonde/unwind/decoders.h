/* The decoders of CPUs with a link register, and what they are built from. Each knows just enough
 * instructions to follow prologues and epilogues. */
#ifndef SONDE_UNWIND_DECODERS_H
#define SONDE_UNWIND_DECODERS_H

#include "unwind/cpu.h"

extern const struct sonde_cpu sonde_cpu_riscv64, sonde_cpu_riscv32, sonde_cpu_aarch64,
    sonde_cpu_thumb;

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
