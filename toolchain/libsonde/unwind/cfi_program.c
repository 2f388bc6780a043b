/* Runs a function's call-frame instructions (DWARF 5, section 6.4.2). */
#include "unwind/cfi.h"

enum opcode {
    NOP = 0x00,
    ADVANCE_1 = 0x02,
    ADVANCE_2 = 0x03,
    ADVANCE_4 = 0x04,
    OFFSET_EXTENDED = 0x05,
    RESTORE_EXTENDED = 0x06,
    UNDEFINED = 0x07,
    SAME_VALUE = 0x08,
    REGISTER = 0x09,
    REMEMBER_STATE = 0x0a,
    RESTORE_STATE = 0x0b,
    DEFINE_CFA = 0x0c,
    DEFINE_CFA_REGISTER = 0x0d,
    DEFINE_CFA_OFFSET = 0x0e,
    DEFINE_CFA_EXPRESSION = 0x0f,
    EXPRESSION = 0x10,
    OFFSET_SIGNED = 0x11,
    DEFINE_CFA_SIGNED = 0x12,
    DEFINE_CFA_OFFSET_SIGNED = 0x13,
    VALUE_OFFSET = 0x14,
    VALUE_OFFSET_SIGNED = 0x15,
    VALUE_EXPRESSION = 0x16,
    TOGGLE_RETURN_SIGNING = 0x2d,
    ARGUMENTS_SIZE = 0x2e,
    /* These three hold their operand in the low six bits. */
    ADVANCE = 0x40,
    OFFSET = 0x80,
    RESTORE = 0xc0,
};

enum {
    OPERAND_MASK = 0x3f,
    MAX_REMEMBERED = 8,
    MAX_PROGRAM_SIZE = 1 << 20
};

struct run {
    const struct sonde_cfi_entry *entry;
    struct sonde_bytes code;
    uint64_t location;
    struct sonde_cfi_row row, initial, remembered[MAX_REMEMBERED];
    size_t remembered_count;
    uint64_t cfa_bases; /* a bit for each register that the CFA has been based on */
};

static int64_t scaled(const struct run *run, uint64_t offset)
{
    return (int64_t)(offset * (uint64_t)run->entry->data_factor);
}

/* A register that is not tracked becomes one that is never valid. */
static uint8_t take_register(struct run *run)
{
    uint64_t number = sonde_bytes_uleb(&run->code);
    return number < SONDE_REGISTER_COUNT ? number : SONDE_REGISTER_COUNT;
}

static struct sonde_rule take_offset_rule(struct run *run, uint8_t kind, bool is_signed)
{
    uint64_t offset =
        is_signed ? (uint64_t)sonde_bytes_sleb(&run->code) : sonde_bytes_uleb(&run->code);
    return (struct sonde_rule){.kind = kind, .offset = scaled(run, offset)};
}

static struct sonde_rule take_expression_rule(struct run *run, uint8_t kind)
{
    uint64_t size = sonde_bytes_uleb(&run->code);
    const uint8_t *start = sonde_bytes_take(&run->code, size);
    return (struct sonde_rule){.kind = kind, .expression = start, .expression_size = size};
}

static struct sonde_rule take_rule(struct run *run, enum opcode opcode, uint8_t target)
{
    switch (opcode) {
    case OFFSET_EXTENDED:
    case OFFSET_SIGNED:
        return take_offset_rule(run, SONDE_RULE_AT_OFFSET, opcode == OFFSET_SIGNED);
    case VALUE_OFFSET:
    case VALUE_OFFSET_SIGNED:
        return take_offset_rule(run, SONDE_RULE_IS_OFFSET, opcode == VALUE_OFFSET_SIGNED);
    case EXPRESSION:
        return take_expression_rule(run, SONDE_RULE_AT_EXPRESSION);
    case VALUE_EXPRESSION:
        return take_expression_rule(run, SONDE_RULE_IS_EXPRESSION);
    case REGISTER:
        return (struct sonde_rule){.kind = SONDE_RULE_IS_REGISTER, .base = take_register(run)};
    case UNDEFINED:
        return (struct sonde_rule){.kind = SONDE_RULE_UNDEFINED};
    case RESTORE_EXTENDED:
        return run->initial.registers[target % SONDE_REGISTER_COUNT];
    case SAME_VALUE:
        return (struct sonde_rule){.kind = SONDE_RULE_UNCHANGED};
    default:
        run->code.failed = true;
        return (struct sonde_rule){0};
    }
}

