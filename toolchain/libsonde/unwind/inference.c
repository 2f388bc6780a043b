/* Reads prologues and epilogues, to make or mend the rules for a frame. */
#include "unwind/inference.h"

#include "symbols/internal.h"
#include "trace/x86.h"

enum {
    MAX_SCAN_BEHIND = 16384,
    MAX_SCAN_AHEAD = 24
};

static struct sonde_bytes code_at(const struct sonde_code *code, uint64_t address, uint64_t most)
{
    return sonde_object_code(code->object, address, most);
}

static void set_cfa(struct sonde_cfi_row *row, unsigned base, int64_t offset)
{
    row->cfa = (struct sonde_rule){.kind = SONDE_RULE_IS_REGISTER, .base = base, .offset = offset};
}

static void set_saved(struct sonde_cfi_row *row, unsigned target, int64_t offset)
{
    row->registers[target] =
        (struct sonde_rule){.kind = SONDE_RULE_AT_OFFSET, .target = target, .offset = offset};
}

static struct sonde_inferred use_frame_record(const struct sonde_cpu *cpu, bool has_return,
                                              struct sonde_cfi_row *row)
{
    int64_t word = cpu->word_size;
    *row = (struct sonde_cfi_row){0};
    set_cfa(row, cpu->frame_pointer, (cpu->frame_record + 2) * word);
    set_saved(row, cpu->frame_pointer, has_return ? -2 * word : -word);
    if (has_return)
        set_saved(row, cpu->return_register, -word);
    return (struct sonde_inferred){.cfa_is_estimate = cpu->has_link_register};
}

enum {
    X86_WIDE = 0x48,
    X86_PUSH_FP = 0x55,
    X86_POP_FP = 0x5d,
    X86_MOVE_TO_EAX = 0xb8,
    X86_RETURN = 0xc3,
    X86_CALL = 0xe8,
    X86_JUMP = 0xe9,
    X86_SHORT_JUMP = 0xeb,
    X86_INDIRECT = 0xff,
};

/* Where `push %rbp` and `mov %rsp,%rbp` are; other instructions may stand between them. */
static bool find_x86_prologue(const struct sonde_code *code, uint64_t *push, uint64_t *move)
{
    enum {
        MAX_GAP = 48
    };
    const char *pattern = code->cpu->word_size == 8 ? "\x48\x89\xe5" : "\x89\xe5";
    struct sonde_bytes body = code_at(code, code->start, SONDE_MIN(code->size, MAX_SCAN_BEHIND));
    const uint8_t *found =
        sonde_find_bytes(body.at, sonde_bytes_left(&body), pattern, strlen(pattern));
    if (!found)
        return false;
    *move = code->start + (uint64_t)(found - body.at);
    for (ptrdiff_t gap = 1; gap <= MAX_GAP && gap <= found - body.at; gap++) {
        *push = *move - gap;
        if (found[-gap] == X86_PUSH_FP)
            return true;
    }
    return false;
}

static bool is_leaving_x86_function(const struct sonde_code *code)
{
    struct sonde_bytes before = code_at(code, code->address - 1, 1);
    struct sonde_bytes here = code_at(code, code->address, 1);
    unsigned opcode = sonde_bytes_integer(&here, 1);
    return opcode == X86_RETURN || (sonde_bytes_integer(&before, 1) == X86_POP_FP &&
                                    (opcode == X86_JUMP || opcode == X86_SHORT_JUMP));
}

/* What a run of instructions does to the stack and the frame. */
struct summary {
    unsigned effects, effects_since_save;
    int64_t stack_change, deepest;
    int64_t saved_frame, saved_link, new_frame; /* from the stack pointer at its start */
    bool is_new_frame_exact;                    /* all instructions before it have run */
};

static bool runs_straight(struct summary summary)
{
    return !(summary.effects & (SONDE_CALLS | SONDE_RETURNS | SONDE_JUMPS | SONDE_MOVES_SP));
}

static void add_instruction(struct summary *summary, struct sonde_decoded decoded)
{
    unsigned firsts = decoded.effects & ~summary->effects;
    summary->stack_change += decoded.stack_change;
    summary->deepest = SONDE_MIN(summary->deepest, summary->stack_change);
    if (firsts & SONDE_SAVES_FP)
        summary->saved_frame = summary->stack_change + decoded.frame_offset;
    if (firsts & SONDE_SAVES_LINK)
        summary->saved_link = summary->stack_change + decoded.link_offset;
    if (firsts & SONDE_SETS_FP) {
        summary->new_frame = summary->stack_change + decoded.frame_offset;
        summary->is_new_frame_exact = runs_straight(*summary);
    }
    summary->effects |= decoded.effects;
    summary->effects_since_save =
        firsts & SONDE_SAVES_FP ? 0 : summary->effects_since_save | decoded.effects;
}

