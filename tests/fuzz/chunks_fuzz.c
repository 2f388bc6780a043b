/* Fuzzes the reading of chunks, in files and in RAM images. */
#include "input.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    uint8_t *opened = with_chunks_open(bytes, size);
    use_input(bytes, size);
    use_input(opened, size);
    free(opened);
    return 0;
}
