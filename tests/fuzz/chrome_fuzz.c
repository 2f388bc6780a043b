/* Feeds the chrome importer, and every exporter with what it accepts. */
#include "import_and_export.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    return import_and_export(&sonde_chrome_importer, bytes, size);
}
