/* What the parts that write a trace's recording share. */
#ifndef MACHINE_TRACER_WRITING_H
#define MACHINE_TRACER_WRITING_H

#include "machine/chunk_writer.h"
#include "machine/tracer/tracer.h"

enum {
    KERNEL_PID = 0
};

/* A stretch of one process's addresses that a mapping has taken. */
struct region {
    uint64_t pid; /* KERNEL_SPACE for the kernel's */
    uint64_t start, size;
};

#define KERNEL_SPACE UINT64_MAX

struct writing {
    struct tracer *tracer;
    struct trace *trace;
    struct chunk_writer writer;
    uint64_t time; /* of the records that are being written */

    struct sonde_map bias_by_file; /* for each space that a file is mapped in */
    SONDE_ARRAY(struct region) regions;

    uint32_t *thread_of_node;
    uint32_t *thread_of_file; /* twice the first node that ran it, plus 1 if in the kernel */
    bool names_sleepers;
    uint64_t *tid_of_thread;
    uint64_t *pid_of_file; /* 0 for one that is no process */
    uint64_t pid_count, tid_count;
    struct sonde_unwound_frame frames[TRACE_MAX_DEPTH];
};

/* mappings.c. The address that stands for a place in a file. The first use of a file in a process
 * or in the kernel maps it there. */
uint64_t recorded_address(struct writing *writing, uint64_t space, uint32_t file,
                          uint64_t own_address);

/* recording.c */

/* The process of a program, which its first use creates. */
uint64_t process_for(struct writing *writing, uint32_t program);
/* A record of the node's thread, with the node's stack. It holds until the next call. */
struct host_record record_at(struct writing *writing, enum sonde_record_type type, uint32_t node);

/* costs.c */
void write_costs(struct writing *writing);
/* last_stacks.c */
void add_last_stacks(struct writing *writing, struct last_stacks *stacks);

#endif
