/* Matches the two halves of syscalls, probed calls and context switches. */
#include "pairs.h"

/* A probe that was set without %return never closes, so its entries cannot all be kept. */
#define SONDE_DEEPEST_RECURSION 32768

struct sonde_open_pair {
    uint64_t number, time;
};

/* A thread has one list for syscalls, one for switches, and one for each probed function. */
static struct sonde_vector *sonde_open_pairs(struct sonde_pairs *pairs, uint64_t pid, uint64_t tid,
                                             uint64_t list, bool may_add)
{
    uint64_t key = (pid << 32 | pid >> 32) ^ tid ^ list * 0x9e3779b97f4a7c15u;
    return (struct sonde_vector *)sonde_lookup_item(may_add ? pairs->scout.catalog->heap : NULL,
                                                    &pairs->waiting, key,
                                                    sizeof(struct sonde_vector));
}

static void sonde_begin_pair(struct sonde_pairs *pairs, const struct sonde_cursor *cursor,
                             uint64_t list)
{
    uint64_t number = pairs->opened++;
    pairs->window[number & (SONDE_PAIR_WINDOW - 1)].is_known = false;
    struct sonde_vector *open =
        sonde_open_pairs(pairs, cursor->record.pid, cursor->record.tid, list, true);
    if (!open)
        return;
    if (list < SONDE_PAIR_PROBE || open->count == SONDE_DEEPEST_RECURSION)
        open->count = 0;
    struct sonde_open_pair *pair;
    if (!sonde_vector_reserve(pairs->scout.catalog->heap, open, (open->count + 1) * sizeof *pair))
        return;
    pair = (struct sonde_open_pair *)open->items + open->count++;
    pair->number = number;
    pair->time = cursor->time;
}

static void sonde_end_pair(struct sonde_pairs *pairs, enum sonde_pair_kind kind,
                           const struct sonde_open_pair *pair, uint64_t time, uint64_t value)
{
    if (pair->number < pairs->sure_from_number[kind] || pair->time < pairs->sure_from_time[kind])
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
                                                     uint64_t tid, enum sonde_pair_kind kind)
{
    struct sonde_vector *open = sonde_open_pairs(pairs, pid, tid, kind, false);
    if (!open || open->count == 0)
        return NULL;
    open->count = 0;
    return (const struct sonde_open_pair *)open->items;
}

static void sonde_resume_thread(struct sonde_pairs *pairs, const struct sonde_cursor *cursor,
                                uint64_t pid, uint64_t tid)
{
    const struct sonde_open_pair *pair = sonde_take_pair(pairs, pid, tid, SONDE_PAIR_SWITCH);
    if (pair)
        sonde_end_pair(pairs, SONDE_PAIR_SWITCH, pair, cursor->time, cursor->writer->cpu);
}

static void sonde_return_from_syscall(struct sonde_pairs *pairs, const struct sonde_cursor *cursor)
{
    const struct sonde_decoder *record = &cursor->record;
    const struct sonde_open_pair *pair =
        sonde_take_pair(pairs, record->pid, record->tid, SONDE_PAIR_SYSCALL);
    if (pair)
        sonde_end_pair(pairs, SONDE_PAIR_SYSCALL, pair, cursor->time,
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
    sonde_end_pair(pairs, SONDE_PAIR_PROBE, &all[at], all[at].time + ticks,
                   sonde_decoded(record, SONDE_PROBE_RESULT));
}

static void sonde_doubt_pairs(struct sonde_pairs *pairs, const struct sonde_cursor *gap,
                              enum sonde_pair_kind kind, bool has_lost_both_halves)
{
    if (!has_lost_both_halves)
        return;
    pairs->sure_from_number[kind] = pairs->opened;
    pairs->sure_from_time[kind] = sonde_later(pairs->sure_from_time[kind], gap->gap_end);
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

static void sonde_note_record(struct sonde_pairs *pairs, const struct sonde_cursor *cursor)
{
    const struct sonde_decoder *record = &cursor->record;
    const uint64_t *lost = cursor->lost;
    uint64_t probe_list = SONDE_PAIR_PROBE + (uint64_t)(uint32_t)sonde_decoded(record, 0);
    switch (record->type) {
    case SONDE_SYSCALL:
        sonde_begin_pair(pairs, cursor, SONDE_PAIR_SYSCALL);
        break;
    case SONDE_RECORD_SYSCALL_EXIT:
        sonde_return_from_syscall(pairs, cursor);
        break;
    case SONDE_CONTEXT_SWITCH:
        if (sonde_opens_pair(record))
            sonde_begin_pair(pairs, cursor, SONDE_PAIR_SWITCH);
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
        sonde_doubt_pairs(pairs, cursor, SONDE_PAIR_SYSCALL,
                          lost[SONDE_SYSCALL] && lost[SONDE_RECORD_SYSCALL_EXIT]);
        sonde_doubt_pairs(pairs, cursor, SONDE_PAIR_SWITCH, lost[SONDE_CONTEXT_SWITCH] != 0);
        sonde_doubt_pairs(pairs, cursor, SONDE_PAIR_PROBE, lost[SONDE_PROBE] != 0);
        break;
    default:
        if (sonde_breaks_pairs(record)) {
            sonde_take_pair(pairs, record->pid, record->tid, SONDE_PAIR_SYSCALL);
            sonde_take_pair(pairs, record->pid, record->tid, SONDE_PAIR_SWITCH);
        }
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
