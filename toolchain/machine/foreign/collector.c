/* Takes a port's chunks out of the guest's log and memory. */
#include "machine/foreign/collector.h"

#include "machine/board/target.h"

/* QEMU cannot dump a board whose RAM only its CPU sees, such as the micro:bit. */
static bool search_through_qemu(struct run *run, struct capture *capture, struct sonde_error *error)
{
    const struct sonde_elf *kernel =
        run->binaries.files.count ? run->binaries.files.items->elf : NULL;
    return run->qmp.socket < 0 || qmp_search_memory(&run->qmp, capture, error) ||
           (kernel && run_attach_debugger(run, NULL) &&
            target_search_data(&run->debuggee.gdb, kernel, capture));
}

/* Of several recordings, the last is the one that is read. After a crash that is to be one that
 * was still on in memory, and otherwise one that the guest has printed. */
static bool collect(struct run *run, struct capture *capture, struct sonde_error *error)
{
    const struct sonde_buffer *log = &run->streams.frames;
    bool has_died = run->outcome->ending >= SONDE_ENDING_TIMEOUT;
    if (has_died)
        capture_log(capture, log->items, log->count);
    bool is_searched = ram_is_readable(&run->ram) ? ram_search(&run->ram, capture, error)
                                                  : search_through_qemu(run, capture, error);
    if (!has_died)
        capture_log(capture, log->items, log->count);
    return is_searched;
}

/* The first tick after all that the port has recorded so far; 0 if that is nothing. */
static uint64_t time_of_start(struct run *run)
{
    struct capture so_far;
    uint64_t ticks = 0;
    streams_drain(&run->streams);
    struct sonde_profile *profile = capture_open(&so_far, NULL, NULL) && collect(run, &so_far, NULL)
                                        ? capture_read(&so_far, NULL, NULL)
                                        : NULL;
    if (profile) {
        uint64_t end_ns = sonde_profile_facts(profile)->end_ns;
        ticks = SONDE_MAX(sonde_profile_ns_to_ticks(profile, end_ns) + 1,
                          sonde_profile_ns_to_ticks(profile, end_ns + 1));
        ticks += sonde_profile_ticks_to_ns(profile, ticks) <= end_ns;
    }
    sonde_profile_close(profile);
    capture_close(&so_far);
    return ticks;
}

void collector_run(struct run *run, struct capture *capture)
{
    struct sonde_error error;
    struct outcome *outcome = run->outcome;
    capture->counts_instructions = run->qemu.repeats && run->qemu.icount_shift == 0;
    capture->uses_wall_clock = !capture->counts_instructions;
    if (!run_start(run))
        return;
    for (enum run_event event; (event = run_advance(run)) != RUN_ENDED;) {
        if (event == RUN_AT_START)
            capture->start_time = time_of_start(run);
        run_show_progress(run, "running", "");
    }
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
