/* Feeds the speedscope importer, and every exporter with what it accepts. */
#include "import_and_export.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    return import_and_export(&sonde_speedscope_importer, bytes, size);
}
