/* The ways in which a recording can fall short of what a verdict needs. */
#include "analysis/evidence.h"

#include "analysis/cost.h"
#include "analysis/counted.h"
#include "analysis/figures.h"
#include "analysis/gaps.h"
#include "analysis/paths.h"

#include <inttypes.h>
#include <stdio.h>

/* A status, and Linux's numbers for the signals, whatever the host. */
enum {
    SIGNALLED = 128,
    FAULT_SIGNALS = 1 << 4 | 1 << 6 | 1 << 7 | 1 << 8 | 1 << 11,
    LAST_SIGNAL = 31
};

uint64_t sonde_types_behind(const struct sonde_weight *weight)
{
    if (weight->measure != SONDE_MEASURE_LIVE)
        return weight->types;
    return weight->types | (weight->types & SONDE_BIT_OF(MALLOC) ? SONDE_BIT_OF(FREE) : 0) |
           (weight->types & SONDE_BIT_OF(KMALLOC) ? SONDE_BIT_OF(KFREE) : 0);
}

uint64_t sonde_lost_events(const struct sonde_facts *facts, uint64_t types)
{
    uint64_t lost = 0;
    for (int type = 0; type < SONDE_TYPE_COUNT; type++)
        lost += types & SONDE_TYPE_BIT(type) ? facts->lost[type] : 0;
    return lost;
}

static const char *first_name(uint64_t types)
{
    return sonde_type_names[__builtin_ctzll(types)];
}

static bool function_filter_is_sure(struct sonde_profile *profile, uint64_t types,
                                    struct sonde_error *error)
{
    const char *pattern = sonde_profile_filter(profile)->function;
    struct sonde_summing rejected = {0};
    sonde_profile_rewind(profile, types);
    for (const struct sonde_event *event; (event = sonde_profile_next_unfiltered(profile));) {
        if (!event->is_selected && sonde_selects_thread(profile, event->thread))
            sonde_sum_event(&rejected, event, event->count);
    }
    struct sonde_totals totals = sonde_finish_summing(&rejected);
    struct sonde_gap wanted = sonde_gap_of_pattern(profile, pattern);
    uint64_t unsure = 0;
    for (size_t i = 0; i < totals.count; i++) {
        uint32_t stack = totals.items[i].stack;
        if (sonde_gaps_meet(sonde_stack_gap(profile, stack), wanted) &&
            !sonde_stack_matches(profile, stack, pattern))
            unsure += totals.items[i].events;
    }
    free(totals.items);
    return unsure == 0 ||
           sonde_fail(error, "%s broken, cut or unnamed stack%s may have passed through '%s' too",
                      sonde_count_figure(unsure).text, sonde_plural(unsure), pattern);
}

bool sonde_is_evidence(struct sonde_profile *profile, uint64_t types, struct sonde_error *error)
{
    const struct sonde_facts *facts = sonde_profile_facts(profile);
    const struct sonde_filter *filter = sonde_profile_filter(profile);
    uint64_t missing = types & ~facts->enabled_types;
    if (facts->lacks_its_end)
        return sonde_fail(error, "the recording is cut short");
    /* No tally counts a trace's records, or the one that says how the run ended. */
    bool may_lack_its_ending = facts->is_unfinished && facts->ending == SONDE_ENDING_UNKNOWN;
    if (facts->damaged_chunks && (sonde_is_trace(facts) || may_lack_its_ending))
        return sonde_fail(error, "the recording has %s damaged chunk%s",
                          sonde_count_figure(facts->damaged_chunks).text,
                          sonde_plural(facts->damaged_chunks));
    /* Sonde's own formats count what else a damaged chunk held as lost. Others' cannot. */
    if (facts->skipped_lines && !facts->format_version)
        return sonde_fail(error, "%s line%s of the input could not be read",
                          sonde_count_figure(facts->skipped_lines).text,
                          sonde_plural(facts->skipped_lines));
    if (sonde_selects_nothing(profile))
        return sonde_fail(error, "no event passes the filter");
    if (missing)
        return sonde_fail(error, "it needs %s events; record with -t %s", first_name(missing),
                          first_name(missing));
    if (filter && filter->span && !sonde_lost_nothing(facts, SONDE_BIT_OF(SIGNPOST), error))
        return false;
    uint64_t stacked = types & ~(SONDE_BIT_OF(FREE) | SONDE_BIT_OF(KFREE));
    return !filter || !filter->function || function_filter_is_sure(profile, stacked, error);
}

bool sonde_lost_nothing(const struct sonde_facts *facts, uint64_t types, struct sonde_error *error)
{
    for (int type = 0; type < SONDE_TYPE_COUNT; type++) {
        if (types & SONDE_TYPE_BIT(type) && facts->lost[type])
            return sonde_fail(error, "%s %s events were lost",
                              sonde_count_figure(facts->lost[type]).text, sonde_type_names[type]);
    }
    uint64_t halved = types & facts->types_with_lost_parts;
    return !halved || sonde_fail(error, "the ends or the names of some %s events were lost",
                                 first_name(halved));
}

static uint32_t passes_allocator(void *context, uint32_t caller_does,
                                 const struct sonde_frame *frame)
{
    (void)context;
    return caller_does ||
           (!frame->is_kernel && sonde_name_matches("*malloc", frame->function->name));
}

