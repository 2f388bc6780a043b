/*
 * The one path of every event. A hook has this shape:
 *
 *     struct sonde_hook *hook = SONDE_ENTER(type);
 *     if (!hook)
 *         return;
 *     SONDE_EACH_WRITER(writer, hook, sonde_mask_of(type))
 *         SONDE_RECORD(out, writer, hook, type, 2, 0, registers)
 *             out = sonde_put_word(sonde_put_word(out, first), second);
 *     sonde_leave(hook);
 *
 * No step on it takes longer with a larger chunk or buffer.
 */
#ifndef SONDE_HOOK_H
#define SONDE_HOOK_H

#include "compare.h"

/* Entering and leaving. */

#define SONDE_CLOCK_MASK (~(uint64_t)0 >> (64 - SONDE_CLOCK_BITS))

/* Whether a narrow clock is in the half of its range that the count of half wraps says. */
SONDE_INLINE bool sonde_clock_agrees(uint64_t ticks, uintptr_t half_wraps)
{
    return !(((uintptr_t)(ticks >> (SONDE_CLOCK_BITS - 1)) ^ half_wraps) & 1);
}

SONDE_INLINE uint64_t sonde_extend_clock(uint64_t ticks, uintptr_t half_wraps)
{
    return (uint64_t)(half_wraps >> 1) << SONDE_CLOCK_BITS % 64 | (ticks & SONDE_CLOCK_MASK);
}

/* sonde_now(), for code that has masked interrupts. */
SONDE_STEP uint64_t sonde_read_clock(void)
{
#if SONDE_CLOCK_BITS == 64
    return sonde_port_clock();
#elif SONDE_MAX_CPUS == 1
    uint64_t ticks = sonde_port_clock();
    uintptr_t half_wraps = SONDE_LOAD(sonde_core.half_wraps, RELAXED);
    if (!SONDE_RARELY(!sonde_clock_agrees(ticks, half_wraps)))
        return sonde_extend_clock(ticks, half_wraps);
    return sonde_now();
#else
    return sonde_now();
#endif
}

/* hook.c. Counts the event as lost wherever its type is wanted, and restores interrupts. */
SONDE_INTERNAL void sonde_refuse(unsigned type, uint32_t mask, uintptr_t interrupts);

/* The first free level above the one that has been interrupted, or NULL. */
SONDE_INLINE struct sonde_hook *sonde_nested_level(struct sonde_hook *hook)
{
    for (unsigned level = 1; level < SONDE_LEVELS; level++)
        if (!(++hook)->is_busy)
            return hook;
    return NULL;
}

/*
 * Masks interrupts, claims this CPU's first free level and reads the clock. With no level free, or
 * on a CPU that the core has no room for, it counts the event as lost and returns NULL.
 *
 * What interrupts a hook runs to its end first, so a level needs no lock. Control either sees the
 * claim and waits, or else the hook sees all that control did before it looked.
 */
SONDE_STEP struct sonde_hook *sonde_enter(unsigned type, uint32_t mask)
{
    uintptr_t interrupts = sonde_port_mask_interrupts();
    unsigned cpu = sonde_this_cpu();
    struct sonde_hook *hook = NULL;
    bool has_level = !SONDE_RARELY(cpu >= SONDE_MAX_CPUS);

    if (has_level) {
        hook = sonde_core.cpus[cpu].levels;
        SONDE_KEEP_IN_REGISTER(hook);
        has_level = !SONDE_RARELY(hook->is_busy) || (hook = sonde_nested_level(hook));
    }
    if (SONDE_RARELY(!has_level)) {
        sonde_refuse(type, mask, interrupts);
        return NULL;
    }
    SONDE_STORE(hook->is_busy, 1, SEQ_CST);
    hook->interrupts = interrupts;
    hook->now = sonde_read_clock();
#if SONDE_TASKS
    hook->task = sonde_port_current_task();
    hook->thread = (sonde_thread_id)hook->task->id;
#endif
    return hook;
}

#define SONDE_ENTER(type) sonde_enter(type, sonde_mask_of(type))

SONDE_STEP void sonde_leave(struct sonde_hook *hook)
{
#if SONDE_TASKS
    uintptr_t ticks = (uintptr_t)((sonde_port_clock() - hook->now) & SONDE_CLOCK_MASK);
    sonde_store_time(&hook->own_ticks, hook->own_ticks + (ticks + hook->unseen_ticks));
#endif
    uintptr_t interrupts = hook->interrupts;
    SONDE_STORE(hook->is_busy, 0, RELEASE);
    sonde_port_restore_interrupts(interrupts);
}

