/* How a run ended, as an exit status and as lines for the user. */
#ifndef MACHINE_OUTCOME_H
#define MACHINE_OUTCOME_H

#include "base/error.h"

enum {
    STATUS_TIMED_OUT = 124,
    STATUS_SONDE_FAILED = 125,
    STATUS_SIGNALLED = 128,
};

struct outcome {
    void (*say)(const char *format, ...) SONDE_PRINTF(1, 2);
    uint64_t timeout_ns; /* 0 for none */

    uint64_t start_time, deadline; /* by host_time_ns */
    bool is_decided;
    bool was_cut_short; /* by a signal or the timeout */
    int status;
    enum sonde_ending ending;
    char cause[256]; /* a phrase; may be empty */
};

/* Starts the clock, and from here on turns signals into an outcome. */
void outcome_begin(struct outcome *outcome);
/* The first status holds. `message` may be NULL. */
void outcome_decide(struct outcome *outcome, int status, const char *message);
/* The same without a word, for an ending that is neither a plain exit nor a failure. */
void outcome_decide_as(struct outcome *outcome, enum sonde_ending ending, int status,
                       const char *cause);
/* Replaces what was decided, when more is known. */
void outcome_revise(struct outcome *outcome, enum sonde_ending ending, int status,
                    const char *cause);
void outcome_fail(struct outcome *outcome, const struct sonde_error *error);
/* Decides it if a signal has come or the time is up. True if it is decided, by whatever cause. */
bool outcome_check(struct outcome *outcome);
/* Passes on the guest's output. If that fails, the run is to end and the result is false. */
bool outcome_forward(struct outcome *outcome, int descriptor, const void *bytes, size_t size);
double outcome_seconds(const struct outcome *outcome);
/* Gives the terminal and the signals back. */
void outcome_end(void);

#endif
