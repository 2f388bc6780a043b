/* A pack is one file that holds a recording and the binaries that give it names. */
#ifndef SONDE_SYMBOLS_PACK_H
#define SONDE_SYMBOLS_PACK_H

#include "base/output.h"
#include "symbols/finder.h"

/* Tells by the first 8 bytes. */
bool sonde_is_pack(const void *bytes, size_t size);

/* Offers a pack's binaries to the finder, and points at the recording inside it, which may be in
 * any format. The bytes must outlive the finder. */
bool sonde_pack_open(struct sonde_finder *finder, const void *bytes, size_t size,
                     const uint8_t **recording, size_t *recording_size, struct sonde_error *error);

/* Writes a recording with every object that the finder has found. Returns how many those are. */
size_t sonde_pack_write(struct sonde_finder *finder, const void *recording, size_t size,
                        struct sonde_output *output);

#endif
