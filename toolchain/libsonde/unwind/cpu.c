/* Decodes just enough of each CPU's instructions to follow prologues and epilogues. */
#include "unwind/cpu.h"

static uint32_t bits(uint32_t code, unsigned high, unsigned low)
{
    return code >> low & ((1u << (high - low + 1)) - 1);
}

static struct sonde_decoded effects(unsigned set)
{
    return (struct sonde_decoded){.effects = set};
}

static struct sonde_decoded stack_change(int64_t change)
{
    return (struct sonde_decoded){.stack_change = change};
}

static struct sonde_decoded jump(bool is_call, uint64_t distance, unsigned width)
{
    return (struct sonde_decoded){.effects = is_call ? SONDE_CALLS : SONDE_JUMPS,
                                  .distance = sonde_sign_extend(distance, width)};
}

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

enum {
    THUMB_FP = 7,
    THUMB_SP = 13,
    THUMB_LR = 14,
    THUMB_PC = 15
};

static int64_t thumb_list_size(uint32_t registers)
{
    int64_t size = 0;
    for (; registers; registers &= registers - 1)
        size += 4;
    return size;
}

static struct sonde_decoded thumb_push(uint32_t registers)
{
    struct sonde_decoded decoded = stack_change(-thumb_list_size(registers));
    decoded.effects = (registers >> THUMB_FP & 1 ? SONDE_SAVES_FP : 0) |
                      (registers >> THUMB_LR & 1 ? SONDE_SAVES_LINK : 0);
    decoded.frame_offset = thumb_list_size(bits(registers, THUMB_FP - 1, 0));
    decoded.link_offset = thumb_list_size(bits(registers, THUMB_LR - 1, 0));
    return decoded;
}

static struct sonde_decoded thumb_pop(uint32_t registers)
{
    struct sonde_decoded decoded = stack_change(thumb_list_size(registers));
    decoded.effects = (registers >> THUMB_FP & 1 ? SONDE_RESTORES_FP : 0) |
                      (registers >> THUMB_LR ? SONDE_RESTORES_LINK : 0) |
                      (registers >> THUMB_PC & 1 ? SONDE_RETURNS : 0);
    return decoded;
}

static struct sonde_decoded decode_thumb_short(uint32_t code)
{
    if ((code & 0xff00) == 0xb000) /* add or sub sp */
        return stack_change((bits(code, 7, 7) ? -4 : 4) * (int64_t)bits(code, 6, 0));
    if ((code & 0xfe00) == 0xb400)
        return thumb_push(bits(code, 7, 0) | bits(code, 8, 8) << THUMB_LR);
    if ((code & 0xfe00) == 0xbc00)
        return thumb_pop(bits(code, 7, 0) | bits(code, 8, 8) << THUMB_PC);
    if (code == 0x466f || (code & 0xff00) == 0xaf00) /* mov or add r7, sp */
        return effects(SONDE_SETS_FP);
    if (code == 0x4770) /* bx lr */
        return effects(SONDE_RETURNS);
    if ((code & 0xff80) == 0x4780) /* blx */
        return effects(SONDE_CALLS);
    if ((code & 0xf800) == 0xe000) /* b, which counts from 4 bytes on */
        return jump(false, sonde_sign_extend(bits(code, 10, 0) << 1, 12) + 4, 64);
    if ((code & 0xfd87) == 0x4485) /* mov or add to sp */
        return effects(SONDE_MOVES_SP);
    bool makes_conditional = (code & 0xff00) == 0xbf00 && bits(code, 3, 0);
    if (makes_conditional || (code & 0xf000) == 0xd000 || (code & 0xf500) == 0xb100 ||
        (code & 0xff80) == 0x4700 || (code & 0xfd87) == 0x4487) /* b.cond, cbz, bx, mov pc */
        return effects(SONDE_BRANCHES);
    return effects(0);
}

static struct sonde_decoded decode_thumb_branch(uint32_t code)
{
    if (!bits(code, 12, 12))
        return effects(SONDE_BRANCHES);
    uint32_t sign = bits(code, 26, 26);
    uint32_t offset = sign << 24 | (bits(code, 13, 13) == sign) << 23 |
                      (bits(code, 11, 11) == sign) << 22 | bits(code, 25, 16) << 12 |
                      bits(code, 10, 0) << 1;
    return jump(bits(code, 14, 14), sonde_sign_extend(offset, 25) + 4, 64);
}

