/* Unwinds a copy of the registers and the stack, frame by frame. */
#include "symbols/internal.h"
#include "unwind/traps.h"

enum {
    MAX_SEARCHED_SLOTS = 8,
    MOST_SAVED_WORDS = 48, /* that an x86 stub puts below what the CPU pushed */
    ERROR_CODE_AND_PC = 2
};

/* Where a step from one frame has led. */
enum outcome {
    TO_CALLER,
    TO_INTERRUPTED,
    ENDS,
    FAILS
};

struct unwinder {
    const struct sonde_address_space *space;
    struct sonde_unwound *result;
    struct sonde_piece pieces[SONDE_MOST_PIECES];
    struct sonde_machine_state state;
    const struct sonde_site *site; /* NULL in code that cannot be read */
    bool pc_is_return, is_signal_return;
    bool has_reached_start, has_changed_stack;
    uint64_t last_cfa;
};

static bool apply_rules(struct unwinder *unwinder)
{
    const struct sonde_site *site = unwinder->site;
    struct sonde_machine_state *state = &unwinder->state, caller = *state;
    uint64_t cfa = 0;
    bool has_cfa = sonde_state_apply(state, &site->cfa, NULL, &cfa);
    /* The stack only grows one way, unless a signal was taken on another. */
    bool has_frame = unwinder->pc_is_return && (site->has_cfi || site->cfa.offset > 0 ||
                                                site->cfa.base != site->cpu->stack_pointer);
    if (has_cfa && !site->is_signal_frame && cfa < unwinder->last_cfa + has_frame)
        return false;
    sonde_state_set(&caller, site->cpu->stack_pointer, cfa, has_cfa && !site->cfa_is_estimate);
    if (unwinder->pc_is_return && site->cpu->has_link_register)
        sonde_state_set(&caller, site->cpu->return_register, 0, false);
    for (const struct sonde_rule *rule = site->rules; rule < site->rules + site->rule_count;
         rule++) {
        uint64_t value = 0;
        bool is_known = sonde_state_apply(state, rule, has_cfa ? &cfa : NULL, &value);
        sonde_state_set(&caller, rule->target, value, is_known);
    }
    if (!(caller.valid >> site->return_register & 1))
        return false;
    caller.pc = caller.registers[site->return_register];
    if (!site->cpu->has_link_register)
        sonde_state_set(&caller, site->return_register, 0, false);
    if (has_cfa)
        unwinder->last_cfa = cfa;
    caller.wanted = state->wanted;
    *state = caller;
    return true;
}

/* For code that cannot be read, and for when an earlier frame has lost the stack pointer. */
static bool follow_frame_record(struct unwinder *unwinder)
{
    struct sonde_machine_state *state = &unwinder->state;
    const struct sonde_cpu *cpu = state->cpu;
    uint64_t record, frame_pointer;
    if (!sonde_state_register(state, cpu->frame_pointer, &record))
        return false;
    record += cpu->frame_record * cpu->word_size;
    if (record < unwinder->last_cfa ||
        !sonde_state_load(state, record, cpu->word_size, &frame_pointer) ||
        !sonde_state_load(state, record + cpu->word_size, cpu->word_size, &state->pc))
        return false;
    unwinder->last_cfa = record + 2 * cpu->word_size;
    state->valid &= -((uint64_t)1 << SONDE_FIRST_SPECIAL);
    sonde_state_set(state, cpu->frame_pointer, frame_pointer, true);
    return true;
}

static bool returns_from_here(struct unwinder *unwinder, uint64_t slot, uint64_t *address)
{
    return sonde_state_load(&unwinder->state, slot, unwinder->state.cpu->word_size, address) &&
           sonde_site_calls(sonde_site_at(unwinder->space, *address, true), unwinder->site);
}

/* For x86 code without CFI, takes a word near the top that follows a call to this very function.
 * Code that seems to have a frame may be past an early `pop`, so there the top word counts. */
