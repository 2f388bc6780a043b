/* Samples that a counter's overflow brings, in place of a timer. */
#include "../recorder/sample.h"

#if SONDE_COUNTERS

uint64_t sonde_sample_on_count(enum sonde_sample_source source, uint64_t count,
                               const struct sonde_registers *interrupted)
{
    struct sonde_hook *hook = sonde_enter(SONDE_SAMPLE, interrupted ? SONDE_MASK(SONDE_SAMPLE) : 0);
    uint64_t next = SONDE_NEVER;

    if (!hook)
        return count + SONDE_MIN_SAMPLE_PERIOD;
    SONDE_EACH_WANTING(writer, hook, SONDE_MASK(SONDE_SAMPLE)) {
        const struct sonde_options *options = &writer->recording->options;
        uint64_t *due = &writer->timer->due_count;
        if (options->sample_source != source)
            continue;
        if (interrupted && *due && *due <= count) {
            *due += options->sample_period;
            if (sonde_writer_has(writer, hook->task))
                sonde_write_sample(writer, hook, interrupted);
        }
        /* As with time, periods add up, but a long stall is not made up for. */
        if (*due + options->sample_period <= count || !*due)
            *due = count + options->sample_period;
        if (*due < next)
            next = *due;
    }
    sonde_leave(hook);
    return next;
}

#endif
