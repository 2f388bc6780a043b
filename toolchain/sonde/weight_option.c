/* Turns --weight and --event into a weight. */
#include "sonde/weight_option.h"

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

int open_weighed_input(char *const *paths, struct sonde_profile **profile,
                       struct sonde_weight *weight)
{
    if (!(*profile = open_inputs(paths)))
        return input_failure();
    int status = choose_weight(*profile, weight);
    return status == EXIT_DONE ? status : close_input(*profile, status);
}

bool weight_was_chosen(void)
{
    return weight_name || chosen_types() != 0;
}
