/* 32-bit Arm, in Thumb state (all that Cortex-M has) and in Arm state: the instructions that make
 * frames, and the descriptors. */
#include "cpu/decoding.h"

enum {
    THUMB_FP = 7,
    ARM_FP = 11,
    ARM_SP = 13,
    ARM_LR = 14,
    ARM_PC = 15
};

/* Loading the pc returns, as if the word had gone through the link register. */
static void transfer_one(struct sonde_decoded *decoded, bool is_load, unsigned number,
                         unsigned base, int64_t offset)
{
    if (number == ARM_PC && is_load) {
        decoded->effects = base == ARM_SP ? SONDE_RETURNS : SONDE_GOES_ASTRAY;
        number = ARM_LR;
    }
    transfer(decoded, is_load, number, base == ARM_PC ? SONDE_UNKNOWN : base, offset);
}

/* ldm and stm, whose bits lie alike in both states. */
static void decode_list(uint32_t code, struct sonde_decoded *decoded)
{
    unsigned base = bits(code, 19, 16), is_rising = bits(code, 23, 23);
    int64_t size = 4 * (int64_t)__builtin_popcount(bits(code, 15, 0));
    int64_t offset = (is_rising ? 0 : -size) + (bits(code, 24, 24) == is_rising ? 4 : 0) - 4;
    add(decoded, SONDE_TEMPORARY, base, 0);
    for (unsigned number = 0; number <= ARM_PC; number++)
        if (code >> number & 1)
            transfer_one(decoded, bits(code, 20, 20), number,
                         base == ARM_SP ? base : SONDE_TEMPORARY, offset += 4);
    if (bits(code, 21, 21))
        add(decoded, base, base, is_rising ? size : -size);
}

/* Such a return also brings back the stack pointer and link register of another mode. */
static void return_to_other_mode(struct sonde_decoded *decoded, int64_t offset)
{
    return_from_trap(decoded, ARM_LR, offset);
    add(decoded, ARM_SP, SONDE_FIRST_SPECIAL + 1, 0);
    add(decoded, ARM_LR, SONDE_FIRST_SPECIAL + 2, 0);
}

/* rfeia, which goes with a handler that runs in the interrupted mode. */
static void return_by_stack(struct sonde_decoded *decoded, unsigned base)
{
    decoded->effects = SONDE_RETURNS_FROM_TRAP;
    transfer(decoded, true, SONDE_TRAP_PC, base, 0);
    add(decoded, base, base, 8);
}

static void decode_thumb_short(uint32_t code, struct sonde_decoded *decoded)
{
    unsigned high_target = bits(code, 7, 7) << 3 | bits(code, 2, 0);
    bool makes_conditional = (code & 0xff00) == 0xbf00 && bits(code, 3, 0);
    if ((code & 0xff00) == 0xb000) /* add or sub sp */
        add(decoded, ARM_SP, ARM_SP, (bits(code, 7, 7) ? -4 : 4) * (int64_t)bits(code, 6, 0));
    else if ((code & 0xfe00) == 0xb400) /* push */
        decode_list(0xe92d0000 | bits(code, 7, 0) | bits(code, 8, 8) << ARM_LR, decoded);
    else if ((code & 0xfe00) == 0xbc00) /* pop */
        decode_list(0xe8bd0000 | bits(code, 7, 0) | bits(code, 8, 8) << ARM_PC, decoded);
    else if ((code & 0xf800) == 0xa800) /* add to sp, into another */
        add(decoded, bits(code, 10, 8), ARM_SP, 4 * bits(code, 7, 0));
    else if (code == 0x4770) /* bx lr */
        decoded->effects = SONDE_RETURNS;
    else if ((code & 0xff80) == 0x4780) /* blx */
        decoded->effects = SONDE_CALLS;
    else if ((code & 0xff80) == 0x4700 || (code & 0xfd87) == 0x4487) /* bx, mov pc */
        decoded->effects = SONDE_GOES_ASTRAY;
    else if ((code & 0xfd00) == 0x4400) /* add, mov */
        add(decoded, high_target, bits(code, 9, 9) ? bits(code, 6, 3) : SONDE_UNKNOWN, 0);
    else if ((code & 0xf800) == 0xe000) /* b. Distances count from 4 bytes on. */
        go(decoded, SONDE_JUMPS, sonde_sign_extend(bits(code, 10, 0) << 1, 12) + 4, 64);
    else if ((code & 0xf000) == 0xd000 && bits(code, 11, 9) != 7) /* b.cond */
        go(decoded, SONDE_BRANCHES, sonde_sign_extend(bits(code, 7, 0) << 1, 9) + 4, 64);
    else if ((code & 0xf500) == 0xb100) /* cbz */
        go(decoded, SONDE_BRANCHES, (bits(code, 9, 9) << 6 | bits(code, 7, 3) << 1) + 4, 64);
    else if (makes_conditional)
        decoded->effects = SONDE_BRANCHES;
    else if (code == 0 || code == 0xbf00 || code == 0xd4d4)
        decoded->effects = SONDE_IS_PADDING;
}

