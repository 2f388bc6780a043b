/* Decodes an x86-64 instruction as far as its length, and rewrites it to run at another address. */
#include "prefixes.h"
#include "profiling/probes/instruction.h"

/*
 * What follows each opcode:  . nothing   b a byte   w two bytes   z two or four   v two to eight
 * o an address   m a ModRM operand   B and Z the same with b and z   t and T those only for `test`
 * j and J a jump's distance   C a call's.  An x cannot be moved. That includes conditional jumps,
 * which no compiler puts at a function's start or behind a call, as the flags mean nothing there.
 */
static const char one_byte_forms[] = "mmmmbzxxmmmmbzxx"
                                     "mmmmbzxxmmmmbzxx"
                                     "mmmmbzxxmmmmbzxx"
                                     "mmmmbzxxmmmmbzxx"
                                     "xxxxxxxxxxxxxxxx"
                                     "................"
                                     "xxxmxxxxzZbBxxxx"
                                     "xxxxxxxxxxxxxxxx"
                                     "BZxBmmmmmmmmmmmm"
                                     "..........x....."
                                     "oooo....bz......"
                                     "bbbbbbbbvvvvvvvv"
                                     "BBw.xxBZx.xxxxxx"
                                     "mmmmxxx.mmmmmmmm"
                                     "xxxxbbbbCJxj...."
                                     "xxxx..tT......mm";
static const char two_byte_forms[] = "mmmmx.xxxxxxxmxx"
                                     "mmmmmmmmmmmmmmmm"
                                     "xxxxxxxxmmmmmmmm"
                                     "....xxxxxxxxxxxx"
                                     "mmmmmmmmmmmmmmmm"
                                     "mmmmmmmmmmmmmmmm"
                                     "mmmmmmmmmmmmmmmm"
                                     "BBBBmmm.xxxxmmmm"
                                     "xxxxxxxxxxxxxxxx"
                                     "mmmmmmmmmmmmmmmm"
                                     "...mBmxx..xmBmmm"
                                     "mmmmmmmmmxBmmmmm"
                                     "mmBmBBBm........"
                                     "mmmmmmmmmmmmmmmm"
                                     "mmmmmmmmmmmmmmmm"
                                     "mmmmmmmmmmmmmmmx";

enum opcode {
    ESCAPE = 0x0f,
    ESCAPE_38 = 0x38,
    ESCAPE_3A = 0x3a,
    EVEX = 0x62,
    OPERAND_SIZE = 0x66,
    ADDRESS_SIZE = 0x67,
    VEX_3 = 0xc4,
    VEX_2 = 0xc5,
    MOVE_IMMEDIATE = 0xc7, /* with operation 7, `xbegin` */
    JUMP = 0xe9,
    HALT = 0xf4,
    INTERRUPTS_ON = 0xfb,
    INDIRECT = 0xff,
};

/* The operations of INDIRECT, in the middle of its ModRM byte. */
enum {
    CALL_NEAR = 2,
    CALL_FAR = 3,
    JUMP_NEAR = 4,
    OPERATION_SHIFT = 3
};

#define REX_WIDE 8
#define REX_BASE 1
#define JUMP_SIZE 5
#define PUSH_SIZE 6

struct decoded {
    uint8_t bytes[2 * LONGEST_INSTRUCTION]; /* decoding may run on past a cut instruction */
    size_t size;
    size_t modrm_at, relative_at; /* 0 for none */
    uint8_t rex, opcode;          /* the opcode is 0 outside the one-byte map */
    char form;
    bool has_short_operand, has_short_address, reads_stack;
};

static void take_prefixes(struct decoded *it)
{
    for (; it->size < LONGEST_INSTRUCTION && is_legacy_prefix(it->bytes[it->size]); it->size++) {
        it->has_short_operand |= it->bytes[it->size] == OPERAND_SIZE;
        it->has_short_address |= it->bytes[it->size] == ADDRESS_SIZE;
    }
    if (is_rex_prefix(it->bytes[it->size]))
        it->rex = it->bytes[it->size++];
}

static void take_opcode(struct decoded *it)
{
    uint8_t first = it->bytes[it->size++], second = it->bytes[it->size];
    unsigned map = 1;

    if (first == ESCAPE) {
        map = second == ESCAPE_38 ? 2 : second == ESCAPE_3A ? 3 : 1;
        it->size += map > 1;
    } else if (first == VEX_2) {
        it->size++;
    } else if (first == VEX_3 || first == EVEX) {
        map = second & 7;
        it->size += first == EVEX ? 3 : 2;
    } else {
        it->opcode = first;
        it->form = one_byte_forms[first];
        return;
    }
    uint8_t opcode = it->bytes[it->size++];
    it->form = (char)(map == 1 ? two_byte_forms[opcode] : map == 2 ? 'm' : map == 3 ? 'B' : 'x');
}

static void take_operand(struct decoded *it)
{
    it->modrm_at = it->size++;
    unsigned mode = it->bytes[it->modrm_at] >> 6, base = it->bytes[it->modrm_at] & 7;

    if (mode == 3)
        return;
    if (mode == 0 && base == 5)
        it->relative_at = it->size;
    if (base == 4) {
        base = it->bytes[it->size++] & 7;
        it->reads_stack = base == 4 && !(it->rex & REX_BASE);
    }
    it->size += mode == 1 ? 1 : mode == 2 || base == 5 ? 4 : 0;
}

