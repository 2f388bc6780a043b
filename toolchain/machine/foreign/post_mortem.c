/* Looks at a guest that has died or may have: which CPU, of what, and where each one was. */
#include "machine/foreign/driver.h"

#include "base/text.h"
#include "machine/foreign/fault_state.h"
#include "machine/system.h"

#include <inttypes.h>

enum {
    LISTED_FAULTS = 4,
    CORTEX_R12 = 12,
    CORTEX_SP = 13,
    CORTEX_LINK = 14,
    CORTEX_USES_PROCESS_STACK = 1 << 2,
    CORTEX_HAS_NO_FLOATS = 1 << 4,
    CORTEX_WAS_PADDED = 1 << 9,
    CORTEX_FLOATS_SIZE = 72,
    CORTEX_FRAME_SIZE = 32,
    CORTEX_STATE = 0x010001ff,
    CORTEX_IN_THREAD = 0x01000000,
};

#define CORTEX_FIRST_RETURN 0xffffff00

struct suspect {
    struct backtrace backtrace;
    const struct trap_history *history;
    struct fault_state state;
    const char *note; /* when its registers were taken, if not at the end */
};

static const struct sonde_cpu *kind_of(struct run *run)
{
    const struct sonde_elf *kernel =
        run->binaries.files.count ? run->binaries.files.items[0].elf : NULL;
    return run->traps.has_locked_up ? &sonde_cpu_arm
           : kernel && kernel->cpu  ? kernel->cpu
                                    : debuggee_cpu(&run->debuggee);
}

/* The latest fault, if no trap came after it. */
static const struct trap *last_fault(const struct traps *traps)
{
    const struct trap_history *history = traps_of(traps, traps->last_cpu);
    const struct trap *last = history ? &history->items[history->count - 1] : NULL;
    return last && last->last_serial == history->serial && !last->has_returned ? last : NULL;
}

/* Once QEMU has gone: the registers that its log has of the CPU that ended it; or NULL. */
static const struct registers *logged_registers(const struct run *run, const char **note)
{
    const struct traps *traps = &run->traps;
    const struct trap *fault = last_fault(traps);
    bool has_panicked = run->outcome->ending == SONDE_ENDING_PANIC;
    if (traps->has_locked_up)
        return &traps->dump;
    *note = traps->has_dump ? "as its panic began" : "at its last fault";
    if (run->has_exited && traps->has_dump)
        return &traps->dump;
    return run->has_exited && has_panicked && fault && fault->registers.valid ? &fault->registers
                                                                              : NULL;
}

/* QEMU's last words lack a Cortex-M's process stack. But where no handler has run, the frame on it
 * begins with what the first registers still hold. */
static void find_process_stack(const struct ram *ram, struct registers *registers)
{
    const uint32_t frame[] = {registers->values[0], registers->values[1], registers->values[2],
                              registers->values[3], registers->values[CORTEX_R12]};
    uint64_t found = 0, count = 0;
    struct sonde_buffer memory = {0};
    for (const struct kept_region *region = ram->regions.items;
         region < ram->regions.items + ram->regions.count; region++) {
        memory.count = 0;
        if (region->host_address)
            ram_read(ram, region->address, region->size, &memory);
        for (size_t at = 0; at + CORTEX_FRAME_SIZE <= memory.count; at += sizeof *frame) {
            uint32_t status;
            memcpy(&status, memory.items + at + CORTEX_FRAME_SIZE - sizeof status, sizeof status);
            if ((status & CORTEX_STATE) == CORTEX_IN_THREAD &&
                memcmp(memory.items + at, frame, sizeof frame) == 0) {
                found = region->address + at;
                count++;
            }
        }
    }
    if (count == 1)
        registers_set(registers, SONDE_REGISTER_COUNT, found);
    sonde_buffer_free(&memory);
}

/* On x86 a fault is known by its frame, which a kernel that pages on demand leaves lying on its
 * stacks. There the frame proves nothing once the kernel has gone on to other things. */
static bool is_long_handled(const struct run *run, const struct suspect *suspect)
{
    const struct fault_state *state = &suspect->state;
    return state->is_faulting && state->fault.family == TRAP_X86 && suspect->history &&
           run->traps.distinct_faults > KEPT_TRAPS && !state->is_storm &&
           !run->traps.has_triple_fault &&
           (run->has_powered_off || suspect->history->serial > state->fault.last_serial);
}

