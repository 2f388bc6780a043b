/* What the views of `sonde report` share. A view is one file here, and one option in
 * commands/report.c. It walks the events, calls open_report(), and fills the sheet. */
#ifndef SONDE_REPORT_REPORT_H
#define SONDE_REPORT_REPORT_H

#include "analysis/totals.h"
#include "sonde/sheet/sheet.h"

/* In the order of --by's choices; the first four are enum sonde_code_unit's. */
enum report_grouping {
    BY_FUNCTION,
    BY_LINE,
    BY_FILE,
    BY_OBJECT,
    BY_PROCESS,
    BY_THREAD,
    BY_CPU,
    BY_STACK,
};

struct report {
    struct sonde_profile *profile;
    struct sheet *sheet;
    struct sonde_weight weight;
    enum report_grouping grouping;
    const char *function; /* where a tree starts, or NULL */
    uint64_t moment_ns;   /* that --why asks about, after the recording's start */
    double smallest_share;
    bool shows_inlined, sorts_by_total;
};

typedef void report_view(const struct report *report);

report_view show_code, show_owners, show_stacks, show_tree, show_callers;
report_view show_memory, show_syscalls, show_faults, show_waits, show_files, show_spans;
report_view show_call_costs, show_traced_handlers;
report_view show_probes, show_providers, show_branches, show_stat;
report_view show_interrupts, show_wakeups, show_locks, show_why, show_crash;

/* What --crash says after its first line, as text. */
void put_crash(struct sonde_output *output, struct sonde_profile *profile, bool is_brief);

/* Writes how far the walk that just ended can be trusted, and says how to record the events of
 * `types` if there are none. */
void open_report(const struct report *report, uint64_t types);
/* The same for the report's weight, of which the walk found `total`. */
void open_weighted_report(const struct report *report, uint64_t total);

/* Walks, and sums the report's weight by stack. */
struct sonde_totals total_report(const struct report *report);
/* Turns stacks into paths of functions, the largest first. */
void rank_paths(const struct report *report, struct sonde_totals *totals);

/* An amount of the report's weight, in a column that is named after it. */
void cell_report_weight(const struct report *report, const char *key, uint64_t amount);
/* A share of the report's weight, followed by its sampling error if it has one. */
void cell_weight_share(const struct report *report, const char *key, const char *error_key,
                       const char *heading, uint64_t part, const struct sonde_totals *whole);
void cell_stack_of(const struct report *report, uint32_t stack);
void cell_process(const struct report *report, const struct sonde_profile_process *process);
void cell_thread(const struct report *report, const struct sonde_profile_thread *thread);
void add_stack_table(const struct report *report, const struct sonde_totals *paths);

#endif
