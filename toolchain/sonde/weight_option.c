/* Turns --weight and --event into a weight. */
#include "sonde/weight_option.h"

static int named_weight = -1;

static const struct option options[] = {
    {"weight", 0, "WHAT",
     "what to weigh: samples, waiting (time off the CPU), allocated or live (bytes), faults, "
     "syscall-time",
     option_choice, &named_weight, sonde_weight_names},
    {0},
};

const struct option_group weight_options = {"Weights", options};

bool choose_weight(struct sonde_weight *weight)
{
    uint64_t types = chosen_types();
    if (named_weight < 0) {
        *weight = types ? sonde_weight_of_types(types) : sonde_weights[SONDE_WEIGHT_SAMPLES];
        return true;
    }
    *weight = sonde_weights[named_weight];
    if (types & ~weight->types) {
        print_usage_error("--event names a type that --weight %s does not weigh", weight->name);
        return false;
    }
    if (types)
        weight->types = types;
    return true;
}

bool weight_was_chosen(void)
{
    return named_weight >= 0 || chosen_types() != 0;
}
