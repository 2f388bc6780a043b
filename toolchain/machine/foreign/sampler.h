/* Samples every CPU of a kernel that has no port, through a gdb stub. */
#ifndef MACHINE_FOREIGN_SAMPLER_H
#define MACHINE_FOREIGN_SAMPLER_H

#include "machine/chunk_writer.h"
#include "machine/foreign/gdb.h"
#include "machine/foreign/registers.h"
#include "symbols/elf.h"

/* The caller sets the first two, and zeroes the rest. */
struct sampler {
    const char *kernel_path;
    uint64_t rate_hz;

    struct sonde_elf kernel;
    struct sonde_finder *finder;
    struct gdb gdb;
    struct chunk_writer writer;
    unsigned cpu_count;
    SONDE_ARRAY(char *) threads; /* the stub's name for each CPU */
    struct sonde_buffer block, stack;
    const char *slowing_command; /* the monitor's, if it has one */
    bool has_entered_kernel, has_ended;
    uint64_t rounds, run_ns; /* since then */
    uint64_t stop_count;
};

/* Takes the socket over. Close the sampler also after a failure. */
bool sampler_open(struct sampler *sampler, int socket, struct capture *capture,
                  struct sonde_error *error);
/* Lets the guest run for a jittered interval and samples it. Sets `has_ended` when it has. */
bool sampler_step(struct sampler *sampler, struct sonde_error *error);
/* Ends the recording, and lets the guest run on as it was. */
void sampler_close(struct sampler *sampler);

#endif
