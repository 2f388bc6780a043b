/* How `sonde diff` shows what changed. */
#ifndef SONDE_COMPARE_COMPARE_H
#define SONDE_COMPARE_COMPARE_H

#include "analysis/diff.h"
#include "analysis/trust.h"
#include "sonde/sheet/sheet.h"

/* One thing that is compared by stack. */
struct subject {
    const char *key, *title;
    struct sonde_diff diff;
    struct sonde_weight shown; /* on the instruction clock, time is a count */
};

/* A quantity that `check` knows by this word, of one handler, thread or lock. */
struct latency_change {
    const char *word;
    char *name;
    enum sonde_unit unit;
    struct sonde_change change;
};

/* Each pair is indexed by SONDE_OLD and SONDE_NEW. */
struct comparison {
    struct sheet sheet;
    struct sonde_profile *profiles[2];
    const struct sonde_facts *facts[2];
    uint64_t shared_types;
    enum sonde_unit time_unit;
    double allowed_growth;                /* of the first subject; negative without --fail-above */
    SONDE_ARRAY(struct subject) subjects; /* at least one */
    struct sonde_trust trusts[2];         /* of the first subject */
    struct sonde_calls_diff syscalls, spans;
    SONDE_ARRAY(struct latency_change) latencies;
    SONDE_ARRAY(char *) left_out; /* a sentence for each subject that cannot be compared */
};

/* Writes it all to standard output, and returns the exit status. */
int show_comparison(struct comparison *comparison);

/* The rest are its parts, in changes.c. */

/* Old, new and their difference; and the noise, if `has_noise`. */
void cells_of_change(struct sheet *sheet, const struct sonde_change *change,
                     const struct sonde_weight *unit, bool has_noise);
/* The difference as a share of `whole`. */
void cell_growth(struct sheet *sheet, const char *heading, const struct sonde_change *change,
                 double whole);
/* "+1.25%", with the digits that it takes not to look like nothing. */
struct sonde_figure growth_figure(double share);

/* Each lists the largest changes first, and for people only the real ones. */
void add_changed_functions(struct sheet *sheet, const struct subject *subject, bool growth_first);
void add_changed_stacks(struct sheet *sheet, const struct subject *subject);
void add_changed_calls(struct sheet *sheet, const char *key, const char *heading,
                       const struct sonde_calls_diff *calls, enum sonde_unit unit);

bool is_interval(const struct sonde_change *change);
/* Whether a function or stack changed beyond the noise. */
bool has_real_change(const struct subject *subject);
bool call_has_changed(const struct sonde_call_change *call);

/* latency.c */
void compare_latencies(struct comparison *comparison);
void add_changed_latencies(struct comparison *comparison);
bool latency_has_changed(const struct latency_change *latency);

#endif
