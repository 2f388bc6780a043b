/* The recorder's data, and what its files share. */
#ifndef SONDE_INTERNAL_H
#define SONDE_INTERNAL_H

#include "cpu.h"
#include "encode.h"
#include "sonde.h"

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
    uintptr_t hints[SONDE_HAS_LINK_REGISTER ? 1 : SONDE_HINT_SLOTS]; /* 0 in a slot without one */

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
    uintptr_t addresses[3];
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

/* A record's bytes, in two pieces. */
struct sonde_bytes_pair {
    const void *data[2];
    size_t size[2];
};

/* A record on its way to the writers. */
struct sonde_entry {
    unsigned type;
    unsigned field_count;
    const uint64_t *fields;
    const struct sonde_registers *registers; /* where its stack starts; NULL for none */
    const struct sonde_bytes_pair *bytes;    /* NULL for none */
};

static inline size_t sonde_text_size(const char *text)
{
    size_t size = 0;
    for (; text && text[size]; size++)
        __asm__(""); /* or the compiler would call strlen */
    return size;
}

/* `size` is in whole words. Volatile keeps the compiler from calling memset. */
static inline void sonde_clear(void *block, size_t size)
{
    for (; size >= SONDE_WORD; size -= SONDE_WORD)
        ((volatile struct sonde_loose_word *)((uint8_t *)block + size))[-1].value = 0;
}

static inline uint8_t *sonde_copy(void *to, const void *from, size_t size)
{
    uint8_t *out = (uint8_t *)to;
    const uint8_t *in = (const uint8_t *)from;
#ifndef __OPTIMIZE_SIZE__
    for (; size >= SONDE_WORD; size -= SONDE_WORD, in += SONDE_WORD, out += SONDE_WORD) {
        ((struct sonde_loose_word *)out)->value = ((const struct sonde_loose_word *)in)->value;
        __asm__("" ::: "memory"); /* or memcpy */
    }
#endif
    while (size--)
        *(volatile uint8_t *)out++ = *in++;
    return out;
}

SONDE_HOT void sonde_copy_registers(struct sonde_registers *to, const struct sonde_registers *from)
{
    to->pc = from->pc;
    to->sp = from->sp;
    to->fp = from->fp;
    to->link = from->link;
    to->saved = from->saved;
    to->is_user = from->is_user;
}

SONDE_HOT bool sonde_has_room(const struct sonde_writer *writer, const uint8_t *out, size_t size)
{
    return (uintptr_t)out + size <= SONDE_LOAD(writer->limit, SEQ_CST);
}

/* The largest record that a slot is expected to take, after a tally of the usual size. */
static inline size_t sonde_record_room(size_t slot_size)
{
    return slot_size - sizeof(struct sonde_slot) - (8 + SONDE_LEDGER_TYPES);
}

static inline unsigned sonde_this_cpu(void)
{
#if SONDE_MAX_CPUS > 1
    return sonde_port_cpu();
#else
    return 0;
#endif
}

static inline unsigned sonde_cpu_count(void)
{
    return SONDE_MAX_CPUS > 1 ? sonde_core.cpu_count : 1;
}

/* The smallest core copies no registers but sp, fp and the link register. */
static inline const uint8_t *sonde_register_slots(void)
{
    return SONDE_SAMPLES_ONLY ? NULL : sonde_core.machine->register_slots;
}

/* The most that a copied part takes besides the bytes of the stack. */
static inline size_t sonde_copy_overhead(void)
{
    size_t registers = sonde_register_slots() ? SONDE_DWARF_REGISTERS : 3;
    return 12 + (1 + registers) * SONDE_MAX_WORD_VARINT;
}

/* chunk.c */
SONDE_INTERNAL void sonde_begin_chunk(struct sonde_chunk_header *header,
                                      const struct sonde_recording *recording, unsigned kind,
                                      unsigned cpu, unsigned lane, uint32_t sequence,
                                      uint64_t time);
SONDE_INTERNAL void sonde_seal_chunk(struct sonde_chunk_header *header, const void *payload);
SONDE_INTERNAL void sonde_begin_ledger(struct sonde_ledger_chunk *ledger,
                                       const struct sonde_recording *recording, unsigned cpu,
                                       unsigned lane);
SONDE_INTERNAL void sonde_describe(struct sonde_recording *recording);

/* buffer.c */
SONDE_INTERNAL struct sonde_slot *sonde_take_slot(struct sonde_recording *recording,
                                                  bool is_for_state);