static bool search_for_caller(struct unwinder *unwinder)
{
    struct sonde_machine_state *state = &unwinder->state;
    const struct sonde_cpu *cpu = state->cpu;
    const struct sonde_site *site = unwinder->site;
    bool has_frame = site->frame_pointer == SONDE_FP_OWN;
    uint64_t top, address, record = state->registers[cpu->frame_pointer];
    if (site->has_cfi || site->return_slot != SONDE_NO_SLOT || cpu->has_link_register ||
        !sonde_state_register(state, cpu->stack_pointer, &top) ||
        (has_frame && (unwinder->pc_is_return ||
                       returns_from_here(unwinder, record + cpu->word_size, &address))))
        return false;
    for (unsigned slot = 0; slot < (has_frame ? 1 : MAX_SEARCHED_SLOTS); slot++) {
        if (!returns_from_here(unwinder, top + slot * cpu->word_size, &address))
            continue;
        state->pc = address;
        unwinder->last_cfa = top + (slot + 1) * cpu->word_size;
        state->valid &= (uint64_t)1 << cpu->frame_pointer;
        sonde_state_set(state, cpu->stack_pointer, unwinder->last_cfa, true);
        return true;
    }
    return false;
}

static bool has_null_frame_pointer(const struct unwinder *unwinder)
{
    uint64_t value;
    return sonde_state_register(&unwinder->state, unwinder->state.cpu->frame_pointer, &value) &&
           value == 0;
}

static enum outcome fail(struct unwinder *unwinder, enum sonde_break cause)
{
    unwinder->result->cause = cause;
    return FAILS;
}

static enum outcome outcome_of(struct unwinder *unwinder, enum sonde_crossing crossing)
{
    unwinder->result->has_met_trap = true;
    return crossing == SONDE_CROSSES           ? TO_INTERRUPTED
           : crossing == SONDE_CROSSES_TO_USER ? ENDS
                                               : fail(unwinder, SONDE_BREAKS_AT_TRAP);
}

/* As if the code had only just been called. */
static bool return_at_once(struct unwinder *unwinder, uint64_t *address)
{
    struct sonde_machine_state *state = &unwinder->state;
    const struct sonde_cpu *cpu = state->cpu;
    uint64_t top;
    if (cpu->has_link_register)
        return sonde_state_register(state, cpu->return_register, address);
    return sonde_state_register(state, cpu->stack_pointer, &top) &&
           sonde_state_load(state, top, cpu->word_size, address);
}

static const struct sonde_symbol *symbol_at(const struct unwinder *unwinder, uint64_t address,
                                            bool *is_start)
{
    struct sonde_place place;
    if (!unwinder->space->locate(unwinder->space->context, address, &place))
        return NULL;
    const struct sonde_symbol *symbol = sonde_object_symbol(place.object, place.address);
    *is_start = symbol && symbol->address == place.address;
    return symbol;
}

/* In code that only a listing names: whether the function has no frame record that holds `back`. A
 * link register that leads out of a function is its own, for a call would have changed it. */
static bool is_listed_leaf(struct unwinder *unwinder, uint64_t back)
{
    struct sonde_machine_state *state = &unwinder->state;
    const struct sonde_cpu *cpu = state->cpu;
    bool is_start = false, ignored;
    const struct sonde_symbol *own = symbol_at(unwinder, state->pc, &is_start);
    const struct sonde_symbol *caller = symbol_at(unwinder, back - 1, &ignored);
    uint64_t slot = state->registers[cpu->frame_pointer] + (cpu->frame_record + 1) * cpu->word_size;
    uint64_t recorded = 0;
    if (!caller || (caller == own && !is_start))
        return false;
    sonde_state_load(state, slot, cpu->word_size, &recorded);
    if (cpu->has_leaf_records && recorded > slot && !symbol_at(unwinder, recorded - 1, &ignored))
        sonde_state_set(state, cpu->frame_pointer, recorded, true);
    return recorded != back;
}

