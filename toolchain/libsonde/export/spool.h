/* A scratch file, for output whose size must be known before it goes to a pipe. */
#ifndef SONDE_EXPORT_SPOOL_H
#define SONDE_EXPORT_SPOOL_H

#include "base/output.h"

/* End it with sonde_spool_drain() or sonde_output_discard(). */
bool sonde_spool_open(struct sonde_output *spool, struct sonde_error *error);
/* Copies all that was written to `output`, and ends the spool. */
bool sonde_spool_drain(struct sonde_output *spool, struct sonde_output *output,
                       struct sonde_error *error);

/* How many bytes have been put. */
static inline uint64_t sonde_output_size(const struct sonde_output *output)
{
    return output->flushed + output->buffer.count;
}

static inline void sonde_put_zeros(struct sonde_output *output, size_t count)
{
    if (count > 0)
        memset(sonde_put_space(output, count), 0, count);
}

#endif
