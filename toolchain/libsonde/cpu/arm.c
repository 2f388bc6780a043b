/* 32-bit Arm in Thumb state, as on Cortex-M: the instructions that make frames, and the descriptor.
 */
#include "cpu/decoding.h"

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

const struct sonde_cpu sonde_cpu_arm = {
    .name = "arm",
    .qemu_target = "arm",
    .machine = 40,
    .word_size = 4,
    .binutils_prefixes =
        (const char *const[]){"arm-none-eabi-", "arm-linux-gnueabihf-", "arm-linux-gnueabi-", NULL},
    .relocations = (const struct sonde_relocation[]){{2, 32, SONDE_RELOCATION_SETS}, {0}},
    .register_count = 15,
    .stack_pointer = THUMB_SP,
    .frame_pointer = THUMB_FP,
    .return_register = THUMB_LR,
    .gdb_layouts = (const struct sonde_gdb_layout[]){{0, 4, 15, NULL}, {0}},
    .mode_bits = 1,
    .decode = decode_thumb,
    .has_exception_returns = true,
};
