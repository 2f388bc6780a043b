/* The --weight option, which the reports, the page and the exports share. */
#ifndef SONDE_WEIGHT_OPTION_H
#define SONDE_WEIGHT_OPTION_H

#include "analysis/weight.h"
#include "sonde/input.h"

extern const struct option_group weight_options;

/* The groups that every command takes which weighs a recording's events. */
#define WEIGHING_OPTIONS &weight_options, &event_options, &filter_options, &input_options

/* What --weight names, narrowed by --event; else the count of --event's types; else samples.
 * False, after a usage error, if the two contradict each other. */
bool choose_weight(struct sonde_weight *weight);
/* Whether either option was given. */
bool weight_was_chosen(void);

#endif
