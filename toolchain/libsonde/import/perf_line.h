/* The two kinds of line that `perf script` writes. Its -F option can leave out any field. */
#ifndef SONDE_IMPORT_PERF_LINE_H
#define SONDE_IMPORT_PERF_LINE_H

#include "import/words.h"

/* COMMAND PID/TID [CPU] SECONDS: PERIOD EVENT: REST */
struct sonde_perf_heading {
    struct sonde_text command, event, rest;
    int64_t pid, tid; /* equal if the line has one number; -1 if it has none */
    uint32_t cpu;
    bool has_time;
    uint64_t time_ns, period;
};

/* Each takes a trimmed line. */
bool sonde_parse_perf_heading(struct sonde_text line, struct sonde_perf_heading *heading);
/* ADDRESS FUNCTION+0xOFFSET (OBJECT) */
bool sonde_parse_perf_frame(struct sonde_text line, struct sonde_named_frame *frame);
/* FILE:LINE, which -F +srcline puts under a frame. */
bool sonde_parse_perf_source(struct sonde_text line, struct sonde_named_frame *frame);

#endif
