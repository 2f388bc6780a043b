/* The calls of a branch trace, which the flame chart draws in place of samples. */
#include "trace/trace.h"
#include "viewer/intervals.h"

enum {
    MOST_CALLS = 500000
};

struct calls {
    struct interval_list list;
    bool is_cut;
};

static void keep_call(void *context, const struct sonde_traced_call *call)
{
    struct calls *calls = context;
    if (call->number >= MOST_CALLS) {
        calls->is_cut = true;
        return;
    }
    *SONDE_AT(calls->list, call->number) = (struct interval){
        .start_ns = call->start_ns,
        .duration_ns = call->end_ns - call->start_ns,
        .thread = call->thread->index,
        .cpu = call->cpu,
        .name = call->function->index,
        .outcome = call->has_returned ? OUTCOME_DONE : OUTCOME_UNFINISHED,
    };
}

void add_traced_calls(struct page_data *data)
{
    struct calls calls = {0};
    if (!data->facts->events[SONDE_TYPE_AUX])
        return;
    sonde_walk_calls(data->profile, keep_call, &calls);
    if (calls.is_cut)
        sonde_profile_warn(data->profile,
                           "the flame chart has only the first %d traced calls; choose others "
                           "with --from and --until",
                           MOST_CALLS);
    add_intervals(data, "calls", &calls.list);
}
