/* Turns --weight and --event into a weight. */
#include "sonde/weight_option.h"

#include "analysis/counted.h"

static const char *weight_name;

/* For completion. An input may bring others. */
static const char *const usual_names[] = {
    "samples",      "waiting",      "allocated", "live",   "faults",
    "syscall-time", "instructions", "calls",     "cycles", NULL};

static const struct option options[] = {
    {"weight", 0, "WHAT",
     "what to weigh: samples, waiting (time off the CPU), allocated or live (bytes), faults, "
     "syscall-time, or one of the input's own, such as instructions, calls or cycles",
     option_text, &weight_name, usual_names},
    {0},
};

const struct option_group weight_options = {"Weights", options};

static int refuse_name(const struct sonde_profile *profile)
{
    struct sonde_error error;
    if (find_choice(usual_names, weight_name, NULL) >= 0) {
        sonde_fail(&error, "the input does not count %s; `sonde info` lists its weights%s",
                   weight_name,
                   strcmp(weight_name, "cycles") ? ", and `sonde trace` counts them" : "");
        return print_failure(&error);
    }
    SONDE_ARRAY(const char *) names = {0};
    for (size_t i = 0; sonde_profile_weight(profile, i); i++)
        SONDE_APPEND(names, sonde_profile_weight(profile, i)->name);
    SONDE_APPEND(names, NULL);
    find_choice(names.items, weight_name, &error);
    free(names.items);
    return print_usage_error("--weight: %s", error.message);
}

static int choose_weight(const struct sonde_profile *profile, struct sonde_weight *weight)
{
    uint64_t types = chosen_types();
    if (!weight_name) {
        *weight = types ? sonde_weight_of_types(profile, types) : *sonde_profile_weight(profile, 0);
        return EXIT_DONE;
    }
    const struct sonde_weight *named = sonde_find_weight(profile, weight_name);
    if (!named)
        return refuse_name(profile);
    if (types & ~named->types)
        return print_usage_error("--event names a type that --weight %s does not weigh",
                                 weight_name);
    *weight = *named;
    if (types)
        weight->types = types;
    return EXIT_DONE;
}

int suit_weight(const struct sonde_profile *profile, struct sonde_weight *weight,
                enum weight_detail detail)
{
    const struct sonde_filter *filter = sonde_profile_filter(profile);
    const struct sonde_weight *executions = sonde_find_weight(profile, "executions");
    bool needs_samples = detail == NEEDS_CPUS || (filter && (filter->from_ns || filter->to_ns));
    bool is_instructions = weight->unit == SONDE_UNIT_INSTRUCTIONS;
    const char *refusal = NULL;
    if (!sonde_is_trace(sonde_profile_facts(profile)))
        return EXIT_DONE;
    if (detail == NEEDS_ADDRESSES && is_instructions && executions && !needs_samples)
        *weight = *executions;
    if (needs_samples && weight->types & SONDE_SET_OF_COUNTS && !weight_was_chosen())
        *weight = sonde_weights[SONDE_WEIGHT_SAMPLES];

    bool is_by_address = weight->types == SONDE_TYPE_BIT(SONDE_COUNTED_INSTRUCTION);
    if (needs_samples && weight->types & SONDE_SET_OF_COUNTS)
        refusal =
            "a trace's counts are sums over the whole run and all CPUs; use --weight samples, "
            "or trace with --start";
    else if (detail == NEEDS_ADDRESSES && !is_by_address)
        refusal = "in a trace, lines are known only for the instructions of the whole run";
    else if (is_by_address && filter &&
             (filter->pid_count || filter->tid_count || filter->name || filter->function))
        refusal = "a trace counts each line over all threads and callers, so of the filters only "
                  "--kernel and --user apply";
    struct sonde_error error;
    return refusal && !sonde_fail(&error, "%s", refusal) ? print_failure(&error) : EXIT_DONE;
}

int open_weighed_input(char *const *paths, struct sonde_profile **profile,
                       struct sonde_weight *weight)
{
    if (!(*profile = open_inputs(paths)))
        return input_failure();
    int status = choose_weight(*profile, weight);
    if (status == EXIT_DONE)
        status = suit_weight(*profile, weight, NEEDS_STACKS);
    return status == EXIT_DONE ? status : close_input(*profile, status);
}

bool weight_was_chosen(void)
{
    return weight_name || chosen_types() != 0;
}