/* add.w, sub.w, addw or subw, from sp to sp. */
static struct sonde_decoded decode_thumb_wide_adjustment(uint32_t code)
{
    uint32_t amount = bits(code, 26, 26) << 11 | bits(code, 14, 12) << 8 | bits(code, 7, 0);
    unsigned rotation = amount >> 7;
    if (!bits(code, 25, 25) && rotation >= 8)
        amount = (0x80 | bits(code, 6, 0)) << (32 - rotation);
    return stack_change(bits(code, 23, 23) ? -(int64_t)amount : amount);
}

static struct sonde_decoded decode_thumb_long(uint32_t code)
{
    uint32_t first = code >> 16, opcode = code & 0xfbff8f00;
    if (first == 0xe92d)
        return thumb_push(bits(code, 15, 0));
    if (first == 0xe8bd)
        return thumb_pop(bits(code, 15, 0));
    if ((code & 0xffff0fff) == 0xf84d0d04) /* str rN, [sp, #-4]! */
        return thumb_push(1u << bits(code, 15, 12));
    if ((code & 0xffff0fff) == 0xf85d0b04) /* ldr rN, [sp], #4 */
        return thumb_pop(1u << bits(code, 15, 12));
    if ((first & 0xffbf) == 0xed2d || (first & 0xffbf) == 0xecbd) /* vpush, vpop */
        return stack_change((bits(code, 24, 24) ? -4 : 4) * (int64_t)bits(code, 7, 0));
    if ((code & 0xf8008000) == 0xf0008000)
        return decode_thumb_branch(code);
    if (opcode == 0xf10d0d00 || opcode == 0xf1ad0d00 || opcode == 0xf20d0d00 ||
        opcode == 0xf2ad0d00)
        return decode_thumb_wide_adjustment(code);
    if ((code & 0xfff0ffe0) == 0xe8d0f000 || (code & 0xff70f000) == 0xf850f000) /* tbb, ldr pc */
        return effects(SONDE_BRANCHES);
    bool computes = (first & 0xf800) == 0xf000 || (first & 0xfe00) == 0xea00;
    return effects(computes && bits(code, 11, 8) == THUMB_SP ? SONDE_MOVES_SP : 0);
}

static struct sonde_decoded decode_thumb(struct sonde_bytes *cursor)
{
    uint32_t code = sonde_bytes_integer(cursor, 2);
    if (code < 0xe800)
        return decode_thumb_short(code);
    return decode_thumb_long(code << 16 | sonde_bytes_integer(cursor, 2));
}

const struct sonde_cpu *sonde_cpu_of(const struct sonde_elf *elf)
{
    enum {
        X86_64_FP = 6,
        X86_64_SP = 7,
        X86_64_PC = 16,
        I386_SP = 4,
        I386_FP = 5,
        I386_PC = 8
    };
    static const struct sonde_cpu cpus[] = {
        {SONDE_ELF_X86_64, 8, X86_64_SP, X86_64_FP, X86_64_PC, 0, NULL},
        {SONDE_ELF_I386, 4, I386_SP, I386_FP, I386_PC, 0, NULL},
        {SONDE_ELF_RISCV, 8, RISCV_SP, RISCV_FP, RISCV_RA, -2, decode_riscv64},
        {SONDE_ELF_RISCV, 4, RISCV_SP, RISCV_FP, RISCV_RA, -2, decode_riscv32},
        {SONDE_ELF_AARCH64, 8, AARCH64_SP, AARCH64_FP, AARCH64_LR, 0, decode_aarch64},
        {SONDE_ELF_ARM, 4, THUMB_SP, THUMB_FP, THUMB_LR, 0, decode_thumb},
    };
    /* A 64-bit kernel for multiboot is often wrapped as ELF32, so only riscv goes by class. */
    for (size_t i = 0; i < SONDE_COUNT(cpus); i++)
        if (cpus[i].machine == elf->machine &&
            (elf->machine != SONDE_ELF_RISCV || cpus[i].word_size == elf->word_size))
            return &cpus[i];
    return NULL;
}
