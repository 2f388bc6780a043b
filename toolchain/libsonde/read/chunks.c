/* Searches bytes for chunks. */
#include "read/chunks.h"

enum {
    MOST_BYTES_IN_VAIN = 64 << 20
};

static const uint32_t magic[] = {SONDE_MAGIC_LOW, SONDE_MAGIC_HIGH};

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
        /* Its length cannot be trusted, so the search goes on inside it. */
        search->position = offset + sizeof magic;
        if (search->header.word_size != 4 && search->header.word_size != 8)
            continue; /* such as the constant in the kernel's own code */
        search->damaged++;
        /* Headers packed closely, each claiming a long chunk, would make that take for ever. */
        size_t length =
            verdict == SONDE_CHUNK_IS_DAMAGED && search->header.length < SONDE_MAX_CHUNK_SIZE
                ? search->header.length
                : 0;
        if ((search->damaged_bytes += length) > search->size + MOST_BYTES_IN_VAIN)
            search->position = SONDE_MIN(search->position + length, search->size);
        if (search->header.version > SONDE_FORMAT_VERSION && !search->is_newer_certain) {
            search->newer_version = search->header.version;
            search->is_newer_certain = verdict == SONDE_CHUNK_IS_NEWER;
        }
    }
    search->position = SONDE_MAX(search->position, end == search->size ? end : search->pause_at);
    return false;
}
