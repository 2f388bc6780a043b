/* The kinds of line that `perf script` writes. Its -F option can leave out any field. */
#ifndef SONDE_IMPORT_PERF_LINE_H
#define SONDE_IMPORT_PERF_LINE_H

#include "import/words.h"

/* COMMAND PID/TID [CPU] MODE DATE SECONDS: PERIOD EVENT: REST */
struct sonde_perf_heading {
    struct sonde_text command, event, rest;
    struct sonde_text frame; /* the part of `rest` that stands for a call chain; may be empty */
    int64_t pid, tid;        /* equal if the line has one number; -1 if it has none */
    uint32_t cpu;
    bool has_time, has_period;
    uint64_t time_ns, period;
};

/* Takes the line as it stands, since only its columns tell some fields apart. Any line parses: it
 * is surely a heading only if it has a time or an event. */
struct sonde_perf_heading sonde_parse_perf_heading(struct sonde_text line);

/* These take a trimmed line. ADDRESS FUNCTION+0xOFFSET (OBJECT)
 * The frame is marked as unresolved only if perf found no mapping at its address. */
bool sonde_parse_perf_frame(struct sonde_text line, struct sonde_named_frame *frame);
/* FILE:LINE, which -F +srcline puts under a frame. */
bool sonde_parse_perf_source(struct sonde_text line, struct sonde_named_frame *frame);
/* Registers, instructions, branches and the like, which follow the frames. */
bool sonde_is_perf_appendix(struct sonde_text line);

/* Without the name of a CPU's own counter unit, so that cpu_core/cycles/u and cpu_atom/cycles/u
 * are both cycles:u. The result may lie in `storage`. */
struct sonde_text sonde_perf_event_name(struct sonde_text event, struct sonde_buffer *storage);

#endif
