/* Finds how each event with a second half ended, in bounded memory.
 *
 * Pairs are numbered in the order in which they open. A scout reads the same records up to
 * SONDE_PAIR_WINDOW pairs ahead of the reader, which finds most ends. The few that come later than
 * that are remembered from the first pass, the survey. */
#ifndef SONDE_READ_PAIRS_H
#define SONDE_READ_PAIRS_H

#include "merge.h"

#define SONDE_PAIR_WINDOW 1024

/* The types whose partner is a record that does nothing but end them. */
#define SONDE_ROW_IF_END(constant, number, name, role, mask, partner, ...) \
    | (uint64_t)(SONDE_ROLE_##role == SONDE_ROLE_THREAD_END ||             \
                 SONDE_ROLE_##role == SONDE_ROLE_CPU_END)                  \
            << SONDE_##partner
#define SONDE_SET_OF_PAIRED (0 SONDE_TYPES(SONDE_ROW_IF_END))

/* A probe record's fields. */
enum {
    SONDE_PROBE_FUNCTION,
    SONDE_PROBE_IS_RETURN,
    SONDE_PROBE_FIRST_ARGUMENT,
    SONDE_PROBE_RESULT = SONDE_PROBE_FIRST_ARGUMENT,
    SONDE_PROBE_TICKS,
    SONDE_PROBE_TICKS_SINCE_CALL
};

struct sonde_pair_end {
    uint64_t time;  /* in ticks */
    uint64_t value; /* the result, or the CPU that the thread ran on next */
    bool is_known;
};

struct sonde_pairs {
    struct sonde_merge scout;
    bool is_surveying;
    uint64_t opened;
    struct sonde_lookup waiting; /* by thread or CPU, and type: a vector of the pairs still open */
    struct sonde_lookup late;    /* by number: a struct sonde_pair_end */
    /* After a loss of both halves, a pair from before this number or time may meet a wrong end. */
    uint64_t sure_from_number[SONDE_TYPE_LIMIT], sure_from_time[SONDE_TYPE_LIMIT];
    struct sonde_pair_end window[SONDE_PAIR_WINDOW];
};

static inline bool sonde_opens_pair(const struct sonde_decoder *record)
{
    if (record->type == SONDE_CONTEXT_SWITCH)
        return (sonde_decoded(record, SONDE_AT_REASON) & SONDE_SWITCH_REASON) != SONDE_EXITED;
    return sonde_is_in_set(SONDE_SET_OF_PAIRED, record->type) ||
           (record->type == SONDE_PROBE && !sonde_decoded(record, SONDE_PROBE_IS_RETURN));
}

void sonde_pairs_rewind(struct sonde_pairs *pairs, bool is_surveying);
/* Moves the scout on by one record, and returns that, or NULL. */
const struct sonde_cursor *sonde_pairs_scout(struct sonde_pairs *pairs);
/* How this pair ended, or NULL if it never did. Ask in order. */
const struct sonde_pair_end *sonde_pairs_end(struct sonde_pairs *pairs, uint64_t number);
void sonde_pairs_free(struct sonde_pairs *pairs);

#endif
