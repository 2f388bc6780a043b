/* What a function is called, in answers. */
#ifndef SONDE_REPORT_FUNCTION_NAMES_H
#define SONDE_REPORT_FUNCTION_NAMES_H

#include "sonde/sheet/sheet.h"

/* For JSON only: its name, and its label, file and aliases if it has any. */
void cell_function_names(struct sheet *sheet, const struct sonde_function *function);
/* For people only: a sentence on the other names of its address, if it has any. */
void note_aliases(struct sheet *sheet, const struct sonde_function *function);

#endif
