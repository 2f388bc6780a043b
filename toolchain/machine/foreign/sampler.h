/* Samples every CPU of a kernel that has no port, through a gdb stub. */
#ifndef MACHINE_FOREIGN_SAMPLER_H
#define MACHINE_FOREIGN_SAMPLER_H

#include "machine/chunk_writer.h"
#include "machine/foreign/backtrace.h"

/* The caller sets the first group, and zeroes the rest. */
struct sampler {
    struct debuggee *debuggee;
    struct binaries *binaries;
    struct capture *capture;
    uint64_t rate_hz;

    struct chunk_writer writer;
    struct backtrace backtrace;
    SONDE_ARRAY(bool) is_announced; /* by pid */
    const char *slowing_command;    /* the monitor's, if it has one */
    uint64_t likely_slide, slide_votes;
    bool has_entered_kernel, has_ended;
    uint64_t rounds, run_ns; /* since then */
    uint64_t stop_count;
};

/* Lets the guest run for a jittered interval and samples it. Sets `has_ended` when it has. */
bool sampler_step(struct sampler *sampler, struct sonde_error *error);
uint64_t sampler_count(const struct sampler *sampler);
/* Ends the recording. */
void sampler_close(struct sampler *sampler);

#endif