/* False if that CPU cannot be read. */
static bool examine(struct run *run, unsigned cpu, bool is_final, struct suspect *suspect)
{
    struct backtrace *backtrace = &suspect->backtrace;
    backtrace->binaries = &run->binaries;
    backtrace->debuggee = &run->debuggee;
    if (!(backtrace->kind = kind_of(run)))
        return false;
    const struct registers *logged = logged_registers(run, &suspect->note);
    if (logged) {
        backtrace->registers = *logged;
        if (run->traps.has_locked_up)
            find_process_stack(&run->ram, &backtrace->registers);
    } else if (debuggee_read_registers(&run->debuggee, backtrace->kind, cpu, &backtrace->registers,
                                       NULL)) {
        debuggee_read_special_registers(&run->debuggee, backtrace->kind, &backtrace->registers);
        backtrace->is_user = debuggee_is_in_user_mode(&run->debuggee);
        suspect->note = NULL;
        backtrace->can_run = is_final && !run->qmp.shutdown.kind;
    } else {
        return false;
    }
    backtrace_take(backtrace);
    suspect->history = traps_of(&run->traps, backtrace->kind->has_link_register ? cpu : 0);
    suspect->state = run->has_trap_log && !suspect->history && !run->traps.has_locked_up
                         ? (struct fault_state){0}
                         : fault_state_of(backtrace, &run->traps, suspect->history);
    if (is_long_handled(run, suspect))
        suspect->state = (struct fault_state){0};
    return true;
}

static struct suspect *new_suspect(void)
{
    return sonde_allocate(1, sizeof(struct suspect));
}

static void free_suspect(struct suspect *suspect)
{
    sonde_buffer_free(&suspect->backtrace.stack);
    free(suspect);
}

bool post_mortem_find_fault(struct run *run, struct faulting_cpu *found)
{
    struct suspect *suspect = new_suspect();
    bool is_faulting = false;
    for (unsigned cpu = 0;
         run_attach_debugger(run, NULL) && cpu < run->debuggee.cpu_count && !is_faulting; cpu++)
        is_faulting = examine(run, cpu, false, suspect) && suspect->state.is_faulting;
    if (is_faulting) {
        /* A handler that faults as it pushes moves nothing but the stack pointer. */
        struct registers *registers = &suspect->backtrace.registers;
        registers->values[suspect->backtrace.kind->stack_pointer] = registers->pc;
        *found =
            (struct faulting_cpu){.registers = sonde_hash_bytes(
                                      registers->values, SONDE_REGISTER_COUNT * sizeof(uint64_t)),
                                  .is_storm = suspect->state.is_storm,
                                  .is_breakpoint = suspect->state.fault.kind == TRAP_BREAKPOINT};
    }
    free_suspect(suspect);
    return is_faulting;
}

static void add_frames(struct last_stack *stack, const struct backtrace *backtrace)
{
    const struct sonde_unwound *unwound = &backtrace->unwound;
    for (const struct sonde_unwound_frame *frame = unwound->frames;
         frame < unwound->frames + unwound->count; frame++)
        SONDE_APPEND(stack->frames,
                     (struct last_frame){frame->address, frame->is_return, !backtrace->is_user});
    stack->is_cut = unwound->is_cut;
    stack->is_broken = unwound->is_broken;
}

/* Where the unwinder has not come through a trap's frame, what is known of the trap leads on.
 * Returns the place of its pc in the stack. */
static size_t go_through(struct last_stack *stack, size_t first, struct backtrace *backtrace,
                         const struct trap *trap, bool has_registers)
{
    size_t at = first;
    while (at < stack->frames.count && (stack->frames.items[at].is_return ||
                                        stack->frames.items[at].address != trap->registers.pc))
        at++;
    at = SONDE_MIN(at, stack->frames.count);
    bool is_whole = at < stack->frames.count && !stack->is_broken;
    if (!trap->has_pc || (is_whole && !trap->registers.valid))
        return at;
    if (trap->registers.valid || has_registers) {
        stack->frames.count = at;
        if (trap->registers.valid)
            backtrace->registers = trap->registers;
        backtrace->registers.pc = trap->registers.pc;
        backtrace->is_user = trap->is_from_user;
        backtrace_take(backtrace);
        add_frames(stack, backtrace);
    } else if (at == stack->frames.count) {
        SONDE_APPEND(stack->frames,
                     (struct last_frame){trap->registers.pc, false, !trap->is_from_user});
        stack->is_broken = true;
    }
    return at;
}

static bool is_in_panic(const struct backtrace *backtrace)
{
    for (size_t i = 0; i < backtrace->unwound.count && !backtrace->is_user; i++) {
        const struct sonde_unwound_frame *frame = &backtrace->frames[i];
        const char *name = backtrace_name(backtrace, frame->address - frame->is_return);
        if (strstr(name, "panic") || strstr(name, "rust_begin_unwind"))
            return true;
    }
    return false;
}