/* Code without a binary: named by a listing, or reached by a call through a bad pointer. */
static enum outcome step_blindly(struct unwinder *unwinder)
{
    struct sonde_machine_state *state = &unwinder->state;
    const struct sonde_address_space *space = unwinder->space;
    const struct sonde_cpu *cpu = state->cpu;
    const struct sonde_site *caller = NULL;
    struct sonde_place place;
    bool is_listed = space->locate(space->context, state->pc - unwinder->pc_is_return, &place);
    uint64_t back;
    if (!unwinder->pc_is_return && return_at_once(unwinder, &back)) {
        back = sonde_cpu_code_address(cpu, back);
        if (is_listed ? is_listed_leaf(unwinder, back)
                      : sonde_judge_caller(space, NULL, back, &caller) == SONDE_CALLER_IS_TRUE &&
                            caller && caller->callee == UINT64_MAX) {
            state->pc = back;
            state->registers[cpu->stack_pointer] += cpu->has_link_register ? 0 : cpu->word_size;
            return TO_CALLER;
        }
    }
    if (is_listed && follow_frame_record(unwinder))
        return TO_CALLER;
    if (!is_listed)
        return fail(unwinder, SONDE_BREAKS_WITHOUT_BINARY);
    return has_null_frame_pointer(unwinder) ? ENDS
                                            : fail(unwinder, SONDE_BREAKS_WITHOUT_FRAME_POINTER);
}

/* Where no code leads to an x86 trap's frame, it is recognized by its selector and flags. */
static enum sonde_crossing look_for_trap(struct unwinder *unwinder, int below, unsigned words)
{
    struct sonde_machine_state *state = &unwinder->state;
    uint64_t top;
    if (state->cpu->has_link_register ||
        !sonde_state_register(state, state->cpu->stack_pointer, &top))
        return SONDE_IS_NO_TRAP;
    return sonde_cross_pushed_frame(unwinder->space, state, top - below * state->cpu->word_size,
                                    words);
}

/* A function that a vector jumps to may also be called like any other. */
static bool is_plainly_called(struct unwinder *unwinder)
{
    struct unwinder trial = *unwinder;
    return apply_rules(&trial) &&
           sonde_site_calls(sonde_site_at(trial.space,
                                          sonde_cpu_code_address(trial.state.cpu, trial.state.pc),
                                          true),
                            trial.site);
}

static enum sonde_crossing cross_trap(struct unwinder *unwinder)
{
    const struct sonde_site *site = unwinder->site;
    if (unwinder->is_signal_return && !(site && site->has_cfi))
        return sonde_cross_signal(&unwinder->state);
    if (!site || !site->never_returns || (!site->leaves_trap && is_plainly_called(unwinder)))
        return SONDE_IS_NO_TRAP;
    enum sonde_crossing crossing = sonde_cross_stub(site, unwinder->space, &unwinder->state);
    bool is_stub = site->leaves_trap ? crossing == SONDE_CANNOT_CROSS
                                     : !site->has_cfi && !site->starts_thread &&
                                           site->frame_pointer != SONDE_FP_OWN;
    enum sonde_crossing found =
        is_stub ? look_for_trap(unwinder, 0, MOST_SAVED_WORDS) : SONDE_IS_NO_TRAP;
    return found == SONDE_IS_NO_TRAP ? crossing : found;
}

