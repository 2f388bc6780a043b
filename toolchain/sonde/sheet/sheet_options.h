/* The options that choose a sheet's form. */
#ifndef SONDE_SHEET_SHEET_OPTIONS_H
#define SONDE_SHEET_SHEET_OPTIONS_H

#include "sonde/command.h"
#include "sonde/sheet/sheet.h"

extern const struct option_group sheet_options; /* --json, --markdown, --limit */

/* Opens it in the chosen format, with every row unless --limit was given. */
void open_chosen_sheet(struct sheet *sheet);
/* What --limit says, or else `usual`. */
uint64_t chosen_row_limit(uint64_t usual);

#endif
