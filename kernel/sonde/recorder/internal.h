/* What the recorder's files offer one another and the layers above. */
#ifndef SONDE_RECORDER_INTERNAL_H
#define SONDE_RECORDER_INTERNAL_H

#include "structures.h"

#ifdef SONDE_INLINE_PORT
#include SONDE_INLINE_PORT
#endif

/* The one-file core defines this as `static`. */
#ifndef SONDE_INTERNAL
#define SONDE_INTERNAL
#endif

/*
 * The steps of an event are compiled into each hook. For size, they are compiled only into the
 * SONDE_FLAT functions.
 */
#define SONDE_INLINE static inline __attribute__((always_inline))
/* A body that hooks share. It asks for their caller, so it is inlined even to measure coverage. */
#define SONDE_HOOK_BODY static inline __attribute__((__always_inline__))
#ifdef __OPTIMIZE_SIZE__
#define SONDE_STEP static inline
#else
#define SONDE_STEP SONDE_INLINE
#endif

/*
 * A hook's loops mostly run once, so what GCC moves out of them only takes saved registers, and so
 * stack. Before GCC 12, this attribute would have dropped the command line's other options.
 */
#if defined(__OPTIMIZE_SIZE__) && __GNUC__ >= 12 && !defined(__clang__)
#define SONDE_FLAT \
    __attribute__((flatten, noinline, optimize("no-move-loop-invariants", "no-tree-loop-im")))
#else
#define SONDE_FLAT __attribute__((flatten, noinline))
#endif
#define SONDE_RARELY(condition) __builtin_expect(!!(condition), 0)

SONDE_INLINE unsigned sonde_this_cpu(void)
{
#if SONDE_MAX_CPUS > 1
    return sonde_port_cpu();
#else
    return 0;
#endif
}

SONDE_INLINE unsigned sonde_cpu_count(void)
{
    return SONDE_MAX_CPUS > 1 ? sonde_core.cpu_count : 1;
}

SONDE_INLINE bool sonde_hides_kernel(const struct sonde_recording *recording)
{
    return SONDE_SYSCALLS && recording->is_unprivileged;
}

/* A record's bytes, in two pieces. */
struct sonde_bytes_pair {
    const void *data[2];
    size_t size[2];
};

/* A record of any shape, for the code whose speed matters less. */
struct sonde_entry {
    unsigned type;
    unsigned field_count;
    const uint64_t *fields;
    const struct sonde_registers *registers; /* where its stack starts; NULL for none */
    const struct sonde_bytes_pair *bytes;    /* NULL for none */
};

/* chunk.c. A header begins hidden, with a sequence number, time and length of 0. */
SONDE_INTERNAL void sonde_begin_chunk(struct sonde_chunk_header *header,
                                      const struct sonde_recording *recording, unsigned kind,
                                      unsigned cpu, unsigned lane);
SONDE_INTERNAL void sonde_seal_chunk(struct sonde_chunk_header *header, const void *payload);
SONDE_INTERNAL void sonde_describe(struct sonde_recording *recording);

/* With its magic, a header that has been filled in becomes a chunk to whoever searches RAM. */
SONDE_INLINE void sonde_show_chunk(struct sonde_chunk_header *header)
{
    SONDE_STORE(header->magic[0], SONDE_MAGIC_LOW, RELEASE);
}

SONDE_INLINE void sonde_hide_chunk(struct sonde_chunk_header *header)
{
    SONDE_STORE(header->magic[0], 0, RELAXED);
    __asm__ volatile("" ::: "memory");
}

/* layout.c */
SONDE_INTERNAL bool sonde_options_are_valid(const struct sonde_options *options);
SONDE_INTERNAL void sonde_release(struct sonde_recording *recording);
SONDE_INTERNAL void *sonde_allocate_cleared(const struct sonde_memory *memory, size_t size);
SONDE_INTERNAL void sonde_release_block(const struct sonde_recording *recording, void *block,
                                        size_t size);

/* recording.c */
SONDE_INTERNAL void sonde_set_mask(struct sonde_recording *recording, uint64_t mask);
/* The writers of the first CPU, those of the next and so on, and then NULL. */
SONDE_INTERNAL struct sonde_writer *sonde_writer_at(const struct sonde_recording *recording,
                                                    unsigned index);
/* Their ledgers, then that of refused events, and then NULL. */
SONDE_INTERNAL struct sonde_ledger_chunk *sonde_ledger_at(struct sonde_recording *recording,
                                                          unsigned index);
/* Returns once every hook that was running has ended, or after that many looks at one. */
SONDE_INTERNAL void sonde_wait_for_hooks(uintptr_t patience);
#define SONDE_FOREVER UINTPTR_MAX

/* On one CPU there is nothing to wait for, since control runs only when no hook does. */
SONDE_INLINE void sonde_wait_until_zero(const uintptr_t *word, uintptr_t patience)
{
    while (SONDE_MAX_CPUS > 1 && patience && SONDE_LOAD(*word, SEQ_CST))
        patience -= patience != SONDE_FOREVER;
}

/* snapshot.c */
SONDE_INTERNAL bool sonde_give_sealed(const struct sonde_recording *recording,
                                      const struct sonde_chunk_header *original,
                                      const void *payload, sonde_chunk_sink *sink, void *context);
SONDE_INTERNAL bool sonde_give_ledger(const struct sonde_recording *recording,
                                      const struct sonde_ledger_chunk *ledger,
                                      sonde_chunk_sink *sink, void *context);
SONDE_INTERNAL bool sonde_snapshot_within(struct sonde_recording *recording, uintptr_t patience,
                                          sonde_chunk_sink *sink, void *context);

#if !SONDE_SAMPLES_ONLY
/* state.c. Control. Records in the state lane, as `thread`, where a member bit is `among` these. */
SONDE_INTERNAL void sonde_emit_state(const struct sonde_entry *entry, sonde_thread_id thread,
                                     uintptr_t among);
/* For such an entry: the registers of the code that called the function in which this stands. */
#define SONDE_CONTROL_CALLER() \
    sonde_set_caller(&sonde_core.control.caller, SONDE_CALLER_PC(), SONDE_CALLER_FP())
SONDE_INTERNAL void sonde_restate(struct sonde_recording *recording, bool is_start);
SONDE_INTERNAL uint32_t sonde_link_string(struct sonde_string *string);
#define SONDE_ANY_USER UINT32_MAX

#endif

#if SONDE_SYSCALLS
/* events.c */
SONDE_INTERNAL void sonde_emit_user_signpost(enum sonde_signpost_kind kind, uint32_t string,
                                             uintptr_t argument,
                                             const struct sonde_registers *user);
#endif

#endif