static void decode_thumb_control(uint32_t code, struct sonde_decoded *decoded)
{
    uint32_t sign = bits(code, 26, 26);
    uint32_t offset = sign << 24 | (bits(code, 13, 13) == sign) << 23 |
                      (bits(code, 11, 11) == sign) << 22 | bits(code, 25, 16) << 12 |
                      bits(code, 10, 0) << 1;
    if (bits(code, 12, 12))
        go(decoded, bits(code, 14, 14) ? SONDE_CALLS : SONDE_JUMPS,
           sonde_sign_extend(offset, 25) + 4, 64);
    else if (bits(code, 14, 14)) /* blx, whose distance depends on its own alignment */
        decoded->effects = SONDE_CALLS;
    else if ((code & 0xffffff00) == 0xf3de8f00) /* subs pc, lr */
        return_to_other_mode(decoded, -(int64_t)bits(code, 7, 0));
    else if (bits(code, 25, 23) != 7)
        decoded->effects = SONDE_BRANCHES;
}

/* add.w, sub.w, addw or subw, from sp to sp. */
static void decode_thumb_wide_adjustment(uint32_t code, struct sonde_decoded *decoded)
{
    uint32_t amount = bits(code, 26, 26) << 11 | bits(code, 14, 12) << 8 | bits(code, 7, 0);
    unsigned rotation = amount >> 7;
    if (!bits(code, 25, 25) && rotation >= 8)
        amount = (0x80 | bits(code, 6, 0)) << (32 - rotation);
    add(decoded, ARM_SP, ARM_SP, bits(code, 23, 23) ? -(int64_t)amount : amount);
}

/* vpush and vpop are alike in both states. */
static bool decode_float_list(uint32_t code, struct sonde_decoded *decoded)
{
    uint32_t opcode = code & 0xffbf0000;
    if (opcode == 0xed2d0000 || opcode == 0xecbd0000)
        add(decoded, ARM_SP, ARM_SP, (bits(code, 24, 24) ? -4 : 4) * (int64_t)bits(code, 7, 0));
    return decoded->move_count;
}

static void decode_thumb_long(uint32_t code, struct sonde_decoded *decoded)
{
    uint32_t first = code >> 16, opcode = code & 0xfbff8f00;
    bool computes = (first & 0xf800) == 0xf000 || (first & 0xfe00) == 0xea00;
    if (decode_float_list(code, decoded))
        return;
    if ((first & 0xffc0) == 0xe900 || (first & 0xffc0) == 0xe880)
        decode_list(code, decoded);
    else if ((code & 0xffd0ffff) == 0xe990c000)
        return_by_stack(decoded, bits(code, 19, 16));
    else if ((code & 0xffff0fff) == 0xf84d0d04) /* str rN, [sp, #-4]! */
        decode_list(0xe92d0000 | 1u << bits(code, 15, 12), decoded);
    else if ((code & 0xffff0fff) == 0xf85d0b04) /* ldr rN, [sp], #4 */
        decode_list(0xe8bd0000 | 1u << bits(code, 15, 12), decoded);
    else if ((code & 0xf8008000) == 0xf0008000)
        decode_thumb_control(code, decoded);
    else if (opcode == 0xf10d0d00 || opcode == 0xf1ad0d00 || opcode == 0xf20d0d00 ||
             opcode == 0xf2ad0d00)
        decode_thumb_wide_adjustment(code, decoded);
    else if ((code & 0xfff0ffe0) == 0xe8d0f000 || (code & 0xff70f000) == 0xf850f000)
        decoded->effects = SONDE_GOES_ASTRAY; /* tbb, ldr pc */
    else if (computes && bits(code, 11, 8) != ARM_PC)
        clobber(decoded, bits(code, 11, 8));
}

static void decode_thumb(struct sonde_bytes *cursor, struct sonde_decoded *decoded)
{
    uint32_t code = sonde_bytes_integer(cursor, 2);
    if (code < 0xe800)
        decode_thumb_short(code, decoded);
    else
        decode_thumb_long(code << 16 | sonde_bytes_integer(cursor, 2), decoded);
}

static void decode_arm_arithmetic(uint32_t code, struct sonde_decoded *decoded)
{
    enum {
        SUBTRACT = 2,
        ADD = 4,
        MOVE = 13
    };
    unsigned operation = bits(code, 24, 21), target = bits(code, 15, 12), base = SONDE_UNKNOWN;
    unsigned rotation = 2 * bits(code, 11, 8);
    int64_t amount = 0;
    if (bits(code, 25, 25) && (operation == ADD || operation == SUBTRACT)) {
        base = bits(code, 19, 16);
        amount = (uint32_t)(bits(code, 7, 0) >> rotation | bits(code, 7, 0) << (-rotation & 31));
        amount = operation == ADD ? amount : -amount;
    } else if (operation == MOVE && !bits(code, 25, 25) && !bits(code, 11, 4)) {
        base = bits(code, 3, 0);
    }
    bool only_tests = operation >> 2 == 2 && (bits(code, 20, 20) || target == ARM_PC);
    if (only_tests)
        return;
    if (target != ARM_PC)
        add(decoded, target, base == ARM_PC ? SONDE_UNKNOWN : base, amount);
    else if (base == ARM_LR && bits(code, 20, 20))
        return_to_other_mode(decoded, amount);
    else
        decoded->effects = base == ARM_LR ? SONDE_RETURNS : SONDE_GOES_ASTRAY;
}

