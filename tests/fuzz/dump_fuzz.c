/* Fuzzes the JSON parser and the reader of JSON dumps. */
#include "input.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    use_input(bytes, size);
    return 0;
}
