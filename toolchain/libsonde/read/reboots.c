/* Finds where one boot's chunks end and the next one's begin. */
#include "read/reboots.h"

/* A chunk only ever grows, so two copies of it agree as far as the shorter goes. */
static bool are_copies(const uint8_t *earlier, const struct sonde_chunk_search *search)
{
    struct sonde_chunk_header header;
    memcpy(&header, earlier, sizeof header);
    return header.base_time == search->header.base_time &&
           memcmp(earlier + sizeof header, search->chunk + sizeof header,
                  SONDE_MIN(header.length, search->header.length)) == 0;
}

void sonde_watch_for_reboot(struct sonde_reboots *reboots, const struct sonde_chunk_search *search)
{
    const struct sonde_chunk_header *header = &search->header;
    size_t offset = (size_t)(search->chunk - search->bytes);
    if (header->kind == SONDE_CHUNK_DESCRIPTION)
        reboots->last_description = offset;
    else if (header->kind != SONDE_CHUNK_RECORDS)
        return;

    uint64_t key = sonde_chunk_identity(header);
    const uint64_t *earlier = sonde_map_find(&reboots->seen, key);
    if (earlier && !are_copies(search->bytes + *earlier, search)) {
        /* A recording opens with its description, and until now it may have been the same. */
        bool has_description = reboots->last_description > *earlier;
        SONDE_APPEND(reboots->offsets, has_description ? reboots->last_description : offset);
        sonde_map_free(&reboots->seen);
    }
    *sonde_map_at(&reboots->seen, key) = offset;
}

void sonde_reboots_free(struct sonde_reboots *reboots)
{
    free(reboots->offsets.items);
    sonde_map_free(&reboots->seen);
}
