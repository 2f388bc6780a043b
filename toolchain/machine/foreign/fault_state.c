/* The log says which faults there were; each CPU's registers say whether it has got over them. */
#include "machine/foreign/fault_state.h"

#include <stdio.h>

enum {
    STORM_COUNT = 100,
    X86_SEARCHED_STACK = 4096,
    X86_LARGEST_FRAME = 64,
    X86_LARGEST_STACK = 1 << 28,
    RISCV_PREVIOUS_MACHINE = 3 << 11,
    RISCV_PREVIOUS_SUPERVISOR = 1 << 8,
    RISCV_FIRST_ECALL = 8,
    RISCV_LAST_ECALL = 11,
    RISCV_BREAKPOINT = 3,
    RISCV_CAUSES = 64,
    AARCH64_VECTORS_SIZE = 0x800,
    AARCH64_VECTOR_SIZE = 0x80,
    AARCH64_SYSTEM_CALL = 0x15,
    AARCH64_CLASS_SHIFT = 26,
    ARM_MODE = 0x1f,
    ARM_ABORT_MODE = 0x17,
    ARM_UNDEFINED_MODE = 0x1b,
    CORTEX_EXCEPTION = 0x1ff,
    CORTEX_HARD_FAULT = 3,
    CORTEX_SECURE_FAULT = 7,
    CORTEX_HAS_MMFAR = 1 << 7,
    CORTEX_HAS_BFAR = 1 << 15,
};

#define CORTEX_CFSR 0xe000ed28
#define CORTEX_MMFAR 0xe000ed34
#define CORTEX_BFAR 0xe000ed38

size_t find_interrupted(const struct sonde_unwound *unwound, size_t first, uint64_t pc)
{
    while (first < unwound->count &&
           (unwound->frames[first].is_return || unwound->frames[first].address != pc))
        first++;
    return SONDE_MIN(first, unwound->count);
}

/* Its name has one letter or digit that says the level of privilege. */
static uint64_t level_register(const struct backtrace *cpu, const char *format, char level)
{
    char name[sizeof "VBAR_EL1"];
    uint64_t value;
    snprintf(name, sizeof name, "%s", format);
    *strchr(name, '?') = level;
    return debuggee_read_register(cpu->debuggee, name, &value) ? value : 0;
}

/* Whether the words that x86 pushed for the trap lie in that range. */
static bool holds_x86_frame(const struct backtrace *cpu, uint64_t start, size_t size,
                            const struct trap *trap)
{
    unsigned word_size = cpu->kind->word_size;
    struct sonde_buffer stack = {0};
    debuggee_read_memory(cpu->debuggee, start - start % word_size, size, &stack);
    struct sonde_bytes words = sonde_bytes_of(stack.items, stack.count);
    bool is_found = false;
    for (uint64_t before = 0, word; !is_found && !words.failed; before = word) {
        word = sonde_bytes_integer(&words, word_size);
        is_found = before == trap->registers.pc && (uint16_t)word == trap->selector;
    }
    sonde_buffer_free(&stack);
    return is_found;
}

static bool is_within_x86_trap(const struct backtrace *cpu, const struct registers *now,
                               const struct trap *trap)
{
    uint64_t top = now->values[cpu->kind->stack_pointer];
    uint64_t then = trap->registers.values[cpu->kind->stack_pointer];
    return trap->kind != TRAP_ORDINARY &&
           (holds_x86_frame(cpu, top, X86_SEARCHED_STACK, trap) ||
            (top < then && then - top < X86_LARGEST_STACK &&
             holds_x86_frame(cpu, then - X86_LARGEST_FRAME, X86_LARGEST_FRAME, trap)));
}

