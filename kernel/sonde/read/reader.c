/* Hands out a recording's records in time order, in their paired form. */
#include "reader.h"

static struct sonde_reader *sonde_reader_of(struct sonde_source *source)
{
    return (struct sonde_reader *)(void *)((char *)source - offsetof(struct sonde_reader, source));
}

static void sonde_copy_fields(struct sonde_record *record, unsigned to,
                              const struct sonde_decoder *decoded, unsigned from, unsigned count)
{
    for (unsigned i = 0; i < count && to + i < SONDE_RECORD_FIELDS; i++)
        sonde_set_field(record, to + i, sonde_decoded(decoded, from + i));
}

static void sonde_complete_pair(struct sonde_reader *reader)
{
    struct sonde_record *record = &reader->record;
    const struct sonde_pair_end *end = sonde_pairs_end(&reader->pairs, reader->pairs_seen - 1);
    if (!end)
        return;
    uint64_t end_ns = sonde_reader_ns(reader, end->time);
    if (record->type == SONDE_CONTEXT_SWITCH) {
        sonde_set_field(record, SONDE_AT_RESUMED, end_ns);
        sonde_set_field(record, SONDE_AT_RESUMED_CPU, end->value);
        return;
    }
    for (const struct sonde_type_field *field = sonde_type_row(record->type)->fields; field->name;
         field++) {
        if (field->traits & SONDE_DERIVED && field->kind == SONDE_AS_DURATION)
            sonde_set_field(record, field->index, end_ns - record->time_ns);
        else if (field->traits & SONDE_DERIVED && field->kind == SONDE_AS_SIGNED)
            sonde_set_field(record, field->index, end->value);
    }
}

/* Only the fields that its kind has, unless the kernel filled in more. */
static void sonde_complete_file_operation(struct sonde_reader *reader)
{
    struct sonde_record *record = &reader->record;
    uint64_t kind = record->fields[SONDE_AT_FILE_KIND];
    for (unsigned i = SONDE_AT_FILE_FD; i <= SONDE_AT_FILE_BUFFER; i++) {
        bool is_for_open = i >= SONDE_AT_FILE_DIRFD && i <= SONDE_AT_FILE_MODE;
        bool belongs = kind == SONDE_FILE_OPEN    ? is_for_open
                       : kind == SONDE_FILE_CLOSE ? i == SONDE_AT_FILE_FD
                                                  : !is_for_open;
        if (!belongs && record->fields[i] == 0)
            record->present &= ~((uint32_t)1 << i);
    }
    sonde_set_field(record, SONDE_AT_FILE_NAME,
                    sonde_names_file(&reader->heap, &reader->names, record->text));
}

/* What the AUX area no longer holds of the range counts as lost before it. */
static void sonde_complete_trace_range(struct sonde_reader *reader)
{
    uint64_t *fields = reader->record.fields;
    /* Ranges do not overlap, so only a corrupt recording asks for more than there is. */
    if (reader->trace_given < reader->catalog.trace_size)
        reader->record.data = sonde_catalog_trace(&reader->catalog, fields[SONDE_AT_AUX_OFFSET],
                                                  fields[SONDE_AT_AUX_SIZE], &reader->trace);
    reader->trace_given += reader->record.data.size;
    uint64_t missing = fields[SONDE_AT_AUX_SIZE] - reader->record.data.size;
    fields[SONDE_AT_AUX_OFFSET] += missing;
    fields[SONDE_AT_AUX_SIZE] -= missing;
    fields[SONDE_AT_AUX_LOST] += missing;
}

static void sonde_take_stored_fields(struct sonde_reader *reader,
                                     const struct sonde_decoder *decoded)
{
    for (const struct sonde_type_field *field = sonde_type_row(decoded->type)->fields; field->name;
         field++) {
        if (field->kind >= SONDE_AS_TEXT || field->traits & SONDE_DERIVED ||
            (field->traits & SONDE_OPTIONAL && field->index >= decoded->field_count))
            continue;
        uint64_t value = sonde_decoded(decoded, field->index);
        if (field->traits & SONDE_ZIGZAG)
            value = sonde_unzigzag(value);
        else if (field->kind == SONDE_AS_TICKS || field->kind == SONDE_AS_DURATION)
            value = sonde_reader_ns(reader, value);
        sonde_set_field(&reader->record, field->index, value);
    }
}

