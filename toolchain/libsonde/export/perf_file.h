/* The bytes of a perf.data file: a header, the events' attributes, records, then features. */
#ifndef SONDE_EXPORT_PERF_FILE_H
#define SONDE_EXPORT_PERF_FILE_H

#include "base/map.h"
#include "export/region.h"

/* In a call chain, these say whose addresses follow. */
#define SONDE_PERF_KERNEL_CONTEXT ((uint64_t)-128)
#define SONDE_PERF_USER_CONTEXT ((uint64_t)-512)
#define SONDE_PERF_FIRST_CONTEXT ((uint64_t)-4095)

enum {
    /* A record's size has 16 bits. */
    SONDE_PERF_LONGEST_CHAIN = 8000,

    SONDE_PERF_SOFTWARE = 1,
    SONDE_PERF_CPU_CLOCK = 0,
    SONDE_PERF_PAGE_FAULTS = 2,
    SONDE_PERF_CONTEXT_SWITCHES = 3,
    SONDE_PERF_OTHER_OUTPUT = 10,

    /* Linux numbers such units as it finds them, so any number beyond the fixed ones will do. */
    SONDE_PERF_TRACE_UNIT = 8,
    SONDE_PERF_PLAIN_RETURNS = 1 << 11, /* PT's "noretcomp" */
    SONDE_PERF_INTEL_PT = 1,
    SONDE_PERF_INTEL_BTS = 2,
};

/* One kind of sample. */
struct sonde_perf_attribute {
    char *name;
    uint32_t type;
    uint64_t config, period;
};

/* Whose and when a record is. */
struct sonde_perf_origin {
    uint32_t pid, tid, cpu;
    uint64_t time_ns;
    size_t attribute;
};

/* Start with all zero but `attributes`, whose names it frees. */
struct sonde_perf_file {
    SONDE_ARRAY(struct sonde_perf_attribute) attributes;
    struct sonde_output *output; /* can be rewound: `destination` or `scratch` */
    struct sonde_output *destination, scratch;
    uint64_t data_start, round_start;
    uint32_t trace_kind; /* SONDE_PERF_INTEL_*, or 0 */
    struct sonde_output build_ids;
    struct sonde_interner identified_paths;
};

bool sonde_perf_begin(struct sonde_perf_file *file, struct sonde_output *output,
                      struct sonde_error *error);
/* Call it whether or not beginning succeeded. */
bool sonde_perf_end(struct sonde_perf_file *file, const struct sonde_facts *facts,
                    struct sonde_error *error);

/* Records, which must come in time order. A new thread replaces any other of its tid. */
void sonde_perf_new_thread(struct sonde_perf_file *file, const struct sonde_perf_origin *origin);
void sonde_perf_name_thread(struct sonde_perf_file *file, const struct sonde_perf_origin *origin,
                            const char *name);
void sonde_perf_map(struct sonde_perf_file *file, const struct sonde_perf_origin *origin,
                    const struct sonde_region *region, bool is_kernel);
/* A kernel function that is in no file. */
void sonde_perf_symbol(struct sonde_perf_file *file, const struct sonde_perf_origin *origin,
                       uint64_t start, uint32_t size, const char *name);
void sonde_perf_lost(struct sonde_perf_file *file, const struct sonde_perf_origin *origin,
                     uint64_t count);
/* One whole range of a thread's branch trace. Each thread has a queue of its own. */
void sonde_perf_trace(struct sonde_perf_file *file, const struct sonde_perf_origin *origin,
                      uint32_t queue, const uint8_t *bytes, size_t size);
/* The chain is innermost first, and begins with a context unless it is empty. */
void sonde_perf_sample(struct sonde_perf_file *file, const struct sonde_perf_origin *origin,
                       uint64_t period, const uint64_t *chain, size_t length);

#endif
