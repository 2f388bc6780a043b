/* Matches the two halves of syscalls, interrupts, probed calls and context switches. */
#include "pairs.h"

/* A probe that was set without %return never closes, so its entries cannot all be kept. */
#define SONDE_DEEPEST_RECURSION 32768
#define SONDE_DEEPEST_NESTING 256

/* A list is a type's number, or from here up a probed function's. */
#define SONDE_PROBE_LISTS SONDE_TYPE_LIMIT
/* The lists of a CPU are kept as those of a thread with this pid. */
#define SONDE_PID_OF_CPUS (~(uint64_t)0)

struct sonde_open_pair {
    uint64_t number, time, first_field;
};

/* A thread has one list for each type, and one for each probed function. */
static struct sonde_vector *sonde_open_pairs(struct sonde_pairs *pairs, uint64_t pid, uint64_t tid,
                                             uint64_t list, bool may_add)
{
    uint64_t key = (pid << 32 | pid >> 32) ^ tid ^ list * 0x9e3779b97f4a7c15u;
    return (struct sonde_vector *)sonde_lookup_item(may_add ? pairs->scout.catalog->heap : NULL,
                                                    &pairs->waiting, key,
                                                    sizeof(struct sonde_vector));
}

static struct sonde_vector *sonde_open_on_cpu(struct sonde_pairs *pairs,
                                              const struct sonde_cursor *cursor, uint32_t type)
{
    return sonde_open_pairs(pairs, SONDE_PID_OF_CPUS, cursor->writer->cpu, type, true);
}

/* Takes the pair with the record's first field off the list, with all that are nested in it. */
static const struct sonde_open_pair *sonde_take_nested(struct sonde_vector *open,
                                                       const struct sonde_decoder *record)
{
    for (size_t at = open ? open->count : 0; at-- > 0;) {
        const struct sonde_open_pair *pair = (const struct sonde_open_pair *)open->items + at;
        if (pair->first_field == sonde_decoded(record, 0)) {
            open->count = at;
            return pair;
        }
    }
    return NULL;
}

static bool sonde_ends_on_cpu(uint32_t type)
{
    return sonde_type_row(sonde_type_row(type)->partner)->role == SONDE_ROLE_CPU_END;
}

static void sonde_begin_pair(struct sonde_pairs *pairs, const struct sonde_cursor *cursor,
                             uint64_t list)
{
    const struct sonde_decoder *record = &cursor->record;
    uint64_t number = pairs->opened++;
    pairs->window[number & (SONDE_PAIR_WINDOW - 1)].is_known = false;
    bool is_on_cpu = sonde_ends_on_cpu(record->type);
    struct sonde_vector *open = is_on_cpu
                                    ? sonde_open_on_cpu(pairs, cursor, record->type)
                                    : sonde_open_pairs(pairs, record->pid, record->tid, list, true);
    if (!open)
        return;
    /* A handler does not interrupt itself, so its earlier run never came to its end. */
    if (is_on_cpu)
        sonde_take_nested(open, record);
    if (open->count >= (is_on_cpu                  ? SONDE_DEEPEST_NESTING
                        : list < SONDE_PROBE_LISTS ? 1
                                                   : SONDE_DEEPEST_RECURSION))
        open->count = 0;
    struct sonde_open_pair *pair;
    if (!sonde_vector_reserve(pairs->scout.catalog->heap, open, (open->count + 1) * sizeof *pair))
        return;
    pair = (struct sonde_open_pair *)open->items + open->count++;
    pair->number = number;
    pair->time = cursor->time;
    pair->first_field = sonde_decoded(record, 0);
}

static void sonde_end_pair(struct sonde_pairs *pairs, uint32_t type,
                           const struct sonde_open_pair *pair, uint64_t time, uint64_t value)
{
    if (pair->number < pairs->sure_from_number[type] || pair->time < pairs->sure_from_time[type])
        return;
    struct sonde_pair_end *end = NULL;
    if (pairs->opened - pair->number < SONDE_PAIR_WINDOW)
        end = &pairs->window[pair->number & (SONDE_PAIR_WINDOW - 1)];
    else if (pairs->is_surveying)
        end = (struct sonde_pair_end *)sonde_lookup_item(pairs->scout.catalog->heap, &pairs->late,
                                                         pair->number, sizeof *end);
    if (end) {
        end->time = time;
        end->value = value;
        end->is_known = true;
    }
}

