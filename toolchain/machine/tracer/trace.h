/* The memory that `sonde trace` shares with its QEMU plugin. sonde fills in the catalog before QEMU
 * starts, and reads the counts when it has gone, so even a killed QEMU leaves what it counted.
 * The tables lie in a sparse file, and take room only as far as they are used. */
#ifndef MACHINE_TRACER_TRACE_H
#define MACHINE_TRACER_TRACE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
    TRACE_NEWEST_INTERFACE = 7,
    TRACE_MAX_CPUS = 256,
    TRACE_MAX_FILES = 1 << 14,
    TRACE_MAX_SECTIONS = 1 << 18,
    TRACE_MAX_FUNCTIONS = 1 << 21,
    TRACE_MAX_CODE = 1 << 29,
    TRACE_MAX_NODES = 1 << 22,
    TRACE_DEFAULT_NODES = 1 << 21, /* the rest is room for the folded stacks */
    TRACE_MAX_DEPTH = 1000,
    TRACE_MAX_THREADS = 1 << 14,
    TRACE_MAX_TASKS = 2048,
    TRACE_MAX_FRAMES = 4096,
    TRACE_MAX_RUNS = 1 << 22,
    TRACE_MAX_RUN_INSTRUCTIONS = 1 << 26,
    TRACE_MAX_BUCKETS = 1 << 22,
    TRACE_MAX_SAMPLES = 1 << 15,
    TRACE_FIRST_SAMPLE_SHIFT = 6,
    TRACE_LAST_ENTRIES = 4
};

/* The catalog. Its addresses are each file's own, as nm shows them. */

enum trace_file_kind {
    TRACE_NO_FILE, /* files 0 and 1 stand for kernel and user code that matches none */
    TRACE_KERNEL,
    TRACE_LISTING, /* a kernel of which only the functions' addresses are known */
    TRACE_MODULE,
    TRACE_PROGRAM,
    TRACE_LIBRARY
};

enum {
    TRACE_UNKNOWN_KERNEL,
    TRACE_UNKNOWN_USER,
    TRACE_KERNEL_FILE
};

struct trace_file {
    uint64_t entry;
    uint64_t bias; /* run-time less own address: as given, or else where it was first found */
    uint32_t first_range, range_count; /* sorted by address */
    uint32_t unnamed;                  /* the function that stands for code without a symbol */
    uint8_t kind;
    bool is_placed; /* the user gave its address */
    bool is_found;
};

struct trace_section {
    uint64_t address;
    uint32_t size, code; /* where its bytes begin in trace.code */
    uint32_t file;
};

struct trace_range {
    uint64_t start, end;
    uint32_t function;
    bool is_entry; /* unlike the cold part of a function */
    bool is_part;  /* the compiler split it off, so a call from its own function is none */
};

/* What the calls of one function cost, or the runs of one trap handler. */
struct trace_costs {
    uint64_t count, total, most;
    uint64_t entries; /* of a handler */
    uint64_t dearest_time;
    uint32_t dearest_node;
    uint32_t last_bucket;
};

/* Function 0 is none. The plugin adds one for each called address that has no symbol, and one for
 * each trap handler, whose costs go on through its tail calls. */
struct trace_function {
    uint64_t address;
    uint32_t file;
    bool is_vector;  /* a table of vectors names it */
    uint8_t handles; /* for a handler, its enum trace_entry */
    struct trace_costs costs;
};

/* The counts */

enum trace_entry {
    TRACE_BY_CALL,
    TRACE_BY_INTERRUPT,
    TRACE_BY_FAULT,
    TRACE_BY_SYSCALL,
    /* These have no function, and lie under a thread's outermost frames. */
    TRACE_ROOT,
    TRACE_BROKEN, /* the frames below are not known */
    TRACE_CUT     /* they were left off at a limit */
};

/* One distinct stack. A parent comes before its children, and node 0 is none. */
struct trace_node {
    uint64_t instructions, calls;
    uint32_t parent;
    uint32_t function;             /* for a root, its thread */
    uint32_t last_child, follower; /* the one entered last, and the sibling entered after this */
    uint16_t depth;
    uint8_t entry;
};

struct trace_thread {
    uint32_t program; /* a file */
    uint32_t root;
    uint32_t tasks; /* that it stands for */
    bool is_shared; /* by all later tasks that begin alike */
};

/* The calls whose costs agree in their first eight bits, from which medians are taken. */
struct trace_bucket {
    uint64_t count, least, most;
    uint32_t function;
};

/* Instructions that ran one after the other. */
struct trace_run {
    uint64_t count;
    uint64_t address;
    uint32_t file;
    uint32_t sizes; /* where the instructions' sizes begin in trace.sizes */
    uint32_t length;
};

struct trace_sample {
    uint32_t node, cpu;
};

enum trace_frame_kind {
    TRACE_CALL,
    TRACE_INNER, /* a call within a function, as a retpoline makes: it is no part of the stack */
    TRACE_TRAP,
    TRACE_SIGNAL
};