static enum outcome step(struct unwinder *unwinder)
{
    const struct sonde_site *site = unwinder->site;
    enum sonde_crossing crossing = cross_trap(unwinder);
    if (crossing != SONDE_IS_NO_TRAP)
        return outcome_of(unwinder, crossing);
    if (!site)
        return step_blindly(unwinder);
    if (site->is_outermost || (site->starts_thread && site->is_label && site->never_returns))
        return ENDS;
    if (site->changes_stack)
        return fail(unwinder, SONDE_BREAKS_AT_OTHER_STACK);
    sonde_restore_special_registers(site, &unwinder->state);
    bool has_caller = search_for_caller(unwinder);
    unwinder->state.wanted.is_wanted &= !has_caller;
    if (has_caller || apply_rules(unwinder) ||
        (site->frame_pointer == SONDE_FP_OWN && follow_frame_record(unwinder)))
        return site->is_signal_frame ? TO_INTERRUPTED : TO_CALLER;
    if (unwinder->state.wanted.is_wanted && unwinder->has_changed_stack)
        return fail(unwinder, SONDE_BREAKS_AT_OTHER_STACK);
    /* A task switcher on Cortex-M may drop the link register, which says where it came from. */
    if (site->cpu->has_exception_returns && !site->has_cfi && !site->never_returns &&
        !unwinder->state.wanted.is_wanted && sonde_site_may_be_root(site))
        return fail(unwinder, SONDE_BREAKS_AT_TRAP);
    if ((!site->has_cfi && unwinder->pc_is_return && has_null_frame_pointer(unwinder)) ||
        (site->never_returns && !unwinder->state.wanted.is_wanted && sonde_site_may_be_root(site)))
        return ENDS;
    return fail(unwinder, site->has_cfi ? SONDE_BREAKS_AT_BAD_WORD : SONDE_BREAKS_WITHOUT_RULES);
}

/* Returns TO_CALLER if there was room for the frame. */
static enum outcome enter(struct unwinder *unwinder, const struct sonde_site *site, bool is_return)
{
    unwinder->site = site;
    unwinder->pc_is_return = is_return || unwinder->is_signal_return;
    if (site)
        unwinder->state.cpu = site->cpu;
    unwinder->has_reached_start |= site && (site->starts_thread || site->is_main);
    return sonde_unwound_add(unwinder->result, unwinder->state.pc, is_return) ? TO_CALLER : ENDS;
}

/* A trap that was taken from code in no known object has come from user mode or firmware. */
static enum outcome enter_interrupted(struct unwinder *unwinder)
{
    struct sonde_machine_state *state = &unwinder->state;
    const struct sonde_address_space *space = unwinder->space;
    uint64_t pc = state->pc = sonde_cpu_code_address(state->cpu, state->pc), top, ignored;
    bool was_signal = unwinder->is_signal_return;
    if (sonde_state_register(state, state->cpu->stack_pointer, &top)) {
        unwinder->has_changed_stack = !sonde_state_peek(state, top, 1, &ignored);
        state->stack_start = top;
    }
    unwinder->last_cfa = 0;
    unwinder->has_reached_start = false;
    unwinder->is_signal_return = unwinder->pc_is_return = false;
    const struct sonde_site *site = sonde_site_at(space, pc, false), *caller;
    uint64_t back;
    struct sonde_place place;
    bool is_known = site || was_signal || space->locate(space->context, pc, &place) ||
                    (space->classify && space->classify(space->context, pc) == SONDE_IS_CODE);
    bool was_called = !is_known && return_at_once(unwinder, &back) &&
                      sonde_judge_caller(space, NULL, sonde_cpu_code_address(state->cpu, back),
                                         &caller) == SONDE_CALLER_IS_TRUE &&
                      caller && caller->callee == UINT64_MAX;
    if (!is_known && !was_called)
        return state->cpu->has_link_register && !state->cpu->mode_bits
                   ? ENDS
                   : fail(unwinder, SONDE_BREAKS_WITHOUT_BINARY);
    return enter(unwinder, site, false);
}

static enum outcome enter_caller(struct unwinder *unwinder)
{
    struct sonde_machine_state *state = &unwinder->state;
    const struct sonde_site *callee = unwinder->site, *site;
    if (sonde_is_exception_return(state->cpu, state->pc))
        return outcome_of(unwinder, sonde_cross_exception(state));
    state->pc = sonde_cpu_code_address(state->cpu, state->pc);
    enum sonde_caller_verdict verdict =
        sonde_judge_caller(unwinder->space, callee, state->pc, &site);
    unwinder->is_signal_return = verdict == SONDE_CALLER_IS_SIGNAL_RETURN;
    if (verdict == SONDE_CALLER_IS_TRUE || unwinder->is_signal_return)
        return enter(unwinder, site, !unwinder->is_signal_return);
    bool may_be_root = callee && sonde_site_may_be_root(callee);
    enum sonde_crossing crossing =
        may_be_root && !callee->starts_thread
            ? look_for_trap(unwinder, 1, callee->is_label ? MOST_SAVED_WORDS : ERROR_CODE_AND_PC)
            : SONDE_IS_NO_TRAP;
    if (crossing != SONDE_IS_NO_TRAP)
        return outcome_of(unwinder, crossing);
    return verdict == SONDE_CALLER_IS_NONE || may_be_root
               ? ENDS
               : fail(unwinder, SONDE_BREAKS_AT_BAD_WORD);
}

