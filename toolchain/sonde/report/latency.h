/* What the views of interrupts, wake-ups, locks and single waits share. */
#ifndef SONDE_REPORT_LATENCY_H
#define SONDE_REPORT_LATENCY_H

#include "latency/interrupts.h"
#include "sonde/report/report.h"

/* The table of `--interrupts`, for rows from any source, with their amounts in `unit`. */
void add_handler_table(const struct report *report, const struct sonde_handler_totals *handlers,
                       enum sonde_unit unit);

/* A time as --why and --from take it: exact, and after the recording's start. */
struct sonde_figure moment_figure(const struct report *report, uint64_t time_ns);
void cell_moment(const struct report *report, const char *key, const char *heading,
                 uint64_t time_ns);
/* A dash or null unless `is_known`. */
void cell_time_if(struct sheet *sheet, bool is_known, const char *key, const char *heading,
                  uint64_t nanoseconds);

/* For JSON only: the fields that say who a party is, and an object of them with a stack. */
void add_party_fields(struct sheet *sheet, const struct sonde_party *party);
void add_party(const struct report *report, const char *key, const struct sonde_party *party);
void add_party_with_stack(const struct report *report, const char *key,
                          const struct sonde_party *party, uint32_t stack);
void add_lock_fields(struct sheet *sheet, const struct sonde_lock_name *lock);

/* " in inner < outer", for a sentence; "" without a stack. The caller frees it. */
char *place_of_stack(const struct report *report, uint32_t stack);

/* Warns if events of a type that the view draws on were not recorded, or were lost. */
void warn_unless_whole(const struct report *report, enum sonde_type type, const char *consequence);

#endif
