/* Finds a trap's frame by running its stub's moves. Its exit path restores the interrupted
 * registers, wherever the kernel keeps them. If there is none, its entry path shows where they were
 * saved. */
#include "unwind/traps.h"

enum {
    MOST_STORES = 96
};

/* `number` more than what the register `origin` held at the start; SONDE_ZERO for a known value. */
struct value {
    uint64_t number;
    uint8_t origin;
    bool is_constant;                  /* the code spells it out */
    bool was_stored;                   /* by these very moves */
    struct sonde_wanted_memory wanted; /* that would make an unknown value known */
};

struct store {
    struct value address, value;
};

struct run {
    const struct sonde_machine_state *state;
    uint64_t bias; /* from the object's addresses to those at run time */
    bool reads_memory;
    struct value values[SONDE_UNKNOWN];
    struct store stores[MOST_STORES];
    size_t store_count;
};

static const struct value unknown = {.origin = SONDE_UNKNOWN};

static struct value value_of(const struct run *run, unsigned number, int64_t offset)
{
    struct value value = number < SONDE_UNKNOWN ? run->values[number] : unknown;
    if (number > SONDE_UNKNOWN)
        value =
            (struct value){number == SONDE_ZERO ? 0 : run->bias, SONDE_ZERO, .is_constant = true};
    value.number = sonde_cpu_word(run->state->cpu, value.number + (uint64_t)offset);
    return value;
}

static struct value load(const struct run *run, struct sonde_move move)
{
    struct value address = value_of(run, move.base, move.offset), value = {.origin = SONDE_ZERO};
    if (address.origin == SONDE_UNKNOWN)
        return address;
    for (const struct store *store = run->stores + run->store_count; store-- != run->stores;)
        if (store->address.origin == address.origin && store->address.number == address.number)
            return store->value;
    if (!run->reads_memory || address.origin != SONDE_ZERO)
        return unknown;
    /* A literal beside the code. */
    value.is_constant =
        move.base == SONDE_INSTRUCTION_ADDRESS && run->state->cpu->has_link_register;
    if (!sonde_state_peek(run->state, address.number, run->state->cpu->word_size, &value.number)) {
        bool is_in_frame = move.base < SONDE_UNKNOWN && move.offset > 0 && !address.is_constant;
        value.origin = SONDE_UNKNOWN;
        value.wanted = (struct sonde_wanted_memory){
            address.number - (is_in_frame ? (uint64_t)move.offset : 0), address.number, true};
    }
    return value;
}

static void run_path(struct run *run, const struct sonde_path *path)
{
    const struct sonde_cpu *cpu = run->state->cpu;
    for (const struct sonde_move *move = path->moves; move < path->moves + path->count; move++) {
        struct store store = {value_of(run, move->base, move->offset),
                              value_of(run, move->number, 0)};
        store.value.was_stored = true;
        if (move->kind == SONDE_MOVE_ADDS)
            run->values[move->number] = store.address;
        else if (move->kind == SONDE_MOVE_LOADS)
            run->values[move->number] = load(run, *move);
        else if (move->kind == SONDE_MOVE_STORES && store.address.origin != SONDE_UNKNOWN &&
                 run->store_count < MOST_STORES)
            run->stores[run->store_count++] = store;
        for (unsigned i = 0; move->kind == SONDE_MOVE_CALLS && i < cpu->register_count; i++)
            if (!(cpu->preserved_registers >> i & 1))
                run->values[i] = unknown;
    }
}

/* Runs from the state on, with its values. */
static void run_out(struct run *run, const struct sonde_site *site,
                    const struct sonde_machine_state *state)
{
    *run = (struct run){.state = state, .bias = state->pc - site->address, .reads_memory = true};
    for (unsigned i = 0; i < SONDE_COUNT(run->values); i++) {
        bool is_valid = i < SONDE_COUNT(state->registers) && state->valid >> i & 1;
        run->values[i] =
            is_valid ? (struct value){state->registers[i], .origin = SONDE_ZERO} : unknown;
    }
    run_path(run, site->exit_path);
}