/*
 * For a record's stack: the registers of the code that called the function in which this stands,
 * which may be a SONDE_HOOK_BODY.
 */
#define SONDE_CALLER(hook) sonde_set_caller(&(hook)->caller, SONDE_CALLER_PC(), SONDE_CALLER_FP())

#define SONDE_NO_REGISTERS ((const struct sonde_registers *)NULL)

/* Choosing the writers. */

SONDE_INLINE bool sonde_writer_wants(const struct sonde_writer *writer, uint32_t mask)
{
    return SONDE_LOAD_SETTING(writer->mask, RELAXED) & mask;
}

#if SONDE_SYSCALLS
SONDE_INLINE bool sonde_writer_has(const struct sonde_writer *writer, const struct sonde_task *task)
{
    return writer->member_bit & SONDE_LOAD(task->process->recordings, RELAXED);
}
#else
#define sonde_writer_has(writer, task) true
#endif

/* The hook's writer in each recording that is on and has a bit of `mask`. */
#define SONDE_EACH_WANTING(writer, hook, mask)                                                    \
    for (struct sonde_writer *writer /* NOLINT */ = SONDE_LOAD_SETTING((hook)->writers, SEQ_CST); \
         (writer); (writer) = SONDE_LOAD_SETTING((writer)->next, SEQ_CST))                        \
        if (sonde_writer_wants(writer, mask))

/* Of those, the ones whose recording has the current task. */
#define SONDE_EACH_WRITER(writer, hook, mask) \
    SONDE_EACH_WANTING(writer, hook, mask)    \
        if (sonde_writer_has(writer, (hook)->task))

/* Writing a record. */

/* The most that a record takes with fields of a word each, but for bytes, callers and copies. */
#define SONDE_RECORD_ROOM(field_count) \
    (2 + SONDE_MAX_VARINT + (field_count)*SONDE_MAX_WORD_VARINT + SONDE_STACK_ROOM)
#define SONDE_THREAD_ROOM (SONDE_PROCESSES ? 13 : SONDE_TASKS ? 9 : 0)
/* What a 64-bit field may take beyond a word's room. */
#define SONDE_WIDE_ROOM (SONDE_MAX_VARINT - SONDE_MAX_WORD_VARINT)

/*
 * writer.c. The rare way to begin a record: in a new chunk, for another thread, or after a long
 * time. Returns where its fields go; or NULL, and the record has been counted as lost.
 */
SONDE_INTERNAL uint8_t *sonde_make_room(struct sonde_writer *writer, unsigned head, size_t room);
/* Gives up the chunk in which a stack did not fit. True if another would be no use. */
SONDE_INTERNAL bool sonde_abandon_record(struct sonde_writer *writer, unsigned type);
SONDE_INTERNAL void sonde_add_type(struct sonde_writer *writer, unsigned type);
/* Works out beforehand what a chunk needs if its tally has that many types. */
SONDE_INTERNAL void sonde_size_tally(struct sonde_writer *writer, unsigned types);

#if SONDE_TASKS
#define sonde_has_thread(writer, hook) ((writer)->thread == (hook)->thread)
#else
#define sonde_has_thread(writer, hook) true
#endif

/* The tag and the count of fields. These CPUs' compilers would keep each byte in a register. */
SONDE_INLINE uint8_t *sonde_put_head(uint8_t *out, unsigned head)
{
#ifdef __arm__
    SONDE_KEEP_IN_REGISTER(head);
#endif
    ((struct sonde_loose16 *)out)->value = (uint16_t)head;
    return out + 2;
}

/* Writes a record's head, and returns where its fields go, or NULL if it was lost. */
SONDE_STEP uint8_t *sonde_begin_record(struct sonde_writer *writer, const struct sonde_hook *hook,
                                       unsigned head, size_t room)
{
    uint8_t *out = writer->cursor;
    uint64_t now = hook->now, ticks = now - writer->ledger.times.last_event;

    if (SONDE_RARELY(ticks != (uintptr_t)ticks ||
                     (uintptr_t)out + room > SONDE_LOAD_SETTING(writer->limit, SEQ_CST) ||
                     !sonde_has_thread(writer, hook)))
        return sonde_make_room(writer, head, room + SONDE_THREAD_ROOM);
    sonde_store_time(&writer->ledger.times.last_event, now);
    out = sonde_put_word(sonde_put_head(out, head), (uintptr_t)ticks);
    if (!out)
        __builtin_unreachable();
    return out;
}

