/* One framed line of a serial log: "@sonde:ID:OFFSET:BASE64:CHECK@". */
#ifndef SONDE_READ_LOG_LINE_H
#define SONDE_READ_LOG_LINE_H

#include "base/bytes.h"

struct sonde_log_line {
    uint32_t id, offset;
    struct sonde_buffer bytes;
    /* A join that is wrong in a few characters can pass the check too. Empty if only one does. */
    struct sonde_buffer rival;
    size_t size; /* of its text, with whatever came between */
};

enum sonde_log_verdict {
    SONDE_LINE_IS_GOOD,
    SONDE_LINE_IS_DAMAGED,
    SONDE_LINE_IS_OTHER_TEXT,
    SONDE_LINE_MAY_GO_ON, /* only if the text is growing */
};

/* Reads the line that may begin at `text`, which is an at sign. It may be wrapped, and other output
 * may stand in the middle of it, twice. That takes a search, for which `may_mend` asks. */
enum sonde_log_verdict sonde_read_log_line(const char *text, size_t size, bool is_growing,
                                           bool may_mend, struct sonde_log_line *line);

#endif
