/* The path of every event: into a CPU's writers, through one record, and out again. */
#ifndef SONDE_APPEND_H
#define SONDE_APPEND_H

#include "stack.h"

/* A hook's stay among its CPU's writers. */
struct sonde_visit {
    struct sonde_cpu *cpu;
    const struct sonde_task *task;
    unsigned level; /* SONDE_LEVELS if every writer has been interrupted */
    uint64_t now;
};

SONDE_HOT uint64_t sonde_read_clock(void)
{
#if SONDE_CLOCK_BITS < 64
    return sonde_now();
#else
    return sonde_port_clock();
#endif
}

/* Interrupts must be masked. What interrupts this runs to its end first, so no lock is needed. */
SONDE_HOT void sonde_enter(struct sonde_visit *visit)
{
    unsigned number = sonde_this_cpu();
    struct sonde_cpu *cpu = &sonde_core.cpus[number];
    unsigned level = 0;

    while (level < SONDE_LEVELS && SONDE_RARELY(SONDE_LOAD(cpu->busy[level], RELAXED)))
        level++;
    /* Control sees this store, or this hook sees what control did before it looked. */
    if (level < SONDE_LEVELS)
        SONDE_STORE(cpu->busy[level], 1, SEQ_CST);
    visit->cpu = cpu;
    visit->level = level;
#if SONDE_TASKS
    visit->task = sonde_port_task(number);
#else
    visit->task = NULL;
#endif
    visit->now = sonde_read_clock();
}

/* `unseen_ticks` is what the stay cost outside its two readings of the clock. */
SONDE_HOT void sonde_leave(const struct sonde_visit *visit, uint64_t unseen_ticks)
{
    struct sonde_cpu *cpu = visit->cpu;

    /* The time of a nested stay is within that of the one it interrupted. */
    if (SONDE_TASKS && visit->level == 0)
        sonde_store_time(&cpu->own_ticks,
                         cpu->own_ticks + (sonde_read_clock() - visit->now) + unseen_ticks);
    if (visit->level < SONDE_LEVELS)
        SONDE_STORE(cpu->busy[visit->level], 0, RELEASE);
}

#define SONDE_EACH_STATION(station, cpu)                                                     \
    for (struct sonde_station * (station) = SONDE_LOAD((cpu)->stations, SEQ_CST); (station); \
         (station) = SONDE_LOAD((station)->next, SEQ_CST))

SONDE_HOT uintptr_t sonde_recordings_of(const struct sonde_task *task)
{
#if SONDE_SYSCALLS
    return SONDE_LOAD(task->process->recordings, RELAXED);
#else
    (void)task;
    return SONDE_EVERYONE;
#endif
}

SONDE_HOT uint64_t sonde_thread_of(const struct sonde_task *task)
{
#if SONDE_TASKS
    return task->id;
#else
    (void)task;
    return 0;
#endif
}

/* The mask bit that selects a record. Strings and the like go with the state, which is always on.
 */
SONDE_HOT uint32_t sonde_mask_of(unsigned type)
{
    return type < SONDE_EVENT_TYPES            ? SONDE_MASK(type)
           : type == SONDE_RECORD_SYSCALL_EXIT ? SONDE_MASK(SONDE_SYSCALL)
           : type == SONDE_RECORD_SWITCH_IN    ? SONDE_MASK(SONDE_CONTEXT_SWITCH)
                                               : SONDE_MASK_STATE;
}

SONDE_HOT bool sonde_station_wants(const struct sonde_station *station, unsigned type,
                                   uintptr_t among)
{
    return (SONDE_LOAD(station->mask, RELAXED) & sonde_mask_of(type)) &&
           (!SONDE_SYSCALLS || (station->member_bit & among));
}

/* Makes all up to `end` part of the chunk, in one store. */
SONDE_HOT void sonde_publish(struct sonde_writer *writer, uint8_t *end)
{
    struct sonde_slot *slot = (struct sonde_slot *)SONDE_LOAD(writer->open, RELAXED);
    writer->cursor = end;
    SONDE_STORE(slot->header.length, (uint32_t)(end - (uint8_t *)(slot + 1)), RELEASE);
}

/* Which last address a type's first field is a difference from, if any. */
SONDE_HOT uintptr_t *sonde_last_address(struct sonde_writer *writer, unsigned type)
{
    if (type == SONDE_MALLOC || type == SONDE_FREE)
        return &writer->addresses[0];
    if (type == SONDE_KMALLOC || type == SONDE_KFREE)
        return &writer->addresses[1];
    return type == SONDE_PAGE_FAULT ? &writer->addresses[2] : NULL;
}

SONDE_HOT uint8_t *sonde_put_fields(uint8_t *out, struct sonde_writer *writer,
                                    const struct sonde_entry *entry)
{
    uintptr_t *last = sonde_last_address(writer, entry->type);
    unsigned i = 0;
    if (last) {
        uintptr_t address = (uintptr_t)entry->fields[i++];
        if (SONDE_SYSCALLS && entry->type == SONDE_PAGE_FAULT && address > writer->last_visible)
            address = SONDE_HIDDEN_ADDRESS;
        out = sonde_put_difference(out, address, *last);
        *last = address;
    }
#pragma GCC unroll 3
    for (; i < entry->field_count; i++)
        out = sonde_put_varint(out, entry->fields[i]);
    if (entry->bytes) {
        out = sonde_put_varint(out, entry->bytes->size[0] + entry->bytes->size[1]);
        for (i = 0; i < 2; i++)
            out = sonde_copy(out, entry->bytes->data[i], entry->bytes->size[i]);
    }
    return out;
}

