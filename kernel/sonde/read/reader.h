/* The reader's state, shared by its survey and its walk. */
#ifndef SONDE_READ_READER_H
#define SONDE_READ_READER_H

#include "names.h"
#include "pairs.h"

struct sonde_reader {
    struct sonde_heap heap;
    struct sonde_source source;
    struct sonde_catalog catalog;
    struct sonde_names names;
    uint8_t kernel_build_id[SONDE_MAX_BUILD_ID];
    sonde_record_watcher *watcher;
    void *watcher_context;

    /* What a ring can no longer explain: all events before `restated_from`, and all but the
     * restatement itself before `restated_until`. Both are in ticks. */
    uint64_t untold_until;
    uint64_t late_start; /* in ticks; else 0 */
    uint64_t restated_from, restated_until;
    uint64_t retired[SONDE_TYPE_LIMIT];

    /* The walk. */
    struct sonde_merge merge;
    uint64_t types;
    uint64_t pairs_seen;
    const uint64_t *untold_losses; /* by type, from `untold_type` on */
    uint32_t untold_type;
    struct sonde_record record;
    struct sonde_vector trace;
    uint64_t trace_given;
    struct sonde_pairs pairs;
};

/* The first walk is the scout's, and learns the strings, the counts and the late ends of pairs. */
void sonde_survey_begin(struct sonde_reader *reader);
const struct sonde_cursor *sonde_survey_next(struct sonde_reader *reader);
void sonde_survey_end(struct sonde_reader *reader);

static inline uint64_t sonde_reader_ns(const struct sonde_reader *reader, uint64_t ticks)
{
    uint64_t rate = reader->catalog.first.ticks_per_second;
    return rate == SONDE_NS_PER_SECOND ? ticks : sonde_scale(ticks, SONDE_NS_PER_SECOND, rate);
}

/* Not the second half of a pair, nor any other record that only explains events. */
static inline bool sonde_is_event(const struct sonde_decoder *record)
{
    return sonde_is_event_type(record->type) &&
           (record->type != SONDE_PROBE || sonde_opens_pair(record));
}

/* Of what came before a late start, only the state is read, as if it were restated then. */
static inline bool sonde_is_left_out(const struct sonde_reader *reader, uint32_t type,
                                     uint64_t time)
{
    return time < reader->late_start && !(sonde_type_row(type)->mask & SONDE_MASK_STATE) &&
           type != SONDE_PRIORITY && sonde_type_row(type)->mask;
}

static inline bool sonde_is_retired(const struct sonde_reader *reader,
                                    const struct sonde_cursor *event)
{
    bool is_state =
        sonde_is_in_set(SONDE_MASK_STATE | SONDE_SET_OF(SONDE_PRIORITY), event->record.type);
    return event->time < (is_state ? reader->restated_from : reader->restated_until);
}

#endif
