/* Decodes one range of a branch trace, by walking the code that it passed through. */
#ifndef SONDE_TRACE_RANGE_H
#define SONDE_TRACE_RANGE_H

#include "base/memory.h"
#include "trace/x86.h"

enum {
    SONDE_MOST_RANGE_INSTRUCTIONS = 1 << 16
};

/* A branch that was taken. */
struct sonde_branch {
    uint64_t from, to;
    uint32_t instructions; /* in the range so far, this one included */
    uint8_t size, flow;    /* of its instruction */
};

/* Set the first two, and zero the rest. It may be used again; free(branches.items) ends it. */
struct sonde_range {
    struct sonde_x86_instruction (*instruction_at)(void *context, uint64_t address);
    void *context;

    uint64_t start, end; /* its first instruction, and the one after its last */
    uint32_t instructions;
    SONDE_ARRAY(struct sonde_branch) branches;
};

/* `format` is "bts" or "pt". False if the bytes are no whole range, or do not fit the code. */
bool sonde_decode_range(struct sonde_range *range, const char *format, const uint8_t *bytes,
                        size_t size);

#endif
