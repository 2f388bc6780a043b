/* The reader's first pass, which learns what the walk must know beforehand. */
#include "reader.h"

static void sonde_read_description(struct sonde_reader *reader)
{
    struct sonde_record *summary = &reader->source.summary;
    struct sonde_decoder *decoder =
        (struct sonde_decoder *)sonde_heap_take(&reader->heap, sizeof *decoder);
    if (!decoder)
        return;
    decoder->heap = &reader->heap;
    sonde_decoder_begin(
        decoder,
        sonde_catalog_load(&reader->catalog, reader->catalog.description, &reader->trace, NULL), 0);
    while (sonde_decoder_next(decoder)) {
        if (decoder->type != SONDE_RECORD_DESCRIPTION)
            continue;
        for (unsigned i = 0; i < SONDE_DESCRIPTION_FIELDS; i++) {
            uint64_t value = sonde_decoded(decoder, i);
            bool is_time = i == SONDE_DESCRIBE_START_TIME || i == SONDE_DESCRIBE_STOP_TIME;
            sonde_set_field(summary, i, is_time ? sonde_reader_ns(reader, value) : value);
        }
        if (sonde_decoded(decoder, SONDE_DESCRIBE_FLAGS) & SONDE_STARTS_LATE)
            reader->late_start = sonde_decoded(decoder, SONDE_DESCRIBE_START_TIME);
        struct sonde_slice id = sonde_slice_take(&decoder->bytes, SONDE_MAX_BUILD_ID);
        sonde_copy(reader->kernel_build_id, id.bytes, id.size);
        summary->data = sonde_slice_of(reader->kernel_build_id, id.size);
    }
    sonde_heap_give(&reader->heap, decoder, sizeof *decoder);
}

static bool sonde_has_lost_state(const struct sonde_cursor *gap)
{
    for (unsigned type = SONDE_MMAP; type <= SONDE_PROCESS_EXIT; type++)
        if (gap->lost[type])
            return true;
    return false;
}

/* Finds the first whole restatement after the last loss of state. */
static void sonde_find_restatement(struct sonde_reader *reader)
{
    const struct sonde_cursor *cursor, *restating = NULL;
    uint64_t lost_until = 0, began = 0;
    bool is_needed = false;
    while ((cursor = sonde_merge_next(&reader->pairs.scout)) != NULL) {
        if (cursor->record.type == SONDE_RECORD_GAP && sonde_has_lost_state(cursor)) {
            lost_until = sonde_later(lost_until, cursor->gap_end);
            is_needed = true;
            restating = NULL;
        }
        if (cursor->record.type != SONDE_RECORD_RESTATE || !is_needed || cursor->time < lost_until)
            continue;
        if (sonde_decoded(&cursor->record, 0) == 0) {
            restating = cursor;
            began = cursor->time;
        } else if (cursor == restating) {
            reader->restated_from = began;
            reader->restated_until = cursor->time;
            is_needed = false;
        }
    }
}

/* Counts a record that was stored, but is of no use, as lost. */
static void sonde_retire(struct sonde_reader *reader, uint32_t type)
{
    reader->retired[type]++;
    reader->source.lost[type]++;
}

static void sonde_survey_record(struct sonde_reader *reader, const struct sonde_cursor *cursor)
{
    const struct sonde_decoder *record = &cursor->record;
    struct sonde_source *source = &reader->source;
    uint32_t type = record->type;
    if (sonde_is_event(record)) {
        if (sonde_is_left_out(reader, type, cursor->time))
            return;
        if (sonde_is_retired(reader, cursor)) {
            sonde_retire(reader, type);
            return;
        }
        source->events[type]++;
        if (type == SONDE_FILESYSTEM)
            sonde_names_file(&reader->heap, &reader->names, record->bytes);
    } else if (record->type == SONDE_RECORD_STRING) {
        uint64_t index = sonde_decoded(record, 0);
        if (index < SONDE_MAX_STRINGS)
            sonde_names_register(&reader->heap, &reader->names, (size_t)index, record->bytes);
        else
            sonde_retire(reader, SONDE_RECORD_STRING);
    } else if (record->type == SONDE_RECORD_GAP) {
        for (unsigned lost = 0; lost < SONDE_TYPE_LIMIT; lost++)
            if (!sonde_is_left_out(reader, lost, cursor->gap_end))
                source->lost[lost] += cursor->lost[lost];
    } else if (!*sonde_type_row(record->type)->name || record->type == SONDE_RECORD_LOST) {
        source->summary.fields[SONDE_SUMMARY_UNKNOWN_EVENTS]++;
    }
}

void sonde_survey_begin(struct sonde_reader *reader)
{
    const struct sonde_catalog *catalog = &reader->catalog;
    struct sonde_record *summary = &reader->source.summary;
    if (catalog->description)
        sonde_read_description(reader);
    if (sonde_field(summary, SONDE_DESCRIBE_MODE) == SONDE_RING)
        sonde_find_restatement(reader);

    sonde_set_field(summary, SONDE_SUMMARY_UNKNOWN_EVENTS, 0);
}

const struct sonde_cursor *sonde_survey_next(struct sonde_reader *reader)
{
    const struct sonde_cursor *cursor = sonde_pairs_scout(&reader->pairs);
    if (cursor)
        sonde_survey_record(reader, cursor);
    return cursor;
}

void sonde_survey_end(struct sonde_reader *reader)
{
    const struct sonde_catalog *catalog = &reader->catalog;
    struct sonde_record *summary = &reader->source.summary;
    reader->source.string_count = sonde_names_count(&reader->names);
    sonde_set_field(summary, SONDE_SUMMARY_VERSION, SONDE_FORMAT_VERSION);
    sonde_set_field(summary, SONDE_SUMMARY_WORD_SIZE, catalog->first.word_size);
    sonde_set_field(summary, SONDE_SUMMARY_ELF_MACHINE, catalog->first.elf_machine);
    sonde_set_field(summary, SONDE_SUMMARY_CLOCK, catalog->first.clock);
    sonde_set_field(summary, SONDE_SUMMARY_TICKS_PER_SECOND, catalog->first.ticks_per_second);
    sonde_set_field(summary, SONDE_SUMMARY_CHUNKS, catalog->chunks.count);
    sonde_set_field(summary, SONDE_SUMMARY_UNVERIFIED_CHUNKS, catalog->unverified);
    sonde_set_field(summary, SONDE_SUMMARY_DAMAGED_CHUNKS,
                    catalog->damaged + reader->pairs.scout.malformed_chunks);
}
