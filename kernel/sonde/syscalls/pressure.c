/* How full the streams are, so that a kernel can wake their readers and hold their writers back. */
#include "../recorder/buffer.h"
#include "internal.h"

#if SONDE_SYSCALLS

enum sonde_pressure sonde_buffer_pressure(const struct sonde_recording *recording)
{
    uint32_t events = -recording->drained[SONDE_EVENT_POOL];
    uint32_t state = -recording->drained[SONDE_STATE_POOL];
    size_t share = sonde_state_share(recording);

    /* A stream's slots are in use from when a writer numbers them until they are drained. */
    for (unsigned cpu = 0; cpu < sonde_cpu_count(); cpu++) {
        const struct sonde_writer *writers = recording->cpus[cpu]->writers;
        for (unsigned level = 0; level < SONDE_LEVELS; level++)
            events += SONDE_LOAD(writers[level].sequence, RELAXED);
        state += writers[SONDE_STATE_WRITER].sequence;
    }
#if SONDE_AUX_AREA
    if ((recording->aux.end - recording->aux.first) * 2 > recording->aux.block_count)
        return SONDE_SLOW_DOWN;
#endif
    /* What the state lane holds beyond half of its share presses too. */
    size_t used = events + (state > share / 2 ? state - share / 2 : 0);
    size_t room = recording->slot_count - share;
    return used * 2 > room ? SONDE_SLOW_DOWN : used * 4 > room ? SONDE_WAKE_READERS : SONDE_CALM;
}

enum sonde_pressure sonde_stream_pressure(void)
{
    const struct sonde_process *current = sonde_current_task()->process;
    enum sonde_pressure worst = SONDE_CALM;

    SONDE_EACH_RECORDING(recording) {
        if (!recording->is_on || recording->options.mode != SONDE_STREAM)
            continue;
        enum sonde_pressure pressure = sonde_buffer_pressure(recording);
        if (pressure == SONDE_SLOW_DOWN && !recording->holder)
            pressure = SONDE_WAKE_READERS;
        else if (pressure == SONDE_SLOW_DOWN && recording->holder != current &&
                 (recording->member_bit & current->recordings))
            pressure = SONDE_WAIT;
        if (pressure > worst)
            worst = pressure;
    }
    return worst;
}

#endif
