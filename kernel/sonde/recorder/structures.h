/* The recorder's data: recordings, their buffers and their writers. */
#ifndef SONDE_STRUCTURES_H
#define SONDE_STRUCTURES_H

#include "../format/freestanding.h"
#include "../sonde.h"
#include "atomics.h"
#include "cpu.h"

#ifdef SONDE_INLINE_PORT
#include SONDE_INLINE_PORT
#endif

/*
 * An inline port may define these two. sonde_port_stay() is a number, not 0, that changes whenever
 * this CPU enters the kernel or another task: while it holds, so does the user stack.
 */
#ifndef sonde_port_stay
#define sonde_port_stay() 0
#endif
#ifndef sonde_port_current_task
#define sonde_port_current_task() sonde_port_task(sonde_this_cpu())
#endif

/* The one-file core defines this as `static`. */
#ifndef SONDE_INTERNAL
#define SONDE_INTERNAL
#endif

/* The path of an event is compiled anew into each hook, unless size matters more. */
#if defined(__OPTIMIZE_SIZE__) || SONDE_SAMPLES_ONLY || !SONDE_WALK
#define SONDE_SHORTCUTS 0
#define SONDE_HOT static inline
#else
#define SONDE_SHORTCUTS 1
#define SONDE_HOT static inline __attribute__((always_inline))
#endif
#define SONDE_RARELY(condition) __builtin_expect(!!(condition), 0)

#define SONDE_WORD sizeof(uintptr_t)
#define SONDE_MAX_WORD_VARINT ((SONDE_WORD * 8 + 6) / 7)
#define SONDE_CACHE_LINE (SONDE_MAX_CPUS > 1 ? 64 : 8)
#define SONDE_COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

#define SONDE_LEDGER_TYPES (SONDE_SAMPLES_ONLY ? 1 : SONDE_COUNTED_TYPES)
#define SONDE_STATE_WRITER SONDE_LEVELS
#define SONDE_WRITERS (SONDE_LEVELS + !SONDE_SAMPLES_ONLY)
#define SONDE_LAST_PARTS (1 + !!SONDE_PROCESSES)
#define SONDE_MAX_HINTS (SONDE_HAS_LINK_REGISTER ? 1 : SONDE_HINT_SLOTS)

/* Recordings of the whole system share this bit, and every process has it. */
#define SONDE_EVERYONE ((uintptr_t)1)

/* A chunk in a recording's buffer. Its payload follows. */
struct sonde_slot {
    struct sonde_slot *next;
    uintptr_t state; /* SONDE_SLOT_*, and above them its rank in the order of sealing */
    struct sonde_chunk_header header __attribute__((aligned(8)));
};

enum {
    SONDE_SLOT_FREE = 0,
    SONDE_SLOT_TAKEN = 1,
    SONDE_SLOT_STATE = 2, /* it belongs to the state lane */
    SONDE_SLOT_SEALED = 4,
    SONDE_SLOT_RANK_SHIFT = 3
};

struct sonde_candidate {
    struct sonde_slot *slot;
    uintptr_t state;
};

/* Ranks wrap, so they are compared by their difference. */
static inline void sonde_keep_older(struct sonde_candidate *oldest, struct sonde_slot *slot,
                                    uintptr_t state)
{
    if (!oldest->slot || (intptr_t)(state - oldest->state) < 0) {
        oldest->slot = slot;
        oldest->state = state;
    }
}

/* A chunk that is always open, so that a dead kernel's RAM holds the counts too. */
struct sonde_ledger_chunk {
    struct sonde_chunk_header header __attribute__((aligned(8)));
    struct sonde_ledger_times times;
    uintptr_t counts[SONDE_LEDGER_TYPES];
};

struct sonde_call_frame {
    uintptr_t fp, caller;
};

/* The kernel or user part of a writer's last stack. */
struct sonde_last_part {
    uintptr_t pc;
    /* Innermost first, up to a fixed end, so that outer frames never move. end->fp is the frame
     * pointer that followed them. */
    struct sonde_call_frame *callers, *end;
    size_t count;
    unsigned ending; /* SONDE_WALK_* */
    unsigned hint_mask;
    bool has_repeated; /* a kernel part: the last walk found nothing new, and ended well */
    uintptr_t hints[SONDE_MAX_HINTS]; /* 0 in a slot without one */

    /* Where a user part was found: from these registers, in the `span` bytes from `low`. The span
     * is too large for any window if comparing them would not be enough. */
    uintptr_t first_fp, source, low, span;
    uint8_t slots, hinted_slots; /* all that could hold a hint, and up to the last that did */
    uintptr_t stay;              /* see sonde_port_stay(); 0 if not known */
};