static void examine_x86(const struct backtrace *cpu, const struct traps *traps,
                        const struct trap_history *history, struct fault_state *state)
{
    const struct trap *last = &history->items[history->count - 1], *origin = last;
    state->is_faulting = (cpu->registers.pc == last->registers.pc &&
                          (traps->has_triple_fault || last->count >= STORM_COUNT)) ||
                         is_within_x86_trap(cpu, &cpu->registers, last);
    for (const struct trap *trap = last; state->is_faulting && trap-- > history->items;)
        if ((trap->registers.pc == origin->registers.pc &&
             trap->last_serial + 1 == origin->serial) ||
            is_within_x86_trap(cpu, &origin->registers, trap))
            origin = trap;
    state->fault = *last;
    state->origin = *origin;
    state->is_nested = origin != last;
}

static bool is_riscv_vector(const struct backtrace *cpu, uint64_t pc)
{
    return pc == (level_register(cpu, "?tvec", 'm') & ~UINT64_C(3)) ||
           pc == (level_register(cpu, "?tvec", 's') & ~UINT64_C(3));
}

/* A return from a trap sets the previous level to the user's. */
static bool read_riscv_fault(const struct backtrace *cpu, char level, struct trap *trap)
{
    uint64_t previous = level == 'm' ? RISCV_PREVIOUS_MACHINE : RISCV_PREVIOUS_SUPERVISOR;
    uint64_t cause = level_register(cpu, "?cause", level);
    *trap = (struct trap){.family = TRAP_RISCV,
                          .kind = cause == RISCV_BREAKPOINT ? TRAP_BREAKPOINT : TRAP_FAULT,
                          .number = cause,
                          .address = level_register(cpu, "?tval", level),
                          .registers.pc = level_register(cpu, "?epc", level),
                          .has_pc = true,
                          .has_address = true};
    return level_register(cpu, "?status", level) & previous && cause > 0 && cause < RISCV_CAUSES &&
           (cause < RISCV_FIRST_ECALL || cause > RISCV_LAST_ECALL);
}

static char aarch64_level(const struct backtrace *cpu)
{
    uint64_t status = 0;
    debuggee_read_register(cpu->debuggee, "cpsr", &status);
    return (char)('0' + (status >> 2 & 3));
}

static bool is_aarch64_vector(const struct backtrace *cpu, uint64_t pc)
{
    uint64_t base = level_register(cpu, "VBAR_EL?", aarch64_level(cpu));
    return pc - base < AARCH64_VECTORS_SIZE && pc % AARCH64_VECTOR_SIZE == 0;
}

static bool read_aarch64_fault(const struct backtrace *cpu, const struct trap *logged,
                               struct trap *trap)
{
    char level = aarch64_level(cpu);
    *trap = (struct trap){.family = TRAP_AARCH64,
                          .kind = TRAP_FAULT,
                          .syndrome = level_register(cpu, "ESR_EL?", level),
                          .address = level_register(cpu, "FAR_EL?", level),
                          .registers.pc = level_register(cpu, "ELR_EL?", level),
                          .has_pc = true};
    if (logged)
        return !logged->has_returned && logged->registers.pc == trap->registers.pc;
    return trap->syndrome && trap->syndrome >> AARCH64_CLASS_SHIFT != AARCH64_SYSTEM_CALL &&
           (is_aarch64_vector(cpu, cpu->registers.pc) ||
            find_interrupted(&cpu->unwound, 1, trap->registers.pc) < cpu->unwound.count);
}

