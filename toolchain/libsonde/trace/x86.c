/* Finds an x86 instruction's length, its operands, and where it may lead. */
#include "trace/x86.h"

#include "base/memory.h"

/*
 * What follows each opcode:
 *   .        nothing
 *   b w e    an immediate of 1, 2 or 3 bytes
 *   z v      one of 2 or 4 bytes; of 2, 4 or 8
 *   o F      an address; one with a segment
 *   m        a ModRM operand
 *   B Z      that, and then b or z
 *   t T      likewise, but only `test` has the immediate
 *   i I      a conditional jump's distance, of 1 or 4 bytes
 *   j J C    a jump's, of 1 or 4 bytes; a call's
 *   p r V    the opcode proper, as this is a prefix: a plain one, REX, or VEX or EVEX
 *   x        it is no instruction
 */
static const char one_byte_forms[] = "mmmmbzxxmmmmbzxxmmmmbzxxmmmmbzxx"
                                     "mmmmbzpxmmmmbzpxmmmmbzpxmmmmbzpx"
                                     "rrrrrrrrrrrrrrrr................"
                                     "xxVmppppzZbB....iiiiiiiiiiiiiiii"
                                     "BZxBmmmmmmmmmmmm..........x....."
                                     "oooo....bz......bbbbbbbbvvvvvvvv"
                                     "BBw.VVBZe.w..bx.mmmmxxx.mmmmmmmm"
                                     "iiiibbbbCJxj....p.pp..tT......mm";
static const char forms_in_32_bits[] = "mmmmbz..mmmmbz.xmmmmbz..mmmmbz.."
                                       "mmmmbzp.mmmmbzp.mmmmbzp.mmmmbzp."
                                       "................................"
                                       "..mmppppzZbB....iiiiiiiiiiiiiiii"
                                       "BZBBmmmmmmmmmmmm..........F....."
                                       "oooo....bz......bbbbbbbbvvvvvvvv"
                                       "BBw.VVBZe.w..b..mmmmbbx.mmmmmmmm"
                                       "iiiibbbbCJFj....p.pp..tT......mm";
static const char two_byte_forms[] = "mmmmx.....x.xm.Bmmmmmmmmmmmmmmmm"
                                     "mmmmxxxxmmmmmmmm......x.xxxxxxxx"
                                     "mmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmm"
                                     "mmmmmmmmmmmmmmmmBBBBmmm.mmxxmmmm"
                                     "IIIIIIIIIIIIIIIImmmmmmmmmmmmmmmm"
                                     "...mBmxx...mBmmmmmmmmmmmmmBmmmmm"
                                     "mmBmBBBm........mmmmmmmmmmmmmmmm"
                                     "mmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmm";

enum {
    LONGEST = 15,
    ESCAPE = 0x0f,
    ESCAPE_38 = 0x38,
    ESCAPE_3A = 0x3a,
    OPERAND_SIZE_PREFIX = 0x66,
    ADDRESS_SIZE_PREFIX = 0x67,
    FS_PREFIX = 0x64,
    REX_BASE = 0x01,
    REX_INDEX = 0x02,
    REX_REGISTER = 0x04,
    REX_WIDE = 0x08,
    FAR_CALL = 0x9a,
    SHORT_VEX = 0xc5,
    LONG_VEX = 0xc4,
    INDIRECT_GROUP = 0xff
};

/* Reads zeros past the end, so that the length needs one check only. */
struct cursor {
    const uint8_t *bytes;
    size_t size, at;
    bool is_32_bit, is_narrow, is_wide, has_short_address, has_segment;
    unsigned rex;
    struct sonde_x86_operands *operands;
    unsigned opcode; /* the first byte after the prefixes */
    unsigned group;  /* the middle bits of ModRM */
};

static unsigned take(struct cursor *cursor)
{
    return cursor->at++ < cursor->size ? cursor->bytes[cursor->at - 1] : 0;
}

static int64_t take_signed(struct cursor *cursor, size_t size)
{
    uint64_t value = 0, sign = size ? (uint64_t)1 << (8 * size - 1) : 0;
    for (size_t i = 0; i < size; i++)
        value |= (uint64_t)take(cursor) << 8 * i;
    return (int64_t)((value ^ sign) - sign);
}

static char take_vector_opcode(struct cursor *cursor)
{
    unsigned first = take(cursor), map = cursor->opcode == SHORT_VEX ? 1 : first & 7;
    cursor->at += cursor->opcode == SHORT_VEX ? 0 : cursor->opcode == LONG_VEX ? 1 : 2;
    char form = two_byte_forms[take(cursor)];
    if (map == 1 && (form == '.' || form == 'B'))
        return form;
    return map == 3 ? 'B' : 'm';
}