static void sonde_fill_fields(struct sonde_reader *reader, const struct sonde_decoder *decoded)
{
    struct sonde_record *record = &reader->record;
    unsigned count = decoded->field_count;
    sonde_take_stored_fields(reader, decoded);
    switch (record->type) {
    case SONDE_MMAP:
        record->data =
            sonde_slice_take(&record->text, sonde_decoded(decoded, SONDE_AT_MAP_ID_SIZE));
        break;
    case SONDE_CONTEXT_SWITCH:
        record->fields[SONDE_AT_REASON] &= SONDE_SWITCH_REASON;
        break;
    case SONDE_FILESYSTEM:
        sonde_complete_file_operation(reader);
        break;
    case SONDE_PROBE:
        if (count > SONDE_PROBE_FIRST_ARGUMENT)
            sonde_copy_fields(record, SONDE_AT_ARGUMENTS, decoded, SONDE_PROBE_FIRST_ARGUMENT,
                              count - SONDE_PROBE_FIRST_ARGUMENT);
        break;
    case SONDE_PROVIDER:
        sonde_copy_fields(record, 0, decoded, 0, count);
        break;
    case SONDE_AUX:
        if (!(reader->types & SONDE_IN_OUTLINE))
            sonde_complete_trace_range(reader);
        break;
    default:
        break;
    }
}

static const struct sonde_record *sonde_make_record(struct sonde_reader *reader,
                                                    const struct sonde_cursor *cursor)
{
    const struct sonde_decoder *decoded = &cursor->record;
    struct sonde_record *record = &reader->record;
    record->type = decoded->type;
    record->cpu = cursor->writer->cpu;
    record->time_ns = sonde_reader_ns(reader, sonde_later(cursor->time, reader->late_start));
    record->pid = decoded->pid;
    record->tid = decoded->tid;
    record->present = 0;
    record->text = sonde_slice_of(decoded->bytes.bytes, decoded->bytes.size);
    record->data.size = 0;
    bool is_outline = reader->types & SONDE_IN_OUTLINE;
    for (unsigned which = 0; which < SONDE_PARTS; which++)
        record->parts[which] = is_outline ? NULL : decoded->parts[which];
    if (record->type != SONDE_SAMPLE)
        sonde_fill_fields(reader, decoded);
    if (record->type == SONDE_RECORD_RUN_TIME && cursor->time < reader->late_start)
        sonde_set_field(record, SONDE_RUN_TIME_IS_BASELINE, 1);
    if (!is_outline && sonde_opens_pair(decoded))
        sonde_complete_pair(reader);
    return record;
}

static void sonde_begin_losses(struct sonde_reader *reader, const uint64_t *lost, uint32_t cpu,
                               uint64_t from, uint64_t until)
{
    if (!(reader->types & SONDE_SET_OF(SONDE_RECORD_LOST)))
        return;
    reader->untold_until = until;
    from = sonde_later(from, reader->late_start);
    until = sonde_later(until, from);
    sonde_clear(&reader->record, sizeof reader->record);
    reader->record.type = SONDE_RECORD_LOST;
    reader->record.cpu = cpu;
    reader->record.time_ns = sonde_reader_ns(reader, from);
    sonde_set_field(&reader->record, SONDE_AT_LOST_DURATION,
                    sonde_reader_ns(reader, until) - reader->record.time_ns);
    reader->untold_losses = lost;
    reader->untold_type = 0;
}

/* A gap becomes one mark for each type that it lost. */
static bool sonde_tell_next_loss(struct sonde_reader *reader)
{
    while (reader->untold_type < SONDE_TYPE_LIMIT) {
        uint32_t type = reader->untold_type++;
        if (reader->untold_losses[type] > 0 &&
            !sonde_is_left_out(reader, type, reader->untold_until)) {
            sonde_set_field(&reader->record, SONDE_AT_LOST_TYPE, type);
            sonde_set_field(&reader->record, SONDE_AT_LOST_COUNT, reader->untold_losses[type]);
            return true;
        }
    }
    reader->untold_losses = NULL;
    return false;
}

static bool sonde_is_wanted(const struct sonde_reader *reader, const struct sonde_cursor *cursor)
{
    uint32_t type = cursor->record.type;
    if (!sonde_is_in_set(reader->types, type) || sonde_is_left_out(reader, type, cursor->time))
        return false;
    return sonde_is_in_set(SONDE_SET_OF_MARKS & ~SONDE_SET_OF(SONDE_RECORD_LOST), type) ||
           (sonde_is_event(&cursor->record) && !sonde_is_retired(reader, cursor));
}

