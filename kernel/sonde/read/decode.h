/* Takes one chunk's records apart, distrusting every byte. */
#ifndef SONDE_READ_DECODE_H
#define SONDE_READ_DECODE_H

#include "support.h"

/* Enough for a tally. Further fields are dropped. */
#define SONDE_DECODED_FIELDS (2 + SONDE_TYPE_LIMIT)

struct sonde_decoder {
    struct sonde_heap *heap;
    uint64_t word_mask;
    bool wants_callers; /* else they are checked and skipped, which is quicker */

    const uint8_t *at, *end;
    bool is_malformed;

    /* The record in hand. Differences are undone; signs are not. */
    uint32_t type, field_count;
    uint64_t time, pid, tid;
    uint64_t fields[SONDE_DECODED_FIELDS];
    struct sonde_slice bytes;
    const struct sonde_raw_part *parts[SONDE_PARTS];

    /* The running state. */
    uint64_t next_pid, next_tid;
    uint64_t last_addresses[SONDE_LAST_ADDRESSES];
    struct sonde_raw_part walked[SONDE_PARTS], copied[SONDE_PARTS], alone[SONDE_PARTS];
    struct sonde_vector callers[SONDE_PARTS];
};

void sonde_decoder_begin(struct sonde_decoder *decoder, struct sonde_slice payload,
                         uint64_t base_time);
/* False at the end of the chunk, or at a record that is malformed. */
bool sonde_decoder_next(struct sonde_decoder *decoder);
void sonde_decoder_free(struct sonde_decoder *decoder);

static inline uint64_t sonde_decoded(const struct sonde_decoder *decoder, unsigned index)
{
    return index < decoder->field_count ? decoder->fields[index] : 0;
}

#endif
