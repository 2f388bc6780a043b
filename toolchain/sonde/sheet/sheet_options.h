/* The options that choose a sheet's form. */
#ifndef SONDE_SHEET_SHEET_OPTIONS_H
#define SONDE_SHEET_SHEET_OPTIONS_H

#include "sonde/command.h"
#include "sonde/sheet/sheet.h"

extern const struct option_group sheet_options; /* --json, --markdown, --limit */

enum sheet_format chosen_format(void);
uint64_t chosen_row_limit(uint64_t usual);

/* Parses "1.5%" or "1.5" into a double, as 0.015. */
bool option_percent(const struct option *option, const char *text, struct sonde_error *error);

#endif
