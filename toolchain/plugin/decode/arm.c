/* 32-bit Arm, in both its instruction sets, and Cortex-M. */
#include "plugin/decode/decode.h"

enum {
    SP = 13,
    LR = 14,
    PC = 15,
    ALWAYS = 14,
    R4_TO_R7 = 0x00f0,
    R4_TO_R11 = 0x0ff0,
    IRQ_VECTOR = 0x18,
    SMALLEST_PAGE = 1024
};

static void jump_through(struct instruction *instruction, unsigned base)
{
    instruction->flow = base == LR ? FLOW_RETURN : FLOW_JUMP;
}

/* A load of pc from anywhere but the stack is a jump through a table. */
static void move_one(struct instruction *instruction, bool is_load, unsigned moved, unsigned base)
{
    if (is_load && moved == PC)
        instruction->flow = base == SP ? FLOW_RETURN : FLOW_JUMP;
    if (base != PC && (moved == LR || instruction->flow == FLOW_RETURN))
        move_link(instruction, is_load, base == SP, 0);
    instruction->switches_stack = is_load && moved == SP && base != PC;
}

static void move_many(struct instruction *instruction, bool is_load, unsigned list, unsigned base)
{
    bool returns = is_load && list >> PC;
    unsigned link = returns ? PC : LR;
    if (list >> link & 1)
        move_link(instruction, is_load, base == SP,
                  4 * (unsigned)__builtin_popcount(list & ((1u << link) - 1)));
    if (returns)
        instruction->flow = FLOW_RETURN;
    instruction->switches_stack = is_load && (list >> SP & 1);
}

static void decode_arm_unconditional(struct instruction *instruction, uint32_t word)
{
    if (bits(word, 27, 25) == 5) /* blx */
        branch_to(instruction, FLOW_CALL, 8 + sign_extend(word, 24) * 4 + bits(word, 24, 24) * 2,
                  false);
    if ((word & 0x0e500000) == 0x08100000) { /* rfe */
        instruction->flow = FLOW_TRAP_RETURN;
        instruction->access = ACCESS_RESTORES_CONTEXT;
    }
    if ((word & 0x0e500000) == 0x08400000) /* srs */
        instruction->access = ACCESS_SAVES_CONTEXT;
}

static void decode_arm(struct instruction *instruction, uint32_t word, uint32_t before)
{
    unsigned kind = bits(word, 27, 25), base = bits(word, 19, 16), rd = bits(word, 15, 12);
    bool is_load = bits(word, 20, 20), is_move = (word & 0x0fef0ff0) == 0x01a00000;
    bool is_arithmetic = kind <= 1 && bits(word, 24, 23) != 2 && (kind || (word & 0x90) != 0x90);
    if (word >> 28 > ALWAYS) {
        decode_arm_unconditional(instruction, word);
        return;
    }
    if (kind == 5) {
        branch_to(instruction, bits(word, 24, 24) ? FLOW_CALL : FLOW_JUMP,
                  8 + sign_extend(word, 24) * 4, false);
    } else if ((word & 0x0ffffff0) == 0x012fff10) { /* bx */
        jump_through(instruction, word & 15);
    } else if ((word & 0x0ffffff0) == 0x012fff30) { /* blx */
        instruction->flow = FLOW_CALL;
    } else if ((word & 0x0fffffff) == 0x0160006e || (is_arithmetic && rd == PC && is_load)) {
        instruction->flow = FLOW_TRAP_RETURN; /* eret, subs pc, movs pc */
    } else if (is_arithmetic && rd == PC) {
        jump_through(instruction, is_move ? word & 15 : 0);
    } else if (is_move && rd == SP) {
        instruction->switches_stack = (word & 15) < 4;
    } else if (kind == 2 || (kind == 3 && !(word & 0x10))) {
        move_one(instruction, is_load, rd, base);
    } else if (kind == 4) {
        move_many(instruction, is_load, word & 0xffff, base);
        if (instruction->flow == FLOW_RETURN && bits(word, 22, 22))
            instruction->flow = FLOW_TRAP_RETURN;
    } else if (bits(word, 27, 24) == 15 || (word & 0x0f9000f0) == 0x01000070) { /* svc, smc */
        instruction->flow = FLOW_SYSCALL;
    }
    /* Before there was blx, a call through a register began with `mov lr, pc`. */
    if (instruction->flow == FLOW_JUMP && (before & 0x0fffffff) == 0x01a0e00f)
        instruction->flow = FLOW_CALL;
    instruction->is_conditional = word >> 28 != ALWAYS;
}

