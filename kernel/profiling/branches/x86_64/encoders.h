/* A range of one thread's trace, in either of Intel's formats. Each range decodes alone. */
#ifndef BRANCHES_ENCODERS_H
#define BRANCHES_ENCODERS_H

#include "lib/base.h"

#define RANGE_CAPACITY 3072
/* For one more branch and the range's end. */
#define RANGE_RESERVE 64

enum branch_kind {
    NO_BRANCH,
    DIRECT,
    CONDITIONAL,
    INDIRECT, /* returns too */
    SYSTEM_CALL
};

struct range {
    size_t size;
    uintptr_t last_address; /* PT: the next is stored as what differs from it */
    unsigned outcomes;      /* PT: of conditional branches not yet stored, behind a leading 1 */
    uint8_t bytes[RANGE_CAPACITY];
};

struct encoder {
    void (*begin)(struct range *range, uintptr_t pc);
    /* `to` is 0 for a conditional branch that was not taken. */
    void (*branch)(struct range *range, enum branch_kind kind, uintptr_t from, uintptr_t to);
    /* `pc` is the first instruction that is not in the range. */
    void (*end)(struct range *range, uintptr_t pc);
};

/* By enum sonde_trace_kind. */
extern const struct encoder encoders[];

#endif
