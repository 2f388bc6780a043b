/* Decides why a run ends. */
#include "machine/outcome.h"

#include "machine/system.h"
#include "machine/terminal.h"

#include <errno.h>
#include <signal.h>
#include <stdio.h>

void outcome_begin(struct outcome *outcome)
{
    host_note_signals();
    outcome->start_time = host_time_ns();
    outcome->deadline = outcome->timeout_ns ? outcome->start_time + outcome->timeout_ns : 0;
}

void outcome_revise(struct outcome *outcome, enum sonde_ending ending, int status,
                    const char *cause)
{
    terminal_clear_progress();
    outcome->is_decided = true;
    outcome->ending = ending;
    outcome->status = status;
    snprintf(outcome->cause, sizeof outcome->cause, "%.255s", cause ? cause : "");
}

void outcome_decide_as(struct outcome *outcome, enum sonde_ending ending, int status,
                       const char *cause)
{
    if (!outcome->is_decided)
        outcome_revise(outcome, ending, status, cause);
}

void outcome_decide(struct outcome *outcome, int status, const char *message)
{
    terminal_clear_progress();
    if (message)
        outcome->say("%s", message);
    outcome_decide_as(outcome,
                      status == STATUS_SONDE_FAILED ? SONDE_ENDING_FAILURE : SONDE_ENDING_EXIT,
                      status, message);
}

void outcome_fail(struct outcome *outcome, const struct sonde_error *error)
{
    outcome_decide(outcome, STATUS_SONDE_FAILED, error->message);
}

bool outcome_check(struct outcome *outcome)
{
    if (outcome->is_decided)
        return true;
    if (host_signal()) {
        outcome_decide_as(outcome, SONDE_ENDING_INTERRUPTED, STATUS_SIGNALLED + host_signal(),
                          NULL);
        outcome->say("interrupted");
    } else if (outcome->deadline && host_time_ns() > outcome->deadline) {
        outcome_decide_as(outcome, SONDE_ENDING_TIMEOUT, STATUS_TIMED_OUT, NULL);
        outcome->say("timed out after %g s", (double)outcome->timeout_ns / NS_PER_SECOND);
    }
    outcome->was_cut_short = outcome->is_decided;
    return outcome->is_decided;
}

bool outcome_forward(struct outcome *outcome, int descriptor, const void *bytes, size_t size)
{
    struct sonde_error error;
    if (terminal_forward(descriptor, bytes, size, outcome->deadline))
        return true;
    if (errno == ETIMEDOUT) {
        outcome_check(outcome);
    } else if (errno == EPIPE) {
        outcome_decide_as(outcome, SONDE_ENDING_INTERRUPTED, STATUS_SIGNALLED + SIGPIPE, NULL);
    } else {
        sonde_fail_errno(&error, "cannot pass on the guest's output");
        outcome_fail(outcome, &error);
    }
    return false;
}

double outcome_seconds(const struct outcome *outcome)
{
    return (double)(host_time_ns() - outcome->start_time) / NS_PER_SECOND;
}

void outcome_end(void)
{
    terminal_restore();
    host_restore_signals();
}