/* A Cortex-M stacks lr itself, so there it is r4 and its neighbours that tell tasks apart. */
static void move_thumb_list(struct instruction *instruction, bool is_load, unsigned list,
                            unsigned base)
{
    move_many(instruction, is_load, list, base);
    instruction->access &= ~(ACCESS_SAVES_CONTEXT | ACCESS_RESTORES_CONTEXT);
    unsigned context = base == SP ? R4_TO_R11 : R4_TO_R7;
    if ((list & context) == context && instruction->flow != FLOW_RETURN)
        instruction->access |= is_load ? ACCESS_RESTORES_CONTEXT : ACCESS_SAVES_CONTEXT;
}

static void decode_thumb_short(struct instruction *instruction, uint32_t half)
{
    unsigned high_source = bits(half, 6, 3), high_target = bits(half, 7, 7) << 3 | (half & 7);
    bool is_load = bits(half, 11, 11);
    instruction->cannot_fault = half < 0x4700;  /* shifts, moves and arithmetic */
    if (half >> 8 == 0xdf || half >> 8 == 0xbe) /* svc, bkpt */
        instruction->flow = FLOW_SYSCALL;
    else if (half >> 12 == 0xd && half >> 8 != 0xde)
        branch_to(instruction, FLOW_JUMP, 4 + sign_extend(half, 8) * 2, true);
    else if (half >> 11 == 0x1c)
        branch_to(instruction, FLOW_JUMP, 4 + sign_extend(half, 11) * 2, true);
    else if ((half & 0xf500) == 0xb100) /* cbz */
        branch_to(instruction, FLOW_JUMP, 4 + (bits(half, 9, 9) << 6 | bits(half, 7, 3) << 1),
                  true);
    else if (half >> 7 == 0x8f) /* blx */
        instruction->flow = FLOW_CALL;
    else if (half >> 7 == 0x8e || (half >> 8 == 0x46 && high_target == PC)) /* bx, mov pc */
        jump_through(instruction, high_source);
    else if (half >> 8 == 0x44 && high_target == PC)
        instruction->flow = FLOW_JUMP;
    else if (half >> 8 == 0x46 && high_target == SP)
        instruction->switches_stack = high_source < 4;
    else if ((half & 0xf600) == 0xb400) /* push, pop */
        move_thumb_list(instruction, is_load,
                        (half & 0xff) | bits(half, 8, 8) << (is_load ? PC : LR), SP);
    else if (half >> 12 == 0xc)
        move_thumb_list(instruction, is_load, half & 0xff, bits(half, 10, 8));
}

static int64_t thumb_far_distance(uint32_t first, uint32_t second)
{
    uint32_t sign = bits(first, 10, 10);
    return 4 + sign_extend(sign << 24 | (bits(second, 13, 13) == sign) << 23 |
                               (bits(second, 11, 11) == sign) << 22 | bits(first, 9, 0) << 12 |
                               bits(second, 10, 0) << 1,
                           25);
}

static void decode_thumb_branch(struct instruction *instruction, uint32_t first, uint32_t second)
{
    bool links = bits(second, 14, 14), stays_thumb = bits(second, 12, 12);
    if (links || stays_thumb) {
        branch_to(instruction, links ? FLOW_CALL : FLOW_JUMP, thumb_far_distance(first, second),
                  true);
        if (!stays_thumb)
            instruction->target &= ~(uint64_t)3;
    } else if (bits(first, 9, 7) != 7) {
        branch_to(instruction, FLOW_JUMP,
                  4 + sign_extend(bits(first, 10, 10) << 20 | bits(second, 11, 11) << 19 |
                                      bits(second, 13, 13) << 18 | bits(first, 5, 0) << 12 |
                                      bits(second, 10, 0) << 1,
                                  21),
                  true);
    } else if (first == 0xf3de) { /* subs pc, lr */
        instruction->flow = FLOW_TRAP_RETURN;
    } else if (first >> 5 == 0x7bf && second >> 12 == 8) { /* hvc, smc */
        instruction->flow = FLOW_SYSCALL;
    } else if (first >> 4 == 0xf38) { /* msr msp, msr psp */
        instruction->switches_stack = (second & 0xfe) == 8;
    }
}

