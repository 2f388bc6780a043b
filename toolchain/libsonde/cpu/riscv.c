/* RISC-V, with 64 and with 32 bits: the instructions that make frames, and the descriptor. */
#include "cpu/decoding.h"

enum {
    RISCV_RA = 1,
    RISCV_SP = 2,
    RISCV_T1 = 6,
    RISCV_FP = 8
};

static struct sonde_decoded riscv_store_on_stack(unsigned source, int64_t offset)
{
    unsigned set = source == RISCV_FP ? SONDE_SAVES_FP : source == RISCV_RA ? SONDE_SAVES_LINK : 0;
    return (struct sonde_decoded){.effects = set, .frame_offset = offset, .link_offset = offset};
}

static struct sonde_decoded riscv_point_frame(int64_t offset)
{
    return (struct sonde_decoded){.effects = SONDE_SETS_FP, .frame_offset = offset};
}

static struct sonde_decoded riscv_load_from_stack(unsigned target)
{
    if (target == RISCV_FP || target == RISCV_RA)
        return effects(target == RISCV_FP ? SONDE_RESTORES_FP : SONDE_RESTORES_LINK);
    return effects(target == RISCV_SP ? SONDE_MOVES_SP : 0);
}

/* A tail call that the linker could not shorten goes through t1. */
static struct sonde_decoded riscv_jump_through(unsigned base)
{
    return effects(base == RISCV_RA || base == RISCV_T1 ? SONDE_RETURNS : SONDE_BRANCHES);
}

static struct sonde_decoded decode_riscv_long(uint32_t code)
{
    unsigned target = bits(code, 11, 7), base = bits(code, 19, 15);
    bool adds_to_sp = base == RISCV_SP && bits(code, 14, 12) == 0;
    switch (bits(code, 6, 0)) {
    case 0x03: /* loads */
        if (base == RISCV_SP)
            return riscv_load_from_stack(target);
        break;
    case 0x13: /* addi */
        if (adds_to_sp && target == RISCV_SP)
            return stack_change(sonde_sign_extend(bits(code, 31, 20), 12));
        if (adds_to_sp && target == RISCV_FP)
            return riscv_point_frame(sonde_sign_extend(bits(code, 31, 20), 12));
        break;
    case 0x23: /* stores */
        if (base != RISCV_SP || bits(code, 14, 13) != 1)
            return effects(0);
        return riscv_store_on_stack(bits(code, 24, 20),
                                    sonde_sign_extend(bits(code, 31, 25) << 5 | target, 12));
    case 0x33: /* add, and the like */
        break;
    case 0x63:
        return effects(SONDE_BRANCHES);
    case 0x67: /* jalr */
        return target ? effects(SONDE_CALLS) : riscv_jump_through(base);
    case 0x6f: /* jal */
        return jump(target != 0,
                    bits(code, 31, 31) << 20 | bits(code, 19, 12) << 12 | bits(code, 20, 20) << 11 |
                        bits(code, 30, 21) << 1,
                    21);
    default:
        return effects(0);
    }
    return effects(target == RISCV_SP ? SONDE_MOVES_SP : 0);
}

/* c.jr, c.jalr, c.mv and c.add share an opcode. */
static struct sonde_decoded decode_riscv_register_form(uint32_t code)
{
    unsigned target = bits(code, 11, 7), source = bits(code, 6, 2);
    if (source == 0)
        return bits(code, 12, 12) ? effects(SONDE_CALLS) : riscv_jump_through(target);
    return effects(target == RISCV_SP ? SONDE_MOVES_SP : 0);
}