static const struct sonde_record *sonde_find_record(struct sonde_reader *reader)
{
    for (;;) {
        if (reader->untold_losses && sonde_tell_next_loss(reader))
            return &reader->record;
        const struct sonde_cursor *cursor = reader->pairs.is_surveying
                                                ? sonde_survey_next(reader)
                                                : sonde_merge_next(&reader->merge);
        if (!cursor)
            return NULL;
        reader->pairs_seen += sonde_opens_pair(&cursor->record);
        if (sonde_is_wanted(reader, cursor))
            return sonde_make_record(reader, cursor);
        if (cursor->record.type == SONDE_RECORD_GAP)
            sonde_begin_losses(reader, cursor->lost, cursor->writer->cpu, cursor->time,
                               cursor->gap_end);
    }
}

static const struct sonde_record *sonde_reader_next(struct sonde_source *source)
{
    struct sonde_reader *reader = sonde_reader_of(source);
    const struct sonde_record *record = sonde_find_record(reader);
    source->has_failed = reader->heap.has_failed;
    return source->has_failed ? NULL : record;
}

static void sonde_reader_rewind(struct sonde_source *source, uint64_t types)
{
    struct sonde_reader *reader = sonde_reader_of(source);
    reader->types = types;
    reader->pairs_seen = reader->trace_given = 0;
    reader->untold_losses = NULL;
    sonde_merge_rewind(&reader->merge, !(types & SONDE_IN_OUTLINE));
    sonde_pairs_rewind(&reader->pairs, false);
    sonde_begin_losses(reader, reader->retired, 0, 0, reader->restated_from);
}

static struct sonde_slice sonde_reader_string(struct sonde_source *source, uint64_t index)
{
    return sonde_names_at(&sonde_reader_of(source)->names, index);
}

struct sonde_reader *sonde_reader_new(const struct sonde_read_memory *memory,
                                      sonde_fetch_chunk *fetch, void *context)
{
    struct sonde_reader *reader = (struct sonde_reader *)sonde_heap_new(memory, sizeof *reader);
    if (!reader)
        return NULL;
    reader->catalog.heap = &reader->heap;
    reader->catalog.fetch = fetch;
    reader->catalog.fetch_context = context;
    reader->source.rewind = sonde_reader_rewind;
    reader->source.next = sonde_reader_next;
    reader->source.string = sonde_reader_string;
    return reader;
}

void sonde_reader_add(struct sonde_reader *reader, const struct sonde_chunk_header *header,
                      const void *chunk, uint64_t place)
{
    if (reader)
        sonde_catalog_add(&reader->catalog, header, chunk, place);
}

void sonde_reader_add_damaged(struct sonde_reader *reader, uint64_t count)
{
    if (reader)
        reader->catalog.damaged += count;
}

void sonde_reader_add_all(struct sonde_reader *reader, const void *chunks, size_t size)
{
    struct sonde_chunk_header header;
    for (size_t at = 0; at < size; at += sizeof header + header.length) {
        const uint8_t *chunk = (const uint8_t *)chunks + at;
        if (sonde_check_chunk(chunk, size - at, &header) != SONDE_CHUNK_IS_GOOD) {
            sonde_reader_add_damaged(reader, 1);
            return;
        }
        sonde_reader_add(reader, &header, chunk, at);
    }
}

void sonde_reader_watch(struct sonde_reader *reader, sonde_record_watcher *watcher, void *context)
{
    reader->watcher = watcher;
    reader->watcher_context = context;
}

struct sonde_source *sonde_reader_start(struct sonde_reader *reader)
{
    if (!reader)
        return NULL;
    sonde_catalog_close(&reader->catalog);
    if (!sonde_merge_open(&reader->merge, &reader->catalog) ||
        !sonde_merge_open(&reader->pairs.scout, &reader->catalog))
        return NULL;
    sonde_survey_begin(reader);
    sonde_pairs_rewind(&reader->pairs, true);
    reader->types = reader->watcher ? SONDE_SET_OF_ALL | SONDE_IN_OUTLINE : 0;
    for (const struct sonde_record *record; (record = sonde_find_record(reader)) != NULL;)
        if (reader->watcher)
            reader->watcher(reader->watcher_context, record);
    sonde_survey_end(reader);
    sonde_reader_rewind(&reader->source, SONDE_SET_OF_ALL);
    return reader->heap.has_failed ? NULL : &reader->source;
}

void sonde_reader_free(struct sonde_reader *reader)
{
    if (!reader)
        return;
    sonde_pairs_free(&reader->pairs);
    sonde_merge_free(&reader->merge);
    sonde_catalog_free(&reader->catalog);
    sonde_names_free(&reader->heap, &reader->names);
    sonde_vector_free(&reader->heap, &reader->trace);
    sonde_heap_give(&reader->heap, reader, sizeof *reader);
}
