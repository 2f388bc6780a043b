/* Where a frame's code lies, for the formats whose readers open the binaries themselves. */
#ifndef SONDE_EXPORT_REGION_H
#define SONDE_EXPORT_REGION_H

#include "model/model.h"

/* It has no padding, so it can be interned. */
struct sonde_region {
    uint64_t start, size, file_offset;
    const char *path;            /* on this machine if the binary was found, else the guest's */
    const char *build_id;        /* "" if unknown */
    const struct sonde_elf *elf; /* NULL unless `path` is this ELF file, uncompressed */
};

/* Remembers which binaries other tools can read. Empty when zeroed, but for the profile. */
struct sonde_region_finder {
    struct sonde_profile *profile;
    SONDE_ARRAY(struct sonde_region_file) files;
};

/* The binary's segment around the frame; without the binary, its mapping; else size 0. */
struct sonde_region sonde_find_region(struct sonde_region_finder *finder,
                                      const struct sonde_frame *frame);
void sonde_region_finder_free(struct sonde_region_finder *finder);

/* The address to look up. For a caller it is inside the call, which may end its function. */
static inline uint64_t sonde_lookup_address(const struct sonde_frame *frame)
{
    return frame->address - (frame->is_return && frame->address);
}

#endif
