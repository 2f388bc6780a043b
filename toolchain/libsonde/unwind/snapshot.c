/* Unwinds a copy of the registers and the stack, frame by frame. */
#include "unwind/site.h"

/* What a Cortex-M handler finds in its link register, and what the CPU stacked before it ran. */
enum {
    EXCEPTION_USES_PROCESS_STACK = 1 << 2,
    EXCEPTION_HAS_NO_FLOATS = 1 << 4,
    STACKED_LINK = 5 * 4,
    STACKED_PC = 6 * 4,
    STACKED_STATUS = 7 * 4,
    STACKED_SIZE = 8 * 4,
    STACKED_FLOATS_SIZE = 18 * 4,
    STATUS_STACK_WAS_PADDED = 1 << 9,
};
static const uint64_t FIRST_EXCEPTION_RETURN = 0xffffff00;

enum {
    MAX_SEARCHED_SLOTS = 8
};

enum outcome {
    GOES_ON,
    ENDS,
    FAILS
};

struct unwinder {
    const struct sonde_address_space *space;
    struct sonde_machine_state state;
    const struct sonde_site *site;
    bool pc_is_return;
    uint64_t last_cfa;
};

static void set_register(struct sonde_machine_state *state, unsigned number, uint64_t value,
                         bool is_valid)
{
    state->registers[number] = value;
    state->valid = (state->valid & ~((uint64_t)1 << number)) | (uint64_t)is_valid << number;
}

static bool apply_rules(struct unwinder *unwinder)
{
    const struct sonde_site *site = unwinder->site;
    struct sonde_machine_state *state = &unwinder->state, caller = *state;
    uint64_t cfa = 0;
    bool has_cfa = sonde_state_apply(state, &site->cfa, NULL, &cfa);
    /* The stack only grows one way, unless a signal was taken on another. */
    if (has_cfa && !site->is_signal_frame && cfa < unwinder->last_cfa + unwinder->pc_is_return)
        return false;
    set_register(&caller, site->cpu->stack_pointer, cfa, has_cfa && !site->cfa_is_estimate);
    if (unwinder->pc_is_return && site->cpu->has_link_register)
        set_register(&caller, site->cpu->return_register, 0, false);
    for (const struct sonde_rule *rule = site->rules; rule < site->rules + site->rule_count;
         rule++) {
        uint64_t value = 0;
        bool is_known = sonde_state_apply(state, rule, has_cfa ? &cfa : NULL, &value);
        set_register(&caller, rule->target, value, is_known);
    }
    if (!(caller.valid >> site->return_register & 1))
        return false;
    caller.pc = caller.registers[site->return_register];
    if (!site->cpu->has_link_register)
        set_register(&caller, site->return_register, 0, false);
    if (has_cfa)
        unwinder->last_cfa = cfa;
    *state = caller;
    return true;
}

/* For when the rules need a stack pointer, and an earlier frame without CFI has lost it. */
static bool follow_frame_record(struct unwinder *unwinder)
{
    struct sonde_machine_state *state = &unwinder->state;
    const struct sonde_cpu *cpu = state->cpu;
    uint64_t record, frame_pointer;
    if (unwinder->site->frame_pointer != SONDE_FP_OWN ||
        !sonde_state_register(state, cpu->frame_pointer, &record))
        return false;
    record += cpu->frame_record * cpu->word_size;
    if (record < unwinder->last_cfa ||
        !sonde_state_load(state, record, cpu->word_size, &frame_pointer) ||
        !sonde_state_load(state, record + cpu->word_size, cpu->word_size, &state->pc))
        return false;
    unwinder->last_cfa = record + 2 * cpu->word_size;
    state->valid = 0;
    set_register(state, cpu->frame_pointer, frame_pointer, true);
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
        set_register(state, cpu->stack_pointer, unwinder->last_cfa, true);
        return true;
    }
    return false;
}

static enum outcome leave_exception(struct unwinder *unwinder)
{
    struct sonde_machine_state *state = &unwinder->state;
    const struct sonde_cpu *cpu = state->cpu;
    uint64_t kind = state->pc, frame, link, status;
    /* The task's stack is not in the copy; and the reset handler's link register is all ones. */
    if (kind & EXCEPTION_USES_PROCESS_STACK)
        return ENDS;
    if (!sonde_state_register(state, cpu->stack_pointer, &frame) ||
        !sonde_state_load(state, frame + STACKED_LINK, 4, &link) ||
        !sonde_state_load(state, frame + STACKED_PC, 4, &state->pc) ||
        !sonde_state_load(state, frame + STACKED_STATUS, 4, &status))
        return FAILS;
    frame += STACKED_SIZE + (kind & EXCEPTION_HAS_NO_FLOATS ? 0 : STACKED_FLOATS_SIZE) +
             (status & STATUS_STACK_WAS_PADDED ? 4 : 0);
    set_register(state, cpu->stack_pointer, frame, true);
    set_register(state, cpu->return_register, link, true);
    unwinder->pc_is_return = false;
    return GOES_ON;
}