/* All that lies between the function's start and the address, whichever of it has run. */
static struct summary look_behind(const struct sonde_code *code)
{
    uint64_t distance = code->address - code->start;
    struct sonde_bytes bytes = code_at(code, code->start, SONDE_MIN(distance, MAX_SCAN_BEHIND));
    struct summary summary = {.effects = sonde_bytes_left(&bytes) < distance ? SONDE_JUMPS : 0};
    while (sonde_bytes_left(&bytes))
        add_instruction(&summary, sonde_decode(code->cpu, &bytes));
    return summary;
}

/* gcc gives such a leaf no frame, even when told to keep frame pointers. */
static bool never_uses_stack(const struct sonde_code *code)
{
    struct sonde_code end = *code;
    end.address = code->start + code->size;
    struct summary whole = look_behind(&end);
    return code->size <= MAX_SCAN_BEHIND && whole.deepest == 0 && whole.effects & SONDE_RETURNS &&
           !(whole.effects & (SONDE_CALLS | SONDE_MOVES_SP | SONDE_RESTORES_FP));
}

static struct sonde_inferred infer_x86(const struct sonde_code *code, struct sonde_cfi_row *row)
{
    const struct sonde_cpu *cpu = code->cpu;
    uint64_t push = 0, move = 0;
    bool has_frame = find_x86_prologue(code, &push, &move);
    int64_t word = cpu->word_size;
    set_saved(row, cpu->return_register, -word);
    if (!code->is_return &&
        (is_leaving_x86_function(code) || code->address <= (has_frame ? push : code->start) ||
         (!has_frame && never_uses_stack(code))))
        set_cfa(row, cpu->stack_pointer, word);
    else if (!code->is_return && has_frame && code->address <= move)
        set_cfa(row, cpu->stack_pointer, 2 * word);
    else if (has_frame)
        return use_frame_record(cpu, true, row);
    return (struct sonde_inferred){0};
}

static bool is_tail_call(const struct sonde_code *code, uint64_t target)
{
    return target - code->start >= code->size && sonde_object_starts_function(code->object, target);
}

/* What is certain to run next. A tail call counts as a return. */
static struct summary look_ahead(const struct sonde_code *code)
{
    const unsigned ends =
        SONDE_NEVER_GOES_ON | SONDE_CALLS | SONDE_BRANCHES | SONDE_MOVES_SP | SONDE_SETS_FP;
    struct sonde_bytes bytes =
        code_at(code, code->address, code->start + code->size - code->address);
    const uint8_t *first = bytes.at;
    struct summary summary = {0};
    for (int i = 0; i < MAX_SCAN_AHEAD && sonde_bytes_left(&bytes) && !(summary.effects & ends);
         i++) {
        uint64_t address = code->address + (uint64_t)(bytes.at - first);
        struct sonde_decoded decoded = sonde_decode(code->cpu, &bytes);
        if (decoded.effects & SONDE_JUMPS && is_tail_call(code, address + decoded.distance))
            decoded.effects = SONDE_RETURNS;
        add_instruction(&summary, decoded);
    }
    return summary;
}

/* What the rest of an epilogue will not restore has been restored already. */
static void finish_epilogue(const struct sonde_cpu *cpu, struct summary ahead,
                            struct sonde_cfi_row *row)
{
    bool frame_is_gone = !(ahead.effects & SONDE_RESTORES_FP);
    if (!(ahead.effects & SONDE_RETURNS) || ahead.effects & (SONDE_SAVES_FP | SONDE_SAVES_LINK))
        return;
    if (frame_is_gone || row->cfa.base == cpu->stack_pointer)
        set_cfa(row, cpu->stack_pointer, ahead.stack_change);
    if (frame_is_gone)
        row->registers[cpu->frame_pointer].kind = SONDE_RULE_UNCHANGED;
    if (!(ahead.effects & SONDE_RESTORES_LINK))
        row->registers[cpu->return_register].kind = SONDE_RULE_UNCHANGED;
}

/* Without a frame pointer, code may well point that register at a variable on its stack. */
static bool makes_frame(const struct sonde_cpu *cpu, struct summary summary)
{
    int64_t record = summary.saved_frame - summary.new_frame, word = cpu->word_size;
    return summary.effects & SONDE_SAVES_FP && summary.effects & SONDE_SETS_FP &&
           (record == cpu->frame_record * word || (cpu->has_leaf_records && record == -word));
}

/* The prologue shows how far the frame record lies below the caller's stack pointer, which a trap's
 * stub needs in order to find the interrupted registers. */
