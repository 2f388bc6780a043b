/* Writes samples that were taken from outside as an ordinary recording. */
#ifndef MACHINE_FOREIGN_SAMPLE_WRITER_H
#define MACHINE_FOREIGN_SAMPLE_WRITER_H

#include "machine/capture.h"
#include "machine/foreign/registers.h"

struct sample_lane {
    struct sonde_buffer records;
    uint32_t sequence;
    uint64_t sample_count, base_time, last_time;
};

/* The caller sets the first four. Times are nanoseconds. */
struct sample_writer {
    struct capture *capture;
    unsigned word_size, elf_machine, cpu_count;
    uint32_t description_count;
    SONDE_ARRAY(struct sample_lane) lanes; /* by CPU */
};

/* Comes first, and again at the end with a stop time. */
void sample_writer_describe(struct sample_writer *writer, uint64_t rate_hz, uint64_t stack_limit,
                            uint64_t stop_time);
void sample_writer_add(struct sample_writer *writer, unsigned cpu, uint64_t time,
                       const struct registers *registers, const struct sonde_buffer *stack,
                       bool stack_goes_on);
void sample_writer_flush(struct sample_writer *writer);
void sample_writer_free(struct sample_writer *writer);

#endif