static struct sonde_decoded decode_riscv_short(uint32_t code, unsigned word_size)
{
    unsigned target = bits(code, 11, 7);
    switch (code & 0xe003) {
    case 0x0000: /* c.addi4spn, whose register 0 is s0 */
        if (!code || bits(code, 4, 2))
            return effects(0);
        return riscv_point_frame(bits(code, 10, 7) << 6 | bits(code, 12, 11) << 4 |
                                 bits(code, 5, 5) << 3 | bits(code, 6, 6) << 2);
    case 0x0001: /* c.addi */
        if (target != RISCV_SP)
            return effects(0);
        return stack_change(sonde_sign_extend(bits(code, 12, 12) << 5 | bits(code, 6, 2), 6));
    case 0x6001: /* c.addi16sp */
        if (target != RISCV_SP)
            return effects(0);
        return stack_change(sonde_sign_extend(bits(code, 12, 12) << 9 | bits(code, 4, 3) << 7 |
                                                  bits(code, 5, 5) << 6 | bits(code, 2, 2) << 5 |
                                                  bits(code, 6, 6) << 4,
                                              10));
    case 0x2001: /* c.jal on riscv32, but c.addiw on riscv64 */
    case 0xa001: /* c.j */
        if (word_size == 8 && !bits(code, 15, 15))
            return effects(0);
        return jump(!bits(code, 15, 15),
                    bits(code, 12, 12) << 11 | bits(code, 8, 8) << 10 | bits(code, 10, 9) << 8 |
                        bits(code, 6, 6) << 7 | bits(code, 7, 7) << 6 | bits(code, 2, 2) << 5 |
                        bits(code, 11, 11) << 4 | bits(code, 5, 3) << 1,
                    12);
    case 0xc001: /* c.beqz */
    case 0xe001: /* c.bnez */
        return effects(SONDE_BRANCHES);
    case 0x8002:
        return decode_riscv_register_form(code);
    default:
        break;
    }
    unsigned load_word_from_stack = word_size == 4 ? 0x4002 : 0x6002;
    if ((code & 0xe003) == load_word_from_stack)
        return riscv_load_from_stack(target);
    if ((code & 0xe003) == (load_word_from_stack | 0x8000))
        return riscv_store_on_stack(
            bits(code, 6, 2), word_size == 4 ? bits(code, 8, 7) << 6 | bits(code, 12, 9) << 2
                                             : bits(code, 9, 7) << 6 | bits(code, 12, 10) << 3);
    return effects(0);
}

static struct sonde_decoded decode_riscv(struct sonde_bytes *cursor, unsigned word_size)
{
    uint32_t code = sonde_bytes_integer(cursor, 2);
    if (bits(code, 1, 0) != 3)
        return decode_riscv_short(code, word_size);
    return decode_riscv_long(code | sonde_bytes_integer(cursor, 2) << 16);
}

static struct sonde_decoded decode_riscv32(struct sonde_bytes *cursor)
{
    return decode_riscv(cursor, 4);
}

static struct sonde_decoded decode_riscv64(struct sonde_bytes *cursor)
{
    return decode_riscv(cursor, 8);
}

static const char *const prefixes[] = {"riscv64-linux-gnu-",
                                       "riscv64-unknown-elf-",
                                       "riscv64-elf-",
                                       "riscv64-unknown-linux-gnu-",
                                       "riscv32-unknown-elf-",
                                       "riscv-none-elf-",
                                       NULL};

/* The linker shortens code, so even distances are left to it. */
static const struct sonde_relocation relocations[] = {
    {1, 32, SONDE_RELOCATION_SETS},
    {2, 64, SONDE_RELOCATION_SETS},
    {33, 8, SONDE_RELOCATION_ADDS},
    {34, 16, SONDE_RELOCATION_ADDS},
    {35, 32, SONDE_RELOCATION_ADDS},
    {36, 64, SONDE_RELOCATION_ADDS},
    {37, 8, SONDE_RELOCATION_SUBTRACTS},
    {38, 16, SONDE_RELOCATION_SUBTRACTS},
    {39, 32, SONDE_RELOCATION_SUBTRACTS},
    {40, 64, SONDE_RELOCATION_SUBTRACTS},
    {0},
};

const struct sonde_cpu sonde_cpu_riscv64 = {
    .name = "riscv64",
    .qemu_target = "riscv64",
    .machine = 243,
    .word_size = 8,
    .binutils_prefixes = prefixes,
    .relocations = relocations,
    .linux_syscalls = SONDE_SYSCALLS_GENERIC,
    .register_count = 32,
    .stack_pointer = RISCV_SP,
    .frame_pointer = RISCV_FP,
    .return_register = RISCV_RA,
    .gdb_layouts = (const struct sonde_gdb_layout[]){{0, 8, 32, NULL}, {0}},
    .frame_record = -2,
    .has_leaf_records = true,
    .decode = decode_riscv64,
};

const struct sonde_cpu sonde_cpu_riscv32 = {
    .name = "riscv32",
    .qemu_target = "riscv32",
    .machine = 243,
    .word_size = 4,
    .binutils_prefixes = prefixes,
    .relocations = relocations,
    .register_count = 32,
    .stack_pointer = RISCV_SP,
    .frame_pointer = RISCV_FP,
    .return_register = RISCV_RA,
    .gdb_layouts = (const struct sonde_gdb_layout[]){{0, 4, 32, NULL}, {0}},
    .frame_record = -2,
    .has_leaf_records = true,
    .decode = decode_riscv32,
};