static unsigned operation_of(const struct decoded *it)
{
    return it->bytes[it->modrm_at] >> OPERATION_SHIFT & 7;
}

static size_t immediate_size(const struct decoded *it)
{
    size_t usual = it->has_short_operand && !(it->rex & REX_WIDE) ? 2 : 4;

    switch (it->form) {
    case 'b':
    case 'B':
    case 'j':
        return 1;
    case 'w':
        return 2;
    case 'z':
    case 'Z':
        return usual;
    case 'J':
    case 'C':
        return 4;
    case 'v':
        return it->rex & REX_WIDE ? 8 : usual;
    case 'o':
        return it->has_short_address ? 4 : 8;
    case 't':
        return operation_of(it) < 2;
    case 'T':
        return operation_of(it) < 2 ? usual : 0;
    default:
        return 0;
    }
}

static bool is_indirect(const struct decoded *it, unsigned operation)
{
    return it->opcode == INDIRECT && operation_of(it) == operation;
}

static bool decode(struct decoded *it)
{
    take_prefixes(it);
    take_opcode(it);
    if (it->form == 'm' || it->form == 'B' || it->form == 'Z' || it->form == 't' || it->form == 'T')
        take_operand(it);
    it->size += immediate_size(it);

    /* `sti` holds interrupts back for just one instruction, which must stay the `hlt`. */
    return it->form != 'x' && it->size <= LONGEST_INSTRUCTION && !is_indirect(it, CALL_FAR) &&
           !(is_indirect(it, CALL_NEAR) && it->reads_stack) &&
           !(it->relative_at && it->has_short_address) &&
           !(it->opcode == MOVE_IMMEDIATE && operation_of(it) != 0) &&
           !(it->opcode == INTERRUPTS_ON && it->bytes[it->size] == HALT);
}

static int32_t distance_at(const uint8_t *bytes)
{
    int32_t distance;
    __builtin_memcpy(&distance, bytes, sizeof distance);
    return distance;
}

static bool put_distance(uint8_t *out, uintptr_t from, uintptr_t to)
{
    int32_t distance = (int32_t)(to - from);
    __builtin_memcpy(out, &distance, sizeof distance);
    return from + distance == to;
}

static bool put_jump(struct slot *slot, uintptr_t home, size_t at, uintptr_t target)
{
    slot->code[at] = JUMP;
    return put_distance(slot->code + at + 1, home + at + JUMP_SIZE, target);
}

static bool put_copy(struct slot *slot, uintptr_t home, size_t at, const struct decoded *it)
{
    for (size_t i = 0; i < it->size; i++)
        slot->code[at + i] = it->bytes[i];
    return !it->relative_at || put_distance(slot->code + at + it->relative_at, home + at + it->size,
                                            slot->next + distance_at(it->bytes + it->relative_at));
}

/* A call becomes `push next(%rip)` and a jump, so that its return address is the true one. */
static void put_push(struct slot *slot)
{
    slot->code[0] = INDIRECT;
    slot->code[1] = 0x35;
    put_distance(slot->code + 2, PUSH_SIZE, offsetof(struct slot, next));
}

bool instruction_displace(struct slot *slot, uintptr_t home, const uint8_t *code, size_t size,
                          uintptr_t origin)
{
    struct decoded it = {0};

    for (size_t i = 0; i < size && i < LONGEST_INSTRUCTION; i++)
        it.bytes[i] = code[i];
    if (!decode(&it) || it.size > size)
        return false;
    *slot = (struct slot){.size = (uint8_t)it.size, .next = origin + it.size};

    const uint8_t *end = it.bytes + it.size;
    if (it.form == 'j')
        return put_jump(slot, home, 0, slot->next + (int8_t)end[-1]);
    if (it.form == 'J')
        return put_jump(slot, home, 0, slot->next + distance_at(end - 4));
    if (it.form == 'C') {
        put_push(slot);
        return put_jump(slot, home, PUSH_SIZE, slot->next + distance_at(end - 4));
    }
    if (is_indirect(&it, CALL_NEAR)) {
        put_push(slot);
        it.bytes[it.modrm_at] ^= (CALL_NEAR ^ JUMP_NEAR) << OPERATION_SHIFT;
        return put_copy(slot, home, PUSH_SIZE, &it);
    }
    return put_copy(slot, home, 0, &it) && put_jump(slot, home, it.size, slot->next);
}

/* It tries every byte, since one unknown instruction would hide all those behind it. */
bool code_jumps_to_start(const uint8_t *code, size_t size)
{
    for (size_t at = 0; at + 2 <= size; at++) {
        bool is_short = (code[at] & 0xf0) == 0x70 || (code[at] & 0xfc) == 0xe0 || code[at] == 0xeb;
        bool is_near =
            code[at] == 0xe9 || (at > 0 && code[at - 1] == 0x0f && (code[at] & 0xf0) == 0x80);
        int32_t distance = 0;
        if (is_near && at + 5 <= size)
            __builtin_memcpy(&distance, code + at + 1, sizeof distance);
        if ((is_short && (int8_t)code[at + 1] == -(long)(at + 2)) || distance == -(long)(at + 5))
            return true;
    }
    return false;
}
