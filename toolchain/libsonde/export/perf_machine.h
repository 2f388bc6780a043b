/* What perf knows of the machine at each point of the file. Threads and code are announced just
 * before a record needs them, so perf sees what Sonde saw, whatever was filtered out or lost. */
#ifndef SONDE_EXPORT_PERF_MACHINE_H
#define SONDE_EXPORT_PERF_MACHINE_H

#include "export/perf_file.h"

/* Start with all zero but `file` and `finder.profile`. */
struct sonde_perf_machine {
    struct sonde_perf_file *file;
    struct sonde_region_finder finder;
    struct sonde_interner regions;
    SONDE_ARRAY(struct sonde_perf_frame) frames;   /* by frame */
    SONDE_ARRAY(struct sonde_perf_space) spaces;   /* by process */
    SONDE_ARRAY(struct sonde_perf_thread) threads; /* by the values of `thread_indexes` */
    struct sonde_map thread_indexes, kernel_starts;
    bool has_moved_user_code; /* some was named as the kernel's, for want of its file */
};

/* An address as perf will resolve it. */
struct sonde_perf_address {
    uint64_t address;
    bool is_kernel;
};

struct sonde_perf_origin sonde_perf_announce_thread(struct sonde_perf_machine *machine,
                                                    const struct sonde_event *event);
/* The process's thread must have been announced. */
struct sonde_perf_address sonde_perf_announce_frame(struct sonde_perf_machine *machine,
                                                    const struct sonde_perf_origin *origin,
                                                    const struct sonde_profile_process *process,
                                                    const struct sonde_frame *frame);
void sonde_perf_machine_free(struct sonde_perf_machine *machine);

#endif