/* RISC-V and aarch64 keep a trap's pc in a register, which the next trap overwrites. */
static void examine_by_registers(const struct backtrace *cpu, const struct trap_history *history,
                                 bool is_riscv, struct fault_state *state)
{
    bool (*is_vector)(const struct backtrace *, uint64_t) =
        is_riscv ? is_riscv_vector : is_aarch64_vector;
    const struct trap *last = history ? &history->items[history->count - 1] : NULL;
    struct trap *fault = &state->fault;
    if (is_riscv) {
        for (const char *level = "sm"; *level && !state->is_faulting; level++)
            state->is_faulting = read_riscv_fault(cpu, *level, fault) &&
                                 (!last || last->registers.pc == fault->registers.pc);
    } else {
        state->is_faulting = read_aarch64_fault(cpu, last, fault);
    }
    if (last)
        *fault = *last;
    uint64_t pc = fault->registers.pc;
    state->has_fault_registers = cpu->registers.pc == pc || is_vector(cpu, cpu->registers.pc);
    if (!last || last == history->items || last[-1].last_serial + 1 != last->serial ||
        last[-1].has_returned)
        return;

    /* A handler's own frames lead back to a trap, and not to where a thread begins. */
    const struct sonde_unwound *unwound = &cpu->unwound;
    size_t at = find_interrupted(unwound, 1, pc);
    bool is_in_handler = at < unwound->count &&
                         find_interrupted(unwound, at + 1, last[-1].registers.pc) < unwound->count;
    for (size_t outer = at + 1; outer < unwound->count; outer++)
        is_in_handler |= unwound->frames[outer].address == unwound->frames[at - 1].address;
    state->origin = last[-1];
    state->is_nested =
        is_vector(cpu, pc) || ((is_in_handler || !is_riscv) && last[-1].kind != TRAP_ORDINARY);
    state->has_origin_registers = state->has_fault_registers && is_vector(cpu, pc);
}

static void read_cortex_status(const struct backtrace *cpu, struct trap *fault)
{
    uint64_t status;
    if (!debuggee_read_word(cpu->debuggee, CORTEX_CFSR, 4, &status) || !status)
        return;
    fault->syndrome = status;
    fault->has_address =
        status & (CORTEX_HAS_MMFAR | CORTEX_HAS_BFAR) &&
        debuggee_read_word(cpu->debuggee, status & CORTEX_HAS_MMFAR ? CORTEX_MMFAR : CORTEX_BFAR, 4,
                           &fault->address);
}

/* The log gives no pc here, and the backtrace does. */
static void examine_arm(const struct backtrace *cpu, const struct traps *traps,
                        const struct trap_history *history, struct fault_state *state)
{
    const struct trap *last = history ? &history->items[history->count - 1] : NULL;
    uint64_t status;
    state->fault = last ? *last : (struct trap){.family = TRAP_ARM, .kind = TRAP_FAULT};
    if (traps->has_locked_up) {
        state->is_faulting = true;
        state->is_nested = last && last > history->items && last[-1].kind != TRAP_ORDINARY;
        state->origin = state->is_nested ? last[-1] : state->fault;
    } else if (debuggee_read_register(cpu->debuggee, "xpsr", &status)) {
        status &= CORTEX_EXCEPTION;
        state->is_faulting = status >= CORTEX_HARD_FAULT && status <= CORTEX_SECURE_FAULT;
        if (!last)
            read_cortex_status(cpu, &state->fault);
    } else if (debuggee_read_register(cpu->debuggee, "cpsr", &status)) {
        status &= ARM_MODE;
        state->is_faulting = status == ARM_ABORT_MODE || status == ARM_UNDEFINED_MODE;
    }
}

struct fault_state fault_state_of(const struct backtrace *backtrace, const struct traps *traps,
                                  const struct trap_history *history)
{
    const struct sonde_cpu *kind = backtrace->kind;
    bool is_riscv = kind == &sonde_cpu_riscv64 || kind == &sonde_cpu_riscv32;
    struct fault_state state = {0};
    if (kind == &sonde_cpu_arm)
        examine_arm(backtrace, traps, history, &state);
    else if (is_riscv || kind == &sonde_cpu_aarch64)
        examine_by_registers(backtrace, history, is_riscv, &state);
    else if (history)
        examine_x86(backtrace, traps, history, &state);
    /* In a storm it may be caught just between a return and the next fault. */
    state.is_storm = history && state.fault.count >= STORM_COUNT &&
                     history->serial - state.fault.last_serial < STORM_COUNT / 10 &&
                     (state.is_faulting || backtrace->registers.pc == state.fault.registers.pc);
    state.is_faulting = (state.is_faulting || state.is_storm) &&
                        (!state.fault.is_from_user || traps->has_triple_fault || state.is_storm);
    state.is_nested &= state.is_faulting;
    return state;
}
