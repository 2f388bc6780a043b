/* The recorder's data: recordings, their buffers, and the writers that fill those. */
#ifndef SONDE_STRUCTURES_H
#define SONDE_STRUCTURES_H

#include "../format/freestanding.h"
#include "../sonde.h"
#include "atomics.h"
#include "cpu.h"

#define SONDE_WORD sizeof(uintptr_t)
#define SONDE_CACHE_LINE (SONDE_MAX_CPUS > 1 ? 64 : 8)
#define SONDE_COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

/* A ledger ends with the highest type that this configuration can write. */
#define SONDE_LEDGER_TYPES                                                                \
    (SONDE_SAMPLES_ONLY                                             ? 1                   \
     : SONDE_LATENCY || SONDE_COUNTED_TYPES > SONDE_RECORD_NAME + 1 ? SONDE_COUNTED_TYPES \
                                                                    : SONDE_RECORD_RESTATE + 1)
/* A writer gets either events or state, so it never sees more types than this. */
#define SONDE_WRITER_TYPES (SONDE_SAMPLES_ONLY ? 1 : SONDE_LEDGER_TYPES - 10)
#define SONDE_STATE_WRITER SONDE_LEVELS
#define SONDE_WRITERS (SONDE_LEVELS + !SONDE_SAMPLES_ONLY)
#define SONDE_STACK_PARTS (1 + !!SONDE_PROCESSES)
/* A walk looks at its limit once in this many frames. */
#ifdef __OPTIMIZE_SIZE__
#define SONDE_WALK_STRIDE 1
#else
#define SONDE_WALK_STRIDE 4
#endif
#define SONDE_MAX_HINTS (SONDE_HAS_LINK_REGISTER ? 1 : SONDE_HINT_SLOTS)

/* Recordings of the whole system share this member bit, and every process has it. */
#define SONDE_EVERYONE ((uintptr_t)1)

/* pid << 32 | tid. Without processes, the pid is always 0. */
#if SONDE_PROCESSES
typedef uint64_t sonde_thread_id;
#else
typedef uint32_t sonde_thread_id;
#endif

/* The place of one chunk in a recording's buffer. The payload follows. */
struct sonde_slot {
    uintptr_t link; /* the next slot in its queue or free list, or 0 */
    struct sonde_slot *next_of_all;
    struct sonde_chunk_header header __attribute__((aligned(8)));
};

/* Slots, oldest first. Any number of writers may add to it at once, but only one may take. */
struct sonde_queue {
    uintptr_t oldest;
    uintptr_t last_link; /* the address of the newest slot's link, or of `oldest` */
};

/* A slot goes from `free` to a writer, to `full`, and once it has its checksum to `sealed`. */
struct sonde_pool {
    uintptr_t free;
    struct sonde_queue full;
#if !SONDE_SAMPLES_ONLY
    struct sonde_queue sealed;
#endif
};

enum {
    SONDE_EVENT_POOL,
    SONDE_STATE_POOL
};

/* A chunk that is always open, so that a dead kernel's RAM holds the counts too. */
struct sonde_ledger_chunk {
    struct sonde_chunk_header header __attribute__((aligned(8)));
    struct sonde_ledger_times times;
    uintptr_t counts[SONDE_LEDGER_TYPES];
};

struct sonde_call_frame {
    uintptr_t fp, caller;
};

/* The kernel or user part of the last stack that a writer has put in its chunk. */
struct sonde_last_part {
    uintptr_t lone_pc; /* of the last part that was a pc alone */
#if SONDE_WALK
    uintptr_t pc;
    size_t count;
    unsigned ending; /* SONDE_WALK_* */
    unsigned hint_mask;
    uintptr_t hints[SONDE_MAX_HINTS];
    /* Innermost first. In a user part, frames[count].fp is the frame pointer that followed. */
    struct sonde_call_frame *frames;
    /* The bytes that a user part's frames cover; SIZE_MAX if comparing with them is no use. */
    size_t span;
    uintptr_t entry; /* see sonde_port_kernel_entries(); 0 if not known */
#endif
};

/*
 * Fills chunks for one recording, CPU and nesting level. Only the hook at that CPU and level
 * touches it, but for the masks, `limit`, `open` and the ledger. The busiest fields come first,
 * where short instructions reach them.
 */
