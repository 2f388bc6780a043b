/* The readers of Sonde's own formats. Each gives the profile a source of records. */
#ifndef SONDE_READ_READERS_H
#define SONDE_READ_READERS_H

#include "model/profile.h"
#include "read/json.h"

enum sonde_reading {
    SONDE_NOT_THIS_FORMAT,
    SONDE_READ_WELL,
    SONDE_READ_BADLY, /* the error says why */
};

/* `recording` is as in sonde_open_options. */
enum sonde_reading sonde_read_chunks(struct sonde_profile *profile, unsigned recording,
                                     struct sonde_error *error);
enum sonde_reading sonde_read_log(struct sonde_profile *profile, const char *text, size_t size,
                                  unsigned recording, struct sonde_error *error);
enum sonde_reading sonde_read_dump(struct sonde_profile *profile, const char *text, size_t size,
                                   struct sonde_error *error);

/* A dump of an imported file, given where the values of "sonde" and "events" stand. */
void sonde_read_named_dump(struct sonde_profile *profile, struct sonde_json *json,
                           const char *summary_at, const char *events_at);

#endif
