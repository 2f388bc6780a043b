/* Notices when the guest exits, halts, panics or resets. */
#include "machine/foreign/driver.h"

#include "machine/system.h"

enum {
    /* Counted in looks and not in time, so that a busy host does not make a guest seem dead. */
    LOOKS_TO_SETTLE = 500 / POLL_INTERVAL_MS,
};

/* QEMU has exited, was killed, or hangs. */
static void note_lost_monitor(struct run *run)
{
    struct sonde_error error;
    qmp_close(&run->qmp);
    int status = emulator_await_end(&run->emulator, &error);
    streams_drain(&run->streams);
    run->has_exited = status >= 0;
    if (status < 0)
        outcome_check(run->outcome);
    outcome_decide(run->outcome, status < 0 ? STATUS_SONDE_FAILED : status,
                   status == 0 ? NULL : error.message);
}

static bool has_halted(struct run *run)
{
    const struct streams *streams = &run->streams;
    if (!run->qemu.skips_idle_time)
        return false;
    uint64_t count = run_count_instructions(run);
    bool is_still = count == run->instructions && count > 0;
    run->still_looks = is_still ? run->still_looks + 1 : 0;
    run->instructions = count;
    bool may_get_input =
        streams->user_input >= 0 && (streams->is_keyboard || streams->has_passed_input);
    return run->still_looks > 2 * LOOKS_TO_SETTLE && !may_get_input;
}

static void look(struct run *run)
{
    struct qmp_message state;
    struct outcome *outcome = run->outcome;
    if (!qmp_ask(&run->qmp, "query-status", &state, NULL)) {
        note_lost_monitor(run);
        return;
    }
    /* A guest that shuts down just as it is stopped stays merely paused, so the event counts. */
    bool is_off = run->qmp.shutdown.kind;
    streams_drain(&run->streams);
    run->silent_looks =
        run->seen_output_time == run->streams.output_time ? run->silent_looks + 1 : 0;
    run->seen_output_time = run->streams.output_time;
    bool is_silent = run->silent_looks > LOOKS_TO_SETTLE;
    if (!strcmp(state.status, "guest-panicked") ||
        (streams_have_seen_panic(&run->streams) && (is_off || is_silent))) {
        outcome_decide(outcome, STATUS_SONDE_FAILED, "the kernel panicked");
    } else if (strcmp(state.status, "internal-error") == 0) {
        outcome_decide(outcome, STATUS_SONDE_FAILED, "QEMU stopped the guest on an internal error");
    } else if (is_off) {
        run->has_reset = strcmp(run->qmp.shutdown.reason, "guest-reset") == 0;
        run->has_powered_off = !run->has_reset;
        outcome_decide(outcome, 0, NULL);
    } else if (strcmp(state.status, "running") == 0 && has_halted(run)) {
        outcome_decide(outcome, 0, "the kernel has halted");
    }
}

void watch_guest(struct run *run)
{
    if (!qmp_take_events(&run->qmp)) {
        note_lost_monitor(run);
    } else if (run->qmp.shutdown.kind || host_time_ns() >= run->next_look_time) {
        run->next_look_time = host_time_ns() + POLL_INTERVAL_MS * NS_PER_MS;
        look(run);
        launcher_check(&run->launcher, run->outcome);
    }
}
