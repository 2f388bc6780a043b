/* What the recorded work cost, without what the profiler added. */
#ifndef SONDE_ANALYSIS_COST_H
#define SONDE_ANALYSIS_COST_H

#include "analysis/totals.h"
#include "model/model.h"

/* Whether the filter has no more than pids, tids and a name. */
bool sonde_selects_whole_threads(const struct sonde_profile *profile);

/* Whether there is a filter, and no event passes it. Rewinds. */
bool sonde_selects_nothing(struct sonde_profile *profile);

/* The run times of the selected threads that do the work: not idle ones, nor the profiler's. */
struct sonde_cost {
    bool is_measured; /* never with sonde_lost_some_cost() */
    uint64_t run_ns, overhead_ns;
    uint64_t error_ns; /* how far off run_ns may be, either way */
};

/* A port without tasks measures no run time. On the instruction clock the time that passed is
 * still exact, and stands in for it, with the profiler's work and any idling left in. */
static inline bool sonde_cost_is_elapsed_time(const struct sonde_facts *facts)
{
    return !facts->has_run_time && facts->time_base == SONDE_TIME_INSTRUCTIONS;
}

/* Whether what was lost takes an unknown part of the cost with it. */
bool sonde_lost_some_cost(const struct sonde_facts *facts);

struct sonde_cost sonde_exact_cost(const struct sonde_profile *profile);

/* Of a cost: what rounds to 0.00%. */
#define SONDE_NEGLIGIBLE_SHARE 0.00005

/* What the profiler cannot keep out of a cost. Its own time brings more ticks of the timer, and
 * these change whose turn it is, which may add work or save some. */
uint64_t sonde_cost_of_turns(uint64_t overhead_ns);
/* The most that its hooks may have left in the cost. */
uint64_t sonde_left_in_cost(const struct sonde_facts *facts, struct sonde_cost cost);

/* Whether a function is one of the profiler's own, in the core or in a kernel's port of it. */
bool sonde_is_profiler(const struct sonde_function *function);

/* The samples of the work: none of an idle thread, and none inside the profiler's own hooks. */
struct sonde_work {
    struct sonde_totals samples; /* the selected ones, by stack; free(samples.items) ends it */
    uint64_t all_samples;        /* of the selected threads, whatever the rest of the filter */
};

struct sonde_work sonde_sample_work(struct sonde_profile *profile);

#endif
