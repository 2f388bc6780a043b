/* Fuzzes the reader of packs. The binaries inside one have fuzzers of their own. */
#include "symbols/pack.h"
#include "target.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    struct sonde_finder *finder = sonde_finder_new();
    const uint8_t *recording;
    size_t recording_size;
    struct sonde_place place;
    if (sonde_pack_open(finder, bytes, size, &recording, &recording_size, NULL)) {
        if (recording < bytes || recording + recording_size > bytes + size)
            abort();
        sonde_finder_place_unmapped(finder, "app", 0x1000, &place);
    }
    sonde_finder_free(finder);
    return 0;
}