/* Only the hook at its CPU and level touches a writer, but for `limit`, `open` and the ledger. */
struct sonde_writer {
    uint8_t *payload, *cursor;
    uintptr_t limit; /* the end of its chunk; 0 sends the next event for a new one */
    uintptr_t open;  /* its struct sonde_slot, or 0. Whoever clears this seals the chunk */
    uint64_t thread;
    uintptr_t ticket; /* that thread's, if it is a member */
    uintptr_t addresses[SONDE_LAST_ADDRESSES];
    uintptr_t starved_at; /* 1 + the recording's `freed` when it last found no slot */
    uintptr_t dropped;    /* events, for SONDE_CALL_STATUS */
    uintptr_t interrupts; /* to restore at the end of the short path */
    uint32_t sequence;
    uint32_t depth, copy_size;
    uint32_t worst_room; /* for any record that takes the short path */
    unsigned stack_tag;  /* SONDE_TAG_STACK, unless the depth is 0 */
    bool hides_kernel;
    uintptr_t last_visible; /* the highest faulting address that is not hidden */
    struct sonde_recording *recording;
    struct sonde_cpu *cpu;
#if SONDE_WALK
    struct sonde_last_part parts[SONDE_LAST_PARTS];
    struct sonde_call_frame *walked; /* room for a walk; the start of the parts' memory */
#endif
    struct sonde_ledger_chunk ledger;
};

/* One recording's writers on one CPU. */
struct sonde_station {
    struct sonde_writer writers[SONDE_WRITERS];
    struct sonde_station *next; /* on that CPU, while the recording is on */
    uintptr_t member_bit;
    uint32_t mask;
    uint32_t seed;
    uintptr_t period;
    uint64_t deadline;
#if SONDE_COUNTERS
    uint64_t due_count; /* in its place, for samples on overflow; 0 until the counter is known */
#endif
};

struct sonde_cpu {
    uintptr_t busy[SONDE_LEVELS]; /* a hook is inside at this level */
    struct sonde_station *stations;
    uint64_t own_ticks;
    uint64_t switched_at, own_at_switch;
#if SONDE_SHORTCUTS
    /* For each type, the first writer of the one recording that wants it, or NULL. */
    struct sonde_writer *only_writer[SONDE_SYSCALL + 1];
#endif
} __attribute__((aligned(SONDE_SHORTCUTS && SONDE_MAX_CPUS > 1 ? 256 : SONDE_CACHE_LINE)));

/* The chunks numbered from `first` up to `end` are there. The count of blocks is a power of two. */
struct sonde_aux_area {
    void **blocks;
    struct sonde_chunk_header *open; /* the last of them, or NULL */
    uint64_t offset;                 /* of the trace's next byte */
    uint32_t block_count, first, end;
    bool is_shared;
};

struct sonde_recording {
    struct sonde_recording *next;
    struct sonde_options options; /* with the defaults filled in */
    struct sonde_memory memory;
    uint32_t id;
    uint32_t mask, every_mask;
    uint32_t descriptions;
    uintptr_t member_bit;
    bool is_on, is_unprivileged;
    uint64_t start_time, stop_time;

    /* The buffer. Writers change the words, atomically. */
    struct sonde_slot *slots;
    size_t slot_count, slot_size;
    uintptr_t rank;      /* of the chunk sealed last */
    uintptr_t freed;     /* how many have been drained */
    uintptr_t is_frozen; /* a snapshot is being taken: overwrite nothing */

#if !SONDE_SAMPLES_ONLY
    uintptr_t state_seals; /* since the present state was written */
    uintptr_t lost_state, freed_at_restatement;
    /* How far sonde_drain() has come. */
    uint32_t descriptions_drained;
    unsigned closing_step;
    uint32_t watermarks;
    uint64_t watermark_time; /* of the one that is owed, or 0 */
#endif

#if SONDE_SYSCALLS
    bool is_for_syscalls; /* the rest is only for those that a syscall made */
    uint32_t owner;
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
    struct sonde_station *stations[SONDE_MAX_CPUS];
    struct sonde_ledger_chunk refused;
    struct sonde_chunk_header description __attribute__((aligned(8)));
    uint8_t description_payload[64 + 4 * SONDE_MAX_VARINT + SONDE_MAX_BUILD_ID];
};

struct sonde_core {
    struct sonde_cpu cpus[SONDE_MAX_CPUS];
    const struct sonde_machine *machine;
    unsigned cpu_count;
    uint64_t hook_ticks, sample_ticks; /* the second is on top of the first */
    uintptr_t code_start, code_size;   /* the kernel's, with its modules */
    uint32_t last_id;
    struct sonde_recording *recordings;
#if SONDE_CLOCK_BITS < 64
    uintptr_t half_wraps;
#endif
#if !SONDE_SAMPLES_ONLY
    struct sonde_string *strings;
    struct sonde_recording *restating; /* if not NULL, state is written to this one alone */
#endif
#if SONDE_TASKS
    uintptr_t last_ticket;
    struct sonde_process kernel; /* pid 0, and the head of the list of processes */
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