static void place_frame_record(const struct sonde_cpu *cpu, struct summary behind,
                               struct sonde_cfi_row *row)
{
    int64_t shift = -behind.new_frame - row->cfa.offset;
    row->cfa.offset += shift;
    row->registers[cpu->frame_pointer].offset -= shift;
    row->registers[cpu->return_register].offset -= shift;
}

/* Between its prologue and an epilogue, a function's stack is as deep as it gets. */
static void use_stack_pointer(const struct sonde_cpu *cpu, struct summary behind,
                              struct sonde_cfi_row *row)
{
    if (!(behind.effects & SONDE_MOVES_SP))
        set_cfa(row, cpu->stack_pointer,
                runs_straight(behind) ? -behind.stack_change : -behind.deepest);
    if (behind.effects & SONDE_SAVES_LINK)
        set_saved(row, cpu->return_register, behind.saved_link);
    else if (behind.effects & SONDE_CALLS)
        row->registers[cpu->return_register].kind = SONDE_RULE_UNDEFINED;
    if (behind.effects & SONDE_SAVES_FP)
        set_saved(row, cpu->frame_pointer, behind.saved_frame);
}

/* Hand-written code may keep its link in a register across a call, and then move it back. */
static void find_kept_link(const struct sonde_code *code, struct sonde_cfi_row *row)
{
    const struct sonde_cpu *cpu = code->cpu;
    struct sonde_bytes bytes = code_at(code, code->address, 4);
    struct sonde_move next = sonde_decode(cpu, &bytes).moves[0];
    struct sonde_rule *link = &row->registers[cpu->return_register];
    if (link->kind == SONDE_RULE_UNDEFINED && next.kind == SONDE_MOVE_ADDS && next.offset == 0 &&
        next.number == cpu->return_register && cpu->preserved_registers >> next.base & 1)
        *link = (struct sonde_rule){
            .kind = SONDE_RULE_IS_REGISTER, .target = next.number, .base = next.base};
}

static struct sonde_inferred infer_with_link(const struct sonde_code *code,
                                             struct sonde_cfi_row *row)
{
    const struct sonde_cpu *cpu = code->cpu;
    struct summary behind = look_behind(code);
    struct sonde_inferred inferred = {0};
    bool is_leaf = cpu->has_leaf_records && !(behind.effects & SONDE_SAVES_LINK);
    if (makes_frame(cpu, behind))
        inferred = use_frame_record(cpu, !is_leaf, row);
    else
        use_stack_pointer(cpu, behind, row);
    if (inferred.cfa_is_estimate && behind.is_new_frame_exact) {
        place_frame_record(cpu, behind, row);
        inferred.cfa_is_estimate = false;
    }
    find_kept_link(code, row);
    if (!code->is_return) {
        struct summary ahead = look_ahead(code);
        finish_epilogue(cpu, ahead, row);
        inferred.is_in_prologue =
            ahead.effects & SONDE_SETS_FP && !(behind.effects & SONDE_SETS_FP) &&
            !(behind.effects & SONDE_SAVES_FP && behind.effects_since_save & SONDE_CALLS);
        if (inferred.is_in_prologue)
            row->registers[cpu->frame_pointer].kind = SONDE_RULE_UNCHANGED;
    }
    inferred.cfa_is_estimate &= row->cfa.base == cpu->frame_pointer;
    return inferred;
}

struct sonde_inferred sonde_infer_row(const struct sonde_code *code, struct sonde_cfi_row *row)
{
    *row =
        (struct sonde_cfi_row){.cfa = {.kind = SONDE_RULE_UNDEFINED, .base = SONDE_REGISTER_COUNT}};
    struct sonde_bytes body = code_at(code, code->start, code->size);
    if (!sonde_bytes_left(&body))
        return use_frame_record(code->cpu, true, row);
    return code->cpu->has_link_register ? infer_with_link(code, row) : infer_x86(code, row);
}

/* Go's rules describe every frame by sp, and leave out the frame pointer that it does keep. */
static bool mend_x86_frame(const struct sonde_code *code, struct sonde_cfi_row *row)
{
    enum {
        LONGEST_PROLOGUE = 64
    };
    const struct sonde_cpu *cpu = code->cpu;
    int64_t word = cpu->word_size;
    if (row->cfa.kind != SONDE_RULE_IS_REGISTER || row->cfa.base != cpu->stack_pointer ||
        row->cfa.offset < 2 * word ||
        row->registers[cpu->frame_pointer].kind != SONDE_RULE_UNCHANGED)
        return false;
    struct sonde_code prologue = *code;
    prologue.address = SONDE_MIN(code->address, code->start + LONGEST_PROLOGUE);
    struct summary behind = look_behind(&prologue);
    if (!makes_frame(cpu, behind) || behind.saved_frame != -word || behind.new_frame != -word)
        return false;
    struct summary ahead = code->is_return ? (struct summary){0} : look_ahead(code);
    if (ahead.effects & SONDE_RETURNS && !(ahead.effects & SONDE_RESTORES_FP))
        return false;
    set_saved(row, cpu->frame_pointer, -2 * word);
    return true;
}

