/*
 * The short path for frequent events, compiled into each of their hooks. It serves the usual case:
 * one recording wants the type, no hook is interrupted, and the chunk has room. In any other it has
 * published nothing, and the hook goes the general way.
 */
#ifndef SONDE_SHORTCUT_H
#define SONDE_SHORTCUT_H

#include "visit.h"

#define SONDE_SHORTCUT_FIELDS 3

/* Interrupts must be masked. Returns the station to write to, or NULL having left again. */
SONDE_HOT struct sonde_station *sonde_enter_shortcut(struct sonde_visit *visit, unsigned type)
{
#if SONDE_SHORTCUTS
    const size_t room =
        SONDE_HEAD_ROOM + SONDE_SHORTCUT_FIELDS * SONDE_MAX_VARINT + SONDE_STACK_ROOM;
    unsigned number = sonde_this_cpu();
    struct sonde_cpu *cpu = &sonde_core.cpus[number];

    if (!sonde_claim_level(cpu, 0))
        return NULL;
    struct sonde_station *station = SONDE_LOAD(cpu->only_station[type], SEQ_CST);
    const struct sonde_task *task = sonde_task_on(number);
    if (SONDE_RARELY(!station || station->writers[0].thread != sonde_thread_of(task) ||
                     !sonde_station_has(station, task) ||
                     !sonde_has_room(&station->writers[0], station->writers[0].cursor, room))) {
        SONDE_STORE(cpu->busy[0], 0, RELEASE);
        return NULL;
    }
    visit->cpu = cpu;
    visit->task = task;
    visit->level = 0;
    visit->now = sonde_read_clock();
    return station;
#else
    (void)visit, (void)type;
    return NULL;
#endif
}

/* False, having left, if the stack turns out not to fit. */
SONDE_HOT bool sonde_append_shortly(struct sonde_station *station, const struct sonde_visit *visit,
                                    unsigned type, unsigned field_count, uint64_t first,
                                    uint64_t second, uint64_t third,
                                    const struct sonde_registers *registers)
{
    struct sonde_writer *writer = &station->writers[0];
    uint8_t *out =
        sonde_put_head(writer->cursor, writer, type | (registers ? writer->stack_tag : 0),
                       field_count, visit->now);

    if (field_count > 0)
        out = sonde_put_first_field(out, writer, type, first);
    if (field_count > 1)
        out = sonde_put_short_varint(out, second);
    if (field_count > 2)
        out = sonde_put_short_varint(out, third);
    if (registers && writer->depth &&
        SONDE_RARELY(!(out = sonde_put_stack(out, writer, registers, false)))) {
        sonde_abandon_chunk(writer);
        SONDE_STORE(visit->cpu->busy[0], 0, RELEASE);
        return false;
    }
    sonde_count(writer, type);
    sonde_publish(writer, out);
    return true;
}

#endif
