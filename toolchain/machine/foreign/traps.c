/* Reads the lines that QEMU logs as x86, RISC-V and Arm CPUs take traps. */
#include "machine/foreign/traps.h"

#include "base/text.h"
#include "machine/foreign/cpu_dump.h"

enum {
    LONGEST_LINE = 4096,
    X86_BREAKPOINT = 3,
    X86_DEBUG = 1,
    X86_USER = 3,
    RISCV_BREAKPOINT = 3,
    RISCV_FIRST_ECALL = 8,
    RISCV_LAST_ECALL = 11,
    RISCV_SEMIHOSTING = 16,
    RISCV_NEWER_SEMIHOSTING = 63,
    LONGEST_INSTRUCTION = 4,
};

/* The number that follows `label` in the line. */
static bool number_after(const char *line, const char *label, int base, uint64_t *number)
{
    const char *found = strstr(line, label);
    char *end = NULL;
    if (found)
        *number = strtoull(found + strlen(label), &end, base);
    return found && end > found + strlen(label);
}

static bool hex_after(const char *line, const char *label, uint64_t *number)
{
    return number_after(line, label, 16, number);
}

static void keep(struct trap_history *history, const struct trap *trap)
{
    if (history->count == KEPT_TRAPS)
        memmove(history->items, history->items + 1, --history->count * sizeof *trap);
    history->items[history->count++] = *trap;
}

static bool is_repeat(const struct trap *one, const struct trap *other)
{
    return one->number == other->number && one->registers.pc == other->registers.pc &&
           one->address == other->address && one->syndrome == other->syndrome;
}

/* A handler that pushes as it faults does so at a new address each time. */
static bool is_recursion(const struct trap *one, const struct trap *other)
{
    return one->has_pc && one->number == other->number &&
           one->registers.pc == other->registers.pc && other->serial == one->last_serial + 1 &&
           other->address < one->address;
}

void traps_settle(struct traps *traps)
{
    if (!traps->is_pending)
        return;
    struct trap_history *history = SONDE_AT(traps->cpus, traps->pending_cpu);
    struct trap *trap = &traps->pending,
                *last = history->items + history->count - (history->count > 0);
    traps->is_pending = false;
    traps->last_cpu = traps->pending_cpu;
    trap->serial = trap->last_serial = ++history->serial;
    trap->count = 1;
    traps->faults += trap->kind != TRAP_ORDINARY;
    if (trap->kind == TRAP_ORDINARY) {
        history->last_ordinary = *trap;
    } else if (history->count > 0 && (is_repeat(last, trap) || is_recursion(last, trap))) {
        last->count++;
        last->last_serial = trap->serial;
        last->has_returned = false;
    } else {
        if (history->last_ordinary.count && history->last_ordinary.serial + 1 == trap->serial)
            keep(history, &history->last_ordinary);
        keep(history, trap);
        traps->distinct_faults++;
    }
}

static struct trap *begin(struct traps *traps, enum trap_family family, uint64_t cpu)
{
    traps_settle(traps);
    traps->is_pending = true;
    traps->pending_cpu = cpu % MOST_TRAPPING_CPUS;
    traps->pending = (struct trap){.family = family};
    return &traps->pending;
}

/* 0: v=0e e=0002 i=0 cpl=0 IP=0008:00100674 pc=00100674 SP=0010:001080b0 CR2=4000bad0 */
static void read_x86_trap(struct traps *traps, const char *line)
{
    struct trap *trap = begin(traps, TRAP_X86, 0);
    uint64_t is_software = 0, privilege = 0;
    hex_after(line, " v=", &trap->number);
    hex_after(line, " e=", &trap->syndrome);
    hex_after(line, " i=", &is_software);
    hex_after(line, " cpl=", &privilege);
    hex_after(line, " IP=", &trap->selector);
    trap->has_pc = hex_after(line, " pc=", &trap->registers.pc);
    trap->has_address = hex_after(line, " CR2=", &trap->address);
    trap->is_from_user = privilege == X86_USER;
    trap->is_interrupt = !traps->expects_exception && !is_software;
    if (traps->expects_exception && trap->number != X86_DEBUG)
        trap->kind = TRAP_FAULT;
    else if (is_software && trap->number == X86_BREAKPOINT)
        trap->kind = TRAP_BREAKPOINT;
    traps->expects_exception = false;
}

/* riscv_cpu_do_interrupt: hart:0, async:0, cause:0007, epc:0x80000674, tval:0xbad0, desc=... */
static void read_riscv_trap(struct traps *traps, const char *line)
{
    uint64_t hart = 0, is_interrupt = 0;
    number_after(line, "hart:", 10, &hart);
    struct trap *trap = begin(traps, TRAP_RISCV, hart);
    hex_after(line, "async:", &is_interrupt);
    hex_after(line, "cause:", &trap->number);
    trap->has_pc = hex_after(line, "epc:", &trap->registers.pc);
    trap->has_address = hex_after(line, "tval:", &trap->address);
    trap->is_interrupt = is_interrupt;
    bool is_call = (trap->number >= RISCV_FIRST_ECALL && trap->number <= RISCV_LAST_ECALL) ||
                   trap->number == RISCV_SEMIHOSTING || trap->number == RISCV_NEWER_SEMIHOSTING;
    if (!is_interrupt && !is_call)
        trap->kind = trap->number == RISCV_BREAKPOINT ? TRAP_BREAKPOINT : TRAP_FAULT;
    traps_settle(traps);
}

