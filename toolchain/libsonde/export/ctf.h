/* CTF 1.8: a stream of binary events, and the metadata text that declares their layouts. */
#ifndef SONDE_EXPORT_CTF_H
#define SONDE_EXPORT_CTF_H

#include "base/map.h"
#include "export/export.h"

/* Events of one class have the same fields. A field that an event lacks, such as the result of a
 * call that never returned, is left out of its class, so it never reads as a false 0. */
struct sonde_ctf_class {
    const struct sonde_description *description; /* of a provider's event */
    uint64_t present;                            /* a bit for each of its values */
    uint32_t type;
    uint32_t has_count; /* it stands for several events */
};

/* The class's `id` is its id in the trace. */
void sonde_ctf_declare_class(struct sonde_output *metadata, uint32_t id,
                             const struct sonde_ctf_class *class, const struct sonde_value *values,
                             size_t value_count);
void sonde_ctf_declare_trace(struct sonde_output *metadata, const struct sonde_profile *profile);

void sonde_ctf_write(const struct sonde_export *export, struct sonde_output *metadata,
                     struct sonde_output *stream);

#endif
