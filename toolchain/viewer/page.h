/* Writes a recording as one HTML file that needs nothing else. */
#ifndef SONDE_VIEWER_PAGE_H
#define SONDE_VIEWER_PAGE_H

#include "analysis/weight.h"
#include "base/output.h"

struct page_options {
    const char *title;
    const struct sonde_weight *weight; /* the one shown first; NULL for the first that has events */
    size_t code_limit;                 /* how many functions get their source and disassembly */
    struct sonde_profile *base;        /* an older recording to compare with, or NULL */
    const char *base_title;
};

/* Walks the profile by its filter. */
void write_page(struct sonde_profile *profile, const struct page_options *options,
                struct sonde_output *output);

#endif