SONDE_INTERNAL void sonde_seal_open_chunk(struct sonde_writer *writer);
SONDE_INTERNAL void sonde_seal_slot(struct sonde_recording *recording, struct sonde_slot *slot);

/* writer.c */
/* Seals the open chunk, and opens another for a record of this type or else notes its drop. */
SONDE_INTERNAL bool sonde_next_chunk(struct sonde_writer *writer, unsigned type, uint64_t now,
                                     bool may_fit);
/* Counts a record that came while every writer that could take it was interrupted. */
SONDE_INTERNAL void sonde_refuse(struct sonde_station *station, unsigned type);

/* append.c. Records an event of the current task, in those of its recordings that want the type and
 * have one of these member bits. */
SONDE_INTERNAL void sonde_emit_among(const struct sonde_entry *entry, uintptr_t among);
#define sonde_emit(entry) sonde_emit_among(entry, UINTPTR_MAX)

/* layout.c */
SONDE_INTERNAL bool sonde_options_are_valid(const struct sonde_options *options);
SONDE_INTERNAL void sonde_release(struct sonde_recording *recording);

SONDE_INTERNAL void *sonde_allocate_cleared(const struct sonde_memory *memory, size_t size);
SONDE_INTERNAL void sonde_release_block(const struct sonde_recording *recording, void *block,
                                        size_t size);

#if SONDE_AUX_AREA
/* aux_area.c */
SONDE_INTERNAL bool sonde_make_aux(struct sonde_recording *recording);
SONDE_INTERNAL void sonde_release_aux(struct sonde_recording *recording);
SONDE_INTERNAL bool sonde_give_aux(const struct sonde_recording *recording, sonde_chunk_sink *sink,
                                   void *context);
SONDE_INTERNAL bool sonde_drain_aux(struct sonde_recording *recording, sonde_chunk_sink *sink,
                                    void *context);
#else
#define sonde_make_aux(recording) true
#define sonde_release_aux(recording) ((void)0)
#define sonde_give_aux(recording, sink, context) true
#define sonde_drain_aux(recording, sink, context) true
#endif

/* recording.c */
SONDE_INTERNAL void sonde_set_mask(struct sonde_recording *recording, uint64_t mask);
/* Returns once every hook that was inside has left, or after that many looks at one. */
SONDE_INTERNAL void sonde_wait_for_writers(uintptr_t patience);
#define SONDE_FOREVER UINTPTR_MAX

/* snapshot.c */
SONDE_INTERNAL bool sonde_give_sealed(const struct sonde_recording *recording,
                                      const struct sonde_chunk_header *original,
                                      const void *payload, sonde_chunk_sink *sink, void *context);
SONDE_INTERNAL bool sonde_snapshot_within(struct sonde_recording *recording, uintptr_t patience,
                                          sonde_chunk_sink *sink, void *context);
SONDE_INTERNAL struct sonde_ledger_chunk *sonde_ledger_at(struct sonde_recording *recording,
                                                          unsigned index);
SONDE_INTERNAL bool sonde_give_ledger(const struct sonde_recording *recording,
                                      const struct sonde_ledger_chunk *ledger,
                                      sonde_chunk_sink *sink, void *context);

#if !SONDE_SAMPLES_ONLY
/* events.c */
SONDE_INTERNAL void sonde_emit_signpost(const struct sonde_registers *registers,
                                        enum sonde_signpost_kind kind, uint32_t string,
                                        uintptr_t argument);

/* state.c. Records in the state lane, as `thread`, in the recordings whose bits are given. */
SONDE_INTERNAL void sonde_emit_state(const struct sonde_entry *entry, uint64_t thread,
                                     uintptr_t among);
SONDE_INTERNAL void sonde_restate(struct sonde_recording *recording, bool is_start);
SONDE_INTERNAL uint32_t sonde_link_string(struct sonde_string *string);
#define SONDE_ANY_USER UINT32_MAX
#endif

#if SONDE_PROVIDERS
/* A provider's event, while its values are gathered. */
struct sonde_event_data {
    uint64_t start, fields[1 + SONDE_MAX_EVENT_FIELDS];
    unsigned field_count;
    size_t text_size;
    char texts[SONDE_MAX_EVENT_TEXT];
};

static inline void sonde_begin_event(struct sonde_event_data *data, const struct sonde_event *event)
{
    data->start = sonde_now();
    data->fields[0] = event->index;
    data->field_count = 1;
    data->text_size = 0;
}

