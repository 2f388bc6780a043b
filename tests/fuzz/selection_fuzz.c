/* A selection of providers is read, or its mistake lies within it. */
#include "selection.h"
#include "target.h"

#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct sonde_selection selection;
    struct sonde_part part;
    char *text = calloc(size + 1, 1);

    memcpy(text, data, size);
    bool is_read = sonde_read_selection(text, &selection, &part);
    if (part.start > part.end || part.end > size || selection.count > SONDE_MAX_RULES ||
        (!is_read && !*part.mistake))
        abort();
    free(text);
    return 0;
}
