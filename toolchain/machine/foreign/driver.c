/* Drives the guest's console by the steps, and then hands it to the user. */
#include "machine/foreign/driver.h"

#include "machine/system.h"

#include <unistd.h>

enum {
    /* A guest that runs on for this long after a text has not simply gone back to its prompt. */
    SETTLING_INSTRUCTIONS = 20000,
    /* A timer that the guest ignores keeps QEMU busy, so stillness for this long counts too. */
    STILLNESS_MS = 30,
    SETTLING_POLL_NS = 50000,
    /* A driver empties the serial port as it starts, so piped input waits for a pause in the
     * output: a short one after a prompt, and otherwise a long one. */
    PROMPT_PAUSE_MS = 200,
    OTHER_PAUSE_MS = 1500,
};

/* Waits until the guest sleeps with nothing to wake it. What is done to it then comes at the same
 * instruction in every run. False for a guest that polls, ticks or works. */
static bool settle(struct run *run)
{
    if (!run->qemu.skips_idle_time || !run->is_running || run->is_stepped)
        return false;
    uint64_t first = run_count_instructions(run), last = first, last_time = host_time_ns();
    while (last - first < SETTLING_INSTRUCTIONS && !run->qmp.shutdown.kind) {
        host_sleep_ns(SETTLING_POLL_NS);
        bool is_asleep = host_is_asleep(run->emulator.pid) ||
                         host_time_ns() - last_time > STILLNESS_MS * NS_PER_MS;
        streams_drain(&run->streams);
        uint64_t count = run_count_instructions(run);
        if (count == last && is_asleep)
            return count > 0;
        if (count != last)
            last_time = host_time_ns();
        last = count;
    }
    return false;
}

static void send_line(struct run *run, const char *line)
{
    char *keys = sonde_format("%s\r", line);
    const char *next = keys;
    if (run->qemu.skips_idle_time && run->sleeps)
        run_resume(run);
    for (; *next && run->sleeps && settle(run); next++)
        streams_type(&run->streams, next, 1);
    streams_type(&run->streams, next, strlen(next));
    free(keys);
}

bool driver_take_steps(struct run *run)
{
    while (run->next_step < run->steps.count && !run->outcome->is_decided) {
        const struct step *step = &run->steps.items[run->next_step];
        if (step->kind == STEP_EXPECT && !steps_match(step->text, &run->streams.heard))
            return false;
        /* A line that nothing has waited for is like piped input. */
        if (step->kind == STEP_SEND && !run->has_met_text && !driver_is_guest_ready(run))
            return false;
        run->next_step++;
        if (step->kind == STEP_SEND) {
            send_line(run, step->text);
        } else if (step->kind == STEP_START) {
            run_pause(run);
            return true;
        } else {
            /* One that polled at its last prompt is stopped as soon as can be. */
            bool is_hopeless =
                run->has_met_text && !run->sleeps && run->next_step == run->steps.count;
            run->sleeps = !is_hopeless && settle(run);
            run->has_met_text = true;
            if (run->next_step == run->steps.count)
                outcome_revise(run->outcome, SONDE_ENDING_EXPECTED, 0, NULL);
        }
    }
    run->streams.heard.count = 0;
    return false;
}

bool driver_is_guest_ready(const struct run *run)
{
    const struct streams *streams = &run->streams;
    uint64_t pause_ms = streams->is_at_prompt ? PROMPT_PAUSE_MS : OTHER_PAUSE_MS;
    return run->watch.output_time == streams->output_time &&
           (run->watch.silent_looks * POLL_INTERVAL_MS >= pause_ms || run->watch.still_looks > 1);
}

void driver_offer_input(struct run *run)
{
    struct streams *streams = &run->streams;
    if (streams->passes_input || run->next_step < run->steps.count || run->outcome->is_decided ||
        !command_line_reads_input(&run->emulator))
        return;
    if (!isatty(streams->user_input) && !run->has_met_text && !driver_is_guest_ready(run))
        return;
    streams_pass_input(streams, command_line_multiplexes(&run->emulator));
    if (streams->is_keyboard)
        run->outcome->say("the keyboard is the guest's; %s ends the run",
                          streams_ending_keys(streams));
}

void driver_hear_last_words(struct run *run)
{
    for (const struct step *step; run->next_step < run->steps.count &&
                                  (step = &run->steps.items[run->next_step])->kind == STEP_EXPECT &&
                                  steps_match(step->text, &run->streams.heard);)
        if (++run->next_step == run->steps.count)
            outcome_revise(run->outcome, SONDE_ENDING_EXPECTED, 0, NULL);
}

bool run_awaits_text(const struct run *run)
{
    return steps_find(&run->steps, run->next_step, STEP_EXPECT);
}

void driver_conclude(struct run *run)
{
    struct outcome *outcome = run->outcome;
    if (!run_awaits_text(run))
        return;
    char *cause = sonde_format("--expect '%s' was never met",
                               steps_find(&run->steps, run->next_step, STEP_EXPECT)->text);
    outcome->say("%s", cause);
    if (!outcome->was_cut_short && outcome->status != STATUS_SONDE_FAILED)
        outcome_revise(outcome, SONDE_ENDING_FAILURE, STATUS_SONDE_FAILED, cause);
    free(cause);
}
