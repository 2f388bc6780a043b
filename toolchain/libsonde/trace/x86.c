/* Finds an x86-64 instruction's length, and where it may lead. */
#include "trace/x86.h"

#include "base/memory.h"

/*
 * What follows each opcode:
 *   .        nothing
 *   b w e    an immediate of 1, 2 or 3 bytes
 *   z v      one of 2 or 4 bytes; of 2, 4 or 8
 *   o        an address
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
    REX_WIDE = 0x08,
    SHORT_VEX = 0xc5,
    LONG_VEX = 0xc4,
    INDIRECT_GROUP = 0xff
};

/* Reads zeros past the end, so that the length needs one check only. */
struct cursor {
    const uint8_t *bytes;
    size_t size, at;
    bool is_narrow, is_wide, has_short_address;
    unsigned opcode; /* the first byte after the prefixes */
    unsigned group;  /* the middle bits of ModRM */
};

static unsigned take(struct cursor *cursor)
{
    return cursor->at++ < cursor->size ? cursor->bytes[cursor->at - 1] : 0;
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
    char form;
    while ((form = one_byte_forms[cursor->opcode = take(cursor)]) == 'p' || form == 'r') {
        cursor->is_narrow |= cursor->opcode == OPERAND_SIZE_PREFIX;
        cursor->has_short_address |= cursor->opcode == ADDRESS_SIZE_PREFIX;
        cursor->is_wide = form == 'r' && (cursor->opcode & REX_WIDE);
    }
    if (form == 'V')
        return take_vector_opcode(cursor);
    if (cursor->opcode != ESCAPE)
        return form;
    unsigned second = take(cursor);
    if (second != ESCAPE_38 && second != ESCAPE_3A)
        return two_byte_forms[second];
    cursor->at++;
    return second == ESCAPE_3A ? 'B' : 'm';
}

static void take_operand(struct cursor *cursor)
{
    unsigned modrm = take(cursor), mode = modrm >> 6, base = modrm & 7;
    cursor->group = modrm >> 3 & 7;
    if (mode != 3 && base == 4)
        base = take(cursor) & 7;
    cursor->at += mode == 1 ? 1 : mode == 2 || (mode == 0 && base == 5) ? 4 : 0;
}

static size_t immediate_size(const struct cursor *cursor, char form)
{
    size_t full = cursor->is_narrow && !cursor->is_wide ? 2 : 4;
    if (strchr("tT", form) && cursor->group > 1)
        return 0;
    if (form == 'v')
        return cursor->is_wide ? 8 : full;
    if (form == 'o')
        return cursor->has_short_address ? 4 : 8;
    if (strchr("zZT", form))
        return full;
    return strchr("bBtij", form) ? 1
           : form == 'w'         ? 2
           : form == 'e'         ? 3
           : strchr("IJC", form) ? 4
                                 : 0;
}

static enum sonde_flow indirect_flow(const struct cursor *cursor)
{
    bool is_return = (cursor->opcode & 0xf6) == 0xc2 || cursor->opcode == 0xcf;
    unsigned pair = cursor->opcode == INDIRECT_GROUP ? cursor->group / 2 : 0;
    return is_return   ? SONDE_FLOW_RETURN
           : pair == 1 ? SONDE_FLOW_CALL
           : pair == 2 ? SONDE_FLOW_JUMP
                       : SONDE_FLOW_NEXT;
}

struct sonde_x86_instruction sonde_x86_decode(const uint8_t *bytes, size_t size)
{
    struct cursor cursor = {.bytes = bytes, .size = SONDE_MIN(size, LONGEST)};
    char form = take_opcode(&cursor);
    if (strchr("mBZtT", form))
        take_operand(&cursor);
    size_t immediate = immediate_size(&cursor, form);
    if (form == 'x' || cursor.at + immediate > cursor.size)
        return (struct sonde_x86_instruction){0};

    struct sonde_x86_instruction found = {.size = (uint8_t)(cursor.at + immediate)};
    if (!strchr("iIjJC", form)) {
        found.flow = indirect_flow(&cursor);
        found.is_indirect = found.flow != SONDE_FLOW_NEXT;
        return found;
    }
    uint32_t distance = 0;
    for (size_t i = 0; i < immediate; i++)
        distance |= take(&cursor) << 8 * i;
    found.distance = immediate == 1 ? (int8_t)distance : (int32_t)distance;
    found.flow = form == 'C'          ? SONDE_FLOW_CALL
                 : strchr("jJ", form) ? SONDE_FLOW_JUMP
                                      : SONDE_FLOW_CONDITIONAL;
    return found;
}
