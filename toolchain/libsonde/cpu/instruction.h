/* What an instruction does, in terms that are the same on every CPU. The decoders know just enough
 * instructions to follow prologues, epilogues and the code around traps. */
#ifndef SONDE_CPU_INSTRUCTION_H
#define SONDE_CPU_INSTRUCTION_H

#include "base/bytes.h"

enum {
    /* The integer registers of every CPU here have DWARF numbers below this. */
    SONDE_REGISTER_COUNT = 33,
    SONDE_MOST_SPECIAL_REGISTERS = 6,
    SONDE_MOST_MOVES = 21 /* Arm's return from a trap, with a list of all registers */
};

/* The numbers that follow those of the integer registers. */
enum {
    SONDE_FIRST_SPECIAL = SONDE_REGISTER_COUNT, /* the descriptor's special registers */
    SONDE_TRAP_PC = SONDE_FIRST_SPECIAL + SONDE_MOST_SPECIAL_REGISTERS, /* where a trap returns */
    SONDE_TRAP_SELECTOR, /* x86: the code segment that it returns to */
    SONDE_TEMPORARY,
    /* These can only be read. */
    SONDE_UNKNOWN,
    SONDE_ZERO,
    SONDE_INSTRUCTION_ADDRESS,
    SONDE_INSTRUCTION_PAGE
};

enum sonde_move_kind {
    SONDE_MOVE_ADDS,  /* register = base + offset */
    SONDE_MOVE_LOADS, /* register = the word at base + offset */
    SONDE_MOVE_STORES /* the word at base + offset = register */
};

struct sonde_move {
    uint8_t kind, number, base;
    int64_t offset;
};

enum sonde_effect {
    SONDE_CALLS = 1 << 0,
    SONDE_RETURNS = 1 << 1,
    SONDE_RETURNS_FROM_TRAP = 1 << 2,
    SONDE_JUMPS = 1 << 3,       /* always, and directly */
    SONDE_BRANCHES = 1 << 4,    /* on a condition */
    SONDE_GOES_ASTRAY = 1 << 5, /* it jumps through a register, or is no instruction */
    SONDE_IS_PADDING = 1 << 6,
    /* These follow from its moves. */
    SONDE_MOVES_SP = 1 << 7, /* by an amount that is not known */
    SONDE_SAVES_FP = 1 << 8,
    SONDE_SETS_FP = 1 << 9,
    SONDE_RESTORES_FP = 1 << 10,
    SONDE_SAVES_LINK = 1 << 11,
    SONDE_RESTORES_LINK = 1 << 12,
    SONDE_WRITES_SPECIAL = 1 << 13,

    SONDE_NEVER_GOES_ON = SONDE_RETURNS | SONDE_RETURNS_FROM_TRAP | SONDE_JUMPS | SONDE_GOES_ASTRAY
};

struct sonde_decoded {
    unsigned effects;
    int64_t distance; /* from its start to the target of a direct jump, branch or call; or 0 */
    struct sonde_move through; /* riscv: the base and offset of an indirect call or jump */
    struct sonde_move moves[SONDE_MOST_MOVES]; /* in order */
    unsigned move_count;
    /* These too follow from its moves. */
    int64_t stack_change; /* a constant that it adds to the stack pointer */
    /* From the stack pointer afterwards: where it saves each register, or points the frame's. */
    int64_t frame_offset, link_offset;
};

/* riscv calls what is far away in two steps. The distance from the second; 0 for any other pair. */
static inline int64_t sonde_far_call_distance(const struct sonde_decoded *first,
                                              const struct sonde_decoded *second)
{
    struct sonde_move upper = first->moves[0];
    return upper.base == SONDE_INSTRUCTION_ADDRESS && upper.kind == SONDE_MOVE_ADDS &&
                   second->through.base && upper.number == second->through.base
               ? upper.offset - 4 + second->through.offset
               : 0;
}

#endif
