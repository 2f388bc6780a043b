/* Fuzzes the reading of chunks, in files and in RAM images. */
#include "input.h"
#include "read/chunks.h"

#define SEAL_OFFSET offsetof(struct sonde_chunk_header, seal)

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    use_input(bytes, size);

    /* Again with every chunk open, since no mutation gets past a checksum. */
    static const uint32_t magic[] = {SONDE_MAGIC_LOW, SONDE_MAGIC_HIGH};
    uint8_t *copy = (uint8_t *)sonde_duplicate(bytes, size);
    for (size_t at = 0; at + SEAL_OFFSET < size; at++)
        if (copy[at] == (uint8_t)SONDE_MAGIC_LOW && memcmp(copy + at, magic, sizeof magic) == 0)
            copy[at + SEAL_OFFSET] = SONDE_OPEN;
    use_input(copy, size);
    free(copy);
    return 0;
}
