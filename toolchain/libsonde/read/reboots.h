/* Notices a reboot where the kernel gives every boot the same ID, as on the instruction clock:
 * a chunk then comes a second time, with other contents. */
#ifndef SONDE_READ_REBOOTS_H
#define SONDE_READ_REBOOTS_H

#include "read/chunks.h"

/* Empty when zeroed. */
struct sonde_reboots {
    SONDE_ARRAY(size_t) offsets; /* at which each boot but the first begins */
    struct sonde_map seen;       /* where this boot's chunks are, by a hash of their identity */
    size_t last_description;
};

/* Call it with each chunk that the search finds. */
void sonde_watch_for_reboot(struct sonde_reboots *reboots, const struct sonde_chunk_search *search);
void sonde_reboots_free(struct sonde_reboots *reboots);

#endif