static const struct sonde_open_pair *sonde_take_pair(struct sonde_pairs *pairs, uint64_t pid,
                                                     uint64_t tid, uint32_t type)
{
    struct sonde_vector *open = sonde_open_pairs(pairs, pid, tid, type, false);
    if (!open || open->count == 0)
        return NULL;
    open->count = 0;
    return (const struct sonde_open_pair *)open->items;
}

static void sonde_resume_thread(struct sonde_pairs *pairs, const struct sonde_cursor *cursor,
                                uint64_t pid, uint64_t tid)
{
    const struct sonde_open_pair *pair = sonde_take_pair(pairs, pid, tid, SONDE_CONTEXT_SWITCH);
    if (pair)
        sonde_end_pair(pairs, SONDE_CONTEXT_SWITCH, pair, cursor->time, cursor->writer->cpu);
}

static void sonde_end_partner(struct sonde_pairs *pairs, const struct sonde_cursor *cursor)
{
    const struct sonde_decoder *record = &cursor->record;
    const struct sonde_row *row = sonde_type_row(record->type);
    const struct sonde_open_pair *pair = NULL;
    if (row->role == SONDE_ROLE_THREAD_END)
        pair = sonde_take_pair(pairs, record->pid, record->tid, row->partner);
    else if (row->role == SONDE_ROLE_CPU_END)
        pair = sonde_take_nested(sonde_open_on_cpu(pairs, cursor, row->partner), record);
    if (pair)
        sonde_end_pair(pairs, row->partner, pair, cursor->time,
                       sonde_unzigzag(sonde_decoded(record, 0)));
}

static uint64_t sonde_distance(uint64_t one, uint64_t other)
{
    return one > other ? one - other : other - one;
}

/* A longjmp may have left inner calls of the same function, so the duration picks the entry. */
static void sonde_return_from_probe(struct sonde_pairs *pairs, const struct sonde_cursor *cursor,
                                    uint64_t list)
{
    const struct sonde_decoder *record = &cursor->record;
    struct sonde_vector *open = sonde_open_pairs(pairs, record->pid, record->tid, list, false);
    if (!open || open->count == 0)
        return;
    uint64_t ticks = sonde_decoded(record, SONDE_PROBE_TICKS);
    uint64_t since_call = sonde_decoded(record, SONDE_PROBE_TICKS_SINCE_CALL);
    uint64_t entered = cursor->time - (since_call ? since_call : ticks);
    const struct sonde_open_pair *all = (const struct sonde_open_pair *)open->items;
    size_t at = open->count - 1;
    while (at > 0 &&
           sonde_distance(all[at - 1].time, entered) < sonde_distance(all[at].time, entered))
        at--;
    open->count = at;
    sonde_end_pair(pairs, SONDE_PROBE, &all[at], all[at].time + ticks,
                   sonde_decoded(record, SONDE_PROBE_RESULT));
}

static void sonde_doubt_pairs(struct sonde_pairs *pairs, const struct sonde_cursor *gap)
{
    for (uint32_t type = 0; type < SONDE_TYPE_LIMIT; type++) {
        uint32_t partner = sonde_type_row(type)->partner;
        struct sonde_vector *open;
        /* A switch ends another switch, so one loss may be of both halves. */
        if (!gap->lost[type] || !(gap->lost[partner] || type == SONDE_CONTEXT_SWITCH))
            continue;
        if (!sonde_ends_on_cpu(type)) {
            pairs->sure_from_number[type] = pairs->opened;
            pairs->sure_from_time[type] = sonde_later(pairs->sure_from_time[type], gap->gap_end);
        } else if ((open = sonde_open_on_cpu(pairs, gap, type)) != NULL) {
            open->count = 0;
        }
    }
}

