/* Pairs allocations with their frees, in the kernel's heap and in each process's. */
#ifndef SONDE_ANALYSIS_HEAP_H
#define SONDE_ANALYSIS_HEAP_H

#include "libsonde.h"

enum sonde_fate {
    SONDE_FATE_IN_USE,    /* when the recording ends */
    SONDE_FATE_FREED,     /* also by an exec, or by its address being given out again */
    SONDE_FATE_ABANDONED, /* its process exited: it is still live, but takes no more room */
};

struct sonde_block {
    uint64_t serial;      /* 0, 1, 2... in order of allocation */
    enum sonde_type type; /* SONDE_TYPE_MALLOC or SONDE_TYPE_KMALLOC */
    uint64_t address, size;
    uint64_t time_ns;
    const struct sonde_profile_thread *thread;
    const char *command;
    uint32_t stack, cpu;
    /* Known when it ends. */
    enum sonde_fate fate;
    uint64_t end_ns;
};

/* Either function may be NULL. Calls come in time order, and every block that begins ends once. */
struct sonde_heap_visitor {
    void (*begins)(void *context, const struct sonde_block *block);
    void (*ends)(void *context, const struct sonde_block *block);
    void *context;
};

/* Rewinds, and visits the selected allocations of `types`: the bits of malloc, kmalloc or both.
 * Memory grows with the blocks that are in use at one time. */
void sonde_walk_heap(struct sonde_profile *profile, uint64_t types,
                     const struct sonde_heap_visitor *visitor);

/* `heap` is 0 for the kernel's, and else a process's index plus one. */
typedef void sonde_heap_size_visitor(void *context, const struct sonde_block *block, size_t heap,
                                     uint64_t time_ns, uint64_t size);

/* The same walk, which visits a heap's new size whenever a block changes it. */
void sonde_walk_heap_sizes(struct sonde_profile *profile, uint64_t types,
                           sonde_heap_size_visitor *visit, void *context);

#endif
