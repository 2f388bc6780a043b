/* Splits the text of `perf script` into its samples: each a heading, then its frames. */
#ifndef SONDE_IMPORT_PERF_SAMPLES_H
#define SONDE_IMPORT_PERF_SAMPLES_H

#include "import/perf_line.h"
#include "read/lines.h"

enum sonde_perf_layout {
    SONDE_NOT_PERF,
    SONDE_PERF_MARKED, /* headings have a time or an event */
    SONDE_PERF_CHAINS, /* they have neither, but frames follow each */
    SONDE_PERF_LINES,  /* they have neither, and each ends in its one frame */
};

enum sonde_perf_layout sonde_find_perf_layout(const char *text, size_t size);

/* The caller sets the first group, and zeroes the rest. */
struct sonde_perf_samples {
    struct sonde_profile *profile;
    struct sonde_lines lines;
    enum sonde_perf_layout layout;
    bool counts_skipped_lines;

    struct sonde_perf_heading heading;
    uint64_t line_number;                         /* of that */
    SONDE_ARRAY(struct sonde_named_frame) frames; /* the innermost first; free them */
    bool has_tabs;
};

bool sonde_next_perf_sample(struct sonde_perf_samples *samples);

#endif
