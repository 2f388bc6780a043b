/* Chrome's trace JSON: what its parts share. */
#ifndef SONDE_EXPORT_CHROME_H
#define SONDE_EXPORT_CHROME_H

#include "export/export.h"

/* Viewers group events by these two numbers. They are the recording's own, unless taken before. */
struct sonde_chrome_track {
    int64_t pid, tid;
};

struct sonde_chrome {
    const struct sonde_export *export;
    struct sonde_output *output;
    SONDE_ARRAY(struct sonde_chrome_track) tracks; /* by thread */
    int64_t machine_pid;                           /* made up, for the CPUs and the kernel's heap */
    int64_t first_cpu_tid;
    SONDE_ARRAY(bool) is_interrupt_track_named; /* by CPU */
    bool has_events;
};

/* Writes an event as far as `"ts":TIME`. The caller adds any more, and the closing brace. */
void sonde_chrome_begin(struct sonde_chrome *chrome, char phase, const char *category,
                        const char *name, struct sonde_chrome_track track, uint64_t time_ns);
/* Adds "dur", for phase X. */
void sonde_chrome_put_duration(struct sonde_chrome *chrome, uint64_t duration_ns);
/* `what` is "process_name" or "thread_name". */
void sonde_chrome_put_name(struct sonde_chrome *chrome, const char *what,
                           struct sonde_chrome_track track, const char *name);

/* A CPU's track of interrupts, which is named at its first use. */
struct sonde_chrome_track sonde_chrome_interrupt_track(struct sonde_chrome *chrome, uint32_t cpu);

/* Each walks the profile once. */
void sonde_chrome_put_samples(struct sonde_chrome *chrome);
void sonde_chrome_put_schedule(struct sonde_chrome *chrome);
void sonde_chrome_put_wakeups(struct sonde_chrome *chrome);
void sonde_chrome_put_heaps(struct sonde_chrome *chrome);

#endif