/* A thread record, and the head of the record itself. */
#define SONDE_HEAD_ROOM (13 + 2 + SONDE_MAX_VARINT)

SONDE_HOT size_t sonde_room_for(const struct sonde_entry *entry)
{
    return SONDE_HEAD_ROOM + entry->field_count * SONDE_MAX_VARINT + SONDE_STACK_ROOM +
           (entry->bytes ? 3 + entry->bytes->size[0] + entry->bytes->size[1] : 0);
}

/* Writes a record that has been counted. False if the open chunk has no room for it. */
SONDE_HOT bool sonde_try_append(struct sonde_writer *writer, const struct sonde_entry *entry,
                                const struct sonde_task *task, uint64_t thread, uint64_t now)
{
    uint8_t *out = writer->cursor;
    if (SONDE_RARELY(!sonde_has_room(writer, out, sonde_room_for(entry))))
        return false;
#if SONDE_TASKS
    if (SONDE_RARELY(writer->thread != thread))
        out = sonde_put_thread(out, writer, thread);
#else
    (void)thread;
#endif

    uint8_t *tag = out;
    ((struct sonde_loose16 *)out)->value =
        (uint16_t)(entry->type | (entry->bytes ? SONDE_TAG_BYTES : 0) | entry->field_count << 8);
    out = sonde_put_varint(out + 2, now - writer->ledger.times.last_event);
    if (!SONDE_SAMPLES_ONLY)
        out = sonde_put_fields(out, writer, entry);
    if (entry->registers && writer->depth) {
        *tag |= SONDE_TAG_STACK;
        out = sonde_put_stack(out, writer, entry->registers, task);
        if (SONDE_RARELY(!out)) {
            /* The last values have moved on without the record, so this chunk is finished. */
            writer->cursor = (uint8_t *)SONDE_LOAD(writer->limit, RELAXED);
            return false;
        }
    }
    sonde_store_time(&writer->ledger.times.last_event, now);
    sonde_publish(writer, out);
    return true;
}

/* Counting comes first, so that a writer stopped dead leaves a loss, never a surplus. */
SONDE_HOT void sonde_count(struct sonde_writer *writer, unsigned type)
{
    SONDE_STORE(writer->ledger.counts[type], writer->ledger.counts[type] + 1, RELAXED);
}

/* Writes a record that has been counted, in a new chunk if need be. False if it was dropped. */
SONDE_INTERNAL bool sonde_append_counted(struct sonde_writer *writer,
                                         const struct sonde_entry *entry,
                                         const struct sonde_task *task, uint64_t thread,
                                         uint64_t now);

SONDE_HOT bool sonde_append(struct sonde_writer *writer, const struct sonde_entry *entry,
                            const struct sonde_task *task, uint64_t thread, uint64_t now)
{
    sonde_count(writer, entry->type);
#ifndef __OPTIMIZE_SIZE__
    if (sonde_try_append(writer, entry, task, thread, now))
        return true;
    /* Copies, so that the hook's own need no addresses and can stay in registers. */
    if (__builtin_constant_p(entry->field_count) && entry->field_count <= 3 && !entry->bytes) {
        uint64_t fields[3];
        struct sonde_registers registers;
        struct sonde_entry copy = {entry->type, entry->field_count, fields, NULL, NULL};
#pragma GCC unroll 3
        for (unsigned i = 0; i < entry->field_count; i++)
            fields[i] = entry->fields[i];
        if (entry->registers) {
            sonde_copy_registers(&registers, entry->registers);
            copy.registers = &registers;
        }
        return sonde_append_counted(writer, &copy, task, thread, now);
    }
#endif
    return sonde_append_counted(writer, entry, task, thread, now);
}

SONDE_HOT bool sonde_append_at(struct sonde_station *station, const struct sonde_visit *visit,
                               const struct sonde_entry *entry, uint64_t thread)
{
    if (SONDE_RARELY(visit->level == SONDE_LEVELS)) {
        sonde_refuse(station, entry->type);
        return false;
    }
    return sonde_append(&station->writers[visit->level], entry, visit->task, thread, visit->now);
}

/* The whole of an ordinary hook: an event of the current task, for its recordings that want it. */
SONDE_HOT void sonde_deliver(const struct sonde_entry *entry)
{
    uintptr_t interrupts = sonde_port_mask_interrupts();
    struct sonde_visit visit;

    sonde_enter(&visit);
    SONDE_EACH_STATION(station, visit.cpu) {
        if (sonde_station_wants(station, entry->type, sonde_recordings_of(visit.task)))
            sonde_append_at(station, &visit, entry, sonde_thread_of(visit.task));
    }
    sonde_leave(&visit, sonde_core.hook_ticks);
    sonde_port_restore_interrupts(interrupts);
}

#ifdef __OPTIMIZE_SIZE__
#define SONDE_EMIT_OFTEN sonde_emit
#else
#define SONDE_EMIT_OFTEN sonde_deliver
#endif

#endif
