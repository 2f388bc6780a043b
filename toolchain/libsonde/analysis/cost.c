/* Tells the work from the profiler and from idling. */
#include "analysis/cost.h"

#include "analysis/paths.h"
#include "base/text.h"

/* A tick every 4,000,000 instructions, which with a switch costs less than 800. */
enum {
    OVERHEAD_PER_TURN_COST = 5000
};

/* In a recording of the whole system, `profile` runs only to drain the buffers. */
static bool is_work(const struct sonde_facts *facts, const struct sonde_profile_thread *thread)
{
    return !thread->is_idle &&
           !(facts->is_whole_system && strcmp(thread->process->name, "profile") == 0);
}

bool sonde_selects_whole_threads(const struct sonde_profile *profile)
{
    const struct sonde_filter *filter = sonde_profile_filter(profile);
    return !filter || (!filter->function && !filter->span && !filter->from_ns && !filter->to_ns &&
                       filter->side == SONDE_SIDE_BOTH);
}

bool sonde_selects_nothing(struct sonde_profile *profile)
{
    sonde_profile_rewind(profile, SONDE_EVERY_TYPE & ~SONDE_TYPE_BIT(SONDE_TYPE_LOST));
    return sonde_profile_filter(profile) && !sonde_profile_next(profile);
}

bool sonde_lost_some_cost(const struct sonde_facts *facts)
{
    /* A ring that has wrapped begins at its oldest event. */
    bool has_lost_its_start = strcmp(facts->mode, "ring") == 0 && facts->total_lost > 0;
    return facts->lost_run_times > 0 || (sonde_cost_is_elapsed_time(facts) && has_lost_its_start);
}

static bool is_selected_work(const struct sonde_profile *profile,
                             const struct sonde_profile_thread *thread)
{
    return is_work(sonde_profile_facts(profile), thread) && sonde_selects_thread(profile, thread);
}

struct sonde_cost sonde_exact_cost(const struct sonde_profile *profile)
{
    const struct sonde_facts *facts = sonde_profile_facts(profile);
    if (sonde_lost_some_cost(facts))
        return (struct sonde_cost){0};
    if (sonde_cost_is_elapsed_time(facts) && !sonde_profile_filter(profile))
        return (struct sonde_cost){.is_measured = true, .run_ns = facts->end_ns - facts->start_ns};

    struct sonde_cost cost = {.is_measured = facts->has_run_time};
    uint64_t others_error_ns = 0;
    const struct sonde_profile_thread *thread;
    for (size_t i = 0; (thread = sonde_profile_thread(profile, i)); i++) {
        if (thread->has_run_time && is_selected_work(profile, thread)) {
            cost.run_ns += thread->run_ns;
            cost.overhead_ns += thread->overhead_ns;
            cost.error_ns += thread->run_error_ns;
        } else {
            others_error_ns += thread->run_error_ns;
        }
    }
    /* Where the sum of all is exact, these threads are as well known as the others. */
    if (facts->has_exact_unread)
        cost.error_ns = SONDE_MIN(cost.error_ns, others_error_ns);
    return cost;
}

uint64_t sonde_cost_of_turns(uint64_t overhead_ns)
{
    return overhead_ns / OVERHEAD_PER_TURN_COST;
}

/* The reference kernel measures what lies outside its hooks' readings of the clock, and its tests
 * hold it to these shares. In a port, that part is only known to be the smaller. */
uint64_t sonde_left_in_cost(const struct sonde_facts *facts, struct sonde_cost cost)
{
    if (!facts->has_linux_syscalls)
        return cost.overhead_ns;
    /* These come from code in the program, or from a probe's, whose mapping slows every fault. */
    bool changes_programs = facts->events[SONDE_TYPE_MALLOC] || facts->events[SONDE_TYPE_FREE] ||
                            facts->events[SONDE_TYPE_PROBE] || facts->events[SONDE_TYPE_PROVIDER];
    return SONDE_MIN(cost.overhead_ns / 25, changes_programs ? cost.run_ns : cost.run_ns / 200);
}

bool sonde_is_profiler(const struct sonde_function *function)
{
    return function->is_kernel && (sonde_starts_with(function->name, "sonde_") ||
                                   sonde_starts_with(function->name, "profiling_"));
}

static uint32_t passes_profiler(void *context, uint32_t caller_does,
                                const struct sonde_frame *frame)
{
    (void)context;
    return caller_does || sonde_is_profiler(frame->function);
}

struct sonde_work sonde_sample_work(struct sonde_profile *profile)
{
    struct sonde_summing summing = {.grouping = SONDE_BY_STACK};
    struct sonde_stack_mapper in_profiler = {.profile = profile, .step = passes_profiler};
    uint64_t all_samples = 0;

    sonde_profile_rewind(profile, SONDE_TYPE_BIT(SONDE_TYPE_SAMPLE));
    for (const struct sonde_event *event; (event = sonde_profile_next_unfiltered(profile));) {
        if (event->type != SONDE_TYPE_SAMPLE || !is_selected_work(profile, event->thread) ||
            sonde_map_stack(&in_profiler, event->stack))
            continue;
        all_samples += event->count;
        if (event->is_selected)
            sonde_sum_event(&summing, event, event->count);
    }
    sonde_stack_mapper_free(&in_profiler);
    return (struct sonde_work){sonde_finish_summing(&summing), all_samples};
}
