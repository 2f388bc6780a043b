/* The user's store of binaries by build ID, so that recordings still read after a rebuild. */
#ifndef SONDE_SYMBOLS_CACHE_H
#define SONDE_SYMBOLS_CACHE_H

#include "symbols/elf.h"

struct sonde_object;

/* Keeps a copy of a binary, and of the debug file that it links to. Quick when it is there
 * already, and safe from many processes at once. A file that is not ELF is passed over. */
bool sonde_cache_store(const char *path, struct sonde_error *error);

/* The absolute path at which other tools can read the object, to be freed; NULL if it is no plain
 * ELF file. In the cache a binary is called by its build ID, and they would show it under that, so
 * there it gets a link called `name`. */
char *sonde_path_for_other_tools(struct sonde_object *object, const char *name);

/* Keeps a kernel's listing, and gives the hash by which a recording may name it; "" if it could
 * not be kept. False if the file cannot be read. */
bool sonde_cache_store_listing(const char *path, char identity[SONDE_BUILD_ID_TEXT_SIZE],
                               struct sonde_error *error);

#endif
