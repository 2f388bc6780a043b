/* What the unwinder must know of each CPU: its registers, and the instructions that make frames. */
#ifndef SONDE_UNWIND_CPU_H
#define SONDE_UNWIND_CPU_H

#include "base/bytes.h"
#include "symbols/elf.h"

/* The integer registers of every CPU here have DWARF numbers below this. */
enum {
    SONDE_REGISTER_COUNT = 33
};

enum sonde_effect {
    SONDE_CALLS = 1 << 0,
    SONDE_RETURNS = 1 << 1,
    SONDE_JUMPS = 1 << 2,    /* always */
    SONDE_BRANCHES = 1 << 3, /* on a condition, or through a register */
    SONDE_MOVES_SP = 1 << 4, /* by an amount that is not known */
    SONDE_SAVES_FP = 1 << 5,
    SONDE_SETS_FP = 1 << 6,
    SONDE_RESTORES_FP = 1 << 7,
    SONDE_SAVES_LINK = 1 << 8,
    SONDE_RESTORES_LINK = 1 << 9,
};

struct sonde_decoded {
    unsigned effects;
    int64_t stack_change; /* a constant that it adds to the stack pointer */
    int64_t distance;     /* to the target of a jump or a direct call */
    /* From the stack pointer afterwards: where it saves each register, or points the frame's. */
    int64_t frame_offset, link_offset;
};

struct sonde_cpu {
    uint16_t machine;
    uint8_t word_size;
    uint8_t stack_pointer, frame_pointer, return_register; /* DWARF numbers */
    int8_t frame_record; /* words from the frame pointer to its saved value; the return follows */
    /* Steps over one instruction. NULL on x86, whose calls push the return address; all the
     * others have a link register. */
    struct sonde_decoded (*decode)(struct sonde_bytes *code);
};

/* NULL for a CPU that cannot be unwound. */
const struct sonde_cpu *sonde_cpu_of(const struct sonde_elf *elf);

static inline bool sonde_cpu_has_link_register(const struct sonde_cpu *cpu)
{
    return cpu->decode != NULL;
}

/* The low `bits` (1 to 64) of a value, as a signed number. */
static inline int64_t sonde_sign_extend(uint64_t value, unsigned bits)
{
    unsigned unused = -bits % 64;
    return (int64_t)(value << unused) >> unused;
}

static inline int64_t sonde_bytes_signed(struct sonde_bytes *bytes, unsigned size)
{
    return sonde_sign_extend(sonde_bytes_integer(bytes, size), 8 * size);
}

/* Wraps a value as the CPU's registers would. */
static inline uint64_t sonde_cpu_word(const struct sonde_cpu *cpu, uint64_t value)
{
    return cpu->word_size == 4 ? (uint32_t)value : value;
}

/* On Arm, bit 0 of a return address only says "Thumb". */
static inline uint64_t sonde_cpu_code_address(const struct sonde_cpu *cpu, uint64_t value)
{
    return cpu && cpu->machine == SONDE_ELF_ARM ? value & ~(uint64_t)1 : value;
}

#endif
