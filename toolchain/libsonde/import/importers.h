/* The importers, and what they share. */
#ifndef SONDE_IMPORT_IMPORTERS_H
#define SONDE_IMPORT_IMPORTERS_H

#include "import/words.h"
#include "read/json.h"
#include "read/lines.h"

extern const struct sonde_importer sonde_chrome_importer;
extern const struct sonde_importer sonde_folded_importer;
extern const struct sonde_importer sonde_perf_script_importer;
extern const struct sonde_importer sonde_pprof_importer;
extern const struct sonde_importer sonde_speedscope_importer;

enum {
    SONDE_LINES_TO_RECOGNIZE = 200
};

/* Counts a line that could not be read, and says where the first was. */
void sonde_skip_line(struct sonde_profile *profile, uint64_t number, const char *cause);
/* The next line, unless the profile has failed or this is where a compressed stream broke off. */
bool sonde_next_imported_line(struct sonde_profile *profile, struct sonde_lines *lines);
/* Ends a reading by lines. False if the profile has failed, with the line in the message. */
bool sonde_end_of_lines(struct sonde_profile *profile, const struct sonde_lines *lines,
                        struct sonde_error *error);

/* The next member that is not null, which writers put for what they do not know. */
bool sonde_next_known_member(struct sonde_json *json);
/* A lasting copy of the string that comes next. */
const char *sonde_import_string(struct sonde_profile *profile, struct sonde_json *json);

#endif