/* A function that never returns need not keep the way back. The log has it as it began. */
static void retrace_panic(const struct traps *traps, struct suspect *suspect)
{
    struct backtrace *backtrace = &suspect->backtrace;
    const struct sonde_unwound_frame *last = &backtrace->frames[backtrace->unwound.count - 1];
    if (!traps->has_dump || traps->has_locked_up || !backtrace->unwound.is_broken ||
        backtrace_name(backtrace, last->address - last->is_return) !=
            backtrace_name(backtrace, traps->dump.pc))
        return;
    backtrace->registers = traps->dump;
    backtrace_take(backtrace);
    suspect->note = "as its panic began";
}

/* A Cortex-M that was sent to no code at all still has its frame where the CPU stacked it. */
static void leave_bad_vector(struct last_stack *stack, struct backtrace *backtrace)
{
    static const unsigned stacked[] = {0, 1, 2, 3, CORTEX_R12, CORTEX_LINK};
    struct trap trap = {.registers = backtrace->registers, .has_pc = true};
    uint64_t *values = trap.registers.values, status = 0, link = values[CORTEX_LINK];
    uint64_t frame = values[link & CORTEX_USES_PROCESS_STACK ? SONDE_REGISTER_COUNT : CORTEX_SP];
    if (link < CORTEX_FIRST_RETURN || backtrace->unwound.has_met_trap)
        return;
    stack->frames.count = 1;
    stack->is_broken = true;
    for (size_t i = 0; i < SONDE_COUNT(stacked); i++)
        debuggee_read_word(backtrace->debuggee, frame + 4 * i, 4, &values[stacked[i]]);
    if (!frame ||
        !debuggee_read_word(backtrace->debuggee, frame + CORTEX_FRAME_SIZE - 8, 4,
                            &trap.registers.pc) ||
        !debuggee_read_word(backtrace->debuggee, frame + CORTEX_FRAME_SIZE - 4, 4, &status))
        return;
    values[CORTEX_SP] = frame + CORTEX_FRAME_SIZE + (status & CORTEX_WAS_PADDED ? 4 : 0) +
                        (link & CORTEX_HAS_NO_FLOATS ? 0 : CORTEX_FLOATS_SIZE);
    go_through(stack, 1, backtrace, &trap, true);
}

static struct last_stack stack_of(struct suspect *suspect, unsigned cpu)
{
    struct backtrace *backtrace = &suspect->backtrace;
    const struct fault_state *state = &suspect->state;
    struct last_stack stack = {.role = SONDE_LAST_OF_CPU, .cpu = cpu};
    add_frames(&stack, backtrace);
    if (backtrace->program) {
        stack.note = sonde_format("in user mode, in %s of %s",
                                  backtrace_name(backtrace, backtrace->registers.pc),
                                  sonde_base_name(sonde_object_path(backtrace->program->object)));
        stack.pid = stack.tid = binaries_pid_of(backtrace->binaries, backtrace->program);
    } else if (backtrace->is_user || suspect->note) {
        stack.note = sonde_format("%s", suspect->note ? suspect->note : "in user mode");
    }
    if (state->is_faulting && backtrace->kind == &sonde_cpu_arm)
        leave_bad_vector(&stack, backtrace);
    if (state->is_faulting) {
        size_t at = go_through(&stack, 0, backtrace, &state->fault, state->has_fault_registers);
        if (state->is_nested)
            go_through(&stack, at + (state->origin.registers.pc != state->fault.registers.pc),
                       backtrace, &state->origin, state->has_origin_registers);
    }
    return stack;
}

/* The last faults, as far back as nothing else came between them. */
static void list_faults(struct run *run, const struct trap_history *history, unsigned cpu)
{
    const struct trap *end = history->items + history->count, *first = end - 1;
    while (first > history->items && end - first < LISTED_FAULTS &&
           first[-1].kind != TRAP_ORDINARY && first[-1].last_serial + 1 == first->serial &&
           !first[-1].has_returned)
        first--;
    for (const struct trap *trap = first; trap < end && trap->has_pc; trap++) {
        char *cause = trap_describe(trap);
        struct last_stack stack = {.role = SONDE_LAST_OF_FAULT, .cpu = cpu};
        stack.note = sonde_format("%s%s", cause, trap->count > 1 ? ", more than once" : "");
        SONDE_APPEND(stack.frames,
                     (struct last_frame){trap->registers.pc, false, !trap->is_from_user});
        SONDE_APPEND(run->last_stacks, stack);
        free(cause);
    }
}

static char *describe(const struct fault_state *state)
{
    char *fault = trap_describe(&state->fault);
    char *origin = state->is_nested ? trap_describe(&state->origin) : NULL;
    char *cause =
        sonde_format("%s%s%s%s", origin ? origin : "", origin ? "; then, in handling that, " : "",
                     fault, state->is_storm ? ", over and over" : "");
    free(fault);
    free(origin);
    return cause;
}

/* What the CPUs and the log have shown. */
struct findings {
    char *fault; /* in words; NULL if no CPU was in one */
    bool is_in_panic;
};