/* Taking exception 4 [Data Abort] on CPU 0 */
static void read_arm_trap(struct traps *traps, const char *line)
{
    uint64_t cpu = 0;
    number_after(line, "on CPU ", 10, &cpu);
    struct trap *trap = begin(traps, TRAP_ARM, cpu);
    number_after(line, "exception ", 10, &trap->number);
    trap->is_interrupt = strstr(line, "IRQ]") || strstr(line, "FIQ]");
    if (strstr(line, "[Breakpoint"))
        trap->kind = TRAP_BREAKPOINT;
    else if (strstr(line, "Abort]") || strstr(line, "Fault]") || strstr(line, "[Undefined"))
        trap->kind = TRAP_FAULT;
}

static void read_arm_detail(struct traps *traps, const char *line)
{
    struct trap *trap = &traps->pending;
    const char *status = strstr(line, "FSR.");
    if (status) {
        /* What goes wrong while the CPU enters a handler is a fault too. */
        trap->kind = TRAP_FAULT;
        trap->syndrome |= trap_status_bit(status + strlen("FSR."));
    }
    trap->has_address |= hex_after(line, "FAR ", &trap->address) ||
                         hex_after(line, "fault address ", &trap->address);
    trap->is_from_user |= sonde_starts_with(line, "...from EL0");
    if (hex_after(line, "ELR ", &trap->registers.pc)) {
        trap->family = TRAP_AARCH64;
        trap->has_pc = true;
        trap->syndrome = traps->last_syndrome;
    }
    if (sonde_starts_with(line, "...with ESR"))
        hex_after(line, "/", &traps->last_syndrome);
    if (hex_after(line, " PC ", &trap->handler) || strstr(line, "FSR 0x"))
        traps_settle(traps);
}

/* Exception return from AArch64 EL1 to AArch64 EL1 PC 0x40200108 */
static void read_arm_return(struct traps *traps, const char *line)
{
    uint64_t pc = 0;
    traps_settle(traps);
    hex_after(line, " PC ", &pc);
    for (size_t cpu = 0; cpu < traps->cpus.count; cpu++) {
        struct trap_history *history = &traps->cpus.items[cpu];
        for (struct trap *trap = history->items; trap < history->items + history->count; trap++)
            trap->has_returned |= pc - trap->registers.pc <= LONGEST_INSTRUCTION ||
                                  (cpu == traps->last_cpu && trap->last_serial == history->serial);
    }
}

static void read_line(struct traps *traps, const char *line)
{
    bool is_x86 = traps->is_pending && traps->pending.family == TRAP_X86;
    if (traps->has_triple_fault) {
        /* The CPU runs on until QEMU has stopped it, but to no purpose. */
    } else if (sonde_starts_with(line, "riscv_cpu_do_interrupt:")) {
        read_riscv_trap(traps, line);
    } else if (sonde_starts_with(line, "Taking exception ")) {
        read_arm_trap(traps, line);
    } else if (sonde_starts_with(line, "...") && traps->is_pending) {
        read_arm_detail(traps, line);
    } else if (sonde_starts_with(line, "Exception return from")) {
        read_arm_return(traps, line);
    } else if (sonde_starts_with(line, "qemu: fatal: Lockup")) {
        traps_settle(traps);
        traps->has_locked_up = true;
    } else if (sonde_starts_with(line, "check_exception ")) {
        traps_settle(traps);
        traps->expects_exception = true;
        traps->has_triple_fault = sonde_starts_with(line, "check_exception old: 0x8 ");
    } else if (sonde_starts_with(line + strspn(line, " 0123456789"), ": v=")) {
        read_x86_trap(traps, line);
    } else if (is_x86 && sonde_starts_with(line + 1, "IP=")) {
        traps_settle(traps);
    } else if (is_x86 && traps->pending.kind != TRAP_ORDINARY) {
        cpu_dump_read_line(&traps->pending.registers, line);
    } else if (!is_x86) {
        traps->has_dump |= cpu_dump_read_line(&traps->dump, line);
    }
}

void traps_read(struct traps *traps, struct sonde_bytes log)
{
    struct sonde_buffer *line = &traps->line;
    while (log.at < log.end) {
        const uint8_t *end = memchr(log.at, '\n', sonde_bytes_left(&log));
        size_t size = (end ? end : log.end) - log.at;
        sonde_buffer_append(line, log.at, SONDE_MIN(size, LONGEST_LINE - line->count));
        log.at += size + (end != NULL);
        if (end && line->count > 0)
            read_line(traps, sonde_buffer_text(line));
        line->count = end ? 0 : line->count;
    }
}

const struct trap_history *traps_of(const struct traps *traps, unsigned cpu)
{
    return cpu < traps->cpus.count && traps->cpus.items[cpu].count > 0 ? &traps->cpus.items[cpu]
                                                                       : NULL;
}

void traps_free(struct traps *traps)
{
    free(traps->cpus.items);
    sonde_buffer_free(&traps->line);
}
