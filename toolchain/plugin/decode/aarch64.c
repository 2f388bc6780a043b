/* The 64-bit Arm instruction set. */
#include "plugin/decode/decode.h"

enum {
    FP = 29,
    LR = 30,
    SP = 31,
    VECTOR_SIZE = 0x80
};

static bool is_bl(uint32_t word)
{
    return word >> 26 == 0x25;
}

/* br, blr, ret and eret, with and without pointer authentication. */
static enum flow register_flow(uint32_t word)
{
    unsigned operation = bits(word, 23, 21);
    if (operation == 4)
        return FLOW_TRAP_RETURN;
    if (operation == 1)
        return FLOW_CALL;
    return operation == 2 || bits(word, 9, 5) == LR ? FLOW_RETURN : FLOW_JUMP;
}

static void decode_one(struct instruction *instruction)
{
    uint32_t word = word_at(instruction->bytes);
    unsigned first = word & 31, base = bits(word, 9, 5), second = bits(word, 14, 10);
    if (bits(word, 30, 26) == 0x05)
        branch_to(instruction, is_bl(word) ? FLOW_CALL : FLOW_JUMP, sign_extend(word, 26) * 4,
                  false);
    else if (word >> 24 == 0x54 || bits(word, 30, 25) == 0x1a) /* b.cond, cbz */
        branch_to(instruction, FLOW_JUMP, sign_extend(word >> 5, 19) * 4, true);
    else if (bits(word, 30, 25) == 0x1b) /* tbz */
        branch_to(instruction, FLOW_JUMP, sign_extend(word >> 5, 14) * 4, true);
    else if (word >> 25 == 0x6b)
        instruction->flow = register_flow(word);
    else if (word >> 24 == 0xd4)
        instruction->flow = FLOW_SYSCALL;
    else if (word >> 25 == 0x54 && (first == LR || second == LR)) /* stp, ldp */
        move_link(instruction, bits(word, 22, 22), base == SP || base == FP, first == LR ? 0 : 8);
    else if (word >> 25 == 0x7c && !bits(word, 23, 23) && first == LR) /* str, ldr */
        move_link(instruction, bits(word, 22, 22), base == SP, 0);
    else if ((word & 0xfffffc1f) == 0x9100001f) /* mov sp, xN */
        instruction->switches_stack = base < 19;
    /* Data processing, but for the group that holds pointer authentication. */
    instruction->cannot_fault =
        bits(word, 28, 26) == 4 || (bits(word, 27, 25) == 5 && bits(word, 28, 21) != 0xd6);
}

static void decode(struct code *code)
{
    for (size_t i = 0; i < code->count; i++)
        decode_one(&code->instructions[i]);
    const struct instruction *first = code->instructions;
    uint32_t word = word_at(first->bytes), second = code->count > 1 ? word_at(first[1].bytes) : 0;
    bool is_interrupt_entry = first->address % (4 * VECTOR_SIZE) == VECTOR_SIZE;
    bool saves_x0 = (word & 0xfe407fff) == 0xa80007e0 || (second & 0xfe407fff) == 0xa80007e0;
    code->looks_like_vector = is_interrupt_entry && (first->is_direct || saves_x0);
}

static bool finds_call(const uint8_t bytes[8], uint64_t address, uint64_t *target)
{
    *target = address + (uint64_t)(sign_extend(word_at(bytes), 26) * 4);
    return is_bl(word_at(bytes));
}

const struct decoder aarch64_decoder = {decode, finds_call, .alignment = 4,
                                        .has_link_register = true};
