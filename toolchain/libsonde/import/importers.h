/* The importers, and what they share. */
#ifndef SONDE_IMPORT_IMPORTERS_H
#define SONDE_IMPORT_IMPORTERS_H

#include "import/words.h"

extern const struct sonde_importer sonde_folded_importer;
extern const struct sonde_importer sonde_perf_script_importer;
extern const struct sonde_importer sonde_speedscope_importer;

/* The counts of a file add up to no more than this, so that no total overflows later. */
#define SONDE_MOST_IMPORTED_COUNTS ((uint64_t)1 << 62)

enum {
    SONDE_LINES_TO_RECOGNIZE = 200
};

/* Counts a line that could not be read, and says where the first was. */
void sonde_skip_line(struct sonde_profile *profile, uint64_t number, const char *cause);
/* sonde_profile_push_frame(), but false if the stack can be no deeper. */
bool sonde_deepen_stack(struct sonde_profile *profile, uint32_t *stack,
                        const struct sonde_frame *frame);

#endif
