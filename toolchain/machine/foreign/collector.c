/* Takes a port's chunks out of the guest's log and memory. */
#include "machine/foreign/collector.h"

static void collect(struct run *run, struct capture *capture)
{
    struct sonde_error error;
    capture_log(capture, run->streams.frames.items, run->streams.frames.count);
    if (run->ram.file >= 0 ? !ram_search(&run->ram, capture, &error)
                           : run->qmp.socket >= 0 && !qmp_search_memory(&run->qmp, capture, &error))
        run->outcome->say("warning: cannot search the guest's memory: %s", error.message);
    if (capture->has_failed) {
        outcome_fail(run->outcome, &capture->failure);
        run->outcome->status = STATUS_SONDE_FAILED;
    }
}

void collector_run(struct run *run, struct capture *capture)
{
    capture->counts_instructions = run->qemu.repeats && run->qemu.icount_shift == 0;
    capture->uses_wall_clock = !capture->counts_instructions;
    if (!run_start(run))
        return;
    while (run_advance(run) != RUN_ENDED)
        run_show_progress(run, "running", "");
    collect(run, capture);
    /* Some boards can end only by a reset. One in the middle of a recording is a crash. */
    if (run->has_reset && !run->has_met_last_text && !capture->has_stopped) {
        run->outcome->say("the machine reset (a triple fault?)");
        run->outcome->status = STATUS_SONDE_FAILED;
    }
}