struct sonde_writer {
    struct sonde_writer *next; /* in its hook's list, while the recording is on */
    uint32_t mask;
    uint32_t stack_mask;    /* the types that have a stack */
    uint32_t unwalked_mask; /* those of them whose stack is a pc alone, or a copy */
    sonde_thread_id thread;
    uint8_t *first_record, *cursor;
    uintptr_t limit; /* the end of its chunk; 0 sends the next record to a new one */
    uintptr_t open;  /* its slot, or 0. Whoever clears this queues the slot as full */
    uint8_t *payload;
    uint32_t sequence, tally_length; /* with which its next chunk opens */
    uint64_t tally_head;
    uint32_t slot_size;
    int32_t most_room; /* for the first record of a chunk */
    uint32_t most_callers;
    struct sonde_hook *hook;
    struct sonde_pool *pool;
    struct sonde_recording *recording;
    uintptr_t addresses[SONDE_SAMPLES_ONLY ? 1 : SONDE_LAST_ADDRESSES];
    struct sonde_last_part parts[SONDE_STACK_PARTS];
#if SONDE_WALK
    struct sonde_call_frame *spare_frames; /* for a walk, which then trades them for a part's */
    void *frame_memory;
#endif
#if SONDE_SYSCALLS
    uintptr_t member_bit;
    uintptr_t dropped; /* events, for SONDE_CALL_STATUS */
#endif
    struct sonde_timer *timer;
    uint8_t type_count, types[SONDE_WRITER_TYPES]; /* that it has counted so far */
    struct sonde_ledger_chunk ledger;
};

/* When a recording's next sample is due on one CPU. */
struct sonde_timer {
    uint64_t deadline;
    uintptr_t period;
    uint32_t seed;
#if SONDE_COUNTERS
    uint64_t due_count; /* in its place, for samples on overflow; 0 until the counter is known */
#endif
};

/* What a recording has on each CPU: a writer for each nesting level, and one for state. */
struct sonde_per_cpu {
    struct sonde_writer writers[SONDE_WRITERS];
#if !SONDE_SAMPLES_ONLY
    struct sonde_timer timer;
#endif
};

/* What the hook at one CPU and nesting level works with. Keeping it here spares the stack. */
struct sonde_hook {
    uintptr_t is_busy;
    uintptr_t interrupts; /* to restore */
    struct sonde_writer *writers;
#if SONDE_TASKS
    uintptr_t unseen_ticks; /* what a hook costs outside its two readings of the clock */
#endif
    uint64_t now;
#if SONDE_TASKS
    struct sonde_task *task;
    sonde_thread_id thread; /* whose its records are */
    uint64_t own_ticks;     /* level 0's includes those of the hooks that interrupt it */
    struct sonde_per_cpu_hooks *cpu;
#endif
    struct sonde_registers caller; /* see sonde_set_caller() */
#if SONDE_PROCESSES
    struct sonde_registers user;
#endif
#if SONDE_PROVIDERS
    uint16_t text_sizes[SONDE_MAX_EVENT_FIELDS];
#endif
#if SONDE_TRAP_FRAMES
    struct sonde_registers interrupted;
#endif
};

#if SONDE_LATENCY
#define SONDE_NESTED_HANDLERS 8 /* one that is nested deeper takes the innermost's place */

struct sonde_handler {
    uint32_t number;
    const char *name;
};

/* A CPU's running handlers, outermost first, and how long its interrupts have been off. */
struct sonde_interrupt_state {
    uint8_t depth;
    uint32_t off_depth;
    uintptr_t own_at_entry; /* of the outermost */
    uint64_t entered_at, off_since;
    struct sonde_handler handlers[SONDE_NESTED_HANDLERS];
};
#endif

struct sonde_per_cpu_hooks {
    struct sonde_hook levels[SONDE_LEVELS];
#if SONDE_TASKS
    uint64_t switched_at, own_at_switch;
#endif
#if SONDE_LATENCY
    struct sonde_interrupt_state interrupts;
#endif
} __attribute__((aligned(SONDE_CACHE_LINE)));

#if SONDE_AUX_AREA
/* The chunks numbered from `first` up to `end` are there. The count of blocks is a power of two. */
struct sonde_aux_area {
    void **blocks;
    struct sonde_chunk_header *open; /* the last of them, or NULL */
    uint64_t offset;                 /* of the trace's next byte */
    uint32_t block_count, first, end;
    bool is_shared;
};
#endif

struct sonde_recording {
    /* The buffer. Hooks change the event pool and `is_taking`; control changes the rest. */
    struct sonde_pool pools[1 + !SONDE_SAMPLES_ONLY];
    size_t slot_size;
    bool is_on, is_unprivileged;
    uintptr_t overwrites; /* it is a ring, and control is not reading its chunks */
    uintptr_t is_taking;  /* someone is taking a queue's oldest slot */
    struct sonde_slot *slots;
    size_t slot_count;