/* Runs up to the state, with names for the values that the registers had at the entry. */
static void run_in(struct run *run, const struct sonde_path *path,
                   const struct sonde_machine_state *state)
{
    *run = (struct run){.state = state};
    for (unsigned i = 0; i < SONDE_COUNT(run->values); i++)
        run->values[i] = (struct value){.origin = i};
    run_path(run, path);
}

/* What a register held at the entry, if another register holds something derived from it. */
static bool find_in_registers(const struct run *run, unsigned origin, uint64_t *number)
{
    for (unsigned i = 0; i < SONDE_COUNT(run->state->registers); i++) {
        unsigned holder = (origin + i) % SONDE_COUNT(run->state->registers);
        if (run->values[holder].origin == origin && run->state->valid >> holder & 1) {
            *number = sonde_cpu_word(run->state->cpu,
                                     run->state->registers[holder] - run->values[holder].number);
            return true;
        }
    }
    return false;
}

/* The same, if it was stored. */
static bool find_in_memory(const struct run *run, struct sonde_machine_state *state,
                           unsigned origin, uint64_t *number)
{
    for (const struct store *store = run->stores; store < run->stores + run->store_count; store++) {
        uint64_t base;
        if (store->value.origin == origin && store->value.number == 0 &&
            find_in_registers(run, store->address.origin, &base) &&
            sonde_state_load(state, base + store->address.number, state->cpu->word_size, number))
            return true;
    }
    return false;
}

/* Each register holds the pc of only one trap, the latest. */
static void forget_trap_pc(struct sonde_machine_state *state, unsigned number)
{
    if (number >= SONDE_FIRST_SPECIAL && number < SONDE_TRAP_PC)
        sonde_state_set(state, number, 0, false);
}

static enum sonde_crossing undo_entry_path(const struct sonde_path *path, unsigned trap_pc,
                                           struct sonde_machine_state *state)
{
    struct sonde_machine_state before = *state;
    struct run run;
    run_in(&run, path, &before);
    for (unsigned i = 0; i < SONDE_COUNT(state->registers); i++) {
        uint64_t number = 0;
        bool is_known =
            find_in_memory(&run, state, i, &number) || find_in_registers(&run, i, &number);
        sonde_state_set(state, i, number, is_known);
    }
    if (!sonde_state_register(state, trap_pc, &state->pc))
        return SONDE_CANNOT_CROSS;
    forget_trap_pc(state, trap_pc);
    return SONDE_CROSSES;
}

static enum sonde_crossing enter_by_vector(const struct sonde_site *site,
                                           const struct sonde_address_space *space,
                                           struct sonde_machine_state *state)
{
    for (size_t i = 0; i < SONDE_COUNT(site->cpu->vectors); i++) {
        const struct sonde_vector_register *vector = &site->cpu->vectors[i];
        uint64_t table;
        struct sonde_place place;
        if (!vector->count || !sonde_state_register(state, vector->number, &table) ||
            !space->locate(space->context, table & ~(uint64_t)3, &place) ||
            place.object != site->object)
            continue;
        unsigned count = vector->table_bit & ~table ? 1 : vector->count;
        const struct sonde_path *path =
            sonde_site_entry_path(site, place.address, count, vector->spacing);
        if (path)
            return undo_entry_path(path, vector->trap_pc, state);
    }
    return SONDE_IS_NO_TRAP;
}

/* The register from which an exit path takes the pc. */
static unsigned trap_pc_register(const struct sonde_path *path)
{
    for (size_t i = path->count; i-- > 0;)
        if (path->moves[i].number == SONDE_TRAP_PC && path->moves[i].kind == SONDE_MOVE_ADDS)
            return path->moves[i].base;
    return SONDE_UNKNOWN;
}

