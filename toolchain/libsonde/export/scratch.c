/* Holds output in a scratch file, and hands it on. */
#include "export/scratch.h"

#include "base/file.h"

#include <errno.h>

enum {
    COPY_SIZE = 64 * 1024
};

bool sonde_output_to_scratch(struct sonde_output *scratch, struct sonde_error *error)
{
    sonde_output_to_descriptor(scratch, sonde_open_scratch(error));
    scratch->owns_descriptor = scratch->descriptor >= 0;
    return scratch->owns_descriptor;
}

bool sonde_drain_scratch(struct sonde_output *scratch, struct sonde_output *output,
                         struct sonde_error *error)
{
    sonde_output_flush(scratch);
    for (uint64_t at = 0; at < scratch->flushed && !scratch->failure && !output->failure;) {
        size_t size = (size_t)SONDE_MIN(scratch->flushed - at, COPY_SIZE);
        if (!sonde_read_at(scratch->descriptor, at, sonde_put_space(output, size), size))
            scratch->failure = errno;
        at += size;
    }
    int failure = scratch->failure;
    sonde_output_discard(scratch);
    return !failure ||
           sonde_fail(error, "cannot use a scratch file in $TMPDIR: %s", strerror(failure));
}