static void load_state(struct unwinder *unwinder, const struct sonde_cpu *cpu,
                       const struct sonde_snapshot *snapshot)
{
    struct sonde_machine_state *state = &unwinder->state;
    *state =
        (struct sonde_machine_state){.cpu = cpu, .pc = snapshot->pc, .pieces = unwinder->pieces};
    for (unsigned i = 0; i < SONDE_COUNT(state->registers); i++)
        if (snapshot->valid_registers >> i & 1)
            sonde_state_set(state, i, snapshot->registers[i], true);
    if (!cpu->has_link_register)
        sonde_state_set(state, cpu->return_register, 0, false);
    uint64_t left = snapshot->stack_size;
    for (unsigned i = SONDE_SNAPSHOT_REGISTERS; (i -= 2) >= SONDE_FIRST_PIECE_REGISTER;) {
        if ((snapshot->valid_registers >> i & 3) != 3 || snapshot->registers[i + 1] - 1 >= left)
            continue;
        left -= snapshot->registers[i + 1];
        unwinder->pieces[state->piece_count++] = (struct sonde_piece){
            snapshot->registers[i], snapshot->registers[i + 1], snapshot->stack + left};
    }
    if (sonde_state_register(state, cpu->stack_pointer, &state->stack_start))
        unwinder->pieces[state->piece_count++] =
            (struct sonde_piece){state->stack_start, left, snapshot->stack};
}

static enum outcome enter_innermost(struct unwinder *unwinder,
                                    const struct sonde_snapshot *snapshot)
{
    const struct sonde_address_space *space = unwinder->space;
    const struct sonde_site *site = sonde_site_at(space, snapshot->pc, false);
    const struct sonde_cpu *cpu = site ? site->cpu : space->cpu;
    struct sonde_machine_state *state = &unwinder->state;
    uint64_t top = 0;
    if (!cpu) {
        sonde_unwound_add(unwinder->result, snapshot->pc, false);
        return fail(unwinder, SONDE_BREAKS_WITHOUT_BINARY);
    }
    load_state(unwinder, cpu, snapshot);
    sonde_state_peek(state, state->stack_start, cpu->word_size, &top);
    state->pc = sonde_innermost_address(space, state->pc, top);
    site = sonde_site_at(space, state->pc, false);
    unwinder->is_signal_return =
        site ? site->is_signal_frame
             : space->classify &&
                   space->classify(space->context, state->pc) == SONDE_IS_SIGNAL_RETURN;
    return enter(unwinder, site, false);
}

void sonde_unwind_snapshot(const struct sonde_snapshot *snapshot,
                           const struct sonde_address_space *space, struct sonde_unwound *result)
{
    struct unwinder unwinder = {.space = space, .result = result};
    *result = (struct sonde_unwound){.frames = result->frames, .capacity = result->capacity};
    enum outcome outcome = enter_innermost(&unwinder, snapshot);
    while (outcome == TO_CALLER) {
        outcome = step(&unwinder);
        if (outcome == TO_CALLER)
            outcome = enter_caller(&unwinder);
        if (outcome == TO_INTERRUPTED)
            outcome = enter_interrupted(&unwinder);
    }
    result->wanted = unwinder.state.wanted;
    if (outcome == FAILS && !unwinder.has_reached_start) {
        result->is_cut =
            result->wanted.is_wanted && snapshot->stack_goes_on && !unwinder.has_changed_stack;
        result->is_broken = !result->is_cut;
    }
}
