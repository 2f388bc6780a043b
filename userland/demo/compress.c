/* Packs the demo's pictures, as pairs: a length and a distance back, or 0 and a literal byte. */
#include "demo.h"

enum {
    WINDOW = 32,
    LONGEST_MATCH = 64
};

struct match {
    uint8_t length, distance;
};

STEP static size_t match_length(const uint8_t *earlier, const uint8_t *here, size_t limit)
{
    size_t length = 0;
    while (length < limit && earlier[length] == here[length])
        length++;
    return length;
}

STEP static struct match find_longest_match(const uint8_t *bytes, size_t position, size_t size)
{
    struct match best = {0};
    size_t limit = size - position < LONGEST_MATCH ? size - position : LONGEST_MATCH;
    for (size_t distance = 1; distance <= WINDOW && distance <= position; distance++) {
        size_t length = match_length(bytes + position - distance, bytes + position, limit);
        if (length > best.length)
            best = (struct match){(uint8_t)length, (uint8_t)distance};
    }
    return best;
}

size_t compress(const struct picture *picture, uint8_t *packed)
{
    const uint8_t *bytes = (const uint8_t *)picture;
    size_t size = 0;
    for (size_t position = 0; position < sizeof *picture;) {
        struct match match = find_longest_match(bytes, position, sizeof *picture);
        packed[size++] = match.length;
        packed[size++] = match.length ? match.distance : bytes[position];
        position += match.length ? match.length : 1;
    }
    return size;
}

/* CRC-32, a bit at a time. */
uint32_t checksum(const uint8_t *bytes, size_t size)
{
    const uint32_t polynomial = 0xedb88320;
    uint32_t sum = UINT32_MAX;
    for (size_t i = 0; i < size; i++) {
        sum ^= bytes[i];
        for (int bit = 0; bit < 8; bit++)
            sum = sum >> 1 ^ (sum & 1 ? polynomial : 0);
    }
    return ~sum;
}