/* Whether the thread's open pairs can no longer end: it is gone, new, or was not recorded. */
static bool sonde_breaks_pairs(const struct sonde_decoder *record)
{
    switch (record->type) {
    case SONDE_THREAD_CREATE:
        return !(sonde_decoded(record, SONDE_AT_FLAGS) & SONDE_RESTATED);
    case SONDE_RECORD_RUN_TIME:
        return sonde_decoded(record, SONDE_RUN_TIME_IS_BASELINE) != 0;
    default:
        return record->type == SONDE_THREAD_EXIT;
    }
}

static void sonde_break_pairs(struct sonde_pairs *pairs, const struct sonde_decoder *record)
{
    for (uint32_t type = 0; type < SONDE_TYPE_LIMIT; type++)
        if (sonde_is_in_set(SONDE_SET_OF_PAIRED | SONDE_SET_OF(SONDE_CONTEXT_SWITCH), type))
            sonde_take_pair(pairs, record->pid, record->tid, type);
}

static void sonde_note_record(struct sonde_pairs *pairs, const struct sonde_cursor *cursor)
{
    const struct sonde_decoder *record = &cursor->record;
    uint64_t probe_list = SONDE_PROBE_LISTS + (uint64_t)(uint32_t)sonde_decoded(record, 0);
    switch (record->type) {
    case SONDE_CONTEXT_SWITCH:
        if (sonde_opens_pair(record))
            sonde_begin_pair(pairs, cursor, SONDE_CONTEXT_SWITCH);
        if (sonde_decoded(record, SONDE_AT_REASON) & SONDE_SWITCH_FOLLOWED)
            sonde_resume_thread(pairs, cursor, record->next_pid, record->next_tid);
        break;
    case SONDE_RECORD_SWITCH_IN:
        sonde_resume_thread(pairs, cursor, record->pid, record->tid);
        break;
    case SONDE_PROBE:
        if (sonde_opens_pair(record))
            sonde_begin_pair(pairs, cursor, probe_list);
        else
            sonde_return_from_probe(pairs, cursor, probe_list);
        break;
    case SONDE_RECORD_GAP:
        sonde_doubt_pairs(pairs, cursor);
        break;
    default:
        if (sonde_opens_pair(record))
            sonde_begin_pair(pairs, cursor, record->type);
        else if (sonde_breaks_pairs(record))
            sonde_break_pairs(pairs, record);
        else
            sonde_end_partner(pairs, cursor);
    }
}

const struct sonde_cursor *sonde_pairs_scout(struct sonde_pairs *pairs)
{
    const struct sonde_cursor *cursor = sonde_merge_next(&pairs->scout);
    if (cursor && cursor->record.type != SONDE_SAMPLE)
        sonde_note_record(pairs, cursor);
    return cursor;
}

const struct sonde_pair_end *sonde_pairs_end(struct sonde_pairs *pairs, uint64_t number)
{
    const struct sonde_pair_end *end = &pairs->window[number & (SONDE_PAIR_WINDOW - 1)];
    while (pairs->opened <= number || !end->is_known)
        if (pairs->opened == number + SONDE_PAIR_WINDOW || !sonde_pairs_scout(pairs))
            return (const struct sonde_pair_end *)sonde_lookup_item(NULL, &pairs->late, number,
                                                                    sizeof *end);
    return end;
}

static void sonde_forget_open_pairs(struct sonde_pairs *pairs)
{
    struct sonde_heap *heap = pairs->scout.catalog->heap;
    for (size_t i = 0; i < pairs->waiting.items.count; i++)
        sonde_vector_free(heap, (struct sonde_vector *)pairs->waiting.items.items + i);
    sonde_lookup_free(heap, &pairs->waiting);
}

void sonde_pairs_rewind(struct sonde_pairs *pairs, bool is_surveying)
{
    sonde_merge_rewind(&pairs->scout, false);
    sonde_forget_open_pairs(pairs);
    sonde_clear(pairs->sure_from_number, sizeof pairs->sure_from_number);
    sonde_clear(pairs->sure_from_time, sizeof pairs->sure_from_time);
    pairs->opened = 0;
    pairs->is_surveying = is_surveying;
}

void sonde_pairs_free(struct sonde_pairs *pairs)
{
    if (!pairs->scout.catalog)
        return;
    sonde_forget_open_pairs(pairs);
    sonde_lookup_free(pairs->scout.catalog->heap, &pairs->late);
    sonde_merge_free(&pairs->scout);
}