static void decode_thumb_long(struct instruction *instruction, uint32_t first, uint32_t second)
{
    unsigned base = first & 15, mode = bits(first, 8, 7);
    bool is_load = bits(first, 4, 4);
    if (first >> 11 == 0x1e && second >> 15) {
        decode_thumb_branch(instruction, first, second);
    } else if ((first & 0xfe40) == 0xe800 && (mode == 1 || mode == 2)) {
        move_thumb_list(instruction, is_load, second, base);
    } else if ((first & 0xfe40) == 0xe800) { /* rfe, srs */
        instruction->flow = is_load ? FLOW_TRAP_RETURN : FLOW_NEXT;
        instruction->access = is_load ? ACCESS_RESTORES_CONTEXT : ACCESS_SAVES_CONTEXT;
    } else if (first >> 4 == 0xe8d && second >> 5 == 0x780) { /* tbb, tbh */
        instruction->flow = FLOW_JUMP;
    } else if ((first & 0xff60) == 0xf840) { /* ldr, str */
        move_one(instruction, is_load, second >> 12, base);
        instruction->access &= ~(ACCESS_SAVES_CONTEXT | ACCESS_RESTORES_CONTEXT);
    }
}

static bool is_long_thumb(const struct instruction *instruction)
{
    return instruction->bytes[1] >= 0xe8;
}

/* QEMU does not say which set it is translating. Nearly every Arm instruction has the condition
 * "always", and few pairs of Thumb instructions look like that. */
static bool is_thumb(const struct code *code)
{
    for (size_t i = 0; i < code->count; i++)
        if (code->instructions[i].size != 4 || code->instructions[i].address & 2)
            return true;
    if (code->knows_mode)
        return code->is_thumb;
    for (size_t i = 0; i < code->count; i++)
        if (!is_long_thumb(&code->instructions[i]) &&
            (code->instructions[i].address + 4) % SMALLEST_PAGE)
            return false;
    int votes = 0;
    for (size_t at = 0; at + 4 <= code->following_size && at < 20; at += 4)
        votes += code->following[at + 3] >> 4 == ALWAYS ? 1 : -1;
    return votes <= 0;
}

static void decode(struct code *code)
{
    uint32_t before = 0;
    code->is_thumb = is_thumb(code);
    for (size_t i = 0; i < code->count; i++) {
        struct instruction *instruction = &code->instructions[i];
        uint32_t word = word_at(instruction->bytes);
        /* Near a page's end QEMU looks at the next instruction, and reports it with this one. */
        if (code->is_thumb)
            instruction->size = is_long_thumb(instruction) ? 4 : 2;
        if (instruction->size == 2)
            word &= 0xffff;
        if (!code->is_thumb)
            decode_arm(instruction, word, before);
        else if (instruction->size == 2)
            decode_thumb_short(instruction, word);
        else
            decode_thumb_long(instruction, word & 0xffff, word >> 16);
        before = word;
    }
    const struct instruction *first = code->instructions;
    code->looks_like_vector = !code->is_thumb && first->flow == FLOW_JUMP &&
                              !first->is_conditional && first->address % 32 == IRQ_VECTOR;
}

static bool finds_call(const uint8_t bytes[8], uint64_t address, uint64_t *target)
{
    uint32_t word = word_at(bytes);
    bool is_thumb_call = (word & 0xd000f800) == 0xd000f000;
    *target = address + (uint64_t)(is_thumb_call ? thumb_far_distance(word & 0xffff, word >> 16)
                                                 : 8 + sign_extend(word, 24) * 4);
    return is_thumb_call || (address % 4 == 0 && word >> 24 == 0xeb);
}

const struct decoder arm_decoder = {decode, finds_call, .alignment = 2, .has_link_register = true};