/* Two fields. */
SONDE_INLINE uint8_t *sonde_put_thread_id(uint8_t *out, uint64_t id)
{
    if (SONDE_PROCESSES)
        out = sonde_put_word(out, (uintptr_t)(id >> 32));
    else
        *out++ = 0;
    return sonde_put_word(out, (uint32_t)id);
}

/* Returns the count before. After a 0, the type must be added to the writer's tallies. */
SONDE_INLINE uintptr_t sonde_count(struct sonde_writer *writer, unsigned type)
{
    uintptr_t *count = &writer->ledger.counts[SONDE_SAMPLES_ONLY ? 0 : type], before = *count;
    SONDE_STORE(*count, before + 1, RELAXED);
    return SONDE_SAMPLES_ONLY ? 1 : before;
}

/* Makes all up to `end` part of the chunk, in one store. */
SONDE_INLINE void sonde_publish(struct sonde_writer *writer, uint8_t *end)
{
    uint8_t *payload = writer->payload;
    writer->cursor = end;
    SONDE_STORE(((struct sonde_chunk_header *)(void *)payload)[-1].length,
                (uint32_t)(end - payload), RELEASE);
}

SONDE_INLINE bool sonde_wants_stack(const struct sonde_writer *writer, unsigned type)
{
    return writer->stack_mask >> (type & 31) & 1;
}

/*
 * Adds the stack, if `registers` is not NULL, and publishes the record. False if it must be written
 * again. It is counted first, so that a writer stopped dead leaves a loss and never a surplus.
 */
SONDE_STEP bool sonde_end_record(struct sonde_writer *writer, unsigned type, uint8_t *out,
                                 const struct sonde_registers *registers)
{
    if (registers) {
        bool is_user = SONDE_PROCESSES && registers->is_user;
        *writer->cursor |= SONDE_TAG_STACK;
        out = !SONDE_WALK || SONDE_RARELY(writer->unwalked_mask >> (type & 31) & 1)
                  ? sonde_put_unwalked_stack(out, writer, registers)
                  : sonde_put_walked_stack(out, writer, registers, is_user);
        if (SONDE_RARELY(!out))
            return sonde_abandon_record(writer, type);
    }
    uintptr_t before = sonde_count(writer, type);
    sonde_publish(writer, out);
    if (SONDE_RARELY(!before))
        sonde_add_type(writer, type);
    return true;
}

/*
 * Writes a record, whose fields the statement that follows puts at `out`. That statement runs not
 * at all if the record is lost, and twice if it has to move to a new chunk. `tag` is the type, with
 * SONDE_TAG_BYTES if bytes follow the fields; `more_room` is for those and for wide fields.
 * `registers` may be NULL, and is evaluated only if the recording wants this type's stacks.
 */
#define SONDE_RECORD(out, writer, hook, tag, field_count, more_room, registers)                   \
    for (uint8_t * out /* NOLINT */, is_done_ = false;                                            \
         !is_done_ && ((out) = sonde_begin_record(writer, hook, (tag) | (field_count) << 8,       \
                                                  SONDE_RECORD_ROOM(field_count) + (more_room))); \
         is_done_ = sonde_end_record(writer, (tag)&SONDE_TAG_TYPE, out,                           \
                                     sonde_wants_stack(writer, tag) ? (registers) : NULL))

/* An address, as the difference from the last one of its kind, which is a SONDE_LAST_*. */
SONDE_STEP uint8_t *sonde_put_address(uint8_t *out, struct sonde_writer *writer, unsigned kind,
                                      uintptr_t address)
{
    uintptr_t last = writer->addresses[kind];
    writer->addresses[kind] = address;
    return sonde_put_difference(out, address, last);
}

#if !SONDE_SAMPLES_ONLY
/* hook.c. Writes an entry, none of whose fields is a difference, with one writer. */
SONDE_INTERNAL void sonde_write_entry(struct sonde_writer *writer, const struct sonde_entry *entry);

/* A page fault. The kernel's addresses are hidden from a user's recording. */
SONDE_INLINE uint8_t *sonde_put_fault(uint8_t *out, struct sonde_writer *writer, uintptr_t address,
                                      enum sonde_access access)
{
    if (SONDE_RARELY(sonde_hides_kernel(writer->recording)) &&
        address > sonde_core.machine->user_end - 1)
        address = SONDE_HIDDEN_ADDRESS;
    out = sonde_put_address(out, writer, SONDE_LAST_FAULT, address);
    *out = access & 3;
    return out + 1;
}
#endif

#endif
