/* The user's store of binaries by build ID, so that recordings still read after a rebuild. */
#ifndef SONDE_SYMBOLS_CACHE_H
#define SONDE_SYMBOLS_CACHE_H

#include <stdbool.h>

struct sonde_error;

/* Keeps a copy of a binary, and of the debug file that it links to. Quick when it is there
 * already, and safe from many processes at once. A file that is not ELF is passed over. */
bool sonde_cache_store(const char *path, struct sonde_error *error);

#endif
