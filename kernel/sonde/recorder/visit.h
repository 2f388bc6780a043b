/* A hook's stay among its CPU's writers, and the steps that every record takes. */
#ifndef SONDE_VISIT_H
#define SONDE_VISIT_H

#include "stack.h"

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

SONDE_HOT const struct sonde_task *sonde_this_task(void)
{
#if SONDE_TASKS
    return sonde_port_current_task();
#else
    return NULL;
#endif
}

/*
 * Interrupts must be masked. What interrupts a hook runs to its end first, so no lock is needed.
 * Control sees the store, or else the hook sees what control did before it looked.
 */
SONDE_HOT bool sonde_claim_level(struct sonde_cpu *cpu, unsigned level)
{
    if (SONDE_RARELY(cpu->busy[level]))
        return false;
    SONDE_STORE(cpu->busy[level], 1, SEQ_CST);
    return true;
}

SONDE_HOT void sonde_enter(struct sonde_visit *visit)
{
    visit->cpu = &sonde_core.cpus[sonde_this_cpu()];
    for (visit->level = 0;
         visit->level < SONDE_LEVELS && !sonde_claim_level(visit->cpu, visit->level);)
        visit->level++;
    visit->task = sonde_this_task();
    visit->now = sonde_read_clock();
}

/* `unseen_ticks` is what the stay cost outside its two readings of the clock. */
SONDE_HOT void sonde_leave(const struct sonde_visit *visit, uint64_t unseen_ticks)
{
    struct sonde_cpu *cpu = visit->cpu;

    /* The time of a nested stay is within that of the one it interrupted. */
    if (SONDE_TASKS && visit->level == 0)
        sonde_store_time(&cpu->own_ticks,
                         sonde_read_clock() - visit->now + unseen_ticks + cpu->own_ticks);
    if (visit->level < SONDE_LEVELS)
        SONDE_STORE(cpu->busy[visit->level], 0, RELEASE);
}

#define SONDE_EACH_STATION(station, cpu)                                                    \
    for (struct sonde_station *station /* NOLINT */ = SONDE_LOAD((cpu)->stations, SEQ_CST); \
         (station); (station) = SONDE_LOAD((station)->next, SEQ_CST))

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

SONDE_HOT bool sonde_station_has(const struct sonde_station *station, const struct sonde_task *task)
{
    return !SONDE_SYSCALLS || (station->member_bit & sonde_recordings_of(task));
}

/* `type` is that of an event. */
SONDE_HOT bool sonde_station_wants(const struct sonde_station *station, unsigned type)
{
    return SONDE_LOAD(station->mask, RELAXED) & SONDE_MASK(type);
}

/* A thread record, and the head of the record itself. */
#define SONDE_HEAD_ROOM (13 + 2 + SONDE_MAX_VARINT)

SONDE_HOT uint8_t *sonde_put_head(uint8_t *out, struct sonde_writer *writer, unsigned tag,
                                  unsigned field_count, uint64_t now)
{
    uint64_t ticks = now - writer->ledger.times.last_event;
    sonde_store_time(&writer->ledger.times.last_event, now);
    ((struct sonde_loose16 *)out)->value = (uint16_t)(tag | field_count << 8);
    return sonde_put_short_varint(out + 2, ticks);
}

/* The first field. In some types it is an address, which is written as a difference. */
SONDE_HOT uint8_t *sonde_put_first_field(uint8_t *out, struct sonde_writer *writer, unsigned type,
                                         uint64_t value)
{
    uintptr_t address = (uintptr_t)value, *last = &writer->addresses[SONDE_LAST_FAULT];

    if (type == SONDE_MALLOC || type == SONDE_FREE)
        last = &writer->addresses[SONDE_LAST_HEAP];
    else if (type == SONDE_KMALLOC || type == SONDE_KFREE)
        last = &writer->addresses[SONDE_LAST_KERNEL_HEAP];
    else if (type != SONDE_PAGE_FAULT)
        return sonde_put_short_varint(out, value);
    else if (SONDE_SYSCALLS && SONDE_RARELY(address > writer->last_visible))
        address = SONDE_HIDDEN_ADDRESS;
    out = sonde_put_difference(out, address, *last);
    *last = address;
    return out;
}

/* Before the record is published, so that a writer stopped dead leaves a loss, never a surplus. */
SONDE_HOT void sonde_count(struct sonde_writer *writer, unsigned type)
{
#if defined(__x86_64__)
    /* One instruction, not three. */
    __asm__ volatile("incq %0" : "+m"(writer->ledger.counts[type]));
#else
    SONDE_STORE(writer->ledger.counts[type], writer->ledger.counts[type] + 1, RELAXED);
#endif
}

/* Makes all up to `end` part of the chunk, in one store. */
SONDE_HOT void sonde_publish(struct sonde_writer *writer, uint8_t *end)
{
    uint8_t *payload = writer->payload;
    writer->cursor = end;
    SONDE_STORE(((struct sonde_chunk_header *)(void *)payload)[-1].length,
                (uint32_t)(end - payload), RELEASE);
}

/* append.c. Each counts the record, and writes it if it can. False if it was dropped. */
SONDE_INTERNAL bool sonde_append(struct sonde_writer *writer, const struct sonde_entry *entry,
                                 uint64_t thread, uint64_t now);
SONDE_INTERNAL bool sonde_append_at(struct sonde_station *station, const struct sonde_visit *visit,
                                    const struct sonde_entry *entry, uint64_t thread);

#endif
