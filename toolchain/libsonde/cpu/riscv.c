/* RISC-V, with 64 and with 32 bits: the instructions that make frames, and the descriptor. */
#include "cpu/decoding.h"

enum {
    RISCV_RA = 1,
    RISCV_SP = 2,
    RISCV_T1 = 6,
    RISCV_FP = 8,
    RISCV_MEPC = SONDE_FIRST_SPECIAL,
    RISCV_SEPC,
    RISCV_MSCRATCH,
    RISCV_SSCRATCH,
    RISCV_MTVEC,
    RISCV_STVEC
};

static unsigned register_at(uint32_t code, unsigned low)
{
    return bits(code, low + 4, low) ? bits(code, low + 4, low) : SONDE_ZERO;
}

/* A tail call that the linker could not shorten goes through t1. */
static unsigned jump_through(unsigned base)
{
    return base == RISCV_RA || base == RISCV_T1 ? SONDE_RETURNS : SONDE_GOES_ASTRAY;
}

static unsigned control_register(unsigned number)
{
    return number == 0x341   ? RISCV_MEPC
           : number == 0x141 ? RISCV_SEPC
           : number == 0x340 ? RISCV_MSCRATCH
           : number == 0x140 ? RISCV_SSCRATCH
                             : SONDE_UNKNOWN;
}

static void decode_system(uint32_t code, struct sonde_decoded *decoded)
{
    unsigned control = control_register(bits(code, 31, 20)), source = register_at(code, 15);
    if (code == 0x30200073 || code == 0x10200073) { /* mret, sret */
        return_from_trap(decoded, bits(code, 29, 29) ? RISCV_MEPC : RISCV_SEPC, 0);
        return;
    }
    add(decoded, SONDE_TEMPORARY, control, 0);
    if (bits(code, 14, 12) == 1) /* csrrw */
        add(decoded, control, source, 0);
    else if (source != SONDE_ZERO)
        clobber(decoded, control);
    add(decoded, register_at(code, 7), SONDE_TEMPORARY, 0);
}

static void decode_long(uint32_t code, unsigned word_size, struct sonde_decoded *decoded)
{
    unsigned target = register_at(code, 7), base = register_at(code, 15), kind = bits(code, 14, 12);
    int64_t immediate = sonde_sign_extend(bits(code, 31, 20), 12);
    bool is_word = 1u << kind == word_size;
    switch (bits(code, 6, 0)) {
    case 0x03: /* loads */
        transfer(decoded, true, target, is_word ? base : SONDE_UNKNOWN, immediate);
        break;
    case 0x13: /* addi, and the like */
        add(decoded, target, kind == 0 ? base : SONDE_UNKNOWN, immediate);
        decoded->effects = code == 0x13 ? SONDE_IS_PADDING : 0;
        break;
    case 0x17: /* auipc */
    case 0x37: /* lui */
        add(decoded, target, bits(code, 5, 5) ? SONDE_ZERO : SONDE_INSTRUCTION_ADDRESS,
            sonde_sign_extend(code & 0xfffff000, 32));
        break;
    case 0x23: /* stores */
        transfer(decoded, false, is_word ? register_at(code, 20) : SONDE_UNKNOWN, base,
                 sonde_sign_extend(bits(code, 31, 25) << 5 | bits(code, 11, 7), 12));
        break;
    case 0x1b: /* addiw, add, addw, atomics, and the like */
    case 0x2f:
    case 0x33:
    case 0x3b:
        clobber(decoded, target);
        break;
    case 0x63:
        go(decoded, SONDE_BRANCHES,
           bits(code, 31, 31) << 12 | bits(code, 7, 7) << 11 | bits(code, 30, 25) << 5 |
               bits(code, 11, 8) << 1,
           13);
        break;
    case 0x67: /* jalr */
        decoded->effects = target != SONDE_ZERO ? SONDE_CALLS : jump_through(base);
        decoded->through = (struct sonde_move){.base = base, .offset = immediate};
        break;
    case 0x6f: /* jal */
        go(decoded, target != SONDE_ZERO ? SONDE_CALLS : SONDE_JUMPS,
           bits(code, 31, 31) << 20 | bits(code, 19, 12) << 12 | bits(code, 20, 20) << 11 |
               bits(code, 30, 21) << 1,
           21);
        break;
    case 0x73:
        decode_system(code, decoded);
        break;
    default:
        break;
    }
}

/* c.jr, c.jalr, c.mv and c.add share an opcode. */
static void decode_register_form(uint32_t code, struct sonde_decoded *decoded)
{
    unsigned target = register_at(code, 7), source = register_at(code, 2);
    if (source == SONDE_ZERO)
        decoded->effects = bits(code, 12, 12) ? SONDE_CALLS : jump_through(target);
    else
        add(decoded, target, bits(code, 12, 12) ? SONDE_UNKNOWN : source, 0);
}

