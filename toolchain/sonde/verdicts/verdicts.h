/* How `sonde check` writes its verdicts. `path` is that of the budgets. */
#ifndef SONDE_VERDICTS_VERDICTS_H
#define SONDE_VERDICTS_VERDICTS_H

#include "analysis/budgets.h"
#include "sonde/sheet/sheet.h"

size_t count_verdicts(const struct sonde_budgets *budgets, enum sonde_verdict verdict);
/* "span boot"; to be freed. */
char *budget_label(const struct sonde_budget *budget);
/* What it measured, "4.36% to 93.5%" if that is an interval, or "-". A new string. */
char *budget_figures(const struct sonde_budget *budget);

void add_verdicts(struct sheet *sheet, const char *path, const struct sonde_budgets *budgets);
void add_updates(struct sheet *sheet, const char *path, const struct sonde_budgets *budgets);

void write_tap(struct sonde_output *output, const char *path, const struct sonde_budgets *budgets);
void write_junit(struct sonde_output *output, const char *path,
                 const struct sonde_budgets *budgets);

#endif
