/* Context switches: their events, and the run time of the task that leaves. */
#include "../recorder/shortcut.h"

#if SONDE_TASKS

/* Charges the task that leaves with all that has passed on this CPU since it came. */
SONDE_HOT void sonde_settle_run_time(const struct sonde_visit *visit)
{
    struct sonde_task *task = (struct sonde_task *)visit->task;
    struct sonde_cpu *cpu = visit->cpu;

    task->run_ticks += visit->now - cpu->switched_at;
    task->own_ticks += cpu->own_ticks - cpu->own_at_switch;
    cpu->switched_at = visit->now;
    cpu->own_at_switch = cpu->own_ticks;
}

/* After a followed switch, the next records are that thread's. */
SONDE_HOT void sonde_hand_over(struct sonde_writer *writer, const struct sonde_task *next)
{
    writer->thread = next->id;
    writer->ticket = next->ticket;
}

static SONDE_NOT_INLINED void sonde_switch_in_each(const struct sonde_task *next, unsigned reason,
                                                   const struct sonde_registers *caller)
{
    uint64_t fields[] = {next->id >> 32, (uint32_t)next->id, 0};
    const struct sonde_entry out = {SONDE_CONTEXT_SWITCH, 3, fields, caller, NULL};
    static const struct sonde_entry in = {SONDE_RECORD_SWITCH_IN, 0, NULL, NULL, NULL};
    uintptr_t interrupts = sonde_port_mask_interrupts();
    struct sonde_visit visit;

    sonde_enter(&visit);
    sonde_settle_run_time(&visit);
    SONDE_EACH_STATION(station, visit.cpu) {
        if (!sonde_station_wants(station, SONDE_CONTEXT_SWITCH))
            continue;
        bool follows = sonde_station_has(station, next);
        fields[2] = reason | (follows ? SONDE_SWITCH_FOLLOWED : 0);
        if (!sonde_station_has(station, visit.task)) {
            if (follows)
                sonde_append_at(station, &visit, &in, next->id);
        } else if (sonde_append_at(station, &visit, &out, visit.task->id) && follows) {
            sonde_hand_over(&station->writers[visit.level], next);
        }
    }
    sonde_leave(&visit, sonde_core.hook_ticks);
    sonde_port_restore_interrupts(interrupts);
}

SONDE_NOT_INLINED void sonde_record_switch(struct sonde_task *next, enum sonde_switch_reason reason)
{
    struct sonde_registers caller;

    SONDE_FIND_CALLER(caller);
#if SONDE_SHORTCUTS
    struct sonde_writer *writer = sonde_enter_shortcut(SONDE_CONTEXT_SWITCH);
    if (writer) {
        const struct sonde_visit visit = {writer->cpu, sonde_this_task(), 0, sonde_read_clock()};
        bool follows = sonde_station_has((struct sonde_station *)(void *)writer, next);
        uint8_t *out =
            sonde_begin_shortly(writer, visit.now, SONDE_CONTEXT_SWITCH, true, 3, next->id >> 32);

        out = sonde_put_short_varint(out, (uint32_t)next->id);
        *out++ = (uint8_t)((reason & SONDE_SWITCH_REASON) | (follows ? SONDE_SWITCH_FOLLOWED : 0));
        if (follows)
            sonde_hand_over(writer, next);
        sonde_settle_run_time(&visit);
        sonde_end_shortly_at(out, writer, &caller);
        return;
    }
#endif
    struct sonde_registers copy;
    sonde_copy_registers(&copy, &caller);
    sonde_switch_in_each(next, reason, &copy);
}

#endif
