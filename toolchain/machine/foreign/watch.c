/* Notices when the guest exits, halts, panics, resets or is stuck in a fault. */
#include "machine/foreign/driver.h"

#include "machine/system.h"

enum {
    /* Counted in looks and not in time, so that a busy host does not make a guest seem dead. */
    LOOKS_TO_SETTLE = 500 / POLL_INTERVAL_MS,
    LOOKS_TO_SUSPECT = 200 / POLL_INTERVAL_MS,
    LOOKS_IN_HANDLER = 3000 / POLL_INTERVAL_MS,
};

/* QEMU has exited, was killed, or hangs. */
static void note_lost_monitor(struct run *run)
{
    struct sonde_error error;
    struct outcome *outcome = run->outcome;
    qmp_close(&run->qmp);
    run->exit_status = emulator_await_end(&run->emulator, &error);
    run->has_exited = run->exit_status >= 0;
    streams_drain(&run->streams);
    run_read_trap_log(run);
    if (run->traps.has_locked_up)
        outcome_decide_as(outcome, SONDE_ENDING_LOCKUP, STATUS_SONDE_FAILED, NULL);
    else if (run->has_exited && streams_panic_line(&run->streams))
        outcome_decide_as(outcome, SONDE_ENDING_PANIC, STATUS_SONDE_FAILED, NULL);
    else if (run->has_exited)
        outcome_decide_as(outcome, SONDE_ENDING_EXIT, 0, NULL);
    else if (outcome_check(outcome))
        outcome->say("%s", error.message);
    else
        outcome_fail(outcome, &error);
}

static bool may_get_input(const struct run *run)
{
    const struct streams *streams = &run->streams;
    return streams->user_input >= 0 && (streams->is_keyboard || streams->has_passed_input);
}

static bool has_halted(struct run *run)
{
    struct watch *watch = &run->watch;
    if (!run->qemu.skips_idle_time)
        return false;
    uint64_t count = run_count_instructions(run);
    watch->still_looks = count == watch->instructions && count > 0 ? watch->still_looks + 1 : 0;
    watch->instructions = count;
    return watch->still_looks > 2 * LOOKS_TO_SETTLE && !may_get_input(run);
}

/* Whether the guest is worth stopping: it has had a fault, and since then neither a word nor
 * another fault. One that it is found to have got over is not looked into again. */
static bool is_suspect(struct run *run)
{
    struct watch *watch = &run->watch;
    const struct traps *traps = &run->traps;
    if (watch->distinct_faults != traps->distinct_faults) {
        watch->distinct_faults = traps->distinct_faults;
        watch->fault_looks = watch->inspections = watch->acquittals = 0;
    }
    bool is_repeating = watch->faults != traps->faults;
    watch->faults = traps->faults;
    return ++watch->fault_looks > LOOKS_TO_SUSPECT && watch->silent_looks > LOOKS_TO_SUSPECT &&
           traps->faults > 0 && watch->acquittals < (is_repeating ? REMEMBERED_STATES : 1) &&
           !command_line_has_debugger(&run->emulator);
}

/* Stuck is a CPU that is found twice with the same registers, or for long in one handler. At a
 * breakpoint, a kernel's own debugger may be waiting for a command. */
static bool is_stuck_in_fault(struct run *run)
{
    struct watch *watch = &run->watch;
    struct faulting_cpu cpu;
    if (!is_suspect(run))
        return false;
    run_pause(run);
    run_read_trap_log(run);
    traps_settle(&run->traps);
    if (!post_mortem_find_fault(run, &cpu) ||
        (cpu.is_breakpoint && !cpu.is_storm &&
         (may_get_input(run) || steps_find(&run->steps, run->next_step, STEP_SEND)))) {
        watch->acquittals++;
        return false;
    }
    for (size_t i = 0; i < SONDE_MIN(watch->inspections, REMEMBERED_STATES); i++)
        if (watch->states[i] == cpu.registers && watch->silent_looks > LOOKS_TO_SETTLE / 2)
            return true;
    watch->states[watch->inspections++ % REMEMBERED_STATES] = cpu.registers;
    watch->acquittals += cpu.is_storm || cpu.is_breakpoint;
    return watch->inspections > LOOKS_IN_HANDLER && !run->streams.is_keyboard;
}

static void count_silence(struct run *run)
{
    struct watch *watch = &run->watch;
    streams_drain(&run->streams);
    watch->silent_looks =
        watch->output_time == run->streams.output_time ? watch->silent_looks + 1 : 0;
    watch->output_time = run->streams.output_time;
}

static void look(struct run *run)
{
    struct qmp_message state;
    struct outcome *outcome = run->outcome;
    if (!qmp_ask(&run->qmp, "query-status", &state, NULL)) {
        note_lost_monitor(run);
        return;
    }
    count_silence(run);
    run_read_trap_log(run);
    /* A guest that shuts down just as it is stopped stays merely paused, so the event counts. */
    bool is_off = run->qmp.shutdown.kind;
    bool has_reset = strcmp(run->qmp.shutdown.reason, "guest-reset") == 0;
    bool has_panicked = streams_panic_line(&run->streams);
    run->has_powered_off = is_off && !has_reset;
    if (!strcmp(state.status, "guest-panicked") ||
        (has_panicked && (is_off || run->watch.silent_looks > LOOKS_TO_SETTLE)))
        outcome_decide_as(outcome, SONDE_ENDING_PANIC, STATUS_SONDE_FAILED, NULL);
    else if (strcmp(state.status, "internal-error") == 0)
        outcome_decide(outcome, STATUS_SONDE_FAILED, "QEMU stopped the guest on an internal error");
    else if (is_off)
        outcome_decide_as(outcome, has_reset ? SONDE_ENDING_RESET : SONDE_ENDING_EXIT, 0, NULL);
    else if (strcmp(state.status, "running") == 0 && has_halted(run))
        outcome_decide_as(outcome, SONDE_ENDING_HALT, 0, NULL);
    else if (!has_panicked && is_stuck_in_fault(run))
        outcome_decide_as(outcome, SONDE_ENDING_FAULT, STATUS_SONDE_FAILED, NULL);
}

void watch_guest(struct run *run)
{
    if (!qmp_take_events(&run->qmp)) {
        note_lost_monitor(run);
    } else if (run->qmp.shutdown.kind || host_time_ns() >= run->watch.next_look_time) {
        run->watch.next_look_time = host_time_ns() + POLL_INTERVAL_MS * NS_PER_MS;
        look(run);
        launcher_check(&run->launcher, run->outcome);
    }
}
