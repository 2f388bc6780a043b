/* Encodes chunks as meta/docs/format.md says. Each CPU is a writer, and a thread of pid 0. */
#include "machine/foreign/sample_writer.h"

#include "format/encode.h"
#include "machine/system.h"

enum {
    /* A chunk is closed once it is this full, which leaves room for the largest sample. */
    CHUNK_TARGET = 8192
};

static void put_chunk(struct sample_writer *writer, struct sonde_chunk_header header,
                      struct sonde_buffer *payload)
{
    header.magic[0] = SONDE_MAGIC_LOW;
    header.magic[1] = SONDE_MAGIC_HIGH;
    header.version = SONDE_FORMAT_VERSION;
    header.word_size = writer->word_size;
    header.seal = SONDE_SEALED;
    header.clock = SONDE_CLOCK_WALL;
    header.length = payload->count;
    header.ticks_per_second = NS_PER_SECOND;
    header.elf_machine = writer->elf_machine;
    header.checksum = sonde_chunk_checksum(&header, header.seal, payload->items);
    capture_stream(writer->capture, &header, sizeof header);
    capture_stream(writer->capture, payload->items, payload->count);
    payload->count = 0;
}

static void put_record(struct sonde_buffer *records, uint8_t tag, uint64_t elapsed,
                       const uint64_t *fields, size_t count)
{
    SONDE_APPEND(*records, tag);
    SONDE_APPEND(*records, count);
    sonde_buffer_uleb(records, elapsed);
    for (size_t i = 0; i < count; i++)
        sonde_buffer_uleb(records, fields[i]);
}

void sample_writer_describe(struct sample_writer *writer, uint64_t rate_hz, uint64_t stack_limit,
                            uint64_t stop_time)
{
    const uint64_t fields[SONDE_DESCRIPTION_FIELDS] = {
        [SONDE_DESCRIBE_FLAGS] = SONDE_IS_SYSTEM_WIDE,
        [SONDE_DESCRIBE_MASK] = SONDE_MASK(SONDE_SAMPLE),
        [SONDE_DESCRIBE_MODE] = SONDE_STREAM,
        [SONDE_DESCRIBE_SAMPLING] = SONDE_SAMPLING_DEBUGGER,
        [SONDE_DESCRIBE_RATE_HZ] = rate_hz,
        [SONDE_DESCRIBE_DEPTH] = SONDE_MAX_DEPTH,
        [SONDE_DESCRIBE_STACK_COPY_SIZE] = stack_limit,
        [SONDE_DESCRIBE_CPUS] = writer->cpu_count,
        [SONDE_DESCRIBE_STOP_TIME] = stop_time,
    };
    struct sonde_buffer record = {0};
    put_record(&record, SONDE_RECORD_DESCRIPTION, 0, fields, SONDE_COUNT(fields));
    put_chunk(writer,
              (struct sonde_chunk_header){.kind = SONDE_CHUNK_DESCRIPTION,
                                          .sequence = writer->description_count++},
              &record);
    sonde_buffer_free(&record);
}

static void flush_lane(struct sample_writer *writer, unsigned cpu)
{
    struct sample_lane *lane = &writer->lanes.items[cpu];
    if (lane->records.count > 0)
        put_chunk(writer,
                  (struct sonde_chunk_header){.kind = SONDE_CHUNK_RECORDS,
                                              .cpu = cpu,
                                              .sequence = lane->sequence++,
                                              .base_time = lane->base_time},
                  &lane->records);
}

static void begin_chunk(struct sample_lane *lane, unsigned cpu, uint64_t time)
{
    const uint64_t tally[] = {time - lane->last_time, 0, lane->sample_count};
    const uint64_t thread[] = {0, cpu};
    put_record(&lane->records, SONDE_RECORD_TALLY, 0, tally, SONDE_COUNT(tally));
    put_record(&lane->records, SONDE_RECORD_THREAD, 0, thread, SONDE_COUNT(thread));
    lane->base_time = lane->last_time = time;
}

void sample_writer_add(struct sample_writer *writer, unsigned cpu, uint64_t time,
                       const struct registers *registers, const struct sonde_buffer *stack,
                       bool stack_goes_on)
{
    struct sample_lane *lane = SONDE_AT(writer->lanes, cpu);
    struct sonde_buffer *records = &lane->records;
    if (records->count == 0)
        begin_chunk(lane, cpu, time);
    put_record(records, SONDE_SAMPLE | SONDE_TAG_STACK, time - lane->last_time, NULL, 0);
    SONDE_APPEND(*records, SONDE_PART_COPIED);
    sonde_buffer_uleb(records, registers->pc);
    sonde_buffer_uleb(records, (UINT64_C(1) << registers->count) - 1);
    for (unsigned i = 0; i < registers->count; i++)
        sonde_buffer_uleb(records, registers->values[i]);
    sonde_buffer_uleb(records, stack->count << 1 | stack_goes_on);
    sonde_buffer_append(records, stack->items, stack->count);
    lane->last_time = time;
    lane->sample_count++;
    if (records->count >= CHUNK_TARGET)
        flush_lane(writer, cpu);
}

void sample_writer_flush(struct sample_writer *writer)
{
    for (unsigned cpu = 0; cpu < writer->lanes.count; cpu++)
        flush_lane(writer, cpu);
}

void sample_writer_free(struct sample_writer *writer)
{
    for (size_t cpu = 0; cpu < writer->lanes.count; cpu++)
        sonde_buffer_free(&writer->lanes.items[cpu].records);
    free(writer->lanes.items);
}