/* Many stubs save the pc for their handler to see, but never need to restore it. */
static void recall_trap_pc(const struct sonde_site *site, unsigned number,
                           struct sonde_machine_state *state)
{
    if (number < SONDE_FIRST_SPECIAL || number >= SONDE_TRAP_PC || state->valid >> number & 1)
        return;
    const struct sonde_path *path = sonde_site_entry_path(site, site->function, 1, 0);
    struct run run;
    uint64_t pc;
    if (!path)
        return;
    run_in(&run, path, state);
    if (find_in_memory(&run, state, number, &pc))
        sonde_state_set(state, number, pc, true);
}

static void take_registers(const struct run *run, unsigned first, struct sonde_machine_state *state)
{
    for (unsigned i = first; i < SONDE_COUNT(state->registers); i++)
        sonde_state_set(state, i, run->values[i].number, run->values[i].origin == SONDE_ZERO);
}

static void want_missing_values(const struct run *run, struct sonde_machine_state *state)
{
    const struct sonde_cpu *cpu = state->cpu;
    const unsigned needed[] = {SONDE_TRAP_PC, SONDE_TRAP_SELECTOR, cpu->stack_pointer,
                               cpu->frame_pointer, cpu->return_register};
    for (size_t i = 0; i < SONDE_COUNT(needed) && !state->wanted.is_wanted; i++)
        state->wanted = run->values[needed[i]].wanted;
}

/* Compiled code may hold a return from a trap that only starts a task. Unlike a handler's, it comes
 * with the function's frame still on the stack. */
static bool keeps_its_frame(const struct sonde_site *site, const struct run *run,
                            struct sonde_machine_state *state)
{
    struct value top = run->values[site->cpu->stack_pointer];
    uint64_t cfa;
    return site->has_cfi && site->cpu->has_link_register && top.origin == SONDE_ZERO &&
           sonde_state_apply(state, &site->cfa, NULL, &cfa) && top.number < cfa &&
           top.number >= state->registers[site->cpu->stack_pointer];
}

static enum sonde_crossing follow_exit_path(const struct sonde_site *site,
                                            struct sonde_machine_state *state)
{
    enum {
        USER_RING = 3
    };
    unsigned trap_pc = trap_pc_register(site->exit_path);
    struct run run;
    recall_trap_pc(site, trap_pc, state);
    run_out(&run, site, state);
    struct value pc = run.values[SONDE_TRAP_PC], selector = run.values[SONDE_TRAP_SELECTOR];
    /* Code that sets the pc itself starts a task. In a true trap on x86, the CPU pushed the pc. */
    if (pc.is_constant || (pc.was_stored && !site->cpu->has_link_register) ||
        keeps_its_frame(site, &run, state))
        return SONDE_IS_NO_TRAP;
    want_missing_values(&run, state);
    if (selector.origin == SONDE_ZERO && (selector.number & USER_RING) == USER_RING)
        return SONDE_CROSSES_TO_USER;
    if (pc.origin != SONDE_ZERO)
        return SONDE_CANNOT_CROSS;
    take_registers(&run, 0, state);
    forget_trap_pc(state, trap_pc);
    state->pc = pc.number;
    return SONDE_CROSSES;
}

enum sonde_crossing sonde_cross_stub(const struct sonde_site *site,
                                     const struct sonde_address_space *space,
                                     struct sonde_machine_state *state)
{
    enum sonde_crossing crossing =
        site->leaves_trap ? follow_exit_path(site, state) : SONDE_IS_NO_TRAP;
    if (crossing == SONDE_CANNOT_CROSS ? state->wanted.is_wanted
                                       : crossing != SONDE_IS_NO_TRAP || !site->never_returns)
        return crossing;
    enum sonde_crossing entering = enter_by_vector(site, space, state);
    return entering == SONDE_IS_NO_TRAP ? crossing : entering;
}

void sonde_restore_special_registers(const struct sonde_site *site,
                                     struct sonde_machine_state *state)
{
    struct run run;
    if (!site->exit_path || site->leaves_trap)
        return;
    run_out(&run, site, state);
    take_registers(&run, SONDE_FIRST_SPECIAL, state);
}
