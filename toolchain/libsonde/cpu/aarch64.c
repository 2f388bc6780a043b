/* aarch64: the instructions that make frames, and the descriptor. */
#include "cpu/decoding.h"

enum {
    AARCH64_FP = 29,
    AARCH64_LR = 30,
    AARCH64_SP = 31
};

/* A load or store of one or two registers at the stack pointer. */
static struct sonde_decoded aarch64_transfer(uint32_t code, uint32_t registers, int64_t offset,
                                             bool moves_sp)
{
    struct sonde_decoded decoded = stack_change(moves_sp ? offset : 0);
    int64_t first = moves_sp ? 0 : offset;
    decoded.frame_offset = bits(code, 4, 0) == AARCH64_FP ? first : first + 8;
    decoded.link_offset = bits(code, 4, 0) == AARCH64_LR ? first : first + 8;
    bool is_load = bits(code, 22, 22), is_vector = bits(code, 26, 26);
    if (!is_vector && registers >> AARCH64_FP & 1)
        decoded.effects |= is_load ? SONDE_RESTORES_FP : SONDE_SAVES_FP;
    if (!is_vector && registers >> AARCH64_LR & 1)
        decoded.effects |= is_load ? SONDE_RESTORES_LINK : SONDE_SAVES_LINK;
    return decoded;
}

static struct sonde_decoded decode_aarch64_stack_use(uint32_t code)
{
    unsigned target = bits(code, 4, 0);
    if ((code & 0xbf800000) == 0x91000000) { /* add or sub, immediate */
        int64_t amount = (int64_t)bits(code, 21, 10) << 12 * bits(code, 22, 22);
        if (target == AARCH64_SP)
            return stack_change(bits(code, 30, 30) ? -amount : amount);
        return effects(target == AARCH64_FP ? SONDE_SETS_FP : 0);
    }
    if ((code & 0x3a000000) == 0x28000000) { /* ldp, stp */
        int64_t scale = 4 << (bits(code, 26, 26) ? bits(code, 31, 30) : bits(code, 31, 31));
        int64_t offset = sonde_sign_extend(bits(code, 21, 15), 7) * scale;
        return aarch64_transfer(code, 1u << target | 1u << bits(code, 14, 10), offset,
                                bits(code, 23, 23));
    }
    if ((code & 0x3b200400) == 0x38000400) /* ldr or str that moves its base */
        return aarch64_transfer(code, 1u << target, sonde_sign_extend(bits(code, 20, 12), 9), true);
    if ((code & 0xff000000) == 0xf9000000) /* ldr or str */
        return aarch64_transfer(code, 1u << target, 8 * bits(code, 21, 10), false);
    return effects(target == AARCH64_SP ? SONDE_MOVES_SP : 0);
}

static struct sonde_decoded decode_aarch64(struct sonde_bytes *cursor)
{
    uint32_t code = sonde_bytes_integer(cursor, 4);
    if ((code & 0xfffffc1f) == 0xd63f0000) /* blr */
        return effects(SONDE_CALLS);
    if ((code & 0x7c000000) == 0x14000000) /* b, bl */
        return jump(bits(code, 31, 31), bits(code, 25, 0) << 2, 28);
    if ((code & 0xfffff000) == 0xd65f0000) /* ret */
        return effects(SONDE_RETURNS);
    if ((code & 0xfe000000) == 0xd6000000 || (code & 0xff000000) == 0x54000000 ||
        (code & 0x7c000000) == 0x34000000) /* br and eret; b.cond; cbz and tbz */
        return effects(SONDE_BRANCHES);
    if (bits(code, 9, 5) == AARCH64_SP)
        return decode_aarch64_stack_use(code);
    bool adds_or_masks = (code & 0xbf800000) == 0x91000000 || (code & 0xff800000) == 0x92000000;
    return effects(adds_or_masks && bits(code, 4, 0) == AARCH64_SP ? SONDE_MOVES_SP : 0);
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
    .describes_frames_by_sp = true,
    .decode = decode_aarch64,
};
