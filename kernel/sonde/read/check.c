/* Decides whether some bytes are a chunk that can be trusted. */
#include "support.h"

static bool sonde_header_makes_sense(const struct sonde_chunk_header *header)
{
    return header->version > 0 && (header->word_size == 4 || header->word_size == 8) &&
           header->length <= SONDE_MAX_CHUNK_SIZE - sizeof *header &&
           (header->seal == SONDE_OPEN || header->seal == SONDE_SEALED ||
            header->seal == SONDE_RESCUED);
}

enum sonde_chunk_verdict sonde_check_chunk(const void *bytes, size_t available,
                                           struct sonde_chunk_header *header)
{
    sonde_clear(header, sizeof *header);
    sonde_copy(header, bytes, available < sizeof *header ? available : sizeof *header);
    if (header->magic[0] != SONDE_MAGIC_LOW || header->magic[1] != SONDE_MAGIC_HIGH)
        return SONDE_CHUNK_IS_ABSENT;
    if (available < sizeof *header)
        return SONDE_CHUNK_IS_CUT;
    if (!sonde_header_makes_sense(header))
        return SONDE_CHUNK_IS_DAMAGED;
    if (header->length > available - sizeof *header)
        return SONDE_CHUNK_IS_CUT;
    const uint8_t *payload = (const uint8_t *)bytes + sizeof *header;
    bool is_newer = header->version > SONDE_FORMAT_VERSION;
    if (header->seal == SONDE_OPEN)
        return is_newer ? SONDE_CHUNK_IS_DAMAGED : SONDE_CHUNK_IS_GOOD;
    if (header->checksum != sonde_chunk_checksum(header, header->seal, payload))
        return SONDE_CHUNK_IS_DAMAGED;
    return is_newer ? SONDE_CHUNK_IS_NEWER : SONDE_CHUNK_IS_GOOD;
}