/* A panic that leaves interrupts on can be preempted, and then no CPU's stack shows it. */
static void list_absent_panic(struct run *run, struct backtrace *backtrace)
{
    backtrace->registers = run->traps.dump;
    backtrace->is_user = backtrace->can_run = false;
    backtrace_take(backtrace);
    if (backtrace->unwound.count < 2)
        return;
    struct last_stack stack = {.role = SONDE_LAST_OF_FAULT};
    stack.note = sonde_format("the panic, whose thread then lost its CPU");
    SONDE_APPEND(stack.frames, (struct last_frame){backtrace->frames[1].address, true, true});
    SONDE_APPEND(run->last_stacks, stack);
}

static void examine_all(struct run *run, struct findings *findings)
{
    struct suspect *suspect = new_suspect();
    struct last_stacks *stacks = &run->last_stacks;
    unsigned first = run->traps.has_locked_up ? run->traps.last_cpu : 0;
    unsigned end = run->debuggee.kept_ram ? first + 1 : run->debuggee.cpu_count;
    for (unsigned cpu = first; cpu < end && examine(run, cpu, true, suspect); cpu++) {
        bool is_dead = !findings->fault && suspect->state.is_faulting;
        if (is_dead)
            findings->fault = describe(&suspect->state);
        if (is_in_panic(&suspect->backtrace) && !findings->is_in_panic) {
            findings->is_in_panic = true;
            is_dead |= !findings->fault;
        }
        retrace_panic(&run->traps, suspect);
        struct last_stack stack = stack_of(suspect, cpu);
        SONDE_APPEND(*stacks, stack);
        if (is_dead) {
            memmove(stacks->items + 1, stacks->items, (stacks->count - 1) * sizeof stack);
            stacks->items[0] = stack;
        }
        if (is_dead && suspect->state.is_faulting && suspect->history)
            list_faults(run, suspect->history, cpu);
    }
    if (run->outcome->ending == SONDE_ENDING_PANIC && !findings->is_in_panic &&
        run->traps.has_dump && suspect->backtrace.kind)
        list_absent_panic(run, &suspect->backtrace);
    free_suspect(suspect);
}

/* Without registers, a fault counts if it was the last trap before a bad end. */
static void go_by_log(struct run *run, struct findings *findings)
{
    const struct trap *last = last_fault(&run->traps);
    bool has_panicked = run->outcome->ending == SONDE_ENDING_PANIC;
    if (!last || !(has_panicked || (run->has_exited && run->exit_status > 0)))
        return;
    list_faults(run, traps_of(&run->traps, run->traps.last_cpu), run->traps.last_cpu);
    if (!last->has_pc && has_panicked)
        findings->fault = trap_describe(last);
}

static void revise(struct run *run, const struct findings *findings)
{
    struct outcome *outcome = run->outcome;
    const char *fault = findings->fault;
    int status = outcome->was_cut_short ? outcome->status : STATUS_SONDE_FAILED;
    if (run->traps.has_locked_up) {
        outcome_revise(outcome, SONDE_ENDING_LOCKUP, STATUS_SONDE_FAILED, fault);
    } else if (run->traps.has_triple_fault) {
        outcome_revise(outcome, SONDE_ENDING_TRIPLE_FAULT, STATUS_SONDE_FAILED, fault);
    } else if (outcome->ending == SONDE_ENDING_PANIC ||
               (findings->is_in_panic && outcome->ending != SONDE_ENDING_INTERRUPTED &&
                outcome->ending != SONDE_ENDING_STOPPED)) {
        const char *line = streams_panic_line(&run->streams);
        bool has_both = line && fault;
        char *cause =
            sonde_format("%s%s%s%s%s", line ? "\"" : "", line ? line : "", line ? "\"" : "",
                         has_both ? ", after " : "", fault ? fault : "");
        outcome_revise(outcome, SONDE_ENDING_PANIC, status, cause);
        free(cause);
    } else if (fault) {
        outcome_revise(outcome, SONDE_ENDING_FAULT, status, fault);
    }
}

void post_mortem_take(struct run *run)
{
    struct findings findings = {0};
    run_read_trap_log(run);
    traps_settle(&run->traps);
    if (logged_registers(run, &(const char *){NULL}))
        run->debuggee.kept_ram = &run->ram;
    if (run->debuggee.kept_ram || (run->qmp.socket >= 0 && run_attach_debugger(run, NULL)))
        examine_all(run, &findings);
    if (!findings.fault)
        go_by_log(run, &findings);
    revise(run, &findings);
    free(findings.fault);
    bool has_ended_well = run->outcome->ending == SONDE_ENDING_STOPPED ||
                          (run->outcome->ending == SONDE_ENDING_EXIT && !run->has_exited);
    if (has_ended_well)
        last_stacks_free(&run->last_stacks);
}
