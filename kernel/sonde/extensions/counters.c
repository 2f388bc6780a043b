/* Samples that a counter's overflow brings, in place of a timer. */
#include "../recorder/visit.h"

#if SONDE_COUNTERS

uint64_t sonde_sample_on_count(enum sonde_sample_source source, uint64_t count,
                               const struct sonde_registers *interrupted)
{
    const struct sonde_entry entry = {SONDE_SAMPLE, 0, NULL, interrupted, NULL};
    uint64_t next = SONDE_NEVER;
    struct sonde_visit visit;

    sonde_enter(&visit);
    SONDE_EACH_STATION(station, visit.cpu) {
        const struct sonde_options *options = &station->writers[0].recording->options;
        if (!sonde_station_wants(station, SONDE_SAMPLE) || options->sample_source != source)
            continue;
        if (interrupted && station->due_count && station->due_count <= count) {
            station->due_count += options->sample_period;
            if (sonde_station_has(station, visit.task))
                sonde_append_at(station, &visit, &entry, sonde_thread_of(visit.task));
        }
        /* As with time, periods add up, but a long stall is not made up for. */
        if (station->due_count + options->sample_period <= count || !station->due_count)
            station->due_count = count + options->sample_period;
        if (station->due_count < next)
            next = station->due_count;
    }
    sonde_leave(&visit, sonde_core.hook_ticks);
    return next;
}

#endif