    struct sonde_recording *next;
    uint32_t id;
    uint32_t mask, every_mask;
    uint32_t descriptions;
    uintptr_t member_bit;
    struct sonde_per_cpu *cpus[SONDE_MAX_CPUS];
    struct sonde_options options; /* with the defaults filled in */
    struct sonde_memory memory;
    uint64_t start_time, stop_time;

#if !SONDE_SAMPLES_ONLY
    size_t state_slots;  /* how many the state pool has, free or not */
    size_t state_chunks; /* opened since the present state was written */
    bool has_lost_state, has_drained;
    /* How far sonde_drain() has come. */
    struct sonde_slot *outgoing; /* the sink has yet to take it */
    uint32_t descriptions_drained;
    unsigned ledgers_drained;
    uint32_t watermarks;
    uint64_t watermark_time; /* of the one that is owed, or 0 */
#endif

#if SONDE_SYSCALLS
    bool is_for_syscalls; /* the rest is only for those that a syscall made */
    uint32_t owner;
    uint32_t drained[2]; /* chunks, from each pool */
    uint32_t root_pid;
    int32_t pid;                  /* that it answers to */
    struct sonde_process *root;   /* NULL once it has exited */
    struct sonde_process *holder; /* see SONDE_HELD */
    bool awaits_exec, awaits_dump, is_dump_path_whole;
    char dump_path[SONDE_MAX_DUMP_PATH];
#endif
#if SONDE_PROVIDERS
    uintptr_t selection_bit; /* among the `recordings` of each event that it selects */
    struct sonde_selection selection;
#endif
#if SONDE_AUX_AREA
    struct sonde_aux_area aux;
#endif

    struct sonde_ledger_chunk refused;
    struct sonde_chunk_header description __attribute__((aligned(8)));
    uint8_t description_payload[40 + 2 * SONDE_MAX_WORD_VARINT + 2 * SONDE_MAX_VARINT +
                                SONDE_MAX_BUILD_ID];
};

/* What the hooks note for the self-check. */
struct sonde_trial {
    uintptr_t pc, sp; /* of a sample that struck while `cpu` was its CPU's number plus one */
    uint8_t cpu, wanted_cpu;
    bool has_struck, is_user;
    bool has_switched_in_time, has_switched_late;
};

struct sonde_core {
    struct sonde_per_cpu_hooks cpus[SONDE_MAX_CPUS];
#if SONDE_CLOCK_BITS < 64
    uintptr_t half_wraps;
#endif
    const struct sonde_machine *machine;
    struct sonde_recording *recordings;
    uint32_t last_id;
    unsigned cpu_count;
#if SONDE_MAX_CPUS > 1
    uintptr_t surplus_hooks; /* how many are running on CPUs beyond that count */
#endif
#if !SONDE_HAS_ATOMICS && SONDE_LEVELS > 1
    uintptr_t is_buffer_claimed;
#endif
#if SONDE_WALK || SONDE_PROCESSES
    uintptr_t code_start, code_size; /* the kernel's, with its modules */
#endif
#if !SONDE_SAMPLES_ONLY
    struct sonde_string *strings;
    void (*restate_strings)(struct sonde_recording *); /* so that a kernel with none links less */
    struct sonde_recording *restating; /* if not NULL, state is written to this one alone */
    uintptr_t shortest_period;         /* between samples; 0 while none are taken */
    struct sonde_hook control;         /* for the state writers */
#endif
#if SONDE_TASKS
    /* What a timer's handler costs unseen, beyond a hook; and by its short way from user mode. */
    uint64_t more_sample_ticks[1 + SONDE_PROCESSES];
    struct sonde_process kernel; /* pid 0, and the head of the list of processes */
#endif
#if SONDE_PROCESSES
    bool copies_stacks; /* some recording does */
#endif
#if SONDE_SELF_CHECK
    volatile struct sonde_trial trial;
#endif
#if SONDE_LATENCY
    void (*list_names)(void);
#endif
};

#ifdef SONDE_ONE_FILE
static struct sonde_core sonde_core;
#else
extern struct sonde_core sonde_core;
#endif

#define SONDE_EACH_RECORDING(recording)                                                       \
    for (struct sonde_recording *recording /* NOLINT */ = sonde_core.recordings; (recording); \
         (recording) = (recording)->next)

#endif