/* Returns its form. */
static char take_opcode(struct cursor *cursor)
{
    const char *forms = cursor->is_32_bit ? forms_in_32_bits : one_byte_forms;
    char form;
    while ((form = forms[cursor->opcode = take(cursor)]) == 'p' || form == 'r') {
        cursor->is_narrow |= cursor->opcode == OPERAND_SIZE_PREFIX;
        cursor->has_short_address |= cursor->opcode == ADDRESS_SIZE_PREFIX;
        cursor->has_segment |= (cursor->opcode & ~1u) == FS_PREFIX;
        cursor->rex = form == 'r' ? cursor->opcode : 0;
    }
    cursor->is_wide = cursor->rex & REX_WIDE;
    *cursor->operands = (struct sonde_x86_operands){
        .opcode = form == 'V' ? SONDE_X86_OTHER_OPCODE : cursor->opcode,
        .size = cursor->is_wide     ? 8
                : cursor->is_narrow ? 2
                                    : 4,
        .reg = (cursor->opcode & 7) | (cursor->rex & REX_BASE ? 8 : 0),
    };
    if (form == 'V')
        return take_vector_opcode(cursor);
    if (cursor->opcode != ESCAPE)
        return form;
    unsigned second = take(cursor);
    cursor->operands->opcode = SONDE_X86_TWO_BYTES + second;
    if (second != ESCAPE_38 && second != ESCAPE_3A)
        return two_byte_forms[second];
    cursor->at++;
    return second == ESCAPE_3A ? 'B' : 'm';
}

static void take_operand(struct cursor *cursor)
{
    struct sonde_x86_operands *operands = cursor->operands;
    unsigned modrm = take(cursor), mode = modrm >> 6, base = modrm & 7;
    bool has_sib = mode != 3 && base == 4, has_index = false;
    if (has_sib) {
        unsigned sib = take(cursor);
        base = sib & 7;
        has_index = (sib >> 3 & 7) != 4 || cursor->rex & REX_INDEX;
    }
    bool has_no_base = mode == 0 && base == 5;
    cursor->group = modrm >> 3 & 7;
    operands->has_modrm = true;
    operands->is_in_memory = mode != 3;
    operands->reg = cursor->group | (cursor->rex & REX_REGISTER ? 8 : 0);
    operands->base = base | (cursor->rex & REX_BASE ? 8 : 0);
    if (has_no_base)
        operands->base =
            has_sib || cursor->is_32_bit ? SONDE_X86_NO_BASE : SONDE_X86_NEXT_INSTRUCTION;
    if (mode != 3 && (has_index || cursor->has_segment))
        operands->base = SONDE_X86_COMPUTED;
    operands->displacement = take_signed(cursor, mode == 1 ? 1 : mode == 2 || has_no_base ? 4 : 0);
}

static size_t immediate_size(const struct cursor *cursor, char form)
{
    size_t full = cursor->is_narrow && !cursor->is_wide ? 2 : 4;
    if (strchr("tT", form) && cursor->group > 1)
        return 0;
    if (form == 'v')
        return cursor->is_wide ? 8 : full;
    if (form == 'o')
        return (cursor->is_32_bit ? 4 : 8) >> cursor->has_short_address;
    if (form == 'F')
        return full + 2;
    if (strchr("zZT", form))
        return full;
    return strchr("bBtij", form) ? 1
           : form == 'w'         ? 2
           : form == 'e'         ? 3
           : strchr("IJC", form) ? 4
                                 : 0;
}

static enum sonde_flow indirect_flow(const struct cursor *cursor, char form)
{
    bool is_return = (cursor->opcode & 0xf6) == 0xc2 || cursor->opcode == 0xcf;
    unsigned pair = cursor->opcode == INDIRECT_GROUP ? cursor->group / 2 : 0;
    if (form == 'F')
        pair = cursor->opcode == FAR_CALL ? 1 : 2;
    return is_return   ? SONDE_FLOW_RETURN
           : pair == 1 ? SONDE_FLOW_CALL
           : pair == 2 ? SONDE_FLOW_JUMP
                       : SONDE_FLOW_NEXT;
}

struct sonde_x86_instruction sonde_x86_decode_operands(const uint8_t *bytes, size_t size,
                                                       unsigned word_size,
                                                       struct sonde_x86_operands *operands)
{
    struct cursor cursor = {.bytes = bytes,
                            .size = SONDE_MIN(size, LONGEST),
                            .is_32_bit = word_size == 4,
                            .operands = operands};
    char form = take_opcode(&cursor);
    if (strchr("mBZtT", form))
        take_operand(&cursor);
    size_t immediate = immediate_size(&cursor, form);
    if (form == 'x' || cursor.at + immediate > cursor.size)
        return (struct sonde_x86_instruction){0};

    struct sonde_x86_instruction found = {.size = (uint8_t)(cursor.at + immediate)};
    operands->immediate = take_signed(&cursor, immediate);
    if (!strchr("iIjJC", form)) {
        found.flow = indirect_flow(&cursor, form);
        found.is_indirect = found.flow != SONDE_FLOW_NEXT;
        return found;
    }
    found.distance = (int32_t)operands->immediate;
    found.flow = form == 'C'          ? SONDE_FLOW_CALL
                 : strchr("jJ", form) ? SONDE_FLOW_JUMP
                                      : SONDE_FLOW_CONDITIONAL;
    return found;
}

struct sonde_x86_instruction sonde_x86_decode(const uint8_t *bytes, size_t size)
{
    struct sonde_x86_operands operands;
    return sonde_x86_decode_operands(bytes, size, 8, &operands);
}
