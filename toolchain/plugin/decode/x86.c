/* x86 in all its modes. QEMU gives each instruction's length, so only the opcode is looked at. */
#include "plugin/decode/decode.h"

#include <string.h>

enum {
    ESCAPE = 0x0f,
    PUSHA = 0x60,
    CALL = 0xe8,
    CLD = 0xfc,
    INDIRECT_GROUP = 0xff,
    SP = 4,
    BP = 5,
    BX = 3,
    REX_R = 4,
    REX_B = 1
};

struct opcode {
    const uint8_t *bytes; /* after the prefixes */
    size_t size;
    unsigned rex;
    bool repeats;
};

static struct opcode opcode_of(const struct instruction *instruction)
{
    static const uint8_t prefixes[] = {0x26, 0x2e, 0x36, 0x3e, 0x64, 0x65,
                                       0x66, 0x67, 0xf0, 0xf2, 0xf3};
    struct opcode opcode = {instruction->bytes, instruction->size, 0, false};
    for (; opcode.size > 1; opcode.bytes++, opcode.size--) {
        unsigned byte = opcode.bytes[0];
        if ((byte & 0xf0) == 0x40)
            opcode.rex = byte;
        else if (!memchr(prefixes, (int)byte, sizeof prefixes))
            break;
        opcode.repeats |= byte == 0xf2 || byte == 0xf3;
    }
    return opcode;
}

/* A distance of 16 bits wraps within a segment whose base is not known, so it counts as indirect.
 */
static void branch(struct instruction *instruction, enum flow flow, const uint8_t *distance,
                   size_t size, bool is_conditional)
{
    int64_t from_end = size == 1 ? (int8_t)distance[0] : (int32_t)word_at(distance);
    branch_to(instruction, flow, instruction->size + from_end, is_conditional);
    instruction->is_direct = size != 2;
}

static bool is_string_operation(unsigned byte)
{
    return (byte >= 0x6c && byte <= 0x6f) ||
           (byte >= 0xa4 && byte <= 0xaf && (byte & 0xfe) != 0xa8);
}

static void decode_escaped(struct instruction *instruction, struct opcode opcode)
{
    unsigned second = opcode.bytes[1];
    if ((second & 0xf0) == 0x80)
        branch(instruction, FLOW_JUMP, opcode.bytes + 2, opcode.size - 2, true);
    else if (second == 0x05 || second == 0x34) /* syscall, sysenter */
        instruction->flow = FLOW_SYSCALL;
    else if (second == 0x07 || second == 0x35 || second == 0xaa) /* sysret, sysexit, rsm */
        instruction->flow = FLOW_TRAP_RETURN;
}

/* A function's own way back to its frame, from rbp or rbx, is no switch. */
static bool loads_stack_pointer(struct opcode opcode)
{
    unsigned modrm = opcode.bytes[1], reg = bits(modrm, 5, 3), rm = modrm & 7;
    bool is_load = opcode.bytes[0] == 0x8b, is_register = modrm >> 6 == 3;
    unsigned to = is_load ? reg : rm, from = is_load ? rm : reg;
    return to == SP && !(opcode.rex & (is_load ? REX_R : REX_B)) && (is_load || is_register) &&
           from != BP && !(is_register && from == BX);
}

static void decode_flow(struct instruction *instruction, struct opcode opcode)
{
    unsigned byte = opcode.bytes[0], group = bits(opcode.bytes[1], 5, 3);
    if (byte == ESCAPE)
        decode_escaped(instruction, opcode);
    else if ((byte & 0xf0) == 0x70 || (byte & 0xfc) == 0xe0)
        branch(instruction, FLOW_JUMP, opcode.bytes + 1, 1, true);
    else if (byte == CALL || byte == 0xe9 || byte == 0xeb)
        branch(instruction, byte == CALL ? FLOW_CALL : FLOW_JUMP, opcode.bytes + 1, opcode.size - 1,
               false);
    else if (opcode.repeats && is_string_operation(byte))
        branch_to(instruction, FLOW_JUMP, 0, true);
    else if (byte == 0x9a || (byte == INDIRECT_GROUP && group / 2 == 1))
        instruction->flow = FLOW_CALL;
    /* A far return is most often the way to load cs, and then returns from nothing. */
    else if (byte == 0xea || (byte & 0xfe) == 0xca || (byte == INDIRECT_GROUP && group / 2 == 2))
        instruction->flow = FLOW_JUMP;
    else if ((byte & 0xfe) == 0xc2)
        instruction->flow = FLOW_RETURN;
    else if (byte == 0xcc || byte == 0xcd || byte == 0xf1)
        instruction->flow = FLOW_SYSCALL;
    else if (byte == 0xcf)
        instruction->flow = FLOW_TRAP_RETURN;
    else if (byte == 0x8b || byte == 0x89)
        instruction->switches_stack = loads_stack_pointer(opcode);

    if (instruction->flow == FLOW_CALL)
        instruction->access = ACCESS_PUSHES_LINK | ACCESS_LAST_COUNTS;
    else if (instruction->flow == FLOW_RETURN)
        instruction->access = ACCESS_LOADS_LINK;
    else if (byte == 0xcf)
        instruction->access = ACCESS_RESTORES_CONTEXT;
}

