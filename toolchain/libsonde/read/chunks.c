/* Searches bytes for chunks. */
#include "read/chunks.h"

#include <inttypes.h>

enum {
    MOST_BYTES_IN_VAIN = 64 << 20
};

static const uint32_t magic[] = {SONDE_MAGIC_LOW, SONDE_MAGIC_HIGH};

static bool has_word_size(const struct sonde_chunk_header *header)
{
    return header->word_size == 4 || header->word_size == 8;
}

uint64_t sonde_chunk_identity(const struct sonde_chunk_header *header)
{
    const uint32_t identity[] = {header->boot_id, header->recording_id, header->kind,
                                 header->cpu,     header->lane,         header->sequence};
    return sonde_hash_bytes(identity, sizeof identity);
}

/* Only the magic number and the version are sure to stay as they are. Where a file begins, those
 * are enough; further on, the magic number may be just a constant in a kernel's code. */
static void note_version(struct sonde_chunk_search *search, size_t offset,
                         enum sonde_chunk_verdict verdict)
{
    const struct sonde_chunk_header *header = &search->header;
    bool has_seal =
        header->seal == SONDE_OPEN || header->seal == SONDE_SEALED || header->seal == SONDE_RESCUED;
    if (header->version > SONDE_FORMAT_VERSION && !search->is_newer_certain &&
        (offset == 0 || (has_word_size(header) && has_seal))) {
        search->newer_version = header->version;
        search->is_newer_certain = verdict == SONDE_CHUNK_IS_NEWER;
    }
}

/* Its length cannot be trusted, so the search goes on inside it. */
static void pass_bad_chunk(struct sonde_chunk_search *search, size_t offset,
                           enum sonde_chunk_verdict verdict)
{
    const struct sonde_chunk_header *header = &search->header;
    search->position = offset + sizeof magic;
    if (!has_word_size(header))
        return;
    search->damaged +=
        !search->identities || !sonde_map_find(search->identities, sonde_chunk_identity(header));
    if (verdict != SONDE_CHUNK_IS_DAMAGED || header->length >= SONDE_MAX_CHUNK_SIZE)
        return;
    /* Headers packed closely, each claiming a long chunk, would make that take for ever. */
    if ((search->damaged_bytes += header->length) > search->size + MOST_BYTES_IN_VAIN)
        search->position = SONDE_MIN(search->position + header->length, search->size);
}

bool sonde_next_chunk(struct sonde_chunk_search *search)
{
    size_t end = search->size;
    if (search->pause_at)
        end = SONDE_MIN(end, search->pause_at + sizeof magic - 1);
    while (search->position < end) {
        const uint8_t *chunk = sonde_find_bytes(search->bytes + search->position,
                                                end - search->position, magic, sizeof magic);
        if (!chunk)
            break;
        size_t offset = (size_t)(chunk - search->bytes);
        enum sonde_chunk_verdict verdict =
            sonde_check_chunk(chunk, search->size - offset, &search->header);
        if (verdict == SONDE_CHUNK_IS_GOOD) {
            search->chunk = chunk;
            search->chunk_size = sizeof search->header + search->header.length;
            search->position = offset + search->chunk_size;
            return true;
        }
        note_version(search, offset, verdict);
        pass_bad_chunk(search, offset, verdict);
    }
    search->position = SONDE_MAX(search->position, end == search->size ? end : search->pause_at);
    return false;
}

bool sonde_refuse_version(uint64_t version, struct sonde_error *error)
{
    return sonde_fail(error,
                      "it has format version %" PRIu64 ", and this sonde reads up to version %d; "
                      "a newer sonde is needed",
                      version, SONDE_FORMAT_VERSION);
}