static void decode_arm_transfer(uint32_t code, struct sonde_decoded *decoded)
{
    bool is_plain = !bits(code, 25, 25) && !bits(code, 22, 22), is_before = bits(code, 24, 24);
    unsigned base = bits(code, 19, 16);
    int64_t offset = bits(code, 23, 23) ? bits(code, 11, 0) : -(int64_t)bits(code, 11, 0);
    transfer_one(decoded, bits(code, 20, 20), bits(code, 15, 12), is_plain ? base : SONDE_UNKNOWN,
                 is_before ? offset : 0);
    if (!is_before || bits(code, 21, 21))
        add(decoded, base, is_plain ? base : SONDE_UNKNOWN, offset);
}

static void decode_arm_always(uint32_t code, struct sonde_decoded *decoded)
{
    if (decode_float_list(code, decoded))
        return;
    if (bits(code, 27, 25) == 5) /* b and bl, which count from 8 bytes on */
        go(decoded, bits(code, 24, 24) ? SONDE_CALLS : SONDE_JUMPS,
           sonde_sign_extend(bits(code, 23, 0) << 2, 26) + 8, 64);
    else if ((code & 0x0ffffff0) == 0x012fff30) /* blx */
        decoded->effects = SONDE_CALLS;
    else if ((code & 0x0ffffff0) == 0x012fff10) /* bx */
        decoded->effects = bits(code, 3, 0) == ARM_LR ? SONDE_RETURNS : SONDE_GOES_ASTRAY;
    else if (code == 0xe320f000 || code == 0xe1a00000)
        decoded->effects = SONDE_IS_PADDING;
    else if (bits(code, 27, 26) == 0 && (code & 0x02000090) != 0x90)
        decode_arm_arithmetic(code, decoded);
    else if (bits(code, 27, 26) == 1 && (code & 0x02000010) != 0x02000010)
        decode_arm_transfer(code, decoded);
    else if (bits(code, 27, 25) == 4 && (!bits(code, 22, 22) || bits(code, 15, 15)))
        decode_list(code, decoded);
    if ((code & 0x0e508000) == 0x08508000) /* ldm with the pc and ^ */
        return_to_other_mode(decoded, 0);
}

static void decode_arm(struct sonde_bytes *cursor, struct sonde_decoded *decoded)
{
    uint32_t code = sonde_bytes_integer(cursor, 4), condition = code >> 28;
    if (code == 0 || code == 0xd4d4d4d4)
        decoded->effects = SONDE_IS_PADDING;
    else if ((code & 0xffd0ffff) == 0xf8900a00)
        return_by_stack(decoded, bits(code, 19, 16));
    else if ((code & 0xfff3fe20) == 0xf1020000) /* cps to another mode, with its own stack */
        clobber(decoded, ARM_SP);
    else if (code >> 25 == 0x7d) /* blx, into Thumb state */
        go(decoded, SONDE_CALLS,
           sonde_sign_extend(bits(code, 23, 0) << 2 | bits(code, 24, 24) << 1, 26) + 8, 64);
    else if (condition != 0xf)
        decode_arm_always(code, decoded);
    /* What happens only on a condition is taken not to happen. */
    if (condition < 0xe && !(decoded->effects & SONDE_IS_PADDING)) {
        decoded->move_count = 0;
        if (decoded->effects & SONDE_NEVER_GOES_ON)
            decoded->effects = SONDE_BRANCHES;
    }
}

static const char *const prefixes[] = {"arm-none-eabi-", "arm-linux-gnueabihf-",
                                       "arm-linux-gnueabi-", NULL};
static const struct sonde_relocation relocations[] = {{2, 32, SONDE_RELOCATION_SETS}, {0}};
static const struct sonde_gdb_layout gdb_layouts[] = {{0, 4, 15, NULL}, {0}};

#define IN_BOTH_STATES                                                               \
    .name = "arm", .qemu_target = "arm", .machine = 40, .word_size = 4,              \
    .binutils_prefixes = prefixes, .relocations = relocations, .register_count = 15, \
    .stack_pointer = ARM_SP, .return_register = ARM_LR, .gdb_layouts = gdb_layouts,  \
    .preserved_registers = REGISTER_RANGE(4, 11) | REGISTER_RANGE(13, 13),           \
    .has_link_register = true, .mode_bits = 1,                                       \
    .special_registers = {"psp", "interrupted_sp", "interrupted_lr"}

static const struct sonde_cpu in_arm_state = {
    IN_BOTH_STATES,
    .frame_pointer = ARM_FP,
    .decode = decode_arm,
};

const struct sonde_cpu sonde_cpu_arm = {
    IN_BOTH_STATES,         .frame_pointer = THUMB_FP,     .without_mode_bits = &in_arm_state,
    .decode = decode_thumb, .has_exception_returns = true,
};