/* Whether it is one of the common instructions that use only registers and constants. */
static bool only_computes(struct opcode opcode)
{
    bool is_escaped = opcode.bytes[0] == ESCAPE;
    unsigned byte = opcode.bytes[is_escaped], modrm = opcode.bytes[is_escaped + 1];
    bool is_register = modrm >> 6 == 3;
    if (is_escaped) /* nop; cmov, set, movzx, movsx, imul */
        return byte == 0x1f || (is_register && (byte >> 4 == 4 || byte >> 4 == 9 ||
                                                (byte & 0xf6) == 0xb6 || byte == 0xaf));
    if (byte < 0x40) /* add to cmp */
        return (byte & 7) < 4 ? is_register : (byte & 7) < 6;
    if (byte == 0x8d || byte >> 4 == 0xb) /* lea, mov */
        return true;
    /* The same with a constant, test, xchg and mov; shifts; movsxd */
    return is_register && ((byte >= 0x80 && byte <= 0x8b) || (byte & 0xee) == 0xc0 || byte == 0x63);
}

static bool pushes_constant(struct opcode opcode)
{
    return (opcode.bytes[0] & 0xfd) == 0x68;
}

static bool pushes_register(struct opcode opcode)
{
    return (opcode.bytes[0] & 0xf8) == 0x50;
}

static bool pushes_scratch(struct opcode opcode)
{
    return pushes_register(opcode) && (opcode.bytes[0] & 7) < (opcode.rex & REX_B ? 4 : 3);
}

static bool is_only_in_stubs(struct opcode opcode)
{
    unsigned byte = opcode.bytes[0];
    bool pushes_segment = byte == 0x06 || byte == 0x1e;
    bool is_swapgs_or_clac = byte == ESCAPE && opcode.bytes[1] == 0x01 &&
                             (opcode.bytes[2] == 0xf8 || opcode.bytes[2] == 0xca);
    return byte == PUSHA || pushes_segment || is_swapgs_or_clac;
}

/* Stubs push a number and jump, or push the registers that a function is free to overwrite. */
static bool looks_like_vector(const struct code *code)
{
    unsigned scratch = 0, constants = 0;
    bool has_only_pushed = true;
    for (size_t i = 0; i < code->count; i++) {
        struct opcode opcode = opcode_of(&code->instructions[i]);
        if (is_only_in_stubs(opcode))
            return true;
        if (scratch && code->instructions[i].flow == FLOW_TRAP_RETURN)
            return true;
        if (has_only_pushed && constants && code->instructions[i].flow == FLOW_JUMP)
            return true;
        bool is_neutral = opcode.bytes[0] == CLD || opcode.bytes[0] == 0xfa || opcode.repeats ||
                          (opcode.bytes[0] == 0x89 && opcode.bytes[1] == 0xe5);
        has_only_pushed &= pushes_register(opcode) || pushes_constant(opcode) || is_neutral;
        scratch += has_only_pushed && pushes_scratch(opcode);
        constants += pushes_constant(opcode);
    }
    return scratch >= 3;
}

static void decode(struct code *code)
{
    for (size_t i = 0; i < code->count; i++) {
        struct instruction *instruction = &code->instructions[i];
        struct opcode opcode = opcode_of(instruction);
        decode_flow(instruction, opcode);
        instruction->cannot_fault =
            only_computes(opcode) && !may_cross_page(instruction->address + instruction->size);
    }
    code->looks_like_vector = looks_like_vector(code);
    /* The CPU writes a trap's frame unseen, and the handler's first push lies just below it. */
    bool seeks_push = code->is_in_stub || code->looks_like_vector;
    for (size_t i = 0; i < code->count; i++) {
        struct instruction *instruction = &code->instructions[i];
        struct opcode opcode = opcode_of(instruction);
        if (seeks_push && (pushes_register(opcode) || pushes_constant(opcode) ||
                           opcode.bytes[0] == PUSHA || instruction->flow == FLOW_CALL)) {
            instruction->access |= ACCESS_SAVES_CONTEXT;
            seeks_push = false;
        }
    }
}

static bool finds_call(const uint8_t bytes[8], uint64_t address, uint64_t *target)
{
    *target = address + 5 + (uint64_t)(int64_t)(int32_t)word_at(bytes + 1);
    return bytes[0] == CALL;
}

const struct decoder x86_decoder = {decode, finds_call, .alignment = 1};
