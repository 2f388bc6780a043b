/* What the recorder's files share: small helpers, and each other's functions. */
#ifndef SONDE_INTERNAL_H
#define SONDE_INTERNAL_H

#include "structures.h"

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
SONDE_INTERNAL size_t sonde_state_share(const struct sonde_recording *recording);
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
/* run_time.c */
SONDE_INTERNAL void sonde_read_run_time(const struct sonde_task *task, uint64_t *ticks,
                                        uint64_t *own_ticks);
SONDE_INTERNAL void sonde_write_run_time(const struct sonde_task *task, bool is_baseline);
SONDE_INTERNAL void sonde_write_run_times(struct sonde_recording *recording,
                                          const struct sonde_process *process);
SONDE_INTERNAL void sonde_write_members_run_times(struct sonde_recording *recording);

/* tasks.c */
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
/* processes.c. With its tasks, but not its mappings. */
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

/* exit_dumps.c. While the root is still there. `directory` may be NULL. */
SONDE_INTERNAL void sonde_name_dump(struct sonde_recording *recording, const char *directory);

/* pressure.c. At most SONDE_SLOW_DOWN. */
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
