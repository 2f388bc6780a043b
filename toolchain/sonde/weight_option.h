/* The --weight option, which the reports, the page and the exports share. */
#ifndef SONDE_WEIGHT_OPTION_H
#define SONDE_WEIGHT_OPTION_H

#include "analysis/weight.h"
#include "sonde/input.h"

extern const struct option_group weight_options;

/* The groups that every command takes which weighs a recording's events. */
#define WEIGHING_OPTIONS &weight_options, &event_options, &filter_options, &input_options

/* Opens the inputs, and gives what --weight names, narrowed by --event; else the weight of
 * --event's types; else the input's default. Any status but EXIT_DONE has been explained, and
 * leaves nothing open. */
int open_weighed_input(char *const *paths, struct sonde_profile **profile,
                       struct sonde_weight *weight);
/* Whether either option was given. */
bool weight_was_chosen(void);

enum weight_detail {
    NEEDS_STACKS,
    NEEDS_ADDRESSES,
    NEEDS_CPUS
};

/* A trace's sums by stack know no time, CPU or address. Where the user has chosen no weight, this
 * takes the one that does; else it refuses. Returns the exit status. */
int suit_weight(const struct sonde_profile *profile, struct sonde_weight *weight,
                enum weight_detail detail);

#endif