/* providers.c. Gives a letter for each field, and the selection bits. False if it is malformed. */
SONDE_INTERNAL bool sonde_read_definition(const char *definition, char *types,
                                          uintptr_t *recordings);
SONDE_INTERNAL void sonde_update_events(void);
/* How much of a text there is room for. It is copied to the end of `texts`, and then added. */
SONDE_INTERNAL size_t sonde_fit_text(const struct sonde_event_data *data, size_t size);
SONDE_INTERNAL void sonde_add_value(struct sonde_event_data *data, char type, uint64_t value);
SONDE_INTERNAL void sonde_write_event(const struct sonde_event *event,
                                      const struct sonde_event_data *data,
                                      const struct sonde_registers *registers);
#if SONDE_SYSCALLS
/* program_events.c */
SONDE_INTERNAL void sonde_forget_program_events(void);
SONDE_INTERNAL int sonde_call_provide(const struct sonde_process *caller, uint32_t index,
                                      uintptr_t values);
SONDE_INTERNAL int sonde_call_select(struct sonde_recording *recording, uintptr_t address,
                                     size_t size);
#endif
#endif

#if SONDE_TASKS
/* tasks.c */
SONDE_INTERNAL void sonde_read_run_time(const struct sonde_task *task, uint64_t *ticks,
                                        uint64_t *own_ticks);
SONDE_INTERNAL void sonde_write_run_times(struct sonde_recording *recording,
                                          const struct sonde_process *process);
SONDE_INTERNAL void sonde_write_members_run_times(struct sonde_recording *recording);
SONDE_INTERNAL void sonde_restate_tasks(const struct sonde_process *process, bool is_start);

static inline struct sonde_task *sonde_current_task(void)
{
    uintptr_t interrupts = sonde_port_mask_interrupts();
    struct sonde_task *task = sonde_port_current_task();
    sonde_port_restore_interrupts(interrupts);
    return task;
}

/* Tasks and processes are in lists whose items know the pointer that leads to them. */
#define SONDE_LINK(item, place)                 \
    do {                                        \
        (item)->link = (place);                 \
        (item)->next = *(place);                \
        if ((item)->next)                       \
            (item)->next->link = &(item)->next; \
        *(place) = (item);                      \
    } while (0)

#define SONDE_UNLINK(item)                     \
    do {                                       \
        *(item)->link = (item)->next;          \
        if ((item)->next)                      \
            (item)->next->link = (item)->link; \
    } while (0)

#define SONDE_EACH_MEMBER(process, recording)                                        \
    for (struct sonde_process *process /* NOLINT */ = &sonde_core.kernel; (process); \
         (process) = (process)->next)                                                \
        if ((process)->recordings & (recording)->member_bit)
#endif

#if SONDE_PROCESSES
/* processes.c */
/* With its tasks, but not its mappings. */
SONDE_INTERNAL void sonde_restate_process(const struct sonde_process *process, bool is_start);
#endif

#if SONDE_SYSCALLS
/* following.c: what a process's life does to the recordings that syscalls made. */
SONDE_INTERNAL void sonde_follow_create(struct sonde_process *process);
SONDE_INTERNAL uintptr_t sonde_follow_exec(struct sonde_process *process);
SONDE_INTERNAL void sonde_unfollow(struct sonde_process *process, uintptr_t recordings);
SONDE_INTERNAL void sonde_follow_exit(struct sonde_process *process, const char *directory);
SONDE_INTERNAL void sonde_forget_members(const struct sonde_recording *recording);
#define SONDE_SYSTEM_PID (-1)
#define SONDE_NO_PID (-2)

/* buffer.c. At most SONDE_SLOW_DOWN. */
SONDE_INTERNAL enum sonde_pressure sonde_buffer_pressure(const struct sonde_recording *recording);

/* enable.c. `recording` is the one that `root` has already, or NULL. */
SONDE_INTERNAL int sonde_enable(struct sonde_process *caller, struct sonde_process *root,
                                struct sonde_recording *recording,
                                const struct sonde_options *options);

/* syscalls.c */
SONDE_INTERNAL struct sonde_recording *sonde_recording_of(int32_t pid);

/* user_strings.c */
SONDE_INTERNAL intptr_t sonde_register_string(struct sonde_process *process, uintptr_t text,
                                              size_t size);
SONDE_INTERNAL void sonde_release_unused_strings(void);
#endif

#endif
