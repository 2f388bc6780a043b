/* aarch64: the instructions that make frames, and the descriptor. */
#include "cpu/decoding.h"

enum {
    AARCH64_FP = 29,
    AARCH64_LR = 30,
    AARCH64_SP = 31,
    AARCH64_ELR = SONDE_FIRST_SPECIAL, /* of the level that runs */
    AARCH64_VBAR
};

/* Where number 31 does not mean the stack pointer. */
static unsigned data_register(uint32_t code, unsigned low)
{
    return bits(code, low + 4, low) == AARCH64_SP ? SONDE_ZERO : bits(code, low + 4, low);
}

enum indexing {
    KEEPS_BASE,
    MOVES_BASE_AFTERWARDS = 1,
    MOVES_BASE_FIRST = 3
};

/* A load or store of one or two registers. Only whole integer registers are followed. */
static void decode_transfer(uint32_t code, unsigned count, bool is_whole, int64_t offset,
                            enum indexing indexing, struct sonde_decoded *decoded)
{
    unsigned base = bits(code, 9, 5), is_load = bits(code, 22, 22), is_vector = bits(code, 26, 26);
    int64_t first = indexing == MOVES_BASE_AFTERWARDS ? 0 : offset;
    for (unsigned i = 0; i < count && !is_vector; i++) {
        /* A load into the base itself must come last. */
        unsigned which = data_register(code, 0) == base ? count - 1 - i : i;
        transfer(decoded, is_load, data_register(code, 10 * which), is_whole ? base : SONDE_UNKNOWN,
                 first + 8 * which);
    }
    if (indexing == MOVES_BASE_AFTERWARDS || indexing == MOVES_BASE_FIRST)
        add(decoded, base, base, offset);
}

static void decode_memory(uint32_t code, struct sonde_decoded *decoded)
{
    bool is_whole = bits(code, 31, 30) == 3;
    if ((code & 0x3a000000) == 0x28000000) { /* ldp, stp */
        int64_t scale = 4 << (bits(code, 26, 26) ? bits(code, 31, 30) : bits(code, 31, 31));
        decode_transfer(code, 2, scale == 8, sonde_sign_extend(bits(code, 21, 15), 7) * scale,
                        bits(code, 24, 23), decoded);
    } else if ((code & 0x3b200000) == 0x38000000) { /* ldr or str with a signed offset */
        decode_transfer(code, 1, is_whole, sonde_sign_extend(bits(code, 20, 12), 9),
                        bits(code, 11, 10), decoded);
    } else if ((code & 0xff800000) == 0xf9000000) { /* ldr or str */
        decode_transfer(code, 1, true, 8 * bits(code, 21, 10), KEEPS_BASE, decoded);
    } else if ((code & 0xff000000) == 0x58000000) { /* ldr of a literal */
        transfer(decoded, true, data_register(code, 0), SONDE_INSTRUCTION_ADDRESS,
                 sonde_sign_extend(bits(code, 23, 5) << 2, 21));
    } else if (bits(code, 23, 22) && !bits(code, 26, 26)) {
        clobber(decoded, data_register(code, 0));
    }
}

static void decode_control(uint32_t code, struct sonde_decoded *decoded)
{
    bool is_elr = (code & 0xffd8ffe0) == 0xd5184020;
    if ((code & 0x7c000000) == 0x14000000) /* b, bl */
        go(decoded, bits(code, 31, 31) ? SONDE_CALLS : SONDE_JUMPS, bits(code, 25, 0) << 2, 28);
    else if ((code & 0xff000000) == 0x54000000 || (code & 0x7e000000) == 0x34000000)
        go(decoded, SONDE_BRANCHES, bits(code, 23, 5) << 2, 21); /* b.cond, cbz */
    else if ((code & 0x7e000000) == 0x36000000)
        go(decoded, SONDE_BRANCHES, bits(code, 18, 5) << 2, 16); /* tbz */
    else if ((code & 0xfffffc1f) == 0xd63f0000)                  /* blr */
        decoded->effects = SONDE_CALLS;
    else if ((code & 0xfffff000) == 0xd65f0000)
        decoded->effects = SONDE_RETURNS;
    else if ((code & 0xfffff000) == 0xd69f0000) /* eret */
        return_from_trap(decoded, AARCH64_ELR, 0);
    else if ((code & 0xfe000000) == 0xd6000000) /* br */
        decoded->effects = SONDE_GOES_ASTRAY;
    else if ((code & 0xfff00000) == 0xd5300000) /* mrs */
        add(decoded, data_register(code, 0), is_elr ? AARCH64_ELR : SONDE_UNKNOWN, 0);
    else if (is_elr) /* msr */
        add(decoded, AARCH64_ELR, data_register(code, 0), 0);
    else if (code == 0xd50040bf || code == 0xd50041bf) /* msr spsel */
        clobber(decoded, AARCH64_SP);
}