#define TRACE_UNTIMED UINT64_MAX

struct trace_frame {
    uint64_t return_address; /* for a trap, where it struck */
    uint64_t own_return;     /* the same, in the file of the frame below */
    uint64_t slot;           /* where the return address is kept; 0 if in a register */
    uint64_t start;          /* the task's clock on entry, or TRACE_UNTIMED */
    uint64_t time;
    uint32_t function; /* as in the catalog */
    uint32_t node, serial;
    uint32_t entered[TRACE_LAST_ENTRIES]; /* the nodes of its last calls and traps, latest first */
    uint8_t kind;
    bool
        is_true_call; /* though an inner one: into a part of its function, or within unknown code */
};

/* What is open on one of the guest's stacks. */
struct trace_stack {
    uint64_t clock; /* its instructions, without those of interrupts that have ended */
    uint64_t last_time, own_address; /* when and where it last stopped running */
    bool has_ended;                  /* it is not expected to go on */
    uint32_t base;                   /* the node under its frames */
    uint32_t depth;
    struct trace_frame frames[TRACE_MAX_FRAMES];
};

struct trace_cpu {
    bool has_run;
    uint32_t task;
    uint64_t own_address; /* of the last instruction that it began; set when QEMU ends by itself */
};

struct trace {
    /* Time is the number of instructions that all CPUs have begun. */
    uint64_t time;
    uint64_t charged_time; /* what came later belongs to the stack of last_cpu */
    uint64_t start_time;   /* at --start, sonde sets this and zeroes the counts */
    unsigned sample_shift; /* sample N is of the instruction at start_time + (N << sample_shift) */

    char cpu_name[16];
    bool is_thumb_only; /* the kernel has a Cortex-M's table of vectors */
    uint32_t node_limit;
    int interface; /* QEMU's version of it; 0 until the plugin is loaded */
    bool is_installed, has_ended;
    bool mixes_cpus; /* they could not be told apart */
    uint32_t last_cpu;

    uint64_t mended; /* times that a return showed a stack to have been mistaken */

    uint32_t file_count, section_count, range_count, function_count, code_size;
    uint32_t node_count, thread_count, task_count, run_count, size_count, bucket_count;

    struct trace_cpu cpus[TRACE_MAX_CPUS];
    struct trace_file files[TRACE_MAX_FILES];
    struct trace_section sections[TRACE_MAX_SECTIONS];
    struct trace_range ranges[TRACE_MAX_FUNCTIONS];
    struct trace_function functions[TRACE_MAX_FUNCTIONS];
    struct trace_node nodes[TRACE_MAX_NODES];
    struct trace_thread threads[TRACE_MAX_THREADS];
    struct trace_bucket buckets[TRACE_MAX_BUCKETS];
    struct trace_run runs[TRACE_MAX_RUNS];
    struct trace_sample samples[TRACE_MAX_SAMPLES];
    uint8_t sizes[TRACE_MAX_RUN_INSTRUCTIONS];
    uint8_t code[TRACE_MAX_CODE];
    struct trace_stack stacks[TRACE_MAX_TASKS];
};

static inline bool trace_is_user(const struct trace *trace, uint32_t file)
{
    return file == TRACE_UNKNOWN_USER || trace->files[file].kind >= TRACE_PROGRAM;
}

/* The last range that starts at or before a file's own address, or NULL. */
static inline const struct trace_range *trace_range_before(const struct trace *trace, uint32_t file,
                                                           uint64_t address)
{
    const struct trace_range *ranges = trace->ranges + trace->files[file].first_range;
    uint32_t low = 0, high = trace->files[file].range_count;
    while (low < high) {
        uint32_t middle = (low + high) / 2;
        if (ranges[middle].start <= address)
            low = middle + 1;
        else
            high = middle;
    }
    return low ? &ranges[low - 1] : NULL;
}

static inline uint32_t trace_top_node(const struct trace_stack *stack)
{
    return stack->depth ? stack->frames[stack->depth - 1].node : stack->base;
}

/* Gives a node the samples from time `from` until `to`. When the table is full, every other sample
 * goes, so that it covers a run of any length. */
static inline void trace_sample(struct trace *trace, uint64_t from, uint64_t to, uint32_t node,
                                uint32_t cpu)
{
    from -= trace->start_time;
    to -= trace->start_time;
    while (to >> trace->sample_shift >= TRACE_MAX_SAMPLES) {
        for (unsigned i = 0; i < TRACE_MAX_SAMPLES; i++)
            trace->samples[i] =
                2 * i < TRACE_MAX_SAMPLES ? trace->samples[2 * i] : (struct trace_sample){0, 0};
        trace->sample_shift++;
    }
    unsigned shift = trace->sample_shift;
    for (uint64_t i = (from + ((uint64_t)1 << shift) - 1) >> shift; i << shift < to; i++)
        trace->samples[i] = (struct trace_sample){node, cpu};
}

#endif
