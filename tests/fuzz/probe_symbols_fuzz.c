/* The guest's reader of ELF symbols on any bytes. */
#include "../../userland/profile/symbols.c" /* NOLINT: it is no part of libsonde */
#include "target.h"

static volatile size_t letters; /* so that each name is really read */

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    char *copy = malloc(size + !size);
    struct binary binary = {.bytes = memcpy(copy, data, size), .size = size};

    if (read_functions(&binary)) {
        for (size_t i = 0; i < binary.function_count; i++)
            letters += strlen(binary.functions[i].name) + strlen(binary.functions[i].source);
        for (size_t i = 0; i < 8 && needed_library(&binary, i); i++)
            letters += strlen(needed_library(&binary, i));
        letters += debug_information_names(&binary, "main");
    }
    free(binary.functions);
    free(copy);
    return 0;
}