/* The name of a program that was seen inside an allocator but never reported a block, or NULL. */
static const char *find_silent_allocator(struct sonde_profile *profile)
{
    struct sonde_stack_mapper in_allocator = {.profile = profile, .step = passes_allocator};
    SONDE_ARRAY(struct {
        const char *allocates;
        bool reports;
    })
    processes = {0};
    sonde_profile_rewind(profile, SONDE_BIT_OF(MALLOC) | SONDE_BIT_OF(FREE) | SONDE_BIT_OF(SAMPLE) |
                                      SONDE_BIT_OF(MMAP) | SONDE_BIT_OF(PAGE_FAULT) |
                                      SONDE_BIT_OF(SYSCALL));
    for (const struct sonde_event *event; (event = sonde_profile_next_unfiltered(profile));) {
        if (event->type == SONDE_TYPE_MALLOC || event->type == SONDE_TYPE_FREE)
            SONDE_AT(processes, event->process->index)->reports = true;
        else if (event->is_selected && sonde_map_stack(&in_allocator, event->stack))
            SONDE_AT(processes, event->process->index)->allocates = event->command;
    }
    const char *silent = NULL;
    for (size_t i = 0; i < processes.count && !silent; i++)
        silent = processes.items[i].reports ? NULL : processes.items[i].allocates;
    free(processes.items);
    sonde_stack_mapper_free(&in_allocator);
    return silent;
}

static bool has_programs(const struct sonde_profile *profile)
{
    const struct sonde_profile_process *process;
    for (size_t i = 0; (process = sonde_profile_process(profile, i)); i++) {
        if (process->pid > 0 && *process->executable)
            return true;
    }
    return false;
}

bool sonde_sees_events(struct sonde_profile *profile, uint64_t types, struct sonde_error *error)
{
    const struct sonde_facts *facts = sonde_profile_facts(profile);
    uint64_t silent = 0;
    for (int type = 0; type < SONDE_TYPE_COUNT; type++)
        silent |= facts->events[type] + facts->lost[type] ? 0 : types & SONDE_TYPE_BIT(type);
    /* Of both heaps, one is enough where the other cannot be there. */
    if (types == SONDE_ALLOCATION_TYPES && silent != types)
        silent &= has_programs(profile) ? SONDE_BIT_OF(MALLOC) : 0;

    if (silent & SONDE_BIT_OF(MALLOC))
        return sonde_fail(error,
                          "the recording has no malloc events, so the allocator is not seen");
    if (silent & SONDE_BIT_OF(KMALLOC))
        return sonde_fail(error,
                          "the recording has no kmalloc events, so the allocator is not seen");
    /* The reference kernel has every hook, but a port may lack any. */
    if (silent && !facts->has_linux_syscalls)
        return sonde_fail(error, "the recording has no %s events, and the port may lack that hook",
                          first_name(silent));
    const char *program = types & SONDE_BIT_OF(MALLOC) ? find_silent_allocator(profile) : NULL;
    return !program ||
           sonde_fail(error,
                      "%s calls an allocator that reports nothing, so its blocks are not seen",
                      program);
}

static void add_ending(struct sonde_outcome *outcome, const struct sonde_facts *facts)
{
    static const char *const early_endings[SONDE_ENDING_LOCKUP + 1] = {
        [SONDE_ENDING_STOPPED] = "the run was stopped",
        [SONDE_ENDING_INTERRUPTED] = "the run was interrupted",
        [SONDE_ENDING_TIMEOUT] = "the run timed out",
        [SONDE_ENDING_FAILURE] = "the machine failed",
        [SONDE_ENDING_PANIC] = "the kernel panicked",
        [SONDE_ENDING_FAULT] = "the kernel faulted",
        [SONDE_ENDING_TRIPLE_FAULT] = "the kernel had a triple fault",
        [SONDE_ENDING_LOCKUP] = "the CPU locked up",
    };
    const char *early = early_endings[facts->ending];
    if (early) {
        snprintf(outcome->words, sizeof outcome->words, "%s", early);
        outcome->is_unfinished = true;
        outcome->was_sampled_enough = facts->ending <= SONDE_ENDING_TIMEOUT && !facts->exit_status;
    } else if (facts->exit_status && facts->exit_status != outcome->status) {
        snprintf(outcome->words, sizeof outcome->words, "the run ended with status %d",
                 facts->exit_status);
    } else if (facts->ending == SONDE_ENDING_RESET) {
        snprintf(outcome->words, sizeof outcome->words, "the machine was reset");
    }
    outcome->was_reset = facts->ending == SONDE_ENDING_RESET;
    if (facts->ending != SONDE_ENDING_UNKNOWN)
        outcome->status = facts->exit_status;
}

struct sonde_outcome sonde_outcome_of(const struct sonde_profile *profile)
{
    const struct sonde_facts *facts = sonde_profile_facts(profile);
    struct sonde_outcome outcome = {.words = "nothing failed"};
    const struct sonde_profile_process *process;
    for (size_t i = 0; (process = sonde_profile_process(profile, i)); i++) {
        if (!process->has_exited || process->exit_status == 0)
            continue;
        int64_t signal = process->exit_status - SIGNALLED;
        bool is_signal = signal > 0 && signal <= LAST_SIGNAL;
        bool is_root = !process->parent && !outcome.status;
        bool cuts_work = is_signal && (is_root || FAULT_SIGNALS >> signal & 1);
        if (!outcome.is_unfinished && (!outcome.failures || is_root || cuts_work))
            snprintf(outcome.words, sizeof outcome.words, "%.60s %s %" PRId64, process->name,
                     is_signal ? "was killed by signal" : "ended with status",
                     is_signal ? signal : process->exit_status);
        outcome.status = is_root ? process->exit_status : outcome.status;
        outcome.is_unfinished |= cuts_work;
        outcome.failures++;
    }
    add_ending(&outcome, facts);
    if (facts->lost[SONDE_TYPE_PROCESS_EXIT] && !outcome.is_unfinished) {
        outcome.is_unfinished = true;
        snprintf(outcome.words, sizeof outcome.words, "the exits of some processes were lost");
    }
    return outcome;
}
