/* Evaluates call-frame rules, and the DWARF expressions in them (DWARF 5, section 2.5). */
#include "unwind/cfi.h"

enum operation {
    DEREFERENCE = 0x06,
    CONSTANT_1 = 0x08, /* unsigned, then signed, for 1, 2, 4 and 8 bytes */
    CONSTANT_8_SIGNED = 0x0f,
    CONSTANT = 0x10,
    CONSTANT_SIGNED = 0x11,
    DUPLICATE = 0x12,
    DROP = 0x13,
    OVER = 0x14,
    PICK = 0x15,
    SWAP = 0x16,
    AND = 0x1a,
    MINUS = 0x1c,
    MULTIPLY = 0x1e,
    NEGATE = 0x1f,
    NOT = 0x20,
    OR = 0x21,
    PLUS = 0x22,
    PLUS_CONSTANT = 0x23,
    SHIFT_LEFT = 0x24,
    SHIFT_RIGHT = 0x25,
    XOR = 0x27,
    BRANCH = 0x28,
    EQUAL = 0x29,
    GREATER_OR_EQUAL = 0x2a,
    GREATER = 0x2b,
    LESS_OR_EQUAL = 0x2c,
    LESS = 0x2d,
    NOT_EQUAL = 0x2e,
    SKIP = 0x2f,
    LITERAL_0 = 0x30,
    LITERAL_31 = 0x4f,
    REGISTER_0 = 0x70,
    REGISTER_31 = 0x8f,
    REGISTER_EXTENDED = 0x92,
    NOP = 0x96,
};

enum {
    MAX_DEPTH = 32,
    MAX_STEPS = 256
};

struct evaluation {
    struct sonde_machine_state *state;
    const struct sonde_rule *rule;
    struct sonde_bytes code;
    uint64_t values[MAX_DEPTH];
    size_t depth;
    bool failed;
};

bool sonde_state_register(const struct sonde_machine_state *state, uint64_t number, uint64_t *value)
{
    /* On x86 the return address's column doubles as the program counter. */
    if (number == state->cpu->return_register && !state->cpu->has_link_register) {
        *value = state->pc;
        return true;
    }
    if (number >= SONDE_COUNT(state->registers) || !(state->valid >> number & 1))
        return false;
    *value = state->registers[number];
    return true;
}

bool sonde_state_peek(const struct sonde_machine_state *state, uint64_t address, unsigned size,
                      uint64_t *value)
{
    for (size_t i = 0; i < state->piece_count; i++) {
        struct sonde_bytes word = sonde_bytes_of(state->pieces[i].bytes, state->pieces[i].size);
        sonde_bytes_take(&word, sonde_cpu_word(state->cpu, address) - state->pieces[i].start);
        *value = sonde_bytes_integer(&word, size);
        if (!word.failed)
            return true;
    }
    return false;
}

bool sonde_state_load(struct sonde_machine_state *state, uint64_t address, unsigned size,
                      uint64_t *value)
{
    /* A word further up is no part of this stack, and may be a device that minds being read. */
    enum {
        LARGEST_STACK = 1 << 23
    };
    address = sonde_cpu_word(state->cpu, address);
    if (sonde_state_peek(state, address, size, value))
        return true;
    if (!state->wanted.is_wanted && address - state->stack_start < LARGEST_STACK)
        state->wanted = (struct sonde_wanted_memory){state->stack_start, address, true};
    return false;
}

static void push(struct evaluation *evaluation, uint64_t value)
{
    if (evaluation->depth < MAX_DEPTH)
        evaluation->values[evaluation->depth++] = sonde_cpu_word(evaluation->state->cpu, value);
    else
        evaluation->failed = true;
}

static uint64_t peek(struct evaluation *evaluation, size_t index)
{
    evaluation->failed |= index >= evaluation->depth;
    return evaluation->failed ? 0 : evaluation->values[evaluation->depth - 1 - index];
}

static uint64_t pop(struct evaluation *evaluation)
{
    uint64_t value = peek(evaluation, 0);
    evaluation->depth -= !evaluation->failed;
    return value;
}

static uint64_t combine(struct evaluation *evaluation, enum operation operation)
{
    uint64_t right = pop(evaluation), left = pop(evaluation);
    switch (operation) {
    case AND:
        return left & right;
    case OR:
        return left | right;
    case XOR:
        return left ^ right;
    case PLUS:
        return left + right;
    case MINUS:
        return left - right;
    case MULTIPLY:
        return left * right;
    case SHIFT_LEFT:
        return right < 64 ? left << right : 0;
    case SHIFT_RIGHT:
        return right < 64 ? left >> right : 0;
    case EQUAL:
        return left == right;
    case NOT_EQUAL:
        return left != right;
    case GREATER:
        return (int64_t)left > (int64_t)right;
    case GREATER_OR_EQUAL:
        return (int64_t)left >= (int64_t)right;
    case LESS:
        return (int64_t)left < (int64_t)right;
    case LESS_OR_EQUAL:
        return (int64_t)left <= (int64_t)right;
    case SWAP:
        push(evaluation, right);
        return left;
    default:
        evaluation->failed = true;
        return 0;
    }
}

