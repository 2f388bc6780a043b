/* The QEMU plugin behind `sonde trace`. meta/docs/architecture.md explains its method.
 *
 *   qemu.c -> translation.c -> execution.c -> lookahead.c -> calls.c, traps.c -> tasks.c -> tree.c
 *
 * sonde has QEMU run all CPUs on one thread, so nothing here is locked. */
#ifndef SONDE_PLUGIN_PLUGIN_H
#define SONDE_PLUGIN_PLUGIN_H

#include "base/map.h"
#include "machine/tracer/trace.h"
#include "plugin/decode/decode.h"

#pragma GCC visibility push(hidden)

/* All else that a call or a return reaches is compiled into leave_block. */
#define RARE __attribute__((noinline, cold))

extern struct trace *trace;
extern const struct decoder *decoder;

enum {
    RECENT_NODES = 4
};

/* What has been learnt about one address of one file. It outlasts QEMU's translations. */
struct site {
    uint32_t id;
    uint32_t node;                 /* the stack of the last call or syscall that returns here */
    uint32_t recent[RECENT_NODES]; /* a ring of the values that it has had */
    uint32_t changes;
    const struct site *vector; /* where the syscall before it went */
    uint64_t slot;             /* the innermost of that stack */
    uint16_t context_size;     /* for a vector: from its first save to its last restore, if seen */
    uint8_t entries;           /* a bit for each enum trace_entry by which traps came here */
    bool is_refuted;           /* it looks like a vector, but returned like a function */
};

/* The last instruction that was begun before control moved. */
struct exit {
    uint64_t address, next, target;
    uint64_t bias;
    struct site *next_site;
    uint32_t function, file;
    uint32_t run; /* that ends with it */
    uint8_t flow;
    bool is_direct, is_conditional, keeps_link, is_thumb, is_in_part;
    bool has_faulted; /* it did not finish */
};

/* Straight code within one function. The first fields are all that a loop touches. */
struct block {
    struct block *successors[2]; /* known to follow it with no change to the stack */
    uint64_t *runs;
    uint32_t length;
    uint32_t progress; /* that it makes if it runs to its end */
    uint32_t function, file;
    uint64_t address;
    struct site *site;
    bool is_named, is_start, is_part, is_program_entry;
    bool looks_like_vector, switches_stack;
    uint32_t last_parent, last_node; /* where it was entered last */
    struct exit exit;
    uint8_t sizes[]; /* of its instructions */
};

/* The addresses that return addresses and saved registers went to and came from; 0 for none. */
struct slots {
    uint64_t pushed, stored, loaded;
    uint64_t first_saved, last_saved, restored;
    bool has_switched_stack;
};

/* A stretch of execution within one function, and how it ended. */
struct step {
    const struct exit *from; /* NULL at a CPU's first instruction */
    struct block *to;        /* NULL if it only pauses */
    uint64_t instructions, time;
    const struct slots *slots;
};

/* Blocks are compared by their low halves, as a 32-bit CPU's branches wrap around. */
static inline bool is_same_address(uint64_t a, uint64_t b)
{
    return (uint32_t)a == (uint32_t)b;
}

static inline uint64_t distance_between(uint64_t a, uint64_t b)
{
    return a > b ? a - b : b - a;
}

static inline bool is_direct_successor(const struct exit *from, uint64_t address)
{
    return (from->is_direct && is_same_address(from->target, address)) ||
           ((from->flow == FLOW_NEXT || from->is_conditional) && from->next == address);
}

/* placement.c: which file some code comes from */

/* The page of guest memory around some code, or just the code if it lies in no RAM. */
struct window {
    const uint8_t *bytes;
    uint64_t address;
    size_t size;
};

struct placement {
    uint32_t file; /* TRACE_UNKNOWN_KERNEL for none */
    uint64_t bias;
};

/* `program` is the file to prefer among those with the same bytes. */
struct placement place_code(const struct window *window, uint64_t address, uint32_t program);
/* listing.c: the same for a kernel whose bytes are not known. */
bool place_by_listing(const struct window *window, uint64_t address, uint64_t *bias);

/* translation.c */

/* The block that begins at instruction `first`. It ends where its function or the code does. */
struct block *make_block(const struct code *code, size_t first, struct placement placement);
/* How many of `count` instructions are sure to begin if the first does. */
uint32_t sure_to_begin(const struct instruction *instructions, size_t count);
struct placement prepare_code(struct code *code, const struct window *window);
void forget_blocks(void);
/* Counts one execution of a run as having stopped after `length` instructions. Returns that run. */
uint32_t shorten_run(uint32_t run, uint32_t length);

/* execution.c: what QEMU calls while the guest runs */

/* Tells how far a block got. After each instruction that could have faulted, QEMU adds the number
 * of those that are now sure to begin. */
extern uint64_t *progress;
void on_block(unsigned cpu, void *block);
void on_access(unsigned cpu, uint32_t kind, uint64_t address, void *meaning);
void on_single_access(unsigned cpu, uint32_t kind, uint64_t address, void *meaning);
void on_repeated_access(unsigned cpu, uint32_t kind, uint64_t address, void *meaning);
void on_flush(void);
void on_end(void);
/* How the CPU that ran last left off, or NULL; and which CPU that is. */
const struct exit *last_exit(unsigned *cpu);

/* cpus.c: on_block for a QEMU that may give the wrong CPU's index. */
void expect_cpus(unsigned count);
void on_shared_block(unsigned index, void *block);

/* lookahead.c */

/* Follows a step, or holds it back until later ones show which stack it leads to. */
void submit_step(unsigned cpu, const struct step *step);
void follow_held_steps(unsigned cpu);
/* Whether the CPU is in a trap handler that has not yet saved a register. */
bool is_in_stub(unsigned cpu);
/* The program that the CPU's task runs. */
uint32_t program_on(unsigned cpu);

#pragma GCC visibility pop

#endif
