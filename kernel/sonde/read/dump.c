/* Produces the JSON dump a piece at a time: the strings, the summary and marks, the events. */
#include "print.h"

#define SONDE_NS_PER_MS 1000000u

enum sonde_dump_stage {
    SONDE_DUMP_STRINGS,
    SONDE_DUMP_MARKS,
    SONDE_DUMP_EVENTS,
    SONDE_DUMP_DONE
};

struct sonde_dump {
    struct sonde_printer out;
    size_t sent; /* of the printer's text */
    struct sonde_source *source;
    enum sonde_dump_stage stage;
    uint64_t items;  /* printed in this stage */
    uint64_t passed; /* events before the next mark */
    uint64_t lost_samples;
};

static void sonde_dump_enter(struct sonde_dump *dump, enum sonde_dump_stage stage)
{
    dump->stage = stage;
    dump->items = 0;
    uint64_t detail = stage == SONDE_DUMP_MARKS ? SONDE_IN_OUTLINE : 0;
    dump->source->rewind(dump->source, SONDE_SET_OF_ALL | detail);
}

static void sonde_dump_number(struct sonde_dump *dump, const char *key, uint64_t number)
{
    sonde_print(&dump->out, key);
    sonde_print_unsigned(&dump->out, number);
}

static void sonde_dump_summary(struct sonde_dump *dump)
{
    struct sonde_printer *out = &dump->out;
    const uint64_t *lost = dump->source->lost;
    uint64_t total = 0;
    sonde_print(out, "],\n\"sonde\":{");
    sonde_print_fields(out, dump->source, &dump->source->summary, SONDE_RECORD_DESCRIPTION);
    sonde_print(out, ",\"lost_by_type\":{");
    for (unsigned type = 0; type < SONDE_TYPE_LIMIT; type++) {
        if (lost[type] == 0 || !sonde_is_event_type(type))
            continue;
        sonde_print_key(out, sonde_type_row(type)->name);
        sonde_print_unsigned(out, lost[type]);
        total += lost[type];
    }
    sonde_dump_number(dump, "},\"lost\":", total);
    sonde_print(out, ",\"marks\":[");
}

static void sonde_dump_string(struct sonde_dump *dump)
{
    if (dump->items == dump->source->string_count) {
        sonde_dump_summary(dump);
        sonde_dump_enter(dump, SONDE_DUMP_MARKS);
        return;
    }
    if (dump->items > 0)
        sonde_print_char(&dump->out, ',');
    sonde_print_string(&dump->out, dump->source->string(dump->source, dump->items++));
}

/* Leaves the object open. Each is on a line of its own, so that grep and diff work. */
static void sonde_dump_record(struct sonde_dump *dump, const struct sonde_record *record)
{
    sonde_print(&dump->out, dump->items++ ? ",\n{\"type\":" : "\n{\"type\":");
    sonde_print_quoted(&dump->out, sonde_type_row(record->type)->name);
    sonde_print_fields(&dump->out, dump->source, record, record->type);
    sonde_dump_number(dump, ",\"pid\":", record->pid);
    sonde_dump_number(dump, ",\"tid\":", record->tid);
    sonde_dump_number(dump, ",\"cpu\":", record->cpu);
    sonde_dump_number(dump, ",\"time_ns\":", record->time_ns);
}

static void sonde_dump_mark(struct sonde_dump *dump)
{
    const struct sonde_record *record = dump->source->next(dump->source);
    if (!record) {
        sonde_print(&dump->out, "]},\n\"events\":[");
        sonde_dump_enter(dump, SONDE_DUMP_EVENTS);
    } else if (sonde_is_event_type(record->type)) {
        dump->passed++;
    } else {
        sonde_dump_record(dump, record);
        sonde_dump_number(dump, ",\"after\":", dump->passed);
        sonde_print_char(&dump->out, '}');
    }
}

static void sonde_dump_event(struct sonde_dump *dump)
{
    const struct sonde_record *record = dump->source->next(dump->source);
    if (!record) {
        sonde_print(&dump->out, "\n]}\n");
        dump->stage = SONDE_DUMP_DONE;
    } else if (sonde_is_event_type(record->type)) {
        sonde_dump_record(dump, record);
        sonde_dump_number(dump,
                          ",\"timestamp\":", sonde_quotient(record->time_ns, SONDE_NS_PER_MS));
        sonde_dump_number(dump, ",\"lost_samples\":", dump->lost_samples);
        sonde_print_stack(&dump->out, record,
                          (unsigned)sonde_field(&dump->source->summary, SONDE_SUMMARY_WORD_SIZE));
        sonde_print_char(&dump->out, '}');
        dump->lost_samples = 0;
    } else if (record->type == SONDE_RECORD_LOST &&
               sonde_field(record, SONDE_AT_LOST_TYPE) == SONDE_SAMPLE) {
        dump->lost_samples += sonde_field(record, SONDE_AT_LOST_COUNT);
    }
}

struct sonde_dump *sonde_dump_new(const struct sonde_read_memory *memory,
                                  struct sonde_source *source)
{
    if (!source)
        return NULL;
    struct sonde_dump *dump = (struct sonde_dump *)sonde_heap_new(memory, sizeof *dump);
    if (dump) {
        dump->source = source;
        sonde_print(&dump->out, "{\"strings\":[");
    }
    return dump;
}

ptrdiff_t sonde_dump_read(struct sonde_dump *dump, void *buffer, size_t size)
{
    size_t done = 0;
    while (dump && !dump->out.heap.has_failed && !dump->source->has_failed) {
        struct sonde_vector *text = &dump->out.text;
        size_t count =
            text->count - dump->sent < size - done ? text->count - dump->sent : size - done;
        sonde_copy((char *)buffer + done, (char *)text->items + dump->sent, count);
        dump->sent += count;
        done += count;
        if (done == size || dump->stage == SONDE_DUMP_DONE)
            return (ptrdiff_t)done;
        dump->sent = text->count = 0;
        if (dump->stage == SONDE_DUMP_STRINGS)
            sonde_dump_string(dump);
        else if (dump->stage == SONDE_DUMP_MARKS)
            sonde_dump_mark(dump);
        else
            sonde_dump_event(dump);
    }
    return -1;
}

void sonde_dump_free(struct sonde_dump *dump)
{
    if (!dump)
        return;
    sonde_vector_free(&dump->out.heap, &dump->out.text);
    sonde_heap_give(&dump->out.heap, dump, sizeof *dump);
}