static bool has_null_frame_pointer(const struct unwinder *unwinder)
{
    uint64_t value;
    return sonde_state_register(&unwinder->state, unwinder->state.cpu->frame_pointer, &value) &&
           value == 0;
}

static enum outcome step(struct unwinder *unwinder)
{
    const struct sonde_site *site = unwinder->site;
    struct sonde_machine_state *state = &unwinder->state;
    if (site->is_outermost)
        return ENDS;
    bool has_caller = search_for_caller(unwinder);
    state->ran_off_the_copy = false;
    if (!has_caller && !apply_rules(unwinder) && !follow_frame_record(unwinder))
        return !site->has_cfi && unwinder->pc_is_return && has_null_frame_pointer(unwinder) ? ENDS
                                                                                            : FAILS;
    unwinder->pc_is_return = !site->is_signal_frame;
    if (site->cpu->has_exception_returns && state->pc >= FIRST_EXCEPTION_RETURN)
        return leave_exception(unwinder);
    return state->pc ? GOES_ON : ENDS;
}

static void load_state(struct sonde_machine_state *state, const struct sonde_cpu *cpu,
                       const struct sonde_snapshot *snapshot)
{
    *state = (struct sonde_machine_state){.cpu = cpu, .pc = snapshot->pc};
    for (unsigned i = 0; i < SONDE_REGISTER_COUNT; i++)
        if (snapshot->valid_registers >> i & 1)
            set_register(state, i, snapshot->registers[i], true);
    if (!cpu->has_link_register)
        set_register(state, cpu->return_register, 0, false);
    if (sonde_state_register(state, cpu->stack_pointer, &state->stack_start)) {
        state->stack = snapshot->stack;
        state->stack_size = snapshot->stack_size;
    }
}

/* Moves to the frame that `step` found, and adds it if it can be true. */
static enum outcome enter_caller(struct unwinder *unwinder, struct sonde_unwound *result)
{
    uint64_t pc = sonde_cpu_code_address(unwinder->state.cpu, unwinder->state.pc);
    const struct sonde_site *site = sonde_site_at(unwinder->space, pc, unwinder->pc_is_return);
    if (site ? site->arrival == SONDE_ARRIVAL_IMPOSSIBLE || site->cpu != unwinder->state.cpu
             : !unwinder->site->has_cfi)
        return FAILS;
    bool is_planted = site && site->arrival == SONDE_ARRIVAL_PLANTED;
    bool is_return = unwinder->pc_is_return && !is_planted && !(site && site->is_signal_frame);
    if (!sonde_unwound_add(result, pc, is_return) || is_planted)
        return ENDS;
    unwinder->site = site;
    return site ? GOES_ON : FAILS;
}

void sonde_unwind_snapshot(const struct sonde_snapshot *snapshot,
                           const struct sonde_address_space *space, struct sonde_unwound *result)
{
    struct unwinder unwinder = {.space = space, .site = sonde_site_at(space, snapshot->pc, false)};
    uint64_t pc = snapshot->pc;
    if (unwinder.site) {
        uint64_t top = 0;
        load_state(&unwinder.state, unwinder.site->cpu, snapshot);
        sonde_state_load(&unwinder.state, unwinder.state.stack_start, unwinder.site->cpu->word_size,
                         &top);
        unwinder.state.pc = pc = sonde_innermost_address(space, pc, top);
        unwinder.site = sonde_site_at(space, pc, false);
    }
    *result = (struct sonde_unwound){.frames = result->frames, .capacity = result->capacity};
    sonde_unwound_add(result, pc, false);
    enum outcome outcome = unwinder.site ? GOES_ON : FAILS;
    bool has_reached_start = false;
    while (outcome == GOES_ON) {
        has_reached_start |= unwinder.site->starts_thread || unwinder.site->is_main;
        outcome = step(&unwinder);
        if (outcome == GOES_ON)
            outcome = enter_caller(&unwinder, result);
    }
    if (outcome == FAILS && !has_reached_start) {
        result->is_cut = unwinder.state.ran_off_the_copy && snapshot->stack_goes_on;
        result->is_broken = !result->is_cut;
    }
}
