/* Numbers as people read them. Each is returned by value: sonde_count_figure(n).text. */
#ifndef SONDE_ANALYSIS_FIGURES_H
#define SONDE_ANALYSIS_FIGURES_H

#include "analysis/weight.h"
#include "base/output.h"

struct sonde_figure sonde_count_figure(uint64_t count);      /* 1,234,567 */
struct sonde_figure sonde_time_figure(uint64_t nanoseconds); /* 1.23 ms */
struct sonde_figure sonde_share_figure(double share);        /* 12.3% */
struct sonde_figure sonde_error_figure(double error);        /* 1.2, in points */
struct sonde_figure sonde_figure(enum sonde_unit unit, uint64_t amount);

/* By sonde_unit_name(), or "nanoseconds". False, with `unit` as it was, for any other word. */
bool sonde_unit_named(const char *name, enum sonde_unit *unit);
/* An object with "name", "unit", "decimals" and "counted". */
void sonde_put_weight_json(struct sonde_output *output, const struct sonde_weight *weight);

/* Reads all of "1.5%" or "1.5" as 0.015. */
bool sonde_parse_percent(const char *text, double *share);

/* 0 if there is no whole. */
static inline double sonde_share(uint64_t part, uint64_t whole)
{
    return whole ? (double)part / (double)whole : 0;
}

/* The nearest number that fits. */
uint64_t sonde_round(double amount);

static inline const char *sonde_plural(uint64_t count)
{
    return count == 1 ? "" : "s";
}

#endif
