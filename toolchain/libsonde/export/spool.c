/* Holds output in a scratch file, and hands it on. */
#include "export/spool.h"

#include "base/file.h"

#include <errno.h>

enum {
    COPY_SIZE = 64 * 1024
};

bool sonde_spool_open(struct sonde_output *spool, struct sonde_error *error)
{
    sonde_output_to_descriptor(spool, sonde_open_scratch(error));
    spool->owns_descriptor = spool->descriptor >= 0;
    return spool->owns_descriptor;
}

bool sonde_spool_drain(struct sonde_output *spool, struct sonde_output *output,
                       struct sonde_error *error)
{
    sonde_output_flush(spool);
    for (uint64_t at = 0; at < spool->flushed && !spool->failure && !output->failure;) {
        size_t size = (size_t)SONDE_MIN(spool->flushed - at, COPY_SIZE);
        if (!sonde_read_at(spool->descriptor, at, sonde_put_space(output, size), size))
            spool->failure = errno;
        at += size;
    }
    int failure = spool->failure;
    sonde_output_discard(spool);
    return !failure ||
           sonde_fail(error, "cannot use a scratch file in $TMPDIR: %s", strerror(failure));
}
