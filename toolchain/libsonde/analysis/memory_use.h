/* How a heap was used: in all, and by the stack that allocated. */
#ifndef SONDE_ANALYSIS_MEMORY_USE_H
#define SONDE_ANALYSIS_MEMORY_USE_H

#include "analysis/paths.h"

struct sonde_memory_site {
    uint32_t stack; /* a path, without the allocator's own frames */
    uint64_t allocations, allocated;
    uint64_t live_blocks, live; /* never freed */
    uint64_t peak;              /* the most bytes held at one time */
    uint64_t held;              /* at the present point of the walk */
};

struct sonde_memory_use {
    struct sonde_memory_site all;
    SONDE_ARRAY(struct sonde_memory_site) sites; /* most live first; free(sites.items) ends it */
};

enum sonde_heap {
    SONDE_USER_HEAP, /* all the processes' together */
    SONDE_KERNEL_HEAP,
    SONDE_HEAPS
};

void sonde_measure_memory(struct sonde_profile *profile, struct sonde_memory_use uses[SONDE_HEAPS]);

#endif
