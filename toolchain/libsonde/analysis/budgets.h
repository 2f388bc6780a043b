/* A file of limits, one to a line, and what a recording measures against them. */
#ifndef SONDE_ANALYSIS_BUDGETS_H
#define SONDE_ANALYSIS_BUDGETS_H

#include "analysis/diff.h"
#include "analysis/figures.h"
#include "base/output.h"

enum {
    SONDE_LARGEST_BUDGETS = 1 << 20,
    SONDE_LONGEST_BUDGET_LINE = 4096
};

enum sonde_budget_unit {
    SONDE_BUDGET_COUNT,
    SONDE_BUDGET_BYTES,
    SONDE_BUDGET_TIME,  /* in nanoseconds */
    SONDE_BUDGET_SHARE, /* in millionths */
};

enum {
    SONDE_WHOLE_SHARE = 1000000
};

enum sonde_naming {
    SONDE_TAKES_NO_NAME,
    SONDE_MAY_TAKE_NAME,
    SONDE_NEEDS_NAME,
};

struct sonde_budget;
struct sonde_gauge;

/* Which figure a line means, where its `measure` finds several. */
enum sonde_aspect {
    SONDE_ASPECT_TOTAL,
    SONDE_ASPECT_MEAN,
    SONDE_ASPECT_MOST,
    SONDE_ASPECT_SELF,
};

/* What a line can limit. */
struct sonde_quantity {
    const char *word;
    enum sonde_budget_unit unit;
    enum sonde_naming naming;
    const char *named; /* "span", "function" or "syscall" */
    uint64_t types;    /* that it is measured from */
    /* Sets the budget's `measured`, and `least` and `most` if they differ from it. */
    bool (*measure)(struct sonde_gauge *gauge, struct sonde_budget *budget,
                    struct sonde_error *error);
    enum sonde_aspect aspect;
};

/* Ends with {0}. */
extern const struct sonde_quantity sonde_quantities[];

struct sonde_budget {
    uint64_t line;
    const struct sonde_quantity *quantity;
    char *name; /* a pattern, or NULL */
    uint64_t limit;
    size_t limit_start, limit_end; /* in the text */
    double headroom;

    /* Set by sonde_measure_budgets(). */
    uint64_t types; /* the quantity's; for a share, those of the recording's default weight */
    enum sonde_verdict verdict;
    uint64_t measured;
    /* What is broken, cut, lost or unnamed leaves the truth anywhere between these. */
    uint64_t least, most;
    bool has_figures; /* false if not even the interval is known */
    uint64_t sampling_error;
    char *problem; /* why it is unmeasured */
};

struct sonde_budgets {
    struct sonde_budget *items;
    size_t count, capacity;
    char *text; /* in UTF-8, with its byte-order mark if it had that one */
    size_t size;
};

/* Free the result even after a failure, whose message begins with the line's number. */
bool sonde_parse_budgets(struct sonde_budgets *budgets, const char *text, size_t size,
                         struct sonde_error *error);
void sonde_budgets_free(struct sonde_budgets *budgets);

void sonde_measure_budgets(struct sonde_budgets *budgets, struct sonde_profile *profile);

/* The most that the value may be, and the line's headroom above it. */
uint64_t sonde_updated_limit(const struct sonde_budget *budget);
/* The text again, with only the limits changed. */
void sonde_write_updated_budgets(const struct sonde_budgets *budgets, struct sonde_output *output);

/* A value as a budgets file has it. */
struct sonde_figure sonde_budget_figure(const struct sonde_budget *budget, uint64_t value);

#endif
