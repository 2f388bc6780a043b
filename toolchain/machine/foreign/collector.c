/* Takes a port's chunks out of the guest's log and memory. */
#include "machine/foreign/collector.h"

static bool collect(struct run *run, struct capture *capture, struct sonde_error *error)
{
    capture_log(capture, run->streams.frames.items, run->streams.frames.count);
    return ram_is_readable(&run->ram)
               ? ram_search(&run->ram, capture, error)
               : run->qmp.socket < 0 || qmp_search_memory(&run->qmp, capture, error);
}

void collector_run(struct run *run, struct capture *capture)
{
    struct sonde_error error;
    struct outcome *outcome = run->outcome;
    capture->counts_instructions = run->qemu.repeats && run->qemu.icount_shift == 0;
    capture->uses_wall_clock = !capture->counts_instructions;
    if (!run_start(run))
        return;
    while (run_advance(run) != RUN_ENDED)
        run_show_progress(run, "running", "");
    if (!collect(run, capture, &error))
        outcome->say("warning: cannot search the guest's memory: %s", error.message);
    if (capture->has_failed) {
        outcome->say("%s", capture->failure.message);
        outcome_revise(outcome, SONDE_ENDING_FAILURE, STATUS_SONDE_FAILED,
                       capture->failure.message);
    }
    /* Some boards can end only by a reset, and a PC by a triple fault. One in the middle of a
     * recording is a crash. */
    bool has_reset = outcome->ending == SONDE_ENDING_RESET;
    if (has_reset && !capture->has_stopped)
        outcome->status = STATUS_SONDE_FAILED;
    if (outcome->ending == SONDE_ENDING_TRIPLE_FAULT && capture->has_stopped &&
        !run_awaits_text(run))
        outcome_revise(outcome, SONDE_ENDING_RESET, 0, NULL);
}
