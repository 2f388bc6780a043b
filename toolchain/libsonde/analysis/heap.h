/* Pairs allocations with their frees, in the kernel's heap and in each process's. */
#ifndef SONDE_ANALYSIS_HEAP_H
#define SONDE_ANALYSIS_HEAP_H

#include "libsonde.h"

/* `heap` is 0 for the kernel's, and else a process's index plus one. */
typedef void sonde_heap_size_visitor(void *context, const struct sonde_block *block, size_t heap,
                                     uint64_t time_ns, uint64_t size);

/* The walk of sonde_walk_heap(), which visits a heap's new size whenever a block changes it. */
void sonde_walk_heap_sizes(struct sonde_profile *profile, uint64_t types,
                           sonde_heap_size_visitor *visit, void *context);

#endif
