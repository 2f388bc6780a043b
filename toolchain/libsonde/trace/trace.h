/* A recording's branch trace: its ranges, and the calls that they add up to. */
#ifndef SONDE_TRACE_TRACE_H
#define SONDE_TRACE_TRACE_H

#include "model/model.h"
#include "trace/range.h"

/* Of the selected ranges, but `lost_bytes`, which is of the whole recording. */
struct sonde_trace_totals {
    const char *format; /* "bts", "pt", or NULL if there is no trace */
    uint64_t bytes, branches, instructions;
    uint64_t lost_bytes;
    uint64_t undecoded_bytes; /* damaged, or through code whose binary was not found */
};

struct sonde_range_visitor {
    /* A range lasts from `start_ns` to its event. May be NULL. */
    void (*range)(void *context, const struct sonde_event *event, uint64_t start_ns,
                  const struct sonde_range *range);
    /* The thread's next range will not continue its last. May be NULL. */
    void (*gap)(void *context, const struct sonde_profile_thread *thread);
    void *context;
};

/* Rewinds, and warns of what was lost or could not be decoded. */
struct sonde_trace_totals sonde_walk_ranges(struct sonde_profile *profile,
                                            const struct sonde_range_visitor *visitor);

struct sonde_traced_call {
    uint64_t number; /* calls are numbered from 0 as they begin */
    const struct sonde_profile_thread *thread;
    const struct sonde_function *function, *caller; /* the caller is NULL if it was not traced */
    uint32_t cpu;
    uint64_t start_ns, end_ns; /* shared out by instructions within each range */
    uint64_t self_instructions, instructions;
    bool was_entered;  /* else the trace began inside it */
    bool has_returned; /* else the trace ended inside it */
    bool is_recursive; /* another call of its function is open around it */
};

typedef void sonde_call_visitor(void *context, const struct sonde_traced_call *call);

/* Visits each call as it ends. */
struct sonde_trace_totals sonde_walk_calls(struct sonde_profile *profile, sonde_call_visitor *visit,
                                           void *context);

#endif