static uint64_t register_plus_offset(struct evaluation *evaluation, uint64_t number)
{
    uint64_t value = 0;
    evaluation->failed |= !sonde_state_register(evaluation->state, number, &value);
    return value + sonde_bytes_sleb(&evaluation->code);
}

/* What an operation pushes. */
static uint64_t compute(struct evaluation *evaluation, unsigned operation)
{
    struct sonde_bytes *code = &evaluation->code;
    uint64_t value = 0;
    if (operation >= LITERAL_0 && operation <= LITERAL_31)
        return operation - LITERAL_0;
    if (operation >= REGISTER_0 && operation <= REGISTER_31)
        return register_plus_offset(evaluation, operation - REGISTER_0);
    if (operation >= CONSTANT_1 && operation <= CONSTANT_8_SIGNED) {
        unsigned size = 1 << (operation - CONSTANT_1) / 2;
        return operation & 1 ? (uint64_t)sonde_bytes_signed(code, size)
                             : sonde_bytes_integer(code, size);
    }
    switch (operation) {
    case REGISTER_EXTENDED:
        return register_plus_offset(evaluation, sonde_bytes_uleb(code));
    case CONSTANT:
        return sonde_bytes_uleb(code);
    case CONSTANT_SIGNED:
        return sonde_bytes_sleb(code);
    case DUPLICATE:
    case OVER:
        return peek(evaluation, operation == OVER);
    case PICK:
        return peek(evaluation, sonde_bytes_integer(code, 1));
    case NEGATE:
        return -pop(evaluation);
    case NOT:
        return ~pop(evaluation);
    case PLUS_CONSTANT:
        return pop(evaluation) + sonde_bytes_uleb(code);
    case DEREFERENCE:
        value = pop(evaluation);
        evaluation->failed |=
            !sonde_state_load(evaluation->state, value, evaluation->state->cpu->word_size, &value);
        return value;
    default:
        return combine(evaluation, operation);
    }
}

static void branch(struct evaluation *evaluation, bool is_taken)
{
    const struct sonde_rule *rule = evaluation->rule;
    int64_t distance = sonde_bytes_signed(&evaluation->code, 2);
    if (!is_taken || evaluation->code.failed)
        return;
    uint64_t target = (uint64_t)(evaluation->code.at - rule->expression + distance);
    evaluation->code = sonde_bytes_of(rule->expression, rule->expression_size);
    sonde_bytes_take(&evaluation->code, target);
}

static bool evaluate(struct sonde_machine_state *state, const struct sonde_rule *rule,
                     const uint64_t *cfa, uint64_t *value)
{
    struct evaluation evaluation = {
        .state = state,
        .rule = rule,
        .code = sonde_bytes_of(rule->expression, rule->expression_size),
    };
    if (cfa)
        push(&evaluation, *cfa);
    for (int step = 0; step < MAX_STEPS && sonde_bytes_left(&evaluation.code) && !evaluation.failed;
         step++) {
        unsigned operation = sonde_bytes_integer(&evaluation.code, 1);
        if (operation == SKIP || operation == BRANCH)
            branch(&evaluation, operation == SKIP || pop(&evaluation));
        else if (operation == DROP)
            pop(&evaluation);
        else if (operation != NOP)
            push(&evaluation, compute(&evaluation, operation));
    }
    *value = pop(&evaluation);
    return !evaluation.failed && !evaluation.code.failed && !sonde_bytes_left(&evaluation.code);
}

bool sonde_state_apply(struct sonde_machine_state *state, const struct sonde_rule *rule,
                       const uint64_t *cfa, uint64_t *value)
{
    unsigned word_size = state->cpu->word_size;
    switch (rule->kind) {
    case SONDE_RULE_AT_OFFSET:
        return cfa && sonde_state_load(state, *cfa + rule->offset, word_size, value);
    case SONDE_RULE_IS_OFFSET:
        *value = cfa ? sonde_cpu_word(state->cpu, *cfa + rule->offset) : 0;
        return cfa != NULL;
    case SONDE_RULE_IS_REGISTER:
        if (!sonde_state_register(state, rule->base, value))
            return false;
        *value = sonde_cpu_word(state->cpu, *value + rule->offset);
        return true;
    case SONDE_RULE_AT_EXPRESSION:
        return evaluate(state, rule, cfa, value) &&
               sonde_state_load(state, *value, word_size, value);
    case SONDE_RULE_IS_EXPRESSION:
        return evaluate(state, rule, cfa, value);
    default:
        return false;
    }
}