/* c.lw, c.ld, c.sw and c.sd, and their forms for the stack. */
static void decode_short_transfer(uint32_t code, unsigned word_size, struct sonde_decoded *decoded)
{
    bool is_load = !bits(code, 15, 15), is_wide = bits(code, 13, 13);
    unsigned number = 8 + bits(code, 4, 2), base = 8 + bits(code, 9, 7);
    unsigned offset =
        bits(code, 12, 10) << 3 |
        (is_wide ? bits(code, 6, 5) << 6 : bits(code, 5, 5) << 6 | bits(code, 6, 6) << 2);
    if (bits(code, 1, 1)) {
        unsigned field = is_load ? bits(code, 12, 12) << 5 | bits(code, 6, 2) : bits(code, 12, 7);
        unsigned low_bits = field & (is_wide ? 7 : 3); /* are the offset's highest */
        offset = low_bits << 6 | (field - low_bits);
        number = register_at(code, is_load ? 7 : 2);
        base = RISCV_SP;
    }
    if (is_wide == (word_size == 8))
        transfer(decoded, is_load, number, base, offset);
    else if (is_load && !is_wide)
        clobber(decoded, number);
}

static void decode_short(uint32_t code, unsigned word_size, struct sonde_decoded *decoded)
{
    unsigned target = register_at(code, 7);
    int64_t immediate = sonde_sign_extend(bits(code, 12, 12) << 5 | bits(code, 6, 2), 6);
    unsigned form = code & 0xe003;
    if (code <= 1) /* zeros, c.nop */
        decoded->effects = SONDE_IS_PADDING;
    else if (form == 0x0000) /* c.addi4spn */
        add(decoded, 8 + bits(code, 4, 2), RISCV_SP,
            bits(code, 10, 7) << 6 | bits(code, 12, 11) << 4 | bits(code, 5, 5) << 3 |
                bits(code, 6, 6) << 2);
    else if (form == 0x0001 || form == 0x4001) /* c.addi, c.li */
        add(decoded, target, form == 0x0001 ? target : SONDE_ZERO, immediate);
    else if (form == 0x6001 && target == RISCV_SP) /* c.addi16sp */
        add(decoded, target, target,
            sonde_sign_extend(bits(code, 12, 12) << 9 | bits(code, 4, 3) << 7 |
                                  bits(code, 5, 5) << 6 | bits(code, 2, 2) << 5 |
                                  bits(code, 6, 6) << 4,
                              10));
    else if (form == 0xa001 || (form == 0x2001 && word_size == 4)) /* c.j, c.jal */
        go(decoded, form == 0xa001 ? SONDE_JUMPS : SONDE_CALLS,
           bits(code, 12, 12) << 11 | bits(code, 8, 8) << 10 | bits(code, 10, 9) << 8 |
               bits(code, 6, 6) << 7 | bits(code, 7, 7) << 6 | bits(code, 2, 2) << 5 |
               bits(code, 11, 11) << 4 | bits(code, 5, 3) << 1,
           12);
    else if (form == 0xc001 || form == 0xe001) /* c.beqz, c.bnez */
        go(decoded, SONDE_BRANCHES,
           bits(code, 12, 12) << 8 | bits(code, 6, 5) << 6 | bits(code, 2, 2) << 5 |
               bits(code, 11, 10) << 3 | bits(code, 4, 3) << 1,
           9);
    else if (form == 0x8002)
        decode_register_form(code, decoded);
    else if (form == 0x8001) /* arithmetic */
        clobber(decoded, 8 + bits(code, 9, 7));
    else if (form == 0x2001 || form == 0x6001 || form == 0x0002) /* c.addiw, c.lui, c.slli */
        clobber(decoded, target);
    else if (bits(code, 14, 14))
        decode_short_transfer(code, word_size, decoded);
}

static void decode_riscv(struct sonde_bytes *cursor, unsigned word_size,
                         struct sonde_decoded *decoded)
{
    uint32_t code = sonde_bytes_integer(cursor, 2);
    if (bits(code, 1, 0) != 3)
        decode_short(code, word_size, decoded);
    else
        decode_long(code | sonde_bytes_integer(cursor, 2) << 16, word_size, decoded);
}

static void decode_riscv32(struct sonde_bytes *cursor, struct sonde_decoded *decoded)
{
    decode_riscv(cursor, 4, decoded);
}

static void decode_riscv64(struct sonde_bytes *cursor, struct sonde_decoded *decoded)
{
    decode_riscv(cursor, 8, decoded);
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
    .preserved_registers = REGISTER_RANGE(2, 4) | REGISTER_RANGE(8, 9) | REGISTER_RANGE(18, 27),
    .has_link_register = true,
    .frame_record = -2,
    .has_leaf_records = true,
    .decode = decode_riscv64,
    .signal_layout = &(const struct sonde_signal_layout){304, 0, NULL},
    .special_registers = {"mepc", "sepc", "mscratch", "sscratch", "mtvec", "stvec"},
    .vectors = {{RISCV_MTVEC, RISCV_MEPC, 32, 4, 1}, {RISCV_STVEC, RISCV_SEPC, 32, 4, 1}},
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
    .preserved_registers = REGISTER_RANGE(2, 4) | REGISTER_RANGE(8, 9) | REGISTER_RANGE(18, 27),
    .has_link_register = true,
    .frame_record = -2,
    .has_leaf_records = true,
    .decode = decode_riscv32,
    .special_registers = {"mepc", "sepc", "mscratch", "sscratch", "mtvec", "stvec"},
    .vectors = {{RISCV_MTVEC, RISCV_MEPC, 32, 4, 1}, {RISCV_STVEC, RISCV_SEPC, 32, 4, 1}},
};
