/* Runs the core's decoder over a whole recording: for its counts, and for the JSON dump. */
#include "profile.h"
#include <err.h>
#include <sonde/read/sonde_read.h>
#include <stdlib.h>

static void *allocate(UNUSED void *context, size_t size)
{
    return malloc(size);
}

static void release(UNUSED void *context, void *memory, UNUSED size_t size)
{
    free(memory);
}

static const struct sonde_read_memory heap = {allocate, release, NULL};

static bool write_json(const struct output *output, struct sonde_source *source)
{
    static char text[64 * 1024];
    struct sonde_dump *dump = sonde_dump_new(&heap, source);
    ptrdiff_t size;
    do
        size = sonde_dump_read(dump, text, sizeof text);
    while (size > 0 && write_all(output, text, size));
    sonde_dump_free(dump);
    if (size < 0)
        warnx("out of memory while writing %s", output->path);
    return size == 0;
}

static struct totals count_events(const struct sonde_source *source)
{
    struct totals totals = {0};
    for (int type = 0; type < SONDE_TYPE_LIMIT; type++) {
        if (!sonde_is_event_type(type))
            continue;
        totals.recorded += source->events[type];
        totals.lost += source->lost[type];
    }
    return totals;
}

bool decode_chunks(const struct output *output, struct totals *totals)
{
    struct sonde_reader *reader = sonde_reader_new(&heap, NULL, NULL);
    sonde_reader_add_all(reader, output->chunks, output->size);
    struct sonde_source *source = sonde_reader_start(reader);
    if (source)
        *totals = count_events(source);
    else
        warnx("cannot decode the recording for %s", output->path);
    bool succeeded = source && (!output->is_json || write_json(output, source));
    if (source && request.prints_counters)
        print_counters(source);
    sonde_reader_free(reader);
    return succeeded;
}