struct sonde_inferred sonde_correct_row(const struct sonde_code *code, struct sonde_cfi_row *row)
{
    const struct sonde_cpu *cpu = code->cpu;
    if (!cpu->has_link_register)
        return (struct sonde_inferred){.has_unstated_frame = mend_x86_frame(code, row)};
    if (code->is_return || row->cfa.kind != SONDE_RULE_IS_REGISTER)
        return (struct sonde_inferred){0};
    struct summary behind = look_behind(code);
    if (row->cfa.base == cpu->stack_pointer && runs_straight(behind)) {
        if (row->cfa.offset == 0 && behind.stack_change < 0)
            return sonde_infer_row(code, row);
        if (row->cfa.offset == -behind.stack_change && !(behind.effects & SONDE_SAVES_LINK) &&
            row->registers[cpu->return_register].kind == SONDE_RULE_AT_OFFSET)
            row->registers[cpu->return_register].kind = SONDE_RULE_UNCHANGED;
    }
    struct summary ahead = look_ahead(code);
    finish_epilogue(cpu, ahead, row);
    return (struct sonde_inferred){.is_in_prologue = ahead.effects & SONDE_SETS_FP,
                                   .will_restore_frame = ahead.effects & SONDE_RESTORES_FP};
}

/* Whether the bytes are just one `call *operand`, which 32-bit code encodes in the same way. */
static bool is_indirect_x86_call(struct sonde_bytes bytes, size_t length)
{
    struct sonde_x86_instruction call = sonde_x86_decode(bytes.at, sonde_bytes_left(&bytes));
    return call.size == length && *bytes.at == X86_INDIRECT && call.flow == SONDE_FLOW_CALL;
}

static bool follows_x86_call(const struct sonde_code *code, uint64_t *callee)
{
    enum {
        DIRECT_LENGTH = 5,
        MAX_LENGTH = 7
    };
    struct sonde_bytes bytes = code_at(code, code->address - DIRECT_LENGTH, DIRECT_LENGTH);
    if (sonde_bytes_integer(&bytes, 1) == X86_CALL) {
        *callee = sonde_cpu_word(code->cpu, code->address + sonde_bytes_signed(&bytes, 4));
        return true;
    }
    for (unsigned length = 2; length <= MAX_LENGTH; length++)
        if (is_indirect_x86_call(code_at(code, code->address - length, length), length))
            return true;
    return false;
}

bool sonde_starts_sigreturn(const struct sonde_code *code)
{
    struct sonde_code after = *code;
    struct sonde_bytes first = code_at(code, code->address, 1);
    unsigned opcode = sonde_bytes_integer(&first, 1);
    after.address += opcode == X86_WIDE ? 9 : 7; /* the `mov` is to rax or to eax */
    return (opcode == X86_WIDE || opcode == X86_MOVE_TO_EAX) && sonde_follows_sigreturn(&after);
}

bool sonde_follows_sigreturn(const struct sonde_code *code)
{
    static const uint8_t ending[] = {15, 0, 0, 0, 0x0f, 0x05}; /* of `mov $15, %eax; syscall` */
    struct sonde_bytes bytes = code_at(code, code->address - sizeof ending, sizeof ending);
    return code->cpu == &sonde_cpu_x86_64 && sonde_bytes_left(&bytes) == sizeof ending &&
           memcmp(bytes.at, ending, sizeof ending) == 0;
}

bool sonde_follows_call(const struct sonde_code *code, uint64_t *callee)
{
    struct sonde_bytes last = code_at(code, code->address - 1, 1);
    if (!sonde_bytes_left(&last))
        return true;
    if (!code->cpu->has_link_register)
        return follows_x86_call(code, callee);
    for (unsigned length = 4; length >= 2; length -= 2) {
        struct sonde_bytes bytes = code_at(code, code->address - length, length);
        struct sonde_decoded decoded = sonde_decode(code->cpu, &bytes);
        if (!(decoded.effects & SONDE_CALLS) || bytes.failed || sonde_bytes_left(&bytes))
            continue;
        if (decoded.distance)
            *callee = code->address - length + decoded.distance;
        bytes = code_at(code, code->address - length - 4, 4);
        struct sonde_decoded before = sonde_decode(code->cpu, &bytes);
        if (sonde_far_call_distance(&before, &decoded))
            *callee = code->address - length + sonde_far_call_distance(&before, &decoded);
        return true;
    }
    return false;
}