static void set_rule(struct run *run, enum opcode opcode, uint8_t target)
{
    struct sonde_rule rule = take_rule(run, opcode, target);
    rule.target = target;
    if (target < SONDE_REGISTER_COUNT)
        run->row.registers[target] = rule;
}

static void define_cfa(struct run *run, enum opcode opcode)
{
    struct sonde_rule *cfa = &run->row.cfa;
    if (cfa->kind != SONDE_RULE_IS_REGISTER)
        *cfa = (struct sonde_rule){.kind = SONDE_RULE_IS_REGISTER, .base = SONDE_REGISTER_COUNT};
    if (opcode != DEFINE_CFA_OFFSET && opcode != DEFINE_CFA_OFFSET_SIGNED)
        cfa->base = take_register(run);
    if (opcode == DEFINE_CFA || opcode == DEFINE_CFA_OFFSET)
        cfa->offset = (int64_t)sonde_bytes_uleb(&run->code);
    else if (opcode != DEFINE_CFA_REGISTER)
        cfa->offset = scaled(run, sonde_bytes_sleb(&run->code));
    run->cfa_bases |= (uint64_t)1 << cfa->base;
}

static void execute(struct run *run, enum opcode opcode)
{
    switch (opcode) {
    case NOP:
    case TOGGLE_RETURN_SIGNING:
        break;
    case ARGUMENTS_SIZE:
        sonde_bytes_uleb(&run->code);
        break;
    case ADVANCE_1:
    case ADVANCE_2:
    case ADVANCE_4:
        run->location +=
            sonde_bytes_integer(&run->code, 1 << (opcode - ADVANCE_1)) * run->entry->code_factor;
        break;
    case REMEMBER_STATE:
        if (run->remembered_count < MAX_REMEMBERED)
            run->remembered[run->remembered_count++] = run->row;
        else
            run->code.failed = true;
        break;
    case RESTORE_STATE:
        if (run->remembered_count)
            run->row = run->remembered[--run->remembered_count];
        else
            run->code.failed = true;
        break;
    case DEFINE_CFA:
    case DEFINE_CFA_SIGNED:
    case DEFINE_CFA_REGISTER:
    case DEFINE_CFA_OFFSET:
    case DEFINE_CFA_OFFSET_SIGNED:
        define_cfa(run, opcode);
        break;
    case DEFINE_CFA_EXPRESSION:
        run->row.cfa = take_expression_rule(run, SONDE_RULE_IS_EXPRESSION);
        break;
    default:
        set_rule(run, opcode, take_register(run));
    }
}

static bool run_program(struct run *run, struct sonde_bytes program, uint64_t address)
{
    run->code = program;
    run->code.failed |= sonde_bytes_left(&program) > MAX_PROGRAM_SIZE;
    while (sonde_bytes_left(&run->code) && !run->code.failed && run->location <= address) {
        uint8_t byte = sonde_bytes_integer(&run->code, 1), operand = byte & OPERAND_MASK;
        if (byte >= RESTORE)
            set_rule(run, RESTORE_EXTENDED, operand);
        else if (byte >= OFFSET)
            set_rule(run, OFFSET_EXTENDED, operand);
        else if (byte >= ADVANCE)
            run->location += operand * run->entry->code_factor;
        else
            execute(run, byte);
    }
    return !run->code.failed;
}

static bool run_to(struct run *run, const struct sonde_cfi_entry *entry, uint64_t address)
{
    run->entry = entry;
    run->location = entry->start;
    run->row = run->initial = (struct sonde_cfi_row){0};
    run->remembered_count = run->cfa_bases = 0;
    if (!run_program(run, entry->initial_program, address))
        return false;
    run->initial = run->row;
    return run_program(run, entry->program, address);
}

bool sonde_cfi_row(const struct sonde_cfi_entry *entry, uint64_t address, struct sonde_cfi_row *row)
{
    struct run run;
    bool is_sound = run_to(&run, entry, address);
    *row = run.row;
    return is_sound && row->cfa.kind != SONDE_RULE_UNCHANGED;
}

bool sonde_cfi_uses_frame_pointer(const struct sonde_cfi_entry *entry, unsigned frame_pointer)
{
    struct run run;
    return run_to(&run, entry, UINT64_MAX) && run.cfa_bases >> frame_pointer & 1;
}