static void decode_arithmetic(uint32_t code, struct sonde_decoded *decoded)
{
    unsigned target = bits(code, 4, 0);
    int64_t amount = (int64_t)bits(code, 21, 10) << 12 * bits(code, 22, 22);
    int64_t distance = sonde_sign_extend(bits(code, 23, 5) << 2 | bits(code, 30, 29), 21);
    if ((code & 0xbf800000) == 0x91000000) /* add or sub, immediate */
        add(decoded, target, bits(code, 9, 5), bits(code, 30, 30) ? -amount : amount);
    else if ((code & 0xffe0ffe0) == 0xaa0003e0) /* mov */
        add(decoded, data_register(code, 0), data_register(code, 16), 0);
    else if ((code & 0x9f000000) == 0x10000000) /* adr */
        add(decoded, data_register(code, 0), SONDE_INSTRUCTION_ADDRESS, distance);
    else if ((code & 0x9f000000) == 0x90000000) /* adrp */
        add(decoded, data_register(code, 0), SONDE_INSTRUCTION_PAGE, distance * 4096);
    else if ((code & 0xff800000) == 0x92000000 || (code & 0xbfe00000) == 0x8b200000)
        clobber(decoded, target); /* `and`, and add or sub of a register, may write to sp */
    else
        clobber(decoded, data_register(code, 0));
}

static void decode_aarch64(struct sonde_bytes *cursor, struct sonde_decoded *decoded)
{
    uint32_t code = sonde_bytes_integer(cursor, 4);
    if (code == 0 || code == 0xd503201f)
        decoded->effects = SONDE_IS_PADDING;
    else if (bits(code, 28, 26) == 5)
        decode_control(code, decoded);
    else if ((code & 0x0a000000) == 0x08000000)
        decode_memory(code, decoded);
    else if (bits(code, 28, 26) == 4 || bits(code, 27, 25) == 5)
        decode_arithmetic(code, decoded);
}

const struct sonde_cpu sonde_cpu_aarch64 = {
    .name = "aarch64",
    .qemu_target = "aarch64",
    .machine = 183,
    .word_size = 8,
    .binutils_prefixes =
        (const char *const[]){"aarch64-linux-gnu-", "aarch64-none-elf-", "aarch64-elf-", NULL},
    .relocations = (const struct sonde_relocation[]){{257, 64, SONDE_RELOCATION_SETS},
                                                     {258, 32, SONDE_RELOCATION_SETS},
                                                     {0}},
    .linux_syscalls = SONDE_SYSCALLS_GENERIC,
    .register_count = 32,
    .stack_pointer = AARCH64_SP,
    .frame_pointer = AARCH64_FP,
    .return_register = AARCH64_LR,
    .gdb_layouts = (const struct sonde_gdb_layout[]){{0, 8, 32, NULL}, {0}},
    .preserved_registers = REGISTER_RANGE(19, 29) | REGISTER_RANGE(31, 31),
    .has_link_register = true,
    .describes_frames_by_sp = true,
    .decode = decode_aarch64,
    .special_registers = {"ELR_EL1", "VBAR_EL1"},
    .vectors = {{AARCH64_VBAR, AARCH64_ELR, 16, 128, 0}},
    .signal_layout = &(const struct sonde_signal_layout){312, 32, NULL},
};
