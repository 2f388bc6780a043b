/* Fuzzes the binary frames: any bytes as a line's, and any bytes as a chunk, which must come back.
 */
#include "format/encode.h"
#include "format/framing.h"
#include "input.h"
#include "read/chunks.h"

static struct sonde_log received;

static void put_char(char character)
{
    sonde_log_unframe(&received, &character, 1);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    struct sonde_chunk_header header = {
        .version = SONDE_FORMAT_VERSION,
        .word_size = 4,
        .seal = SONDE_SEALED,
        .length = (uint32_t)SONDE_MIN(size, SONDE_MAX_CHUNK_SIZE - sizeof header)};
    header.checksum = sonde_chunk_checksum(&header, SONDE_SEALED, bytes);
    sonde_frame_chunk(&header, bytes, put_char);
    require(received.frames == 1 && received.chunks.count == sizeof header + header.length);
    require(size == 0 || !memcmp(received.chunks.items + sizeof header, bytes, header.length));
    sonde_log_unframe(&received, bytes, size);
    sonde_log_free(&received);
    use_input(bytes, size);
    return 0;
}
